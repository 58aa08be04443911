//! Reading less, or only what has changed, never gives another answer than replaying the whole log.

use std::collections::{BTreeMap, BTreeSet};

use fairway_append::Writer;
use fairway_bench::stores;
use fairway_model::sessions::{Focus, Park};
use fairway_model::{Party, Role, Subject, TaskId, Time};
use fairway_rules::explain::explain_why;
use fairway_rules::sessions::{session_row, sessions_on};
use fairway_rules::tasks::is_ready;
use fairway_rules::waits::{Wait, WaitFilter, review_waits, wait_matches, waits_of};
use fairway_rules::wakes::{concerns, due_wakes, is_kept_waiting, news_of};
use fairway_state::{Task, View, WORTH_THREADS, World};
use fairway_store::{Follower, Scope};
use fairway_tests::{CALLERS, Story, attempt};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const CONFIG: &str = r#"
review_domain_aliases = { product = "backend" }
provider_targets = [{ domain = "ops", target = "desk" }]
sessions = { stale_after = "45m" }
review_profiles = [{ name = "all", inherit_from_parent = true }]
"#;
const TASKS: [&str; 3] = ["A", "B", "C"];

type Lines = BTreeSet<String>;

/// Plays `steps`, and after each gives `check` the whole log replayed.
fn play(steps: &[[u8; 4]], mut check: impl FnMut(&mut Story, View<'_>)) -> Story {
    let mut story = Story::new(CONFIG);
    story.in_review("A", "ops").add("B", "ops,product").add("C", "");
    for &step in steps {
        let _ = attempt(&mut story, step);
        let world = World::replay(story.writer.facts_after(None, 0, i64::MAX).unwrap());
        let (config, now) = (story.writer.config(), story.writer.now());
        check(&mut story, View::new(&world, &config, now));
    }
    story
}

/// What the lists and the watcher make of one subject.
fn projected(view: View<'_>, subject: &Subject) -> Lines {
    let task = subject.task_id().and_then(|id| view.find_task(id)).filter(|task| !view.is_finished(task));
    let reviews = task.into_iter().flat_map(|task| review_waits(view, task)).map(|row| format!("{row:?}"));
    let waits = waits_of(view, subject).into_iter().filter(|wait| wait_matches(view, wait, &WaitFilter::default()));
    let wakes = due_wakes(view, subject).into_iter().filter(|_| task.is_some()).map(|wake| {
        format!("{:?}", (wake.keys().collect::<Vec<_>>(), &wake.recipient, &wake.reach, wake.held_until, wake.retry))
    });
    let session = if let Subject::Party(Party::Session(id)) = subject { session_row(view, id) } else { None };
    (waits.map(|wait| format!("{:?}", Wait { last_checked_at: Time::default(), ..wait })))
        .chain(reviews)
        .chain(wakes)
        .chain(session.filter(|row| row.ended_at.is_none()).map(|row| format!("{row:?}")))
        .collect()
}

/// What a listener that is parked so could be told of one subject.
fn heard(view: View<'_>, subject: &Subject, party: &Party, park: &Park) -> Lines {
    let task = subject.task_id().and_then(|id| view.find_task(id));
    let is_over = task.is_some_and(|task| view.is_finished(task) && !task.has_loose_ends());
    let news = news_of(view, subject).into_iter().filter(|news| {
        !is_over && !news.is_ready_work() && concerns(view, news, party, park.role.as_ref(), &park.focus, 0)
    });
    let ready = task.filter(|task| {
        park.takes_work
            && park.role.as_ref().is_some_and(|role| view.config.hands_to(task, role))
            && is_ready(view, task)
    });
    news.map(|news| news.key.to_string()).chain(ready.map(|task| task.id().to_string())).collect()
}

fn of_all(view: View<'_>, project: impl Fn(View<'_>, &Subject) -> Lines) -> Lines {
    view.subjects().flat_map(|subject| project(view, &subject)).collect()
}

#[track_caller]
fn assert_same(short: &Lines, whole: &Lines, place: &str) {
    let (surplus, lacking): (Vec<_>, Vec<_>) = (short.difference(whole).collect(), whole.difference(short).collect());
    assert!(surplus.is_empty() && lacking.is_empty(), "{place} has {surplus:#?}\nand lacks {lacking:#?}");
}

struct Followed {
    follower: Follower<Writer>,
    lines: BTreeMap<Subject, Lines>,
}

impl Followed {
    fn of(story: &Story, scope: Scope) -> Self {
        Self { follower: Follower::of(story.connect(), scope), lines: BTreeMap::new() }
    }

