//! Asking the reviewer.

use fairway_model::review::ReviewStatus;
use fairway_model::wakes::Outcome;
use fairway_watcher::transport::Transport;

use crate::timeline::{Timeline, delivered, event};
use crate::{assert_has, notifier, target, through};

/// `security` is reached through a notifier of this kind.
fn asking(kind: &str) -> Timeline {
    let reviewer = [target("security", "notifier", "reviewer", ""), notifier("reviewer", kind, "")].concat();
    let mut story = Timeline::new(&(through("webhook", "") + &reviewer));
    story.add("T-1", "security,ops").claim("T-1");
    story.silence();
    story.route_commit("T-1", "abc1234").review("T-1", "ops", "approve");
    story
}

fn standing(story: &mut Timeline) -> (ReviewStatus, u32) {
    let row = story.review_wait("T-1/security");
    (row.status, row.attempts)
}

#[test]
fn a_reviewer_is_asked_once_a_round_for_the_commit_that_was_routed() {
    let story = &mut asking("webhook");
    let request = story.one();
    assert!(matches!(&request.transport, Transport::Notifier(notifier) if notifier.name == "reviewer"));
    assert_eq!(event(&request)["type"], "review_wait.requested");
    assert_has(
        &request.message.text,
        "record review T-1 --domain security --reviewer security --verdict VERDICT --commit abc1234",
    );
    assert_eq!(standing(story), (ReviewStatus::NotificationDelivered, 1));
    story.route_commit("T-1", "abc1234");
    story.restart().silence();
    story.route_commit("T-1", "def5678");
    assert_has(story.text(), "round 2\n- commit: def5678");
}

#[test]
fn a_silent_reviewer_is_not_nudged_and_the_coordinator_is_woken() {
    let story = &mut asking("webhook");
    story.one();
    story.at("09:30");
    let stale = story.one();
    assert!(matches!(&stale.transport, Transport::Notifier(notifier) if notifier.name == "hook"));
    assert_has(stale.message.text, "- security: stale (nudge_reviewer)");
}

#[test]
fn a_line_in_a_log_is_no_proof_that_the_reviewer_got_it() {
    let story = &mut asking("log");
    story.one_meets(&Outcome::Accepted("appended".into()));
    assert_eq!(standing(story), (ReviewStatus::SentAwaitingAck, 1));
}

#[test]
fn retries_that_succeed_are_one_attempt() {
    let story = &mut asking("webhook");
    for _ in 0..4 {
        story.one_meets(&Outcome::failed("HTTP 503"));
        assert_eq!(standing(story), (ReviewStatus::MissingNotification, 0));
        story.after("12s");
    }
    story.one();
    assert_eq!(standing(story), (ReviewStatus::NotificationDelivered, 1));
}

#[test]
fn a_request_fails_after_a_minute_and_still_goes_when_it_can() {
    let story = &mut asking("webhook");
    story.one_meets(&Outcome::failed("HTTP 503"));
    story.after("1m");
    let sent = story.send(&Outcome::failed("HTTP 503"));
    let types: Vec<_> = sent.iter().map(|outgoing| event(outgoing)["type"].take()).collect();
    assert_eq!(types, ["review_wait.requested", "review_wait.notification_failed"]);
    story.after("1m");
    story.send(&Outcome::failed("HTTP 503"));
    assert_eq!(standing(story), (ReviewStatus::NotificationFailed, 1));
    story.after("1m");
    story.send(&delivered());
    assert_eq!(standing(story).0, ReviewStatus::NotificationDelivered);
}

#[test]
fn a_refused_request_fails_at_once() {
    let story = &mut asking("webhook");
    story.send(&Outcome::Refused("HTTP 404".into()));
    assert_eq!(standing(story), (ReviewStatus::NotificationFailed, 1));
}

#[test]
fn only_proof_that_the_reviewer_knows_stops_a_request() {
    for (state, requests) in [("sent", 1), ("handoff_recorded", 1), ("notification_delivered", 0), ("acknowledged", 0)]
    {
        let story = &mut asking("webhook");
        story.one_meets(&Outcome::Held("in the middle of a turn".into()));
        story.notify("T-1", "security", state).after("1m");
        assert_eq!(story.send(&delivered()).len(), requests, "{state}");
    }
}
