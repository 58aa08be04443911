//! Taking over a database of the Go Fairway.

use std::io::{BufRead, Write};
use std::process::Stdio;

use fairway_rules::wakes::due_wakes;
use fairway_store::{Reader, Scope};
use fairway_tests::{Run, Sandbox, column, require};
use serde_json::{Value, json};

use crate::crashes::kill_at_every_step;
use crate::rig::{DATABASE, Rig, add, fixture, names_in, on_sqlite};

const CONFIG: &str = r#"
roles = [{ name = "backend" }, { name = "ops" }, { name = "ui" }, { name = "security" }]
provider_targets = [{ domain = "coordinator", type = "notifier", target = "log" }]
external_notifiers = [{ name = "log", type = "log", mode = "send" }]
"#;

/// The statements that make the sample project as `version` stored it.
fn go_sql(version: u32) -> String {
    let all = ["go-schema.sql", "go-rows.sql"].map(|name| std::fs::read_to_string(fixture(name)).unwrap()).concat();
    let marked = all.split("/* ").skip(1).map(|statement| statement.split_once(" */").unwrap());
    let statements =
        marked.filter(|(since, _)| since.parse::<u32>().unwrap() <= version).map(|(_, statement)| statement);
    let statements: String = statements.collect();
    format!(
        "PRAGMA journal_mode = WAL; BEGIN; {statements} INSERT INTO schema_migrations VALUES ({version}, ''); COMMIT;\n"
    )
}

/// A project with `go.db` beside it, after `changes`.
fn beside_go(changes: &str) -> Option<Sandbox> {
    require("sqlite3")?;
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.sqlite("go.db", &(go_sql(18) + changes));
    Some(sandbox)
}

/// The facts of one type, as they are exported.
fn facts(sandbox: &Sandbox, kind: &str) -> Vec<Value> {
    let all = sandbox.export().lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    all.into_iter().filter(|fact| fact["event"]["type"] == kind).collect()
}

fn payloads(sandbox: &Sandbox, kind: &str) -> Value {
    facts(sandbox, kind).into_iter().map(|fact| fact["event"]["data"].clone()).collect()
}

fn task(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.json("list").as_array().unwrap().iter().find(|task| task["id"] == id).unwrap().clone()
}

fn pick(value: &Value, keys: &str) -> Value {
    keys.split(' ').map(|key| value[key].clone()).collect()
}

#[test]
fn tasks_arrive_in_the_state_that_they_had_and_the_source_is_untouched() {
    let Some(sandbox) = beside_go("") else { return };
    let source = std::fs::read(sandbox.root.join("go.db")).unwrap();
    let report = sandbox.json("db adopt go.db");
    assert_eq!(pick(&report, "project schema_version tasks"), json!(["shop", 18, 5]));
    assert_eq!(report["unused_rows"], json!({ "harness_observations": 1, "tracker_links": 2 }));
    assert!(std::fs::read(sandbox.root.join("go.db")).unwrap() == source);
    assert_eq!(names_in(&sandbox.root), [".fairway", "go.db"]);
    sandbox.ok("db check");

    let state = |id| pick(&task(&sandbox, id), "status owner claimant branch commit_sha completed_at");
    assert_eq!(state("T-1"), json!(["done", "backend", null, "basket", "aaa111", "2026-03-02T12:00:00Z"]));
    assert_eq!(state("T-2"), json!(["in_progress", "backend", "pay-agent", "payments", null, null]));
    assert_eq!(state("T-3"), json!(["in_progress", "ops", "kim@laptop", null, null, null]));
    assert_eq!(state("T-5"), json!(["done", "ui", null, null, "bbb222", "2026-01-15T00:00:00Z"]));
    assert_eq!(pick(&task(&sandbox, "T-2"), "parent_id dependencies notes"), json!(["T-1", ["T-1"], "Cards first"]));
    assert_eq!(task(&sandbox, "T-5")["notes"], "caf\u{fffd}");
}

