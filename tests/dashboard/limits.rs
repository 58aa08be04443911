use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;

use fairway_tests::{PATIENCE, eventually};

use crate::client::{Dashboard, import, in_review, labels, project};

const TASKS: usize = 200;

fn connect(dashboard: &Dashboard, request: &str) -> TcpStream {
    let mut socket = TcpStream::connect(dashboard.address()).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.write_all(request.as_bytes()).unwrap();
    socket
}

#[test]
fn a_client_that_never_finishes_its_request_is_dropped() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "--client-timeout 1s");
    for request in ["", "GET / HTTP/1.1\r\nHost: local"] {
        // It is a reset if the dashboard hung up before the request came.
        let ending = connect(&dashboard, request).read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        assert!(matches!(ending, Ok(_) | Err(ErrorKind::ConnectionReset)), "{ending:?}");
    }
}

#[test]
fn a_client_that_stops_reading_is_dropped_and_delays_no_other() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "--client-timeout 5s");
    let _stalled = connect(&dashboard, "GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n");
    let mut events = dashboard.events();
    eventually("both streams", || (dashboard.metric("dashboard_viewers") == 2.0).then_some(()));
    // Enough to fill the kernel's buffers, at 200 KB for each event.
    import(&sandbox, 12, &"x".repeat(200_000));
    assert_eq!(events.until("task.todo B-12").len(), 12);
    for status in ["in_progress", "todo"].repeat(2) {
        for id in (1..=12).map(|n| format!("B-{n}")) {
            sandbox.ok(&format!("set-status {id} {status}"));
            assert_eq!(events.next().unwrap().label(), format!("task.{status} {id}"));
        }
    }
    eventually("the stalled stream to be dropped", || (dashboard.metric("dashboard_viewers") == 1.0).then_some(()));
}

#[test]
fn an_export_is_read_only_as_far_as_its_client_has_got() {
    let sandbox = project("");
    let notes = "x".repeat(100_000);
    let task = |n| serde_json::json!({ "id": format!("B-{n}"), "title": "Bulk", "role": "ops", "status": "done", "notes": notes });
    sandbox.write("bulk.json", serde_json::json!((1..=TASKS).map(task).collect::<Vec<_>>()).to_string());
    sandbox.all("import bulk.json --state-once\nadd OPEN --title Open --role ops");
    let dashboard = Dashboard::start(&sandbox, "--client-timeout 1s");
    let request = "GET /board?status=done&format=json HTTP/1.1\r\nHost: localhost\r\n\r\n";
    let mut stalled = [(); 3].map(|()| connect(&dashboard, request));
    dashboard.page("/");
    for socket in &mut stalled {
        // Writing fails once the dashboard has dropped the connection.
        eventually("the stalled export to be dropped", || socket.write_all(b"\r\n").err());
    }
    // The kernel's buffers take a few megabytes of each.
    let read = dashboard.metric("dashboard_rows_total");
    assert!(read < 3.0 * TASKS as f64 / 2.0, "{read} rows were read");

    let ids = |query: &str| -> Vec<String> {
        let sheet = dashboard.page(&format!("/board?status=all&format=csv{query}")).body;
        sheet.lines().skip(1).map(|line| line.split(',').next().unwrap().into()).collect()
    };
    let by_number: Vec<_> = (1..=TASKS).map(|n| format!("B-{n}")).chain(["OPEN".into()]).collect();
    assert_eq!(ids("&sort=id"), by_number);
    let mut by_id = by_number;
    by_id.rotate_right(1);
    by_id[1..].sort();
    assert_eq!(ids(""), by_id);
    assert_eq!(dashboard.json("/board?q=B-2&format=json").as_array().unwrap().len(), 1);
}

#[test]
fn streams_are_capped_and_pages_still_load() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "--max-streams 2");
    let mut streams = vec![dashboard.events(), dashboard.events()];
    assert_eq!(dashboard.get("/events").is(503).says("--max-streams").header("retry-after"), "2");
    dashboard.page("/");
    streams.pop();
    eventually("a seat", || dashboard.request("/events").send().unwrap().status().is_success().then_some(()));
}

#[test]
fn while_the_database_is_away_pages_say_so_and_then_recover() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    let (dashboard, mut shared) = (Dashboard::start(&sandbox, ""), Dashboard::start(&sandbox, "--shared"));
    shared.share(&sandbox, "");
    shared.page("/board");
    dashboard.page("/board");
    let mut events = dashboard.events();
    let take_away = |away: bool| match sandbox.postgres_url() {
        None => sandbox.shell(if away { "mv .fairway/state.db away.db" } else { "mv away.db .fairway/state.db" }).ok(),
        Some(url) => {
            let (admin, name) = (std::env::var("FAIRWAY_TEST_POSTGRES").unwrap(), url.rsplit('/').next().unwrap());
            let refuse = format!("ALTER DATABASE {name} ALLOW_CONNECTIONS {}", !away);
            let evict = format!(
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{name}' AND {away}"
            );
            sandbox.shell(&format!("psql --no-psqlrc -c \"{refuse}\" -c \"{evict}\" {admin}")).ok()
        }
    };

    take_away(true);
    eventually("the outage", || dashboard.page("/").body.contains("The database is away").then_some(()));
    ["/waits", "/board", "/tasks/T-1"]
        .iter()
        .for_each(|path| drop(dashboard.page(path).says("The database is away").says("Work on T-1")));
    dashboard.get("/reports").is(503).says("The database is away");
    assert_eq!(dashboard.get("/api/v1/waits").is(503).json()["error"]["code"], "try_again");
    assert_eq!(dashboard.json("/healthz")["database"], "away");
    shared.get("/board").is(503).never_says("T-1").never_says("state.db");

    take_away(false);
    sandbox.ok("record review T-1 --reviewer ops --verdict approve");
    assert_eq!(labels(&events.until("review_wait.resolved T-1/ops"), "").len(), 1);
    dashboard.page("/board").never_says("The database is away");
    shared.page("/board");
}

#[test]
fn a_restored_database_is_a_resync() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    sandbox.all("db backup before.bak\nadd LATER --title Later --role ops\nset-status LATER done");
    let dashboard = Dashboard::start(&sandbox, "");
    dashboard.page("/tasks/LATER");
    let mut events = dashboard.events();
    sandbox.ok("db restore before.bak --force");
    events.until("resync");
    dashboard.get("/tasks/LATER").is(404);
    dashboard.page("/").says("Work on T-1");
}
