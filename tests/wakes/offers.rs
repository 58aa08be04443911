//! Ready work and review requests go to one agent at a time, and pass on.

use std::collections::{BTreeMap, BTreeSet};

use fairway_commands::listening::{Listener, park_as};
use fairway_commands::sessions::{end_session, note_activity, upsert_session};
use fairway_model::sessions::{Agent, Doing, SessionEdit, SessionEnd, SessionStatus, Thread};
use fairway_model::wakes::Outcome;
use fairway_model::{SessionId, Span, Time};
use fairway_rules::decisions::sessions::park_between_turns;
use fairway_rules::sessions::session_row;
use fairway_watcher::transport::Transport;
use fairway_watching::record_end_of_turn;

use crate::timeline::{Timeline, delivered};

pub const ROLES: &str = "[[roles]]\nname = 'backend'\n[[roles]]\nname = 'ops'\n";

fn session(who: &str) -> SessionId {
    who.split_once('/').unwrap().1.parse().unwrap()
}

/// `who` is `role/session`. Each session's thread has the session's name.
impl Timeline {
    pub fn works(&mut self, who: &str) -> &mut Self {
        let thread = Thread { provider: Agent::Codex, id: session(who).to_string(), cwd: None };
        if session_row(self.snapshot().view(), &session(who)).is_none() {
            upsert_session(&mut self.by(who).writer, SessionEdit { thread: Some(thread), ..SessionEdit::default() })
                .unwrap();
        }
        self.does(who, Doing::Working)
    }

    pub fn does(&mut self, who: &str, doing: Doing) -> &mut Self {
        note_activity(&mut self.by("").writer, &session(who), doing, None).unwrap();
        self
    }

    /// Its turn ends, and only a wake reaches it.
    pub fn ends_turn(&mut self, who: &str, doing: Doing, resets_at: Option<Time>) -> &mut Self {
        self.by("").writer.write(|tx| record_end_of_turn(tx, &session(who), (doing, resets_at), false)).unwrap();
        self
    }

    pub fn idles(&mut self, who: &str) -> &mut Self {
        self.works(who).ends_turn(who, Doing::Idle, None)
    }

    /// As a hook does, after the turn's end has been recorded.
    pub fn listens(&mut self, who: &str) -> Listener {
        let park = park_between_turns(self.snapshot().view(), &session(who), false).unwrap();
        let listener = park_as(self.by(who).connect(), park, Span::hours(24)).unwrap();
        self.by("");
        listener
    }

    pub fn state_of(&mut self, who: &str) -> &'static str {
        session_row(self.snapshot().view(), &session(who)).unwrap().state.as_str()
    }

    /// Each message to a thread, as the thread and the tasks that it names.
    pub fn woken_meeting(&mut self, outcome: &Outcome) -> Vec<String> {
        let tasks: Vec<_> = self.snapshot().view().tasks().map(|task| task.id().to_string()).collect();
        let line = |outgoing: fairway_watcher::courier::ClaimedMessage| {
            let Transport::Thread(thread, _) = outgoing.transport else { panic!("{outgoing:?}") };
            let named = tasks.iter().filter(|task| outgoing.message.text.contains(*task));
            format!("{}:{}", thread.id, named.map(|task| format!(" {task}")).collect::<String>())
        };
        let mut lines: Vec<_> = self.send(outcome).into_iter().map(line).collect();
        lines.sort();
        lines
    }

    pub fn woken(&mut self) -> Vec<String> {
        self.woken_meeting(&delivered())
    }

    pub fn person_heard(&self, words: &str) -> usize {
        self.printed.iter().filter(|text| text.contains(words)).count()
    }
}

pub fn heard(listener: &mut Listener) -> Vec<String> {
    let news = listener.poll().unwrap();
    if !news.is_empty() {
        listener.confirm(&news).unwrap();
    }
    news.iter().map(|news| news.wait.wait_id.to_string()).collect()
}

pub const NOBODY: [&str; 0] = [];

#[test]
fn a_ready_task_wakes_one_agent_then_the_next_and_at_last_a_person() {
    let mut story = Timeline::new(ROLES);
    story.idles("backend/one").idles("backend/two").idles("ops/other").add("T-1", "ops");
    assert_eq!(story.woken(), ["one: T-1"]);
    story.idles("backend/one").at("09:29");
    assert_eq!(story.woken(), NOBODY);
    story.at("09:30");
    assert_eq!((story.restart().woken(), story.person_heard("T-1")), (vec!["two: T-1".into()], 0));
    story.idles("backend/two").at("10:00");
    assert_eq!((story.woken(), story.person_heard("T-1")), (vec![], 1));
    let facts = story.facts();
    story.at("23:00");
    assert_eq!((story.woken(), story.facts()), (vec![], facts));
}

