//! Sessions that die, go quiet, or exit while they are parked.

use fairway_commands::listening::park_as;
use fairway_commands::sessions::{end_session, reconcile_sessions, upsert_session};
use fairway_model::Span;
use fairway_model::sessions::{Focus, Park, SessionEdit, SessionEnd, SessionStatus};
use fairway_rules::wakes::news_of;
use fairway_store::Scope;
use fairway_tests::{Background, Sandbox, Signal, Story, column};
use serde_json::json;

use crate::webhooks::hooked;
use crate::{REVIEWERS, Work, assert_has, through};

/// A process for session `agent`, which has claimed T-1.
fn at_work(sandbox: &Sandbox, flags: &str) -> Background {
    let process = Background::start(sandbox.program("sleep").arg("600"));
    sandbox.all(&format!(
        "add T-1 --title Work --role backend --review-domains ops
         session upsert --id agent --role backend --pid {} {flags}
         FAIRWAY_SESSION_ID=agent claim T-1",
        process.pid()
    ));
    process
}

#[test]
fn the_watcher_finds_a_killed_session_and_tells_the_coordinator_once() {
    let (sandbox, receiver) = hooked(&through("webhook", ""), &[]);
    let process = at_work(&sandbox, "");
    sandbox.ok("wait wake --send").says("no wake is due");
    let _watchers = [sandbox.watch(), sandbox.watch()];
    // Nobody reaps it, so its pid still answers.
    process.signal(Signal::KILL);
    let told = receiver.at_least(1)[0].json();
    assert_eq!((&told["type"], &told["data"]["recipients"]), (&json!("wait.stale"), &json!(["role:coordinator"])));
    assert_has(&told["data"]["text"], "fairway claim T-1 --take-over");
    sandbox.wake_in("T-1", "notification_delivered");
    assert_has(&sandbox.json("session status --all")[0]["end_reason"], "is gone");
    sandbox.ok("wait wake --send").says("no wake is due");
    assert_eq!(receiver.requests().len(), 1);

    sandbox.ok("claim T-1 --take-over --reason abandoned");
    assert_eq!(sandbox.json("wait list --kind session"), json!([]));
}

#[test]
fn a_dead_session_is_reported_for_any_task_that_it_still_holds() {
    let (mut sandbox, receiver) = hooked(&through("webhook", ""), &[]);
    let process = at_work(&sandbox, "");
    sandbox.set("FAIRWAY_SESSION_ID", "agent");
    sandbox.all("add T-2 --title Other --role backend\nclaim T-2\nset-status T-2 done");
    drop(process);
    sandbox.ok("wait wake --send");
    assert_has(&receiver.requests()[0].body, "fairway claim T-1 --take-over");
}

#[test]
fn an_agent_that_exits_while_parked_is_resumed_and_is_not_dead_afterwards() {
    let (mut sandbox, thread) = (Sandbox::with_config(REVIEWERS), "019e0000-0000-7000-8000-000000000001");
    sandbox.install("codex", &format!(r#"echo '{{"thread_id":"{thread}"}}'; echo '{{"type":"turn.completed"}}'"#));
    let process = at_work(&sandbox, &format!("--provider codex --thread {thread}"));
    sandbox.ok("route review T-1");
    sandbox.run("FAIRWAY_SESSION_ID=agent wait block --task T-1 --timeout 1ms").exits(5);
    drop(process);
    sandbox.approve("T-1");
    sandbox.ok("wait wake --send").says("the model answered");
    sandbox.ok("session reconcile").says("no session is gone");
    assert_eq!(column(&sandbox.json("session status"), "state"), ["working"]);
}

#[test]
fn a_parked_session_that_cannot_be_resumed_is_ended_when_its_process_goes() {
    let (sandbox, receiver) = hooked(&through("webhook", ""), &[]);
    let process = at_work(&sandbox, "");
    sandbox.run("FAIRWAY_SESSION_ID=agent wait block --task T-1 --timeout 1ms").exits(5);
    drop(process);
    sandbox.ok("wait wake --send");
    assert_eq!(column(&sandbox.json("session status --all"), "state"), ["gone"]);
    assert_eq!(receiver.requests().len(), 1);
}

fn working() -> Story {
    let mut story = Story::new(REVIEWERS);
    upsert_session(&mut story.add("T-1", "ops").by("backend/s1").writer, SessionEdit::default()).unwrap();
    story.claim("T-1");
    story
}

/// The keys of the session's news.
fn news(story: &mut Story) -> Vec<String> {
    let snapshot = story.writer.snapshot(Scope::Open, None).unwrap();
    news_of(snapshot.view(), &"session:s1".parse().unwrap()).into_iter().map(|news| news.key.to_string()).collect()
}

#[test]
fn going_quiet_and_being_ended_for_it_are_the_same_news() {
    let mut story = working();
    let quiet = news(story.by("").after("12h"));
    assert_eq!(reconcile_sessions(&mut story.writer, false).unwrap().len(), 1);
    assert_eq!((quiet.len(), news(&mut story)), (1, quiet));
    assert_eq!(news(story.set_status("T-1", "todo")), [""; 0]);
}

#[test]
fn a_failure_is_news_until_a_successor_comes_and_an_orderly_end_is_none() {
    for (status, count) in [(SessionStatus::Failed, 1), (SessionStatus::Ended, 0)] {
        let (mut story, end) = (working(), SessionEnd { status, reason: None, exit_code: None });
        end_session(&mut story.writer, &"s1".parse().unwrap(), end).unwrap();
        assert_eq!(news(&mut story).len(), count);
        let successor = SessionEdit { task_id: "T-1".parse().ok(), ..SessionEdit::default() };
        upsert_session(&mut story.by("backend/s2").writer, successor).unwrap();
        assert_eq!(news(&mut story), [""; 0]);
    }
}

#[test]
fn a_parked_session_that_nothing_can_wake_goes_stale_once_it_has_stopped_asking() {
    let mut story = working();
    park_as(story.connect(), Park::asked(Focus::Mine, false), Span::hours(20)).unwrap();
    assert_eq!(news(story.after("31h")).len(), 0);
    assert_eq!(news(story.after("1h")).len(), 1);
    story.configure(&crate::target("backend", "cli", "backend", "command = ['true']"));
    assert_eq!(news(&mut story).len(), 0);
}
