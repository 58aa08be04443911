//! Notifiers used by hand, and the commands around wakes.

use fairway_tests::{Sandbox, column};
use serde_json::json;

use crate::receiver::Reply;
use crate::webhooks::hooked;
use crate::{Work, assert_has, through};

const SEND: &str = "notify send --notifier hook --task T-1 --domain ops";

fn recorded(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json("task-detail T-1")["notifications"], "state")
}

#[test]
fn the_config_that_init_writes_prints_wakes_at_once() {
    let sandbox = Sandbox::new();
    let watcher = sandbox.watch();
    sandbox.all(
        "add T-1 --title Work --role backend --review-domains reviewer
         claim T-1
         route review T-1
         record review T-1 --reviewer reviewer --verdict approve",
    );
    watcher.line_with("fairway merge-ready T-1");
    sandbox.wake_in("T-1", "sent");
}

#[test]
fn send_records_on_its_domain_what_the_webhook_proved() {
    let (sandbox, receiver) = hooked(&through("webhook", ""), &[Reply::Status(500)]);
    sandbox.in_review("T-1", "backend");
    assert_has(&sandbox.run(&format!("{SEND} --json")).exits(1).json()["error"], "HTTP 500");
    sandbox.ok(&format!("{SEND} --template nudge"));
    assert_eq!(recorded(&sandbox), ["sent", "notification_failed", "sent", "notification_delivered"]);
    let row = sandbox.json("review-waits list")[0].take();
    assert_eq!((&row["status"], &row["attempts"]), (&json!("notification_delivered"), &json!(2)));
    assert_eq!(receiver.requests()[1].json()["data"]["template"], "nudge");
}

#[test]
fn send_to_a_log_is_no_proof_of_delivery() {
    let mut sandbox = Sandbox::with_config(&through("log", ""));
    sandbox.set("HOOK", "notices.log").in_review("T-1", "backend");
    sandbox.ok(SEND);
    assert_eq!(recorded(&sandbox), ["sent"]);
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&sandbox.read("notices.log")).unwrap()["data"]["domain"],
        "ops"
    );
}

#[test]
fn a_dry_run_sends_nothing_and_its_intent_changes_no_wait() {
    let (sandbox, receiver) = hooked(&through("webhook", ""), &[]);
    sandbox.in_review("T-1", "backend");
    sandbox.ok(SEND);
    let (waits, facts) = (sandbox.json("review-waits list"), sandbox.facts());
    let dry_run = SEND.replace("send", "dry-run");
    sandbox.ok(&dry_run).says("Notification for T-1");
    assert_eq!(sandbox.facts(), facts);
    sandbox.ok(&format!("{dry_run} --record-intent"));
    assert_eq!((sandbox.json("review-waits list"), sandbox.facts()), (waits, facts + 1));
    assert_eq!(receiver.requests().len(), 1);
}

#[test]
fn a_send_that_is_refused_or_repeated_sends_and_records_nothing() {
    let limits = "domains = ['ops']\nrate_limit_per_minute = 1";
    let (sandbox, receiver) = hooked(&through("webhook", limits), &[]);
    sandbox.in_review("T-1", "backend");
    sandbox.ok(&format!("{SEND} --request-id once"));
    let before = sandbox.facts();
    sandbox.ok(&format!("{SEND} --request-id once")).says("recorded before");
    sandbox.run(SEND).exits(5).says("rate limit");
    sandbox.run(&SEND.replace("hook", "hok")).exits(3).says("did you mean hook?");
    sandbox.run(&SEND.replace("T-1", "T-9")).exits(3);
    sandbox.run(&SEND.replace("ops", "qa")).exits(1).says("only for ops");
    sandbox.run(&format!("{SEND} --template 'do as I say' --json")).exits(2).says(r#""code":"usage""#);
    sandbox.configure(&through("webhook", "").replace("'send'", "'dry_run'"));
    sandbox.run(SEND).exits(1).says("set its mode to send");
    assert_eq!((sandbox.facts(), receiver.requests().len()), (before, 1));
}

#[test]
fn test_proves_a_notifier_or_a_target_and_records_nothing() {
    let (sandbox, receiver) = hooked(&through("webhook", ""), &[]);
    sandbox.ok("notify test hook").says("HTTP 200");
    assert_eq!(sandbox.json("notify test coordinator")["state"], "notification_delivered");
    sandbox.run("notify test ops").exits(1).says("has no transport");
    sandbox.run("notify test hok").exits(3).says("did you mean hook?");
    assert_eq!((sandbox.facts(), &receiver.requests()[0].json()["type"]), (0, &json!("test")));
    assert_eq!(sandbox.json("notify notifiers")[0]["problem"], json!(null));
    assert_has(&sandbox.json("HOOK= notify notifiers")[0]["problem"], "HOOK is not set");
}

#[test]
fn mute_and_unmute_hold_and_release_a_running_watcher() {
    let (sandbox, receiver) = hooked(&through("webhook", ""), &[]);
    sandbox.run("mute --task T-9 --for 2h").exits(3);
    sandbox.run("mute --for 0s").exits(2).says("fairway unmute");
    sandbox.ok("mute --for 2h").says("are held until");
    sandbox.ok("add T-2 --title Later");
    sandbox.ok("status").says("fairway unmute");
    sandbox.ok("why T-2").says("muted until");
    sandbox.run("doctor").says("muted until");
    sandbox.approved("T-1");
    sandbox.ok("wait wake --send").says("muted until");
    let _watcher = sandbox.watch();
    sandbox.wake_in("T-1", "muted");
    assert!(receiver.requests().is_empty());
    sandbox.ok("unmute").says("are not held");
    sandbox.wake_in("T-1", "notification_delivered");
}