#[test]
fn a_review_that_was_asked_for_again_is_waiting_in_its_second_round() {
    let Some(sandbox) = beside_go("") else { return };
    sandbox.ok("db adopt go.db");
    let waits = sandbox.json("review-waits list --task T-2 --at 2026-03-03T12:00:00Z");
    let row = |domain| {
        pick(
            waits.as_array().unwrap().iter().find(|row| row["domain"] == domain).unwrap(),
            "state round status verdict",
        )
    };
    assert_eq!(row("security"), json!(["pending", 2, "sent_awaiting_ack", null]));
    assert_eq!(row("ops"), json!(["resolved", 1, "review_recorded", "approve"]));
    sandbox.run("set-status T-2 done").exits(1).says("security");
    sandbox.all("record review T-2 --reviewer security --verdict approve\nset-status T-2 done");
}

#[test]
fn facts_hidden_in_text_get_their_types_and_cited_ids_resolve() {
    let Some(sandbox) = beside_go("") else { return };
    sandbox.ok("db adopt go.db");
    let seqs = |kind| facts(&sandbox, kind).iter().map(|fact| fact["seq"].clone()).collect::<Vec<_>>();
    let (handbacks, waits) = (seqs("handback"), seqs("wait_added"));
    assert_eq!(
        pick(&payloads(&sandbox, "handback")[0], "next_action completion_state evidence_paths"),
        json!(["Check the counts", "monitor-completed", ["counts.txt"]])
    );
    assert_eq!(
        pick(&payloads(&sandbox, "handback_superseded")[0], "handoff_id replacement_handoff_id"),
        json!(handbacks)
    );
    assert_eq!(
        column(&payloads(&sandbox, "notified"), "handoff_id"),
        [&handbacks[1], &seqs("handoff")[0]].map(Value::to_string)
    );
    assert_eq!(column(&payloads(&sandbox, "wait_added"), "condition"), ["manual", "ci_finished"]);
    assert_eq!(payloads(&sandbox, "wait_settled")[0]["wait_id"], format!("wait:{}", waits[1]));
    assert_eq!(column(&payloads(&sandbox, "wake"), "kind"), ["review_stale"]);
    assert_eq!(column(&payloads(&sandbox, "monitor_finished"), "result"), ["fail"]);
    assert_eq!(column(&payloads(&sandbox, "usage"), "total_tokens"), ["1200"]);
    assert_eq!(column(&payloads(&sandbox, "evidence"), "command_text"), ["make test"]);
    assert_eq!(facts(&sandbox, "advice").len(), 1);

    let phases = payloads(&sandbox, "window_phase");
    assert_eq!(pick(&phases[0], "phase next_action"), json!(["packet_ready", "read the packet"]));
    assert_eq!(
        pick(&phases[1], "next_owner next_action target_close_by"),
        json!(["db_admin", "run move_orders & report", "2026-03-03T15:00:00Z"])
    );
    assert!(!sandbox.export().contains("Never"));

    let mask =
        facts(&sandbox, "reviewed").into_iter().find(|fact| fact["event"]["data"]["reason"] == "Mask the card number");
    let sources = pick(
        &payloads(&sandbox, "memory")[0]["sources"],
        "source_checkpoint_ids source_evidence_ids source_review_ids",
    );
    assert_eq!(sources, json!([seqs("checkpoint"), seqs("evidence"), [mask.unwrap()["seq"]]]));
}

#[test]
fn old_news_stays_in_sight_and_wakes_nobody_while_new_news_does() {
    let Some(sandbox) = beside_go("") else { return };
    let due = || {
        let snapshot = Reader::open(sandbox.project()).unwrap().snapshot(Scope::Open, None).unwrap();
        let wakes = snapshot.world.subjects().flat_map(|subject| due_wakes(snapshot.view(), &subject));
        wakes.map(|wake| format!("{} {}", wake.subject, wake.kind())).collect::<Vec<_>>()
    };
    sandbox.ok("db adopt go.db");
    assert!(column(&sandbox.json("wait list --stale"), "wait_id").contains(&"T-2/security".into()));
    assert_eq!(due(), [""; 0]);
    sandbox.ok("record review T-2 --reviewer security --verdict changes");
    assert_eq!(due(), ["task:T-2 changes_requested"]);
}

