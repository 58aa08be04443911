//! What each format becomes, however its file was saved or named.

use fairway_rules::wakes::due_wakes;
use fairway_store::{Reader, Scope};
use fairway_tests::{Sandbox, column};
use serde_json::{Value, json};

use crate::{SAMPLES, beside, sample, task, tasks};

/// Each task with what it holds. Only the samples' own times, which are all of one month, are shown.
fn described(sandbox: &Sandbox) -> String {
    let log = sandbox.ok("db export").stdout;
    let facts: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut tasks = tasks(sandbox);
    tasks.sort_by_key(|task| task["id"].to_string());
    let describe = |task: &Value| {
        let keys = "status kind priority sequence parent_id dependencies review_domains tags acceptance_checks notes";
        let given = keys.split(' ').filter(|key| !task[key].is_null() && task[key] != json!([]) && task[key] != "task");
        let times =
            ["created_at", "completed_at"].into_iter().filter(|key| task[key].to_string().starts_with("\"2026-03"));
        let fields = given.chain(times).map(|key| format!("  {key}: {}\n", task[key]));
        let own = facts.iter().filter(|fact| fact["subject"] == format!("task:{}", task["id"].as_str().unwrap()));
        let said =
            own.map(|fact| (&fact["event"]["type"], &fact["event"]["data"])).filter_map(|(kind, data)| {
                match kind.as_str()? {
                    "commented" => {
                        Some(format!("  comment by {} at {}: {}\n", data["author"], data["written_at"], data["text"]))
                    }
                    "status_changed" => Some(format!("  because: {}\n", data["reason"])),
                    _ => None,
                }
            });
        format!("{} {}\n{}", task["id"], task["title"], fields.chain(said).collect::<String>())
    };
    tasks.iter().map(describe).collect()
}

#[test]
fn each_format_arrives_whole_names_what_it_leaves_wakes_nobody_and_comes_only_once() {
    for name in SAMPLES {
        let sandbox = beside(name);
        let run = sandbox.ok(&format!("import {name}"));
        insta::assert_snapshot!(name, format!("{}{}\n{}", run.stdout, run.stderr, described(&sandbox)));
        let snapshot = Reader::open(sandbox.project()).unwrap().snapshot(Scope::Open, None).unwrap();
        assert_eq!(
            snapshot.world.subjects().flat_map(|subject| due_wakes(snapshot.view(), &subject)).count(),
            0,
            "{name}"
        );
        let facts = sandbox.facts();
        sandbox.ok(&format!("import {name}")).says("0 added, 0 updated").never_says("--replace");
        assert_eq!(sandbox.facts(), facts, "{name}");
        sandbox.ok("db check");
    }
}

#[test]
fn a_file_from_windows_or_from_a_pipe_reads_the_same() {
    for name in SAMPLES.into_iter().filter(|name| sample(name).is_file()) {
        let sandbox = beside(name);
        let saved = format!("\u{feff}{}", sandbox.read(name).replace('\n', "\r\n"));
        sandbox.write("saved", saved);
        sandbox.shell("fairway import - < saved").ok();
        sandbox.ok(&format!("import {name}")).says("0 added, 0 updated").never_says("--replace");
    }
}

#[test]
fn what_was_put_aside_is_not_handed_out_and_old_tasks_count_as_neither_idle_nor_just_landed() {
    let sandbox = beside("issues.jsonl");
    sandbox.ok("import issues.jsonl");
    assert_eq!(column(&sandbox.json("ready"), "id"), ["bike-a1.2"]);
    let idle = &sandbox.json("delivery report --since 7d")["idle"][0];
    assert_eq!(
        json!([idle["waiting_for"], idle["longest_seconds"].as_f64().unwrap_or(0.0) < 3600.0]),
        json!(["claim", true])
    );
    sandbox.ok("digest").says("Landed: nothing");
}

#[test]
fn a_folder_is_searched_for_its_backlog() {
    let sandbox = beside("backlog");
    sandbox.ok("import . --dry-run").says("4 tasks from Backlog.md");
    sandbox.ok("import backlog/tasks --dry-run").says("2 tasks from Backlog.md");
    sandbox.ok("import backlog/tasks/bike-001.md --dry-run").says("1 task from Backlog.md");
    sandbox.write(".beads/issues.jsonl", std::fs::read(sample("issues.jsonl")).unwrap());
    sandbox.write(".taskmaster/tasks/tasks.json", std::fs::read(sample("tasks.json")).unwrap());
    sandbox.run("import .").exits(1).says("holds several backlogs");
    sandbox.ok("import .beads --dry-run").says("from beads");
    sandbox.ok("import . --format taskmaster --dry-run").says("from Task Master");
    sandbox.run("import .fairway").exits(1).says("holds no backlog");
}

