//! Agents that sleep side by side on one host hold no connection, and still hear all their news. None of them polls
//! unhinted before these tests give up.

use std::fs;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc::channel;
use std::time::Duration;

use fairway_append::Writer;
use fairway_commands::listening::park_as;
use fairway_model::sessions::{Focus, Park};
use fairway_model::{Caller, Span};
use fairway_store::{Hints, Location};
use fairway_tests::{Background, Distance, PATIENCE, Pooler, Sandbox, Signal, eventually};

use crate::rig::{Rig, Server, backlog, names_in, on_postgres};

const SESSION: &str = "11111111-1111-4111-8111-111111111111";

/// A project with tasks T-1 and on, on a host of its own.
struct Host {
    sandbox: Sandbox,
    /// Where its sleepers meet.
    folder: PathBuf,
}

impl Host {
    fn with_tasks(count: usize) -> Option<Self> {
        on_postgres(&["git"]).map(|sandbox| Self::of(sandbox, count))
    }

    fn of(mut sandbox: Sandbox, count: usize) -> Self {
        let temporary = sandbox.write("../tmp/backlog.yaml", backlog("T", count)).with_file_name("");
        sandbox.set("TMPDIR", &temporary).ok("import ../tmp/backlog.yaml");
        Self { sandbox, folder: temporary.join(format!("fairway-user-{}", rustix::process::geteuid().as_raw())) }
    }

    fn files(&self, ending: &str) -> Vec<PathBuf> {
        let folders = names_in(&self.folder).into_iter().map(|name| self.folder.join(name));
        let files = folders.flat_map(|folder| names_in(&folder).into_iter().map(move |name| folder.join(name)));
        files.filter(|file| file.to_string_lossy().ends_with(ending)).collect()
    }

    #[track_caller]
    fn await_sleepers(&self, count: usize) {
        eventually(&format!("{count} sleepers"), || (self.files(".note").len() == count).then_some(()));
    }

    /// One for each task up to `count`, all started at once.
    fn sleepers(&self, count: usize) -> Vec<Background> {
        let start = |number| self.sandbox.spawn(&format!("wait block --task T-{number} --as agent{number}"));
        let sleepers = (1..=count).map(start).collect();
        self.await_sleepers(count);
        sleepers
    }

    /// Which of `sleepers` listens for the rest.
    fn listener_among(&self, sleepers: &[Background]) -> usize {
        eventually("a listener", || {
            let pid = fs::read_to_string(self.files("listener.pid").first()?).ok()?;
            sleepers.iter().position(|sleeper| sleeper.pid().to_string() == pid)
        })
    }

    fn cancel(&self, number: usize) {
        self.sandbox.ok(&format!("set-status T-{number} cancelled --reason Dropped"));
    }
}

#[test]
fn more_agents_sleep_than_the_server_has_connections_and_an_outage_loses_no_news() {
    const AGENTS: usize = 36;
    let Some(_) = on_postgres(&[]) else { return };
    let server = Server::start(&[]);
    let log = || fs::read_to_string(server.folder.join("log")).unwrap();
    let host = Host::of(server.project(), AGENTS);
    server.control("restart --options=--max_connections=30 --options=--log_connections=on");
    let connections_made = || log().matches("connection authorized").count();
    let mut sleepers = host.sleepers(AGENTS);
    let others = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'fairway'";
    let held = || host.sandbox.program("psql").args(["-XAtc", others, &server.url]).output().unwrap().stdout;
    eventually("only the listener's connections", || (held() == b"2\n").then_some(()));

    let (before, told) = (connections_made(), (host.listener_among(&sleepers) + 1) % AGENTS);
    host.sandbox.add("OTHER");
    host.cancel(told + 1);
    sleepers.remove(told).finish().ok().says("is cancelled");
    assert_eq!(connections_made() - before, 3, "two commands, and the one agent who had news");
    assert!(!log().contains("too many clients"));

    server.control("stop");
    fs::remove_file(&host.files(".note")[0]).unwrap();
    let listener = host.listener_among(&sleepers);
    eventually("another to try", || (host.listener_among(&sleepers) != listener).then_some(()));
    server.control("start --options=--max_connections=30");
    let rest = (1..=AGENTS).filter(|number| *number != told + 1).map(|number| format!("T-{number} "));
    host.sandbox.ok(&format!("set-status {} cancelled --reason Dropped", rest.collect::<String>()));
    sleepers.into_iter().for_each(|sleeper| drop(sleeper.finish().ok().says("is cancelled")));
    assert!(!log().contains("too many clients"));

    server.control("restart --options=--max_connections=1 --options=--superuser_reserved_connections=0");
    let mut psql = host.sandbox.program("psql");
    let holder =
        Background::start(psql.args(["-X", "-c", "\\echo held", "-f", "-", &server.url]).stdin(Stdio::piped()));
    holder.line_with("held");
    host.sandbox.run("list").exits(5).says("is out of connections").never_says("is up");
}

