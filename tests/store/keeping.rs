//! Backing up, restoring, exporting, importing and checking.

use std::sync::atomic::{AtomicBool, Ordering};

use fairway_append::Writer;
use fairway_commands::shares::{create_share, revoke_share};
use fairway_model::Span;
use fairway_store::Reader;
use fairway_tests::{Sandbox, column};

use crate::rig::{DATABASE, Rig, add, backlog, fixture, names_in, on_sqlite, sandbox_with};

fn with_history() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add("T-1");
    sandbox.all(
        "add t-2 --title 'Ünïcode \"quoted\" \u{2028}' --role ops --dependencies T-1 --request-id second
         FAIRWAY_SESSION_ID=s1 claim T-1
         route review T-1 --commit abc123
         memory update --track main --task T-1 --decision 'Keep it small'
         mute --for 1h",
    );
    sandbox
}

fn views(sandbox: &Sandbox, flags: &str) -> Vec<serde_json::Value> {
    let lines = [
        "list",
        "review-waits list --at 2100-01-01",
        "task-detail T-1 --at 2100-01-01",
        "session status --all",
        "ready",
    ];
    lines.map(|line| sandbox.json(&format!("{line} {flags}"))).into()
}

#[test]
fn backups_taken_beside_writers_are_whole() {
    let (sandbox, done) = (&Sandbox::new(), &AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for round in (0..200).take_while(|_| !done.load(Ordering::Relaxed)) {
                sandbox.write("backlog.yaml", backlog(&format!("R{round}"), 10));
                sandbox.ok("import backlog.yaml");
            }
        });
        let taken = (0..6)
            .map(|number| (sandbox.facts(), sandbox.run(&format!("db backup {number}.db --json"))))
            .collect::<Vec<_>>();
        done.store(true, Ordering::Relaxed);
        for (number, (acknowledged, run)) in taken.into_iter().enumerate() {
            let facts = run.ok().json()["facts"].as_i64().unwrap();
            assert!(facts >= acknowledged && facts % 10 == 0, "{facts} facts after {acknowledged}");
            assert_eq!(sandbox.json(&format!("db check --db {number}.db"))["facts"], facts);
        }
    });
}

#[test]
fn a_backup_and_an_export_each_carry_the_project_to_a_file_and_back() {
    let sandbox = with_history();
    let (log, before) = (sandbox.export(), views(&sandbox, ""));
    sandbox.shell("fairway db export | fairway db import - --db piped.db").ok();
    sandbox.all("db backup saved.db\ndb restore saved.db --db restored.db");
    for file in ["piped.db", "restored.db", "saved.db"] {
        assert_eq!(views(&sandbox, &format!("--db {file}")), before);
    }
    for back in ["db export --db piped.db | fairway db import - --force", "db restore saved.db --force"] {
        sandbox.add("LATER");
        sandbox.shell(&format!("fairway {back}")).ok();
        assert_eq!((sandbox.export(), views(&sandbox, "")), (log.clone(), before.clone()));
        sandbox.ok("db check");
    }
    sandbox
        .ok("add t-2 --title 'Ünïcode \"quoted\" \u{2028}' --role ops --dependencies T-1 --request-id second")
        .says("recorded before");
}

#[test]
fn nothing_is_overwritten_unless_told_and_what_is_replaced_is_kept() {
    let sandbox = with_history();
    sandbox.all("db backup saved.db\ndb export saved.jsonl");
    sandbox.add("LATER");
    let log = sandbox.export();
    for line in ["db backup saved.db", "db export saved.jsonl", "db restore saved.db", "db import saved.jsonl"] {
        sandbox.run(line).exits(1).says("--force");
    }
    assert!(!sandbox.read("saved.jsonl").contains("LATER"));
    assert_eq!((sandbox.export(), sandbox.backups().len()), (log.clone(), 0));

    let previous = sandbox.json("db restore saved.db --force")["previous"].as_str().unwrap().to_owned();
    assert_eq!(sandbox.ids(), ["T-1", "t-2"]);
    assert_eq!(sandbox.ok(&format!("db export --db {previous}")).stdout, log);
}

