//! What reaches a person with no wake having failed, and where it goes.

use fairway_commands::listening::park_as;
use fairway_model::Span;
use fairway_model::sessions::{Focus, Park};
use fairway_model::wakes::Outcome;
use fairway_tests::Sandbox;
use fairway_watcher::courier::Receipt;
use fairway_watcher::transport::Transport;

use crate::timeline::{Timeline, delivered};
use crate::{REVIEWERS, Work, notifier};

#[test]
fn in_a_new_project_the_watcher_prints_what_needs_a_person_even_with_no_desktop() {
    let sandbox = Sandbox::new();
    let watcher = sandbox.watch();
    sandbox.all(
        "add T-1 --title One --role backend\nwait add --task T-1 --on answer --reason 'Per user?' --as backend
        add T-2 --title Two --role backend\nset-status T-2 blocked --reason 'No key' --as backend
        add T-3 --title Three --role backend\ncheckpoint record T-3 --state awaiting_input --summary 'Which port?'",
    );
    for words in ["Question: Per user?", "Reason: No key", "Question: Which port?"] {
        watcher.line_with(words);
        assert_eq!(watcher.stdout().matches(words).count(), 1);
    }
    assert_eq!(sandbox.wake_in("T-2", "notification_failed")["target"], "desktop");
    sandbox.run("doctor").never_says("questions and failed wakes go to");
}

#[test]
fn each_block_is_told_once_and_wakes_no_agent() {
    let story = &mut Timeline::new(REVIEWERS);
    story.by("backend").add("T-1", "").claim("T-1");
    let mut author = park_as(story.connect(), Park::asked(Focus::Mine, false), Span::hours(1)).unwrap();
    for times in 1..=2 {
        story.set_status("T-1", "blocked");
        story.restart().silence();
        story.restart().silence();
        assert_eq!((story.printed.len(), author.poll().unwrap().len()), (times, 0));
        story.set_status("T-1", "in_progress");
    }
    let note = "T-1: it is blocked.\nTask: Work on T-1\nReason: as the story goes\n\
                Next: first remove what blocks it; only once you have, record that: fairway set-status T-1 todo";
    assert_eq!(story.printed[0], note);
}

#[test]
fn a_request_that_nobody_hears_reaches_a_person_after_a_minute_unless_a_reviewer_is_about() {
    let story = &mut Timeline::new(REVIEWERS);
    story.in_review("T-0", "qa").by("qa");
    let mut busy = park_as(story.connect(), Park::asked(Focus::Mine, false), Span::hours(1)).unwrap();
    let news = busy.poll().unwrap();
    busy.confirm(&news).unwrap();
    story.by("").in_review("T-1", "ops").in_review("T-2", "qa").after("59s");
    story.silence();
    assert!(story.printed.is_empty());
    story.after("1s");
    story.restart().silence();
    let headlines: Vec<_> = story.printed.iter().filter_map(|note| note.lines().next()).collect();
    assert_eq!(headlines, ["T-1: the ops review needs you: no reviewer is there to hear of it."]);
}

#[test]
fn each_of_a_persons_notifiers_is_told_once_and_one_that_fails_holds_up_no_other() {
    let story = &mut Timeline::new(&[notifier("phone", "ntfy", ""), notifier("tablet", "ntfy", "")].concat());
    story.add("T-1", "").set_status("T-1", "blocked").after("1s");
    let is_phone = |to: &Transport| matches!(to, Transport::Notifier(notifier) if notifier.name == "phone");
    let claimed = story.courier.tick().unwrap().claimed;
    assert_eq!(claimed.len(), 2);
    for message in claimed {
        let outcome = if is_phone(&message.transport) { Outcome::failed("HTTP 503") } else { delivered() };
        story.courier.receive(Receipt { ticket: message.ticket, outcome: Some(outcome) });
    }
    story.silence();
    story.after("5s");
    assert!(is_phone(&story.restart().one().transport));
    story.at("12:00");
    story.restart().silence();
}

#[test]
fn a_key_that_a_notifier_would_ignore_is_reported() {
    Sandbox::with_config(&notifier("chat", "teams", "token_env = 'TOKEN'"))
        .ok("config validate")
        .says("sets token_env, which teams does not use; the flow must let \"Anyone\" trigger it");
}
