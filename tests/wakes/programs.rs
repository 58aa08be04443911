//! The `cli` transport, and which programs and variables a running watcher may use.

use fairway_tests::{Sandbox, Signal};

use crate::receiver::Receiver;
use crate::{REVIEWERS, Work, assert_has, notifier, target, through};

fn running(domain: &str, script: &str) -> String {
    target(domain, "cli", domain, &format!("command = ['sh', '-c', '{script}']"))
}

#[test]
fn a_program_gets_the_prompt_and_the_id_and_none_of_the_watchers_secrets() {
    let program = running("coordinator", "cat > prompt; env > environment");
    let mut sandbox = Sandbox::with_config(&[REVIEWERS, &program, &notifier("hook", "webhook", "")].concat());
    sandbox.set("HOOK", "https://example.com/hunter2").approved("T-1");
    let row = sandbox.json("FAIRWAY_SESSION_ID=orchestrator wait wake --send")[0].take();
    assert_eq!((&row["state"], &row["prompt"]), (&"sent".into(), &sandbox.read("prompt").into()));
    let environment = sandbox.read("environment");
    assert_has(&environment, &format!("FAIRWAY_WAKE_ID={}", row["signature"].as_str().unwrap()));
    assert!(!environment.contains("hunter2") && !environment.contains("orchestrator"), "{environment}");
}

#[test]
fn a_program_that_is_missing_fails_or_hangs_is_a_recorded_failure() {
    let sandbox = Sandbox::with_config(REVIEWERS);
    sandbox.approved("T-1");
    for (timeout, entry, cause) in [
        ("1h", target("coordinator", "cli", "x", "command = ['no-such-program']"), "install it, or put it on"),
        ("1h", running("coordinator", "exit 7"), "exit status: 7"),
        ("200ms", running("coordinator", "sleep 600"), "timed out"),
    ] {
        sandbox.configure(&format!("watcher.send_timeout = '{timeout}'\n{REVIEWERS}{entry}"));
        sandbox.run("wait wake --send").exits(1);
        assert_has(&sandbox.json("wakes list")[0]["reason"], cause);
    }
}

#[test]
fn a_program_that_an_edit_adds_or_changes_waits_for_a_restart() {
    let sandbox = Sandbox::with_config(&[REVIEWERS, &running("coordinator", "touch old")].concat());
    let watcher = sandbox.watch();
    watcher.line_with("touch old");
    sandbox.configure(
        &[REVIEWERS, &running("coordinator", "touch changed"), &running("frontend", "touch added")].concat(),
    );
    watcher.line_with("target coordinator names a new program");
    sandbox.approved("T-1");
    sandbox.in_review("T-2", "frontend");
    sandbox.approve("T-2");
    sandbox.wake_in("T-1", "sent");
    assert_has(&sandbox.wake_in("T-2", "held")["reason"], "waits for a restart");
    let ran = || ["old", "changed", "added"].map(|file| sandbox.root.join(file).exists());
    assert_eq!(ran(), [true, false, false]);
    watcher.signal(Signal::TERM);
    watcher.finish();
    let _watcher = sandbox.watch();
    sandbox.wake_in("T-2", "sent");
    assert_eq!(ran(), [true, false, true]);
}

#[test]
fn an_edit_cannot_make_a_running_watcher_send_another_variable() {
    let (mut sandbox, receiver) = (Sandbox::with_config(&through("webhook", "")), Receiver::start(&[]));
    let watcher = sandbox.set("HOOK", &receiver.url).set("PRIVATE", "hunter2").watch();
    watcher.line_with("notifier hook reads HOOK");
    sandbox.configure(&through("webhook", "token_env = 'PRIVATE'"));
    watcher.line_with("waits for a restart");
    sandbox.approved("T-1");
    assert!(!receiver.at_least(1)[0].headers.contains_key("authorization"));
}
