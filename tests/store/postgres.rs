//! What only a server brings: a network, passwords, roles and a clock of its own.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fairway_append::{Transaction, Writer};
use fairway_commands::sessions::leave;
use fairway_commands::tasks::add_task;
use fairway_database::Connected;
use fairway_model::{Caller, Party, Span, Time};
use fairway_rules::tasks::Edit;
use fairway_store::{Follower, Heartbeat, Lease, Reader, Scope, WATCHER_TERM};
use fairway_tests::{Sandbox, column, eventually};

use crate::rig::{Rig, Server, add, backlog, on_postgres};

/// What happens to a connection when its client sends what would commit.
#[derive(Clone, Copy, PartialEq)]
enum Cut {
    BeforeTheServerHears,
    BeforeTheClientHears,
    /// The server hears it, and a pooler then says that it has lost the server.
    BehindAPooler,
    /// Nothing more gets through, and neither side is told.
    Silently,
}

/// A URL that leads to the same database through a relay, which cuts connections at their commit.
fn through_relay(url: &str, cut: Cut) -> String {
    let address = fairway_tests::server_address(url).to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let relayed = url.replace(&address, &listener.local_addr().unwrap().to_string());
    std::thread::spawn(move || {
        let (mut client, mut server) = (listener.accept().unwrap().0, TcpStream::connect(address).unwrap());
        let (mut to_client, mut from_server) = (client.try_clone().unwrap(), server.try_clone().unwrap());
        let committing = Arc::new(AtomicBool::new(false));
        let withhold = committing.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 65536];
            while let (Ok(count @ 1..), false) = (from_server.read(&mut bytes), withhold.load(Ordering::SeqCst)) {
                to_client.write_all(&bytes[..count]).unwrap();
            }
            if cut == Cut::BehindAPooler {
                let fields = b"SERROR\0C08P01\0Mserver conn crashed?\0\0";
                to_client.write_all(&[&b"E"[..], &(fields.len() as u32 + 4).to_be_bytes(), fields].concat()).unwrap();
            }
            if cut != Cut::Silently {
                let _ = to_client.shutdown(Shutdown::Both);
            }
        });
        let mut bytes = [0; 65536];
        while let Ok(count @ 1..) = client.read(&mut bytes) {
            if [&b"COMMIT\0"[..], b"txid_current_if_assigned() IS NOT NULL\0"]
                .iter()
                .any(|end| bytes[..count].ends_with(end))
            {
                committing.store(true, Ordering::SeqCst);
                match cut {
                    Cut::BeforeTheServerHears => break,
                    Cut::BeforeTheClientHears | Cut::BehindAPooler => {}
                    Cut::Silently => return std::mem::forget((client, server)),
                }
            }
            server.write_all(&bytes[..count]).unwrap();
        }
        let _ = server.shutdown(Shutdown::Both);
    });
    relayed
}

#[test]
fn a_connection_cut_at_commit_is_an_unknown_outcome_and_a_retry_records_it_once() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    sandbox.add("T-1");
    for (number, cut) in [(2, Cut::BeforeTheServerHears), (3, Cut::BeforeTheClientHears), (4, Cut::BehindAPooler)] {
        let line = format!("record evidence T-1 --command-text test --result pass --request-id try-{number}");
        let url = through_relay(sandbox.postgres_url().unwrap(), cut);
        sandbox.run(&format!("FAIRWAY_DB={url} {line}")).exits(5).says("may or may not have been recorded");
        assert_eq!(sandbox.ok(&line).stdout.contains("recorded before"), cut != Cut::BeforeTheServerHears);
        assert_eq!(sandbox.facts(), number);
    }
}

#[test]
fn a_network_that_falls_silent_at_commit_hangs_neither_the_client_nor_the_other_writers() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    let url = through_relay(sandbox.postgres_url().unwrap(), Cut::Silently);
    // An import holds the lock while it talks to the server.
    sandbox.write("backlog.yaml", backlog("LOST", 1));
    sandbox
        .run(&format!("FAIRWAY_DB={url} import backlog.yaml"))
        .exits(5)
        .says("did not answer")
        .says("may or may not");
    // The relay still holds the server's end open, so only the server can have freed the lock.
    sandbox.add("T-1");
    assert_eq!(sandbox.ids(), ["T-1"]);
}

