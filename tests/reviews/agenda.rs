//! An agenda that is kept up to date gives the plan that projecting afresh gives, and says when time will change it.

use fairway_append::{Record, Writer};
use fairway_commands::tasks::{record_checkpoint, record_evidence};
use fairway_model::sessions::{Focus, Park};
use fairway_model::tasks::{Checkpoint, CheckpointState, Evidence, EvidenceResult};
use fairway_model::{Event, Result, Span, Subject, TaskId, Time};
use fairway_rules::coordinator::{Agenda, PlanOptions, make_plan, outline_of};
use fairway_rules::waits::{Wait, WaitFilter, list_waits};
use fairway_state::View;
use fairway_store::Follower;
use fairway_tests::Story;
use serde_json::{Value, json};

use crate::CONFIG;
use fairway_tests::attempt;

const HASTY: &str = "
[sessions]
stale_after = '5h'
[[workstream_profiles]]
name = 'all'
gates = [{ name = 'tested', expires_after = '50m' }]";

struct Kept {
    follower: Follower<Writer>,
    agenda: Agenda,
}

fn options() -> PlanOptions {
    PlanOptions { limit: usize::MAX, ready_limit: usize::MAX, ..PlanOptions::default() }
}

#[track_caller]
fn assert_same(left: &Value, right: &Value, place: &str) {
    if left != right {
        let (left, right) = (format!("{left:#}"), format!("{right:#}"));
        let differences = left.lines().zip(right.lines()).filter(|(left, right)| left != right);
        panic!("{place}: {:#?}", differences.take(12).collect::<Vec<_>>());
    }
}

impl Kept {
    fn new(story: &Story) -> Self {
        Self { follower: Follower::new(story.connect()), agenda: Agenda::default() }
    }

    /// Says how many subjects were projected again.
    fn poll(&mut self) -> usize {
        let changes = self.follower.poll().unwrap();
        let projected = self.agenda.update(self.follower.view(), &changes);
        projected.iter().for_each(|(subject, reads)| self.follower.watch(subject, reads));
        projected.len()
    }

    fn plan(&self) -> Value {
        let view = self.follower.view();
        json!(outline_of(view, &self.agenda, &options().watcher).plan(&options(), Time::default()))
    }

    #[track_caller]
    fn assert_true_to_the_log(&self, place: &str) {
        let view: View<'_> = self.follower.view();
        let plan = outline_of(view, &self.agenda, &options().watcher).plan(&options(), view.now);
        assert_same(&json!(plan), &json!(make_plan(view, &options())), place);
        let all = WaitFilter { all: true, ..WaitFilter::default() };
        let kept = self.agenda.list_waits(view, &all).into_iter();
        let kept: Vec<_> = kept.map(|wait| Wait { last_checked_at: view.now, ..wait.clone() }).collect();
        assert_same(&json!(kept), &json!(list_waits(view, &all)), place);
    }
}

/// What the plan minds, and no wait does.
fn note(story: &mut Story, random: &mut fastrand::Rng) -> Result<()> {
    let id: TaskId = random.choice(["A", "B", "C"]).unwrap().parse()?;
    let writer = &mut story.by(random.choice(["backend", "backend/s1", "ops/s2"]).unwrap()).writer;
    match random.u8(..4) {
        0 => {
            let target_close_by = random.bool().then(|| writer.now() + Span::seconds(1000));
            let (state, summary) = (CheckpointState::Active, "going".into());
            let checkpoint = Checkpoint { state, summary, owner: None, target_close_by, artifact_path: None };
            record_checkpoint(writer, &id, checkpoint).map(drop)
        }
        1 => {
            let park =
                Park { listening_until: writer.now() + Span::seconds(700), ..Park::asked(Focus::Task(id), false) };
            let party = Subject::Party(writer.caller.party());
            writer.write(|tx| tx.record(party.clone(), Event::Parked(park.clone().into()))).map(drop)
        }
        _ => {
            let result = random.choice([EvidenceResult::Pass, EvidenceResult::Fail]).unwrap();
            let evidence = Evidence { notes: Some("HTTP 401".into()), ..Evidence::new("make".into(), result) };
            record_evidence(writer, &id, evidence).map(drop)
        }
    }
}

#[test]
fn a_kept_agenda_agrees_with_a_fresh_plan_and_time_changes_nothing_unannounced() {
    for seed in 0..8 {
        let (mut story, mut random) = (Story::new(&format!("{CONFIG}{HASTY}")), fastrand::Rng::with_seed(seed));
        story.add("A", "ops").add("B", "").add("C", "security").add("OPS-FIX-A", "");
        let mut kept = Kept::new(&story);
        for step in 0..50 {
            let place = format!("seed {seed}, step {step}");
            let _ = match random.u8(..8) {
                0 => {
                    story.set_status("OPS-FIX-A", random.choice(["cancelled", "todo"]).unwrap());
                    Ok(())
                }
                1 | 2 => note(&mut story, &mut random),
                _ => attempt(&mut story, random.u32(..).to_le_bytes()),
            };
            kept.poll();
            kept.assert_true_to_the_log(&place);
            let before = kept.plan();
            story.after(random.choice(["4m", "25m", "70m"]).unwrap());
            if kept.poll() == 0 {
                assert_same(&kept.plan(), &before, &place);
            }
            kept.assert_true_to_the_log(&place);
        }
    }
}

#[test]
fn a_fact_or_a_deadline_costs_only_the_task_that_it_is_about() {
    let mut story = Story::new(CONFIG);
    (0..40).for_each(|number| _ = story.add(&format!("T-{number}"), "ops"));
    let mut kept = Kept::new(&story);
    kept.poll();
    story.claim("T-7");
    assert_eq!([kept.poll(), kept.poll()], [1, 0]);
    let abandoned_at = story.clock.now() + story.writer.config().coordinator.checkpoint_stale_after;
    story.clock.set(abandoned_at - Span::from_millis(1));
    assert_eq!(kept.poll(), 0);
    story.clock.set(abandoned_at);
    assert_eq!((kept.poll(), &kept.plan()["actions"][0]["action"]), (1, &json!("take_over_claim")));
}
