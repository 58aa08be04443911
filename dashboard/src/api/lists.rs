//! The lists under `/api/v1`, a page at a time.

use std::ops::ControlFlow;

use axum::http::header::LINK;
use fairway_model::tasks::TaskRecord;
use fairway_model::{Domain, Error, Result, Role, TaskId, text};
use fairway_queries::ListedTask;
use fairway_rules::explain::what_stops;
use fairway_rules::waits;
use fairway_rules::waits::{
    ReviewWait, ReviewWaitFilter, ReviewWaitState, Urgency, Wait, list_waits, wait_matches, waits_of,
};
use fairway_state::Task;
use fairway_store::TaskFilter;

use super::{MOST_ROWS, query};
use crate::access::{Lens, Visit};
use crate::query::{Parameter, Query};
use crate::reply::{Content, Reply};

const USUAL_ROWS: usize = 500;

const LIMIT: Parameter = ("limit", "integer", "Rows on a page, up to 5000. Default 500.");
const CURSOR: Parameter = ("cursor", "string", "Where the page starts. Take it from the `Link` header.");
const TASK: Parameter = ("task", "string", "Only this task, finished or not.");

pub const REVIEW_WAIT_PARAMETERS: [Parameter; 8] = [
    TASK,
    ("domain", "string", "Only this review domain."),
    ("state", "string", "Only rows in this state."),
    ("blocking", "boolean", "Only rows that stop their task from closing."),
    ("stale", "boolean", "Only stale rows."),
    ("all", "boolean", "Finished tasks too."),
    LIMIT,
    CURSOR,
];

pub const WAIT_PARAMETERS: [Parameter; 8] = [
    TASK,
    ("track", "string", "Only this track."),
    ("kind", "string", "Only this kind of wait."),
    ("state", "string", "Only rows in this state."),
    ("stale", "boolean", "Only stale and failed rows."),
    ("all", "boolean", "Settled rows too. This reads every task's history."),
    LIMIT,
    CURSOR,
];

pub const TASK_PARAMETERS: [Parameter; 4] = [
    ("status", "string", "Only these statuses, separated by commas."),
    ("role", "string", "Only tasks of this role, or held by it."),
    LIMIT,
    CURSOR,
];

fn limit(query: &Query) -> Result<usize> {
    Ok(query.number("limit", MOST_ROWS)?.unwrap_or(USUAL_ROWS))
}

/// `rows` are JSON. The link is relative, so it holds behind any proxy.
fn page(visit: &Visit, query: &Query, rows: impl IntoIterator<Item = String>, next: Option<impl ToString>) -> Reply {
    let content = Content::json(format!("[{}]", text::joined(rows, ",")));
    let list = visit.uri.path().rsplit('/').next().unwrap_or_default();
    Ok(match next {
        Some(cursor) => content.with(LINK, format!("<{list}{}>; rel=\"next\"", query.link("cursor", cursor))),
        None => content,
    })
}

fn review_cursor(typed: &str) -> Result<(TaskId, Domain)> {
    let malformed = || Error::usage("it is not a review wait's id").hint("follow the Link header");
    let (task, domain) = typed.split_once('/').ok_or_else(malformed)?;
    Ok((task.parse()?, domain.parse()?))
}

pub fn review_waits(visit: &Visit) -> Reply {
    let query = query(visit, &REVIEW_WAIT_PARAMETERS)?;
    let (limit, after) = (limit(&query)?, query.with("cursor", review_cursor)?);
    let (domain, state) = (query.get::<Domain>("domain")?, query.get::<ReviewWaitState>("state")?);
    let (blocking, stale) = (query.flag("blocking")?, query.flag("stale")?);
    let filter = ReviewWaitFilter { task: query.get("task")?, all: query.flag("all")?, blocking, stale };
    let wanted = |wait: &ReviewWait| {
        // The whole history is read from the cursor on, in the database's order of ids, which need not be ours.
        let follows = |(task, domain): &(TaskId, Domain)| {
            if wait.task_id == *task { wait.domain > *domain } else { filter.all || wait.task_id > *task }
        };
        after.as_ref().is_none_or(follows)
            && domain.as_ref().is_none_or(|domain| *domain == wait.domain)
            && state.is_none_or(|state| state == wait.state)
            && filter.admits(wait)
    };
    let mut rows = Vec::new();
    let mut gather = |lens: Lens<'_>, task: &Task| {
        let waits = waits::review_waits(lens.view, task).into_iter().filter(wanted);
        rows.extend(waits.map(|wait| (lens.json(&wait), wait.wait_id)));
        if rows.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let lens = visit.lens();
    match (&filter.task, &after) {
        (Some(id), _) => visit.with_task(id.as_str(), |lens, task| Ok(gather(lens, task).is_break())).map(drop)?,
        (None, _) if !filter.all => {
            let _ = lens.open_tasks().try_for_each(|task| gather(lens, task));
        }
        (None, None) => visit.each_history(None, gather)?,
        (None, Some((id, _))) => {
            if visit.with_task(id.as_str(), |lens, task| Ok(gather(lens, task)))?.is_continue() {
                visit.each_history(Some(id.clone()), gather)?;
            }
        }
    }
    let next = (rows.len() > limit).then(|| rows[limit - 1].1.clone());
    page(visit, &query, rows.into_iter().take(limit).map(|(row, _)| row), next)
}

