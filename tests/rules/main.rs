//! The decisions alone, on random histories in memory: no database, no git and no clock.

mod precedence;

use fairway_model::config::Config;
use fairway_model::review::Verdict;
use fairway_model::tasks::Definition;
use fairway_model::wakes::Outcome;
use fairway_model::{Caller, Event, Fact, Result, Span, Status, TaskId, Time, facts_of};
use fairway_rules::decisions::claim::{Claiming, decide_claim};
use fairway_rules::decisions::routing::decide_routing;
use fairway_rules::decisions::status::{Circumstances, StatusRequest, decide_status};
use fairway_rules::decisions::verdict::{ReviewRequest, decide_verdict};
use fairway_rules::review::RouteRequest;
use fairway_rules::tasks::new_definition;
use fairway_rules::wakes::{attempt_at, due_wakes};
use fairway_state::{Task, View, World};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

const CONFIG: &str = r#"
roles = [{ name = "backend" }, { name = "ops" }]
provider_targets = [{ domain = "backend", target = "desk" }, { domain = "coordinator", target = "desk" }]
gates = { require_review_before_done = true }
"#;
const CALLERS: [(&str, &str); 5] = [("backend", "a"), ("backend", "b"), ("ops", "a"), ("ops", "c"), ("ops", "")];

#[derive(Debug, Clone)]
enum Move {
    Claim { take_over: bool },
    Route,
    Judge(Verdict),
    SetStatus(&'static str),
    WaitAnHour,
}

type Step = ((&'static str, &'static str), Move);

fn histories() -> impl Strategy<Value = Vec<Step>> {
    let moves = prop_oneof![
        2 => any::<bool>().prop_map(|take_over| Move::Claim { take_over }),
        2 => Just(Move::Route),
        3 => select(&[Verdict::Approve, Verdict::Approve, Verdict::Changes]).prop_map(Move::Judge),
        3 => select(&["done", "done", "todo", "in_progress", "blocked"]).prop_map(Move::SetStatus),
        1 => Just(Move::WaitAnHour),
    ];
    prop::collection::vec((select(&CALLERS), moves), 0..40)
}

/// One task that needs a review by ops.
struct Project {
    world: World,
    config: Config,
    now: Time,
    id: TaskId,
}

fn caller((role, session): (&str, &str)) -> Caller {
    Caller { role: role.parse().ok(), session: session.parse().ok(), ..Caller::default() }
}

impl Project {
    fn new() -> Self {
        let (config, id) = (Config::parse(CONFIG, "config.toml".as_ref()).unwrap(), "T".parse::<TaskId>().unwrap());
        let plain = new_definition(id.clone(), "Work".into(), "backend".parse().unwrap(), &config);
        let definition = Definition { review_domains: vec!["ops".parse().unwrap()], ..plain };
        let mut project = Self { world: World::default(), config, now: Time::from_millis(1 << 40), id };
        project.record(&Caller::default(), Event::Defined(definition.into()));
        project
    }

    fn view(&self) -> View<'_> {
        View::new(&self.world, &self.config, self.now)
    }

    fn task(&self) -> &Task {
        self.view().task(&self.id).unwrap()
    }

    fn record(&mut self, by: &Caller, event: Event) {
        self.world.head += 1;
        let (seq, subject) = (self.world.head, (&self.id).into());
        self.world.apply(Fact { seq, at: self.now, origin: by.origin(), subject, event });
    }

    fn decide(&self, by: &Caller, step: &Move) -> Result<Vec<Event>> {
        let (view, task, reason) = (self.view(), self.task(), Some("Why not".to_owned()));
        Ok(match *step {
            Move::Claim { take_over } => {
                vec![decide_claim(view, by, task, Claiming { take_over, reason, branch: None, outset: None })?]
            }
            Move::Route => decide_routing(view, by, task, &RouteRequest::default(), None)?.events,
            Move::Judge(verdict) => {
                let request = ReviewRequest { reviewer: "ops".into(), verdict, domain: None, reason, commit: None };
                vec![Event::Reviewed(decide_verdict(view, by, task, request, None)?.0.into())]
            }
            Move::SetStatus(status) => {
                let request = StatusRequest { status: status.into(), reason, ..StatusRequest::default() };
                decide_status(view, by, task, &request, Circumstances::default())?.events
            }
            Move::WaitAnHour => Vec::new(),
        })
    }

    /// Says whether the rules allowed it.
    fn play(&mut self, (by, step): &Step) -> bool {
        self.now = self.now + if matches!(step, Move::WaitAnHour) { Span::hours(1) } else { Span::seconds(1) };
        let by = caller(*by);
        self.decide(&by, step).map(|events| events.into_iter().for_each(|event| self.record(&by, event))).is_ok()
    }
}

/// `check` says whether the history reached the case that it is about. Enough of them must.
fn for_all_histories(check: impl Fn(&[Step]) -> Result<bool, TestCaseError>) {
    let config =
        ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() };
    let reached = std::cell::Cell::new(0);
    let counting = |steps: Vec<Step>| check(&steps).map(|is_case| reached.set(reached.get() + u32::from(is_case)));
    TestRunner::new(config).run(&histories(), counting).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(reached.get() >= 25, "only {} histories were telling", reached.get());
}

#[test]
fn a_task_is_done_only_after_an_approval_by_someone_who_had_not_claimed_it() {
    for_all_histories(|steps| {
        let mut project = Project::new();
        if !steps.iter().any(|step| project.play(step) && project.task().status.is(Status::DONE)) {
            return Ok(false);
        }
        let task = project.task();
        let verdict = facts_of!(task, Reviewed).next_back().expect("it has a verdict");
        prop_assert!(verdict.approves());
        let judge = task.facts.iter().find(|fact| fact.seq == verdict.id).unwrap();
        let holder = task.facts.iter().rfind(|fact| matches!(fact.event, Event::Claimed(_)) && fact.seq < judge.seq);
        prop_assert!(holder.is_none_or(|holder| judge.session.is_none() || holder.session != judge.session));
        Ok(true)
    });
}

#[test]
fn a_held_task_changes_hands_only_by_a_take_over() {
    for_all_histories(|steps| {
        let (mut project, mut was_tried) = (Project::new(), false);
        for step in steps {
            let is_held = [Status::IN_PROGRESS, Status::REVIEW].iter().any(|status| project.task().status.is(status));
            let holder = project.task().author_party();
            let (allowed, takes_over) = (project.play(step), matches!(step.1, Move::Claim { take_over: true }));
            prop_assert!(!is_held || takes_over || project.task().author_party() == holder);
            was_tried |= is_held && matches!(step.1, Move::Claim { take_over: false }) && !allowed;
        }
        Ok(was_tried)
    });
}

#[test]
fn news_that_has_arrived_wakes_nobody_again() {
    for_all_histories(|steps| {
        let (mut project, mut told) = (Project::new(), Vec::new());
        for step in steps {
            project.play(step);
            for wake in due_wakes(project.view(), &(&project.id).into()) {
                for key in wake.keys() {
                    let telling = (wake.recipient.clone(), key.clone());
                    prop_assert!(!told.contains(&telling), "{telling:?}");
                    told.push(telling);
                }
                let arrived = attempt_at(project.view(), &wake, &wake.signature, &Outcome::Delivered("there".into()));
                project.record(&Caller::default(), Event::Wake(arrived.into()));
            }
        }
        Ok(told.len() > 1)
    });
}
