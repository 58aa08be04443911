//! Adding and updating tasks. `add`, `update` and `import` all pass through here.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use fairway_append::{Record, Transaction, Writer};
use fairway_model::tasks::{Definition, TaskRecord};
use fairway_model::{Error, Event, NextStep, Result, Status, Subject, TaskId, text};
use fairway_rules::decisions::definition::{Redefinition, decide_redefinition};
use fairway_rules::tasks::{Edit, IdRule, ListChange, Order, conform, find_cycle};

use super::carry_out;
use super::numbering::free_id;

pub struct Updated {
    pub task: TaskRecord,
    /// What changed, in words.
    pub change: Option<String>,
}

/// Without an id, it makes one up.
pub fn add_task(writer: &mut Writer, id: impl Into<Option<TaskId>>, edit: Edit) -> Result<TaskRecord> {
    add_task_before(writer, id.into(), edit, &[])
}

/// Adds a task, and has `dependants` wait for it. A child that is given no priority takes its parent's.
pub fn add_task_before(
    writer: &mut Writer,
    id: Option<TaskId>,
    edit: Edit,
    dependants: &[TaskId],
) -> Result<TaskRecord> {
    writer.write(|tx| {
        let (numbered, has_priority) = (id.is_none(), edit.priority.is_some());
        let id = id.clone().map_or_else(|| free_id(tx), Ok)?;
        let mut task = Definition { numbered, ..edit.clone().create(id.clone(), &tx.config)? };
        tx.reader.expect(&task.references().chain([&id]).map(Subject::from).collect::<Vec<_>>())?;
        refuse_cancelled_parent(tx, &task)?;
        let parent = tx.reader.records_of(task.parent_id.iter().filter(|_| !has_priority))?.pop();
        task.priority = parent.and_then(|parent| parent.priority).or(task.priority);
        let added = add_new(tx, task)?;
        if !dependants.is_empty() {
            // Loops are looked for in the index, which must have the new task.
            tx.release_memory()?;
            let dependency_changes = ListChange { add: vec![id], remove: Vec::new() };
            update_all(tx, dependants, &Edit { dependency_changes, ..Edit::default() }, None)?;
        }
        Ok(added)
    })
}

pub fn update_task(writer: &mut Writer, id: &TaskId, edit: Edit, reason: Option<String>) -> Result<TaskRecord> {
    update_tasks(writer, std::slice::from_ref(id), &edit, reason).map(|mut updated| updated.remove(0).task)
}

/// Changes all of them or none. `reason` is needed to drop a required review or a dependency from a task that has started.
pub fn update_tasks(writer: &mut Writer, ids: &[TaskId], edit: &Edit, reason: Option<String>) -> Result<Vec<Updated>> {
    if *edit == Edit::default() {
        return Err(Error::usage("nothing to update").hint("name a field to change, such as --title"));
    }
    writer.write(|tx| update_all(tx, ids, edit, reason.clone()))
}

fn update_all(tx: &mut Transaction<'_>, ids: &[TaskId], edit: &Edit, reason: Option<String>) -> Result<Vec<Updated>> {
    let how = if edit.review_domains.is_some() { Redefinition::UpdateOfDomains } else { Redefinition::Update };
    let before = ids.iter().map(|id| Ok(tx.task(id)?.definition.clone())).collect::<Result<Vec<_>>>()?;
    refuse_absent("dependency", &edit.dependency_changes.remove, &before, |task| &task.dependencies)?;
    refuse_absent("tag", &edit.tag_changes.remove, &before, |task| &task.tags)?;
    let after = before.iter().map(|task| edit.clone().apply((**task).clone(), &tx.config));
    let after = after.collect::<Result<Vec<_>>>()?;
    let is_relinked = |(after, before): &(&Definition, &Arc<Definition>)| is_relinked(before, after);
    let relinked: Vec<_> = after.iter().zip(&before).filter(is_relinked).map(|(after, _)| after).collect();
    if !relinked.is_empty() {
        check_references(tx, &relinked, true)?;
        refuse_deadlock(tx, &relinked)?;
    }
    for (after, before) in after.iter().zip(&before) {
        if after.parent_id != before.parent_id && !tx.view().is_finished(tx.view().task(&after.id)?) {
            refuse_cancelled_parent(tx, after)?;
        }
    }
    after.into_iter().try_for_each(|task| define(tx, task, how, reason.clone()).map(drop))?;
    let updated = |before: &Arc<Definition>| {
        let task = tx.task(&before.id)?.record.clone();
        Ok(Updated { change: (task.definition != *before).then(|| task.edit_since(before)), task })
    };
    before.iter().map(updated).collect()
}

