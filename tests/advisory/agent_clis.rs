//! Agent CLIs that fail, played by scripts. The real ones run in `tests/agents/scenarios/advisory.sh`.

use fairway_tests::{Sandbox, Signal, eventually, require};

const CONFIG: &str = r#"
advisory_provider_adapters = [
    { name = "claude", type = "claude" },
    { name = "codex", type = "codex" },
    { name = "gemini", type = "gemini" },
    { name = "hasty", type = "claude", timeout = "200ms" },
    { name = "other", type = "openai-compatible", token_env = "ANTHROPIC_API_KEY" },
]
external_notifiers = [{ name = "hook", token_env = "OTHER_KEY" }]
"#;

/// A project whose PATH holds nothing but `program`, so that no real agent can be found.
fn with_program(program: &str, script: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_config(CONFIG);
    sandbox.ok("add T-1 --title Work --role backend");
    let root = sandbox.root.clone();
    std::fs::create_dir(root.join("tmp")).unwrap();
    sandbox.install(program, &format!("PATH=/usr/bin:/bin\n{script}"));
    sandbox.set("PATH", root.with_file_name("bin")).set("TMPDIR", root.join("tmp")).set("NOTES", root.join("notes"));
    sandbox
}

fn leaves_nothing(sandbox: &Sandbox) {
    assert_eq!(sandbox.root.join("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn a_cli_that_fails_gives_a_clear_result() {
    for (provider, program, script, code, cause) in [
        ("gemini", "claude", "true", 1, "cannot find the program \"gemini\""),
        ("gemini", "gemini", "echo sk-leaked-by-the-api; exit 41", 5, "is logged in"),
        ("gemini", "gemini", "head -c 3000000 /dev/zero", 1, "limit of 1 MiB"),
        ("gemini", "gemini", r#"echo '{"response": "Merge it."}'"#, 1, "not a JSON object"),
        ("claude", "claude", r#"echo '{"is_error": false, "stop_reason": "refusal"}'"#, 1, "refused to answer"),
        ("claude", "claude", r#"echo '{"is_error": false, "stop_reason": "max_tokens"}'"#, 1, "cut short"),
        ("codex", "codex", "exit 2", 1, "its tools cannot be turned off"),
        ("hasty", "claude", "sleep 600", 5, "timed out"),
    ] {
        let sandbox = with_program(program, script);
        sandbox.run(&format!("advisory ask T-1 --provider {provider}")).exits(code).says(cause).never_says("sk-leaked");
        leaves_nothing(&sandbox);
    }
}

#[test]
fn a_cli_gets_an_empty_folder_and_its_own_key_and_none_of_the_project_s() {
    let sandbox = with_program("claude", "{ echo \"files: [$(ls -A)]\"; env; } > \"$NOTES\"");
    sandbox.run("ANTHROPIC_API_KEY=its-own OTHER_KEY=not-for-claude FAIRWAY_ROLE=backend advisory ask T-1 --provider claude").exits(5);
    let seen = sandbox.read("notes");
    assert!(seen.contains("ANTHROPIC_API_KEY=its-own"), "it could not log in: {seen}");
    assert!(seen.starts_with("files: []") && !seen.contains("not-for-claude") && !seen.contains("FAIRWAY_"), "{seen}");
}

#[test]
fn interrupting_the_question_ends_the_cli() {
    let Some(_) = require("ps") else { return };
    let sandbox = with_program("claude", "echo $$ > \"$NOTES\"; exec sleep 600");
    let asking = sandbox.spawn("advisory ask T-1 --provider claude");
    let pid = eventually("the CLI to start", || {
        std::fs::read_to_string(sandbox.root.join("notes")).ok()?.trim().parse::<u32>().ok()
    });
    asking.signal(Signal::INT);
    asking.finish().exits(5).says("interrupted");
    let state =
        || std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout;
    eventually("the CLI to end", || matches!(state().trim_ascii().first(), None | Some(b'Z')).then_some(()));
    leaves_nothing(&sandbox);
}