#[test]
fn waits_that_were_left_open_on_finished_work_do_not_come_back() {
    let Some(sandbox) = beside_go("UPDATE task_checkpoints SET task_id = 'T-5' WHERE id = 62") else { return };
    sandbox.ok("db adopt go.db");
    assert!(!column(&sandbox.json("wait list"), "task_id").contains(&"T-5".into()));
    assert_eq!(column(&sandbox.json("wait list --task T-5 --all"), "state"), ["cancelled"]);
}

#[test]
fn a_built_in_profile_keeps_its_reviews_required_and_the_printed_config_reproduces_it() {
    let Some(sandbox) = beside_go("UPDATE task_definitions SET risk_level = 'reversible' WHERE id = 'T-2';") else {
        return;
    };
    let printed = sandbox.ok("db adopt go.db").says("reversible waived reviews on T-2").stdout;
    let domains = ["architecture", "governance", "ops", "security"];
    assert_eq!(task(&sandbox, "T-4")["review_domains"], json!(domains));
    assert_eq!(task(&sandbox, "T-5")["review_domains"], json!([]), "it was finished");
    sandbox.write("b.json", json!([{ "id": "T-4", "title": task(&sandbox, "T-4")["title"] }]).to_string());
    sandbox.ok("import b.json").says("T-4 (review_domains)");
    sandbox.ok("claim T-4");
    sandbox.run("set-status T-4 done").exits(1).says("governance");

    sandbox.configure(&(CONFIG.to_owned() + &printed[printed.find("[[review_profiles]]").unwrap()..]));
    sandbox.all("add NEW --title New --role backend --tag prod\nclaim NEW");
    assert_eq!(column(&sandbox.json("review-waits list --task NEW"), "domain"), domains);
}

#[test]
fn every_version_of_the_schema_is_read() {
    let Some(sandbox) = beside_go("") else { return };
    for version in 1..=18 {
        sandbox.sqlite(&format!("go-{version}.db"), &go_sql(version));
        let report = sandbox.json(&format!("db adopt go-{version}.db --dry-run"));
        assert_eq!(pick(&report, "schema_version tasks"), json!([version, 5]));
        assert_eq!(report["adopted_rows"].get("track_memory").is_some(), version >= 10);
    }
    assert_eq!(sandbox.facts(), 0);
}

#[test]
fn adopting_twice_duplicates_nothing() {
    let Some(sandbox) = beside_go("") else { return };
    sandbox.add("MINE");
    let runs = sandbox.together((0..3).map(|_| "db adopt go.db --json".into()));
    assert_eq!(runs.into_iter().filter(|run| run.clone().ok().json()["already_adopted"] == false).count(), 1);
    let log = sandbox.export();
    sandbox.sqlite("go.db", "UPDATE task_evidence SET notes = 'written later' WHERE id = 91");
    sandbox.run("db adopt go.db").exits(1).says("has changed since");
    assert_eq!((sandbox.export(), sandbox.ids().len()), (log, 6));
}

