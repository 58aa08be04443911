//! Imports a backlog: all of it, or nothing.

use std::collections::{HashMap, HashSet};

use fairway_append::{Problems, Record, Transaction, Writer};
use fairway_host::{Purpose, refs_stamp};
use fairway_model::git::{Content, Revision, Sighting};
use fairway_model::tasks::{Definition, ImportedState};
use fairway_model::{Error, ErrorKind, Event, Result, Subject, TaskId, text};
use fairway_rules::decisions::definition::Redefinition;
use fairway_rules::gates::refuse_unmet_gates;
use fairway_rules::tasks::{IdRule, conform};
use fairway_state::Task;
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use super::backlog::Entry;
use super::define::define;
use super::looking::look_at;
use super::{Backlog, check_references, record_sighting};

const BATCH: usize = 2048;

#[derive(Debug, Clone, Default)]
pub struct ImportOptions {
    /// Also take the state keys, for tasks whose state has never changed.
    pub state_once: bool,
    /// Needed to drop a review or a dependency from a task that has started, or that has gained it since an import.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct ImportSummary {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub warnings: Vec<String>,
}

pub fn import_backlog(writer: &mut Writer, backlog: Backlog, options: &ImportOptions) -> Result<ImportSummary> {
    let mut summary = ImportSummary { warnings: backlog.warnings(), ..ImportSummary::default() };
    let Backlog { name, entries, .. } = backlog;
    if !options.state_once && entries.iter().any(|entry| entry.status.is_some()) {
        summary.warnings.push("statuses were not imported; pass --state-once to take them".into());
    }
    let closings = if options.state_once { Closings::among(writer, &entries)? } else { Closings::default() };
    let imported = writer.write(|tx| {
        let ids: Vec<_> = entries.iter().filter_map(|entry| entry.id.clone()).collect();
        tx.load_statuses(&ids)?;
        let stored: HashSet<_> = ids.into_iter().filter(|id| tx.view().world.status_of(id).is_some()).collect();
        let is_open = |id: &&TaskId| !stored.contains(*id) && !closings.finishing.contains(*id);
        let opened = entries.iter().filter_map(|entry| entry.id.as_ref()).filter(is_open).count();
        tx.refuse_too_many_tasks(entries.len() - stored.len(), opened)?;
        let mut tasks = checked_definitions(tx, entries, &stored)?.into_iter().peekable();
        while tasks.peek().is_some() {
            let batch: Vec<_> = tasks.by_ref().take(BATCH).collect();
            let subjects: Vec<_> = batch.iter().map(|(definition, _)| Subject::from(&definition.id)).collect();
            tx.load_subjects(&subjects)?;
            for (definition, entry) in batch {
                let (id, line) = (definition.id.clone(), entry.line);
                let placed = |error: Error| error.at(place(line, Some(&id)));
                let was_stored = stored.contains(&id);
                let before = was_stored.then(|| tx.task(&id)).transpose()?;
                let warnings = define(tx, definition, Redefinition::Import, options.reason.clone()).map_err(placed)?;
                let defined = warnings.is_some();
                summary.warnings.extend(warnings.into_iter().flatten());
                let moved =
                    options.state_once && import_state(tx, &id, entry, before.as_deref(), &closings).map_err(placed)?;
                *match (was_stored, defined || moved) {
                    (false, _) => &mut summary.added,
                    (true, true) => &mut summary.updated,
                    (true, false) => &mut summary.unchanged,
                } += 1;
            }
            tx.release_memory()?;
        }
        Ok(())
    });
    imported.map(|()| summary).map_err(|error| match (error.kind, &error.hint) {
        (ErrorKind::TryAgain | ErrorKind::AlreadyRecorded, _) => error,
        (_, Some(hint)) if hint.contains("nothing was written") || hint.contains("may or may not") => error.at(name),
        (_, Some(hint)) => Error::refused(&error.message).at(name).hint(format!("nothing was imported; {hint}")),
        (_, None) => Error::refused(error.message).at(name).hint("nothing was imported"),
    })
}

/// The tasks that a file finishes.
#[derive(Default)]
struct Closings {
    /// Those that its statuses will be taken for.
    finishing: HashSet<TaskId>,
    /// What git shows of the stored ones that have a branch or a commit.
    sightings: HashMap<TaskId, Sighting>,
}