    fn poll(&mut self, project: impl Fn(View<'_>, &Subject) -> Lines) -> Lines {
        let changes = self.follower.poll().unwrap();
        self.lines.retain(|_, _| !changes.everything);
        for subject in changes.subjects {
            let lines = self.follower.project(&subject, |view| project(view, &subject));
            self.lines.insert(subject, lines);
        }
        self.lines.values().flatten().cloned().collect()
    }
}

/// Each caller with a role, as it listens for its own news and work, and a reviewer of a domain.
fn listeners() -> Vec<(Party, Park)> {
    let listener = |caller: &str| {
        let (role, session) = caller.split_once('/').map_or((caller, None), |(role, id)| (role, id.parse().ok()));
        let role: Role = role.parse().ok()?;
        let park = Park { role: Some(role.clone()), ..Park::asked(Focus::Mine, true) };
        Some((session.map_or(Party::Role(role), Party::Session), park))
    };
    let reviewer = (Party::Role("ops".parse().unwrap()), Park::asked(Focus::Domain("ops".parse().unwrap()), false));
    CALLERS.into_iter().filter_map(listener).chain([reviewer]).collect()
}

fn steps() -> impl Strategy<Value = Vec<[u8; 4]>> {
    prop::collection::vec(any::<[u8; 4]>(), 0..120)
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_time: 10_000, ..Config::default() })]

    #[test]
    fn open_work_is_the_same_read_afresh_or_followed(steps in steps()) {
        let mut followed = None;
        let mut story = play(&steps, |story, whole| {
            let replayed = of_all(whole, projected);
            let followed = followed.get_or_insert_with(|| Followed::of(story, Scope::Open));
            assert_same(&followed.poll(projected), &replayed, "the follower");
            let open = story.writer.snapshot(Scope::Open, None).unwrap();
            assert_same(&of_all(open.view(), projected), &replayed, "the fresh reader");
        });
        let audit = fairway_append::check(&mut story.writer).unwrap();
        assert!(audit.ok, "{audit:?}");
    }

    #[test]
    fn open_work_is_the_same_when_it_is_most_of_a_large_store(steps in steps()) {
        let mut story = play(&steps, |_, _| {});
        stores::stale_reviews(&mut story.writer, WORTH_THREADS as u32).unwrap();
        let world = World::replay(story.writer.facts_after(None, 0, i64::MAX).unwrap());
        let open = story.writer.snapshot(Scope::Open, None).unwrap();
        let detail = |view: View<'_>| {
            let mut lines = of_all(view, projected);
            let around = |task: &Task| format!("{:?}", (task.id(), sessions_on(view, task.id()).collect::<Vec<_>>()));
            lines.extend(view.open_tasks().map(around));
            lines
        };
        assert_same(&detail(open.view()), &detail(View::new(&world, &open.config, open.now)), "the scan");
    }

    #[test]
    fn one_task_is_the_same_read_alone(steps in steps()) {
        play(&steps, |story, whole| {
            for id in TASKS.map(|task| task.parse::<TaskId>().unwrap()) {
                let detail = |view: View<'_>| {
                    let why = view.find_task(&id).filter(|task| view.holds(task).is_empty()).map(|task| explain_why(view, task));
                    let others = format!("{:?}", (why, sessions_on(view, &id).collect::<Vec<_>>()));
                    projected(view, &(&id).into()).into_iter().chain([others]).collect()
                };
                let alone = story.writer.snapshot(Scope::Task(id.clone()), None).unwrap();
                assert_same(&detail(alone.view()), &detail(whole), id.as_str());
            }
        });
    }

    #[test]
    fn a_party_finds_all_its_news_through_the_index(steps in steps()) {
        let (listeners, mut followers) = (listeners(), Vec::new());
        play(&steps, |story, whole| {
            let scopes = || listeners.iter().map(|(party, park)| Scope::of_park(party.clone(), park));
            if followers.is_empty() {
                followers.extend(scopes().map(|scope| Followed::of(story, scope)));
            }
            for (((party, park), scope), followed) in listeners.iter().zip(scopes()).zip(&mut followers) {
                let heard = |view: View<'_>, subject: &Subject| heard(view, subject, party, park);
                let (all, own) = (of_all(whole, heard), story.writer.snapshot(scope, None).unwrap());
                assert_same(&of_all(own.view(), heard), &all, &format!("{party}"));
                assert_same(&followed.poll(heard), &all, &format!("{party}, listening,"));
                if whole.live_session(party).is_some() {
                    let [open, own] = [Scope::Open, Scope::of_party(party.clone())]
                        .map(|scope| is_kept_waiting(story.writer.snapshot(scope, None).unwrap().view(), party, None));
                    assert_eq!(own, open, "whether {party} is kept waiting");
                }
            }
        });
    }
}
