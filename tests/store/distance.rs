//! Postgres across a network: what a command costs in round trips, and what it leaves on a pooler's connection.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use fairway_database::{Access, Connection, Location, StandIn, text};
use fairway_model::Time;
use fairway_tests::{Distance, Pooler, Run, Sandbox};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use serde_json::json;

use crate::rig::{Rig, add, on_postgres};

const READ: usize = 3;
const WRITE: usize = 5;
const HOOK: usize = 8;

/// An agent's day on a task with a parent and a finished dependency, with the most round trips for each step.
const DAY: &[(&str, usize)] = &[
    ("hook start claude", HOOK),
    ("hook turn claude", HOOK),
    ("add T-2 --title Next --role backend", WRITE),
    ("task-detail T-1", READ),
    ("claim T-1", WRITE),
    ("hook tool claude", HOOK),
    ("why T-1", READ),
    ("checkpoint record T-1 --summary Halfway", WRITE),
    ("record evidence T-1 --command-text test --result pass --request-id once", WRITE),
    ("comment T-1 Note", WRITE),
    ("update T-1 --title Renamed", WRITE),
    ("route review T-1", WRITE),
    ("task-detail T-1", READ),
    ("FAIRWAY_HOOK_TIMEOUT=0s hook stop claude", HOOK),
    ("hook turn claude", HOOK),
    ("hook interrupt claude", HOOK),
    ("hook turn claude", HOOK),
    ("FAIRWAY_SESSION_ID= FAIRWAY_ROLE= record review T-1 --reviewer reviewer --verdict approve", WRITE),
    ("merge-ready T-1", WRITE),
    ("set-status T-1 done", WRITE),
    ("hook end claude", HOOK),
    ("task-detail T-1", READ),
];

#[test]
fn a_command_takes_few_round_trips_and_leaves_no_transaction_open_across_one() {
    let Some(mut sandbox) = on_postgres(&[]) else { return };
    sandbox.all(
        "add EPIC --title Epic --role backend
         add FIRST --title First --role backend
         set-status FIRST done
         add T-1 --title Work --role backend --parent EPIC --dependencies FIRST --review-domains reviewer",
    );
    let distance = Distance::to(sandbox.postgres_url().unwrap(), Duration::ZERO);
    let path = sandbox.write("../agent.jsonl", "");
    let event = sandbox.write("../event.json", json!({ "session_id": "agent", "transcript_path": path }).to_string());
    let mut transcript = File::options().append(true).open(path).unwrap();
    sandbox.set("FAIRWAY_DB", &distance.url).set("FAIRWAY_SESSION_ID", "agent").set("FAIRWAY_ROLE", "backend");
    let costs = DAY.iter().map(|&(line, most)| {
        // So each hook has tokens to record too.
        let (at, usage) = (Time::system(), json!({ "output_tokens": 9 }));
        let message = json!({ "id": at, "model": "large", "usage": usage });
        writeln!(transcript, "{}", json!({ "type": "assistant", "timestamp": at, "message": message })).unwrap();
        let output = sandbox.command(line).stdin(File::open(&event).unwrap()).output().unwrap();
        Run::new(line, &output).ok().never_says("systemMessage");
        (line, most, distance.take_traffic())
    });
    let costs: Vec<_> = costs.inspect(|cost| println!("{cost:?}")).collect();
    for (line, most, traffic) in costs {
        assert!((1..=most).contains(&traffic.round_trips) && traffic.left_open == 0, "{line}: {traffic:?}");
    }
}

/// What a client finds on the pooler's one connection to the server.
fn state_behind(sandbox: &Sandbox) -> String {
    sandbox.sql(
        "SELECT pg_backend_pid(), (SELECT string_agg(name || setting, ' ') FROM pg_settings WHERE source = 'session' \
         AND name NOT IN ('application_name', 'DateStyle', 'TimeZone', 'client_encoding') \
         AND name NOT LIKE 'transaction%'), \
         (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_listening_channels()), \
         (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())",
    )
}

