//! When a person hears of a wake.

use fairway_commands::waits::{Selection, settle_waits};
use fairway_model::waits::Settled;
use fairway_model::wakes::Outcome;
use fairway_watcher::courier::Receipt;

use crate::timeline::{Timeline, delivered};
use crate::{REVIEWERS, assert_has, notifier, through};

fn approved(agents: &str) -> Timeline {
    let mut story =
        Timeline::new(&["watcher.escalate_to = 'person'\n", agents, &notifier("person", "slack", "")].concat());
    story.in_review("T-1", "ops").review("T-1", "ops", "approve");
    story
}

#[test]
fn a_wake_that_nobody_acts_on_goes_to_a_person_once() {
    let story = &mut approved(&through("webhook", ""));
    story.one();
    story.at("09:29");
    story.silence();
    story.at("09:30");
    let note = story.one().message;
    assert_eq!(note.subject, "Fairway: T-1: every required review has approved");
    assert_has(note.text, "Task: Work on T-1\nThe wake for backend went out, and nobody has acted since.");
    story.at("23:00");
    story.restart().silence();
}

#[test]
fn an_ack_or_any_new_fact_on_the_task_is_an_answer() {
    let acknowledge = |story: &mut Timeline| {
        settle_waits(&mut story.writer, Selection::Ids(vec!["approved:T-1".into()]), Settled::Acknowledged, None)
            .unwrap();
    };
    for answer in [acknowledge, |story: &mut Timeline| _ = story.notify("T-1", "qa", "intent")] {
        let story = &mut approved(&through("webhook", ""));
        story.one();
        answer(story);
        story.at("12:00");
        story.silence();
    }
}

#[test]
fn an_answer_counts_even_if_it_is_recorded_before_the_wake_is() {
    let story = &mut approved(&through("webhook", ""));
    let ticket = story.courier.tick().unwrap().claimed[0].ticket;
    story.notify("T-1", "qa", "intent");
    story.courier.receive(Receipt { ticket, outcome: Some(delivered()) });
    story.silence();
    story.at("12:00");
    story.silence();
}

#[test]
fn a_wake_that_has_failed_for_a_minute_goes_to_a_person_and_is_still_retried() {
    let story = &mut approved(&through("webhook", ""));
    story.one_meets(&Outcome::failed("HTTP 503"));
    story.after("59s");
    story.one_meets(&Outcome::failed("HTTP 503"));
    story.after("1s");
    assert_has(story.text(), "The wake for backend cannot be delivered");
    story.after("5s");
    assert_has(story.text(), "fairway merge-ready T-1.");
    story.at("12:00");
    story.silence();
}

#[test]
fn a_wake_with_no_address_goes_to_a_person_at_once() {
    let story = &mut approved(REVIEWERS);
    story.after("1s");
    assert_has(story.text(), "cannot be delivered");
}

#[test]
fn a_wake_that_is_only_held_goes_to_a_person_after_the_response_window() {
    let story = &mut approved(&through("webhook", ""));
    let held = Outcome::Held("in the middle of a turn".into());
    for (time, messages) in [("09:00", 1), ("09:29", 1), ("09:30", 2)] {
        story.at(time);
        assert_eq!(story.send(&held).len(), messages);
    }
}
