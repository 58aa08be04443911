use fairway_model::config::Config;
use fairway_rules::failures::Classifier;
use fairway_tests::{Sandbox, Story, column, repository};
use serde_json::{Value, json};

use crate::{CONFIG, Operations};

const NONE: &str = "unclassified";

/// What real tools printed, the class that it belongs to, and whether the built-in rules find that.
const TOOL_OUTPUT: [(&str, &str, bool); 24] = [
    ("cargo-assertion", NONE, true),
    ("cargo-compile-error", NONE, true),
    ("cargo-no-linker", "setup_gate", false),
    ("cargo-no-subcommand", "setup_gate", true),
    ("cargo-package-dirty", "commit_boundary", true),
    ("curl-401", "provider_api", true),
    ("curl-429", "provider_api", true),
    ("curl-503", NONE, true),
    ("curl-refused", NONE, true),
    ("curl-upload-missing", "artifact_contract", false),
    ("git-conflict", NONE, true),
    ("git-merge-dirty", "commit_boundary", true),
    ("git-rebase-dirty", "commit_boundary", true),
    ("playwright-api-401", "provider_api", true),
    ("playwright-assertion", NONE, true),
    ("playwright-callback", "callback_missing", true),
    ("playwright-no-browser", "browser_surface", true),
    ("playwright-no-display", "browser_surface", true),
    ("pytest-assertion", NONE, true),
    ("pytest-file-missing", "artifact_contract", false),
    ("pytest-fixture-error", "setup_gate", true),
    ("pytest-http-403", "provider_api", true),
    ("pytest-import-error", "setup_gate", true),
    ("pytest-schema", "artifact_contract", true),
];

fn class(config: &str, text: &str) -> &'static str {
    let config = Config::parse(config, "config.toml".as_ref()).unwrap();
    Classifier::new(&config).classify(text).map_or(NONE, |(class, _)| class.as_str())
}

fn open(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json("audit failure-routing")["findings"], "finding_id")
}

fn fail(sandbox: &Sandbox, task: &str, notes: &str) {
    sandbox.ok(&format!("record evidence {task} --command-text './drill all' --result fail --notes '{notes}'"));
}

#[test]
fn what_real_tools_print_gets_its_class_or_none() {
    for (name, label, found) in TOOL_OUTPUT {
        let path = repository().join(format!("tests/operations/tool-output/{name}.txt"));
        assert_eq!(class("", &std::fs::read_to_string(path).unwrap()), if found { label } else { NONE }, "{name}");
    }
}

#[test]
fn rules_match_whole_words_on_one_line() {
    for (text, expected) in [
        ("artifact missing", "artifact_contract"),
        ("Schema mismatch in result.json", "artifact_contract"),
        ("provider 4xx", "provider_api"),
        ("provider returned 403", "provider_api"),
        ("unknown provider behavior", "provider_api"),
        ("browser launch failure", "browser_surface"),
        ("browser permission denied", "browser_surface"),
        ("setup gate failed", "setup_gate"),
        ("the \u{1b}[31mCALLBACK\u{1b}[0m is missing", "callback_missing"),
        ("redaction finding", "redaction_finding"),
        ("reviewed files uncommitted", "commit_boundary"),
        ("review handoff not delivered", "undelivered_handoff"),
        ("callbacks missing", NONE),
        ("callback\nmissing", NONE),
        ("HTTP 4031", NONE),
        ("took 403 ms", NONE),
        ("no secrets detected", NONE),
        ("test_missing_callback FAILED", NONE),
        ("✓ shows an error when the callback is missing", NONE),
    ] {
        assert_eq!(class("", text), expected, "{text}");
    }
}

#[test]
fn configured_rules_come_first() {
    let config = r#"failure_rules = [
        { class = "provider-api", words = ["token * expired"] },
        { class = "unclassified", words = ["our own 404"] },
    ]"#;
    assert_eq!(class(config, "The token has expired; callback missing"), "provider_api");
    assert_eq!(class(config, "our own 404 Not Found"), NONE);
    let empty = Config::parse("failure_rules = [{ class = 'setup_gate', words = ['*'] }]", "config.toml".as_ref());
    assert!(empty.unwrap_err().message.contains("config.toml:1"));
}