#[test]
fn commands_work_through_pgbouncer_and_leave_nothing_on_its_connection() {
    for mode in ["session", "transaction"] {
        let Some(mut sandbox) = on_postgres(&["pgbouncer"]) else { return };
        // Every client gets the same connection, and nothing cleans it in between.
        let settings = format!("pool_mode = {mode}\ndefault_pool_size = 1\nserver_reset_query =");
        let pooler = Pooler::before(sandbox.postgres_url().unwrap(), &settings).unwrap();
        sandbox.set("FAIRWAY_DB", &pooler.url);
        let before = state_behind(&sandbox);
        sandbox.write("backlog.yaml", crate::rig::backlog("B", 2));
        let lines =
            (1..=3).map(|number| add(&format!("T-{number}"))).chain(["list", "import backlog.yaml"].map(Into::into));
        sandbox.together(lines).into_iter().for_each(|run| drop(run.ok()));
        sandbox.all("claim T-1\nwhy T-1\ncoordinator plan\ndb check");
        // A hook's write reads on in the same round trip.
        let event = File::open(sandbox.write("../event.json", json!({ "session_id": "agent" }).to_string())).unwrap();
        let hook = sandbox.command("hook turn claude --as backend").stdin(event).output().unwrap();
        Run::new("hook", &hook).ok().never_says("systemMessage");
        sandbox.run("claim ABSENT").exits(3);
        assert_eq!(sandbox.ids(), ["B-1", "B-2", "T-1", "T-2", "T-3"]);
        assert_eq!(state_behind(&sandbox), before, "in {mode} mode");
        sandbox.sql("CREATE TABLE theirs (id INT)");
    }
}

#[test]
fn text_stays_text_however_the_server_reads_strings() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    let url = sandbox.postgres_url().unwrap();
    let pieces =
        ["$", "v", "$v$", "$vv$", "$$", "$1", "'", "\\", "\\'", "\"", ";", "--", "/*", "\n", "é", "表", "😀", "0"];
    let texts = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..12).prop_map(|pieces| pieces.concat());
    let database = url.rsplit_once('/').unwrap().1;
    for (strings, quotes, encoding) in [("on", "safe_encoding", "UTF8"), ("off", "on", "SJIS")] {
        sandbox.sql(&format!(
            "ALTER DATABASE {database} SET standard_conforming_strings = {strings}; \
             ALTER DATABASE {database} SET backslash_quote = {quotes}; \
             ALTER DATABASE {database} SET client_encoding = {encoding}"
        ));
        let connection = Connection::open(&Location::parse(url, &sandbox.root).unwrap(), Access::Write).unwrap();
        let connection = std::cell::RefCell::new(connection);
        let config = Config { cases: 64, failure_persistence: None, ..Config::default() };
        let rng = proptest::test_runner::TestRng::deterministic_rng(config.rng_algorithm);
        let stays = |typed: String| {
            // A draft quotes it again inside its block, both in a read that is checked and in a change.
            let (connection, values) = (&mut *connection.borrow_mut(), [text(&typed)]);
            let read =
                |connection: &mut Connection, sql, values: &[_]| connection.rows(sql, values, |row| row.value(0));
            connection.begin_draft(None).unwrap();
            prop_assert_eq!(read(connection, "SELECT $1", &values).unwrap(), values.clone());
            connection
                .upsert(
                    "shares",
                    "ON CONFLICT (token_hash) DO UPDATE SET body = excluded.body",
                    [[text("only"), text(&typed)]],
                )
                .unwrap();
            let changes = connection.take_changes().unwrap().unwrap();
            prop_assert!(connection.commit_draft(&changes, StandIn::new(1), connection.now(), None).unwrap().is_some());
            connection.end_draft();
            prop_assert_eq!(read(connection, "SELECT body FROM shares", &[]).unwrap(), values);
            Ok(())
        };
        TestRunner::new_with_rng(config, rng).run(&texts, stays).unwrap();
        assert!(connection.borrow_mut().execute("SELECT $1", &[text("cut\0short")]).is_err());
    }
}
