//! The small parts that all pages are made of.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::{Domain, NextStep, Status, TaskId, Time, TrackId, text};
use fairway_rules::review::Route;

use super::badges::Badge;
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

    /// A reason, in which each time is shown as all others are.
    pub fn sentence(&self, text: impl AsRef<str>) -> Sentence {
        let mut parts = vec![(String::new(), None)];
        let mut text = self.brief(text);
        // The stylesheet gives a sentence its capital, which is not enough for these.
        if let Some(initials) = ["ci ", "uat "].into_iter().find(|initials| text.starts_with(initials)) {
            text[..initials.len()].make_ascii_uppercase();
        }
        for word in text.split_inclusive([' ', ',', ';']) {
            let (bare, last) = (word.trim_end_matches([' ', ',', ';']), parts.len() - 1);
            match bare.ends_with('Z').then(|| bare.parse().ok()).flatten() {
                Some(time) => {
                    parts[last].1 = Some(Moment::clock(time));
                    parts.push((word[bare.len()..].into(), None));
                }
                None => parts[last].0 += word,
            }
        }
        Sentence { parts }
    }

    /// Where a review is asked. Nothing, if that is simply the role of the domain's name.
    pub fn route(&self, domain: &Domain, route: &Route) -> String {
        match self.view.config.target_for(route.reviewer.as_str()) {
            Some(_) => self.address(&Some(route.provider.clone()), &Some(route.target.clone())),
            None if route.reviewer.as_domain() == *domain => String::new(),
            None => format!("role {}", route.reviewer),
        }
    }

    /// A command that Fairway suggests. Whoever reads through a link cannot run it.
    pub fn command(&self, line: impl Display) -> Command {
        Command::new(if self.is_local() { self.say(line.to_string()) } else { String::new() })
    }

    /// A step that only reports something done by hand is a sentence, with nothing to copy.
    pub fn step(&self, step: &Option<NextStep>) -> Command {
        match step.as_ref().filter(|_| self.is_local()) {
            Some(step) if step.is_report() => Command { line: String::new(), before: self.say(step.sentence()) },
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
        self.brief(text::joined([provider, target].into_iter().filter_map(|part| self.inside(part)), " · "))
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
#[template(
    ext = "html",
    source = "{% for (text, time) in parts %}{{ text }}{% if let Some(time) = time %}{{ time }}{% endif %}{% endfor %}"
)]
pub struct Sentence {
    parts: Vec<(String, Option<Moment>)>,
}

#[derive(Template)]
#[template(path = "parts/command.html")]
pub struct Command {
    before: String,
    line: String,
}

impl Command {
    pub fn new(line: impl Into<String>) -> Self {
        Self { before: String::new(), line: line.into() }
    }
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<a class="task" href="{{ href }}"><span class="id">{{ id }}</span> {{ title }}</a>"#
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
impl HtmlSafe for Sentence {}
impl HtmlSafe for Command {}
impl HtmlSafe for Link {}
impl HtmlSafe for Icon {}
