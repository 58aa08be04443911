use fairway_tests::{Sandbox, Signal};
use serde_json::{Value, json};

use crate::CONFIG;

fn project(config: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("add T-1 --title Work --role backend");
    sandbox
}

fn newest(sandbox: &Sandbox) -> Value {
    sandbox.json("task-detail T-1")["evidence"].as_array().unwrap().last().unwrap().clone()
}

#[test]
fn input_output_and_exit_code_pass_through_and_output_is_not_stored() {
    let sandbox = project(CONFIG);
    sandbox.write("test.sh", "cat; echo 'HTTP 401 for hunter2' >&2; exit 7");
    let run = sandbox.shell("printf 'a\\033[1mb' | fairway check T-1 -- sh test.sh --json").exits(7).says("hunter2");
    assert_eq!(run.stdout, "a\u{1b}[1mb");
    let evidence = newest(&sandbox);
    let recorded = ["command_text", "result", "failure_class"].map(|key| evidence[key].as_str().unwrap());
    assert_eq!(recorded, ["sh test.sh --json", "fail", "provider_api"]);
    assert!(evidence["duration_seconds"].is_number());
    sandbox.ok("log --json").never_says("hunter2");
}

#[test]
fn it_records_the_commit_that_the_command_started_on_and_the_digest_of_what_it_left() {
    let Some(_) = fairway_tests::require("git") else { return };
    let sandbox = project(CONFIG);
    let commit = sandbox.shell("git init -qb main; git commit -qm start --allow-empty; git rev-parse HEAD").ok().stdout;
    let command = "sh -c 'echo noise; printf abc > out; git commit -qm later --allow-empty'";
    let evidence = sandbox.ok(&format!("check T-1 --json --artifact out -- {command}")).json();
    assert_eq!(evidence["commit_sha"], commit.trim());
    let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(evidence["artifact"], json!({ "found": true, "sha256": sha256 }));
}

#[test]
fn a_missing_artifact_meets_no_gate_and_is_a_finding() {
    let gate = "[[workstream_profiles]]\nname = 'all'\ngates = [{ name = 'report', artifact_required = true }]";
    let sandbox = project(&format!("{CONFIG}{gate}"));
    sandbox.ok("check T-1 --artifact out -- true").says("no artifact at out");
    sandbox.run("set-status T-1 done").exits(1).says("gate report");
    assert_eq!(sandbox.json("audit failure-routing")["findings"][0]["failure_class"], "artifact_contract");
    sandbox.ok("check T-1 --artifact out -- touch out");
    assert_eq!(sandbox.json("audit failure-routing")["findings"], json!([]));
    sandbox.ok("set-status T-1 done");
}

#[test]
fn nothing_runs_for_an_unknown_task_and_an_unknown_program_fails_as_in_a_shell() {
    let sandbox = project(CONFIG);
    sandbox.run("check T-2 -- touch ran").exits(3);
    assert!(!sandbox.root.join("ran").exists());
    sandbox.run("check T-1 -- no-such-program").exits(127);
    assert_eq!(newest(&sandbox)["failure_class"], "setup_gate");
    sandbox.run("check T-1 -- sh -c 'kill -KILL $$'").exits(137);
    assert_eq!(newest(&sandbox)["result"], "fail");
}

#[test]
fn long_output_arrives_whole_and_a_reader_that_stops_early_does_not_change_the_result() {
    let sandbox = project(CONFIG);
    assert_eq!(sandbox.ok("check T-1 -- seq 300000").stdout.lines().count(), 300_000);
    sandbox.shell("fairway check T-1 -- seq 300001 | head -1").ok();
    let evidence = newest(&sandbox);
    assert_eq!((&evidence["command_text"], &evidence["result"]), (&"seq 300001".into(), &"pass".into()));
}

#[test]
fn a_server_that_the_command_leaves_running_does_not_hold_it_up() {
    let sandbox = project(CONFIG);
    let server = sandbox.spawn("check T-1 -- sh -c 'sleep 600 & echo $!'").finish().ok().stdout;
    sandbox.shell(&format!("kill {server}")).ok();
}

#[test]
fn stopping_a_check_stops_its_command_and_is_never_a_pass() {
    let sandbox = project(CONFIG);
    for signal in [Signal::TERM, Signal::INT] {
        let check =
            sandbox.spawn("check T-1 -- sh -c 'sleep 600 & trap \"kill $!; exit 0\" TERM INT; echo started; wait'");
        check.line_with("started");
        check.signal(signal);
        check.finish();
        assert_eq!(newest(&sandbox)["result"], "partial");
    }
}

#[test]
fn a_config_that_breaks_during_the_run_loses_no_result() {
    let sandbox = project(CONFIG);
    sandbox.ok("check T-1 -- sh -c 'echo [[ > .fairway/config.toml'");
    sandbox.configure(CONFIG);
    assert_eq!(newest(&sandbox)["result"], "pass");
}
