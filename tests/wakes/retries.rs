//! Back-off, holds, rate limits and claims, on a fake clock.

use fairway_model::wakes::Outcome;
use fairway_tests::Story;
use fairway_watcher::courier::{CONNECTIONS, Receipt};

use crate::timeline::{Timeline, courier, delivered, event};
use crate::{REVIEWERS, assert_has, target, through};

fn with_a_wake_due(config: &str) -> Timeline {
    let mut story = Timeline::new(config);
    story.in_review("T-1", "ops").review("T-1", "ops", "approve");
    story
}

#[test]
fn pauses_double_up_to_an_hour_and_outlast_a_restart() {
    let story = &mut with_a_wake_due(&through("webhook", ""));
    let id = story.one_meets(&Outcome::failed("HTTP 503")).message.id;
    for failures in 1..=7 {
        let row = story.wakes().remove(0);
        assert_eq!((row.state.as_str(), row.attempts, row.reason.as_deref()), ("retrying", failures, Some("HTTP 503")));
        let (next, least) = (row.next_try_at.unwrap(), 500 << failures);
        assert!((least..=least * 5 / 4).contains(&next.since(story.clock.now()).millis()), "{row:?}");
        story.clock.set(next - "1ms".parse().unwrap());
        story.restart().silence();
        story.clock.set(next);
        assert_eq!(story.one_meets(&Outcome::failed("HTTP 503")).message.id, id);
    }
    // These are no longer recorded.
    for pause in [256, 512, 1024, 2048, 3600, 3600] {
        story.after(&format!("{}s", pause - 1));
        story.silence();
        story.after("1s");
        assert_eq!(story.one_meets(&Outcome::failed("HTTP 503")).message.id, id);
    }
    assert_eq!(story.wakes()[0].attempts, 7);
}

#[test]
fn a_wake_that_became_untrue_while_it_waited_is_dropped() {
    let story = &mut Timeline::new(&through("webhook", ""));
    story.in_review("T-1", "ops").at("10:00");
    story.one_meets(&Outcome::failed("HTTP 503"));
    story.review("T-1", "ops", "approve");
    assert_eq!(event(&story.one())["type"], "review_wait.resolved");
    story.at("12:00");
    story.silence();
    let mut states: Vec<_> = story.wakes().iter().map(|row| row.state.as_str()).collect();
    states.sort_unstable();
    assert_eq!(states, ["dropped", "notification_delivered"]);
}

#[test]
fn a_wake_in_back_off_delays_no_newer_news_and_keeps_its_id() {
    let story = &mut Timeline::new(&through("webhook", ""));
    story.in_review("T-1", "ops,qa").review("T-1", "ops", "changes");
    let first = story.one_meets(&Outcome::failed("HTTP 503")).message.id;
    story.review("T-1", "qa", "changes");
    assert_eq!(event(&story.one())["data"]["waits"][0]["domain"], "qa");
    story.after("2s");
    assert_eq!(story.one().message.id, first);
}

#[test]
fn an_obstacle_that_stays_is_recorded_once_and_what_piled_up_goes_as_one_message() {
    for obstacle in [Outcome::Held("copy mode".into()), Outcome::Obstructed("a dialog".into())] {
        let story = &mut with_a_wake_due(&[REVIEWERS, &target("coordinator", "tmux", "%1", "")].concat());
        story.one_meets(&obstacle);
        story.after("300ms").in_review("T-2", "ops").review("T-2", "ops", "approve");
        story.one_meets(&obstacle);
        story.after("2m");
        story.one_meets(&obstacle);
        let before = story.facts();
        for _ in 0..20 {
            story.after("4s");
            story.one_meets(&obstacle);
        }
        assert_eq!(story.facts(), before);
        assert_eq!(story.wakes()[0].reason.as_deref(), Some(obstacle.detail()));
        story.after("4s");
        assert_has(story.text(), "1 more");
    }
}

#[test]
fn a_refusal_is_looked_at_rarely_and_at_once_after_an_edit() {
    let story = &mut with_a_wake_due(&through("webhook", ""));
    let refusal = Outcome::Refused("HTTP 404".into());
    story.one_meets(&refusal);
    let before = story.facts();
    story.at("09:04");
    story.silence();
    story.at("09:05");
    story.one_meets(&refusal);
    assert_eq!((story.facts(), story.wakes()[0].state.as_str()), (before, "notification_failed"));
    story.configure(&through("webhook", "# edited"));
    story.one();
}

