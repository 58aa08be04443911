//! The real watcher, posting to a receiver on loopback.

use std::time::Duration;

use fairway_tests::{Sandbox, Signal, column, reserved_address};
use serde_json::json;

use crate::receiver::{Receiver, Reply, SECRET_PATH};
use crate::{REVIEWERS, Work, assert_has, notifier, target, through};

const SECRET: &str = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX";

pub fn hooked(config: &str, replies: &[Reply]) -> (Sandbox, Receiver) {
    let (mut sandbox, receiver) = (Sandbox::with_config(config), Receiver::start(replies));
    sandbox.set("HOOK", &receiver.url);
    (sandbox, receiver)
}

#[test]
fn a_webhook_is_signed_so_that_the_reference_library_verifies_it() {
    let (mut sandbox, receiver) = hooked(&through("webhook", "secret_env = 'SIGNING'\ntoken_env = 'TOKEN'"), &[]);
    let next_secret = "whsec_c2Vjb25kIHNlY3JldCwgZm9yIHJvdGF0aW9u";
    sandbox.set("SIGNING", format!("{SECRET} {next_secret}")).set("TOKEN", "open-sesame");
    let _watcher = sandbox.watch();
    sandbox.approved("T-1");
    let request = receiver.at_least(1).remove(0);
    let verifies = |secret, body: &str| {
        standardwebhooks::Webhook::new(secret).unwrap().verify(body.as_bytes(), &request.headers).is_ok()
    };
    assert!(verifies(SECRET, &request.body) && verifies(next_secret, &request.body));
    assert!(!verifies(SECRET, &request.body.replace("T-1", "T-2")));
    assert_eq!(request.headers["authorization"], "Bearer open-sesame");

    let (body, row) = (request.json(), sandbox.wake_in("T-1", "notification_delivered"));
    assert_eq!((&body["type"], &body["data"]["task_id"]), (&json!("review_wait.resolved"), &json!("T-1")));
    assert_eq!(body["data"]["waits"], sandbox.json("review-waits list --task T-1"));
    assert_eq!((&body["data"]["signature"], &row["signature"]), (&json!(request.id()), &json!(request.id())));
    let recorded = sandbox.json("task-detail T-1")["notifications"][0].take();
    assert_eq!((&recorded["domain"], &recorded["state"]), (&json!("coordinator"), &json!("notification_delivered")));
}

#[test]
fn reviews_that_nobody_can_be_asked_for_end_with_the_coordinator_woken() {
    let roles = "roles = [{ name = 'author' }, { name = 'backend' }]\n";
    let (sandbox, receiver) = hooked(&[roles, &through("webhook", "")].concat(), &[]);
    let task = "EXAMPLE-REVIEW-ROUTING-001";
    sandbox.ok(&format!("add {task} --title Routing --role author --review-domains ops,backend,product,compliance"));
    sandbox.ok(&format!("claim {task}"));
    sandbox.run(&format!("route review {task}")).exits(1).says("product").says("compliance");
    sandbox.approve(task);
    sandbox.ok(&format!("record review {task} --reviewer backend --verdict approve"));
    sandbox.ok(&format!("review-waits wake --task {task} --send"));

    let [request] = &receiver.requests()[..] else { panic!("{:?}", receiver.requests()) };
    let (body, data) = (request.json(), request.json()["data"].take());
    assert_eq!(body["type"], "review_wait.notification_failed");
    assert_eq!(data["recipients"], json!(["role:coordinator"]));
    assert_eq!(column(&data["waits"], "domain"), ["compliance", "product"]);
    assert_eq!(column(&data["waits"], "action"), ["mapping_required"; 2]);
    assert!(!data["text"].to_string().contains("merge-ready"));
    assert_eq!(sandbox.json(&format!("review-waits wake --task {task} --send")), json!([]));
}

#[test]
fn a_wait_that_goes_stale_with_no_write_is_sent() {
    let config = ["coordinator.notification_ack_timeout = '1s'\n", &through("webhook", "")].concat();
    let (sandbox, receiver) = hooked(&config, &[]);
    let _watcher = sandbox.watch();
    sandbox.in_review("T-1", "backend");
    assert_eq!(receiver.at_least(1)[0].json()["type"], "review_wait.stale");
}

