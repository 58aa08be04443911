//! Processes that die, and disks that fill, at each point where they touch the store.

use fairway_tests::Sandbox;

use crate::rig::{DATABASE, Rig, backlog, names_in, on_postgres, on_sqlite, sandbox_with};

/// Runs the command that `prepare` gives again and again, killing it ever later among its writes to the disk or the
/// server until it survives. `verify` is told whether the command acknowledged its work.
pub fn kill_at_every_step(
    sandbox: &Sandbox,
    mut prepare: impl FnMut(usize) -> String,
    mut verify: impl FnMut(usize, bool),
) {
    let calls: &[&str] = if sandbox.postgres_url().is_some() { &["sendto"] } else { &["pwrite64", "fsync", "unlink"] };
    let (mut round, mut kills) = (0, 0);
    for call in calls {
        for nth in std::iter::successors(Some(1), |nth| Some(nth + 1 + nth / 4)) {
            round += 1;
            let run = sandbox.with_fault(call, &format!("signal=KILL:when={nth}"), &prepare(round));
            let survived = run.code != -1;
            verify(round, survived && run.ok().code == 0);
            if survived {
                break;
            }
            kills += 1;
        }
    }
    assert!(kills >= 5, "only {kills} kills landed");
    sandbox.ok("db check");
}

#[test]
fn a_killed_write_is_all_there_or_not_at_all_and_its_retry_records_it_once() {
    let Some(sandbox) = sandbox_with(&["strace"]) else { return };
    // Routing records several facts, and changes the task's row.
    let line = |round| format!("route review T-{round} --commit abc123 --request-id round-{round}");
    let prepare = |round| {
        sandbox.add(&format!("T-{round}"));
        sandbox.ok(&format!("claim T-{round}"));
        line(round)
    };
    kill_at_every_step(&sandbox, prepare, |round, acknowledged| {
        let (before, after) = (5 * round as i64 - 3, 5 * round as i64);
        let facts = sandbox.facts();
        assert!(facts == after || facts == before && !acknowledged, "round {round} left {facts} facts");
        assert_eq!(sandbox.ok(&line(round)).stdout.contains("recorded before"), facts == after);
        assert_eq!(sandbox.facts(), after);
    });
}

#[test]
fn a_killed_backlog_import_leaves_every_task_or_none() {
    let Some(sandbox) = sandbox_with(&["strace"]) else { return };
    let prepare =
        |round| format!("import {}", sandbox.write("backlog.yaml", backlog(&format!("R{round}"), 300)).display());
    let mut before = 0;
    kill_at_every_step(&sandbox, prepare, |_, acknowledged| {
        let added = sandbox.facts() - before;
        assert!(added == 300 || added == 0 && !acknowledged, "{added} tasks were added");
        before += added;
    });
}

#[test]
fn a_killed_log_import_leaves_the_old_log_or_the_new() {
    let Some(sandbox) = sandbox_with(&["strace"]) else { return };
    sandbox.write("backlog.yaml", backlog("T", 20));
    sandbox.all("import backlog.yaml\ndb export facts.jsonl");
    let (new, old) = (sandbox.export(), std::cell::RefCell::new(String::new()));
    let prepare = |round| {
        sandbox.add(&format!("LATER-{round}"));
        old.replace(sandbox.export());
        "db import facts.jsonl --force".into()
    };
    kill_at_every_step(&sandbox, prepare, |_, acknowledged| {
        let now = sandbox.export();
        assert!(now == new || now == *old.borrow() && !acknowledged);
    });
}

#[test]
fn a_full_disk_refuses_the_write_and_loses_nothing() {
    let Some(sandbox) = on_sqlite(&["strace"]) else { return };
    sandbox.add("T-1");
    let (mut refusals, mut before) = (0, 1);
    for nth in (1..40).step_by(3) {
        sandbox.write("backlog.yaml", backlog(&format!("R{nth}"), 50));
        let run = sandbox.with_fault("pwrite64", &format!("error=ENOSPC:when={nth}+"), "import backlog.yaml");
        if run.code == 0 {
            before += 50;
        } else {
            refusals += 1;
            run.exits(1).says("room");
        }
        assert_eq!(sandbox.facts(), before);
    }
    assert!(refusals > 2);
    sandbox.ok("db check");
}

#[test]
fn a_full_disk_leaves_no_half_of_a_backup_and_keeps_the_one_before() {
    let Some(sandbox) = on_sqlite(&["strace"]) else { return };
    sandbox.add("T-1");
    sandbox.all("db backup saved.db\ndb export saved.jsonl");
    sandbox.add("T-2");
    assert_ne!(sandbox.with_fault("pwrite64", "error=ENOSPC:when=12+", "db backup saved.db --force").code, 0);
    sandbox.with_fault("fsync", "error=ENOSPC", "db export saved.jsonl --force").exits(1).says("No space left");
    assert_eq!(names_in(&sandbox.root), [".fairway", "saved.db", "saved.jsonl"]);
    assert_eq!(sandbox.read("saved.jsonl"), sandbox.ok("db export --db saved.db").never_says("T-2").stdout);
}

#[test]
fn a_server_that_says_its_disk_is_full_refuses_the_write() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    sandbox.sql(
        "CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
         CREATE TRIGGER full_disk BEFORE INSERT ON subjects EXECUTE FUNCTION full_disk()",
    );
    sandbox.run(&crate::rig::add("T-1")).exits(1).says("make room");
    assert_eq!(sandbox.facts(), 0);
}

#[test]
fn a_damaged_file_is_reported_and_a_restore_sets_it_aside() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    sandbox.write("backlog.yaml", backlog("T", 200));
    sandbox.all("import backlog.yaml\ndb backup good.db");
    type Damage = fn(&mut Vec<u8>);
    let damages: [Damage; 3] =
        [|bytes| bytes[..16].fill(0), |bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes[8192..].fill(0x55)];
    for damage in damages {
        let log = sandbox.export();
        sandbox.ok("init");
        let mut bytes = std::fs::read(sandbox.root.join(DATABASE)).unwrap();
        damage(&mut bytes);
        sandbox.write(DATABASE, &bytes);

        sandbox.run("db check").exits(1).says("fairway db restore");
        sandbox.run("db check --rebuild").exits(1);
        sandbox.run("list").exits(1).says("damaged");
        sandbox.run("db backup bad.db").exits(1);
        sandbox.run("db restore good.db").exits(1).says("--force");
        let restored = sandbox.json("db restore good.db --force");
        assert!(std::fs::read(restored["previous"].as_str().unwrap()).unwrap() == bytes);
        assert_eq!(sandbox.export(), log);
    }
}

#[test]
fn a_column_of_the_wrong_type_is_an_error_that_a_rebuild_mends() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    sandbox.add("T-1");
    sandbox.sqlite(DATABASE, "UPDATE subjects SET task = CAST(task AS BLOB)");
    sandbox.run("list").exits(1).says("is not text").says("fairway db check");
    sandbox.run("db check").exits(1).says("task:T-1");
    sandbox.ok("db check --rebuild");
    assert_eq!(sandbox.ids(), ["T-1"]);
}
