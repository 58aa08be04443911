//! `/diagnostics`: whether the machinery works. Routing, deliveries, sessions, the plan and the watcher.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use fairway_model::{Domain, TaskId, text};
use fairway_rules::reach::Address;
use fairway_rules::review::{Route, preflight, route_of_domain};
use fairway_rules::wakes::{WakeFilter, WakeRow, list_wakes};

use super::badges::{Badge, FAILED, GOOD, IDLE, STALE};
use super::frame::Section;
use super::rows::Row;
use super::widgets::{Page, words};
use crate::access::Visit;
use crate::query::Query;
use crate::reply::Reply;
use crate::shown::{SessionRow, Shown};

const MOST_LISTED: usize = 20;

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
    health: Vec<(&'static str, Badge, String)>,
    remarks: Vec<String>,
    routing: Vec<Routing>,
    deliveries: Vec<WakeRow>,
    sessions: Vec<SessionRow>,
    plan: Vec<Row>,
    actions: usize,
}

fn health(visit: &Visit) -> [(&'static str, Badge, String); 4] {
    let (picture, local) = (&visit.picture, visit.lens().is_local());
    let watcher = match picture.watcher.heartbeat_expires_at {
        _ if picture.watcher.sending => Badge::new(GOOD, "Sending"),
        _ if picture.watcher.alive => Badge::new(STALE, "Dry run"),
        Some(_) => Badge::new(FAILED, "Stopped"),
        None => Badge::new(STALE, "Not running"),
    };
    let heartbeat = picture
        .heartbeat()
        .map_or("No heartbeat".into(), |beat| format!("Heartbeat {}", beat.relative_to(picture.now)));
    let either = |ok, good, bad| if ok { Badge::new(GOOD, good) } else { Badge::new(FAILED, bad) };
    let place = |place: String| if local { place } else { String::new() };
    let viewers = text::counted(visit.app.feed.hub.viewers(), "open stream");
    [
        ("Watcher", watcher, heartbeat),
        ("Database", either(picture.is_current(), "Answering", "Away"), place(picture.project.database.to_string())),
        (
            "Config",
            either(picture.config_error.is_none(), "Valid", "Broken"),
            place(picture.project.config_path.display().to_string()),
        ),
        (
            "Dashboard",
            Badge::new(GOOD, if visit.app.shared { "Shared" } else { "Local" }),
            format!("Version {}, {viewers}", env!("CARGO_PKG_VERSION")),
        ),
    ]
}

fn forge_health(visit: &Visit) -> Option<(&'static str, Badge, String)> {
    let lens = visit.lens();
    let configured = lens.view.config.forge.as_ref().filter(|_| lens.is_local())?;
    Some(match visit.picture.watcher.forge.as_ref().map(|forge| (&forge.repository, &forge.outage)) {
        None => ("Forge", Badge::new(STALE, "Not polled"), configured.repository.clone()),
        Some((repository, None)) => ("Forge", Badge::new(GOOD, "Answering"), repository.clone()),
        Some((_, Some(outage))) => ("Forge", Badge::new(FAILED, "Failing"), outage.cause.clone()),
    })
}

/// Every domain that the config or an open task names.
fn routing(p: &Page<'_>) -> Vec<Routing> {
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
        let target = route.as_ref().and_then(|route| config.target_for(route.reviewer.as_str()));
        let state = match (&route, target) {
            (None, _) => Badge::new(FAILED, "Unroutable"),
            (_, Some(target)) if Address::from(target).has_transport() => Badge::new(GOOD, "Has a transport"),
            (Some(_), _) => Badge::new(IDLE, "By session, pull or hand"),
        };
        Routing { stranded: stranded.remove(&domain).unwrap_or_default(), domain, state, route }
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| row.route.is_some());
    rows
}

pub fn diagnostics(visit: &Visit) -> Reply {
    Query::parse(visit.uri.query(), [])?;
    let (p, plan) = (Page::new(visit, visit.lens()), visit.picture.plan());
    let mut deliveries = list_wakes(p.view, &WakeFilter::default());
    deliveries.truncate(MOST_LISTED);
    let actions: Vec<_> = plan.actions.iter().filter(|action| p.sees_action(action)).collect();
    let page = Diagnostics {
        health: health(visit).into_iter().chain(forge_health(visit)).collect(),
        remarks: if p.is_local() { p.view.config.advice() } else { Vec::new() },
        routing: routing(&p),
        deliveries,
        sessions: plan.sessions.iter().map(|session| session.row(p.lens)).collect(),
        plan: actions.iter().take(MOST_LISTED).map(|action| p.action_row(action)).collect(),
        actions: actions.len(),
        p,
    };
    visit.framed(Section::Diagnostics, "Diagnostics", &page)
}
