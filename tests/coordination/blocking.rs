//! `wait block`: news by pull, with no watcher.

use fairway_tests::{Background, Sandbox, Signal, closed_pipe, column, eventually, require};

use crate::waits::due;
use crate::{add_wait, two_tasks};

fn parked(project: &Sandbox, line: &str) -> Background {
    let before = project.ok("log").stdout.matches("parked on").count();
    let waiter = project.spawn(line);
    eventually("the park", || (project.ok("log").stdout.matches("parked on").count() > before).then_some(()));
    waiter
}

#[test]
fn an_author_and_a_reviewer_get_through_two_rounds_without_polling() {
    let Some(_) = require("git") else { return };
    let project = Sandbox::new();
    project
        .shell(
            "git init -qb main; git add .; git commit -qm start; git worktree add -q ../work
        fairway add T-1 --title 'Greet' --role backend --review-domains reviewer",
        )
        .ok();
    let reviewer = "export FAIRWAY_ROLE=reviewer
        for round in 1 2; do
            commit=$(fairway wait block --domain reviewer | sed -n 's/.*--commit //p')
            if git show $commit:greeting | grep -q hello; then verdict=approve; else verdict=changes; fi
            fairway record review T-1 --verdict $verdict --commit $commit
        done";
    let author = "export FAIRWAY_ROLE=backend; cd ../work; fairway claim --next
        for word in helo hello; do
            echo $word > greeting; git add greeting; git commit -qm $word
            fairway route review T-1
            fairway wait block --task T-1
        done
        fairway merge-ready T-1; git -C ../project merge -q work; fairway set-status T-1 done";
    let [reviewer, author] =
        [reviewer, author].map(|script| Background::start(project.program("sh").args(["-ec", script])));
    author.finish().ok().says("address_review_changes").says("run_merge_ready").says("status T-1 done");
    reviewer.finish().ok();
    assert_eq!(project.json("review-waits list --task T-1")[0]["round"], 2);
}

#[test]
fn news_from_before_the_call_is_returned_once_and_not_pushed_as_well() {
    let project = two_tasks();
    project.ok("record review T-1 --reviewer ops --verdict changes");
    project.run("wait block --task T-2 --as backend --timeout 0s").exits(5);
    assert_eq!(due(&project).len(), 1);
    assert_eq!(column(&project.json("wait block --task T-1 --as backend"), "action"), ["address_review_changes"]);
    assert_eq!(due(&project), [""; 0]);
    project.run("wait block --task T-1 --as backend --timeout 0s").exits(5);
    project.ok("wait block --task T-1 --as security");
}

#[test]
fn a_wait_that_goes_stale_with_no_write_is_news() {
    let project = two_tasks();
    project.configure(&crate::CONFIG.replace("48h", "1s"));
    project.ok("route review T-1");
    assert_eq!(column(&project.json("wait block --as coordinator"), "state"), ["stale"]);
}

#[test]
fn a_killed_waiter_or_a_closed_pipe_loses_nothing() {
    let project = two_tasks();
    let waiter = parked(&project, "wait block --task T-1 --as backend");
    waiter.signal(Signal::KILL);
    waiter.finish();
    project.ok("record review T-1 --reviewer ops --verdict approve");

    assert!(project.command("wait block --task T-1 --as backend").stdout(closed_pipe()).status().unwrap().success());
    project.ok("wait block --task T-1 --as backend").says("approved:T-1");
}

#[test]
fn a_pulled_request_is_proof_that_the_reviewer_was_told() {
    let project = two_tasks();
    let reviewer = parked(&project, "wait block --domain ops");
    project.ok("route review T-2").says("ops will be told by the wait that it is in");
    reviewer.finish().ok().says("T-2/ops");
    assert_eq!(
        column(&project.json("review-waits list"), "status"),
        ["missing_notification", "notification_delivered"]
    );
}

#[test]
fn a_track_and_a_single_wait_can_be_waited_on() {
    let project = two_tasks();
    project.ok("memory update --track k --task T-2");
    let id = add_wait(&project, "--on answer --reason 'Which region?'");
    let (on_track, on_wait) =
        (parked(&project, "wait block --track k --as ops"), parked(&project, &format!("wait block {id} --json")));
    project.all(&format!(
        "record review T-1 --reviewer ops --verdict approve\nset-status T-2 cancelled\nwait answer {id} eu-west"
    ));
    on_track.finish().ok().says("T-2 is cancelled").never_says("T-1");
    assert_eq!(column(&on_wait.finish().ok().json(), "answer"), ["eu-west"]);
}

#[test]
fn a_session_stays_parked_at_its_address_after_the_timeout() {
    let project = two_tasks();
    project.run("FAIRWAY_SESSION_ID=s1 CODEX_THREAD_ID=thread-1 wait block --task T-1 --as ops --timeout 0s").exits(5);
    let session = &project.json("session status --at +30d")[0];
    assert_eq!(
        (&session["state"], &session["parked"][0]["provider_state"]),
        (&"parked".into(), &"wait_blocking".into())
    );
    assert_eq!(session["parked"][0]["wait_ids"], serde_json::json!(["T-1/ops"]));
    project.ok("set-status T-1 cancelled");
    assert_eq!(due(&project), ["session:s1 at codex thread-1: task_finished"]);
}

#[test]
fn the_log_can_be_followed() {
    let project = two_tasks();
    let log = project.spawn("log T-2 --follow --json --limit 1");
    log.line_with("claimed");
    project.all("checkpoint record T-1 --summary elsewhere\ncheckpoint record T-2 --summary halfway");
    log.line_with("halfway");
    assert_eq!(log.stdout().lines().count(), 2);
}

#[test]
fn a_timeout_names_what_is_still_the_callers_to_do() {
    let project = crate::two_tasks();
    project.ok("route review T-1");
    project.run("wait block --as backend --timeout 1ms").exits(5).never_says("your turn");
    project.ok("wait block --domain ops --as ops --timeout 1m");
    project.run("wait block --domain ops --as ops --timeout 1ms").exits(5).says("still your turn on T-1/ops");
    project.all("record review T-1 --as ops --verdict changes\nwait block --as backend --timeout 1m");
    project.run("wait block --as backend --timeout 1ms").exits(5).says("still your turn on T-1/ops");
}
