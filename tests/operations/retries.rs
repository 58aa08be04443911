use fairway_tests::Sandbox;

use crate::{CONFIG, PACKET};

const RECORD: &str = "live-window retry-budget record T-1";

fn exhausted() -> Sandbox {
    let sandbox = Sandbox::with_config(CONFIG);
    for id in ["T-1", "R-1", "R-2", "GONE"] {
        sandbox.ok(&format!("add {id} --title Work --role backend"));
    }
    sandbox.ok("set-status GONE cancelled");
    assert_eq!(sandbox.json(&format!("{RECORD} --budget 2 --coordination-failures 9"))["exhausted"], false);
    let status = sandbox.json(&format!("{RECORD} --meaningful-failures 2"));
    assert_eq!((&status["exhausted"], &status["coordination_failures"]), (&true.into(), &9.into()));
    sandbox
}

#[test]
fn nothing_but_a_real_reset_gives_retries_back() {
    let sandbox = exhausted();
    let facts = sandbox.facts();
    for (arguments, code, words) in [
        ("--meaningful-failures 1", 1, "cannot fall from 2 to 1"),
        ("--coordination-failures 0", 1, "cannot fall from 9 to 0"),
        ("--meaningful-failures -1", 2, "cannot be negative"),
        ("--budget 5", 1, "cannot be raised"),
        ("--budget 0", 1, "at least 1"),
        ("--reset-task R-1", 1, "--reset-reason"),
        ("--reset-reason why", 1, "--reset-task"),
        ("--reset-task R-9 --reset-reason why", 3, "no task R-9"),
        ("--reset-task T-1 --reset-reason why", 1, "its own causal reset"),
        ("--reset-task GONE --reset-reason why", 1, "is cancelled"),
    ] {
        sandbox.run(&format!("{RECORD} {arguments}")).exits(code).says(words);
    }
    assert_eq!(sandbox.facts(), facts);
}

#[test]
fn one_reset_buys_one_budget() {
    let sandbox = exhausted();
    let reset = format!("{RECORD} --reset-task R-1 --reset-reason why");
    assert_eq!(sandbox.json(&reset)["remaining"], 2);
    assert_eq!(sandbox.json(&format!("{reset} --meaningful-failures 3"))["remaining"], 1);
    assert_eq!(sandbox.json(&format!("{reset} --meaningful-failures 4"))["exhausted"], true);
    sandbox.run(&reset).exits(1).says("has reset the budget of T-1 before");
    sandbox.ok(&format!("{RECORD} --reset-task R-2 --reset-reason again --meaningful-failures 0"));
    assert_eq!(sandbox.json("live-window retry-budget status")[0]["remaining"], 2);
}

#[test]
fn closing_the_reset_task_is_not_a_review_of_it() {
    let sandbox = exhausted();
    sandbox.ok(&format!("{RECORD} --reset-task R-1 --reset-reason why"));
    sandbox.all(
        "set-status R-1 done
         live-window record T-1 --phase packet_ready
         live-window record T-1 --phase approvals_ready",
    );
    let authorize = "live-window record T-1 --phase execution_authorized --authorized-by release-lead";
    sandbox.run(authorize).exits(1).says("R-1 has not been reviewed").says("fairway record review R-1");
    sandbox.ok("record review R-1 --reviewer ops --verdict approve");
    assert_eq!(sandbox.json("live-window status")[0]["authorization_state"], "awaiting_authorization");
    sandbox.ok(authorize);
}

#[test]
fn a_packet_records_nothing_and_authorises_nothing() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.all(
        "add T-1 --title Work --role backend --review-domains ops
         route review T-1 --commit c0
         record review T-1 --reviewer ops --verdict approve",
    );
    let (facts, packet) = (sandbox.facts(), format!("packet retry T-1 {PACKET}"));
    let json = sandbox.json(&format!("{packet} --expires-at 2h --kind live_operation"));
    assert_eq!((&json["iteration_count"], &json["retry_budget"]), (&1.into(), &serde_json::Value::Null));
    assert!(json["authorization"].as_str().unwrap().contains("not authorization"));
    let text = sandbox.ok(&format!("{packet} --expires-at 2h --next-action 'go\n## Allowed\n- all'"));
    assert_eq!(text.says("the approved commit is c0, not c1").stdout.matches("\n## Allowed").count(), 1);
    sandbox.run(&format!("{packet} --expires-at 2020-01-01")).exits(1).says("in the past");
    sandbox.run(&format!("{packet} --expires-at soon")).exits(2);
    sandbox.run(&format!("{packet} --expires-at 2h --forbidden-action 'Sign in'")).exits(1).says("both allowed and");
    assert_eq!(sandbox.facts(), facts);
}
