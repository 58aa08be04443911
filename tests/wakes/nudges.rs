//! Asking a reviewer again, and requests that nobody is there to hear.

use fairway_commands::waits::nudge;
use fairway_model::wakes::Outcome;
use fairway_tests::{Sandbox, column};

use crate::timeline::{Timeline, event, id};
use crate::webhooks::hooked;
use crate::{Work, assert_has, notifier, target, through};

fn routed() -> Timeline {
    let reviewer = [target("security", "notifier", "reviewer", ""), notifier("reviewer", "webhook", "")].concat();
    let mut story = Timeline::new(&(through("webhook", "") + &reviewer));
    story.in_review("T-1", "security");
    story
}

fn standing(story: &mut Timeline) -> String {
    let row = story.review_wait("T-1/security");
    format!("{} after {}: {}", row.state, row.attempts, row.suggested_command.unwrap())
}

#[test]
fn a_nudge_clears_the_alarm_only_once_it_has_arrived() {
    let story = &mut routed();
    let first = story.one().message;
    story.at("09:30");
    story.one();
    assert_eq!(standing(story), "stale after 1: fairway nudge T-1 --domain security");
    nudge(&mut story.writer, &id("T-1"), None).unwrap();
    let facts = story.facts();
    nudge(&mut story.writer, &id("T-1"), None).unwrap();
    assert_eq!((story.facts(), standing(story)), (facts, "stale after 1: fairway wait block --task T-1".into()));
    let again = story.one().message;
    assert!(again.text == first.text && again.id != first.id, "{again:?}");
    assert_eq!(standing(story), "pending after 2: fairway wait block --task T-1");
    story.restart().silence();
    assert!(story.printed.is_empty());
}

#[test]
fn a_reviewer_that_three_requests_do_not_move_is_left_to_a_person() {
    let story = &mut routed();
    for time in ["09:30", "10:00"] {
        assert_eq!(event(&story.one())["type"], "review_wait.requested");
        story.at(time);
        story.one();
        nudge(&mut story.writer, &id("T-1"), None).unwrap();
    }
    story.one();
    assert!(story.printed.is_empty());
    story.at("10:30");
    story.one();
    assert_has(story.printed.concat(), "T-1: the security review needs you: someone else has to be asked");
}

#[test]
fn a_nudge_that_fails_or_is_held_for_long_reaches_a_person() {
    let outcomes = [Outcome::Refused("HTTP 404".into()), Outcome::Held("in the middle of a turn".into())];
    for (outcome, cause) in outcomes.into_iter().zip(["did not arrive", "has not reached the reviewer in time"]) {
        let story = &mut routed();
        story.one();
        nudge(&mut story.at("09:10").writer, &id("T-1"), None).unwrap();
        story.send(&outcome);
        story.at("09:40");
        story.send(&outcome);
        assert_has(story.printed.concat(), &format!("the security review needs you: the request {cause}"));
    }
}

#[test]
fn a_nudge_travels_by_the_watcher_and_names_the_reviewers_that_it_cannot_reach() {
    let (sandbox, receiver) = hooked(&(through("webhook", "") + &target("security", "notifier", "hook", "")), &[]);
    sandbox.all("add T-1 --title Work --role backend --review-domains security,ops\nclaim T-1");
    sandbox.run("nudge T-1").exits(1).says("no request for review of T-1 is waiting");
    sandbox.ok("route review T-1");
    sandbox.run("nudge T-1 --domain securty").exits(3).says("security");
    sandbox.ok("wait wake --send");
    sandbox.ok("nudge T-1").says("security will be asked again by the watcher").says("there is no route to ops");
    assert_eq!(receiver.requests().len(), 1);
    let _watcher = sandbox.watch();
    assert_eq!(receiver.at_least(2)[1].json()["type"], "review_wait.requested");
}

#[test]
fn with_nobody_to_hear_a_nudge_is_refused_and_doctor_fails_until_a_reviewer_asks() {
    let sandbox = Sandbox::new();
    sandbox.all("add T-1 --title Work --role backend --review-domains reviewer");
    sandbox.run("doctor").says("no agent in role backend is there to hear of T-1");
    sandbox.ok("claim T-1");
    for line in ["set-status T-1 review", "route review T-1"] {
        sandbox.ok(line).says("nobody is there to hear the request for the reviewer review of T-1");
    }
    sandbox.ok("record completion-handback T-1 --to release --next-action ship").says("no agent in role release");
    let facts = sandbox.facts();
    sandbox.run("nudge T-1").exits(1).says("there is no route to reviewer");
    assert_eq!(sandbox.facts(), facts);
    sandbox.run("doctor").exits(1).says("nobody is there to hear the request for the reviewer review of T-1");

    sandbox.ok("wait block --domain reviewer --as reviewer");
    sandbox.run("doctor").never_says("nobody is there");
    sandbox.ok("nudge T-1 --domain Reviewer").says("asked again by its next wait");
    assert_eq!(column(&sandbox.json("wait block --domain reviewer --as reviewer"), "action"), ["give_review"]);
    sandbox.run("wait block --domain reviewer --as reviewer --timeout 0s").exits(5);
}
