//! `/waits`: the rows of `fairway wait list`.

use std::collections::BTreeSet;

use askama::Template;
use fairway_shared::waits::{Wait, WaitFilter, WaitKind, WaitState};
use fairway_shared::{Domain, TaskId, text};

use super::frame::Section;
use super::rows::{Row, began};
use super::widgets::{Icon, Page, words};
use crate::access::Visit;

use crate::reply::Reply;
use crate::tables::{self, Order, Select, Table};

const FILTERS: [&str; 7] = ["state", "kind", "domain", "actor", "task", "track", "all"];

const ORDERS: [Order<Wait>; 6] = [
    ("state", |a, b| a.state.cmp(&b.state)),
    ("task", |a, b| a.task_id.as_ref().map(tables::natural).cmp(&b.task_id.as_ref().map(tables::natural))),
    ("actor", |a, b| a.next_actor.cmp(&b.next_actor)),
    ("on", |a, b| a.waiting_on.cmp(&b.waiting_on)),
    ("age", |a, b| began(b).cmp(&began(a))),
    ("wake", |a, b| a.last_wake_attempt_at.cmp(&b.last_wake_attempt_at)),
];

const COLUMNS: [&str; 17] = [
    "wait_id",
    "kind",
    "state",
    "task_id",
    "title",
    "track_id",
    "domain",
    "next_actor",
    "waiting_on",
    "delivery_status",
    "since",
    "expires_at",
    "last_wake_attempt_at",
    "blocking",
    "action",
    "reason",
    "suggested_command",
];

#[derive(Template)]
#[template(path = "waits.html")]
struct Waits {
    table: Table,
    selects: [Select; 5],
    rows: Vec<Row>,
}

pub fn waits(visit: &Visit) -> Reply {
    let mut table = Table::with_filters(visit, &FILTERS)?;
    let (p, query) = (Page::new(visit, visit.lens()), &table.query);
    let filter = query.wait_filter()?;
    let (domain, actor) = (query.get::<Domain>("domain")?, query.text("actor"));

    let mut waits = visit.picture.agenda.list_waits(p.view, &WaitFilter { all: filter.all, ..WaitFilter::default() });
    waits.retain(|wait| p.sees_wait(wait));
    let domains: BTreeSet<_> = waits.iter().filter_map(|wait| wait.domain.as_ref().map(Domain::to_string)).collect();
    let actors: BTreeSet<_> = waits.iter().map(|wait| &wait.next_actor).collect();
    let actors: BTreeSet<_> = actors.into_iter().map(|actor| p.party(actor)).collect();
    let title = |wait: &Wait| wait.task_id.as_ref().and_then(|id| p.view.task(id).ok()).map_or("", |task| &task.title);
    waits.retain(|wait| {
        let id = wait.task_id.as_ref().map_or("", TaskId::as_str);
        p.view.wait_matches(wait, &filter)
            && (domain.is_none() || domain == wait.domain)
            && (actor.is_empty() || p.party(&wait.next_actor) == actor)
            && table.finds(|| {
                p.say(format!(
                    "{id} {} {} {} {} {}",
                    wait.wait_id,
                    title(wait),
                    wait.next_actor,
                    wait.waiting_on,
                    wait.reason
                ))
            })
    });
    table.sort(&mut waits, &ORDERS)?;
    if let Some(format) = table.format {
        visit.picture.require_current()?;
        let row = |wait: &Wait| {
            let mut row = p.value(&Wait { last_checked_at: p.view.now, ..wait.clone() });
            if format == tables::Format::Csv {
                row["title"] = p.say(title(wait)).into();
            }
            row
        };
        return Ok(format.export("waits", &COLUMNS, waits.into_iter().map(row)));
    }
    let named = |name: &str| (name.to_owned(), words(name));
    let selects = [
        table.select("state", "Any state", WaitState::ALL.iter().map(|state| named(state.as_str()))),
        table.select(
            "kind",
            "Any kind",
            WaitKind::ALL.iter().filter(|kind| **kind != WaitKind::Task).map(|kind| named(kind.as_str())),
        ),
        table.select("domain", "Any domain", domains.into_iter().map(|name| (name.clone(), name))),
        table.select("actor", "Anyone's turn", actors.into_iter().map(|name| (name.clone(), name))),
        table.select("all", "Open only", [("true".into(), "Settled too".into())]),
    ];
    let rows = table.cut(waits).iter().map(|wait| p.wait_row(wait)).collect();
    visit.framed(Section::Waits, "Waits", &Waits { table, selects, rows })
}