#[test]
fn two_failures_and_a_success_are_three_attempts_with_one_id_and_retry_after_is_kept() {
    let replies = [Reply::Status(500), Reply::Header(429, "retry-after", "4".into())];
    let (sandbox, receiver) = hooked(&through("webhook", ""), &replies);
    sandbox.approved("T-1");
    let _watcher = sandbox.watch();
    assert_eq!(sandbox.wake_in("T-1", "notification_delivered")["attempts"], 3);
    let [first, second, third] = &receiver.requests()[..] else { panic!("{:?}", receiver.requests()) };
    assert!(first.id() == second.id() && second.id() == third.id());
    assert!([second, third].iter().all(|retry| retry.json()["timestamp"] == first.json()["timestamp"]));
    assert!(third.at - second.at >= Duration::from_secs(4));
}

#[test]
fn a_receiver_that_wants_no_more_is_posted_no_more() {
    let config = ["coordinator.notification_ack_timeout = '0s'\n", &through("webhook", "")].concat();
    let task = |number| json!({ "id": format!("T-{number}"), "title": "Work", "role": "backend", "status": "in_progress", "review_domains": ["nobody"] });
    let pause = Reply::Header(429, "retry-after", "600".into());
    for (reply, state, count) in [(Reply::Status(410), "notification_failed", 41), (pause, "due", 40)] {
        let (sandbox, receiver) = hooked(&config, &[reply]);
        sandbox.write("tasks.json", json!({ "tasks": (0..41).map(task).collect::<Vec<_>>() }).to_string());
        sandbox.ok("import tasks.json --state-once");
        sandbox.run("wait wake --send").exits(1);
        let rows = sandbox.json("wakes list --pending");
        let in_state = |row: &&serde_json::Value| row["target"] == "hook" && row["state"] == state;
        assert_eq!((receiver.requests().len(), rows.as_array().unwrap().iter().filter(in_state).count()), (1, count));
    }
}

#[test]
fn a_hung_receiver_holds_up_neither_other_targets_nor_writers() {
    let frontend = [target("frontend", "notifier", "other", ""), notifier("other", "webhook", "")].concat();
    let config = ["watcher.send_timeout = '1h'\n", &through("webhook", ""), &frontend].concat();
    let ((mut sandbox, hung), other) = (hooked(&config, &[Reply::Hang]), Receiver::start(&[]));
    sandbox.set("OTHER", &other.url);
    let _watcher = sandbox.watch();
    sandbox.approved("T-1");
    hung.at_least(1);
    sandbox.in_review("T-2", "frontend");
    sandbox.approve("T-2");
    sandbox.wake_in("T-2", "notification_delivered");
    sandbox.wake_in("T-1", "due");
}

