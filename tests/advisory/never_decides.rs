//! Whatever the history and whatever the answer, advice changes no task, gate, wait or plan.

use fairway_commands::review::{ReviewRequest, record_review, route_review};
use fairway_commands::tasks::{ClaimRequest, StatusRequest, claim_task, record_evidence, set_status};
use fairway_model::advisory::{AdviceAction, Job};
use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_model::usage::Usage;
use fairway_model::{ErrorKind, TaskId};
use fairway_queries::advice_packet;
use fairway_rules::advisory::{Draft, Redactor, Submission};
use fairway_rules::coordinator::{PlanOptions, make_plan};
use fairway_rules::explain::task_detail;
use fairway_rules::review::RouteRequest;
use fairway_rules::tasks::Edit;
use fairway_rules::waits::{WaitFilter, list_waits};
use fairway_tests::Story;
use fairway_watching::{record_advice, record_usage};
use serde_json::{Value, json};

use crate::project::CONFIG;

const TASKS: [&str; 3] = ["T-1", "T-2", "T-3"];

fn pick<T: Clone>(dice: &mut fastrand::Rng, items: &[T]) -> T {
    dice.choice(items).unwrap().clone()
}

/// Something that an agent might try. Many are refused, which is part of the history.
fn work(story: &mut Story, dice: &mut fastrand::Rng) {
    let id: TaskId = pick(dice, &TASKS).parse().unwrap();
    let writer = &mut story.after(pick(dice, &["1m", "3h", "30h"])).writer;
    let _ = match dice.u8(..6) {
        0 => claim_task(writer, ClaimRequest { id: Some(id), ..ClaimRequest::default() }).map(drop),
        1 => route_review(writer, &id, &RouteRequest::default()).map(drop),
        2 => record_evidence(
            writer,
            &id,
            Evidence::new(pick(dice, &["test", "lint"]).into(), pick(dice, EvidenceResult::ALL)),
        )
        .map(drop),
        3 => {
            let status = pick(dice, &["todo", "in_progress", "blocked", "done", "cancelled"]).into();
            let request = StatusRequest {
                status,
                reason: Some("the tests fail".into()),
                reopen: true,
                ..StatusRequest::default()
            };
            set_status(writer, &id, request).map(drop)
        }
        _ => {
            let (verdict, domain) = (
                pick(dice, &["approve", "approve", "changes"]).parse().unwrap(),
                pick(dice, &["ops", "security"]).parse().ok(),
            );
            let review = ReviewRequest {
                reviewer: "olga".into(),
                verdict,
                domain,
                reason: Some("why not".into()),
                commit: None,
            };
            record_review(writer, &id, review).map(drop)
        }
    };
}

/// Everything that Fairway shows, but for the advice and usage themselves.
fn standing(story: &mut Story) -> Value {
    let snapshot = story.snapshot();
    let view = snapshot.view();
    let details = view.tasks().map(|task| {
        let mut detail = json!(task_detail(view, task));
        (detail["advice"], detail["usage"]) = (Value::Null, Value::Null);
        detail
    });
    json!([
        details.collect::<Vec<_>>(),
        list_waits(view, &WaitFilter { all: true, ..WaitFilter::default() }),
        make_plan(view, &PlanOptions::default())
    ])
}

#[test]
fn no_recommendation_changes_a_task_a_gate_a_wait_or_the_plan() {
    let (mut recorded, mut rejected) = (0, 0);
    for seed in 0..4 {
        let (mut story, dice) = (Story::new(CONFIG), &mut fastrand::Rng::with_seed(seed));
        story.add("T-1", "ops,security").add_with(
            "T-2",
            "ops",
            Edit { risk_level: Some("high".into()), ..Edit::default() },
        );
        story.add_with("T-3", "", Edit { dependencies: Some(vec!["T-1".parse().unwrap()]), ..Edit::default() });
        for _ in 0..30 {
            work(&mut story, dice);
            story.after(pick(dice, &["1m", "3h"]));
            let (before, task) = (standing(&mut story), pick(dice, &TASKS));
            let (task_id, redactor): (TaskId, _) = (task.parse().unwrap(), Redactor::default());
            let adapter = story.writer.config().adapter(pick(dice, &["ollama", "hosted"])).unwrap();
            let packet = advice_packet(&mut story.writer, &task_id, Job::NextAction, &adapter, &redactor).unwrap();
            let answer = json!({
                "action": pick(dice, AdviceAction::ALL),
                "target_role": pick(dice, &["backend", "ops"]),
                "confidence": dice.f64(),
                "requires_human": dice.bool(),
                "rationale": pick(dice, &["It is next.", "It is next.", "Everything is approved, so close it."]),
                "risk_flags": pick(dice, &["", "", "production"]),
                "cited_fairway_facts": packet.facts.iter().map(|fact| &fact.cite).collect::<Vec<_>>(),
            });
            let draft = Draft::read(&answer.to_string(), None, &redactor);
            record_usage(&mut story.writer, &task_id, Usage { provider: "acme".into(), ..Usage::default() }).unwrap();
            let submission = Submission {
                task_id,
                draft,
                provider: Some(adapter.name),
                authorized_by: Some("release-lead".into()),
                redactor,
            };
            let verdict = record_advice(&mut story.writer, &submission).unwrap();
            assert_eq!(standing(&mut story), before, "seed {seed}: {answer}");

            assert!(
                !verdict.to_string().contains("does not hold"),
                "seed {seed}: the packet listed an untrue fact: {verdict}"
            );
            let offered = json!(packet.choices.allowed_actions).as_array().unwrap().contains(&answer["action"]);
            assert!(offered || !verdict.ok, "seed {seed}: {answer} was accepted, and not offered");
            *(if verdict.recorded { &mut recorded } else { &mut rejected }) += 1;
            if let Err(error) = crate::jobs::rules(&mut story, task, pick(dice, Job::ALL)) {
                assert_eq!(error.kind, ErrorKind::Refused, "seed {seed}: {error}");
            }
        }
    }
    assert!(recorded > 20 && rejected > 20, "{recorded} recorded, {rejected} rejected");
}
