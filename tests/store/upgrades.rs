//! Stores of other formats than this version's.

use fairway_shared::{Caller, Writer};
use fairway_tests::Sandbox;

use crate::crashes::kill_at_every_step;
use crate::rig::{Rig, add, on_sqlite, sandbox_with};

/// Takes the store back to the first format, which had only the log and what is derived from it.
fn make_old(sandbox: &Sandbox) {
    sandbox.sql(
        "DROP TABLE requests; DROP TABLE leases; DROP TABLE shares; DELETE FROM fairway_schema WHERE version > 1;",
    );
}

#[test]
fn eight_processes_upgrade_an_old_store_once_after_a_backup() {
    let Some(sandbox) = sandbox_with(&["sqlite3"]) else { return };
    sandbox.add("OLD");
    let log = sandbox.export();
    make_old(&sandbox);
    let lines = (0..8).map(|number| if number % 2 == 0 { add(&format!("T-{number}")) } else { "list".into() });
    sandbox.together(lines).into_iter().for_each(|run| drop(run.ok()));
    sandbox.ok("db check").says("ok: 5 facts");

    let [backup] = sandbox.backups().try_into().unwrap();
    let backup = format!(".fairway/backups/{backup}");
    assert_eq!(sandbox.sqlite(&backup, "SELECT max(version) FROM fairway_schema"), "1");
    sandbox.ok(&format!("db restore {backup} --force"));
    assert_eq!(sandbox.export(), log);
}

#[test]
fn an_upgrade_that_dies_leaves_one_format_or_the_other() {
    let Some(sandbox) = sandbox_with(&["sqlite3", "strace"]) else { return };
    sandbox.add("OLD");
    let log = sandbox.export();
    let prepare = |_| {
        make_old(&sandbox);
        "init".into()
    };
    // A migration that was half applied would fail when it is run again.
    kill_at_every_step(&sandbox, prepare, |_, _| assert_eq!(sandbox.export(), log));
}

#[test]
fn a_newer_store_is_refused_also_by_a_process_that_was_connected_before() {
    let Some(sandbox) = sandbox_with(&["sqlite3"]) else { return };
    sandbox.add("T-1");
    let mut connected = Writer::open(sandbox.project(), Caller::default()).unwrap();
    sandbox.sql("INSERT INTO fairway_schema VALUES (999)");
    for line in ["list", "init", &add("T-2"), "db check --rebuild"] {
        sandbox.run(line).exits(1).says("has format 999").says("upgrade Fairway");
    }
    assert!(connected.write(|_| Ok(())).unwrap_err().message.contains("has format 999"));
    assert_eq!(sandbox.sql("SELECT count(*) FROM facts"), "1");
}

#[test]
fn another_programs_database_is_left_alone() {
    let Some(sandbox) = on_sqlite(&["sqlite3"]) else { return };
    sandbox.sqlite("other.db", "CREATE TABLE notes (text)");
    let before = std::fs::read(sandbox.root.join("other.db")).unwrap();
    sandbox.run("init --db other.db").exits(1).says("belongs to another program");
    assert!(std::fs::read(sandbox.root.join("other.db")).unwrap() == before);
}
