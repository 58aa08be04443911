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
fn a_models_key_reaches_only_an_agent_that_may_log_in_with_it() {
    let adapters = "advisory_provider_adapters = [
        { name = 'a', type = 'openai-compatible', endpoint_env = 'MODEL_URL', token_env = 'ANTHROPIC_API_KEY' },
        { name = 'b', type = 'openai-compatible', token_env = 'OPENAI_API_KEY' },
        { name = 'c', type = 'codex', token_env = 'ROUTER_KEY' },
    ]\n";
    let thread = target("ops", "thread", "019e0000-0000-7000-8000-000000000001", "provider = 'codex'");
    let mut sandbox = Sandbox::with_config(&[adapters, &running("coordinator", "env > program"), &thread].concat());
    let names = ["MODEL_URL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "ROUTER_KEY"];
    names.iter().fold(sandbox.install("codex", "env > agent"), |sandbox, name| sandbox.set(name, "hunter2"));
    sandbox.ok("notify test coordinator");
    sandbox.run("notify test ops").exits(1);
    let given = |file| names.map(|name| sandbox.read(file).contains(name));
    assert_eq!((given("program"), given("agent")), ([false; 4], [false, false, true, true]));
}

#[test]
fn an_empty_or_missing_config_is_an_error_and_never_the_defaults() {
    let sandbox = Sandbox::with_config("gates.require_evidence_before_done = true");
    sandbox.all("add T-1 --title Work --role backend\nclaim T-1");
    for start in ["", "\u{feff}\r\n", "# Our gates\n"] {
        sandbox.configure(start);
        sandbox.run("set-status T-1 done").exits(1).says("config.toml is empty");
    }
    sandbox.configure("[fairway]");
    sandbox.write("inner/.fairway/state.db", "");
    assert_ne!(sandbox.run_in("inner", "list").says("inner/.fairway/config.toml").code, 0);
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