#[test]
fn over_the_rate_limit_wakes_wait_their_turn_across_restarts() {
    let story = &mut Timeline::new(&through("webhook", "rate_limit_per_minute = 2"));
    for task in ["T-1", "T-2", "T-3", "T-4", "T-5"] {
        story.in_review(task, "ops").review(task, "ops", "approve");
    }
    for (pause, sent) in [("0s", 2), ("59s", 0), ("1s", 2), ("30s", 0), ("30s", 1), ("1m", 0)] {
        story.after(pause);
        assert_eq!(story.send(&delivered()).len(), sent);
        story.restart().silence();
    }
}

#[test]
fn a_slow_webhook_is_sent_only_so_many_and_what_it_hands_back_is_planned_afresh() {
    let story = &mut Timeline::new(&through("webhook", ""));
    for number in 0..CONNECTIONS + 6 {
        story.in_review(&format!("T-{number}"), "ops");
    }
    story.at("10:00");
    let ticket = story.courier.tick().unwrap().claimed[0].ticket;
    story.courier.receive(Receipt { ticket, outcome: Some(delivered()) });
    let mut claimed = story.courier.tick().unwrap().claimed;
    assert_eq!((claimed.len(), story.courier.tick().unwrap().claimed.len()), (CONNECTIONS, 0));
    let late = claimed.remove(0);
    story.set_status(event(&late)["data"]["task_id"].as_str().unwrap(), "cancelled");
    story.courier.receive(Receipt { ticket: late.ticket, outcome: None });
    assert_eq!(story.send(&delivered()).len(), 5);
}

#[test]
fn a_wake_that_becomes_untrue_in_the_queue_is_not_sent() {
    let story = &mut Timeline::new(&through("webhook", "rate_limit_per_minute = 1"));
    story.in_review("T-1", "ops").in_review("T-2", "ops").at("10:00");
    story.one();
    story.review("T-2", "ops", "approve").at("10:01");
    assert_eq!(event(&story.one())["type"], "review_wait.resolved");
}

#[test]
fn a_claim_holds_while_it_is_renewed_and_is_taken_over_twenty_seconds_after_that_ends() {
    let story = &mut with_a_wake_due(&through("webhook", ""));
    let mut slow = courier(story);
    let id = slow.tick().unwrap().claimed.remove(0).message.id;
    for _ in 0..10 {
        story.after("6s");
        slow.tick().unwrap();
        story.silence();
    }
    story.after("20s");
    assert_eq!(story.one().message.id, id);
    assert_eq!(story.wakes()[0].attempts, 2);
}

#[test]
fn a_watcher_that_was_suspended_adds_no_failure_to_what_another_has_delivered() {
    let story = &mut with_a_wake_due(&through("webhook", ""));
    let mut suspended = courier(story);
    let ticket = suspended.tick().unwrap().claimed[0].ticket;
    story.after("24s");
    story.one();
    suspended.receive(Receipt { ticket, outcome: Some(Outcome::failed("timed out")) });
    assert!(suspended.tick().unwrap().claimed.is_empty());
    assert_eq!(story.wakes().iter().map(|row| row.state.as_str()).collect::<Vec<_>>(), ["notification_delivered"]);
}

#[test]
fn a_clock_that_is_set_back_prolongs_neither_a_claim_nor_a_pause() {
    let story = &mut with_a_wake_due(&through("webhook", ""));
    story.one_meets(&Outcome::failed("HTTP 503"));
    story.in_review("T-2", "ops").review("T-2", "ops", "approve");
    assert_eq!(courier(story).tick().unwrap().claimed.len(), 1);
    story.clock.set(Story::time("05:00"));
    assert_eq!(story.send(&delivered()).len(), 2);
}

#[test]
fn at_rest_a_tick_is_one_query() {
    let story = &mut with_a_wake_due(&through("webhook", ""));
    story.one();
    story.silence();
    let (before, _) = story.courier.follower.store.effort();
    (0..10).for_each(|_| story.silence());
    assert_eq!(story.courier.follower.store.effort().0 - before, 10);
}