#[test]
fn damage_is_reported_by_table_and_row_and_nothing_is_adopted_unless_told() {
    let damage = "UPDATE task_reviews SET verdict = 'maybe' WHERE id = 73; UPDATE task_evidence SET created_at = 'soon' WHERE id = 91;
        UPDATE task_definitions SET dependencies = '[\"T-1' WHERE id = 'T-4'; DELETE FROM task_state WHERE task_id = 'T-5';
        UPDATE task_handoffs SET task_id = 'GONE' WHERE id = 81; ALTER TABLE task_definitions DROP tags; DROP TABLE track_memory;";
    let Some(sandbox) = beside_go(damage) else { return };
    let causes = [
        "task_reviews row 73: verdict",
        "task_evidence row 91: created_at",
        "task_definitions row 4: dependencies is not a JSON list",
        "task_definitions row 5: it has no row in task_state",
        "task_handoffs row 81: its task \"GONE\"",
        "task_notifications row 1: handoff_id is 81",
        "task_definitions: it lacks tags",
        "track_memory: version 10 made this table",
    ];
    causes.iter().fold(sandbox.run("db adopt go.db").exits(1), |run, cause| run.says(cause));
    assert_eq!(sandbox.facts(), 0);
    causes.iter().fold(sandbox.ok("db adopt go.db --skip-damaged"), |run, cause| run.says(cause));
    assert_eq!(sandbox.ids(), ["T-1", "T-2", "T-3", "T-5"]);
    sandbox.ok("db check");
}

#[test]
fn a_file_with_a_torn_page_or_of_another_kind_is_refused() {
    let Some(sandbox) = beside_go("") else { return };
    let page = sandbox.sqlite("go.db", "SELECT (rootpage - 1) * 4096 FROM sqlite_schema WHERE name = 'task_reviews'");
    let mut bytes = std::fs::read(sandbox.root.join("go.db")).unwrap();
    bytes[page.parse().unwrap()..][..4096].fill(0);
    sandbox.write("torn.db", bytes);
    sandbox.run("db adopt torn.db --skip-damaged").exits(1).says("task_reviews: unreadable after 0 rows");
    sandbox.ok("db backup ours.db");
    sandbox.run("db adopt ours.db").exits(1).says("not a database of the Go Fairway");
    sandbox.run("db adopt .fairway/config.toml").exits(1).says("not a database");
    sandbox.run("db adopt absent.db").exits(3);
}

#[test]
fn of_several_projects_one_must_be_named_and_a_loop_is_pointed_out() {
    let other = "INSERT INTO task_definitions (project_id, id, title, role, dependencies, created_at) VALUES
            ('blog', 'T-1', 'Write', 'ui', '[\"post/2\"]', '2026-01-01T00:00:00Z'), ('blog', 'post/2', 'Edit', 'ui', '[\"T-1\"]', '2026-01-01T00:00:00Z');
        INSERT INTO task_state (project_id, task_id, status, updated_at) SELECT project_id, id, 'todo', created_at FROM task_definitions WHERE project_id = 'blog';";
    let Some(sandbox) = beside_go(other) else { return };
    sandbox.run("db adopt go.db").exits(3).says("--project with one of: blog, shop");
    sandbox.ok("db adopt go.db --project blog").says("T-1 -> post-2 -> T-1").says("\"post/2\" is now post-2");
    assert_eq!(sandbox.ids(), ["T-1", "post-2"]);
    sandbox.run("db adopt go.db --project shop").exits(1).says("has a task T-1 already");
}

#[test]
fn a_killed_adoption_leaves_all_of_it_or_none() {
    let Some(sandbox) = require("strace").and_then(|_| beside_go("")) else { return };
    sandbox.ok("db export empty.jsonl");
    let all = sandbox.json("db adopt go.db --dry-run")["facts"].as_i64().unwrap();
    let prepare = |_| {
        sandbox.ok("db import empty.jsonl --force");
        "db adopt go.db".into()
    };
    kill_at_every_step(&sandbox, prepare, |_, acknowledged| {
        assert!([all, all * i64::from(acknowledged)].contains(&sandbox.facts()))
    });
}