#[test]
fn connections_that_were_cut_while_idle_carry_on_and_a_follower_needs_no_hint() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    let mut writer = Writer::open(sandbox.project(), Caller::default()).unwrap();
    let mut follower = Follower::new(Reader::open(sandbox.project()).unwrap());
    follower.poll().unwrap();
    sandbox.sql("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()");
    let edit = Edit { title: Some("After".into()), role: "ops".parse().ok(), ..Default::default() };
    add_task(&mut writer, "T-1".parse::<fairway_model::TaskId>().unwrap(), edit).unwrap();
    let changes = eventually("the follower to reconnect", || follower.poll().ok());
    assert!(changes.subjects.contains(&"task:T-1".parse().unwrap()) && !changes.restarted);
}

#[test]
fn hosts_with_skewed_clocks_agree_on_order_staleness_and_leases() {
    let Some(sandbox) = on_postgres(&["faketime"]) else { return };
    let faketime = fairway_tests::repository().join("tests/faketime").display().to_string();
    let skewed =
        |skew: &str, line: &str| sandbox.run_under(&[&faketime, "-m", "--exclude-monotonic", "-f", skew], line).ok();
    let (start, skews) = (Time::system(), ["+3d", "-3d"]);
    skewed("+3d", &add("T-1"));
    skewed("-3d", "claim T-1");
    skewed("-3d", "route review T-1");
    let times: Vec<_> =
        Reader::open(sandbox.project()).unwrap().facts_after(None, 0, 99).unwrap().iter().map(|fact| fact.at).collect();
    assert!(
        times.is_sorted()
            && times[0] >= start - Span::seconds(1)
            && times[times.len() - 1] <= Time::system() + Span::seconds(1)
    );
    for skew in skews {
        assert_eq!(column(&skewed(skew, "review-waits list --json").json(), "state"), ["pending"]);
    }

    let mut watcher = Writer::open(sandbox.project(), Caller::default()).unwrap();
    for (skew, alive) in skews.into_iter().flat_map(|skew| [(skew, true), (skew, false)]) {
        let beat = |tx: &mut Transaction<'_>| {
            let expires_at = if alive { tx.now + WATCHER_TERM } else { tx.now - WATCHER_TERM };
            tx.put_lease(&Lease { holder: "w".into(), expires_at, value: Heartbeat::default() })
        };
        watcher.write(beat).unwrap();
        assert_eq!(skewed(skew, "coordinator status --json").json()["watcher"]["alive"], alive);
    }
}

#[test]
fn a_password_never_shows() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    let url = sandbox.postgres_url().unwrap();
    let (credentials, place) = url.rsplit_once('@').unwrap();
    let password = credentials.rsplit_once(':').unwrap().1;
    let wrong = [
        (format!("{url}_absent"), 3, "createdb"),
        (url.replace(password, &format!("{password}x")), 1, "check the user and password"),
        (format!("{url}?sslmode=require"), 1, "TLS"),
        (format!("{url}?sslmod=verify-full"), 2, "did you mean sslmode"),
        (format!("postgres://fairway:1/{password}@{place}"), 2, "percent-encoded"),
        (format!("postgres://fairway:1?{password}@{place}"), 2, "percent-encoded"),
        (format!("postgres://fairway:{password}#@{place}"), 2, "percent-encoded"),
        (format!("postgres:/fairway:{password}@{place}"), 2, "Postgres URL"),
        (format!("mysql://fairway:{password}@{place}"), 2, "Postgres URL"),
        (format!("host=127.0.0.1 password={password}"), 2, "Postgres URL"),
    ];
    for (url, code, cause) in wrong {
        sandbox.run(&format!("init --db '{url}'")).exits(code).says(cause).never_says(password);
    }
    sandbox.add("T-1");
    for line in [
        "init",
        "init --json",
        "doctor",
        "doctor --json",
        "--help",
        "dashboard --help",
        "watch --help",
        "db backup",
        "db export",
        "setup claude --dry-run",
    ] {
        sandbox.run(line).never_says(password);
    }
    sandbox.configure(&format!("[fairway]\ndb_path = \"{url}\""));
    sandbox.run("list").exits(1).says("config.toml:2").says("FAIRWAY_DB").never_says(password);
}

