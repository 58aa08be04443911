use fairway_tests::{Run, Sandbox, binary};

use crate::{ROLES, project};

/// The checks of one name, as "status: detail; remedy".
fn findings(run: &Run, name: &str) -> String {
    let checks = run.json()["checks"].take();
    let named = checks.as_array().unwrap().iter().filter(|check| check["name"] == name);
    let line = |check: &serde_json::Value| {
        assert_eq!(check["status"] == "pass", check["remedy"].is_null(), "{check}");
        let [status, detail, remedy] =
            ["status", "detail", "remedy"].map(|key| check[key].as_str().unwrap_or_default());
        format!("{status}: {detail}; {remedy}\n")
    };
    named.map(line).collect()
}

#[track_caller]
fn expect(run: &Run, name: &str, status: &str, words: &str) {
    let found = findings(run, name);
    assert!(found.lines().any(|line| line.starts_with(status) && line.contains(words)), "{found}");
}

#[test]
fn a_new_project_passes_and_is_told_its_next_steps() {
    let sandbox = Sandbox::new();
    let run = sandbox.ok("doctor --json");
    expect(&run, "hooks", "warn", "fairway setup");
    expect(&run, "watcher", "warn", "fairway watch --send");
    sandbox.ok("setup codex");
    let run = sandbox.ok("doctor --json");
    for name in ["config", "database", "routing", "targets", "programs", "variables", "hooks", "binaries"] {
        expect(&run, name, "pass", "");
    }
    assert_eq!(sandbox.facts(), 0);
}

#[test]
fn a_missing_or_broken_project_is_a_finding_with_a_remedy() {
    let sandbox = Sandbox::empty();
    expect(&sandbox.run("doctor --json").exits(1), "config", "fail", "fairway init");
    sandbox.configure("[gates\n");
    expect(&sandbox.run("doctor --json").exits(1), "config", "fail", "config.toml:1");
    sandbox.configure("[gates]\nrequire_evidence_befor_done = true\n");
    let run = sandbox.run("doctor --json").exits(1);
    expect(&run, "config", "warn", "did you mean require_evidence_before_done");
    expect(&run, "database", "fail", "fairway init");
    assert!(!sandbox.root.join(".fairway/state.db").exists());
}

#[test]
fn whatever_would_lose_a_wake_is_found_and_no_secret_is_shown() {
    let mut sandbox = project();
    sandbox.all("add T-2 --title Lost --role backend --review-domains legal \n setup claude");
    sandbox.configure(&format!(
        "{ROLES}
        [[provider_targets]]\ndomain = 'coordinator'\ntype = 'cli'\ntarget = 'pager'\ncommand = ['no-such-pager']
        [[provider_targets]]\ndomain = 'security'\ntype = 'thread'\nprovider = 'cursor'\ntarget = '1'
        [[external_notifiers]]\nname = 'hook'\ntype = 'webhook'\nmode = 'send'\ntarget_env = 'HOOK_URL'\ntoken_env = 'HOOK_TOKEN'"
    ));
    sandbox.set("HOOK_TOKEN", "hunter2");
    sandbox.run("wait block --as backend --timeout 0s").exits(5);
    std::fs::remove_file(sandbox.root.join(".mcp.json")).unwrap();

    let run = sandbox.run("doctor --json").exits(1).never_says("hunter2").never_says("HOOK_TOKEN");
    expect(&run, "routing", "fail", "legal review of T-2");
    expect(&run, "targets", "fail", "provider is not codex");
    expect(&run, "programs", "fail", "no-such-pager");
    expect(&run, "variables", "warn", "HOOK_URL");
    expect(&run, "hooks", "warn", ".mcp.json");
    expect(&run, "watcher", "fail", "nothing will wake role:backend");
}

#[test]
fn binaries_that_are_missing_or_of_another_version_are_named() {
    let mut sandbox = Sandbox::new();
    sandbox.ok("setup gemini");
    let script = "printf '#!/bin/sh\\necho fairway-watcher 0.0.1' > bin/fairway-watcher; chmod +x bin/fairway-watcher";
    sandbox.shell(&format!("mkdir bin; cp '{}' bin; {script}", binary("fairway").display())).ok();
    sandbox.set("PATH", "/nowhere");
    let run = Run::new(
        "doctor",
        &sandbox.program(sandbox.root.join("bin/fairway")).args(["doctor", "--json"]).output().unwrap(),
    );
    expect(&run, "binaries", "fail", "0.0.1");
    expect(&run, "binaries", "warn", "fairway-dashboard is not installed");
    expect(&run, "hooks", "fail", "not on the PATH");
}