fn is_relinked(before: &Definition, after: &Definition) -> bool {
    before.dependencies != after.dependencies || before.parent_id != after.parent_id
}

/// The part would be handed out, though nobody wants the whole.
fn refuse_cancelled_parent(tx: &mut Transaction<'_>, task: &Definition) -> Result<()> {
    let Some(parent) = &task.parent_id else { return Ok(()) };
    tx.load_statuses([parent])?;
    if tx.world.status_of(parent).is_some_and(|status| status.is(Status::CANCELLED)) {
        let error = Error::refused(format!("{parent} was cancelled, so it takes no new children"));
        return Err(error.advise(
            "see why with {}; work that is still wanted needs another parent, or none",
            [NextStep::Why(parent.clone())],
        ));
    }
    Ok(())
}

/// Removing what none of the tasks has is a typing mistake, which would leave the real one in place.
fn refuse_absent<T: PartialEq + std::fmt::Display>(
    what: &str,
    removed: &[T],
    tasks: &[Arc<Definition>],
    list: impl Fn(&Definition) -> &Vec<T>,
) -> Result<()> {
    let present: Vec<_> = tasks.iter().flat_map(|task| list(task)).collect();
    let Some(absent) = removed.iter().find(|item| !present.contains(item)) else { return Ok(()) };
    let ids: Vec<_> = tasks.iter().map(|task| &task.id).collect();
    let there = if present.is_empty() { "none".into() } else { text::abridged(&present, 10) };
    Err(Error::refused(format!("{absent} is no {what} of {}", text::abridged(&ids, 5)))
        .hint(format!("nothing was changed; what can be removed: {there}")))
}

/// Refuses a loop that passes from a parent down to a child, such as a child that depends on its own parent.
fn refuse_deadlock(tx: &mut Transaction<'_>, changed: &[&Definition]) -> Result<()> {
    let mut reached: BTreeSet<_> =
        changed.iter().flat_map(|task| task.references().chain([&task.id])).cloned().collect();
    let mut fresh = reached.clone();
    while !fresh.is_empty() {
        fresh.extend(tx.reader.edges_from(&fresh)?.into_iter().map(|(_, to)| to));
        reached.extend(fresh.iter().cloned());
        tx.load_statuses(&fresh)?;
        tx.reader.load_open_children(tx.world, &fresh)?;
        let children = fresh.iter().flat_map(|id| tx.view().open_children(id));
        fresh = children.filter(|&child| reached.insert(child.clone())).cloned().collect();
    }
    let stored = tx.reader.records_of(reached.iter().filter(|&id| changed.iter().all(|task| task.id != *id)))?;
    let is_open = |task: &&Definition| tx.world.status_of(&task.id).is_none_or(|it| !tx.config.states.is_terminal(it));
    let tasks = stored.iter().map(|task| &*task.definition).chain(changed.iter().copied()).filter(is_open);
    for task in changed.iter().filter(|task| is_open(task) && task.held_parent().is_none()) {
        let is_unfinished = |id: &&TaskId| !tx.view().unmet_dependencies(std::slice::from_ref(id)).is_empty();
        if let Some(parent) = task.parent_id.as_ref().filter(is_unfinished) {
            return Err(waiting_on_each_other(&[&task.id, parent, &task.id]));
        }
    }
    match Order::of(tasks).deadlock(changed.iter().map(|task| &task.id)) {
        Some(path) if changed.iter().any(|task| path.contains(&&task.id)) => Err(waiting_on_each_other(&path)),
        _ => Ok(()),
    }
}