#[test]
fn a_hang_times_out_a_redirect_is_not_followed_and_an_endless_reply_is_cut() {
    let (hung, elsewhere) = (Receiver::start(&[Reply::Hang]), Receiver::start(&[]));
    let replies = [Reply::Header(307, "location", elsewhere.url.clone()), Reply::Endless];
    let (sandbox, _receiver) =
        hooked(&["watcher.send_timeout = '300ms'\n", &through("webhook", "")].concat(), &replies);
    sandbox.approved("T-1");
    sandbox.run(&format!("HOOK={} wait wake --send", hung.url)).exits(1).says("timed out");
    sandbox.configure(&["watcher.send_timeout = '1h'\n", &through("webhook", "")].concat());
    sandbox.run("wait wake --send").exits(1).says("redirects are not followed");
    sandbox.spawn("wait wake --send").finish().ok().says("notification_delivered");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn without_send_nothing_is_sent_or_written_and_the_plan_is_what_send_carries_out() {
    let (sandbox, receiver) = hooked(&through("webhook", ""), &[]);
    sandbox.approved("T-1");
    sandbox.all("add T-2 --title Later --role backend\nwait add --task T-2 --on manual --deadline 0s");
    let before = sandbox.facts();
    let watcher = sandbox.spawn("watch");
    watcher.line_with("fairway merge-ready T-1");
    let tasks = |line: &str| column(&sandbox.json(line), "task_id");
    assert_eq!(tasks("review-waits wake"), ["T-1"]);
    assert_eq!(tasks("wait wake --kind generic"), ["T-2"]);
    assert_eq!(tasks("--as backend wait wake --task T-2"), ["T-2"]);
    sandbox.ok("coordinator tick --wakes").says("run_merge_ready").says("Wait update for T-2");
    sandbox.run("wait wake --task T-9").exits(3);
    let planned = sandbox.json("coordinator tick --wakes");
    assert_eq!(planned["plan"]["watcher"]["sending"], false);
    assert_eq!((sandbox.facts(), receiver.requests().len()), (before, 0));

    let sent = sandbox.json("coordinator tick --wakes --send")["wakes"].take();
    let sorted = |rows, key| std::collections::BTreeSet::from_iter(column(rows, key));
    for key in ["signature", "prompt"] {
        assert_eq!(sorted(&sent, key), sorted(&planned["wakes"], key));
    }
    assert_eq!(receiver.requests().len(), 2);
    sandbox.ok("wait wake").says("no wake is due");
}

#[test]
fn with_no_target_one_failure_is_recorded_and_the_wake_goes_once_there_is_one() {
    let (sandbox, receiver) = hooked(REVIEWERS, &[]);
    sandbox.approved("T-1");
    let before = sandbox.facts();
    for _ in 0..3 {
        let row = sandbox.run("review-waits wake --send --json").exits(1).json()[0].take();
        assert_eq!((&row["state"], &row["action"]), (&json!("notification_failed"), &json!("mapping_required")));
    }
    assert_eq!(sandbox.facts(), before + 2, "the failure, and that a person was told of it");
    sandbox.configure(&[REVIEWERS, &notifier("hook", "webhook", "")].concat());
    sandbox.ok("review-waits wake --send --target hook");

    sandbox.approved("T-2");
    let _watcher = sandbox.watch();
    sandbox.wake_in("T-2", "notification_failed");
    sandbox.configure(&through("webhook", ""));
    assert_eq!(receiver.at_least(2)[1].json()["data"]["task_id"], "T-2");
}

#[test]
fn a_missing_variable_is_found_at_start_up_recorded_with_its_remedy_and_stops_nothing_else() {
    let frontend = [target("frontend", "notifier", "other", ""), notifier("other", "webhook", "")].concat();
    let (sandbox, _receiver) = hooked(&(through("webhook", "") + &frontend), &[]);
    let watcher = sandbox.watch();
    watcher.line_with("OTHER is not set");
    sandbox.in_review("T-1", "frontend");
    sandbox.approve("T-1");
    sandbox.approved("T-2");
    assert_has(&sandbox.wake_in("T-1", "notification_failed")["reason"], "OTHER is not set; export it");
    sandbox.wake_in("T-2", "notification_delivered");
    sandbox.ok("coordinator status").says("OTHER is not set");
}

#[test]
fn no_secret_reaches_the_database_or_any_output() {
    let (mut sandbox, _receiver) =
        hooked(&through("webhook", "secret_env = 'SIGNING'\ntoken_env = 'TOKEN'"), &[Reply::Status(401)]);
    sandbox.set("SIGNING", SECRET).set("TOKEN", "hunter2").approved("T-1");
    let watcher = sandbox.watch();
    sandbox.wake_in("T-1", "notification_failed");
    watcher.signal(Signal::TERM);
    let mut runs = vec![watcher.finish().ok()];
    sandbox.set("HOOK", format!("http://{}/{SECRET_PATH}", reserved_address()));
    for variable in ["", "HOOK=hunter2", "HOOK=ftp://hunter2", "SIGNING=whsec_hunter2!", "'TOKEN=hunter2\nx'"] {
        runs.push(sandbox.run(&format!("{variable} wait wake --send")).exits(1));
        runs.push(sandbox.run(&format!("{variable} notify test hook")).exits(1));
        runs.push(sandbox.ok(&format!("{variable} notify notifiers --json")));
    }
    runs.push(sandbox.ok("log --json").says("cannot reach the receiver"));
    for run in runs {
        run.never_says("hunter2").never_says(SECRET_PATH).never_says(&SECRET[6..]);
    }
}

#[test]
fn a_burst_is_delivered_once_each_by_two_watchers_with_every_outcome_recorded() {
    let config = ["coordinator.notification_ack_timeout = '0s'\n", &through("webhook", "")].concat();
    let (sandbox, receiver) = hooked(&config, &[]);
    let task = |number| json!({ "id": format!("T-{number}"), "title": "Work", "role": "backend", "status": "in_progress", "review_domains": ["nobody"] });
    sandbox.write("tasks.json", json!({ "tasks": (0..600).map(task).collect::<Vec<_>>() }).to_string());
    let _watchers = [sandbox.watch(), sandbox.watch()];
    sandbox.ok("import tasks.json --state-once");
    receiver.at_least(600);
    fairway_tests::eventually("every outcome", || (sandbox.json("wakes list --pending") == json!([])).then_some(()));
    let ids: std::collections::BTreeSet<_> =
        receiver.requests().iter().map(|request| request.id().to_owned()).collect();
    assert_eq!((ids.len(), receiver.requests().len()), (600, 600));
}
