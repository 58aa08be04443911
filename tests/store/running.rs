//! Faults under a dashboard and a watcher that are running. Neither is restarted, and both must recover.

use std::io::{BufRead, BufReader};

use fairway_append::Writer;
use fairway_commands::review::{ReviewRequest, record_review};
use fairway_model::{Caller, Time};
use fairway_store::{Heartbeat, Reader};
use fairway_tests::{Background, PATIENCE, Sandbox, column, eventually, require};
use serde_json::Value;

use crate::rig::{DATABASE, Rig, Server, add, on_postgres, on_sqlite, sandbox_with};

pub struct Dashboard {
    pub process: Background,
    url: String,
}

impl Dashboard {
    pub fn start(command: &mut std::process::Command) -> Self {
        fairway_watcher::install_tls();
        let process = Background::start(command.args(["--listen", "127.0.0.1:0"]));
        let url = process.line_with("Dashboard at ")["Dashboard at ".len()..].trim_end_matches('/').into();
        Self { process, url }
    }

    pub fn get(&self, path: &str) -> reqwest::blocking::Response {
        let client = reqwest::blocking::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap();
        client.get(format!("{}{path}", self.url)).send().unwrap()
    }

    #[track_caller]
    fn comes_to_show(&self, path: &str, key: &str, expected: &[&str]) {
        eventually(&format!("{path} to show {expected:?}"), || {
            let mut shown = column(&self.get(path).error_for_status().ok()?.json::<Value>().ok()?, key);
            shown.sort();
            (shown == expected).then_some(())
        });
    }

    #[track_caller]
    fn comes_to_list(&self, ids: &[&str]) {
        self.comes_to_show("/api/v1/tasks", "id", ids);
    }
}

struct Running<'a> {
    sandbox: &'a Sandbox,
    dashboard: Dashboard,
    watcher: Background,
}

impl<'a> Running<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        let (dashboard, watcher) = (Dashboard::start(&mut sandbox.command("dashboard")), sandbox.spawn("watch --send"));
        watcher.line_with("watching");
        Self { sandbox, dashboard, watcher }
    }

    fn route(&self, id: &str) {
        self.sandbox.all(&format!("{}\nclaim {id}\nroute review {id}", add(id)));
    }

    /// Takes a new task to its approval, and waits until the wake for that is on record.
    #[track_caller]
    fn approve(&self, id: &str) {
        self.route(id);
        self.sandbox.ok(&format!("record review {id} --reviewer reviewer --verdict approve"));
        self.wait_for_wake(id, "approved");
    }

    #[track_caller]
    fn wait_for_wake(&self, id: &str, kind: &str) {
        let parts = [format!("\"task:{id}\""), "\"type\":\"wake\"".into(), format!("\"kind\":\"{kind}\"")];
        let is_wake =
            |line: &str| parts.iter().all(|part| line.contains(part)) && !line.contains("notification_failed");
        eventually(&format!("a wake for {id}"), || self.sandbox.export().lines().any(is_wake).then_some(()));
        self.watcher.line_with(id);
    }
}

#[test]
fn after_a_restore_viewers_resync_and_wakes_go_on() {
    let sandbox = Sandbox::new();
    let running = Running::start(&sandbox);
    running.approve("KEPT");
    sandbox.ok("db backup saved.db");
    running.approve("LOST");
    running.dashboard.comes_to_list(&["KEPT", "LOST"]);
    let events = BufReader::new(running.dashboard.get("/events"));

    sandbox.ok("db restore saved.db --force");
    assert!(events.lines().any(|line| line.unwrap() == "event: resync"));
    running.dashboard.comes_to_list(&["KEPT"]);
    // Its facts take the very numbers that the lost ones had.
    running.approve("NEW");
    running.dashboard.comes_to_list(&["KEPT", "NEW"]);
    assert_eq!(sandbox.export().matches("\"type\":\"wake\"").count(), 2);
}

