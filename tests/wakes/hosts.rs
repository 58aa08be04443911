//! A watcher on each of two hosts.

use fairway_commands::sessions::upsert_session;
use fairway_model::Caller;
use fairway_model::sessions::{Agent, Pane, SessionEdit, Thread};
use fairway_watcher::courier::{Courier, Mode, Selection};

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
