//! What opens a domain's next round, and what a verdict answers.

use fairway_tests::{Sandbox, Story};

use crate::CONFIG;
use crate::rows::{hand_off, routed, row};

fn round(story: &mut Story) -> u32 {
    story.review_wait("T-1/ops").round
}

#[test]
fn routing_again_changes_nothing() {
    let mut story = routed();
    let (before, facts) = (story.notify("T-1", "ops", "sent").review_wait("T-1/ops"), story.sandbox.facts());
    assert_eq!(story.at("09:10").route("T-1").review_wait("T-1/ops"), before);
    assert_eq!(story.sandbox.facts(), facts);
}

#[test]
fn routing_after_changes_opens_a_round_with_a_clock_of_its_own() {
    let mut story = Story::new(CONFIG);
    story
        .in_review("T-1", "ops,security")
        .notify("T-1", "ops", "sent")
        .review("T-1", "ops", "changes")
        .review("T-1", "security", "approve");
    let wait = story.at("11:00").route("T-1").review_wait("T-1/ops");
    assert_eq!(
        (wait.round, wait.attempts, wait.verdict, wait.expected_response_at),
        (2, 0, None, Some(Story::time("11:30")))
    );
    assert_eq!(row(&mut story, "T-1/security"), "resolved run_merge_ready");
}

#[test]
fn a_handoff_opens_a_round_only_after_changes() {
    let mut story = routed();
    hand_off(&mut story, "ops");
    assert_eq!(round(&mut story), 1);
    hand_off(story.review("T-1", "ops", "reject"), "ops");
    assert_eq!((round(&mut story), row(&mut story, "T-1/ops").as_str()), (2, "pending record_delivery_proof blocking"));
}

#[test]
fn routing_after_a_withdrawal_opens_a_round() {
    let mut story = routed();
    assert_eq!(round(story.set_status("T-1", "in_progress").route("T-1")), 2);
    assert_eq!(row(&mut story, "T-1/ops"), "pending deliver_notification blocking");
}

#[test]
fn an_approval_stands_until_other_content_is_routed() {
    let mut story = Story::new(CONFIG);
    story.add("T-1", "ops").claim("T-1").route_commit("T-1", "aaa").review("T-1", "ops", "approve");
    assert_eq!(
        row(story.set_status("T-1", "in_progress").route_commit("T-1", "aaa"), "T-1/ops"),
        "resolved run_merge_ready"
    );
    assert_eq!(row(story.route_commit("T-1", "bbb"), "T-1/ops"), "pending deliver_notification blocking");
    assert_eq!(round(&mut story), 2);
}

#[test]
fn a_new_reviewer_opens_a_round() {
    let project = Sandbox::with_config(CONFIG);
    project.all("add T-1 --title x --role backend --review-domains ops\nclaim T-1\nroute review T-1\nroute review T-1 --domain ops --reviewer security");
    let wait = &project.json("review-waits list")[0];
    assert_eq!((&wait["round"], &wait["target_id"]), (&2.into(), &"security".into()));
    assert_eq!(project.json("record review T-1 --reviewer security --verdict approve")["domain"], "ops");
}

#[test]
fn an_approval_names_its_commit_when_the_content_changed_under_the_request() {
    let project = Sandbox::with_config(CONFIG);
    project.all("add T-1 --title x --role backend --review-domains ops\nclaim T-1\nroute review T-1 --commit aaa\nroute review T-1 --commit bbb");
    project.run("record review T-1 --reviewer ops --verdict approve").exits(1).says("--commit");
    project.ok("record review T-1 --reviewer ops --verdict approve --commit aaa").says("settles nothing");
    assert_eq!(project.json("review-waits list")[0]["state"], "pending");
    project.ok("record review T-1 --reviewer ops --verdict approve --commit bbb");
    project.ok("merge-ready T-1");
}
