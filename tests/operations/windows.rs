use fairway_model::live::Phase;
use fairway_rules::live::AuthorizationState;
use fairway_tests::{Sandbox, Story, column};
use serde_json::json;

use crate::{CONFIG, Operations, refused};

const IN_ORDER: [&str; 6] =
    ["packet_ready", "approvals_ready", "execution_authorized", "operator_running", "closeout_required", "done"];

fn authorized(config: &str) -> Story {
    let mut story = Story::new(config);
    story.add("T-1", "ops").claim("T-1").route_commit("T-1", "c1").review("T-1", "ops", "approve");
    for phase in &IN_ORDER[..3] {
        story.phase("T-1", phase, "10:00").unwrap();
    }
    story
}

#[test]
fn no_phase_can_be_skipped() {
    let story = &mut Story::new(CONFIG);
    story.add("T-1", "");
    for (place, phase) in IN_ORDER.iter().enumerate() {
        for later in &IN_ORDER[place + 1..] {
            refused(story.phase("T-1", later, ""), &format!("it can go to: {phase}"));
        }
        let window = story.phase("T-1", phase, "").unwrap();
        assert!(!window.forbidden_actions.is_empty() && !window.missed_deadline_action.is_empty());
    }
}

#[test]
fn a_blocked_window_cannot_reuse_its_authorisation() {
    let story = &mut authorized(CONFIG);
    assert_eq!(story.phase("T-1", "blocked", "").unwrap().authorized_by, None);
    refused(story.phase("T-1", "operator_running", ""), "is at blocked");
}

#[test]
fn new_content_ends_an_authorisation_and_approving_it_does_not_bring_that_back() {
    let story = &mut authorized(CONFIG);
    story.route_commit("T-1", "c2");
    refused(story.phase("T-1", "operator_running", ""), "no standing approval from ops");
    story.review("T-1", "ops", "approve");
    refused(story.phase("T-1", "operator_running", ""), "has changed since it was authorised");
    story.phase("T-1", "execution_authorized", "").unwrap();
    assert_eq!(story.phase("T-1", "operator_running", "").unwrap().phase, Phase::OperatorRunning);
}

#[test]
fn a_withdrawn_approval_stops_a_run_even_under_an_advisory_profile() {
    let story = &mut authorized(&format!("{CONFIG}[[review_profiles]]\nname = 'lax'\nmode = 'advisory'"));
    story.phase("T-1", "operator_running", "").unwrap();
    let window = story.review("T-1", "ops", "reject").window("T-1");
    assert_eq!(window.authorization_state, AuthorizationState::Lapsed);
    assert_eq!(window.forbidden_actions, ["any live action"]);
    assert!(story.wait("live:T-1").reason.ends_with("on hold: it has no standing approval from ops"));
    story.phase("T-1", "closeout_required", "").unwrap();
}

#[test]
fn an_operator_cannot_outlast_the_authorisation() {
    let story = &mut authorized(CONFIG);
    assert_eq!(story.phase("T-1", "operator_running", "18:00").unwrap().deadline, Some(Story::time("10:00")));
    assert!(story.at("10:00").window("T-1").missed);
    refused(story.phase("T-1", "operator_running", "18:00"), "expired");
    story.phase("T-1", "execution_authorized", "11:00").unwrap();
    assert_eq!(story.phase("T-1", "operator_running", "").unwrap().deadline, Some(Story::time("11:00")));
}

#[test]
fn a_commit_after_the_approval_is_noticed_when_execution_is_authorised() {
    let Some(_) = fairway_tests::require("git") else { return };
    let sandbox = Sandbox::with_config(CONFIG);
    let script = "git init -qb main; git commit -qm start --allow-empty; git switch -qc work
        fairway add T-1 --title Deploy --role backend --review-domains ops; fairway claim T-1; fairway route review T-1
        fairway record review T-1 --reviewer ops --verdict approve
        fairway live-window record T-1 --phase packet-prepared; fairway live-window record T-1 --phase approvals-readback
        echo more > file; git add file; git commit -qm more";
    sandbox.shell(script).ok();
    sandbox
        .run("live-window record T-1 --phase execution_authorized --authorized-by release-lead")
        .exits(1)
        .says("from ops");
}

#[test]
fn the_control_room_shows_all_seven_items_and_stores_no_prompt() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.all("add T-1 --title Deploy --role backend\nadd T-2 --title Other --role backend");
    let record = "live-window record T-1 --phase packet_ready";
    sandbox
        .ok(&format!(
            "{record} --next-owner operator --next-action 'read a_b' --target-close-by 2999-01-01 --artifact out/ \
             --missed-deadline-action 'roll it' --forbidden-action 'touch DNS' --prompt 'SAY THIS'"
        ))
        .says("prompts are not stored");
    sandbox.ok(record);
    sandbox.ok("live-window record T-2 --phase packet_ready --target-close-by 1h");
    sandbox.ok("log --json").never_says("SAY THIS");

    let window = &sandbox.json("live-window control-room --task T-1")[0];
    let items =
        ["next_actor", "deadline", "authorization_state", "next_action", "evidence_path", "missed_deadline_action"];
    let expected = ["operator", "2999-01-01T00:00:00Z", "awaiting_authorization", "read a_b", "out/", "roll it"];
    assert_eq!(items.map(|item| window[item].as_str().unwrap()), expected);
    assert_eq!(window["forbidden_actions"], json!(["any live action", "using live credentials", "touch DNS"]));
    expected.iter().fold(sandbox.ok("live-window control-room").says("touch DNS"), |run, item| run.says(item));

    assert_eq!(column(&sandbox.json("live-window status"), "task_id"), ["T-2", "T-1"]);
    assert_eq!(sandbox.json("live-window control-room --stale"), json!([]));
    assert_eq!(column(&sandbox.json("live-window control-room --stale --at +2h"), "task_id"), ["T-2"]);
}

#[test]
fn bad_steps_are_refused_with_the_reason_and_record_nothing() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.all(
        "add T-1 --title Deploy --role backend
         live-window record T-1 --phase packet_ready
         live-window record T-1 --phase approvals_ready",
    );
    let facts = sandbox.facts();
    for (arguments, code, words) in [
        ("T-1 --phase execution_authorized", 1, "--authorized-by"),
        ("T-1 --phase execution_authorized --authorized-by ' '", 1, "--authorized-by"),
        (
            "T-1 --phase execution_authorized --authorized-by release-lead --target-close-by 2020-01-01",
            1,
            "in the past",
        ),
        ("T-1 --phase operator_running --authorization-state approved", 1, "is at approvals_ready"),
        ("T-1 --phase runing", 2, "operator_running"),
        ("T-9 --phase packet_ready", 3, "no task T-9"),
    ] {
        sandbox.run(&format!("live-window record {arguments}")).exits(code).says(words);
    }
    assert_eq!(sandbox.facts(), facts);
}
