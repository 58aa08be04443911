//! Imports a backlog: all of it, or nothing.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::backlog::{Backlog, Entry};
use super::define::IdRule;
use crate::store::Transaction;
use crate::{Error, Event, Result, Role, Status, Subject, TaskId, Time, Writer, text};

const BATCH: usize = 2048;
const PROBLEMS_SHOWN: usize = 20;

/// A task's state as a backlog file gave it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportedState {
    pub status: Status,
    pub owner: Option<Role>,
    pub branch: Option<String>,
    pub completed_at: Option<Time>,
    pub commit_sha: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct ImportOptions {
    /// Also take the state keys, for tasks whose state has never changed.
    pub state_once: bool,
    /// Needed to drop a required review from a task that has started.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct ImportSummary {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub warnings: Vec<String>,
}

impl Writer {
    pub fn import(&mut self, backlog: Backlog, options: &ImportOptions) -> Result<ImportSummary> {
        let Backlog { name, entries, unknown_keys } = backlog;
        let mut summary = ImportSummary::default();
        summary.warnings.extend(
            unknown_keys.iter().map(|key| format!("the key \"{key}\" means nothing here, and was not imported")),
        );
        if !options.state_once && entries.iter().any(|entry| entry.status.is_some()) {
            summary.warnings.push("statuses were not imported; pass --state-once to take them".into());
        }
        let imported = self.write(|tx| {
            let ids: Vec<_> = entries.iter().filter_map(|entry| entry.id.clone()).collect();
            tx.load_statuses(&ids)?;
            let stored: HashSet<_> = ids.into_iter().filter(|id| tx.view().world.status_of(id).is_some()).collect();
            let (rule, mut seen, mut problems, mut tasks) =
                (IdRule::new(&tx.config), HashSet::new(), Vec::new(), Vec::new());
            for (number, mut entry) in (1..).zip(entries) {
                let checked = entry.id.clone().ok_or_else(|| Error::refused("it has no id")).and_then(|id| {
                    if !seen.insert(id.clone()) {
                        return Err(Error::refused("this id is in the file twice"));
                    }
                    let mut definition = std::mem::take(&mut entry.edit).create(id.clone(), &tx.config)?;
                    if !stored.contains(&id) {
                        rule.check(&id)?;
                        definition.conform(None, &tx.config)?;
                    }
                    Ok(definition)
                });
                match checked {
                    Ok(definition) => tasks.push((definition, entry)),
                    Err(error) => problems.push(
                        error.at(entry.id.map_or(format!("task {number}"), |id| format!("task {number} ({id})"))),
                    ),
                }
            }
            if !problems.is_empty() {
                let more =
                    problems.len().checked_sub(PROBLEMS_SHOWN + 1).map(|rest| format!("\n  and {} more", rest + 1));
                let shown = text::joined(problems.iter().take(PROBLEMS_SHOWN), "\n  ");
                let count = text::counted(problems.len(), "task");
                return Err(Error::refused(format!(
                    "{count} cannot be imported:\n  {shown}{}",
                    more.unwrap_or_default()
                )));
            }
            tx.check_references(
                &tasks.iter().map(|(definition, _)| definition).collect::<Vec<_>>(),
                !stored.is_empty(),
            )?;
            let mut tasks = tasks.into_iter().peekable();
            while tasks.peek().is_some() {
                let batch: Vec<_> = tasks.by_ref().take(BATCH).collect();
                tx.load_subjects(
                    &batch.iter().map(|(definition, _)| Subject::from(&definition.id)).collect::<Vec<_>>(),
                )?;
                for (definition, entry) in batch {
                    let id = definition.id.clone();
                    let defined =
                        tx.define(definition, false, options.reason.clone()).map_err(|error| error.at(&id))?;
                    let moved = options.state_once
                        && tx.import_state(&id, entry, stored.contains(&id)).map_err(|error| error.at(&id))?;
                    *match (stored.contains(&id), defined || moved) {
                        (false, _) => &mut summary.added,
                        (true, true) => &mut summary.updated,
                        (true, false) => &mut summary.unchanged,
                    } += 1;
                }
                tx.release_memory()?;
            }
            Ok(())
        });
        imported.map(|()| summary).map_err(|error| match error.kind {
            crate::ErrorKind::TryAgain | crate::ErrorKind::AlreadyRecorded => error,
            _ => {
                let hint = error
                    .hint
                    .as_ref()
                    .map_or("nothing was imported".into(), |hint| format!("nothing was imported; {hint}"));
                Error::refused(error.message).at(name).hint(hint)
            }
        })
    }
}

impl Transaction<'_> {
    /// A task that arrives finished is history. One that was already stored has to pass the gates like any other.
    fn import_state(&mut self, id: &TaskId, entry: Entry, was_stored: bool) -> Result<bool> {
        let task = self.task(id)?;
        let status =
            entry.status.map(|typed| self.config.states.named(&typed)).transpose()?.unwrap_or(task.status.clone());
        let says_nothing = status == task.status && entry.owner.is_none() && entry.branch.is_none();
        if says_nothing || task.started || task.facts.iter().any(|fact| matches!(fact.event, Event::StateImported(_))) {
            return Ok(false);
        }
        if was_stored && self.config.states.closes(&status) {
            self.view().refuse_unmet_gates(&task, &status)?;
        }
        let completed_at = self.config.states.is_terminal(&status).then(|| entry.completed_at.unwrap_or(self.now));
        let state = ImportedState {
            status,
            owner: entry.owner,
            branch: entry.branch,
            completed_at,
            commit_sha: entry.commit_sha,
        };
        self.record(id, Event::StateImported(state.into())).map(|_| true)
    }
}