impl Closings {
    fn among(writer: &mut Writer, entries: &[Entry]) -> Result<Self> {
        let (config, caller, mut closings) = (writer.config(), writer.caller.clone(), Self::default());
        let finishes = |entry: &&Entry| {
            entry
                .status
                .as_ref()
                .and_then(|typed| config.states.named(typed).ok())
                .is_some_and(|it| config.states.is_terminal(&it))
        };
        let entries: Vec<_> =
            entries.iter().filter(finishes).filter_map(|entry| Some((entry.id.as_ref()?, entry))).collect();
        if entries.is_empty() {
            return Ok(closings);
        }
        let (open, in_git) = (writer.snapshot(Scope::Open, None)?, refs_stamp(&writer.project).is_some());
        for (id, entry) in entries {
            let stored = open.view().find_task(id);
            if stored.is_some_and(keeps_its_state) {
                continue;
            }
            closings.finishing.insert(id.clone());
            let says_where = entry.branch.is_some() || entry.commit_sha.is_some();
            if let Some(task) = stored.filter(|task| in_git && (says_where || task.sighting().is_some())) {
                let mut task = task.clone();
                task.record.branch = entry.branch.clone().or(task.record.branch);
                let revision = Revision { commit: entry.commit_sha.clone(), ..Revision::default() };
                let seen = look_at(writer, &caller, &task, &revision, Purpose::Judging)
                    .map_err(|error| error.at(place(entry.line, Some(id))))?;
                closings.sightings.insert(id.clone(), seen.sighting);
            }
        }
        Ok(closings)
    }
}

fn keeps_its_state(task: &Task) -> bool {
    task.started || task.facts.iter().any(|fact| matches!(fact.event, Event::StateImported(_)))
}

fn place(line: u64, id: Option<&TaskId>) -> String {
    id.map_or_else(|| format!("line {line}"), |id| format!("line {line} ({id})"))
}

/// Checks every entry, so that one run reports all that is wrong with a file.
fn checked_definitions(
    tx: &mut Transaction<'_>,
    entries: Vec<Entry>,
    stored: &HashSet<TaskId>,
) -> Result<Vec<(Definition, Entry)>> {
    let (rule, mut lines, mut problems) = (IdRule::new(&tx.config), HashMap::new(), Problems::default());
    let mut tasks = Vec::with_capacity(entries.len());
    for mut entry in entries {
        let checked = entry.id.clone().ok_or_else(|| Error::refused("this task has no id")).and_then(|id| {
            if let Some(line) = lines.insert(id.clone(), entry.line) {
                return Err(Error::refused(format!("this id is in the file twice, also at line {line}")));
            }
            let mut definition = std::mem::take(&mut entry.edit).create(id.clone(), &tx.config)?;
            if !stored.contains(&id) {
                rule.check(&id)?;
                conform(&mut definition, None, &tx.config)?;
            }
            Ok(definition)
        });
        match checked {
            Ok(definition) => tasks.push((definition, entry)),
            Err(error) => problems.add(error.at(place(entry.line, entry.id.as_ref()))),
        }
    }
    problems.refuse(&format!("{} cannot be imported", text::counted(problems.count, "task")))?;
    let definitions: Vec<_> = tasks.iter().map(|(definition, _)| definition).collect();
    check_references(tx, &definitions, !stored.is_empty()).map(|()| tasks)
}

/// A task that arrives finished is history. One that was already stored has to pass the gates like any other.
fn import_state(
    tx: &mut Transaction<'_>,
    id: &TaskId,
    entry: Entry,
    before: Option<&Task>,
    closings: &Closings,
) -> Result<bool> {
    let task = tx.task(id)?;
    let status = entry.status.map(|typed| tx.config.states.named(&typed)).transpose()?.unwrap_or(task.status.clone());
    let owner = entry.owner.map(|typed| tx.config.spelled(typed));
    let commit_sha = entry.commit_sha.map(|typed| Content::typed(&typed).map(|content| content.commit)).transpose()?;
    let says_nothing = status == task.status
        && owner.as_ref().is_none_or(|owner| *owner == task.owner)
        && entry.branch.is_none()
        && commit_sha.is_none();
    if says_nothing || keeps_its_state(&task) {
        return Ok(false);
    }
    if let Some(before) = before.filter(|_| tx.config.states.closes(&status)) {
        // By its old definition too, or else one file could drop a review and close the task without it.
        if let Some(sighting) = closings.sightings.get(id) {
            record_sighting(tx, id, sighting)?;
        }
        for definition in [&before.definition, &task.definition] {
            let (mut judged, mut definition) = ((*tx.task(id)?).clone(), (**definition).clone());
            definition.dependencies.retain(|dependency| !closings.finishing.contains(dependency));
            tx.load_statuses(&definition.dependencies)?;
            judged.record.definition = definition.into();
            refuse_unmet_gates(tx.view(), &judged, &status)?;
        }
    }
    let completed_at = tx.config.states.is_terminal(&status).then(|| entry.completed_at.unwrap_or(tx.now));
    let state = ImportedState { status, owner, branch: entry.branch, completed_at, commit_sha };
    tx.record(id, Event::StateImported(state.into())).map(|_| true)
}