#[test]
fn a_damaged_file_that_is_replaced_is_picked_up() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    sandbox.add("KEPT");
    sandbox.ok("db backup saved.db");
    sandbox.ok("init");
    let running = Running::start(&sandbox);
    running.approve("LOST");
    let mut file = std::fs::File::options().write(true).open(sandbox.root.join(DATABASE)).unwrap();
    std::io::Write::write_all(&mut file, &[0x55; 1 << 17]).unwrap();

    sandbox.ok("db restore saved.db --force").says("state.db.unusable");
    running.dashboard.comes_to_list(&["KEPT"]);
    running.approve("NEW");
    running.dashboard.comes_to_list(&["KEPT", "NEW"]);
    drop(running);
    sandbox.ok("db check");
}

#[test]
fn a_postgres_crash_loses_nothing_that_was_acknowledged() {
    if on_postgres(&[]).is_none() {
        return;
    }
    let server = Server::start(&[]);
    let sandbox = server.project();
    let running = Running::start(&sandbox);
    running.approve("BEFORE");
    running.route("PARKED");
    let parked = sandbox.spawn("wait block --task PARKED --as ops");
    eventually("the agent to park", || sandbox.export().contains("\"parked\"").then_some(()));

    server.control("stop --mode=immediate");
    sandbox.run(&add("DURING")).exits(5).says("cannot reach");
    running.dashboard.process.line_with("cannot be read");
    running.watcher.line_with("cannot reach");
    server.control("start");

    running.approve("AFTER");
    running.dashboard.comes_to_list(&["AFTER", "BEFORE", "PARKED"]);
    sandbox.ok("record review PARKED --reviewer reviewer --verdict changes");
    parked.finish().ok().says("PARKED");
    let password = server.url.rsplit_once('@').unwrap().0.rsplit_once(':').unwrap().1;
    let diagnostics = running.dashboard.get("/diagnostics").text().unwrap();
    assert!(![running.watcher.stderr(), running.dashboard.process.stderr(), diagnostics].concat().contains(password));
}

#[test]
fn a_fact_that_comes_with_no_hint_is_still_picked_up() {
    let Some(sandbox) = sandbox_with(&["sqlite3"]) else { return };
    let running = Running::start(&sandbox);
    running.route("T-1");
    running.dashboard.comes_to_show("/api/v1/review-waits", "state", &["pending"]);
    let (seq, at) = (sandbox.facts() + 1, Time::system());
    let review = r#"{"type":"reviewed","data":{"domain":"reviewer","reviewer":"reviewer","verdict":"approve"}}"#;
    let body = format!(r#"{{"seq":{seq},"at":"{at}","actor":"sql","subject":"task:T-1","event":{review}}}"#);
    sandbox.sql(&format!("INSERT INTO facts VALUES ({seq}, {}, 'task:T-1', NULL, '{body}')", at.millis()));
    running.wait_for_wake("T-1", "approved");
    running.dashboard.comes_to_show("/api/v1/review-waits", "state", &["resolved"]);
}

#[test]
fn the_dashboard_runs_under_a_role_that_has_only_the_documented_grants() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    let (url, role) = (sandbox.postgres_url().unwrap(), format!("viewer_{}", fastrand::u32(..)));
    let page = std::fs::read_to_string(fairway_tests::repository().join("docs/operations.md")).unwrap();
    let grants = page.split("```sql").nth(1).unwrap().split("```").next().unwrap();
    sandbox.sql(&grants.replace("fairway_dashboard", &role));
    let as_viewer = format!("FAIRWAY_DB=postgres://{role}:change-me@{}", url.rsplit_once('@').unwrap().1);

    let dashboard = Dashboard::start(&mut sandbox.command(&format!("{as_viewer} dashboard")));
    sandbox.add("T-1");
    dashboard.comes_to_list(&["T-1"]);
    for path in ["/", "/board", "/tasks/T-1", "/reports", "/diagnostics", "/metrics"] {
        assert_eq!(dashboard.get(path).status(), 200, "{path}");
    }
    sandbox.ok(&format!("{as_viewer} db backup saved.db"));
    sandbox.run(&format!("{as_viewer} {}", add("T-2"))).exits(1).says("permission denied");
}