#[test]
fn a_go_database_at_our_path_is_never_altered_and_is_kept_beside_the_new_one() {
    let Some(sqlite3) = require("sqlite3") else { return };
    let sandbox = Sandbox::empty();
    sandbox.configure(CONFIG);
    // Killed, as the Go Fairway's dashboard may be, it leaves every row in the write-ahead log.
    let mut go = sandbox.program(sqlite3).arg(DATABASE).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(go.stdin.as_mut().unwrap(), "{}SELECT 'written';", go_sql(18)).unwrap();
    assert!(std::io::BufReader::new(go.stdout.take().unwrap()).lines().any(|line| line.unwrap() == "written"));
    go.kill().and_then(|()| go.wait()).unwrap();
    let contents =
        |name: &str| ["", "-wal"].map(|suffix| std::fs::read(sandbox.root.join(format!("{name}{suffix}"))).unwrap());
    let original = contents(DATABASE);

    sandbox.all("init --db other.db\ndb backup saved.db --db other.db");
    for line in [
        "list",
        "init",
        &add("T-9"),
        "db check --rebuild",
        "db restore saved.db --force",
        "list --db .fairway/state.db",
    ] {
        sandbox.run(line).exits(1).says("fairway db adopt");
    }
    sandbox.ok("db adopt .fairway/state.db --dry-run").says("would adopt shop: 5 tasks");
    assert!(contents(DATABASE) == original);

    sandbox.ok("db adopt .fairway/state.db").says("state.db.go");
    assert!(contents(".fairway/state.db.go") == original);
    for again in [DATABASE, ".fairway/state.db.go"] {
        sandbox.ok(&format!("db adopt {again}")).says("was adopted before");
    }
    assert_eq!(sandbox.ids().len(), 5);
    sandbox.ok("db check");
}

#[test]
fn the_original_outlasts_git_clean() {
    let (Some(_), Some(_)) = (require("sqlite3"), require("git")) else { return };
    let sandbox = Sandbox::empty();
    sandbox.configure(CONFIG);
    sandbox.shell("git init -q; git add -A; git commit -qm start").ok();
    sandbox.sqlite(DATABASE, &go_sql(18));
    let adopt = "cp .fairway/state.db ../original; fairway db adopt .fairway/state.db";
    sandbox.shell(&format!("{adopt}; git clean -fdxq; cmp ../original .fairway/backups/*-go.db")).ok();
}

#[test]
fn a_retry_budget_still_limits_and_one_that_does_not_decode_is_reported() {
    let row = |(id, task, fields): (u32, &str, &str)| {
        format!(
            "INSERT INTO task_checkpoints (project_id, id, task_id, state, summary, created_at)
            SELECT project_id, {id}, '{task}', 'awaiting_input', 'live-window-retry-budget {fields}', created_at
            FROM task_checkpoints WHERE id = 62;"
        )
    };
    let rows = [
        (90, "T-2", "meaningful_failures=2 coordination_failures=1 budget=2 reset_task=T-1 reset_reason=a+new+cause"),
        (91, "T-2", "meaningful_failures=4 coordination_failures=1 budget=2 reset_task=T-1 reset_reason=a+new+cause"),
        (92, "T-3", "spent=2"),
        (93, "T-4", "meaningful_failures=3 budget=3 reset_task=T-1 reset_reason=why"),
        (94, "T-4", "meaningful_failures=4 budget=3"),
    ];
    let Some(sandbox) = beside_go(&rows.map(row).concat()) else { return };
    sandbox.ok("db adopt go.db").says("fairway live-window retry-budget record T-3");
    let budgets = sandbox.json("live-window retry-budget status --all");
    assert_eq!(column(&budgets, "task_id"), ["T-2", "T-4"]);
    assert_eq!(pick(&budgets[1], "spent exhausted reset_task"), json!([4, true, null]));
    let budget = &budgets[0];
    assert_eq!(json!([budget["spent"], budget["exhausted"], budget["reset_reason"]]), json!([2, true, "a new cause"]));
}