#[test]
fn a_backlog_is_shared_out_and_an_agent_that_lets_its_offer_lie_gets_no_more_of_it() {
    let mut story = Timeline::new(ROLES);
    story.add("T-1", "ops").add("T-2", "ops").add("T-3", "ops");
    story.idles("backend/one").idles("backend/two");
    assert_eq!(story.woken(), ["one: T-1", "two: T-2"]);
    assert_eq!(story.idles("backend/one").woken(), NOBODY);
    story.works("backend/two").by("backend/two").claim("T-2");
    assert_eq!(story.idles("backend/two").woken(), NOBODY, "it has a task in hand");
    story.works("backend/two").by("backend/two").route("T-2");
    assert_eq!(story.idles("backend/two").woken(), ["two: T-3"]);
}

#[test]
fn a_task_is_news_when_its_dependency_finishes_and_again_when_it_is_released() {
    let mut story = Timeline::new(ROLES);
    let edit = fairway_rules::tasks::Edit { dependencies: Some(vec!["T-1".parse().unwrap()]), ..Default::default() };
    story.add("T-1", "").claim("T-1").add_with("T-2", "", edit);
    assert_eq!(story.idles("backend/one").woken(), NOBODY);
    story.set_status("T-1", "cancelled");
    assert_eq!(story.woken(), ["one: T-2"]);
    story.claim("T-2").set_status("T-2", "todo");
    assert_eq!(story.idles("backend/one").woken(), ["one: T-2"]);
}

#[test]
fn no_work_goes_to_an_agent_that_has_no_role_is_working_or_was_just_interrupted() {
    let mut story = Timeline::new(ROLES);
    story.idles("agent/chat").idles("backend/busy").works("backend/busy");
    story.works("backend/stopped").ends_turn("backend/stopped", Doing::Interrupted, None).add("T-1", "ops");
    assert_eq!(story.woken(), NOBODY);
    story.at("09:30");
    assert_eq!(story.woken(), ["stopped: T-1"]);
}

#[test]
fn a_request_goes_to_an_idle_reviewer_and_passes_on_unless_it_is_taken_up() {
    for (acknowledged, next) in [(false, &["two: T-1"][..]), (true, &[])] {
        let mut story = Timeline::new(ROLES);
        story.idles("ops/one").idles("ops/two").works("ops/newest").in_review("T-1", "ops");
        assert_eq!(story.woken(), ["one: T-1"]);
        if acknowledged {
            story.notify("T-1", "ops", "review_acknowledged");
        }
        story.at("09:31");
        assert_eq!(story.woken(), next);
    }
}

#[test]
fn an_offer_passes_on_at_once_when_its_holder_cannot_be_reached_or_has_ended() {
    let mut story = Timeline::new(ROLES);
    story.idles("backend/one").idles("backend/two").idles("backend/three").add("T-1", "ops");
    let outgoing = story.courier.tick().unwrap().claimed.pop();
    let outcome = Some(Outcome::Refused("the thread is gone".into()));
    story.courier.receive(fairway_watcher::courier::Receipt { ticket: outgoing.unwrap().ticket, outcome });
    assert_eq!([story.woken(), story.woken()].concat(), ["two: T-1"]);
    let end = SessionEnd { status: SessionStatus::Ended, reason: None, exit_code: None };
    end_session(&mut story.writer, &session("backend/two"), end).unwrap();
    assert_eq!(story.woken(), ["three: T-1"]);
}

#[test]
fn listeners_and_the_watcher_between_them_tell_one_agent() {
    let mut story = Timeline::new(ROLES);
    let mut listeners = ["ops/one", "ops/two"].map(|who| story.idles(who).listens(who));
    story.idles("ops/asleep").in_review("T-1", "ops");
    assert_eq!(story.woken(), NOBODY);
    assert_eq!(listeners.each_mut().map(heard), [vec!["T-1/ops"], vec![]]);
    story.after("1m");
    assert_eq!((story.woken(), heard(&mut listeners[1])), (vec![], vec![]));
    story.at("09:30");
    assert_eq!(heard(&mut listeners[1]), ["T-1/ops"]);
}

#[test]
fn a_listener_that_has_died_is_sent_a_wake() {
    let mut story = Timeline::new(ROLES);
    drop(story.idles("backend/one").listens("backend/one"));
    story.add("T-1", "ops");
    let woken = [(); 3].map(|()| (story.woken(), story.after("2s")).0);
    assert_eq!(woken.concat(), ["one: T-1"]);
}