#[test]
fn a_config_that_is_edited_to_nonsense_and_back_is_outlived() {
    let sandbox = Sandbox::new();
    let (running, good) = (Running::start(&sandbox), sandbox.read(".fairway/config.toml"));
    running.route("T-1");
    let mut writer = Writer::open(sandbox.project(), Caller::default()).unwrap();
    for (nonsense, cause) in [("[[[", "config.toml:1"), ("", "is empty"), ("[states]\nallowed = 7", "config.toml:2")] {
        sandbox.configure(nonsense);
        running.watcher.line_with(cause);
        running.dashboard.process.line_with(cause);
    }
    sandbox.run("list").exits(1).says("config.toml:2");
    let verdict = "approve".parse().unwrap();
    let review = ReviewRequest { reviewer: "reviewer".into(), verdict, domain: None, reason: None, commit: None };
    record_review(&mut writer, &"T-1".parse().unwrap(), review).unwrap();
    running.watcher.line_with("T-1");
    running.dashboard.comes_to_show("/api/v1/review-waits", "state", &["resolved"]);

    sandbox.configure(&good.replace("\"20m\"", "\"1s\""));
    running.route("T-2");
    running.wait_for_wake("T-2", "review_stale");
    running.dashboard.comes_to_show("/api/v1/review-waits", "state", &["resolved", "stale"]);
}

#[test]
fn waits_and_leases_follow_a_clock_that_steps_either_way() {
    let Some(_) = require("faketime") else { return };
    let faketime = fairway_tests::repository().join("tests/faketime");
    let library =
        std::process::Command::new(faketime).args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output().unwrap();
    let readable = std::os::unix::fs::PermissionsExt::from_mode(0o644);
    let offset = tempfile::Builder::new().permissions(readable).tempfile().unwrap();
    // Of one length, so that the file is never seen empty.
    let step = |hours: &str| std::os::unix::fs::FileExt::write_all_at(offset.as_file(), hours.as_bytes(), 0).unwrap();
    step("+00h\n");
    let environment = [
        ("LD_PRELOAD", str::from_utf8(&library.stdout).unwrap().trim()),
        ("FAKETIME_TIMESTAMP_FILE", offset.path().to_str().unwrap()),
        ("FAKETIME_NO_CACHE", "1"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
    ];
    // With Postgres, the one clock that counts is the server's.
    let server = std::env::var_os("FAIRWAY_TEST_POSTGRES").map(|_| Server::start(&environment));
    let sandbox = server.as_ref().map_or_else(
        || {
            let mut sandbox = Sandbox::new();
            sandbox.environment.extend(environment.map(|(name, value)| (name.into(), value.into())));
            sandbox
        },
        Server::project,
    );
    let running = Running::start(&sandbox);
    let states = |states: &[&str]| running.dashboard.comes_to_show("/api/v1/review-waits", "state", states);
    running.route("T-1");
    states(&["pending"]);

    step("+25h\n");
    running.wait_for_wake("T-1", "review_stale");
    states(&["stale"]);
    let heartbeat = || Reader::open(sandbox.project()).unwrap().leases::<Heartbeat>().unwrap().pop();
    let ahead = eventually("a heartbeat", heartbeat);

    step("-25h\n");
    states(&["pending"]);
    eventually("the heartbeat to follow", || {
        heartbeat().filter(|beat| beat.expires_at < Time::system().min(ahead.expires_at))
    });
    running.approve("T-2");
    sandbox.ok("record review T-1 --reviewer reviewer --verdict changes");
    running.wait_for_wake("T-1", "changes_requested");
    assert_eq!(sandbox.export().matches("\"kind\":\"review_stale\"").count(), 1);
    sandbox.ok("db check");
}