/// Adopts the sample with one more task, `T-9`, which `backend` has claimed.
fn with_task(domains: &str, state: &str, more: &str) -> Option<(Sandbox, Run)> {
    let sandbox = beside_go(&format!(
        "INSERT INTO task_definitions (id, title, role, review_domains, created_at) VALUES ('T-9', 'Nine', 'backend', '{domains}', '2026-03-05T09:00:00Z');
         INSERT INTO task_state (task_id, status, owner, claimant, updated_at) VALUES ('T-9', 'in_progress', 'backend', 'agent', '2026-03-05T12:00:00Z');
         INSERT INTO task_state_history (task_id, from_status, to_status, to_owner, actor, at) VALUES ('T-9', 'todo', 'in_progress', 'backend', 'agent', '2026-03-05T10:00:00Z');
         UPDATE task_state SET {state} WHERE task_id = 'T-9'; {more}"
    ))?;
    let report = sandbox.ok("db adopt go.db");
    Some((sandbox, report))
}

fn verdict(reviewer: &str, verdict: &str) -> String {
    format!(
        "INSERT INTO task_reviews (task_id, reviewer, verdict, created_at) VALUES ('T-9', '{reviewer}', '{verdict}', '2026-03-05T11:00:00Z');"
    )
}

#[test]
fn an_objection_still_blocks_when_the_task_does_not_name_its_reviewer() {
    let state = "review_required = 1, review_status = 'changes_requested', reviewer = 'ui'";
    let Some((sandbox, _)) = with_task("[]", state, &verdict("ui", "changes")) else { return };
    assert_eq!(
        pick(&sandbox.json("review-waits list --task T-9")[0], "domain verdict blocking"),
        json!(["ui", "changes", true])
    );
    sandbox.run("merge-ready T-9").exits(1);
}

