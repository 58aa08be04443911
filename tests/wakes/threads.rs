//! Resumed turns, with a script in the place of `codex`. `make test-agents` runs the real agents.

use fairway_tests::{Sandbox, Signal, binary, column, eventually};

use crate::{REVIEWERS, Work, assert_has, notifier, target};

const THREAD: &str = "019e0000-0000-7000-8000-000000000001";

/// The session of `backend` is a Codex thread. Each turn adds a line to `turns`, and then runs `script`.
fn with_codex(script: &str) -> Sandbox {
    with_thread(THREAD, script)
}

fn with_thread(thread: &str, script: &str) -> Sandbox {
    let frontend = [target("frontend", "notifier", "log", ""), notifier("log", "log", "")].concat();
    let mut sandbox = Sandbox::with_config(&[REVIEWERS, &frontend].concat());
    sandbox.install("codex", &format!("echo \"$*\" >> turns\ncat > prompt\n{script}")).set("LOG", "wakes.log");
    sandbox.ok(&format!("CODEX_THREAD_ID={thread} session upsert --id agent --role backend"));
    sandbox.approved("T-1");
    sandbox
}

fn starts(thread: &str) -> String {
    format!(r#"echo '{{"type":"thread.started","thread_id":"{thread}"}}'"#)
}

const COMPLETES: &str = r#"echo '{"type":"turn.completed"}'"#;

#[test]
fn a_long_turn_outlives_its_watcher_holds_up_no_other_wake_and_is_not_started_twice() {
    // It also ends when the scratch folder goes.
    let waits = "while [ -e turns ] && [ ! -e finish ]; do sleep 0.1; done";
    let sandbox = with_codex(&[&starts(THREAD), waits, COMPLETES].join("\n"));
    let watcher = sandbox.watch();
    eventually("the turn", || sandbox.root.join("prompt").exists().then_some(()));
    sandbox.in_review("T-2", "frontend");
    sandbox.approve("T-2");
    sandbox.wake_in("T-2", "sent");
    watcher.signal(Signal::TERM);
    watcher.finish().ok();

    let _watcher = sandbox.watch();
    sandbox.write("finish", "");
    sandbox.wake_in("T-1", "notification_delivered");
    assert_eq!(sandbox.read("turns"), format!("exec resume --json --skip-git-repo-check {THREAD} -\n"));
    assert_has(sandbox.read("prompt"), "Review wait update for T-1");
}

#[test]
fn a_thread_is_sent_to_a_shell_only_if_it_has_no_tools() {
    for has_tools in [false, true] {
        let sandbox = with_codex(&[&starts(THREAD), COMPLETES].join("\n"));
        if has_tools {
            sandbox.ok("setup codex");
        }
        sandbox.ok("wait wake --send");
        let prompt = sandbox.read("prompt");
        assert_eq!((prompt.contains("show_task"), prompt.contains("fairway ")), (has_tools, !has_tools), "{prompt}");
    }
}

#[test]
fn an_answer_in_another_thread_or_no_answer_is_no_delivery() {
    let elsewhere = [&starts("019e0000-0000-7000-8000-000000000002"), COMPLETES].join("\n");
    with_codex(&elsewhere).run("wait wake --send").exits(1).says("opened another thread");
    with_codex(&starts(THREAD)).run("wait wake --send").exits(1).says("exited before the model answered");
}

#[test]
fn a_thread_id_that_could_be_a_name_or_a_flag_starts_nothing() {
    let sandbox = with_codex(COMPLETES);
    sandbox.configure(&target("coordinator", "thread", "--last", "provider = 'codex'"));
    sandbox.run("notify test coordinator").exits(1).says("is not a UUID");
    assert!(!sandbox.root.join("turns").exists());
}

#[test]
fn a_turn_that_asks_for_news_at_once_is_not_told_its_wake_again_and_stays_parked() {
    let fairway = format!("FAIRWAY_SESSION_ID=agent FAIRWAY_HOOK_TIMEOUT=1ms '{}'", binary("fairway").display());
    let stop = format!(r#"echo '{{"session_id":"{THREAD}"}}' | {fairway} hook stop codex"#);
    for (ask, no_news) in [(stop, "0\n"), (format!("{fairway} wait block --timeout 1ms"), "5\n")] {
        let mut sandbox = Sandbox::with_config(REVIEWERS);
        let asks = format!("{ask} > heard 2>&1; echo $? > code; mv code asked");
        sandbox.install("codex", &[&starts(THREAD), COMPLETES, &asks].join("\n"));
        sandbox.ok(&format!("CODEX_THREAD_ID={THREAD} session upsert --id agent --role backend"));
        sandbox.set("FAIRWAY_SESSION_ID", "agent");
        sandbox.in_review("T-1", "backend");
        sandbox.in_review("T-2", "backend");
        sandbox.ok("FAIRWAY_SESSION_ID= record review T-1 --reviewer ops --verdict approve");
        sandbox.ok("FAIRWAY_SESSION_ID= wait wake --send").says("the model answered");
        eventually("the turn's end", || sandbox.root.join("asked").exists().then_some(()));
        assert_eq!(sandbox.read("asked"), no_news, "{}", sandbox.read("heard"));
        assert_eq!(column(&sandbox.json("session status"), "state"), ["parked"]);
    }
}

#[test]
fn nothing_is_queued_for_a_thread_whose_queue_an_interruption_has_paused() {
    for (last_event, outcome) in [("task_complete", "queued for the open thread"), ("turn_aborted", "held")] {
        // Every process of the machine is looked at, so another test's turn must not be taken for this thread's.
        let thread = format!("019e0000-0000-7000-8000-{:012}", fastrand::u64(2..1_000_000_000_000));
        let sandbox = with_thread(&thread, "[ \"$1\" = queue ] || echo 'already has an active writer'");
        let event = format!(r#"{{"type":"event_msg","payload":{{"type":"{last_event}"}}}}"#);
        sandbox.write(format!("../home/.codex/sessions/2027/03/01/rollout-0-{thread}.jsonl"), event);
        sandbox.run("wait wake --send").says(outcome);
        assert_eq!(sandbox.read("turns").contains("queue"), last_event == "task_complete");
    }
}
