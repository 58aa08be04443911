//! A watcher on each of two hosts.

use fairway_append::Writer;
use fairway_commands::sessions::upsert_session;
use fairway_model::Caller;
use fairway_model::sessions::{Agent, Pane, PidOrigin, SessionEdit, Thread};
use fairway_rules::starts::due_errands;
use fairway_store::Scope;
use fairway_tests::{Sandbox, eventually};
use fairway_watcher::courier::{Courier, Mode, Selection};
use fairway_watching::{Recruit, record_start};

use crate::REVIEWERS;
use crate::timeline::Timeline;

fn watcher_on(host: &str, timeline: &Timeline) -> Courier {
    let mut writer = timeline.connect();
    writer.caller = Caller { host: host.into(), ..Caller::default() };
    Courier::new(writer, format!("{host}:1:0"), Mode::Watch, Selection::default())
}

#[test]
fn a_thread_or_a_pane_is_left_to_the_watcher_of_its_host_while_there_is_one() {
    let thread = Thread { provider: Agent::Codex, id: "019e0000-0000-7000-8000-000000000001".into(), cwd: None };
    let pane = Pane { pane: "%1".into(), ..Pane::default() };
    for (thread, pane) in [(Some(thread), None), (None, Some(pane))] {
        for home_survives in [true, false] {
            let mut timeline = Timeline::new(REVIEWERS);
            let address = SessionEdit { thread: thread.clone(), pane: pane.clone(), ..SessionEdit::default() };
            upsert_session(&mut timeline.add("T-1", "ops").by("backend/s1").writer, address).unwrap();
            let mut home = watcher_on("here", &timeline);
            home.tick().unwrap();
            timeline.courier = watcher_on("there", &timeline);
            timeline.claim("T-1").route("T-1").by("ops").review("T-1", "ops", "approve");
            timeline.silence();
            if home_survives {
                timeline.courier = home;
            } else {
                timeline.after("21s");
            }
            timeline.one();
        }
    }
}

#[test]
fn a_silent_agent_on_a_host_with_no_watcher_gives_up_its_place() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        "[coordinator]\ncheckpoint_stale_after = '200ms'
        [[roles]]\nname = 'backend'\nstart.command = ['fairway', 'set-status', 'T-1', 'blocked', '--reason', 'Why']",
    );
    sandbox.ok("add T-1 --title Work --role backend");
    let mut writer = Writer::open(sandbox.project(), Caller { host: "vanished".into(), ..Caller::default() }).unwrap();
    writer
        .write_alone(|tx| {
            tx.load(Scope::Open)?;
            let errand = due_errands(tx.view(), tx.view().task(&"T-1".parse()?)?).remove(0);
            let pid_origin =
                PidOrigin { machine: None, boot: "other".into(), namespace: "other".into(), started: None };
            record_start(tx, &errand, Recruit { pid: 1, pid_origin, program: "agent" }).map(drop)
        })
        .unwrap();
    let _watcher = sandbox.spawn("watch --send");
    eventually("the next agent's turn", || sandbox.ok("log T-1").stdout.contains("to blocked").then_some(()));
}
