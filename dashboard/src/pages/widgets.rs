//! The small parts that all pages are made of.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::config::TargetType;
use fairway_model::live::Phase;
use fairway_model::{Domain, NextStep, Status, TaskId, Time, TrackId};
use fairway_rules::reports::Cell;
use fairway_rules::review::Route;
use fairway_store::Entry;

use super::badges::Badge;
use super::whereabouts::aimed_at;
use crate::access::{Lens, Visit};
use crate::routes;

#[derive(Clone)]
pub struct Page<'a> {
    pub lens: Lens<'a>,
    /// What links start with.
    pub root: String,
}

impl<'a> std::ops::Deref for Page<'a> {
    type Target = Lens<'a>;

    fn deref(&self) -> &Lens<'a> {
        &self.lens
    }
}

impl<'a> Page<'a> {
    pub fn new(visit: &Visit, lens: Lens<'a>) -> Self {
        Self { lens, root: routes::root_from(visit.uri.path()) }
    }

    pub fn status(&self, status: &Status) -> Badge {
        Badge::status(self.view.config, status)
    }

    /// "5m ago", or "in 2h".
    pub fn when(&self, time: &Time) -> Moment {
        Moment::relative(*time, self.view.now)
    }

    /// "5m".
    pub fn age(&self, time: &Time) -> Moment {
        Moment { time: *time, form: "age", text: self.view.now.since(*time).rough() }
    }

    /// The date and the time of day.
    pub fn clock(&self, time: &Time) -> Moment {
        Moment::clock(*time)
    }

    /// A cost, with its currency.
    pub fn money(&self, cost: f64) -> String {
        format!("{} {}", Cell::Money(cost), self.brief(&self.view.config.fairway.currency))
    }

    /// Where a review is asked. Nothing, if that is simply the role of the domain's name.
    pub fn route(&self, domain: &Domain, route: &Route) -> String {
        match self.view.config.target_for(route.reviewer.as_str()) {
            Some(entry) if entry.kind == TargetType::Generic && route.target == domain.as_str() => String::new(),
            Some(_) => self.address(&Some(route.provider.clone()), &Some(route.target.clone())),
            None if route.reviewer.as_domain() == *domain => String::new(),
            None => format!("role {}", route.reviewer),
        }
    }

    /// A command that Fairway suggests. Whoever reads through a link cannot run it.
    pub fn command(&self, line: impl Display) -> Command {
        Command::new(if self.is_local() { self.say(line.to_string()) } else { String::new() })
    }

    /// A step that only reports something done by hand has no button to copy it.
    pub fn step(&self, step: &Option<NextStep>) -> Command {
        match step.as_ref().filter(|_| self.is_local()) {
            Some(step) if step.is_report() => {
                let before = step.first().map(|first| format!("first {first}; only once you have, record that:"));
                Command { before: before.unwrap_or_default(), can_be_copied: false, ..self.command(step) }
            }
            Some(step) => {
                let before = step.first().map(|first| format!("first {first}, then:")).unwrap_or_default();
                Command { before, ..self.command(step) }
            }
            None => Command::new(""),
        }
    }

    pub fn task_link(&self, id: &TaskId, title: &str) -> Link {
        Link { href: format!("{}tasks/{id}", self.root), id: id.to_string(), title: self.brief(title) }
    }

    /// With its title, if the task is at hand.
    pub fn task(&self, id: &TaskId) -> Link {
        self.task_link(id, self.view.task(id).map_or("", |task| &task.title))
    }

    pub fn task_id(&self, id: &TaskId) -> Link {
        self.task_link(id, "")
    }

    pub fn track(&self, id: &TrackId) -> Link {
        let title = self.view.world.tracks.get(id).and_then(|track| track.profile.title.as_deref());
        Link {
            href: format!("{}tracks/{id}", self.root),
            id: id.to_string(),
            title: self.brief(title.unwrap_or_default()),
        }
    }

    /// Where something is sent, which no link is told.
    pub fn address(&self, provider: &Option<String>, target: &Option<String>) -> String {
        // A notifier is known by its name alone.
        let provider = provider.clone().filter(|provider| provider != TargetType::Notifier.as_str());
        let parts: Vec<_> = [&provider, target].into_iter().filter_map(|part| self.inside(part)).collect();
        if parts.is_empty() { String::new() } else { self.brief(format!("via {}", parts.join(" "))) }
    }
}

/// An id for an element, by which the script knows it again after a refresh.
pub fn element_id(identity: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    format!("r{:x}", hasher.finish())
}

/// `in_progress` as "In progress".
pub fn words(name: impl AsRef<str>) -> String {
    let mut letters = name.as_ref().chars().map(|c| if c == '_' { ' ' } else { c });
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

pub fn phase_name(phase: Phase) -> &'static str {
    match phase {
        Phase::PacketReady => "Packet prepared",
        Phase::ApprovalsReady => "Approved",
        Phase::ExecutionAuthorized => "Authorised",
        Phase::OperatorRunning => "Running",
        Phase::CloseoutRequired => "Wrapping up",
        Phase::Done => "Done",
        Phase::Blocked => "Blocked",
    }
}

pub fn in_utc(time: Time) -> String {
    time.utc().format("%b %-d, %H:%M UTC").to_string()
}

/// The script puts it in the viewer's time zone, and keeps it ticking.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<time datetime="{{ time }}" title="{{ time }}" data-as="{{ form }}">{{ text }}</time>"#
)]
pub struct Moment {
    time: Time,
    form: &'static str,
    text: String,
}

impl Moment {
    pub fn relative(time: Time, now: Time) -> Self {
        Self { time, form: "relative", text: time.relative_to(now) }
    }

    pub fn clock(time: Time) -> Self {
        Self { time, form: "clock", text: in_utc(time) }
    }
}

#[derive(Template)]
#[template(path = "parts/command.html")]
pub struct Command {
    before: String,
    line: String,
    can_be_copied: bool,
}

impl Command {
    pub fn new(line: impl Into<String>) -> Self {
        Self { before: String::new(), line: line.into(), can_be_copied: true }
    }

    pub fn within(self, project: &Entry) -> Self {
        if self.line.is_empty() { self } else { Self { line: aimed_at(project, &self.line), ..self } }
    }
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<a class="task" href="{{ href }}"><span class="id">{{ id }}</span> <bdi>{{ title }}</bdi></a>"#
)]
pub struct Link {
    href: String,
    id: String,
    title: String,
}

/// One of the symbols in `parts/icons.html`.
#[derive(Template, Clone, Copy)]
#[template(ext = "html", source = r##"<svg class="icon" aria-hidden="true"><use href="#i-{{ self.0 }}"/></svg>"##)]
pub struct Icon(pub &'static str);

impl HtmlSafe for Moment {}
impl HtmlSafe for Command {}
impl HtmlSafe for Link {}
impl HtmlSafe for Icon {}
