//! The definitions that an import will store, checked as a whole before any is written.

use std::collections::HashMap;

use fairway_append::{Problems, Transaction};
use fairway_model::tasks::Definition;
use fairway_model::{Error, Result, Status, Subject, text};
use fairway_rules::tasks::{Edit, IdRule, conform};
use fairway_state::Task;

use super::edits::{last_given, with_edits_kept};
use super::likeness::{Likeness, is_alike};
use super::merge::merged;
use super::untangle::untangle;
use super::{BATCH, Import};
use crate::tasks::backlog::Entry;
use crate::tasks::check_references;

/// An entry, with the definition that it will be stored as.
type Checked = (Definition, Entry);

impl Import<'_> {
    /// Checks every entry, so that one run reports all that is wrong with a file. It also gives each task's turn in
    /// an order in which they can finish.
    pub(super) fn definitions(
        &mut self,
        tx: &mut Transaction<'_>,
        entries: Vec<Entry>,
    ) -> Result<(Vec<Checked>, Vec<usize>)> {
        let (rule, mut places, mut problems) = (IdRule::new(&tx.config), HashMap::new(), Problems::default());
        let (mut tasks, mut likeness) = (Vec::with_capacity(entries.len()), Likeness::among(entries.len()));
        let (mut entries, mut finished) = (entries.into_iter().peekable(), Vec::new());
        while entries.peek().is_some() {
            let batch: Vec<_> = entries.by_ref().take(BATCH).collect();
            let ids = batch.iter().filter_map(|entry| entry.id.as_ref()).filter(|id| self.stored.contains(*id));
            tx.load_subjects(&ids.map(Subject::from).collect::<Vec<_>>())?;
            for mut entry in batch {
                let view = tx.view();
                let checked = entry.id.clone().ok_or_else(|| Error::refused("this task has no id")).and_then(|id| {
                    if let Some(place) = places.insert(id.clone(), entry.place.clone()) {
                        return Err(Error::refused(format!("this id is in the file twice, also at {place}")));
                    }
                    let stored = view.find_task(&id);
                    let mut definition = self.definition(tx, &mut entry, stored, &mut likeness)?;
                    if stored.is_none() {
                        rule.check(&id)?;
                        conform(&mut definition, None, &tx.config)?;
                    }
                    finished.push(stored.map_or(self.states.finishes(&id), |task| view.is_finished(task)));
                    Ok(definition)
                });
                match checked {
                    Ok(definition) => tasks.push((definition, entry)),
                    Err(error) => problems.add(error.at(entry.place())),
                }
            }
            tx.release_memory()?;
        }
        problems.refuse(&format!("{} cannot be imported", text::counted(problems.count, "task")))?;
        likeness.refuse_strangers(self.is_theirs())?;

        // A loop in our own format is its writer's to mend. Another tracker's file is taken as it comes.
        if !self.is_theirs() {
            self.check_references(tx, &tasks)?;
        }
        let is_theirs = self.is_theirs();
        let mut definitions: Vec<_> = tasks.iter_mut().map(|(definition, _)| definition).collect();
        let order = untangle(&mut definitions, |place| is_theirs || !finished[place], &mut self.remarks);
        if is_theirs {
            self.check_references(tx, &tasks)?;
        }
        Ok((tasks, order))
    }

    fn check_references(&self, tx: &mut Transaction<'_>, tasks: &[Checked]) -> Result<()> {
        let definitions: Vec<_> = tasks.iter().map(|(definition, _)| definition).collect();
        check_references(tx, &definitions, !self.stored.is_empty())
    }

    fn definition(
        &mut self,
        tx: &Transaction<'_>,
        entry: &mut Entry,
        stored: Option<&Task>,
        likeness: &mut Likeness,
    ) -> Result<Definition> {
        let (id, edit) = (entry.id.clone().expect("checked by the caller"), std::mem::take(&mut entry.edit));
        let names_a_role = edit.role.is_some();
        if let Some(task) = stored.filter(|task| !self.is_theirs() && !self.options.replace && !is_alike(task, &edit)) {
            match task.numbered {
                true => likeness.add_stranger(task),
                false => self.remarks.note(
                    "replaced, though the title and the notes differ",
                    format_args!("{id} (was \"{}\")", text::excerpt(&task.title, 60)),
                ),
            }
        }
        let mut definition = match stored.filter(|_| self.is_theirs() && !self.options.replace) {
            Some(task) => {
                likeness.compare(task, &edit, entry.created_at);
                merged(task, edit, &tx.config, &mut self.remarks)?
            }
            None => Edit { sequence: edit.sequence.or(entry.position.map(Some)), ..edit }.create(id, &tx.config)?,
        };
        definition.numbered = stored.is_some_and(|task| task.numbered);
        if !names_a_role {
            let kept = stored.map(|task| &task.role).filter(|role| !role.is_anyone());
            definition.role = kept.or(self.options.role.as_ref()).cloned().unwrap_or(definition.role);
        }
        if definition.review_domains.is_empty() {
            definition.review_domains.clone_from(&self.options.review_domains);
        }
        // With no review to wait for, the advice on a task in review is to close it.
        if definition.review_domains.is_empty() && self.is_theirs() && entry.status.as_deref() == Some(Status::REVIEW) {
            definition.review_domains.clone_from(&tx.config.gates.default_review_domains);
        }
        let Some(task) = stored.filter(|_| !self.is_theirs()) else { return Ok(definition) };
        conform(&mut definition, Some(&task.definition), &tx.config)?;
        if definition != *last_given(task) {
            self.given.insert(task.id().clone(), definition.clone().into());
        }
        Ok(if self.options.replace { definition } else { with_edits_kept(task, definition, &mut self.remarks) })
    }
}
