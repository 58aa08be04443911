//! What surrounds every page: the title, the navigation and the banners. Also the page for a failure.

use askama::Template;
use axum::http::StatusCode;
use fairway_model::{Error, Span, Time, text};
use fairway_rules::wakes::muted_until;
use fairway_store::ProjectName;

use super::attention;
use super::badges::{Badge, FAILED, STALE};
use super::first_step::FirstStep;
use super::widgets::{Command, Icon, Moment};
use crate::access::{Audience, Visit};
use crate::projects::Served;
use crate::reply::{Content, Failure, Reply};
use crate::{App, Settings, assets, routes};

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Attention,
    Agents,
    Waits,
    Board,
    Graph,
    Tracks,
    Live,
    Reports,
    Diagnostics,
    Digest,
}

const SECTIONS: [(Section, &str, &str); 10] = [
    (Section::Attention, "", "Attention"),
    (Section::Agents, "agents", "Agents"),
    (Section::Waits, "waits", "Waits"),
    (Section::Board, "board", "Board"),
    (Section::Graph, "graph", "Graph"),
    (Section::Tracks, "tracks", "Tracks"),
    (Section::Live, "live", "Control room"),
    (Section::Digest, "digest", "Digest"),
    (Section::Reports, "reports", "Reports"),
    (Section::Diagnostics, "diagnostics", "Diagnostics"),
];

pub(super) const WATCH_ALL: &str = "fairway watch --send --all";

pub(super) struct Banner {
    pub id: &'static str,
    pub headline: Badge,
    pub since: Option<Moment>,
    pub detail: String,
    pub command: Command,
}

/// The menu of the owner's projects.
struct Switcher {
    /// The way to the inbox.
    top: String,
    own: Option<ProjectName>,
    names: Vec<ProjectName>,
}

/// What only an admitted visitor sees of the frame.
struct Inside {
    project: String,
    /// What each share link covers, and when it ends.
    links: Vec<(String, Moment)>,
    sections: Vec<(Section, &'static str, &'static str)>,
    urgent: usize,
    banners: Vec<Banner>,
    first_step: Option<FirstStep>,
    switcher: Option<Switcher>,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    root: String,
    title: &'a str,
    section: Option<Section>,
    inside: Option<Inside>,
    now: Time,
    keep_alive: Span,
    body: String,
}

impl Frame<'_> {
    fn switcher(&self) -> Option<&Switcher> {
        self.inside.as_ref()?.switcher.as_ref()
    }

    /// Milliseconds between refreshes at least. Most pages are made from the open work, which the poller holds.
    fn pace(&self) -> u32 {
        match self.section {
            // These cover a whole period, and do not change by the second.
            Some(Section::Reports | Section::Digest) => 10_000,
            // It reads its period again each time.
            Some(Section::Agents) => 5_000,
            // It reads the finished tasks that it draws.
            Some(Section::Graph) => 2_000,
            _ => 200,
        }
    }
}

pub(super) fn banners(visit: &Visit) -> Vec<Banner> {
    let (picture, lens, mut banners) = (&visit.picture, visit.lens(), Vec::new());
    // They are for whoever runs the project.
    if !lens.is_local() {
        return banners;
    }
    let mut add = |id, look, headline: &str, since: Option<Time>, detail: String, command: &str| {
        let since = since.map(|time| Moment::relative(time, picture.clock()));
        banners.push(Banner {
            id,
            headline: Badge::new(look, headline),
            since,
            detail,
            command: Command::new(command),
        });
    };
    let cause = |error: Option<&Error>| error.map_or_else(String::new, |error| lens.line(&error.message));
    if !picture.is_current() {
        let detail = format!(
            "This is how things stood then; the page recovers by itself. {}",
            cause(picture.database_error.as_ref())
        );
        add("database", FAILED, "The database is away. It last answered", Some(picture.now), detail, "");
        return banners;
    }
    if picture.config_error.is_some() {
        let detail = format!("The last good one is still in use. {}", cause(picture.config_error.as_ref()));
        add("config", FAILED, "The config is broken", None, detail, "fairway config validate");
    }
    let (watcher, watch) =
        (&picture.watcher, if visit.app.listing.is_some() { WATCH_ALL } else { "fairway watch --send" });
    match picture.heartbeat() {
        _ if watcher.sending => {}
        _ if watcher.alive => {
            add("watcher", STALE, "The watcher runs without --send", None, "It sends no wake-ups.".into(), watch)
        }
        Some(died) => add("watcher", FAILED, "The watcher stopped", Some(died), "Nobody gets a wake-up.".into(), watch),
        None if picture.world.tasks.is_empty() => {}
        None => add("watcher", STALE, "No watcher is running", None, "Nobody gets a wake-up.".into(), watch),
    }
    if let Some(outage) = watcher.forge.as_ref().and_then(|it| it.outage.as_ref()) {
        add(
            "forge",
            FAILED,
            "Reading pull requests began to fail",
            Some(outage.since),
            outage.cause.clone(),
            "fairway doctor",
        );
    }
    if let Some(end) = muted_until(lens.view, None) {
        add("muted", STALE, "Wake-ups are muted, and resume", Some(end), String::new(), "");
    }
    if !watcher.notes.is_empty() {
        add("watcher-notes", STALE, "The watcher says", None, lens.line(watcher.notes.join(" ")), "");
    }
    banners
}

