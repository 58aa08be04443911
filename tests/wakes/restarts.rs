//! Watchers that are killed, stopped, doubled and reconfigured.

use fairway_append::Writer;
use fairway_model::{Caller, Span};
use fairway_store::WakeClaims;
use fairway_tests::{Signal, eventually};

use crate::receiver::Reply;
use crate::webhooks::hooked;
use crate::{Work, through};

#[test]
fn a_watcher_killed_between_sending_and_recording_loses_nothing() {
    let config = ["watcher.send_timeout = '1h'\n", &through("webhook", "")].concat();
    let (sandbox, receiver) = hooked(&config, &[Reply::Hang]);
    sandbox.approved("T-1");
    let watcher = sandbox.watch();
    receiver.at_least(1);
    watcher.signal(Signal::KILL);
    watcher.finish();
    // Its claim would run out in twenty seconds. A test on the fake clock waits for that.
    let mut writer = Writer::open(sandbox.project(), Caller::default()).unwrap();
    let mut claims = writer.leases::<WakeClaims>().unwrap().remove(0);
    claims.expires_at = writer.now() + Span::seconds(2);
    writer.write(|tx| tx.put_lease(&claims)).unwrap();
    sandbox.approved("T-2");
    let _watcher = sandbox.watch();
    sandbox.wake_in("T-2", "notification_delivered");
    sandbox.wake_in("T-1", "notification_delivered");
    let about_first: Vec<_> = receiver.requests().into_iter().filter(|request| request.body.contains("T-1")).collect();
    assert_eq!(about_first.len(), 2);
    assert_eq!(about_first[0].id(), about_first[1].id());
}

#[test]
fn sigterm_releases_what_is_in_flight_and_ends_the_heartbeat() {
    let config = ["watcher.send_timeout = '1h'\n", &through("webhook", "")].concat();
    let (sandbox, receiver) = hooked(&config, &[Reply::Hang]);
    sandbox.approved("T-1");
    let (before, watcher) = (sandbox.facts(), sandbox.watch());
    receiver.at_least(1);
    assert_eq!(sandbox.json("coordinator status")["watcher"]["sending"], true);
    assert_eq!(sandbox.facts(), before);
    sandbox.ok("wait wake --send").says("another watcher is sending it");
    watcher.signal(Signal::TERM);
    watcher.finish().ok();
    assert_eq!(sandbox.json("coordinator status")["watcher"]["alive"], false);
    sandbox.ok("wakes list").says("retrying").says("no watcher is sending");
    sandbox.ok("wait wake --send").says("notification_delivered");
    assert_eq!(receiver.requests()[0].id(), receiver.requests()[1].id());
}

#[test]
fn a_restart_an_edit_and_a_second_watcher_send_nothing_again() {
    let (sandbox, receiver) = hooked(&through("webhook", ""), &[]);
    let watcher = sandbox.watch();
    (0..10).for_each(|number| sandbox.approved(&format!("T-{number}")));
    (0..10).for_each(|number| drop(sandbox.wake_in(&format!("T-{number}"), "notification_delivered")));
    watcher.signal(Signal::INT);
    watcher.finish().ok();
    let watchers = [sandbox.watch(), sandbox.watch()];
    sandbox.configure(&["coordinator.notification_ack_timeout = '48h'\n", &through("webhook", "")].concat());
    sandbox.approved("LAST");
    sandbox.wake_in("LAST", "notification_delivered");
    for watcher in watchers {
        watcher.signal(Signal::TERM);
        watcher.finish().ok();
    }
    assert_eq!(receiver.requests().len(), 11);
}

#[test]
fn a_broken_edit_is_shown_and_the_last_good_config_goes_on_working() {
    let (sandbox, receiver) = hooked(&through("webhook", ""), &[]);
    let good = sandbox.write(".fairway/good.toml", through("webhook", ""));
    let watcher = sandbox.watch();
    sandbox.configure("[[broken");
    watcher.line_with("the last good config is still in use");
    let run = |line: &str| sandbox.ok(&format!("{line} --config {}", good.display()));
    run("add T-1 --title Work --role backend");
    run("wait add --task T-1 --on manual --deadline 0s");
    receiver.at_least(1);
    eventually("the note", || run("wakes list").stderr.contains("last good config").then_some(()));
}

#[test]
fn a_claim_is_read_back_as_the_attempt_that_it_was_made_from() {
    let stored = serde_json::json!({
        "recipient": "role:ops", "also_told": ["role:ui"], "kind": "stale", "signature": "id", "keys": ["wait:7 ready"],
        "news_at": "2027-01-01T09:00:00Z", "as_of": 9, "state": "sent", "provider": "notifier", "target": "hook",
        "reason": "why", "retry": { "at": "2027-01-01T10:00:00Z", "cause": "back_off" }, "stand_in": true,
    });
    let (subject, attempt) = ("task:T-1".parse().unwrap(), serde_json::from_value(stored).unwrap());
    let claims = WakeClaims::of(&subject, &attempt);
    assert_eq!(claims.wakes().collect::<Vec<_>>(), [(subject, attempt)]);
}
