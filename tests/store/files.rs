//! Backlogs and configs as people save them: read as the clean file is, or refused with the line and the cause.

use std::path::Path;

use fairway_model::config::Config;
use fairway_tests::{Sandbox, column};
use serde_json::json;

use crate::rig::Rig;

const CONFIG: &str = r#"[states]
allowed = ["todo", "in_progress", "review", "done"]
[task_kinds]
allowed = ["task", "bug_fix"]
[gates]
require_evidence_before_done = true
[[roles]]
name = "backend"
[[roles]]
name = "ops"
[[review_profiles]]
name = "risky"
mode = "report_only"
match_tags = ["prod"]
required_review_domains = ["ops", "backend"]
[[monitors]]
name = "ci"
command = ["gh"]
pending = [8]
"#;

const BACKLOG: &str = "tasks:
  - id: \"7\"
    title: Café
    role: backend
    kind: bug_fix
    status: in_progress
    notes: |
      One
      Two
    acceptance_checks: [\"Fast, and right\"]
  - id: \"1.1\"
    title: Second
    role: backend
    dependencies: [\"7\"]
    review_domains: [ops]
    tags: [a, b]
";

#[test]
fn a_backlog_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.write("clean.yaml", BACKLOG);
    sandbox.ok("import clean.yaml --state-once");
    let tasks = sandbox.json("list");
    let first = tasks.as_array().unwrap().iter().find(|task| task["id"] == "7").unwrap();
    assert_eq!([&first["notes"], &first["acceptance_checks"]], [&json!("One\nTwo\n"), &json!(["Fast, and right"])]);

    let with = |from: &str, to: &str| {
        assert!(BACKLOG.contains(from), "{from}");
        BACKLOG.replace(from, to)
    };
    let as_json = serde_json::to_string_pretty(&tasks).unwrap();
    for variant in [
        format!("\u{feff}{BACKLOG}"),
        with("\n", "\r\n"),
        with("title: ", "title:\t"),
        with("bug_fix", "Bug-Fix")
            .replace("in_progress", "In Progress")
            .replace("backend", "BACKEND")
            .replace("[ops]", "[Ops]"),
        with("title:", "Title:").replace("review_domains", "Review-Domains").replace("tasks:", "Tasks:"),
        with("[ops]", "ops").replace("[a, b]", "a, b").replace("[\"Fast, and right\"]", "Fast, and right"),
        with("[\"7\"]", "7").replace("\"7\"", "7").replace("\"1.1\"", "1.1").replace("dependencies", "depends_on"),
        with("  - id: \"1.1\"", "  -\n  - {}\n  - {id: , title: '', tags: []}\n  - id: \"1.1\"")
            .replace("[a, b]", "[a, '', b, null]"),
        format!("---\n{}---\n", with("  - id: \"1.1\"", "---\n# more\n  - id: \"1.1\"")),
        format!("\u{feff}{}", as_json.replace("  ", "\t").replace('\n', "\r\n").replace('é', "\\u00e9")),
    ] {
        sandbox.write("variant.yaml", &variant);
        let summary = sandbox.json("import variant.yaml --state-once");
        assert_eq!(summary, json!({ "added": 0, "updated": 0, "unchanged": 2, "warnings": [] }), "{variant}");
    }
}

#[test]
fn what_looks_like_a_number_or_a_word_of_yaml_keeps_its_spelling() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "ids.yaml",
        r#"- {id: 007, title: no, role: on, review_domains: Reviewer}
- {id: 1.10, title: "\ud83d\ude80", role: ops, depends_on: 007, tags: no}
- {id: 1.1, title: 1e3, role: ops, depends_on: [1.10, 007], tags: 1_000}
- {id: 0x1F, title: 2026-03-02, role: ops, depends_on: 1.1, tags: [true, 0o7]}"#,
    );
    sandbox.ok("import ids.yaml");
    let tasks = sandbox.json("list");
    let mut read: Vec<_> = tasks
        .as_array()
        .unwrap()
        .iter()
        .map(|task| json!([task["id"], task["title"], task["dependencies"], task["tags"]]))
        .collect();
    read.sort_by_key(|task| task[0].as_str().map(str::to_owned));
    let expected = json!([
        ["007", "no", [], []],
        ["0x1F", "2026-03-02", ["1.1"], ["true", "0o7"]],
        ["1.1", "1e3", ["1.10", "007"], ["1_000"]],
        ["1.10", "🚀", ["007"], ["no"]],
    ]);
    assert_eq!(json!(read), expected);
    assert!(column(&tasks, "review_domains").contains(&r#"["reviewer"]"#.into()));
}

#[test]
fn a_backlog_that_could_be_misread_is_refused_with_its_line() {
    let sandbox = Sandbox::with_config(CONFIG);
    for (from, to, line, cause) in [
        ("[\"7\"]", "1.10", 11, "put quotes around it"),
        ("[\"7\"]", "0x7", 11, "put quotes around it"),
        ("    title: Second", "\ttitle: Second", 12, "tab"),
        ("    title: Second", "    title: Second\n    Title: Other", 11, "twice"),
        ("  - id: \"1.1\"", "    id: \"1.1\"", 11, "duplicate"),
        ("\"1.1\"", "7", 11, "twice, also at line 2"),
        ("  - id: \"1.1\"\n    title: Second\n", "  -\n", 12, "has no id"),
        ("kind: bug_fix", "kind: bugfox", 2, "did you mean bug_fix"),
        ("    tags: [a, b]", "    sequence: soon", 11, "sequence"),
        ("[\"Fast, and right\"]", "\n      - Speed: high", 11, "string"),
    ] {
        sandbox.write("bad.yaml", BACKLOG.replace(from, to));
        sandbox.run("import bad.yaml").exits(1).says(&format!("line {line}")).says(cause);
    }
    sandbox.write(
        "bad.yaml",
        BACKLOG.replace('é', "\0").bytes().map(|byte| if byte == 0 { 0xe9 } else { byte }).collect::<Vec<_>>(),
    );
    sandbox.run("import bad.yaml").exits(1).says("line 3").says("not UTF-8");
    sandbox.write("bad.yaml", format!("{BACKLOG}---\n{}", BACKLOG.replace("tasks:", "task:")));
    sandbox.run("import bad.yaml").exits(1).says("document 2: there is no top-level key `tasks`");
    assert_eq!(sandbox.facts(), 0);

    sandbox.write("odd.yaml", BACKLOG.replace("review_domains", "review_domain") + "epics:\n  - id: E-1\n");
    sandbox
        .ok("import odd.yaml")
        .says("line 11: the key \"review_domain\"")
        .says("did you mean review_domains")
        .says("\"epics\"");
    assert_eq!(column(&sandbox.json("list"), "review_domains"), ["[]", "[]"]);
    assert_eq!(sandbox.ids(), ["1.1", "7"]);
}

#[test]
fn a_config_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::empty();
    let read = |text: &str| {
        sandbox.configure(text);
        format!("{:?}", sandbox.project().config)
    };
    let clean = read(CONFIG);
    for (from, to) in [
        ("[states]", "\u{feff}[states]"),
        ("\n", "\r\n"),
        (" = ", "\t=\t"),
        ("report_only", "Report-Only"),
        ("\"in_progress\", \"review\"", "\"In-Progress\", \"REVIEW\""),
        ("[gates]\nrequire_evidence_before_done", "[Gates]\nRequire-Evidence-Before-Done"),
        ("[\"prod\"]", "\"prod\""),
        ("[\"ops\", \"backend\"]", "\"ops, backend,\""),
        ("[\"ops\", \"backend\"]", "[\"ops\", \"\", \"backend\"]"),
        ("[[monitors]]", "[[roles]]\n[[monitors]]\ninterval = \"\""),
        ("[\"ops\", \"backend\"]", "[\"OPS\", \"Backend\"]"),
        ("[task_kinds]", "[task_kinds]\ndefault = \"Task\""),
        ("[8]", "8"),
        ("[8]", "\"8\""),
    ] {
        assert!(CONFIG.contains(from), "{from}");
        assert_eq!(read(&CONFIG.replace(from, to)), clean, "{to}");
    }
}