#[test]
fn repeats_are_grouped_and_only_a_pass_of_the_same_command_settles_them() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.all("add T-1 --title Work --role backend\nadd T-10 --title Work --role backend");
    fail(&sandbox, "T-1", "HTTP 401");
    sandbox.ok("record evidence T-1 --command-text './drill all' --result fail --notes 'setup gate' --failure-class provider_api");
    fail(&sandbox, "T-10", "it broke");
    let facts = sandbox.facts();
    let findings = sandbox.json("audit failure-routing")["findings"].clone();
    assert_eq!(column(&findings, "finding_id"), ["T-1/provider_api", "T-10/unclassified"]);
    assert_eq!(column(&findings, "occurrences"), ["2", "1"]);
    assert_eq!(findings[1]["recommended_follow_up"], Value::Null);
    sandbox.run("audit failure-routing --apply T-10/unclassified").exits(1).says("--failure-class");
    sandbox.run("audit failure-routing --apply T-10/setup_gate").exits(3);
    assert_eq!(sandbox.facts(), facts);

    sandbox.all("record evidence T-1 --command-text 'cargo fmt' --result pass\nset-status T-10 cancelled");
    assert_eq!(open(&sandbox), ["T-1/provider_api"]);
    sandbox.ok("record evidence T-1 --command-text './drill  all' --result pass");
    let settled = sandbox.json("audit failure-routing --all")["settled"].clone();
    assert_eq!(column(&settled, "settled_by"), ["superseded_by_pass", "source_task_terminal"]);
    sandbox.run("audit failure-routing --apply T-1/provider_api").exits(1).says("superseded_by_pass");
}

#[test]
fn a_finding_is_applied_once_even_in_a_race_and_its_follow_up_holds_live_runs() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.ok("add T-1 --title Work --role backend --review-domains ops");
    fail(&sandbox, "T-1", "HTTP 401");
    fail(&sandbox, "T-1", "setup gate failed");
    let racers: Vec<_> = (0..4).map(|_| sandbox.spawn("audit failure-routing --apply T-1/provider_api")).collect();
    let mut codes: Vec<_> = racers.into_iter().map(|racer| racer.finish().code).collect();
    codes.sort();
    assert_eq!(codes, [0, 4, 4, 4]);
    let task = sandbox.json("task-detail OPS-FIX-T-1")["task"].clone();
    assert_eq!((&task["kind"], &task["review_domains"]), (&json!("proof"), &json!(["ops"])));
    assert_eq!(open(&sandbox), ["T-1/setup_gate"]);
    assert_eq!(sandbox.json("audit failure-routing --apply T-1/setup_gate")["id"], "OPS-FIX-T-1-setup_gate");

    let holds = sandbox.json("live-window record T-1 --phase packet_ready")["holds"].to_string();
    assert!(holds.contains("follow-up OPS-FIX-T-1 has not been reviewed"), "{holds}");
    sandbox.all("record review OPS-FIX-T-1 --reviewer ops --verdict approve\nset-status OPS-FIX-T-1 done");
    sandbox.ok("live-window control-room").never_says("follow-up OPS-FIX-T-1 has");
    assert!(open(&sandbox).is_empty());
    fail(&sandbox, "T-1", "HTTP 401");
    assert_eq!(open(&sandbox), ["T-1/provider_api"], "the fix did not work");
}

#[test]
fn a_follow_up_added_by_hand_counts_unless_it_is_cancelled() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.ok("add T-1 --title Work --role backend");
    fail(&sandbox, "T-1", "callback missing");
    sandbox.ok("add UAT-BUG-T-10 --title Other --role backend");
    assert_eq!(open(&sandbox).len(), 1);
    sandbox.all("add UAT-BUG-T-1 --title Fix --role backend\nset-status UAT-BUG-T-1 done");
    assert!(open(&sandbox).is_empty());
    sandbox.ok("set-status UAT-BUG-T-1 cancelled --reopen");
    assert_eq!(open(&sandbox).len(), 1);
}

#[test]
fn a_follow_up_keeps_to_the_configured_ids_and_kinds() {
    let strict = "[fairway]\ntask_id_pattern = '^[A-Z]+-[0-9]+$'\n[task_kinds]\nallowed = ['task']";
    let sandbox = Sandbox::with_config(&format!("{CONFIG}{strict}"));
    sandbox.all("add T-007 --title Work --role backend\nadd T-008 --title Work --role backend");
    fail(&sandbox, "T-007", "HTTP 401");
    let task = sandbox.json("audit failure-routing --apply T-007/provider_api");
    assert_eq!((&task["id"], &task["kind"]), (&json!("T-009"), &json!("task")));
}

#[test]
fn facts_show_undelivered_handoffs_with_no_evidence() {
    let story = &mut Story::new(CONFIG);
    for task in ["FAILED", "SILENT", "TOLD"] {
        story.in_review(task, "ops");
    }
    story.add("UNASKED", "ops").claim("UNASKED").evidence("UNASKED", "lint", "skipped", "HTTP 401");
    story.notify("FAILED", "ops", "failed").notify("SILENT", "ops", "sent").notify("TOLD", "ops", "delivered");
    let at =
        |time| story.sandbox.json(&format!("audit failure-routing --at {}", Story::time(time)))["findings"].clone();
    assert_eq!(column(&at("10:59"), "finding_id"), ["FAILED/undelivered_handoff"]);
    assert_eq!(column(&at("11:00"), "task_id"), ["FAILED", "SILENT"]);

    story
        .sandbox
        .ok("record completion-handback UNASKED --to ops --next-action go --state notification_failed --reason down");
    assert!(open(&story.sandbox).contains(&"UNASKED/undelivered_handoff".into()));
}
