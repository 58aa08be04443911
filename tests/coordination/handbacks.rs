//! Completion handbacks and monitors, as waits.

use fairway_tests::{Sandbox, column};

use crate::waits::due;
use crate::{two_tasks, wait_row};

fn handed_back() -> (Sandbox, String, i64) {
    let project = two_tasks();
    let handback = project.json(
        "record completion-handback T-1 --to security --next-action 'Rotate the key' --completion-state merge_ready",
    );
    (project, handback["wait_id"].as_str().unwrap().into(), handback["handoff_id"].as_i64().unwrap())
}

#[test]
fn a_handback_wakes_the_next_actor_and_settles_when_they_act() {
    let (project, id, _) = handed_back();
    assert_eq!(due(&project), ["role:security at codex control-thread: ready"]);
    assert_eq!(wait_row(&project, &id, "--at +49h")["action"], "escalate_handback");
    project.ok("wait block --as security").says("Rotate the key").says("act_on_handback");
    let row = wait_row(&project, &id, "--at +49h");
    assert_eq!((&row["state"], &row["delivery_status"]), (&"ready".into(), &"notification_delivered".into()));
    project.ok("checkpoint record T-1 --summary rotating --as security");
    assert_eq!(wait_row(&project, &id, "")["settled"], true);
}

#[test]
fn a_failed_handback_goes_to_the_coordinator_until_it_is_superseded() {
    let (project, id, seq) = handed_back();
    project.ok(&format!("record notification T-1 --domain security --handoff-id {seq} --state failed --reason gone"));
    assert_eq!(due(&project), ["role:coordinator at codex control-thread: failed"]);
    project.run("record completion-handback-supersede T-1 --handoff-id 1 --reason x").exits(3);
    project.ok(&format!("record completion-handback-supersede T-1 --handoff-id {seq} --reason 'wrong role'"));
    assert_eq!(wait_row(&project, &id, "")["state"], "cancelled");
    assert_eq!(due(&project), [""; 0]);
}

#[test]
fn a_handback_to_a_reviewers_role_says_nothing_of_their_review() {
    let project = two_tasks();
    project
        .run("record completion-handback T-1 --to ops --next-action x --state thread_steered")
        .exits(1)
        .says("--provider and --target");
    project.ok(
        "record completion-handback T-1 --to ops --next-action x --state thread_steered --provider codex --target t",
    );
    assert_eq!(project.json("review-waits list --task T-1")[0]["status"], "missing_notification");
}

#[test]
fn a_finished_monitor_wakes_whoever_started_it() {
    let project = two_tasks();
    project.ok("monitor start ci --task T-1 --kind ci --as ops");
    project.run("monitor start ci --task T-2 --kind ci").exits(4);
    assert_eq!(column(&project.json("watcher status"), "status"), ["active"]);
    assert_eq!(wait_row(&project, "monitor:ci", "--at +49h")["state"], "stale");
    project.all("monitor finish ci --result fail\nmonitor finish ci --result fail");
    project.run("monitor finish ci --result pass").exits(1);
    assert_eq!(due(&project), ["role:ops at codex control-thread: ready"]);
    assert_eq!(column(&project.json("monitor status --include-done"), "result"), ["fail"]);
}

#[test]
fn a_handback_about_what_follows_a_task_is_told_although_the_task_is_closed() {
    let (close, hand_back) =
        ("set-status T-3 done", "record completion-handback T-3 --to security --next-action Deploy");
    for lines in [format!("{hand_back} --completion-state done\n{close}"), format!("{close}\n{hand_back}")] {
        let project = two_tasks();
        project.all(&format!("add T-3 --title x --role backend\n{lines}"));
        assert_eq!(column(&project.json("wait wake"), "recipient"), ["role:security"]);
        project.ok("wait list --at +49h").never_says("T-3");
        project.ok("wait block --as security --timeout 1m").says("Deploy");
        project.ok("wait wake").says("no wake is due");
        project.ok("coordinator plan").never_says("completion:");
        project.ok("db check");
    }
}

#[test]
fn closing_says_so_when_it_cancels_a_handback_that_nobody_heard_of() {
    let close = |how: &str| handed_back().0.ok(&format!("set-status T-1 done --force --reason x {how}"));
    close("").says("cancels a handback that security was never told of");
    close("--as security").never_says("handback");
}
