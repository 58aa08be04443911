//! How fast receivers are sent to, on a fake clock.

use std::time::Duration;

use fairway_model::wakes::Outcome;
use fairway_watcher::courier::CONNECTIONS;

use crate::through;
use crate::timeline::{Timeline, delivered};

fn approve(story: &mut Timeline, numbers: std::ops::Range<usize>) {
    for task in numbers.map(|number| format!("T-{number}")) {
        story.in_review(&task, "ops").review(&task, "ops", "approve");
    }
}

#[test]
fn a_burst_for_a_person_is_one_message() {
    let story = &mut Timeline::new(&through("slack", ""));
    for number in 0..10 {
        approve(story, number..number + 1);
        story.after("200ms");
        story.silence();
    }
    story.after("800ms");
    assert!(story.one().message.subject.ends_with("and 9 more"));
}

#[test]
fn news_that_never_stops_reaches_teams_within_its_limit_across_restarts() {
    let story = &mut Timeline::new(&through("teams", ""));
    let mut sent_at = Vec::new();
    for number in 0..30 {
        approve(story, number..number + 1);
        story.after("2s");
        sent_at.extend(story.restart().send(&delivered()).iter().map(|_| number * 2));
    }
    assert_eq!(sent_at, [0, 16, 32, 48]);
    story.after("15s");
    story.one();
    assert!(story.wakes().iter().all(|row| !row.state.is_pending()));
}

#[test]
fn a_pause_that_a_webhook_asks_for_holds_every_message_across_restarts() {
    let story = &mut Timeline::new(&through("webhook", ""));
    approve(story, 0..41);
    story.one_meets(&Outcome::Failed { cause: "HTTP 429".into(), after: Some(Duration::from_secs(600)) });
    story.at("09:09");
    story.restart().silence();
    story.at("09:10");
    assert_eq!(story.send(&delivered()).len(), 41);
}

#[test]
fn a_first_message_that_hangs_holds_up_the_others_only_briefly() {
    let story = &mut Timeline::new(&through("webhook", ""));
    approve(story, 0..41);
    assert_eq!(story.courier.tick().unwrap().claimed.len(), 1);
    story.after("2s");
    assert_eq!(story.courier.tick().unwrap().claimed.len(), CONNECTIONS - 1);
}
