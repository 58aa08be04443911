//! Whoever is listening for news still hears it after the database was restored, away or locked.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use fairway_tests::{Background, Sandbox, Signal, eventually, repository};
use serde_json::json;

use crate::rig::{DATABASE, Rig, Server, on_postgres, on_sqlite};

const SESSION: &str = "11111111-1111-4111-8111-111111111111";
const CHANGES: &str = "record review T-1 --verdict changes --reason No --as reviewer";

fn in_review(sandbox: &Sandbox) {
    sandbox.add("T-1");
    for line in ["session upsert", "claim T-1", "route review T-1"] {
        sandbox.ok(&format!("FAIRWAY_SESSION_ID={SESSION} {line} --as backend"));
    }
}

fn start_hook(sandbox: &Sandbox) -> Background {
    let event = std::fs::File::open(sandbox.write("../event", format!(r#"{{"session_id":"{SESSION}"}}"#))).unwrap();
    Background::start(sandbox.command("hook stop claude --as backend").stdin(event))
}

fn parked(sandbox: &Sandbox, start: impl FnOnce() -> Background) -> Background {
    let (before, listener) = (sandbox.facts(), start());
    eventually("the park", || (sandbox.facts() > before).then_some(()));
    listener
}

#[test]
fn a_hook_parks_again_in_a_restored_log() {
    let sandbox = Sandbox::new();
    in_review(&sandbox);
    sandbox.ok("db backup before.db");
    let hook = parked(&sandbox, || start_hook(&sandbox));
    sandbox.ok("db restore before.db --force");
    eventually("the second park", || sandbox.export().contains(r#""type":"parked""#).then_some(()));
    sandbox.ok(CHANGES);
    hook.finish().exits(10).says("T-1");
}

#[test]
fn what_happens_before_a_restore_is_noticed_is_still_told() {
    let sandbox = Sandbox::new();
    sandbox.all("add T-1 --title One --role backend\nmemory update --track auth --task T-1\ndb backup before.db");
    (2..8).for_each(|number| sandbox.add(&format!("T-{number}")));
    let listener = parked(&sandbox, || sandbox.spawn("wait block --track auth --as ops"));
    listener.signal(Signal::STOP);
    sandbox.all("db restore before.db --force\nset-status T-1 cancelled --reason Dropped");
    listener.signal(Signal::CONT);
    listener.finish().ok().says("T-1 is cancelled");
}

#[test]
fn a_hook_outlives_a_database_that_is_deleted_and_restored() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    in_review(&sandbox);
    let hook = parked(&sandbox, || start_hook(&sandbox));
    sandbox.ok("db backup before.db");
    // Longer than one glance of the hook.
    sandbox.shell(&format!("rm {DATABASE}*; sleep 1.2")).ok();
    sandbox.all(&format!("db restore before.db\n{CHANGES}"));
    hook.finish().exits(10).says("T-1");
}

#[test]
fn so_does_the_wait_tool() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    in_review(&sandbox);
    sandbox.ok("db backup before.db");
    let (input, mut requests) = std::io::pipe().unwrap();
    let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let call = json!({ "name": "wait", "arguments": { "task": "T-1" } });
    for request in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call }),
    ] {
        writeln!(requests, "{request}").unwrap();
    }
    let server = parked(&sandbox, || Background::start(sandbox.command("mcp --as backend").stdin(input)));
    sandbox.shell(&format!("rm {DATABASE}*; sleep 0.5")).ok();
    sandbox.all(&format!("db restore before.db\n{CHANGES}"));
    assert!(server.line_with(r#""id":2"#).contains("changes_requested"), "{}", server.stdout());
}

#[test]
fn a_hook_outlives_a_server_that_is_away_before_or_while_it_listens() {
    let Some(_) = on_postgres(&[]) else { return };
    let server = Server::start(&[]);
    let sandbox = server.project();
    in_review(&sandbox);
    let outage = || sandbox.shell("sleep 1.5").ok();
    server.control("stop");
    let hook = start_hook(&sandbox);
    outage();
    server.control("start");
    eventually("the park", || sandbox.export().contains(r#""type":"parked""#).then_some(()));
    server.control("stop");
    outage();
    server.control("start");
    sandbox.ok(CHANGES);
    hook.finish().exits(10).says("T-1");
}

#[test]
fn listeners_wait_for_a_lock_that_is_held_for_longer_than_a_write_does() {
    let Some(sandbox) = on_sqlite(&["sqlite3"]) else { return };
    in_review(&sandbox);
    let mut holder =
        sandbox.program("sqlite3").arg(DATABASE).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    holder.stdin.as_ref().unwrap().write_all(b"BEGIN IMMEDIATE; SELECT 'held';\n").unwrap();
    BufReader::new(holder.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let (hook, block) = (start_hook(&sandbox), sandbox.spawn("wait block --task T-1 --as ops"));
    sandbox.run("checkpoint record T-1 --summary Late").exits(5);
    holder.wait().unwrap();
    eventually("both parks", || (sandbox.export().matches(r#""type":"parked""#).count() == 2).then_some(()));
    sandbox.ok(CHANGES);
    hook.finish().exits(10).says("T-1");
    block.finish().ok().says("T-1");
}

#[test]
fn a_timeout_holds_when_the_clock_is_set_back_and_its_park_stops_listening() {
    let Some(mut sandbox) = on_sqlite(&["faketime"]) else { return };
    in_review(&sandbox);
    let mut faketime = sandbox.program(repository().join("tests/faketime"));
    let library = faketime.args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output().unwrap().stdout;
    let offset = sandbox.write("../offset", "+00h\n");
    sandbox.set("LD_PRELOAD", str::from_utf8(&library).unwrap().trim()).set("FAKETIME_TIMESTAMP_FILE", &offset);
    sandbox.set("FAKETIME_NO_CACHE", "1").set("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    let listener = parked(&sandbox, || sandbox.spawn("wait block --task T-1 --as ops --timeout 2s"));
    std::fs::rename(sandbox.write("../earlier", "-01h\n"), offset).unwrap();
    listener.finish().exits(5);
    let log = sandbox.export();
    let last: serde_json::Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    // A slow machine can reach the timeout before the clock steps, which leaves the first park the last.
    assert!(log.matches(r#""type":"parked""#).count() == 1 || last["event"]["data"]["listening_until"] == last["at"]);
}
