//! How a review wait's status, clock, state and action follow from its facts.

use fairway_commands::review::route_review;
use fairway_commands::tasks::{record_handoff, update_task};
use fairway_rules::review::RouteRequest;
use fairway_rules::tasks::Edit;
use fairway_rules::waits::list_review_waits;
use fairway_tests::Story;

use crate::CONFIG;

/// The state, the action and whether it blocks.
pub fn row(story: &mut Story, wait_id: &str) -> String {
    let wait = story.review_wait(wait_id);
    format!("{} {}{}", wait.state, wait.action, if wait.blocking { " blocking" } else { "" })
}

pub fn routed() -> Story {
    let mut story = Story::new(CONFIG);
    story.in_review("T-1", "ops");
    story
}

pub fn hand_off(story: &mut Story, to: &str) {
    record_handoff(&mut story.writer, &"T-1".parse().unwrap(), to.parse().unwrap(), "over to you".into()).unwrap();
}

#[test]
fn the_newest_notification_gives_the_status_and_the_action() {
    let cases = [
        ("intent", "missing_notification", "pending deliver_notification", "stale deliver_notification"),
        ("handoff_recorded", "handoff_recorded", "pending record_delivery_proof", "stale record_delivery_proof"),
        ("sent", "sent_awaiting_ack", "pending record_delivery_proof", "stale nudge_reviewer"),
        (
            "failed",
            "notification_failed",
            "notification_failed deliver_notification",
            "notification_failed deliver_notification",
        ),
        (
            "notification_failed",
            "notification_failed",
            "notification_failed deliver_notification",
            "notification_failed deliver_notification",
        ),
        ("notification_delivered", "notification_delivered", "pending await_review", "stale nudge_reviewer"),
        ("thread_steered", "notification_delivered", "pending await_review", "stale nudge_reviewer"),
        ("acknowledged", "review_acknowledged", "pending await_review", "stale nudge_reviewer"),
        ("review_acknowledged", "review_acknowledged", "pending await_review", "stale nudge_reviewer"),
        ("review_recorded", "review_acknowledged", "pending await_review", "stale nudge_reviewer"),
    ];
    let mut story = Story::new(CONFIG);
    for (state, status, fresh, late) in cases {
        let wait_id = format!("{state}/ops");
        story.at("09:00").in_review(state, "ops").notify(state, "ops", state);
        assert_eq!(story.review_wait(&wait_id).status.as_str(), status);
        assert_eq!(row(story.at("09:29"), &wait_id), format!("{fresh} blocking"));
        assert_eq!(row(story.at("09:30"), &wait_id), format!("{late} blocking"));
    }
}

#[test]
fn the_clock_runs_from_the_notification_else_the_handoff_else_the_routing() {
    let mut story = Story::new(CONFIG);
    let due = |story: &mut Story| story.review_wait("T-1/ops").expected_response_at;
    story.add("T-1", "ops,security").claim("T-1");
    assert_eq!(due(&mut story), None);
    assert_eq!(row(story.at("11:00"), "T-1/ops"), "pending deliver_notification blocking");
    assert_eq!(due(story.route("T-1")), Some(Story::time("11:30")));
    hand_off(story.at("11:05"), "ops");
    assert_eq!(due(&mut story), Some(Story::time("11:35")));
    assert_eq!(due(story.at("11:10").notify("T-1", "ops", "sent")), Some(Story::time("11:40")));
    story.at("11:20").notify("T-1", "ops", "intent").review("T-1", "security", "approve").route("T-1");
    hand_off(&mut story, "ops");
    assert_eq!(due(&mut story), Some(Story::time("11:40")));
    assert_eq!(story.review_wait("T-1/ops").status.as_str(), "sent_awaiting_ack");
}

#[test]
fn a_timeout_of_zero_turns_staleness_off() {
    let mut story = routed();
    story.configure(&CONFIG.replace("30m", "0s")).after("400d");
    assert_eq!(row(&mut story, "T-1/ops"), "pending deliver_notification blocking");
}

#[test]
fn a_task_that_has_not_started_has_no_rows() {
    let mut story = Story::new(CONFIG);
    assert_eq!(list_review_waits(story.add("T-1", "ops").snapshot().view(), &Default::default()), []);
    assert_eq!(row(story.route("T-1"), "T-1/ops"), "pending deliver_notification blocking");
}

#[test]
fn a_verdict_resolves_the_wait_and_only_an_approval_stops_it_blocking() {
    for (verdict, expected) in [
        ("approve", "resolved run_merge_ready"),
        ("changes", "resolved address_review_changes blocking"),
        ("reject", "resolved address_review_changes blocking"),
    ] {
        let mut story = routed();
        assert_eq!(row(story.at("09:10").review("T-1", "ops", verdict).at("12:00"), "T-1/ops"), expected);
        let wait = story.review_wait("T-1/ops");
        assert_eq!((wait.resolved_at, wait.resolved_by.as_deref()), (Some(Story::time("09:10")), Some("ops-reviewer")));
    }
}

#[test]
fn of_two_verdicts_at_one_instant_the_later_fact_wins() {
    let mut story = routed();
    assert_eq!(
        row(story.review("T-1", "ops", "approve").review("T-1", "ops", "changes"), "T-1/ops"),
        "resolved address_review_changes blocking"
    );
    assert_eq!(row(story.at("08:00").review("T-1", "ops", "approve"), "T-1/ops"), "resolved run_merge_ready");
}