#[test]
fn a_request_stays_open_when_another_domain_has_answered() {
    let state = "review_required = 1, review_status = 'approved', reviewer = 'ops'";
    let Some((sandbox, report)) = with_task(r#"["ops","security"]"#, state, &verdict("ops", "approve")) else { return };
    report.says("a verdict hid who was asked");
    let waits = sandbox.json("review-waits list --task T-9");
    assert_eq!(column(&waits, "state"), ["resolved", "stale"]);
}

#[test]
fn a_push_intent_is_no_passing_check_and_a_changed_role_moves_the_owner() {
    let more = "UPDATE task_definitions SET role = 'ui' WHERE id = 'T-9';
        INSERT INTO task_evidence (task_id, command_text, result, artifact_type, created_at) VALUES ('T-9', 'git push', 'pass', 'push-intent', '2026-03-05T11:00:00Z');";
    let Some((sandbox, report)) = with_task("[]", "owner = 'ui'", more) else { return };
    report.says("that pass was no check");
    assert_eq!(column(&sandbox.json("task-detail T-9")["evidence"], "result"), ["skipped"]);
    assert_eq!(pick(&task(&sandbox, "T-9"), "status owner claimant"), json!(["in_progress", "ui", "agent"]));
}

#[test]
fn its_scripts_run_or_are_told_what_does_the_job_here() {
    let sandbox = Sandbox::new();
    sandbox.all(
        "add T-1 --title Watch --role ops/watch
         add T-2 --title Later --role ops --dependencies T-1",
    );
    assert_eq!(column(&sandbox.json("list --status todo --ready"), "role"), ["ops/watch"]);
    assert_eq!(sandbox.json("list --status blocked --ready"), json!([]));
    sandbox.all(
        "--as ops/watch session upsert --id watching
         --as ops/watch claim T-1
         checkpoint record T-1 --summary Watching --owner ops/watch
         watcher start W-1 --task T-1 --owner ops/watch
         record handoff T-1 --to ops/watch --payload Look",
    );
    for (line, ours) in [
        ("--as ops work start T-1 --summary Begun", "fairway claim ID"),
        ("work verify T-1", "fairway check ID"),
        ("work close T-1 --json", "fairway merge-ready ID"),
        ("wait resolve --task T-1", "fairway wait ack"),
        ("route review-preflight", "fairway coordinator preflight"),
        ("--db work tracker import jira", "fairway import FILE"),
        ("dashboard start --pid-file pid", "runs in the foreground"),
        ("release verify --version v1", "there is none like it here"),
    ] {
        sandbox.run(line).exits(2).says("a command of the Go Fairway").says(ours);
    }
}

const GO_COMMANDS: &str = "add, adoption artifact, advisory adapters, advisory validate, agent-contract, agent-guide, \
    assurance, audit ci-learning, audit docs-backlog, audit export, audit notifications, audit verify, audit work-coverage, \
    automation candidates, batch create, binary install, checkpoint record, checkpoint stale, checkpoint status, claim, \
    completion-handback-report, config validate, contract agent-output, control, coordinator plan, coordinator preflight, \
    coordinator status, coordinator tick, dashboard restart, dashboard start, dashboard status, dashboard stop, db backup, \
    db compat, db export, db migrate, db rehearsal, decision record, delivery report, delivery resources, dispatch-plan, \
    doctor, explain, git-check, harness, health-report, import, init, knowledge, lane start, list, live-window control-room, \
    live-window record, live-window retry-budget, live-window status, memory append, memory disposition, memory history, \
    memory packet, memory reconcile, memory show, memory stale, memory update, merge-ready, notify dry-run, notify notifiers, \
    notify send, packet architecture-map, packet boundary-guard, packet bugfix, packet context, packet release-run, \
    packet retry, packet rules, packet template, packet vertical-slice, packet watcher, parity artifact, preflight, projects, \
    provenance, prune-stale, quality-record, readiness report, ready, recipe list, reconcile active, record commit, \
    record completion-handback, record completion-handback-supersede, record evidence, record friction, record guard-report, \
    record handoff, record notification, record outcome, record push-intent, record review, record usage, register, \
    regression-pack list, release verify, review checkout, review-policy report, review-waits list, review-waits wake, \
    rough-edge, route review, route review-preflight, rules match, security, server, session end, session launch, \
    session reconcile, session status, session upsert, set-status, spawn, status-report, task-detail, timing-report, \
    tracker link, tree, tui, unregister, update, usage cost-report, usage report, version, wait ack, wait add, wait list, \
    wait resolve, wait tick, wait wake, watcher finish, watcher start, watcher status, work close, work start, work status, \
    work verify, workflow check, worktree setup";

#[test]
fn each_of_its_commands_is_here_or_names_one_that_is_or_says_that_there_is_none() {
    let (sandbox, mut named) = (Sandbox::empty(), std::collections::BTreeSet::new());
    for command in GO_COMMANDS.split(", ") {
        let run = sandbox.run(&format!("{command} --help"));
        if run.code != 0 {
            let run = run.exits(2).says("a command of the Go Fairway").says("hint: ");
            named.extend(run.stderr.split('`').filter_map(|quoted| Some(quoted.strip_prefix("fairway ")?.to_owned())));
        }
    }
    assert!(named.len() > 20);
    for ours in named {
        sandbox.ok(&format!(
            "{} --help",
            ours.replace("STATE", "archived").replace("AGENT", "codex").replace("-- COMMAND", "")
        ));
    }
}

#[test]
fn adopting_in_a_repo_leaves_nothing_for_git_to_stage_or_clean() {
    let Some(_) = on_sqlite(&["git", "sqlite3"]) else { return };
    let sandbox = Sandbox::empty();
    sandbox.configure(CONFIG);
    sandbox.write(".fairway/.gitignore", "state.db\nstate.db-*\n");
    sandbox.sqlite(DATABASE, &go_sql(18));
    sandbox.shell(&format!("git init -q; fairway db adopt {DATABASE}; git add -A; git clean -qfdx")).ok();
    assert_eq!(sandbox.shell("git ls-files").stdout, ".fairway/.gitignore\n.fairway/config.toml\n");
    assert_eq!(sandbox.ids().len(), 5);
}
