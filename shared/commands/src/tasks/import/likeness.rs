//! Whether the stored tasks that have a file's ids are the file's tasks. Two backlogs can each have a `TASK-1`.

use fairway_model::{Error, Event, Result, TaskId, Time, facts_of, text};
use fairway_rules::tasks::Edit;
use fairway_state::Task;

/// Whether the task has ever had the file's title, or its notes.
pub(super) fn is_alike(task: &Task, edit: &Edit) -> bool {
    facts_of!(task, Defined).any(|earlier| {
        edit.title.as_ref() == Some(&earlier.title) || edit.notes.is_some() && edit.notes == earlier.notes
    })
}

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
        let imported_at = task.facts.iter().find(|fact| matches!(fact.event, Event::StateImported(_))).map(|it| it.at);
        // A task that came with no time of its own was made when it was imported.
        let was_made_apart = created_at.is_some() && imported_at != Some(task.created_at);
        if created_at == Some(task.created_at) || is_alike(task, edit) {
            self.alike += 1;
        } else if imported_at.is_none() || was_made_apart {
            self.add_stranger(task);
        } else {
            self.unlike.push(task.id().clone());
        }
    }

    pub fn add_stranger(&mut self, task: &Task) {
        self.strangers.push(task.id().clone());
    }

    pub fn refuse_strangers(mut self, takes_a_prefix: bool) -> Result<()> {
        if self.unlike.len() > self.alike && self.in_file > 1 {
            self.strangers.append(&mut self.unlike);
        }
        if self.strangers.is_empty() {
            return Ok(());
        }
        let apart = match takes_a_prefix {
            true => "pass --prefix NAME to give its tasks ids of their own",
            false => "give the file's tasks other ids",
        };
        Err(Error::refused(format!("other tasks here have its ids: {}", text::abridged(&self.strangers, 10)))
            .hint(format!("{apart}, or pass --replace if they are the same tasks")))
    }
}
