//! Importing another tracker's file again. It brings what changed there, and keeps what changed here.

use std::collections::HashSet;
use std::hash::Hash;

use fairway_model::config::Config;
use fairway_model::tasks::Definition;
use fairway_model::{Error, Event, Result, TaskId, Time, facts_of, text};
use fairway_rules::tasks::Edit;
use fairway_state::Task;

use crate::tasks::backlog::Remarks;

/// A value that the task has had before is no news from the file: someone has changed it here since.
pub(super) fn merged(task: &Task, edit: Edit, config: &Config, remarks: &mut Remarks) -> Result<Definition> {
    let earlier: Vec<&Definition> = facts_of!(task, Defined).map(|defined| defined.fact).collect();
    let (mut merged, mut kept) = ((*task.definition).clone(), Vec::new());
    let file = edit.clone().create(task.id().clone(), config)?;
    macro_rules! merge_values {
        ($($field:ident)*) => {$(
            if file.$field != task.$field {
                match edit.$field.is_some() && earlier.iter().all(|earlier| earlier.$field != file.$field) {
                    true => merged.$field = file.$field.clone(),
                    false => kept.push(stringify!($field)),
                }
            }
        )*};
    }
    merge_values!(title kind parent_id priority notes acceptance_checks);
    if edit.sequence.is_some() {
        merge_values!(sequence);
    }
    if edit.role.is_some() {
        merge_values!(role);
    }
    let dependencies = earlier.iter().flat_map(|earlier| &earlier.dependencies);
    add_new(&mut merged.dependencies, &file.dependencies, dependencies);
    if HashSet::<&TaskId>::from_iter(&merged.dependencies) != HashSet::from_iter(&file.dependencies) {
        kept.push("dependencies");
    }
    let reviews = earlier.iter().flat_map(|earlier| &earlier.review_domains);
    add_new(&mut merged.review_domains, &file.review_domains, reviews);
    if let Some(first) = earlier.first().filter(|_| edit.tags.is_some()) {
        merged.tags.retain(|tag| file.tags.contains(tag) || !first.tags.contains(tag));
    }
    add_new(&mut merged.tags, &file.tags, earlier.iter().flat_map(|earlier| &earlier.tags));
    if !kept.is_empty() {
        let what = "kept as it is here, though the file differs (--replace takes the file's)";
        remarks.note(what, format_args!("{} ({})", task.id(), text::joined(kept, " ")));
    }
    Ok(merged)
}

fn add_new<'t, T: Clone + Eq + Hash>(list: &mut Vec<T>, given: &'t [T], known: impl Iterator<Item = &'t T>) {
    let mut known: HashSet<_> = known.collect();
    list.extend(given.iter().filter(|item| known.insert(item)).cloned());
}

/// Whether the stored tasks that have the file's ids are the file's tasks. Two trackers can each have a `TASK-1`.
pub(super) struct Likeness {
    in_file: usize,
    alike: usize,
    /// Imported before, with another title and other notes. It may have been rewritten there.
    unlike: Vec<TaskId>,
    strangers: Vec<TaskId>,
}

impl Likeness {
    pub fn among(in_file: usize) -> Self {
        Self { in_file, alike: 0, unlike: Vec::new(), strangers: Vec::new() }
    }

    pub fn compare(&mut self, task: &Task, edit: &Edit, created_at: Option<Time>) {
        let is_alike = |earlier: &Definition| {
            edit.title.as_ref() == Some(&earlier.title) || edit.notes.is_some() && edit.notes == earlier.notes
        };
        let imported_at = task.facts.iter().find(|fact| matches!(fact.event, Event::StateImported(_))).map(|it| it.at);
        // A task that came with no time of its own was made when it was imported.
        let was_made_apart = created_at.is_some() && imported_at != Some(task.created_at);
        if created_at == Some(task.created_at) || facts_of!(task, Defined).any(|defined| is_alike(defined.fact)) {
            self.alike += 1;
        } else if imported_at.is_none() || was_made_apart {
            self.strangers.push(task.id().clone());
        } else {
            self.unlike.push(task.id().clone());
        }
    }

    pub fn refuse_strangers(mut self) -> Result<()> {
        if self.unlike.len() > self.alike && self.in_file > 1 {
            self.strangers.append(&mut self.unlike);
        }
        match &self.strangers[..] {
            [] => Ok(()),
            ids => Err(Error::refused(format!("other tasks here have its ids: {}", text::abridged(ids, 10))).hint(
                "pass --prefix NAME to give its tasks ids of their own, or --replace if they are the same tasks",
            )),
        }
    }
}