#[test]
fn another_takes_over_from_a_listener_that_is_killed_or_frozen_and_tells_what_finished_meanwhile() {
    let Some(host) = Host::with_tasks(4) else { return };
    host.sandbox.ok("memory update --track auth --task T-4");
    let mut sleepers = host.sleepers(3);
    let on_the_track = host.sandbox.spawn("wait block --track auth --as ops");
    host.await_sleepers(4);
    let frozen = sleepers.remove(host.listener_among(&sleepers));
    frozen.signal(Signal::STOP);
    host.cancel(4);
    on_the_track.finish().ok().says("T-4 is cancelled");

    drop(sleepers.remove(host.listener_among(&sleepers)));
    host.sandbox.ok("set-status T-1 T-2 T-3 cancelled --reason Dropped");
    sleepers.remove(0).finish().ok().says("is cancelled");
    frozen.signal(Signal::CONT);
    frozen.finish().ok().says("is cancelled");
}

#[test]
fn sleepers_park_again_in_a_restored_log_and_in_a_folder_that_was_cleared_away() {
    let Some(host) = Host::with_tasks(2) else { return };
    host.sandbox.ok("db backup before.db");
    let sleepers = host.sleepers(2);
    host.sandbox.ok("db restore before.db --force");
    eventually("both parks", || (host.sandbox.export().matches(r#""type":"parked""#).count() == 2).then_some(()));
    fs::rename(&host.folder, host.folder.with_extension("gone")).unwrap();
    host.await_sleepers(2);
    host.sandbox.ok("set-status T-1 T-2 cancelled --reason Dropped");
    sleepers.into_iter().for_each(|sleeper| drop(sleeper.finish().ok().says("is cancelled")));
}

#[test]
fn a_folder_that_others_can_write_is_left_unused_and_news_still_comes() {
    let Some(host) = Host::with_tasks(2) else { return };
    fs::create_dir(&host.folder)
        .and_then(|()| fs::set_permissions(&host.folder, PermissionsExt::from_mode(0o777)))
        .unwrap();
    let before = host.sandbox.facts();
    let sleepers = [1, 2].map(|number| host.sandbox.spawn(&format!("wait block --task T-{number} --as ops")));
    eventually("both parks", || (host.sandbox.facts() == before + 2).then_some(()));
    host.sandbox.ok("set-status T-1 T-2 cancelled --reason Dropped");
    sleepers.into_iter().for_each(|sleeper| drop(sleeper.finish().ok().says("is cancelled")));
    assert_eq!(names_in(&host.folder), [""; 0]);
}

#[test]
fn nothing_is_changed_through_a_link_in_the_folder_and_a_fifo_there_holds_nobody_up() {
    let Some(host) = Host::with_tasks(10) else { return };
    let precious = host.sandbox.write("../precious/kept.note", "kept");
    let outside = precious.parent().unwrap();
    fs::set_permissions(outside, PermissionsExt::from_mode(0o700)).unwrap();
    let state = || (names_in(outside), fs::read(&precious).unwrap(), precious.metadata().unwrap().modified().unwrap());
    let (before, mut tasks) = (state(), 1..);
    let mut two_hear_their_news = || {
        let (numbers, facts) = ([(); 2].map(|()| tasks.next().unwrap()), host.sandbox.facts());
        let sleepers =
            numbers.map(|number| host.sandbox.spawn(&format!("wait block --task T-{number} --as agent{number}")));
        eventually("both parks", || (host.sandbox.facts() == facts + 2).then_some(()));
        numbers.into_iter().for_each(|number| host.cancel(number));
        sleepers.into_iter().for_each(|sleeper| drop(sleeper.finish().ok().says("is cancelled")));
        assert_eq!(state(), before);
    };
    two_hear_their_news();
    let folders: Vec<_> = names_in(&host.folder).iter().map(|name| host.folder.join(name)).collect();
    let plants: [&dyn Fn(&Path); 3] =
        [&|file| symlink(&precious, file).unwrap(), &|file| fs::hard_link(&precious, file).unwrap(), &|file| {
            assert!(host.sandbox.program("mkfifo").arg(file).status().unwrap().success())
        }];
    for plant in plants {
        for name in ["moved", "alone", "listener", "listener.pid", "planted.note"] {
            for file in folders.iter().map(|folder| folder.join(name)) {
                fs::remove_file(&file).unwrap_or_default();
                plant(&file);
            }
        }
        two_hear_their_news();
    }
    folders.iter().for_each(|folder| fs::remove_dir_all(folder).and_then(|()| symlink(outside, folder)).unwrap());
    two_hear_their_news();
}

#[test]
fn two_projects_on_a_host_have_a_listener_each() {
    let (Some(first), Some(mut second)) = (Host::with_tasks(2), Host::with_tasks(2)) else { return };
    second.sandbox.set("TMPDIR", first.folder.parent().unwrap());
    let ours = first.sleepers(2);
    let theirs = [1, 2].map(|number| second.sandbox.spawn(&format!("wait block --task T-{number} --as agent{number}")));
    first.await_sleepers(4);
    for (host, sleepers) in [(&second, theirs.into()), (&first, ours)] {
        host.sandbox.ok("set-status T-1 T-2 cancelled --reason Dropped");
        sleepers.into_iter().for_each(|sleeper| drop(sleeper.finish().ok().says("is cancelled")));
    }
}

#[test]
fn clones_with_one_config_share_a_listener_and_one_whose_config_is_edited_goes_by_its_own() {
    let Some(host) = Host::with_tasks(3) else { return };
    let sandbox = &host.sandbox;
    sandbox
        .all("add R-1 --title Review --role ui --review-domains reviewer\nclaim R-1 --as ui\nroute review R-1 --as ui");
    let in_clone = |name: &str, line: &str| {
        let config = sandbox.write(format!("../{name}/.fairway/config.toml"), sandbox.read(".fairway/config.toml"));
        Background::start(sandbox.command(line).current_dir(config.ancestors().nth(2).unwrap()))
    };
    let sleepers =
        [1, 2, 3].map(|it| in_clone(&format!("clone{it}"), &format!("wait block --task T-{it} --as agent{it}")));
    host.await_sleepers(3);
    let listener = host.listener_among(&sleepers) + 1;
    let coordinator = in_clone("edited", "wait block --as coordinator");
    host.await_sleepers(4);
    let held =
        "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'fairway' AND datname = current_database()";
    eventually("only the listener's connections", || (sandbox.sql(held) == "2").then_some(()));

    let edit = |name: &str, timeout: &str| {
        let edited = sandbox.read(".fairway/config.toml").replace("20m", timeout);
        sandbox.write(format!("../{name}/.fairway/config.toml"), edited)
    };
    edit("edited", "1ms");
    coordinator.finish().ok().says("stale");
    edit(&format!("clone{listener}"), "9h");
    eventually("a listener for each config", || (sandbox.sql(held) == "4").then_some(()));
    sandbox.ok("set-status T-1 T-2 T-3 cancelled --reason Dropped");
    sleepers.into_iter().for_each(|sleeper| drop(sleeper.finish().ok().says("is cancelled")));
}

#[test]
fn a_request_a_ready_task_an_edited_config_and_a_deadline_reach_a_sleeper() {
    let Some(host) = Host::with_tasks(2) else { return };
    let (sandbox, _company) = (&host.sandbox, host.sleepers(2));
    sandbox.all("add R-1 --title Review --role ui --review-domains reviewer\nclaim R-1 --as ui");
    let [reviewer, taker, coordinator] = ["--domain reviewer --as reviewer", "--ready --as docs", "--as coordinator"]
        .map(|focus| sandbox.spawn(&format!("wait block {focus}")));
    host.await_sleepers(5);
    sandbox.ok("route review R-1 --as ui");
    reviewer.finish().ok().says("R-1/reviewer");
    sandbox.ok("add D-1 --title Describe --role docs");
    taker.finish().ok().says("D-1");
    sandbox.configure("[coordinator]\nnotification_ack_timeout = \"3s\"");
    coordinator.finish().ok().says("stale");
}

const TO_LAND: &str = "git init -qb main; git add .; git commit -qm start; git worktree add -q ../work
    fairway add A --title Land --role ui; fairway wait add --task A --on landed --as release";
const WORK: &str = "cd ../work; fairway claim A --as ui; echo 1 > f; git add f; git commit -qm f
    fairway route review A --domain reviewer --as ui; fairway record review A --verdict approve --as reviewer";

#[test]
fn a_sleeper_sees_work_land_that_was_begun_while_it_slept() {
    let Some(host) = Host::with_tasks(2) else { return };
    let sandbox = &host.sandbox;
    sandbox.shell(TO_LAND).ok();
    let (_company, waiter) = (host.sleepers(2), sandbox.spawn("wait block --as release"));
    host.await_sleepers(3);
    sandbox.shell(&format!("({WORK}); git merge -q work")).ok();
    waiter.finish().ok().says("A is on main");
}

#[test]
fn a_sleeper_awaits_its_turn_to_connect_before_it_records_a_landing() {
    let Some(host) = Host::with_tasks(2) else { return };
    let sandbox = &host.sandbox;
    sandbox.shell(&format!("{TO_LAND}; {WORK}")).ok();
    let (_company, waiter) = (host.sleepers(2), sandbox.spawn("wait block --as release"));
    host.await_sleepers(3);
    let purpose = format!("waking {}", fairway_tests::server_address(sandbox.postgres_url().unwrap()));
    let waking = host.folder.join(&fairway_model::text::digest(purpose)[..16]);
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&waking).unwrap();
    let places: Vec<_> = (0..16).map(|place| fs::File::create(waking.join(place.to_string())).unwrap()).collect();
    places.iter().for_each(|place| place.lock().unwrap());
    let before = sandbox.facts();
    sandbox.shell("git merge -q work").ok();
    host.await_sleepers(2);
    // If the test is late, the sleeper has taken a holder for frozen, which shows in that file.
    assert!(sandbox.facts() == before || waking.join("moved").exists());
    drop(places);
    waiter.finish().ok().says("A is on main");
}

#[test]
fn a_sleeping_hook_is_woken_by_a_verdict_and_ends_once_nothing_keeps_it_waiting() {
    let Some(host) = Host::with_tasks(2) else { return };
    let (sandbox, _company) = (&host.sandbox, host.sleepers(2));
    let as_author = |line: &str| sandbox.ok(&format!("FAIRWAY_SESSION_ID={SESSION} {line} --as ui"));
    let event = sandbox.write("../event", format!(r#"{{"session_id":"{SESSION}"}}"#));
    let hook = || {
        let mut headless = sandbox.command("CLAUDE_CODE_SESSION_ATTENDED=0 hook stop claude --as ui");
        let hook = Background::start(headless.stdin(fs::File::open(&event).unwrap()));
        host.await_sleepers(3);
        hook
    };
    sandbox.ok("add A --title Review --role ui --review-domains reviewer");
    ["session upsert", "claim A", "route review A"].into_iter().for_each(|line| drop(as_author(line)));
    let first = hook();
    sandbox.ok("record review A --verdict changes --reason No --as reviewer");
    first.finish().exits(10).says("changes");
    let wait = as_author("wait add --task A --on landed --json").json();
    let second = hook();
    sandbox.ok(&format!("wait cancel {} --as ui", wait["wait_id"]));
    second.finish().ok();
}

#[test]
fn a_receipt_for_news_ends_the_park_and_keeps_no_writer_waiting() {
    let Some(host) = Host::with_tasks(1) else { return };
    let distance = Distance::to(host.sandbox.postgres_url().unwrap(), Duration::ZERO);
    let mut project = host.sandbox.project();
    project.database = Location::parse(&distance.url, &host.sandbox.root).unwrap();
    let writer = Writer::open(project, Caller { role: "ops".parse().ok(), ..Caller::default() }).unwrap();
    let mut listener =
        park_as(writer, Park::asked(Focus::Task("T-1".parse().unwrap()), false), Span::seconds(600)).unwrap();
    host.cancel(1);
    let news = listener.poll().unwrap();
    assert!(!news.is_empty() && listener.is_parked());
    distance.take_traffic();
    listener.confirm(&news).unwrap();
    assert_eq!(distance.take_traffic().left_open, 0);
    assert!(listener.poll().unwrap().is_empty() && !listener.is_parked());
}

#[test]
fn hints_listen_on_a_server_and_leave_nothing_behind_a_pooler() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    let url = sandbox.postgres_url().unwrap();
    let Some(pooler) = Pooler::before(url, "pool_mode = transaction\ndefault_pool_size = 1") else { return };
    let [direct, pooled] = [url, &pooler.url].map(|url| {
        let (hint, hinted) = channel();
        let hints =
            Hints::start(&Location::parse(url, &sandbox.root).unwrap(), move || hint.send(()).unwrap_or_default());
        hinted.recv_timeout(PATIENCE).unwrap();
        (hints, hinted)
    });
    sandbox.add("T-1");
    [&direct, &pooled].iter().for_each(|(_, hinted)| hinted.recv_timeout(PATIENCE).unwrap());
    assert!(direct.0.is_listening() && !pooled.0.is_listening());
    let channels = "SELECT count(*) FROM pg_listening_channels()";
    assert_eq!(sandbox.program("psql").args(["-XAtc", channels, &pooler.url]).output().unwrap().stdout, b"0\n");
}

#[test]
fn hints_leave_a_connection_that_has_fallen_silent_and_listen_on_another() {
    let Some(mut sandbox) = on_postgres(&[]) else { return };
    let server = Server::start(&[]);
    sandbox.set("FAIRWAY_DB", &server.url);
    let _hints = Hints::start(&sandbox.project().database, || {});
    let listening_but = |pid: i32| {
        let others = format!("SELECT pid FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND pid <> {pid}");
        eventually("a LISTEN", || sandbox.sql(&others).parse::<i32>().ok())
    };
    let silent = listening_but(0);
    let signal =
        |signal| rustix::process::kill_process(rustix::process::Pid::from_raw(silent).unwrap(), signal).unwrap();
    signal(Signal::STOP);
    listening_but(silent);
    signal(Signal::CONT);
}
