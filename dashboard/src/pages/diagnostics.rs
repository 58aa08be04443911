//! `/diagnostics`: whether the machinery works. The watcher, channels, routing, deliveries, sessions and the plan.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use fairway_model::wakes::NewsKind;
use fairway_model::{Domain, NextStep, Party, TaskId, text};
use fairway_rules::reach::own_address;
use fairway_rules::review::{Route, preflight, route_of_domain};
use fairway_rules::wakes::{WakeFilter, WakeRow, list_wakes, muted_until};

use super::badges::{Badge, FAILED, GOOD, IDLE, STALE};
use super::channels::{Channel, Record, is_failing, state_of};
use super::frame::Section;
use super::lists::{List, Lists};
use super::rows::Row;
use super::situation::Situation;
use super::widgets::{Icon, Page};
use crate::access::Visit;
use crate::query::Query;
use crate::reply::Reply;
use crate::shown::{SessionRow, Shown};

const MOST_LISTED: usize = 20;

/// A name, a state, and a line beneath it.
type Tile = (&'static str, Badge, String);

struct Routing {
    domain: Domain,
    state: Badge,
    route: Option<Route>,
    /// The tasks that need it, when nobody can be asked.
    stranded: Vec<TaskId>,
}

#[derive(Template)]
#[template(path = "diagnostics.html")]
struct Diagnostics<'a> {
    p: Page<'a>,
    health: Vec<Tile>,
    warnings: Vec<String>,
    is_sending: bool,
    channels: List<Channel>,
    routing: Vec<Routing>,
    deliveries: List<&'a WakeRow>,
    sessions: List<SessionRow>,
    plan: List<Row>,
}

fn watcher_tile(visit: &Visit) -> Tile {
    let (picture, watcher) = (&visit.picture, &visit.picture.watcher);
    let state = match watcher.heartbeat_expires_at {
        _ if !picture.is_current() => Badge::new(IDLE, "Unknown"),
        _ if watcher.sending && !watcher.notes.is_empty() => Badge::new(STALE, "Has problems"),
        _ if watcher.sending => Badge::new(GOOD, "Running"),
        _ if watcher.alive => Badge::new(STALE, "Dry run"),
        Some(_) => Badge::new(FAILED, "Stopped"),
        None => Badge::new(STALE, "Not running"),
    };
    let seen = picture.heartbeat().map(|beat| format!("Last seen {}", beat.relative_to(picture.now)));
    ("Watcher", state, seen.unwrap_or("It has never been seen".into()))
}

fn wakes_tile(visit: &Visit, record: &Record<'_>, wakes: &[WakeRow], channels: &[Channel]) -> Tile {
    let failing = wakes.iter().filter(|wake| is_failing(wake)).count();
    let broken = channels.iter().filter(|channel| channel.health.is_broken).count();
    let state = match (failing, broken) {
        (1.., _) => Badge::new(FAILED, format!("{failing} failing")),
        (0, 1..) => Badge::new(FAILED, format!("{} broken", text::counted(broken, "channel"))),
        _ if !visit.picture.watcher.sending => Badge::new(STALE, "None is sent"),
        _ if muted_until(visit.picture.view(), None).is_some() => Badge::new(STALE, "Muted"),
        _ if !record.reaches_people() => Badge::new(STALE, "No person is told"),
        _ if wakes.iter().all(|wake| wake.last_attempt_at.is_none()) => Badge::new(IDLE, "None tried yet"),
        _ => Badge::new(GOOD, "None is failing"),
    };
    let pending = wakes.iter().filter(|wake| wake.state.is_pending()).count();
    ("Wake-ups", state, format!("{pending} yet to go out"))
}

fn own_tiles(visit: &Visit, warnings: usize) -> [Tile; 3] {
    let picture = &visit.picture;
    let place = |place: String| if visit.lens().is_local() { place } else { String::new() };
    let database = if picture.is_current() { Badge::new(GOOD, "Answering") } else { Badge::new(FAILED, "Away") };
    let config = match warnings {
        _ if picture.config_error.is_some() => Badge::new(FAILED, "Broken"),
        0 => Badge::new(GOOD, "Valid"),
        count => Badge::new(STALE, text::counted(count, "warning")),
    };
    let viewers = text::counted(visit.app.feed.hub.viewers(), "open stream");
    [
        ("Database", database, place(picture.project.database.to_string())),
        ("Config", config, place(picture.project.config_path.display().to_string())),
        (
            "Dashboard",
            Badge::new(GOOD, if visit.app.shared { "Shared" } else { "Local" }),
            format!("Version {}, {viewers}", env!("CARGO_PKG_VERSION")),
        ),
    ]
}

