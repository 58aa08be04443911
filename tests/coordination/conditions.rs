//! Each condition fires when it holds, and not on a near miss.

use crate::{add_wait, two_tasks, wait_row};

/// Adds a wait on T-1 after `before`. It must stay pending through `near_miss`, and be ready after `hit`.
/// A step that starts with `--at` lets time pass instead.
#[track_caller]
fn check(condition: &str, before: &str, near_miss: &str, hit: &str) {
    let project = two_tasks();
    project.all(before);
    let id = add_wait(&project, &format!("--track k --task T-1 --on {condition}"));
    let state_after = |steps: &str| {
        let (commands, at) = steps.split_at(steps.find("--at").unwrap_or(steps.len()));
        project.all(&commands.replace("WAIT", &id));
        wait_row(&project, &id, at)["state"].clone()
    };
    assert_eq!(state_after(near_miss), "pending");
    assert_eq!(state_after(hit), "ready");
}

const SESSIONS: &str =
    "session upsert --id s1 --role backend --task-id T-1\nsession upsert --id s2 --role backend --task-id T-2";

#[test]
fn reviews_complete() {
    let near_miss =
        "record review T-2 --reviewer ops --verdict approve\nrecord review T-1 --reviewer ops --verdict changes
        record review T-1 --reviewer security --verdict approve";
    check("reviews-complete", "", near_miss, "record review T-1 --reviewer ops --verdict approve");
}

#[test]
fn review_notification_failed() {
    let failed = |task| format!("record notification {task} --domain ops --state failed --reason bounced");
    check(
        "review_notification_failed",
        "",
        &format!("{}\nrecord notification T-1 --domain ops --state sent", failed("T-2")),
        &failed("T-1"),
    );
}

#[test]
fn completion_handback_ready() {
    let handback = |task| format!("record completion-handback {task} --to ops --next-action deploy");
    check(
        "completion_handback_ready",
        "",
        &format!("{}\nrecord handoff T-1 --to ops --payload x", handback("T-2")),
        &handback("T-1"),
    );
}

#[test]
fn provider_session_completed() {
    check("provider_session_completed", SESSIONS, "session end s2", "session end s1");
}

#[test]
fn provider_session_blocked() {
    for hit in [
        "session upsert --id s1 --status blocked",
        "session end s1 --status failed",
        "set-status T-1 blocked --reason x",
        "checkpoint record T-1 --state awaiting_input --summary x",
    ] {
        check(
            "provider_session_blocked",
            SESSIONS,
            "session upsert --id s2 --status blocked\ncheckpoint record T-1 --summary x",
            hit,
        );
    }
}

#[test]
fn provider_session_stale() {
    check("provider_session_stale", SESSIONS, "session end s2 --status stale\n--at +11h", "--at +13h");
}

#[test]
fn task_unblocked() {
    check(
        "task_unblocked",
        "set-status T-1 blocked --reason x\nset-status T-2 blocked --reason x",
        "set-status T-2 todo",
        "set-status T-1 todo",
    );
    check("task_unblocked", "update T-1 --dependencies T-2", "set-status T-2 review", "set-status T-2 cancelled");
}

#[test]
fn each_kind_of_monitor() {
    for (kind, other) in [("ci", "deploy"), ("deploy", "uat"), ("uat", "commit")] {
        let before = format!(
            "monitor start m --task T-1 --kind {kind}\nmonitor start other-kind --task T-1 --kind {other}
            watcher start other-task --task T-2 --kind {kind}"
        );
        let near_miss = "monitor finish other-kind --result pass\nwatcher finish other-task --result pass";
        check(&format!("{kind}_finished"), &before, near_miss, "monitor finish m --result fail");
    }
}

#[test]
fn an_earlier_run_does_not_stand_in_for_the_one_that_is_going() {
    let before =
        "monitor start m --task T-1 --kind ci\nmonitor finish m --result fail\nmonitor start m --task T-1 --kind ci";
    check("ci_finished", before, "", "monitor finish m --result pass");
}

#[test]
fn monitor_finished() {
    let before = "monitor start m --task T-1 --kind commit\nmonitor start n --task T-2 --kind commit";
    check("monitor_finished", before, "monitor finish n --result pass", "monitor finish m --result pass");
}

#[test]
fn approval_required() {
    let hits = [
        "checkpoint record T-1 --state awaiting_input --summary 'may I?'",
        "record completion-handback T-1 --to ops --next-action deploy --approval-boundary production",
        "live-window record T-1 --phase packet_ready",
        "route review T-1",
    ];
    for hit in hits {
        check(
            "approval_required",
            "",
            "route review T-2\nrecord completion-handback T-1 --to ops --next-action deploy",
            hit,
        );
    }
}

#[test]
fn live_window_deadline_missed() {
    let before = "live-window record T-1 --phase packet_ready --target-close-by 3h\nlive-window record T-2 --phase packet_ready --target-close-by 1h";
    check("live_window_deadline_missed", before, "--at +2h", "--at +4h");
}

#[test]
fn track_memory_stale() {
    check("track_memory_stale", "memory append --track k --decision x", "--at +23h", "--at +25h");
}

#[test]
fn answer() {
    check(
        "answer --reason 'Ship on Friday?'",
        "",
        "record review T-1 --reviewer ops --verdict approve",
        "wait answer WAIT no",
    );
}

#[test]
fn manual() {
    check("manual --deadline 1h", "", "set-status T-1 cancelled\n--at +45m", "--at +61m");
}