#[test]
fn finishing_cancels_every_wait_but_an_approved_one() {
    let mut story = Story::new(CONFIG);
    story
        .in_review("T-1", "ops,security,backend")
        .review("T-1", "ops", "approve")
        .review("T-1", "security", "changes")
        .set_status("T-1", "cancelled");
    let rows = ["ops", "security", "backend"].map(|domain| row(&mut story, &format!("T-1/{domain}")));
    assert_eq!(rows, ["resolved run_merge_ready", "cancelled none", "cancelled none"]);
    assert_eq!(list_review_waits(story.snapshot().view(), &Default::default()), []);
}

#[test]
fn going_back_to_work_withdraws_the_request_and_being_blocked_does_not() {
    for (status, expected) in [
        ("todo", "cancelled none"),
        ("in_progress", "cancelled none"),
        ("blocked", "pending deliver_notification blocking"),
    ] {
        assert_eq!(row(routed().set_status("T-1", status), "T-1/ops"), expected, "{status}");
    }
}

#[test]
fn a_domain_that_is_dropped_after_it_was_asked_shows_as_cancelled() {
    let mut story = routed();
    let without = Edit { review_domains: Some(Vec::new()), ..Edit::default() };
    update_task(&mut story.writer, &"T-1".parse().unwrap(), without, Some("no longer touches the deploy".into()))
        .unwrap();
    assert_eq!(row(&mut story, "T-1/ops"), "cancelled none");
}

#[test]
fn an_unroutable_domain_needs_mapping_until_someone_has_been_reached() {
    let mut story = Story::new(CONFIG);
    story.add("T-1", "product").claim("T-1");
    let unmapped = "notification_failed mapping_required blocking";
    assert_eq!(row(&mut story, "T-1/product"), unmapped);
    hand_off(&mut story, "product");
    assert_eq!(row(&mut story, "T-1/product"), unmapped);
    assert_eq!(row(story.notify("T-1", "product", "failed"), "T-1/product"), unmapped);
    assert_eq!(
        row(story.notify("T-1", "product", "notification_delivered"), "T-1/product"),
        "pending await_review blocking"
    );
}

#[test]
fn three_attempts_without_a_verdict_call_for_another_reviewer() {
    let mut story = routed();
    for state in ["sent", "notification_delivered", "acknowledged", "notification_delivered"] {
        story.notify("T-1", "ops", state);
    }
    assert_eq!(story.review_wait("T-1/ops").attempts, 2);
    assert_eq!(row(story.at("10:00"), "T-1/ops"), "stale nudge_reviewer blocking");
    assert_eq!(row(story.notify("T-1", "ops", "sent"), "T-1/ops"), "pending record_delivery_proof blocking");
    assert_eq!(row(story.at("10:30"), "T-1/ops"), "stale reroute blocking");
    assert_eq!(row(story.notify("T-1", "ops", "failed"), "T-1/ops"), "notification_failed reroute blocking");
    assert_eq!(story.review_wait("T-1/ops").attempts, 3);
}

#[test]
fn another_reviewer_starts_afresh_on_a_request_that_began_as_a_handoff() {
    let mut story = Story::new(CONFIG);
    story.add("T-1", "backend").claim("T-1");
    hand_off(&mut story, "ops");
    story.notify("T-1", "ops", "notification_delivered");
    let (domain, reviewer) = ("ops".parse().ok(), "security".parse().ok());
    let request = RouteRequest { domain, reviewer, ..RouteRequest::default() };
    route_review(&mut story.writer, &"T-1".parse().unwrap(), &request).unwrap();
    assert_eq!(row(&mut story, "T-1/ops"), "pending deliver_notification blocking");
    assert_eq!(story.review_wait("T-1/ops").attempts, 0);
}

#[test]
fn a_domain_that_only_the_author_could_review_calls_for_another_reviewer() {
    let mut story = Story::new(CONFIG);
    assert_eq!(row(story.add("T-1", "backend").claim("T-1"), "T-1/backend"), "pending deliver_notification blocking");
    assert_eq!(row(story.route("T-1"), "T-1/backend"), "pending reroute blocking");
    assert_eq!(row(story.review("T-1", "backend", "approve"), "T-1/backend"), "resolved run_merge_ready");
}

#[test]
fn the_command_line_gives_the_same_row_for_any_time() {
    let mut story = routed();
    story.at("10:00").review("T-1", "ops", "approve");
    let at = |time| story.sandbox.json(&format!("review-waits list --at {}", Story::time(time)));
    assert_eq!(at("08:59"), serde_json::json!([]));
    assert_eq!(at("10:00")[0]["state"], "resolved");
    let expected = serde_json::json!([{
        "wait_id": "T-1/ops", "task_id": "T-1", "domain": "ops", "state": "stale", "blocking": true,
        "reason": "review was requested, but nobody has been told", "action": "deliver_notification",
        "target_provider": "fairway", "target_id": "ops", "last_notified_at": null,
        "expected_response_at": "2026-03-02T09:30:00Z", "resolved_at": null, "resolved_by": null, "wake_thread_id": null,
        "status": "missing_notification", "round": 1, "attempts": 0, "verdict": null, "policy_status": "required",
        "suggested_command": null,
        "next_step": "first start an agent for ops, which gets the request by itself, or else tell the reviewer yourself; \
                      only once you have, record that: fairway record notification T-1 --domain ops --state sent",
    }]);
    assert_eq!(at("09:45"), expected);
}