impl Inside {
    fn of(visit: &Visit) -> Self {
        let (picture, audience) = (&visit.picture, &visit.audience);
        let offered = |(section, ..): &(Section, _, _)| match section {
            Section::Attention | Section::Waits | Section::Board | Section::Graph | Section::Live => true,
            Section::Tracks => !matches!(audience, Audience::Part { tracks, .. } if tracks.is_empty()),
            Section::Agents | Section::Digest | Section::Reports | Section::Diagnostics => !audience.is_scoped(),
        };
        let shares = visit.links.iter().filter_map(|hash| picture.links.get(hash));
        // The inbox and the menu know a project by its name in the list.
        let listed = visit.app.listing.as_ref().map(|listing| listing.name.to_string());
        Self {
            project: listed.unwrap_or_else(|| text::excerpt(&picture.project.name(), 80)),
            links: shares.map(|share| (share.covers(), Moment::relative(share.expires_at, picture.now))).collect(),
            sections: SECTIONS.into_iter().filter(offered).collect(),
            urgent: attention::urgent_count(visit),
            banners: banners(visit),
            first_step: FirstStep::of(visit),
            switcher: visit.app.listing.as_ref().map(|listing| Switcher {
                top: routes::root_from(visit.uri.path()) + "../../",
                own: Some(listing.name.clone()),
                names: listing.all.borrow().clone(),
            }),
        }
    }

    fn of_all(served: &Served, root: &str) -> Self {
        let switcher = Switcher { top: root.into(), own: None, names: served.slots.keys().cloned().collect() };
        let (links, sections, urgent, banners, first_step) = Default::default();
        Self { project: "All projects".into(), links, sections, urgent, banners, first_step, switcher: Some(switcher) }
    }
}

impl Visit {
    pub(super) fn framed(&self, section: Section, title: &str, body: &impl Template) -> Reply {
        let frame = Frame {
            root: routes::root_from(self.uri.path()),
            title,
            section: Some(section),
            inside: Some(Inside::of(self)),
            now: self.picture.clock(),
            keep_alive: self.app.keep_alive,
            body: body.render().map_err(Failure::internal)?,
        };
        frame.render().map(Content::html).map_err(Failure::internal)
    }
}

#[derive(Template)]
#[template(path = "failure.html")]
struct FailurePage<'a> {
    root: &'a str,
    title: &'a str,
    failure: &'a Failure,
    admitted: bool,
}

fn title_of(failure: &Failure) -> &'static str {
    match failure.status {
        StatusCode::BAD_REQUEST => "This address has a mistake",
        StatusCode::UNAUTHORIZED => "A share link is needed",
        StatusCode::FORBIDDEN | StatusCode::METHOD_NOT_ALLOWED => "Not allowed",
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::SERVICE_UNAVAILABLE => "The database is away",
        _ => "Something went wrong",
    }
}

fn failure_page(root: String, title: &str, failure: &Failure, inside: Option<Inside>, times: (Time, Span)) -> Content {
    let body = FailurePage { root: &root, title, failure, admitted: inside.is_some() }.to_string();
    Content::html(Frame { root, title, section: None, inside, now: times.0, keep_alive: times.1, body }.to_string())
}

pub fn failure(app: &App, path: &str, visit: Option<&Visit>, failure: &Failure) -> Content {
    let times = (app.feed.picture().clock(), app.keep_alive);
    failure_page(routes::root_from(path), title_of(failure), failure, visit.map(Inside::of), times)
}

/// For a request that reached no project. Only the owner is given `served`.
pub fn front_failure(settings: &Settings, path: &str, served: Option<&Served>, failure: &Failure) -> Content {
    let (root, is_away) = (routes::root_from(path), failure.status == StatusCode::SERVICE_UNAVAILABLE);
    let title = if is_away { "This project is unavailable" } else { title_of(failure) };
    let inside = served.map(|served| Inside::of_all(served, &root));
    failure_page(root, title, failure, inside, (Time::system(), settings.keep_alive))
}

pub(super) fn inbox(
    settings: &Settings,
    served: &Served,
    urgent: usize,
    banners: Vec<Banner>,
    body: String,
) -> Content {
    let (root, now, keep_alive) = (routes::root_from("/"), Time::system(), settings.keep_alive);
    let inside = Some(Inside { urgent, banners, ..Inside::of_all(served, &root) });
    Content::html(Frame { root, title: "Inbox", section: None, inside, now, keep_alive, body }.to_string())
}
