//! A turn that failed has not had its news, and a prompt goes to a person.

use fairway_model::sessions::Doing;
use fairway_model::wakes::Outcome;
use fairway_tests::Story;

use crate::offers::{NOBODY, ROLES, heard};
use crate::timeline::Timeline;

const AUTHOR: &str = "backend/author";

/// The author is idle, and its task has just been approved.
fn approved() -> Timeline {
    let mut story = Timeline::new(ROLES);
    story.works(AUTHOR).by(AUTHOR).in_review("T-1", "ops");
    story.idles(AUTHOR).review("T-1", "ops", "approve");
    story
}

#[test]
fn after_a_usage_limit_the_news_is_told_again_when_it_resets_and_in_one_new_message() {
    let mut story = approved();
    let first = story.one().message.id;
    story.works(AUTHOR).ends_turn(AUTHOR, Doing::OutOfUsage, Some(Story::time("09:20"))).at("09:19");
    assert_eq!((story.woken(), story.state_of(AUTHOR)), (vec![], "out_of_usage"));
    assert_eq!(story.wakes()[0].state.as_str(), "held");
    story.at("09:20");
    let again = story.restart().one().message;
    assert!(again.id != first && again.text.contains("T-1"), "{again:?}");
    story.idles(AUTHOR).at("09:25");
    assert_eq!((story.woken(), story.printed.len()), (vec![], 0));
}

#[test]
fn a_listener_is_told_again_too_and_nothing_before_the_reset() {
    let mut story = approved();
    assert_eq!(heard(&mut story.listens(AUTHOR)), ["approved:T-1"; 2]);
    let mut listener =
        story.works(AUTHOR).ends_turn(AUTHOR, Doing::OutOfUsage, Some(Story::time("14:00"))).listens(AUTHOR);
    story.add("T-2", "ops").at("13:59");
    assert_eq!(heard(&mut listener), NOBODY);
    story.at("14:00");
    assert_eq!(heard(&mut listener), ["approved:T-1", "approved:T-1", "session:author"]);
}

#[test]
fn a_listener_has_its_offer_again_in_one_turn_and_the_watcher_leaves_that_to_it() {
    let mut story = Timeline::new(ROLES);
    story.add("T-1", "ops");
    assert_eq!(heard(&mut story.idles(AUTHOR).listens(AUTHOR)), ["task:T-1"]);
    let reset = Some(Story::time("09:10"));
    let mut listener = story.works(AUTHOR).ends_turn(AUTHOR, Doing::OutOfUsage, reset).listens(AUTHOR);
    assert_eq!(story.woken(), NOBODY);
    story.at("09:10");
    assert_eq!(story.woken(), NOBODY);
    assert_eq!(heard(&mut listener), ["session:author", "task:T-1"]);
}

#[test]
fn a_turn_that_fails_before_its_wake_is_recorded_has_not_had_it_either() {
    let mut story = approved();
    let outgoing = story.courier.tick().unwrap().claimed.remove(0);
    story.works(AUTHOR).ends_turn(AUTHOR, Doing::Failed, None);
    let outcome = Some(crate::timeline::delivered());
    story.courier.receive(fairway_watcher::courier::Receipt { ticket: outgoing.ticket, outcome });
    story.silence();
    story.after("10s");
    assert!(story.text().contains("T-1"));
}

#[test]
fn a_wake_whose_turn_failed_before_any_answer_is_tried_again_as_the_same_message() {
    let mut story = approved();
    let first = story.one_meets(&Outcome::failed("it exited before the model answered")).message.id;
    story.works(AUTHOR).ends_turn(AUTHOR, Doing::Failed, None).after("10s");
    assert_eq!(story.one().message.id, first);
}

#[test]
fn a_turn_that_ended_well_is_not_taken_back_by_the_next_ones_failure() {
    let mut story = approved();
    story.one();
    story.idles(AUTHOR).works(AUTHOR).ends_turn(AUTHOR, Doing::Failed, None).after("10s");
    let mut listener = story.listens(AUTHOR);
    assert_eq!(heard(&mut listener), ["session:author"]);
}

#[test]
fn turns_that_keep_failing_are_tried_ever_less_often_and_a_person_is_told_once() {
    let mut story = approved();
    let mut tries = Vec::new();
    for second in (0..900).step_by(10) {
        if !story.woken().is_empty() {
            tries.push(second);
            story.works(AUTHOR).ends_turn(AUTHOR, Doing::Failed, None);
        }
        story.after("10s");
    }
    assert_eq!((tries, story.person_heard("keep failing")), (vec![0, 10, 50, 210, 850], 1));
    assert_eq!(story.state_of(AUTHOR), "failed");
}

#[test]
fn a_request_passes_from_a_reviewer_that_is_out_of_usage_to_one_that_is_not() {
    let mut story = Timeline::new(ROLES);
    story.idles("ops/one").idles("ops/two").in_review("T-1", "ops");
    assert_eq!(story.woken(), ["one: T-1"]);
    story.works("ops/one").ends_turn("ops/one", Doing::OutOfUsage, Some(Story::time("09:10")));
    assert_eq!(story.woken(), ["two: T-1"]);
    story.at("09:10");
    assert_eq!(story.woken(), ["one:"], "it is only told to go on");
}

#[test]
fn the_only_reviewer_gets_its_request_again_after_the_limit() {
    let mut story = Timeline::new(ROLES);
    story.works("ops/one").in_review("T-1", "ops");
    assert_eq!(story.woken(), ["one: T-1"]);
    story.ends_turn("ops/one", Doing::OutOfUsage, Some(Story::time("09:10")));
    assert_eq!(story.woken(), NOBODY);
    story.at("09:10");
    assert_eq!(story.woken(), ["one: T-1"]);
}

#[test]
fn a_conversation_with_no_role_is_neither_retried_nor_reported() {
    let mut story = Timeline::new(ROLES);
    story.works("agent/chat").ends_turn("agent/chat", Doing::Failed, None);
    story.works("agent/other").does("agent/other", Doing::AtPrompt).at("10:00");
    assert_eq!((story.woken(), story.printed.len()), (vec![], 0));
}

#[test]
fn a_prompt_that_is_not_answered_at_once_reaches_a_person_once() {
    let mut story = Timeline::new(ROLES);
    story.works(AUTHOR).does(AUTHOR, Doing::AtPrompt).after("3s");
    story.silence();
    story.does(AUTHOR, Doing::Working).does(AUTHOR, Doing::AtPrompt).after("3s");
    story.silence();
    assert_eq!(story.printed.len(), 0);
    for _ in 0..2 {
        story.after("12h");
        story.silence();
        assert_eq!(
            (story.person_heard("asks for permission (codex, role backend)"), story.state_of(AUTHOR)),
            (1, "at_prompt")
        );
    }
    assert!(story.wait("session:author").needs_person());
}
