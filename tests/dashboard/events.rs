use std::collections::BTreeMap;

use fairway_tests::{Sandbox, Signal, eventually};
use serde_json::Value;

use crate::client::{Answer, Dashboard, Event, Events, ROLES, import, in_review, labels, project};

/// Everything that was raised before this call, found by raising one more event and reading up to it.
fn drain(sandbox: &Sandbox, events: &mut Events) -> Vec<Event> {
    let id = format!("END-{}", sandbox.facts());
    sandbox.ok(&format!("add {id} --title End --role backend"));
    let mut seen = events.until(&format!("task.todo {id}"));
    seen.pop();
    seen
}

const TWO_ROUNDS: &str = "
    record notification T-1 --domain ops --state notification_failed --reason refused
    record notification T-1 --domain ops --state sent
    record evidence T-1 --command-text test --result pass
    record review T-1 --reviewer ops --verdict changes --reason tests
    route review T-1
    record review T-1 --reviewer ops --verdict approve
    set-status T-1 done";

fn assert_two_rounds(seen: &[Event]) {
    let states = ["pending", "notification_failed", "pending", "resolved", "pending", "resolved"];
    assert_eq!(labels(seen, "review_wait."), states.map(|state| format!("review_wait.{state} T-1/ops")));
    assert_eq!(
        labels(seen, "task."),
        ["todo", "in_progress", "review", "done"].map(|status| format!("task.{status} T-1"))
    );
}

#[test]
fn each_change_of_state_raises_one_event_with_the_row_of_the_cli() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "");
    let mut events = dashboard.events();
    in_review(&sandbox, "T-1");
    sandbox.all(TWO_ROUNDS);
    let seen = drain(&sandbox, &mut events);
    assert_two_rounds(&seen);
    let last = |name: &str| seen.iter().rfind(|event| event.name == name).unwrap().data.clone();
    assert_eq!(last("task.done"), sandbox.json("task-detail T-1")["task"]);
    let mut row = sandbox.json("review-waits list --task T-1")[0].clone();
    // Closing the task has taken away the command that it then had.
    (row["suggested_command"], row["next_step"]) = ("fairway merge-ready T-1".into(), "fairway merge-ready T-1".into());
    assert_eq!(last("review_wait.resolved"), row);
}

#[test]
fn writes_that_land_between_two_polls_raise_the_same_events() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "");
    let mut events = dashboard.events();
    dashboard.process.signal(Signal::STOP);
    in_review(&sandbox, "T-1");
    sandbox.all(TWO_ROUNDS);
    dashboard.process.signal(Signal::CONT);
    assert_two_rounds(&drain(&sandbox, &mut events));
}

#[test]
fn a_wait_goes_stale_once_with_no_write() {
    let sandbox = project("[coordinator]\nnotification_ack_timeout = \"2s\"");
    let dashboard = Dashboard::start(&sandbox, "");
    let mut events = dashboard.events();
    in_review(&sandbox, "T-1");
    let facts = sandbox.facts();
    let seen = events.until("wait.stale T-1/ops");
    let stale = seen.iter().find(|event| event.name == "review_wait.stale").unwrap();
    assert_eq!(stale.data, sandbox.json("review-waits list")[0]);
    assert_eq!(sandbox.facts(), facts);
    sandbox.ok("record evidence T-1 --command-text test --result pass");
    assert_eq!(drain(&sandbox, &mut events), []);
}

#[test]
fn an_added_wait_raises_an_event_at_each_state() {
    let sandbox = project("");
    sandbox.ok("add T-1 --title One --role backend");
    let dashboard = Dashboard::start(&sandbox, "");
    let mut events = dashboard.events();
    let id = sandbox.json("wait add --task T-1 --on answer --reason Which")["wait_id"].as_str().unwrap().to_owned();
    for (state, next) in [("pending", format!("wait answer {id} This")), ("ready", format!("wait ack {id}"))] {
        assert_eq!(events.next().unwrap().label(), format!("wait.{state} {id}"));
        sandbox.ok(&next);
    }
    assert_eq!(labels(&drain(&sandbox, &mut events), ""), [format!("wait.acknowledged {id}")]);
}

#[test]
fn a_note_on_work_that_finished_before_the_start_is_no_news() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    sandbox.all("record review T-1 --reviewer ops --verdict approve\nset-status T-1 done");
    let dashboard = Dashboard::start(&sandbox, "");
    let mut events = dashboard.events();
    sandbox.ok("record evidence T-1 --command-text test --result pass");
    assert_eq!(drain(&sandbox, &mut events), []);
}

#[test]
fn a_client_that_was_away_is_caught_up_and_any_other_id_gets_a_resync() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "");
    let mut events = dashboard.events();
    in_review(&sandbox, "T-1");
    let seen = events.until("task.review T-1");
    let (id, rest) = (&seen[1].id, &seen[2..]);
    assert_eq!(dashboard.resume(id).until("task.review T-1"), rest);
    assert_eq!(Events::of(dashboard.request(&format!("/events?last_event_id={id}"))).until("task.review T-1"), rest);
    for bad in ["nonsense", "-1", &format!("{id}000000"), &format!("{id}{}", "9".repeat(40))] {
        assert_eq!(dashboard.resume(bad).next().unwrap().name, "resync", "{bad}");
    }

    let restarted = Dashboard::start(&sandbox, "");
    let mut events = restarted.resume(id);
    assert_eq!(events.next().unwrap().name, "resync");
    assert_eq!(drain(&sandbox, &mut events), []);
}