#[test]
fn the_database_itself_is_neither_a_destination_nor_a_source() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    sandbox.add("T-1");
    std::os::unix::fs::symlink(DATABASE, sandbox.root.join("link.db")).unwrap();
    for verb in ["backup", "export", "restore"] {
        for file in [DATABASE, "link.db"] {
            sandbox.run(&format!("db {verb} {file} --force")).exits(1).says("is the database itself");
        }
    }
    assert_eq!(sandbox.ids(), ["T-1"]);
}

#[test]
fn a_restore_refuses_what_is_not_a_sound_backup() {
    let Some(sandbox) = sandbox_with(&["sqlite3"]) else { return };
    ["T-1", "T-2", "T-3"].iter().for_each(|id| sandbox.add(id));
    sandbox.ok("db backup gap.db");
    let bytes = std::fs::read(sandbox.root.join("gap.db")).unwrap();
    sandbox.write("cut.db", &bytes[..bytes.len() / 2]);
    sandbox.write("empty.db", "");
    sandbox.write("text.db", "Notes, and no database. ".repeat(50));
    sandbox.sqlite("gap.db", "DELETE FROM facts WHERE seq = 2");
    sandbox.sqlite("go.db", &std::fs::read_to_string(fixture("go-schema.sql")).unwrap());
    for (file, cause) in [
        ("cut.db", "malformed"),
        ("empty.db", "not a Fairway backup"),
        ("text.db", "not a database"),
        ("gap.db", "lacks the facts from 2 to 2"),
        ("go.db", "db adopt"),
    ] {
        sandbox.run(&format!("db restore {file} --force")).exits(1).says(cause);
    }
    sandbox.run("db restore absent.db --force").exits(3);
    assert_eq!((sandbox.ids().len(), sandbox.backups().len()), (3, 0));
}

#[test]
fn a_restore_does_not_bring_a_revoked_link_back() {
    let sandbox = Sandbox::new();
    sandbox.add("T-1");
    let mut writer = Writer::open(sandbox.project(), Default::default()).unwrap();
    let link = create_share(&mut writer, None, None, None, Span::hours(1)).unwrap();
    sandbox.ok("db backup saved.db");
    revoke_share(&mut writer, &link.share.id).unwrap();
    sandbox.ok("db restore saved.db --force");
    let shares = writer.shares().unwrap();
    assert!(matches!(shares.as_slice(), [(_, share)] if share.revoked_at.is_some()));

    let kept = create_share(&mut writer, None, None, None, Span::hours(1)).unwrap();
    sandbox.all("db backup both.db\ndb restore both.db --force");
    assert!(writer.shares().unwrap().iter().any(|(_, share)| *share == kept.share));
    // A damaged file no longer says what was revoked.
    sandbox.write("damaged.db", "x".repeat(4096));
    sandbox.ok("db restore both.db --force --db damaged.db");
    let restored = sandbox.json("share list --db damaged.db");
    assert!([0, 1].iter().all(|place| restored[place]["revoked_at"].is_string()), "{restored}");
}

#[test]
fn an_import_names_the_line_that_is_wrong_and_changes_nothing() {
    let sandbox = with_history();
    let log = sandbox.export();
    let lines: Vec<_> = log.lines().collect();
    let without = |line: usize| [&lines[..line - 1], &lines[line..]].concat().join("\n");
    for (text, cause) in [
        (without(lines.len()), "promises"),
        (without(3), "bad.jsonl:3: this is fact 3, where 2 is due"),
        (log[..log.len() - 9].into(), &format!("bad.jsonl:{}: this is not a fact", lines.len())),
        (log.repeat(2), "a second export starts here"),
        (log.replacen("\"notes\"", "\"nots\"", 1), "bad.jsonl:2: a fact has no key"),
        (log.replacen("\"defined\"", "\"dreamed\"", 1), "bad.jsonl:2"),
        (log.replacen("\"task:T-1\"", "\"task:T-9\"", 1), "which no earlier fact defines"),
        (log.replacen("\"fairway_export\":1", "\"fairway_export\":2", 1), "needs a newer Fairway"),
        (backlog("T", 2), "bad.jsonl:1"),
        (String::new(), "it is empty"),
    ] {
        sandbox.write("bad.jsonl", text);
        sandbox.run("db import bad.jsonl --force").exits(1).says(cause);
    }
    assert_eq!((sandbox.export(), sandbox.backups().len()), (log.clone(), 0));

    for text in [format!("\u{feff}{}\r\n", log.replace('\n', "\r\n\r\n")), without(1)] {
        sandbox.write("saved.jsonl", text);
        sandbox.ok("db import saved.jsonl --force");
        assert_eq!(sandbox.export(), log);
    }
}