#[test]
fn the_roles_of_supabases_api_get_none_of_our_tables_and_keep_the_others() {
    let Some(mut sandbox) = on_postgres(&[]) else { return };
    // Roles belong to a whole server.
    let server = Server::start(&[]);
    sandbox.ok("db backup empty.db");
    sandbox.set("FAIRWAY_DB", &server.url).sql(
        "CREATE ROLE anon; CREATE ROLE authenticated; \
         ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO anon, authenticated; CREATE TABLE theirs ()",
    );
    let grant = "GRANT ALL ON ALL TABLES IN SCHEMA public TO anon, authenticated";
    let older = format!("{grant}; DROP TABLE search; DELETE FROM fairway_schema WHERE version > 3");
    for (before, line) in [("SELECT", "init"), (&older, "list"), (grant, "db restore empty.db --force")] {
        sandbox.sql(before);
        sandbox.ok(line);
        let open = "SELECT DISTINCT table_name FROM information_schema.table_privileges \
                    WHERE grantee IN ('anon', 'authenticated')";
        assert_eq!(sandbox.sql(open), "theirs", "after {line}");
    }
}

/// A short command's writer that has read ahead about the session `s1`, which then claims T-1 in another process.
fn overtaken(sandbox: &Sandbox) -> Writer {
    sandbox.add("T-1");
    sandbox.ok("session upsert --id s1 --role backend");
    let mut writer = Writer::open(sandbox.project(), Caller::default()).unwrap();
    writer.be_brief();
    writer.snapshot(Scope::of_party(Party::Session("s1".parse().unwrap())), None).unwrap();
    sandbox.ok("FAIRWAY_SESSION_ID=s1 claim T-1 --as backend");
    writer
}

#[test]
fn a_command_that_has_slept_goes_by_nothing_that_it_read_before() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    let mut writer = overtaken(&sandbox);
    writer.sleep(std::time::Duration::ZERO);
    let presence = writer.presence(&Party::Session("s1".parse().unwrap())).unwrap().unwrap();
    assert_eq!(presence.last_seen.seq, sandbox.facts());
}

#[test]
fn an_exit_is_judged_by_what_the_session_holds_when_it_is_recorded() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    leave(&mut overtaken(&sandbox), &"s1".parse().unwrap(), false).unwrap();
    sandbox.ok("db export").says("it exited in the middle of T-1");
}

/// Rows that the server reads and discards show only in its own counts.
#[test]
fn the_server_reads_a_few_index_entries_for_each_open_task() {
    const TASKS: i64 = 300;
    let Some(sandbox) = on_postgres(&[]) else { return };
    let task = |number| format!("- {{ id: T-{number}, title: Work, role: ops, dependencies: [FIRST] }}\n");
    sandbox.add("FIRST");
    sandbox.write("backlog.yaml", (0..TASKS).map(task).collect::<String>());
    sandbox.ok("import backlog.yaml");
    let work = "SELECT CAST(sum(pg_stat_get_xact_numscans(oid) + pg_stat_get_xact_tuples_returned(oid)) AS BIGINT) \
                FROM pg_class WHERE relnamespace = CAST(current_schema() AS regnamespace)";
    let counted = Reader::open(sandbox.project()).unwrap().consistently(|reader| {
        reader.snapshot(Scope::Open, None)?;
        reader.connection().number(work, &[])
    });
    let counted = counted.unwrap().unwrap();
    assert!((TASKS..30 * TASKS).contains(&counted), "{counted} scans and entries");
}
