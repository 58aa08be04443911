//! The plan, and `why`.

use fairway_commands::tasks::{record_checkpoint, record_evidence, record_handoff};
use fairway_model::tasks::{Checkpoint, CheckpointState, Evidence, EvidenceResult};
use fairway_model::{Span, Time};
use fairway_queries::read_plan;
use fairway_rules::coordinator::PlanOptions;
use fairway_tests::{Sandbox, Story, column};
use serde_json::json;

use crate::{CONFIG, two_tasks};

fn actions(project: &Sandbox, flags: &str) -> Vec<String> {
    let plan = project.json(&format!("coordinator plan {flags}"));
    column(&plan["actions"], "task_id")
        .into_iter()
        .zip(column(&plan["actions"], "action"))
        .map(|(task, action)| format!("{task} {action}"))
        .collect()
}

#[test]
fn every_open_task_has_one_standing_and_an_action_with_an_actor_and_a_command() {
    let project = two_tasks();
    project.all("route review T-1\nrecord notification T-1 --domain ops --state notification_delivered
        add READY --title x --role ops\nadd LATER --title x --role ops --dependencies T-1
        add STUCK --title x --role ops\nset-status STUCK blocked --reason 'no access'
        add FAILED --title x --role backend --review-domains ops\nroute review FAILED\nrecord notification FAILED --domain ops --state failed --reason x
        add PROVEN --title x --role ops\nclaim PROVEN\nrecord evidence PROVEN --command-text test --result pass
        add DONE --title x --role ops\nset-status DONE done");
    let plan = project.json("coordinator plan");
    let standing = ["stale", "blocked", "waiting", "active", "ready", "done"].map(|key| plan[key].clone());
    assert_eq!(
        standing,
        [
            json!(["FAILED"]),
            json!(["STUCK"]),
            json!(["T-1", "LATER"]),
            json!(["T-2", "PROVEN"]),
            json!(["READY"]),
            json!(["DONE"])
        ]
    );
    assert_eq!(
        actions(&project, "")[..4],
        ["FAILED deliver_notification", "PROVEN decide_status", "STUCK resolve_blocker", "READY claim_task"]
    );
    for action in plan["actions"].as_array().unwrap() {
        assert!(action["actor"].is_string() && action["next_step"].as_str().unwrap().contains("fairway "), "{action}");
    }
}

#[test]
fn the_plan_holds_the_very_rows_of_the_wait_list_and_counts_what_it_leaves_out() {
    let project = two_tasks();
    project.all("update T-1 --review-domains ops,security\nroute review T-1\nmonitor start ci --task T-2\nwait add --on answer --reason why");
    let at = format!("--at {}", Time::system() + Span::hours(50));
    let plan = project.json(&format!("coordinator plan {at}"));
    let in_plan: Vec<_> = plan["actions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|action| &action["wait"])
        .filter(|wait| !wait.is_null())
        .collect();
    let listed = project.json(&format!("wait list {at}"));
    assert_eq!((in_plan.len(), listed.as_array().unwrap().len()), (5, 5));
    assert!(listed.as_array().unwrap().iter().all(|row| in_plan.contains(&row)));
    assert_eq!(
        project.json(&format!("coordinator plan {at} --limit 2"))["omitted"],
        plan["actions"].as_array().unwrap().len() - 2
    );
}

#[test]
fn a_quiet_claim_is_abandoned_unless_it_waits_for_something() {
    let project = two_tasks();
    project.ok("monitor start ci --task T-2 --kind ci");
    assert!(!actions(&project, "--at +1h").contains(&"T-1 take_over_claim".into()));
    let later = actions(&project, "--at +3h");
    assert!(later[0] == "T-1 take_over_claim" && !later.contains(&"T-2 take_over_claim".into()), "{later:?}");
}

#[test]
fn agents_parked_on_each_other_and_with_no_watcher_are_reported() {
    let project = Sandbox::with_config(CONFIG);
    for (task, author, reviewer) in [("A", "backend", "ops"), ("B", "ops", "backend")] {
        assert!(!actions(&project, "").iter().any(|action| action.ends_with("break_deadlock")));
        project.all(&format!(
            "add {task} --title x --role {author} --review-domains {reviewer}\nclaim {task}\nroute review {task}"
        ));
        project
            .run(&format!("FAIRWAY_SESSION_ID={author}-1 wait block --task {task} --as {author} --timeout 0s"))
            .exits(5);
    }
    let plan = project.ok("coordinator plan").says("parked on each other").says("backend-1 on A").says("ops-1 on B");
    plan.says("no watcher is sending wakes, and these are parked: backend-1, ops-1");
}

#[test]
fn old_records_on_finished_work_are_neither_shown_nor_read() {
    let mut story = Story::new(CONFIG);
    let effort = |story: &mut Story| {
        let before = story.writer.effort().1;
        let plan = read_plan(&mut story.writer, PlanOptions::default(), None).unwrap();
        (
            plan.actions.iter().map(|action| action.task_id.clone().unwrap().to_string()).collect::<Vec<_>>(),
            story.writer.effort().1 - before,
        )
    };
    let history = |story: &mut Story, numbers: std::ops::Range<u32>| {
        for name in numbers.map(|number| format!("OLD-{number}")) {
            let id = name.parse().unwrap();
            story.in_review(&name, "ops").notify(&name, "ops", "failed");
            record_handoff(&mut story.writer, &id, "ops".parse().unwrap(), "x".into()).unwrap();
            record_evidence(&mut story.writer, &id, Evidence::new("test".into(), EvidenceResult::Fail)).unwrap();
            let checkpoint = Checkpoint {
                state: CheckpointState::AwaitingInput,
                summary: "x".into(),
                owner: None,
                target_close_by: None,
                artifact_path: None,
            };
            record_checkpoint(&mut story.writer, &id, checkpoint).unwrap();
            story.set_status(&name, "cancelled").after("3d");
        }
    };
    story.add("TODAY", "").set_status("TODAY", "blocked");
    history(&mut story, 0..10);
    let with_little = effort(&mut story);
    history(&mut story, 10..100);
    assert_eq!(effort(&mut story), with_little);
    assert_eq!(with_little.0, ["TODAY"]);
}

#[test]
fn why_follows_dependencies_to_the_root_cause() {
    let project = two_tasks();
    project.all(
        "add MID --title x --role ops --dependencies T-1\nadd TOP --title x --role ops --dependencies MID
        route review T-1\nrecord notification T-1 --domain ops --state notification_delivered",
    );
    let why = project.json("why TOP");
    assert_eq!(
        (column(&why["chain"], "task_id"), &why["root_cause"], &why["actor"]),
        (vec!["MID".into(), "T-1".into()], &json!("T-1"), &json!("ops"))
    );
    project
        .ok("why TOP --at +49h")
        .says("turn:        coordinator")
        .says("record notification T-1 --domain ops --state sent")
        .says("routed to ops");
    project.ok("set-status TOP cancelled");
    assert_eq!(project.json("why TOP")["actor"], json!(null));
}

#[test]
fn bare_fairway_shows_what_needs_attention_and_the_help_outside_a_project() {
    let project = two_tasks();
    project.ok("").says("Nothing needs attention");
    project.ok("record review T-1 --reviewer ops --verdict changes");
    project.ok("").says("address_review_changes by backend");
    Sandbox::empty().ok("").says("Every day:");
}

#[test]
fn a_task_in_review_that_lacks_a_review_is_never_advised_to_merge() {
    let project = Sandbox::with_config(CONFIG);
    project.all(
        "add LOST --title x --role backend --review-domains nobody\nset-status LOST review
         add UNASKED --title x --role backend\nset-status UNASKED review\nupdate UNASKED --review-domains ops",
    );
    assert_eq!(actions(&project, ""), ["LOST mapping_required", "UNASKED deliver_notification"]);
}