fn waiting_on_each_other(path: &[impl std::fmt::Display]) -> Error {
    Error::refused(format!("these tasks would wait on each other: {}", text::joined(path, " -> "))).hint(
        "remove one of those parents or dependencies; a parent waits for its children, and they for its dependencies",
    )
}

/// Adds a task that must be new.
pub(crate) fn add_new(tx: &mut Transaction<'_>, definition: Definition) -> Result<TaskRecord> {
    let id = definition.id.clone();
    tx.load_subjects([&(&id).into()])?;
    if tx.view().task(&id).is_ok() {
        return Err(Error::conflict(format!("{id} exists already"))
            .advise("use another id, or change it with {}", [NextStep::Update(id)]));
    }
    IdRule::new(&tx.config).check(&id)?;
    tx.refuse_too_many_tasks(1, 1)?;
    check_references(tx, &[&definition], false)?;
    if definition.parent_id.is_some() && !definition.dependencies.is_empty() {
        refuse_deadlock(tx, &[&definition])?;
    }
    define(tx, definition, Redefinition::Update, None)?;
    Ok(tx.task(&id)?.record.clone())
}

/// Refuses references to unknown tasks, and loops. Only a task that is already stored can close a loop through the store.
pub(crate) fn check_references(
    tx: &mut Transaction<'_>,
    definitions: &[&Definition],
    some_are_stored: bool,
) -> Result<()> {
    let mut edges: HashMap<TaskId, Vec<TaskId>> =
        definitions.iter().map(|task| (task.id.clone(), task.references().cloned().collect())).collect();
    let outside: BTreeSet<_> = edges.values().flatten().filter(|id| !edges.contains_key(*id)).cloned().collect();
    tx.load_statuses(&outside)?;
    for task in definitions {
        if let Some(id) = task.references().find(|id| outside.contains(*id) && tx.view().world.status_of(id).is_none())
        {
            let relation = if task.parent_id.as_ref() == Some(id) { "parent" } else { "dependency" };
            return Err(tx.reader.no_such_task(id).at(format!("the {relation} of {}", task.id)));
        }
    }
    if some_are_stored {
        let stored: Vec<_> =
            tx.reader.edges_from(&outside)?.into_iter().filter(|(from, _)| !edges.contains_key(from)).collect();
        stored.into_iter().for_each(|(from, to)| edges.entry(from).or_default().push(to));
    }
    match find_cycle(&edges, definitions.iter().map(|task| &task.id)) {
        Some(path) => Err(waiting_on_each_other(&path)),
        None => Ok(()),
    }
}

/// Records a definition if it differs from the stored one. Gives warnings if it did.
pub(super) fn define(
    tx: &mut Transaction<'_>,
    mut definition: Definition,
    how: Redefinition,
    reason: Option<String>,
) -> Result<Option<Vec<String>>> {
    let id = definition.id.clone();
    let before = tx.view().find_task(&id).is_some().then(|| tx.task(&id)).transpose()?;
    conform(&mut definition, before.as_ref().map(|task| &*task.definition), &tx.config)?;
    let Some(before) = before else {
        return tx.record(&id, Event::Defined(Arc::new(definition))).map(|_| Some(Vec::new()));
    };
    if is_relinked(&before, &definition) {
        tx.reader.load_holds(tx.world, [&*before.definition, &definition])?;
    }
    if before.parent_id != definition.parent_id {
        tx.load_subjects(definition.parent_id.as_ref().map(Subject::from).as_ref())?;
    }
    let decision = decide_redefinition(tx.view(), &before, definition, how, reason)?;
    (!decision.events.is_empty()).then(|| carry_out(tx, &id, decision)).transpose()
}