fn forge_tile(visit: &Visit) -> Option<Tile> {
    let lens = visit.lens();
    let configured = lens.view.config.forge.as_ref().filter(|_| lens.is_local())?;
    let (state, detail) = match visit.picture.watcher.forge.as_ref().map(|forge| (&forge.repository, &forge.outage)) {
        None => (Badge::new(STALE, "Not read"), &configured.repository),
        Some((repository, None)) => (Badge::new(GOOD, "Being read"), repository),
        Some((_, Some(outage))) => (Badge::new(FAILED, "Failing"), &outage.cause),
    };
    Some(("Pull requests", state, detail.clone()))
}

fn news(kind: &NewsKind) -> &'static str {
    match kind {
        NewsKind::ReviewFailed => "A review cannot be asked for",
        NewsKind::Failed => "A message was not delivered",
        NewsKind::ReviewStale => "A review is overdue",
        NewsKind::Stale => "A wait is overdue",
        NewsKind::Question | NewsKind::AwaitingInput => "A question",
        NewsKind::AtPrompt => "An agent needs permission",
        NewsKind::TurnsFailing => "An agent keeps failing",
        NewsKind::OverBudget => "A budget is spent",
        NewsKind::Stalled => "The task is stuck",
        NewsKind::Blocked => "The task is blocked",
        NewsKind::ReviewStuck => "A review is stuck",
        NewsKind::ForgeFailing => "Pull requests cannot be read",
        NewsKind::Mergeable => "A pull request can merge",
        NewsKind::ChangesRequested => "Changes were asked for",
        NewsKind::Conflicts => "The work conflicts",
        NewsKind::Approved => "The work is approved",
        NewsKind::Ready => "Work can go on",
        NewsKind::ReviewRequested => "A request for review",
        NewsKind::TaskFinished => "The task is finished",
        NewsKind::Settled => "A wait is resolved",
    }
}

/// Every domain that the config or an open task names.
fn routing(p: &Page<'_>, record: &Record<'_>) -> Vec<Routing> {
    let (view, config) = (p.view, p.view.config);
    let mut stranded: BTreeMap<Domain, Vec<TaskId>> = BTreeMap::new();
    preflight(view).unroutable.into_iter().for_each(|lost| stranded.entry(lost.domain).or_default().push(lost.task_id));
    let mut domains: BTreeSet<_> = config.roles.iter().map(|role| role.name.as_domain()).collect();
    domains.extend(
        config
            .provider_targets
            .iter()
            .map(|target| &target.domain)
            .chain(config.review_domain_aliases.keys())
            .chain(stranded.keys())
            .cloned(),
    );
    domains.extend(config.review_routes.iter().map(|route| route.reviewer.as_domain()));
    let rows = domains.into_iter().map(|domain| {
        let route = route_of_domain(view, &domain, None);
        let state = match route.as_ref().map(|route| own_address(view, &Party::Role(route.reviewer.clone()))) {
            None => Situation::NoReviewer.badge(),
            Some(None) => Badge::new(("idle", "silent"), "Gets no wake-ups"),
            Some(Some(address)) => record.health(&address).state,
        };
        Routing { stranded: stranded.remove(&domain).unwrap_or_default(), domain, state, route }
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| row.route.is_some());
    rows
}

pub fn diagnostics(visit: &Visit) -> Reply {
    let lists = Lists::new(&Query::parse(visit.uri.query(), Lists::PARAMETERS)?)?;
    let (p, picture) = (Page::new(visit, visit.lens()), &visit.picture);
    let (plan, wakes) = (picture.plan(), list_wakes(p.view, &WakeFilter::default()));
    let record = Record::new(p.view, &picture.watcher, &wakes);
    let (channels, warnings) = (record.channels(), p.view.config.warnings(&picture.project.config_source));
    let sending = [watcher_tile(visit), wakes_tile(visit, &record, &wakes, &channels)];
    let actions = plan.actions.iter().filter(|action| p.sees_action(action));
    let page = Diagnostics {
        health: sending.into_iter().chain(forge_tile(visit)).chain(own_tiles(visit, warnings.len())).collect(),
        warnings: if p.is_local() { warnings } else { Vec::new() },
        is_sending: picture.watcher.sending,
        channels: lists.cut("channels", channels, MOST_LISTED),
        routing: routing(&p, &record),
        deliveries: lists.cut("deliveries", &wakes, MOST_LISTED),
        sessions: lists.cut("sessions", &plan.sessions, MOST_LISTED).map(|session| session.row(p.lens)),
        plan: lists.cut("plan", actions, MOST_LISTED).map(|action| p.action_row(action)),
        p,
    };
    visit.framed(Section::Diagnostics, "Diagnostics", &page)
}