#[test]
fn an_export_stops_quietly_when_its_reader_has_had_enough() {
    let sandbox = Sandbox::new();
    sandbox.write("backlog.yaml", backlog("T", 1000));
    sandbox.ok("import backlog.yaml");
    let run = sandbox.shell("fairway db export | head -1").ok();
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("{\"fairway_export\":1,\"facts\":1000}\n", ""));
}

#[test]
fn a_check_finds_wrong_derived_rows_and_a_rebuild_mends_them_from_the_facts() {
    if fairway_tests::require("sqlite3").is_none() {
        return;
    }
    let sandbox = with_history();
    let (log, before) = (sandbox.export(), views(&sandbox, ""));
    for fault in [
        "UPDATE subjects SET status = 'done' WHERE subject = 'task:T-1'",
        "DELETE FROM subjects",
        "DELETE FROM links WHERE kind = 'dependency'",
        "INSERT INTO subjects VALUES ('task:GHOST', 0, 0, 'todo', 0, '{}')",
    ] {
        sandbox.sql(fault);
        sandbox.run("db check").exits(1).says("disagree with its facts").says("db check --rebuild");
        sandbox.ok("db check --rebuild").says("rebuilt");
        sandbox.ok("db check");
        assert_eq!((sandbox.export(), views(&sandbox, "")), (log.clone(), before.clone()));
    }
}

#[test]
fn a_check_finds_a_log_that_was_tampered_with() {
    for (fault, cause) in [
        ("DELETE FROM facts WHERE seq = 2", "lacks the facts from 2 to 2"),
        ("DELETE FROM facts WHERE seq = 3", "a request recorded fact 3"),
        ("UPDATE facts SET body = '{' WHERE seq = 1", "fact 1 is unreadable"),
        ("UPDATE facts SET at = 5 WHERE seq = 2", "fact 2 disagrees"),
    ] {
        let Some(sandbox) = sandbox_with(&["sqlite3"]) else { return };
        sandbox.all(&format!("{}\n{}\n{} --request-id last", add("T-1"), add("T-2"), add("T-3")));
        sandbox.sql(fault);
        sandbox.run("db check").exits(1).says(cause);
        sandbox.run("db check --rebuild").exits(1);
        assert_eq!(sandbox.ids().len(), 3, "a rebuild from a damaged log would lose what is left");
    }
}

#[test]
fn tasks_come_in_one_order_on_both_engines() {
    let sandbox = Sandbox::new();
    let ids = ["B-1", "B.2", "B_0", "a-10", "a-2"];
    ids.iter().rev().for_each(|id| sandbox.add(id));
    let records = Reader::open(sandbox.project()).unwrap().task_records(&Default::default()).unwrap();
    assert_eq!(column(&serde_json::to_value(records).unwrap(), "id"), ids);
}

#[test]
fn only_commands_that_bring_data_create_a_database() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    for line in ["list", &add("T-1"), "db check", "db check --rebuild", "db backup x.db", "db export"] {
        sandbox.run(&format!("{line} --db absent.db")).exits(3).says("fairway init");
    }
    assert_eq!(names_in(&sandbox.root), [".fairway"]);
}

#[test]
fn a_project_that_moved_to_postgres_does_not_go_on_with_its_old_file() {
    let Some(server) = crate::rig::on_postgres(&[]) else { return };
    let laptop = Sandbox::empty();
    laptop.all("init\nadd T-1 --title Work\ndb backup moving.db");
    let there = format!("FAIRWAY_DB='{}'", server.postgres_url().unwrap());
    laptop.ok(&format!("{there} db restore moving.db --force")).says("needs FAIRWAY_DB");
    laptop.run("add T-2 --title Lost").exits(1).says("moved to Postgres");
    laptop.ok(&format!("{there} list")).says("T-1").never_says("T-2");
    laptop.shell("rm .fairway/.record/moved-to-postgres").ok();
    laptop.ok("list").says("T-1");
}
