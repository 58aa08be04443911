//! Stores of other formats than this version's.

use std::collections::BTreeSet;

use fairway_append::Writer;
use fairway_model::{Caller, Event, Fact};
use fairway_tests::{Sandbox, column};

use crate::crashes::kill_at_every_step;
use crate::rig::{Rig, add, fixture, names_in, on_sqlite, sandbox_with};

/// The types of fact that the newest format adds to those of the stores in `fixtures`. Once that format is released its
/// list never grows: make a store of it with `fixtures/make-store`, and start the next format.
const FACTS_OF_THE_NEWEST_FORMAT: (i64, &str) = (
    4,
    "activity
    agent_exited
    agent_started
    budget_renewed
    day_spent
    metered
    comment_resolved
    commented
    forge_answered
    forge_failing
    forge_unchanged
    imported
    left_track
    merge_ordered
    offered
    pull_request_seen
    review_dismissed
    unheard
    withdrawn
    woken",
);

/// Takes the store back to the first format, which had only the log and what is derived from it.
fn make_old(sandbox: &Sandbox) {
    sandbox.sql(
        "DROP TABLE requests; DROP TABLE leases; DROP TABLE shares; DROP TABLE search; \
         DELETE FROM fairway_schema WHERE version > 1;",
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
    assert!(connected.write_alone(|_| Ok(())).unwrap_err().message.contains("has format 999"));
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

/// `fixtures/make-store` wrote these. They are never written again: a later version must read them as they are.
#[test]
fn the_stores_of_earlier_versions_open_and_restore() {
    let stores: Vec<_> = names_in(&fixture("")).into_iter().filter(|name| name.ends_with(".db")).collect();
    let mut kinds = BTreeSet::new();
    for name in &stores {
        let sandbox = Sandbox::new();
        std::fs::copy(fixture(name), sandbox.root.join("old.db")).unwrap();
        sandbox.all("db restore old.db\ndb check\ndb check --db old.db");
        for database in ["", "--db old.db"] {
            let tasks = sandbox.json(&format!("list {database}"));
            let states: BTreeSet<_> = column(&tasks, "id").into_iter().zip(column(&tasks, "status")).collect();
            for (id, status) in [("T-1", "done"), ("T-2", "in_progress"), ("N-1", "review"), ("N-2", "done")] {
                assert!(states.contains(&(id.into(), status.into())), "{name} lacks {id} in {states:?}");
            }
            let waits = sandbox.json(&format!("review-waits list --task N-1 {database}"));
            assert_eq!(
                (column(&waits, "round"), column(&waits, "verdict")),
                (vec!["2".into()], vec!["approve".into()])
            );
        }
        // Importing refuses a key that this version would read past.
        sandbox.all("db export facts.jsonl\ndb import facts.jsonl --force");
        let facts = sandbox.read("facts.jsonl");
        kinds.extend(facts.lines().skip(1).map(|line| serde_json::from_str::<Fact>(line).unwrap().event.name()));
    }
    let unknown = serde_json::from_str::<Event>(r#"{"type":"?"}"#).unwrap_err().to_string();
    let all = unknown.split_once("expected one of").unwrap().1.split('`').skip(1).step_by(2);
    let new: BTreeSet<_> = all.filter(|kind| !kinds.contains(kind)).collect();
    let (format, added) = FACTS_OF_THE_NEWEST_FORMAT;
    assert_eq!(
        (fairway_database::CURRENT, new),
        (format, added.split_whitespace().collect()),
        "a new type of fact needs a new file in migrations/, so that an older binary says to upgrade"
    );
}

#[test]
fn a_fact_of_an_unknown_type_asks_for_an_upgrade_and_not_for_a_restore() {
    let Some(sandbox) = sandbox_with(&["sqlite3"]) else { return };
    sandbox.add("T-1");
    sandbox.ok("checkpoint record T-1 --summary Begun");
    sandbox.sql(r#"UPDATE facts SET body = replace(body, '"type":"checkpoint"', '"type":"teleported"')"#);
    for line in ["coordinator plan", "task-detail T-1", "claim T-1", "db check", "wait block --task T-1"] {
        let said =
            "error: a newer Fairway wrote this log: this one does not know \"teleported\"\nhint: upgrade Fairway\n";
        assert_eq!(sandbox.run(line).exits(1).stderr, said);
    }
}
