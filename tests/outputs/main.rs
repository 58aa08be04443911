//! Whole output of the real binaries: each script is played in a git repository, and its transcript is a snapshot.
//!
//! After a change that is meant, run with `INSTA_UPDATE=always` and read the diff.

use fairway_model::Event;
use fairway_rules::wakes::news_of;
use fairway_store::{Reader, Scope};
use fairway_tests::Sandbox;

/// What differs from one run to the next.
const VARYING: [(&str, &str); 8] = [
    (r"\(for \d+[smhd]\)", "(for [a while])"),
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[time]"),
    (r"\b\d+[smhd] ago *|\bin \d+[smhd]\b *", "[when] "),
    (r#"/[^\s"]*/fairway-\d+"#, "[scratch]"),
    (r"tester@[\w.-]+", "tester@[host]"),
    (r"\b[0-9a-f]{32}\b", "[signature]"),
    (r#"("\w+_seconds": ?)[\d.e-]+"#, "$1[seconds]"),
    (r#"("host": ?)"[^"]+""#, "$1[host]"),
];

/// Each line is a shell command. One that starts with `+` is run twice: as it is, and with `--json`.
fn transcript(sandbox: &Sandbox, script: &str) -> String {
    let commands = script.lines().filter(|line| !line.is_empty()).flat_map(|line| match line.strip_prefix("+ ") {
        Some(command) => vec![command.to_owned(), format!("{command} --json")],
        None => vec![line.to_owned()],
    });
    let play = |command: String| {
        let run = sandbox.shell(&command);
        let stderr: String = run.stderr.lines().map(|line| format!("[stderr] {line}\n")).collect();
        let exit = if run.code == 0 { String::new() } else { format!("[exit {}]\n", run.code) };
        format!("$ {command}\n{}{stderr}{exit}\n", run.stdout)
    };
    commands.map(play).collect()
}

/// A key that changed its spelling would wake everyone again for old news.
fn news_keys(sandbox: &Sandbox) -> String {
    let mut reader = Reader::open(sandbox.project()).unwrap();
    let mut lines = String::new();
    for fact in reader.facts_after(None, 0, i64::MAX).unwrap() {
        match &fact.event {
            Event::Wake(wake) => lines += &format!("told {}: {}\n", wake.recipient, serde_json::json!(wake.keys)),
            Event::WaitSettled(settled) => lines += &format!("{}: {}\n", settled.how, serde_json::json!(settled.keys)),
            _ => {}
        }
    }
    let mut snapshot = reader.snapshot(Scope::All, None).unwrap();
    snapshot.now = snapshot.now + "30d".parse().unwrap();
    for subject in snapshot.world.subjects() {
        for news in news_of(snapshot.view(), &subject) {
            lines += &format!("in a month, {}: {}\n", news.kind, news.key);
        }
    }
    lines
}

fn check(name: &str, script: &str) {
    let mut sandbox = Sandbox::empty();
    sandbox.set("GIT_AUTHOR_DATE", "2026-03-02T09:00:00Z").set("GIT_COMMITTER_DATE", "2026-03-02T09:00:00Z");
    sandbox.shell("git init -qb main; echo hello > app.txt; git add .; git commit -qm start; fairway init").ok();
    sandbox.configure(include_str!("scripts/config.toml"));
    sandbox.shell("git add .fairway/config.toml; git commit -qm config").ok();
    insta::with_settings!({ filters => VARYING, omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, transcript(&sandbox, script));
        insta::assert_snapshot!(format!("{name}-keys"), news_keys(&sandbox));
    });
}

#[test]
fn a_review_from_claim_to_close() {
    check("review", include_str!("scripts/review.txt"));
}

#[test]
fn waits_sessions_and_memory() {
    check("waits", include_str!("scripts/waits.txt"));
}

#[test]
fn live_operations_failures_and_advice() {
    check("operations", include_str!("scripts/operations.txt"));
}

#[test]
fn gates_from_a_red_check_to_the_trunk() {
    check("gates", include_str!("scripts/gates.txt"));
}

#[test]
fn agents_that_are_idle_out_of_usage_or_at_a_prompt() {
    check("agents", include_str!("scripts/agents.txt"));
}

#[test]
fn packets_and_comments_through_three_rounds_and_two_rebases() {
    check("comments", include_str!("scripts/comments.txt"));
}

#[test]
fn planning_and_replanning_a_feature() {
    check("planning", include_str!("scripts/planning.txt"));
}