#[test]
fn a_config_that_could_be_misread_is_refused_with_its_line() {
    for (from, to, line, cause) in [
        ("= true", "= \"yes\"", 6, "boolean"),
        ("report_only", "reporting", 13, "did you mean report_only"),
        ("name = \"ops\"", "name = \"ops\"\nName = \"other\"", 11, "twice"),
        ("name = \"ops\"", "name = \"backend\"", 10, "twice"),
        ("[\"gh\"]", "\"gh pr checks\"", 18, "sequence"),
        ("[[roles]]\nname = \"ops\"", "[roles]\nname = \"ops\"", 9, "duplicate"),
    ] {
        let error = Config::parse(&CONFIG.replace(from, to), Path::new("config.toml")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("config.toml:{line}:")) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_window_of_zero_or_less_turns_staleness_off() {
    for window in ["0", "0s", "-1h"] {
        let config = Config::parse(&format!("[coordinator]\nnotification_ack_timeout = \"{window}\""), Path::new(""));
        assert_eq!(config.unwrap().response_due(Default::default()), None);
    }
}

#[test]
fn a_kind_in_another_letter_case_does_not_slip_past_its_gate() {
    let sandbox = Sandbox::with_config(
        "[[workstream_profiles]]\nname = 'fixes'\ntask_kinds = 'bug'\ngates = [{ name = 'tested' }]",
    );
    sandbox.all("add T-1 --title Fix --role ops --kind Bug\nclaim T-1");
    sandbox.run("set-status T-1 done").exits(1).says("tested");
}
