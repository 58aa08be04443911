//! `/metrics`, in Prometheus's text format. Every label's value is a word of our own or a project's name, so none needs escaping.

use std::fmt::{Display, Write};

use fairway_model::review::NotificationState;
use fairway_model::text;
use fairway_rules::coordinator::Class;
use fairway_rules::waits::WaitState;

use crate::App;
use crate::access::Visit;
use crate::feed::Picture;
use crate::projects::{Served, Standing};
use crate::reply::{Content, Reply};

#[derive(Default)]
struct Sheet {
    /// Each name with its lines, since the samples of one name must stand together.
    families: Vec<(&'static str, String)>,
    /// The label that every sample gets from now on.
    project: Option<String>,
}

impl Sheet {
    fn family(&mut self, name: &'static str, help: &str, samples: impl IntoIterator<Item = (Option<String>, f64)>) {
        let place = self.families.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            self.families.push((name, format!("# HELP fairway_{name} {help}\n# TYPE fairway_{name} {kind}\n")));
            self.families.len() - 1
        });
        for (label, value) in samples {
            let labels = text::joined(self.project.iter().chain(&label), ",");
            let labels = if labels.is_empty() { labels } else { format!("{{{labels}}}") };
            writeln!(self.families[place].1, "fairway_{name}{labels} {value}").expect("memory takes text");
        }
    }

    fn one(&mut self, name: &'static str, help: &str, value: impl Into<f64>) {
        self.family(name, help, [(None, value.into())]);
    }

    fn database_up(&mut self, is_up: bool) {
        self.one("database_up", "Whether the last poll of the database succeeded.", u8::from(is_up));
    }

    fn into_reply(self) -> Reply {
        let lines = self.families.into_iter().map(|(_, lines)| lines).collect();
        Ok(Content::new("text/plain; version=0.0.4; charset=utf-8", lines))
    }
}

fn label(name: &str, value: impl Display) -> Option<String> {
    Some(format!("{name}=\"{value}\""))
}

pub fn metrics(visit: &Visit) -> Reply {
    let mut sheet = Sheet::default();
    measure(&visit.app, &visit.picture, &mut sheet);
    sheet.into_reply()
}

/// The same metrics, each with its project's name as a label.
pub fn metrics_of_all(served: &Served) -> Reply {
    let mut sheet = Sheet::default();
    sheet.one("projects", "Projects on the list.", served.slots.len() as f64);
    sheet.one("project_list_ok", "Whether the list's file is free of mistakes.", u8::from(served.problems.is_empty()));
    for (name, slot) in &served.slots {
        sheet.project = label("project", name);
        match slot.standing() {
            Standing::Serving(app, _) => measure(&app, &app.feed.picture(), &mut sheet),
            Standing::Opening | Standing::Failed(_) | Standing::Removed => sheet.database_up(false),
        }
    }
    sheet.into_reply()
}

fn measure(app: &App, picture: &Picture, sheet: &mut Sheet) {
    let (plan, watcher) = (picture.plan(), &picture.watcher);
    let waits = || plan.actions.iter().filter_map(|action| action.wait.as_ref());
    let seconds_since = |time| picture.now.since(time).duration().as_secs_f64();

    let in_state =
        |state: &WaitState| (label("state", state), waits().filter(|wait| wait.state == *state).count() as f64);
    sheet.family("waits", "Open waits, by state.", WaitState::ALL.iter().map(in_state));
    let oldest = waits().map(|wait| wait.created_at).min().map_or(0.0, seconds_since);
    sheet.one("oldest_wait_seconds", "The age of the oldest open wait.", oldest);
    let in_class = |class: &Class| {
        (label("class", class), plan.actions.iter().filter(|action| action.classification == *class).count() as f64)
    };
    sheet.family(
        "plan_actions",
        "Actions in the coordinator's plan, by classification.",
        Class::ALL.iter().map(in_class),
    );
    let outcomes =
        [NotificationState::Sent, NotificationState::NotificationDelivered, NotificationState::NotificationFailed];
    let wakes = outcomes
        .map(|state| (label("outcome", state), picture.wakes.get(state.as_str()).map_or(0.0, |&count| count as f64)));
    sheet.family("wakes_total", "Wake attempts recorded since the dashboard started, by outcome.", wakes);

    sheet.one("watcher_up", "Whether a watcher's heartbeat is current.", u8::from(watcher.alive));
    sheet.one("watcher_sending", "Whether a live watcher runs with --send.", u8::from(watcher.sending));
    let silent = picture.heartbeat().map(|beat| (None, seconds_since(beat)));
    sheet.family("watcher_heartbeat_age_seconds", "The age of the newest watcher's heartbeat.", silent);
    sheet.database_up(picture.is_current());
    sheet.one("config_ok", "Whether the config on disk is the one in use.", u8::from(picture.config_error.is_none()));
    sheet.one("dashboard_viewers", "Open event streams.", app.feed.hub.viewers() as f64);
    sheet.one("dashboard_polls_total", "Polls of the database.", picture.polls as f64);

    let (queries, rows) = app.archive.effort();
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
}