/// In order of urgency.
pub fn waits(visit: &Visit) -> Reply {
    let query = query(visit, &WAIT_PARAMETERS)?;
    let (end, after) = (limit(&query)?, query.get::<Urgency>("cursor")?);
    let filter = query.wait_filter()?;
    let shown = |lens: Lens<'_>, waits: &mut dyn Iterator<Item = &Wait>| -> Vec<_> {
        let waits = waits.filter(|wait| wait.follows(after.as_ref()));
        let seen = waits.filter(|wait| lens.sees_wait(wait) && wait_matches(lens.view, wait, &filter));
        let row = |wait: &Wait| (wait.urgency(), lens.json(&Wait { last_checked_at: lens.view.now, ..wait.clone() }));
        seen.take(end + 1).map(row).collect()
    };
    let lens = visit.lens();
    let open = || shown(lens, &mut visit.picture.agenda.list_waits(lens.view, &filter).into_iter());
    let mut rows = match &filter.task {
        Some(id) => visit.with_task(id.as_str(), |lens, task| {
            let waits = if visit.holds(task.id()) { None } else { Some(list_waits(lens.view, &filter)) };
            Ok(waits.map_or_else(open, |waits| shown(lens, &mut waits.iter())))
        })?,
        None if filter.all => {
            let others = lens.view.world.subjects().filter(|subject| subject.task_id().is_none());
            let mut rows: Vec<_> =
                others.flat_map(|subject| shown(lens, &mut waits_of(lens.view, &subject).iter())).collect();
            visit.each_history(None, |lens, task| {
                rows.extend(shown(lens, &mut waits_of(lens.view, &task.id().into()).iter()));
                if rows.len() > 2 * (end + 1) {
                    rows.sort();
                    rows.truncate(end + 1);
                }
                ControlFlow::Continue(())
            })?;
            rows
        }
        None => open(),
    };
    rows.sort();
    let next = (rows.len() > end).then(|| rows[end - 1].0.clone());
    page(visit, &query, rows.into_iter().take(end).map(|(_, row)| row), next)
}

/// Pages are cut by id, so that one costs the same however many tasks there are. Within a page the order is the CLI's.
pub fn tasks(visit: &Visit) -> Reply {
    let query = query(visit, &TASK_PARAMETERS)?;
    let (limit, role) = (limit(&query)?, query.get::<Role>("role")?);
    let states = &visit.picture.project.config.states;
    let statuses = query.with("status", |typed| typed.split(',').map(|status| states.named(status)).collect())?;
    let mut filter = TaskFilter {
        statuses: statuses.unwrap_or_default(),
        after: query.get("cursor")?,
        limit: Some(if role.is_some() { limit.max(USUAL_ROWS) } else { limit } + 1),
    };
    let mut records = Vec::new();
    while records.len() <= limit {
        let slice = visit.records(&filter, |_| true)?;
        let was_last = Some(slice.len()) < filter.limit;
        filter.after = slice.last().map(|task| task.id.clone());
        records.extend(
            slice
                .into_iter()
                .filter(|task| role.as_ref().is_none_or(|role| visit.picture.project.config.lists_under(task, role))),
        );
        if was_last {
            break;
        }
    }
    let next = (records.len() > limit).then(|| records[limit - 1].id.clone());
    records.truncate(limit);
    records.sort_by_cached_key(TaskRecord::rank);
    let lens = visit.lens();
    let listed = records.into_iter().map(|task| ListedTask { stopped_by: what_stops(lens.view, &task), task });
    page(visit, &query, listed.map(|task| lens.json(&task)), next)
}