#[test]
fn older_and_narrower_exports_are_recognised() {
    let sandbox = Sandbox::new();
    for (content, expected) in [
        (r#"{"meta": {}, "tasks": [{"id": 1, "title": "One", "testStrategy": ""}]}"#, "TM-1"),
        (r#"[{"id": "a-1", "title": "One", "issue_type": "task"}]"#, "from beads"),
        (r#"[{"number": 7, "title": "One"}]"#, "the list lacks body,state,labels,comments,parent,blockedBy"),
        ("{\"number\": 7, \"title\": \"One\"}\n{\"number\": 8, \"title\": \"Two\"}", "2 tasks from GitHub"),
        (r#"[{"id": "A", "title": "One", "role": "ops", "number": 7}]"#, "would import 1 task: 1 added"),
        (r#"[{"number": 7, "title": "One", "closedAt": "0001-01-01T00:00:00Z"}]"#, "GH-7  add  One\nwould"),
        ("- id: A\n  title: One\n  notes: |\n    - [ ] a step\n", "would import 1 task: 1 added"),
    ] {
        sandbox.write("file", content);
        sandbox.ok("import file --dry-run").says(expected);
    }
}

#[test]
fn a_file_that_could_be_misread_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    for (name, content, cause) in [
        ("a.jsonl", "{\"id\":\"a\",\"title\":\"x\"}\n<<<<<<< HEAD\n", "line 2: it has a merge conflict"),
        (
            "a.jsonl",
            "{\"id\":\"a\",\"title\":\"x\"}\n{\"id\":\"b\",\"ti",
            "not valid JSON: EOF while parsing a string at line 2",
        ),
        ("a.json", "{\"master\": {\"tasks\": [{\"id\": 1, \"subtasks\": [],}]}}", "not valid JSON"),
        ("a.json", "[{\"number\": 1}]", "none of its tasks has a title"),
        ("a.csv", "id,title\n1,One\n\n2,\"Two\n3,Three\n", "line 4: a quote is opened and never closed"),
        ("a.csv", "title,status\nOne, or two,done\n", "line 2: it has 3 cells, under 2 headings"),
        ("a.csv", "Aufgabe,Stand\nEins,offen\n", "--column 'HEADING=title'"),
        ("a.csv", "Issue key,Issue Type,Status\nA-1,Task,Done\n", "no column is headed Title"),
        ("a.csv", "title,role\nOne,front end\n", "line 2"),
        ("a.md", "# Notes\n\n- One\n", "no list item with a tick box"),
        ("a.md", "---\nid: T-1\ntitle: One: two\nstatus: Done\n---\n", "line 3"),
        ("a.xlsx", "PK", "save the sheet as CSV"),
    ] {
        sandbox.write(name, content);
        sandbox.run(&format!("import {name}")).exits(1).says(name).says(cause);
    }
    assert_eq!(sandbox.facts(), 0);
    sandbox.all("add T-1 --title One\ndb export log.jsonl");
    sandbox.run("import log.jsonl").exits(1).says("fairway db import");
}

#[test]
fn the_habits_of_spreadsheets_and_trackers_change_nothing() {
    let expected =
        json!([["1003", "todo", null, []], ["7", "todo", "1003", []], ["8", "cancelled", null, ["1003", "7"]]]);
    for table in [
        "id,title,status,parent,blocked by\n1003,One,,,\n7,Two,,1003,\n8,Three,Won't do,,1003 7\n",
        "sep=;\nid;title;status;parent;blocked by\n1003.0;One;;;\n7.0;Two;;1.003;n/a\n8.0;Three;canceled;-;#1003, #7\n;Total;;;\n",
        "id,title,parent,blocks,Canceled\n1003,One,,8,\n7,Two,\"1,003\",8,\nid,title,parent,blocks,Canceled\n7,Two,,,\n8,Three,,,2026-03-01\n",
        "Key,Summary,Custom field (Role),Parent,Parent key,State,Blocked by\n1003,One,Head chef,,,,\n7,Two,,55,1003,,\n8,Three,,,,Duplicate,One; Two\n",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a.csv", table);
        sandbox.ok("import a.csv").says("3 added");
        let pick = |id| ["id", "status", "parent_id", "dependencies"].map(|key| task(&sandbox, id)[key].clone());
        assert_eq!(json!(["1003", "7", "8"].map(pick)), expected, "{table}");
    }
}

#[test]
fn a_table_in_another_language_is_explained_by_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "Nummer;Aufgabe;Name;Stand\n1;Eins;Kim;Erledigt\n2;Zwei;Lee;Offen\n");
    let columns = "--column Nummer=id --column aufgabe=title --column Stand=status";
    sandbox.ok(&format!("import a.csv {columns}")).says("the status \"Offen\" is unknown, so these are blocked");
    sandbox.ok(&format!("import a.csv {columns} --status erledigt=done --status Offen=todo")).says("2 updated");
    assert_eq!(json!([task(&sandbox, "1")["status"], task(&sandbox, "2")["status"]]), json!(["done", "todo"]));
    assert_eq!(task(&sandbox, "2")["notes"], "Name: Lee");
    sandbox.run("import a.csv --column Titel=title").exits(1).says("no column is headed \"Titel\"");
}

#[test]
fn a_strict_config_is_kept_to_and_what_does_not_fit_stays_in_sight() {
    let sandbox = beside("jira.csv");
    sandbox.configure(
        "roles = [{ name = 'web' }, { name = 'ops' }]
         fairway.task_id_pattern = '^T-[0-9]+$'
         states.allowed = ['todo', 'in_progress', 'blocked', 'done']
         task_kinds.allowed = ['task', 'Epic']
         task_priorities.levels = [{ rank = 1 }, { rank = 2 }]",
    );
    sandbox.run("import jira.csv --role design").exits(1).says("role \"design\" is not configured");
    sandbox
        .ok("import jira.csv --role web --review-domains ops")
        .says("BIKE-1 is T-")
        .says("became a tag: story, sub-task");
    let titled = |title: &str| tasks(&sandbox).into_iter().find(|task| task["title"] == title).unwrap();
    let (epic, child) = (titled("Rent bikes online"), titled("Take a deposit"));
    assert_eq!(
        json!([epic["kind"], epic["priority"], epic["role"], epic["review_domains"]]),
        json!(["Epic", 1, "web", ["ops"]])
    );
    assert_eq!(
        json!([child["parent_id"], child["priority"], child["tags"]]),
        json!([epic["id"], 2, ["kind:sub-task"]])
    );
    assert_eq!(json!([child["notes"], titled("Rent boats")["status"]]), json!(["Former id: BIKE-3", "blocked"]));
    sandbox.ok("import jira.csv").says("0 added, 0 updated");
}

#[test]
fn our_own_format_takes_common_spellings_and_flags_fill_its_gaps() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "b.yaml",
        "- {id: A, name: One, role: ops, type: bug, priority: high, state: closed, reviewers: [security], blocks: C}
- {id: B, title: Two, summary: Short, description: Long, labels: 'a, b', blockedBy: [A], acceptance_criteria: [Works]}
- {id: C, title: Three, comments: [First, {author: kim, text: Second}]}",
    );
    sandbox.ok("import b.yaml --state-once --role web --review-domains ops").never_says("warning");
    let pick = |id, keys: &str| keys.split(' ').map(|key| task(&sandbox, id)[key].clone()).collect::<Value>();
    assert_eq!(
        pick("A", "title role kind priority status review_domains"),
        json!(["One", "ops", "bug", 1, "done", ["security"]])
    );
    assert_eq!(
        pick("B", "notes tags dependencies acceptance_checks"),
        json!(["Long\n\nShort", ["a", "b"], ["A"], ["Works"]])
    );
    assert_eq!(pick("C", "role review_domains dependencies"), json!(["web", ["ops"], ["A"]]));
    sandbox.ok("task-detail C").says("by kim").says("First");
    sandbox.ok("import b.yaml --review-domains ops").says("3 unchanged");
    assert_eq!(column(&sandbox.json("ready"), "id"), ["B", "C"]);
}
