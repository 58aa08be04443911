//! Lists of tasks, from the table of current tasks.

use std::collections::{BTreeSet, HashSet};

use fairway_model::tasks::TaskRecord;
use fairway_model::{Error, Result, Role, Status, Subject, TaskId, Time, TrackId};
use fairway_rules::explain::what_stops;
use fairway_rules::tasks::{is_ready, priority_named};
use fairway_state::{View, World};
use fairway_store::{Reader, TaskFilter};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, Default)]
pub struct Listing {
    /// As typed, or `open`, `finished`, `all` or just `ready`. With none, every status.
    pub statuses: Vec<String>,
    /// Only tasks that can be claimed.
    pub ready: bool,
    pub role: Option<Role>,
    /// Only its children.
    pub parent: Option<TaskId>,
    /// Only tasks below this one.
    pub within: Option<TaskId>,
    /// Only tasks that have all of these.
    pub tags: Vec<String>,
    pub track: Option<TrackId>,
    /// As typed. Only tasks at least this urgent.
    pub priority: Option<String>,
    /// Bounds on when a task last changed.
    pub since: Option<Time>,
    pub until: Option<Time>,
}

#[derive(Debug, Clone, Default)]
pub struct ReadyFilter {
    pub role: Option<Role>,
    /// Only tasks below this one.
    pub within: Option<TaskId>,
    /// Only tasks at least this urgent.
    pub priority: Option<i64>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ListedTask {
    #[serde(flatten)]
    pub task: TaskRecord,
    /// What keeps it from going on, gravest first.
    pub stopped_by: Vec<String>,
}

/// Statuses that the config has, or that a task still has although the config dropped them.
pub(crate) fn statuses_named(reader: &mut Reader, typed: &[String]) -> Result<Vec<Status>> {
    let (config, mut statuses) = (reader.config(), BTreeSet::new());
    for typed in typed {
        let unknown = match config.states.named(typed) {
            Ok(status) => {
                statuses.insert(status);
                continue;
            }
            Err(unknown) => unknown,
        };
        let is_meant = |status: &Status| match typed.as_str() {
            "open" => !config.states.is_terminal(status),
            "finished" => config.states.is_terminal(status),
            other => other == "all" || status.is(other),
        };
        let known = reader.statuses_in_use()?.into_iter().chain(config.states.allowed.iter().cloned());
        let meant: Vec<_> = known.filter(is_meant).collect();
        if meant.is_empty() {
            return Err(unknown);
        }
        statuses.extend(meant);
    }
    Ok(statuses.into_iter().collect())
}

pub(crate) fn record_of(reader: &mut Reader, id: &TaskId) -> Result<TaskRecord> {
    reader.records_of([id])?.pop().ok_or_else(|| reader.no_such_task(id))
}

/// The tasks that a track lists or that name it, and those below them. With `None`, there is no such track.
pub fn members_of_track(reader: &mut Reader, id: &TrackId) -> Result<Option<BTreeSet<TaskId>>> {
    let mut world = World::default();
    reader.load_facts(&mut world, [&Subject::from(id)], None)?;
    let (listed, naming) = (world.tracks.remove(id).map(|track| track.tasks), reader.tasks_naming_track(id)?);
    if listed.is_none() && naming.is_empty() {
        return Ok(None);
    }
    let mut members: BTreeSet<_> = listed.into_iter().flatten().chain(naming).collect();
    members.extend(reader.descendants_of(&members)?);
    Ok(Some(members))
}

/// The tasks that the listing's parent and track allow, if it names either.
fn relatives(reader: &mut Reader, listing: &Listing) -> Result<Option<BTreeSet<TaskId>>> {
    let mut sets = Vec::new();
    if let Some(id) = &listing.parent {
        sets.push(record_of(reader, id).and_then(|_| reader.children(id))?.into_iter().collect());
    }
    if let Some(id) = &listing.within {
        sets.push(record_of(reader, id).and_then(|_| reader.descendants_of([id]))?.into_iter().collect());
    }
    if let Some(id) = &listing.track {
        let unknown = || Error::not_found(format!("there is no track {id}")).hint("`fairway memory show` lists them");
        sets.push(members_of_track(reader, id)?.ok_or_else(unknown)?);
    }
    Ok(sets.into_iter().reduce(|one: BTreeSet<_>, other| &one & &other))
}

/// Reads through whichever index leaves the fewest tasks to look at.
fn candidates(reader: &mut Reader, listing: &Listing, statuses: &[Status]) -> Result<Vec<TaskRecord>> {
    match (relatives(reader, listing)?, listing.since) {
        (Some(ids), _) => reader.records_of(&ids),
        (None, Some(since)) => {
            let mut tasks = Vec::new();
            for status in if statuses.is_empty() { reader.statuses_in_use()? } else { statuses.into() } {
                reader.each_latest_task(&status, since, usize::MAX, &mut |task| tasks.push(task))?;
            }
            Ok(tasks)
        }
        (None, None) => reader.task_records(&TaskFilter { statuses: statuses.into(), ..TaskFilter::default() }),
    }
}

/// In the order in which work is taken up.
pub fn list_tasks(reader: &mut Reader, listing: &Listing) -> Result<Vec<TaskRecord>> {
    let config = reader.config();
    if listing.statuses == ["ready"] && !config.states.has("ready") {
        return list_tasks(reader, &Listing { statuses: Vec::new(), ready: true, ..listing.clone() });
    }
    let role = listing.role.clone().map(|role| config.spelled(role));
    let bound = listing.priority.as_ref().map(|typed| priority_named(typed, &config)).transpose()?;
    reader.consistently(|reader| {
        let mut statuses = statuses_named(reader, &listing.statuses)?;
        if listing.ready && statuses.is_empty() {
            statuses.push(Status::known(Status::TODO));
        }
        let mut tasks = candidates(reader, listing, &statuses)?;
        let is_for = |task: &TaskRecord, role: &Role| match listing.ready {
            true => config.hands_to(task, role),
            false => config.lists_under(task, role),
        };
        tasks.retain(|task| {
            (statuses.is_empty() || statuses.contains(&task.status))
                && role.as_ref().is_none_or(|role| is_for(task, role))
                && listing.tags.iter().all(|tag| task.tags.iter().any(|own| own.to_lowercase() == tag.to_lowercase()))
                && bound.is_none_or(|bound| task.priority.is_some_and(|priority| priority <= bound))
                && listing.since.is_none_or(|since| since <= task.updated_at)
                && listing.until.is_none_or(|until| task.updated_at < until)
        });
        if listing.ready {
            let world = load_holds(reader, World::default(), tasks.iter())?;
            let view = View::new(&world, &config, reader.now());
            tasks.retain(|task| is_ready(view, task));
        }
        tasks.sort_by_cached_key(TaskRecord::rank);
        Ok(tasks)
    })
}

/// Tasks in `todo` that nothing holds, best first.
pub fn ready_tasks(reader: &mut Reader, filter: &ReadyFilter) -> Result<Vec<TaskRecord>> {
    let ReadyFilter { role, within, priority } = filter.clone();
    let priority = priority.map(|rank| rank.to_string());
    list_tasks(reader, &Listing { ready: true, role, within, priority, ..Listing::default() })
}

fn load_holds<'t>(
    reader: &mut Reader,
    mut world: World,
    tasks: impl Iterator<Item = &'t TaskRecord> + Clone,
) -> Result<World> {
    tasks.clone().for_each(|task| world.note_record(task));
    reader.load_holds(&mut world, tasks.map(|task| &*task.definition)).map(|()| world)
}

/// Adds what stops each task. Only the histories of those that are under way are read.
pub fn with_stops(reader: &mut Reader, tasks: Vec<TaskRecord>) -> Result<Vec<ListedTask>> {
    let config = reader.config();
    let open = tasks.iter().filter(|task| !config.states.is_terminal(&task.status));
    let started: HashSet<_> =
        open.clone().filter(|task| !task.status.is(Status::TODO)).map(|task| Subject::from(&task.id)).collect();
    let world = reader.consistently(|reader| {
        let mut world = World::default();
        reader.load_facts(&mut world, &started, None)?;
        load_holds(reader, world, open)
    })?;
    let view = View::new(&world, &config, reader.now());
    Ok(tasks.into_iter().map(|task| ListedTask { stopped_by: what_stops(view, &task), task }).collect())
}
