//! Adding and updating tasks. `add`, `update` and `import` all pass through here.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use fairway_append::{Record, Transaction, Writer};
use fairway_model::tasks::{Definition, TaskRecord};
use fairway_model::{Error, Event, NextStep, Result, Subject, TaskId, text};
use fairway_rules::decisions::definition::{Redefinition, decide_redefinition};
use fairway_rules::tasks::{Edit, IdRule, conform, find_cycle};

use super::carry_out;

pub fn add_task(writer: &mut Writer, id: TaskId, edit: Edit) -> Result<TaskRecord> {
    writer.write(|tx| add_new(tx, edit.create(id, &tx.config)?))
}

/// `reason` is needed to drop a required review or a dependency from a task that has started.
pub fn update_task(writer: &mut Writer, id: &TaskId, edit: Edit, reason: Option<String>) -> Result<TaskRecord> {
    if edit == Edit::default() {
        return Err(Error::usage("nothing to update").hint("name a field to change, such as --title"));
    }
    writer.write(|tx| {
        let (before, sets_domains) = (tx.task(id)?.definition.clone(), edit.review_domains.is_some());
        let definition = edit.apply((*before).clone(), &tx.config)?;
        if !definition.references().eq(before.references()) {
            check_references(tx, &[&definition], true)?;
        }
        define(
            tx,
            definition,
            if sets_domains { Redefinition::UpdateOfDomains } else { Redefinition::Update },
            reason,
        )?;
        Ok(tx.task(id)?.record.clone())
    })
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
        Some(path) => {
            Err(Error::refused(format!("these tasks would wait on each other: {}", text::joined(path, " -> ")))
                .hint("remove one of those parents or dependencies"))
        }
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
    if before.dependencies != definition.dependencies {
        tx.load_statuses(&before.dependencies)?;
    }
    if before.parent_id != definition.parent_id {
        tx.load_subjects(definition.parent_id.as_ref().map(Subject::from).as_ref())?;
    }
    let decision = decide_redefinition(tx.view(), &before, definition, how, reason)?;
    (!decision.events.is_empty()).then(|| carry_out(tx, &id, decision)).transpose()
}