#[test]
fn news_for_a_role_wakes_one_of_its_idle_agents() {
    let mut story = Timeline::new(ROLES);
    story.by("backend").in_review("T-1", "ops");
    let mut listeners = ["backend/one", "backend/two"].map(|who| story.idles(who).listens(who));
    story.idles("backend/three").review("T-1", "ops", "changes");
    assert_eq!(listeners.each_mut().map(heard), [vec!["T-1/ops"], vec![]]);
    story.after("1m");
    assert_eq!(story.woken(), NOBODY);
}

#[test]
fn an_idle_agent_goes_stale_only_with_a_task_in_hand() {
    let mut story = Timeline::new(&format!("sessions.stale_after = '1h'\n{ROLES}"));
    story.add("T-1", "ops");
    story.works("backend/one").by("backend/one").claim("T-1");
    story.idles("backend/one").idles("ops/two").at("10:00");
    assert_eq!([story.state_of("backend/one"), story.state_of("ops/two")], ["stale", "idle"]);
}

#[test]
fn a_request_that_is_held_still_goes_after_someone_reports_having_sent_it() {
    let mut story = Timeline::new(ROLES);
    story.idles("ops/one").in_review("T-1", "ops");
    assert_eq!(story.woken_meeting(&Outcome::Held("a half-typed line".into())), ["one: T-1"]);
    story.notify("T-1", "ops", "sent").after("1m");
    assert_eq!(story.woken(), ["one: T-1"]);
}

/// Agents come, go, listen, fail and claim at random, and the watcher restarts.
#[test]
fn in_any_history_a_task_is_with_one_agent_at_a_time_and_none_goes_unheard() {
    const AGENTS: [&str; 3] = ["backend/a", "backend/b", "backend/c"];
    for seed in 0..6 {
        let (mut story, mut random) = (Timeline::new(ROLES), fastrand::Rng::with_seed(seed));
        let (mut tasks, mut minute) = (Vec::<String>::new(), 0);
        // For each task, who was last told of it and when; for each agent, its listener.
        let (mut holders, mut listeners) = (BTreeMap::<String, (&str, u32)>::new(), BTreeMap::new());
        let (mut had, mut in_this_turn) = (BTreeSet::new(), BTreeSet::new());
        AGENTS.iter().for_each(|who| _ = story.idles(who));
        for _ in 0..40 {
            let who = AGENTS[random.usize(..AGENTS.len())];
            let step = random.u8(..7);
            in_this_turn.retain(|(_, holder)| !matches!(step, 1 | 2) || *holder != who);
            match step {
                0 => {
                    tasks.push(format!("T-{}", 10 + tasks.len()));
                    story.add(tasks.last().unwrap(), "");
                }
                1 => _ = story.idles(who),
                2 => drop(listeners.insert(who, story.idles(who).listens(who))),
                3 => _ = story.restart(),
                4 if story.state_of(who) == "working" => {
                    story.ends_turn(who, Doing::Failed, None);
                    holders.retain(|_, (holder, _)| *holder != who);
                    had.retain(|heard: &(String, &str)| heard.1 != who || !in_this_turn.remove(heard));
                }
                _ => minute += (story.after("11m"), 11).1,
            }
            listeners.retain(|_, listener| listener.poll().is_ok() && listener.is_parked());
            let pulled = listeners.iter_mut().map(|(who, listener)| (*who, heard(listener).join(" ")));
            let mut told: Vec<_> = pulled.filter(|(_, news)| !news.is_empty()).collect();
            let by_thread = |line: String| (*AGENTS.iter().find(|who| who.ends_with(&line[..1])).unwrap(), line);
            told.extend(story.woken().into_iter().map(by_thread));
            for (who, news) in told {
                for task in tasks.iter().filter(|task| news.contains(*task)) {
                    let before = holders.insert(task.clone(), (who, minute));
                    assert!(
                        before.is_none_or(|(_, since)| minute >= since + 30),
                        "seed {seed}: {task} {before:?} {who}"
                    );
                    assert!(had.insert((task.clone(), who)), "seed {seed}: {who} heard of {task} twice");
                    in_this_turn.insert((task.clone(), who));
                }
                story.works(who);
            }
        }
        // Left alone, every task comes before an agent.
        listeners.clear();
        for _ in 0..=tasks.len() {
            AGENTS.iter().for_each(|who| _ = story.idles(who));
            story.after("31m");
            let woken = story.woken();
            for (task, who) in tasks.iter().flat_map(|task| AGENTS.map(|who| (task, who))) {
                let is_told = |line: &String| who.ends_with(&line[..1]) && line.contains(task);
                had.extend(woken.iter().any(is_told).then(|| (task.clone(), who)));
            }
        }
        let heard_of: BTreeSet<_> = had.into_iter().map(|(task, _)| task).collect();
        assert_eq!(heard_of, tasks.into_iter().collect(), "seed {seed}");
    }
}
