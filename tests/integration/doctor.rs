use fairway_tests::{Background, Run, Sandbox, binary, eventually};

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
    for name in ["config", "database", "routing", "targets", "programs", "variables", "binaries"] {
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

#[test]
fn codex_hooks_pass_only_with_the_fingerprints_that_codex_gives_them() {
    let sandbox = Sandbox::new();
    sandbox.ok("setup codex");
    expect(&sandbox.ok("doctor --json"), "hooks", "warn", "trust the hooks in /hooks");
    // From `hooks/list` of Codex 0.177.4. If these change, every user has to trust the hooks again.
    let state = [
        ("permission_request", "dd3a7599714afa18be0b6093de7ee017944cc5e72c4a0b8b2e30334b8f1c68e7"),
        ("post_tool_use", "a5e33baf1763824ac8eee7ef533c1e26e3cb2950f984a4743beb6f68c9796729"),
        ("session_start", "82cd0afa123743731c615b26b6b2173106dccd0d807987b16ca9ad6325c7fe5f"),
        ("session_end", "c5710668f72250515f17324cf8552253534f9dbe7f240cd1ae8a4d0269c694b2"),
        ("user_prompt_submit", "968c006d7157634636bc0a882e550351e87995d7160b0885962c69938fff1fbf"),
        ("stop", "55d6f39f06ab7976a967ddc3451660ca9e48beeb5d4143f8474cc4b8b01919a5"),
        ("interrupt", "8dc3c5c079295442081b540f32618452eae242082bd779be1c92ba565bdf55e5"),
    ]
    .map(|(event, hash)| {
        let root = sandbox.root.display();
        format!("[hooks.state.'{root}/.codex/hooks.json:{event}:0:0']\ntrusted_hash = 'sha256:{hash}'\n")
    })
    .concat();
    for (settings, status) in
        [(state.replace(":55d6", ":0000"), "warn"), (state.clone() + "enabled = false", "warn"), (state, "pass")]
    {
        sandbox.write("../home/.codex/config.toml", settings);
        expect(&sandbox.ok("doctor --json"), "hooks", status, "codex");
    }
}

#[test]
fn a_running_watcher_is_judged_by_its_own_environment() {
    let mut sandbox = Sandbox::with_config(
        "monitors = [{ name = 'ci', command = ['only-there'] }, { name = 'cd', command = ['only-here'] }]
         [[external_notifiers]]\nname = 'hook'\ntype = 'webhook'\nmode = 'send'\ntarget_env = 'THERE'\ntoken_env = 'HERE'",
    );
    let ours = binary("fairway").parent().unwrap().to_owned();
    sandbox.install("only-there", "").install("only-here", "");
    sandbox.shell("mkdir there; mv ../bin/only-there there").ok();
    let mut watch = sandbox.command("watch --send");
    watch
        .env("PATH", format!("{}/there:{}", sandbox.root.display(), ours.display()))
        .env("THERE", "http://127.0.0.1:9");
    let _watcher = Background::start(&mut watch);
    sandbox.set("HERE", "hunter2");
    let is_watched = |run: &Run| findings(run, "watcher").starts_with("pass");
    let run = eventually("a heartbeat", || Some(sandbox.run("doctor --json")).filter(is_watched));
    expect(&run, "programs", "fail", "only-here, which is not found; this shell has it");
    expect(&run, "variables", "fail", "the running watcher lacks HERE");
    run.exits(1).never_says("only-there").never_says("THERE");
}

#[test]
fn an_author_that_could_never_land_its_work_fails_until_the_remedy_is_followed() {
    let sandbox = Sandbox::new();
    sandbox.shell("git init -qb main; git commit -q --allow-empty -m Start").ok();
    let authors = |pushes: bool, start: &str| {
        sandbox.configure(&format!(
            "fairway.push_to_trunk = {pushes}\n[[roles]]\nname = 'backend'\nstart = {{ {start} }}"
        ));
        findings(&sandbox.run("doctor --json"), "authors")
    };
    assert!(authors(false, "agent = 'gemini'").starts_with("fail: role backend: Gemini CLI will not merge"));
    assert!(authors(true, "agent = 'gemini'").contains("the trunk has no remote"));
    let track = "git remote add origin git@git.example.com:a.git; git update-ref refs/remotes/origin/main HEAD";
    sandbox.shell(&format!("{track}; git branch -qu origin/main")).ok();
    assert_eq!(authors(true, "agent = 'gemini'"), "");
    assert!(authors(true, "agent = 'claude', hosts = ['crates.io']").contains("cannot reach git.example.com"));
    assert!(authors(true, "agent = 'codex', hosts = ['*.example.com']").contains("passes no SSH"));
    assert_eq!(authors(true, "agent = 'codex', hosts = ['*']"), "");
    sandbox.shell("git remote set-url origin https://git.example.com/a.git").ok();
    assert_eq!(authors(true, "agent = 'codex', hosts = ['*.example.com']"), "");

    let checked =
        authors(true, "agent = 'codex', hosts = ['*.example.com'] }\n[[checks]]\nname = 'a'\ncommand = 'a'\n#");
    assert_eq!(checked.contains("cannot reach Postgres"), sandbox.postgres_url().is_some());
}

#[cfg(target_os = "linux")]
#[test]
fn a_desktop_notifier_reaches_nobody_on_a_machine_with_no_screen() {
    let mut sandbox = Sandbox::new();
    sandbox.install("notify-send", "");
    expect(&sandbox.ok("doctor --json"), "person", "warn", "fairway notify phone");
    expect(&sandbox.set("WAYLAND_DISPLAY", "none").ok("doctor --json"), "person", "pass", "desktop");
}
