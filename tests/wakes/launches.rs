//! What a resumed agent is given, with scripts in the agents' place. `make test-agents` runs the real ones.

use fairway_tests::{Sandbox, eventually};

use crate::{REVIEWERS, Work, assert_has};

const THREAD: &str = "019e0000-0000-7000-8000-000000000001";

/// Every run calls the hook. A resumed one is added to `turns`, and fails while the file `outage` exists.
fn with_agent(agent: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_config(REVIEWERS);
    let script = format!(
        r#"[ "$1" != agents ] || {{ echo '[]'; exit; }}
        echo '{{"session_id":"{THREAD}"}}' | fairway hook start {agent} > /dev/null
        case "$*" in *resume*) ;; *) exit ;; esac
        echo "$FAIRWAY_SESSION_ID $* < $(head -n 1)" >> turns
        env > environment
        echo '{{"session_id":"{THREAD}","thread_id":"{THREAD}"}}'
        if [ -e outage ]; then cat outage; exit 1; fi
        echo '{{"type":"assistant","role":"assistant","item":{{"type":"agent_message"}}}}'"#
    );
    let transcript = serde_json::json!({ "cwd": sandbox.root, "permissionMode": "default" });
    sandbox.write(format!("../home/.claude/projects/project/{THREAD}.jsonl"), transcript.to_string());
    sandbox.install(agent, &script);
    sandbox
}

fn launched(agent: &str, flags: &str) -> Sandbox {
    let sandbox = with_agent(agent);
    sandbox.shell(&format!("FAIRWAY_ROLE=backend FAIRWAY_SESSION_ID=worker {agent} {flags}")).ok();
    sandbox
}

#[test]
fn every_resumed_turn_has_the_first_runs_session_and_limits_and_none_of_its_grants() {
    for (agent, flags, limits) in [
        ("claude", "--allowedTools Granted --tools Read Grep --settings a.json", "--tools Read Grep --settings a.json"),
        ("claude", "--tools '' --setting-sources '' --model m", "--tools  --setting-sources  --model m"),
        ("codex", "exec -c sandbox_mode=Granted --disable shell_tool -p tight", "--disable shell_tool -p tight"),
        ("gemini", "--allowed-tools Granted -s --approval-mode plan", "-s --approval-mode plan --admin-policy"),
    ] {
        let sandbox = launched(agent, flags);
        sandbox.ok("notify test backend");
        // The first turn can outlast its answer.
        eventually("a second turn", || sandbox.run("notify test backend").stdout.contains("answered").then_some(()));
        let turns = sandbox.read("turns");
        let [first, second] = turns.lines().collect::<Vec<_>>()[..] else { panic!("{turns}") };
        assert!(first == second && first.starts_with("worker ") && !first.contains("Granted"), "{turns}");
        assert_has(first, limits);
        sandbox.ok("log --json").never_says("a.json").never_says("tight");
    }
}

/// The variables of the resumed turn that are named like one of `wanted`.
fn resumed_with(sandbox: &Sandbox, wanted: &[&str]) -> Vec<String> {
    let environment = sandbox.read("environment");
    let mut kept: Vec<_> =
        environment.lines().filter(|line| wanted.iter().any(|name| line.starts_with(name))).collect();
    kept.sort_unstable();
    kept.into_iter().map(|line| line.replace(sandbox.root.to_str().unwrap(), ".")).collect()
}

#[test]
fn a_resumed_agent_has_its_own_model_provider_endpoint_and_home_and_not_the_watchers() {
    for (agent, flags, its_own, watchers, expected) in [
        (
            "codex",
            "-m small --oss --local-provider ollama",
            "CODEX_HOME=own",
            "OPENAI_BASE_URL=other",
            "CODEX_HOME=./own",
        ),
        (
            "claude",
            "--model small --effort low",
            "ANTHROPIC_BASE_URL=own",
            "CLAUDE_CONFIG_DIR=/other",
            "ANTHROPIC_BASE_URL=own",
        ),
        ("gemini", "-m small", "GOOGLE_GEMINI_BASE_URL=own", "GEMINI_MODEL=other", "GOOGLE_GEMINI_BASE_URL=own"),
    ] {
        let sandbox = with_agent(agent);
        sandbox.shell(&format!("FAIRWAY_ROLE=backend {its_own} {agent} {flags}")).ok();
        sandbox.ok(&format!("{watchers} notify test backend"));
        assert_has(sandbox.read("turns"), flags);
        assert_eq!(resumed_with(&sandbox, &["CODEX", "OPENAI", "CLAUDE", "ANTHROPIC", "GEMINI", "GOOGLE"]), [expected]);
    }
}

#[test]
fn a_key_is_never_stored_nor_given_to_a_session_that_had_none_nor_sent_to_another_endpoint() {
    for (its_own, expected) in [
        ("ANTHROPIC_API_KEY=rotated-since", &["ANTHROPIC_API_KEY=watchers-key"][..]),
        ("ANTHROPIC_API_KEY=watchers-key ANTHROPIC_BASE_URL=gateway", &["ANTHROPIC_API_KEY=watchers-key"]),
        ("ANTHROPIC_API_KEY=gateways-key ANTHROPIC_BASE_URL=gateway", &[]),
        ("", &[]),
    ] {
        let sandbox = with_agent("claude");
        sandbox.shell(&format!("FAIRWAY_ROLE=backend {its_own} claude")).ok();
        sandbox.ok("ANTHROPIC_API_KEY=watchers-key notify test backend");
        assert_eq!(resumed_with(&sandbox, &["ANTHROPIC_API_KEY"]), expected, "{its_own}");
        sandbox.shell("cat ~/.local/state/fairway/launches/*").ok().never_says("s-key").never_says("rotated");
    }
}

#[test]
fn a_thread_whose_limits_are_unknown_or_cannot_be_given_is_not_resumed() {
    for agent in ["claude", "gemini"] {
        let sandbox = with_agent(agent);
        sandbox.ok(&format!("session upsert --role backend --provider {agent} --thread {THREAD}"));
        sandbox.run("notify test backend").exits(1).says(&format!("run `fairway setup {agent}`"));
        assert!(!sandbox.root.join("turns").exists());
    }
    let sandbox = launched("gemini", "");
    sandbox.write(".gemini/settings.json", r#"{"adminPolicyPaths": ["ours"]}"#);
    sandbox.run("notify test backend").exits(1).says("cannot be given beside");

    let sandbox = launched("codex", "");
    sandbox.shell(r"sed -i 's/net:\[/&9/' ~/.local/state/fairway/launches/*").ok();
    sandbox.run("notify test backend").exits(1).says("it ran in a container");
}

#[test]
fn a_retry_repeats_the_prompt_only_until_the_thread_has_kept_it() {
    for (agent, kept) in [("claude", r#"{"type":"assistant","error":"busy"}"#), ("codex", r#"{"type":"turn.failed"}"#)]
    {
        let sandbox = launched(agent, "");
        sandbox.approved("T-1");
        for printed in ["", kept, ""] {
            sandbox.write("outage", printed);
            sandbox.run("wait wake --send").exits(1);
        }
        std::fs::remove_file(sandbox.root.join("outage")).unwrap();
        sandbox.ok("wait wake --send").says("the model answered");
        let whole: Vec<_> = sandbox.read("turns").lines().map(|turn| turn.contains("< Review wait update")).collect();
        assert_eq!(whole, [true, true, false, false]);
    }
}