#[test]
fn an_edited_config_is_taken_up_and_a_broken_one_is_a_banner() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "");
    let mut events = dashboard.events();
    let without_ops = ROLES.replace("ops", "operations");
    sandbox.configure(&without_ops);
    events.until("review_wait.notification_failed T-1/ops");

    sandbox.configure("[coordinator]\nnotification_ack_timeout = \"soon\"");
    dashboard.page("/").says("The config is broken").says("config.toml:2").says("No reviewer");
    assert_eq!(dashboard.metric("config_ok"), 0.0);
    sandbox.configure(ROLES);
    events.until("review_wait.pending T-1/ops");
    dashboard.page("/").never_says("The config is broken");
}

#[test]
fn a_very_large_import_is_one_resync() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "");
    let mut events = dashboard.events();
    import(&sandbox, 5001, "");
    assert_eq!(labels(&drain(&sandbox, &mut events), ""), ["resync"]);
}

#[test]
fn applying_the_events_of_random_commands_gives_the_states_of_the_cli() {
    let commands = [
        "claim {}",
        "route review {}",
        "route review {} --reviewer security",
        "record notification {} --domain ops --state sent",
        "record notification {} --domain ops --state failed --reason no",
        "record review {} --reviewer ops --verdict approve",
        "record review {} --reviewer ops --verdict changes --reason no",
        "set-status {} in_progress",
        "set-status {} blocked --reason later",
        "set-status {} cancelled",
        "set-status {} review --reopen --reason again",
        "session upsert --role backend --task-id {}",
    ];
    let (sandbox, mut random) = (project(""), fastrand::Rng::with_seed(7));
    let dashboard = Dashboard::start(&sandbox, "");
    let mut events = dashboard.events();
    ["T-1", "T-2", "T-3"].iter().for_each(|id| in_review(&sandbox, id));
    let mut known = BTreeMap::new();
    for signal in [Signal::STOP, Signal::CONT].repeat(3) {
        dashboard.process.signal(signal);
        for _ in 0..12 {
            sandbox.run(&random.choice(commands).unwrap().replace("{}", &format!("T-{}", random.u8(1..=3))));
        }
        dashboard.process.signal(Signal::CONT);
        let state = |row: &Value| format!("{} {} {}", row["state"], row["round"], row["verdict"]);
        for event in drain(&sandbox, &mut events).iter().filter(|event| event.name.starts_with("review_wait.")) {
            let before = known.insert(event.data["wait_id"].to_string(), state(&event.data));
            assert_ne!(before, Some(state(&event.data)), "{event:?} marks no change");
        }
        let rows = sandbox.json("review-waits list --all");
        assert_eq!(
            known,
            rows.as_array().unwrap().iter().map(|row| (row["wait_id"].to_string(), state(row))).collect()
        );
    }
}

/// Statements for each poll, over the next few polls.
fn queries_at_rest(dashboard: &Dashboard) -> f64 {
    let sample = || {
        let sheet = dashboard.metrics();
        (sheet.sample("dashboard_polls_total"), sheet.sample("dashboard_queries_total"))
    };
    let before = sample();
    let after = eventually("four polls", || Some(sample()).filter(|now| now.0 >= before.0 + 4.0));
    (after.1 - before.1) / (after.0 - before.0)
}

#[test]
fn idle_viewers_add_no_query() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "");
    let _viewers: Vec<_> = (0..20).map(|_| dashboard.events()).collect();
    assert_eq!(dashboard.metric("dashboard_viewers"), 20.0);
    // One for the log, and at most one each for the watcher's heartbeat and a database server's clock.
    assert!(queries_at_rest(&dashboard) <= 3.0);
}

#[test]
fn pages_that_refresh_themselves_ask_for_no_poll_and_share_their_reads() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "");
    let cost = |refreshing: bool| {
        let before = dashboard.metric("dashboard_queries_total");
        for _ in 0..40 {
            let request = dashboard.request("/tasks/T-1");
            Answer::of(if refreshing { request.header("fairway-refresh", "1") } else { request }).is(200);
        }
        dashboard.metric("dashboard_queries_total") - before
    };
    let (refreshes, loads) = (cost(true), cost(false));
    assert!(refreshes * 2.0 < loads, "{refreshes} statements for refreshes, {loads} for loads");
}

#[test]
fn a_finding_that_comes_from_time_alone_refreshes_open_pages() {
    let sandbox = project("[coordinator]\ncheckpoint_stale_after = \"2s\"");
    sandbox.ok("add T-1 --title One --role backend");
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    dashboard.share(&sandbox, "--task T-1");
    let mut events = Events::of(dashboard.request("/events?refresh=true"));
    sandbox.ok("claim T-1");
    eventually("the abandoned claim", || {
        let refreshed = events.next().unwrap().name == "refresh";
        (refreshed && dashboard.page("/").body.contains("no sign of work")).then_some(())
    });
}
