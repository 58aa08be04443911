//! `/metrics`, in Prometheus's text format. Every label's value is a word of our own, so none needs escaping.

use std::fmt::Write;

use fairway_model::review::NotificationState;
use fairway_rules::coordinator::Class;
use fairway_rules::waits::WaitState;

use crate::access::Visit;
use crate::reply::{Content, Reply};

#[derive(Default)]
struct Sheet(String);

impl Sheet {
    fn family(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, f64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        writeln!(self.0, "# HELP fairway_{name} {help}\n# TYPE fairway_{name} {kind}").expect("memory takes text");
        self.0.extend(samples.into_iter().map(|(labels, value)| format!("fairway_{name}{labels} {value}\n")));
    }

    fn one(&mut self, name: &str, help: &str, value: impl Into<f64>) {
        self.family(name, help, [(String::new(), value.into())]);
    }
}

pub fn metrics(visit: &Visit) -> Reply {
    let (picture, mut sheet) = (&visit.picture, Sheet::default());
    let (plan, watcher) = (picture.plan(), &picture.watcher);
    let waits = || plan.actions.iter().filter_map(|action| action.wait.as_ref());
    let seconds_since = |time| picture.now.since(time).duration().as_secs_f64();

    let in_state = |state: &WaitState| {
        (format!("{{state=\"{state}\"}}"), waits().filter(|wait| wait.state == *state).count() as f64)
    };
    sheet.family("waits", "Open waits, by state.", WaitState::ALL.iter().map(in_state));
    let oldest = waits().map(|wait| wait.created_at).min().map_or(0.0, seconds_since);
    sheet.one("oldest_wait_seconds", "The age of the oldest open wait.", oldest);
    let in_class = |class: &Class| {
        (
            format!("{{class=\"{class}\"}}"),
            plan.actions.iter().filter(|action| action.classification == *class).count() as f64,
        )
    };
    sheet.family(
        "plan_actions",
        "Actions in the coordinator's plan, by classification.",
        Class::ALL.iter().map(in_class),
    );
    let outcomes =
        [NotificationState::Sent, NotificationState::NotificationDelivered, NotificationState::NotificationFailed];
    let wakes = outcomes.map(|state| {
        (format!("{{outcome=\"{state}\"}}"), picture.wakes.get(state.as_str()).map_or(0.0, |&count| count as f64))
    });
    sheet.family("wakes_total", "Wake attempts recorded since the dashboard started, by outcome.", wakes);

    sheet.one("watcher_up", "Whether a watcher's heartbeat is current.", u8::from(watcher.alive));
    sheet.one("watcher_sending", "Whether a live watcher runs with --send.", u8::from(watcher.sending));
    let silent = picture.heartbeat().map(|beat| (String::new(), seconds_since(beat)));
    sheet.family("watcher_heartbeat_age_seconds", "The age of the newest watcher's heartbeat.", silent);
    sheet.one("database_up", "Whether the last poll of the database succeeded.", u8::from(picture.is_current()));
    sheet.one("config_ok", "Whether the config on disk is the one in use.", u8::from(picture.config_error.is_none()));
    sheet.one("dashboard_viewers", "Open event streams.", visit.app.feed.hub.viewers() as f64);
    sheet.one("dashboard_polls_total", "Polls of the database.", picture.polls as f64);

    let (queries, rows) = visit.app.archive.effort();
    sheet.one(
        "dashboard_queries_total",
        "Statements run, by the poller and for pages.",
        (picture.queries + queries) as f64,
    );
    sheet.one("dashboard_rows_total", "Rows read from the database for pages.", rows as f64);
    sheet.one(
        "dashboard_projections_total",
        "Tasks, tracks and sessions projected by the poller.",
        picture.projections as f64,
    );
    Ok(Content::new("text/plain; version=0.0.4; charset=utf-8", sheet.0))
}
