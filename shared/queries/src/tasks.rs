//! Lists of tasks, from the table of current tasks.

use std::collections::HashSet;

use fairway_model::tasks::TaskRecord;
use fairway_model::{Result, Role, Status, TaskId};
use fairway_rules::tasks::is_ready;
use fairway_state::{View, World};
use fairway_store::{Reader, TaskFilter};

#[derive(Debug, Clone, Default)]
pub struct Listing {
    /// As typed. With none, every status.
    pub statuses: Vec<String>,
    pub role: Option<Role>,
}

#[derive(Debug, Clone, Default)]
pub struct ReadyFilter {
    pub role: Option<Role>,
    /// Only tasks below this one.
    pub within: Option<TaskId>,
    /// Only tasks at least this urgent.
    pub priority: Option<i64>,
}

/// A status that the config has, or that a task still has although the config dropped it.
fn status_named(reader: &mut Reader, typed: &str) -> Result<Status> {
    match reader.config().states.named(typed) {
        Err(unknown) => reader.statuses_in_use()?.into_iter().find(|status| status.is(typed)).ok_or(unknown),
        known => known,
    }
}

/// In the order in which work is taken up.
pub fn list_tasks(reader: &mut Reader, listing: &Listing) -> Result<Vec<TaskRecord>> {
    let statuses = listing.statuses.iter().map(|typed| status_named(reader, typed)).collect::<Result<_>>()?;
    let role = listing.role.clone().map(|role| reader.config().spelled(role));
    let mut tasks = reader.task_records(&TaskFilter { statuses, ..TaskFilter::default() })?;
    tasks.retain(|task| role.as_ref().is_none_or(|role| task.role == *role || task.owner == *role));
    tasks.sort_by_cached_key(TaskRecord::rank);
    Ok(tasks)
}

/// Tasks in `todo` that nothing holds, best first.
pub fn ready_tasks(reader: &mut Reader, filter: &ReadyFilter) -> Result<Vec<TaskRecord>> {
    reader.consistently(|reader| {
        let mut tasks = list_tasks(reader, &Listing { statuses: vec![Status::TODO.into()], role: None })?;
        let config = reader.config();
        let role = filter.role.clone().map(|role| config.spelled(role));
        tasks.retain(|task| {
            role.as_ref().is_none_or(|role| config.hands_to(task, role))
                && filter.priority.is_none_or(|bound| task.priority.is_some_and(|priority| priority <= bound))
        });
        if let Some(parent) = &filter.within {
            if reader.records_of([parent])?.is_empty() {
                return Err(reader.no_such_task(parent));
            }
            let below: HashSet<_> = reader.descendants_of([parent])?.into_iter().collect();
            tasks.retain(|task| below.contains(&task.id));
        }
        let mut world = World::default();
        tasks.iter().for_each(|task| world.note_record(task));
        reader.load_holds(&mut world, tasks.iter().map(|task| &*task.definition))?;
        let view = View::new(&world, &reader.project.config, reader.now());
        tasks.retain(|task| is_ready(view, task));
        Ok(tasks)
    })
}
