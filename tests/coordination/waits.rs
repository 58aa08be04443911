//! Adding, listing and settling waits, and the wakes that they make due.

use fairway_rules::wakes::{Wake, due_wakes};
use fairway_store::{Reader, Scope};
use fairway_tests::{Sandbox, column};

use crate::{add_wait, two_tasks, wait_row};

/// Each wake that is due on T-1, as "recipient at address: kinds".
pub fn due(project: &Sandbox) -> Vec<String> {
    let snapshot = Reader::open(project.project()).unwrap().snapshot(Scope::Open, None).unwrap();
    let describe =
        |wake: Wake| format!("{} at {}: {}", wake.recipient, wake.reach.as_ref().unwrap().address, wake.kind());
    due_wakes(snapshot.view(), &"task:T-1".parse().unwrap()).into_iter().map(describe).collect()
}

#[test]
fn the_commands_of_the_manual_run_as_typed() {
    let project = two_tasks();
    let id = add_wait(&project, "--track architecture-control --on reviews-complete --task T-1 --target 019e-thread");
    project.all("wait list --stale\nwait tick\nrecord review T-1 --reviewer ops --verdict approve");
    let row = wait_row(&project, &id, "");
    let fields = "wait_id track_id task_id waiting_actor waiting_on wake_when wake_target_provider wake_target_id wake_template \
        dedupe_signature state created_at last_checked_at expires_at kind action reason deadline_source suggested_command";
    fields.split_whitespace().for_each(|field| assert!(row[field].is_string(), "{field} in {row}"));
    assert!(due(&project).contains(&"user:tester at codex 019e-thread: ready".into()));
    project.ok(&format!("wait ack {id}"));
    assert!(wait_row(&project, &id, "")["acknowledged_at"].is_string());
    assert!(!column(&project.json("wait list"), "wait_id").contains(&id));
    assert_eq!(due(&project), ["role:backend at codex control-thread: approved"]);
}

#[test]
fn ticks_and_plans_write_nothing() {
    let project = two_tasks();
    add_wait(&project, "--task T-1 --on task_unblocked");
    let facts = project.facts();
    project.all("wait tick\ncoordinator tick\ncoordinator status\nwhy T-1\nreconcile active\nsession reconcile");
    assert_eq!(project.facts(), facts);
}

#[test]
fn the_same_open_wait_is_added_once_and_a_settled_one_anew() {
    let project = two_tasks();
    let flags = "--track k --task T-1 --on ci_finished --deadline 1h";
    let first = add_wait(&project, flags);
    assert_eq!(add_wait(&project, flags), first);
    assert_ne!(add_wait(&project, &format!("{flags} --as ops")), first);
    project.ok(&format!("wait cancel {first}"));
    assert_eq!(wait_row(&project, &first, "")["state"], "cancelled");
    assert_ne!(add_wait(&project, flags), first);
}

#[test]
fn a_condition_that_holds_already_fires_at_once() {
    assert_eq!(two_tasks().json("wait add --task T-1 --on task_unblocked")["state"], "ready");
}

#[test]
fn a_wait_that_expires_or_cannot_come_true_wakes_its_waiter() {
    let project = two_tasks();
    let id = add_wait(&project, "--task T-1 --on reviews_complete --as ops");
    assert_eq!(wait_row(&project, &id, "")["deadline_source"], "notification_ack_timeout");
    assert_eq!(wait_row(&project, &id, "--at +49h")["state"], "stale");
    assert_eq!(due(&project), [""; 0]);
    project.ok("set-status T-1 cancelled");
    assert_eq!(due(&project), ["role:ops at codex control-thread: stale"]);
}

#[test]
fn a_bare_target_takes_its_provider_from_its_session_else_the_coordinator() {
    let project = two_tasks();
    project.ok("session upsert --id s1 --role ops --provider claude --thread claude-thread");
    for (flags, provider, target) in [
        ("claude-thread", "claude", "claude-thread"),
        ("s1", "claude", "claude-thread"),
        ("other", "codex", "other"),
        ("other --provider gemini", "gemini", "other"),
    ] {
        let row = project.json(&format!("wait add --on manual --target {flags}"));
        assert_eq!((&row["wake_target_provider"], &row["wake_target_id"]), (&provider.into(), &target.into()));
    }
}

#[test]
fn acknowledging_a_review_silences_it_and_leaves_it_in_sight() {
    let project = two_tasks();
    project.all("route review T-1\nrecord notification T-1 --domain ops --state failed --reason bounced");
    let for_a_person = "escalation at watcher output: review_stuck";
    assert_eq!(due(&project), ["role:coordinator at codex control-thread: review_failed", for_a_person]);
    assert_eq!(column(&project.json("wait ack --stale"), "wait_id"), ["T-1/ops"]);
    assert_eq!(due(&project), [for_a_person]);
    assert_eq!(column(&project.json("wait list --task T-1"), "state"), ["acknowledged"]);
    project.run("merge-ready T-1").exits(1);
    project.all("record notification T-1 --domain ops --state sent");
    assert_eq!(wait_row(&project, "T-1/ops", "--at +49h")["state"], "stale");
}

#[test]
fn changes_wake_the_author_at_once_and_closeout_waits_for_review_readiness() {
    let project = two_tasks();
    project.all("update T-1 --review-domains ops,security\nrecord review T-1 --reviewer ops --verdict changes");
    assert_eq!(due(&project), ["role:backend at codex control-thread: changes_requested"]);
    project.all(
        "record review T-1 --reviewer ops --verdict approve\nrecord review T-1 --reviewer security --verdict approve",
    );
    project.ok("wait block --as backend").says("but the task is in_progress").never_says("merge-ready");
    project.ok("set-status T-1 review");
    project.ok("wait block --as backend").says("fairway set-status T-1 done");
}

#[test]
fn closeout_waits_for_an_open_live_window() {
    let project = two_tasks();
    project.all("route review T-1\nlive-window record T-1 --phase packet_ready\nrecord review T-1 --reviewer ops --verdict approve");
    project.ok("wait block --task T-1 --as backend").says("--phase approvals_ready").never_says("merge-ready");
    project.ok("live-window record T-1 --phase blocked");
    project
        .ok("wait block --task T-1 --as backend --timeout 0s")
        .says("its live window is blocked")
        .never_says("merge-ready");
    assert_eq!(project.json("why T-1")["reason"], "its live window is blocked");
}

#[test]
fn bad_waits_are_refused_with_the_nearest_valid_ones() {
    let project = two_tasks();
    project.ok("session upsert --id backend-1 --role backend");
    let (id, facts) = (add_wait(&project, "--on manual"), project.facts());
    let cases = [
        ("add --task T-1 --on review_complete", 2, "did you mean reviews_complete?"),
        ("add --task T-11 --on ci_finished", 3, "did you mean T-1"),
        ("add --session backend-2 --on provider_session_stale", 3, "did you mean backend-1?"),
        ("add --track k --on ci_finished", 2, "needs --task"),
        ("add --on answer", 2, "needs --reason"),
        ("add --on manual --deadline 2027-03-01T14:30", 2, "not an unambiguous time"),
        ("add --on manual --target x --provider pigeon", 2, "nothing can deliver"),
        (&format!("ack {id} T-1/opss"), 3, "did you mean T-1/ops"),
        (&format!("answer {id} yes"), 1, "asks no question"),
        ("cancel T-1/ops", 1, "follows from facts"),
        ("ack", 2, "no wait was named"),
    ];
    for (line, code, cause) in cases {
        project.run(&format!("wait {line}")).exits(code).says(cause);
    }
    assert_eq!(project.facts(), facts);
}
