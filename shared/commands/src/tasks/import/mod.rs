//! Imports a backlog: all of it, or nothing.

mod changes;
mod definitions;
mod edits;
mod likeness;
mod links;
mod merge;
mod naming;
mod states;
mod translate;
mod untangle;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use fairway_append::{Progress, Record, Transaction, Writer};
use fairway_model::tasks::Definition;
use fairway_model::{Domain, Error, ErrorKind, Event, Result, Role, Subject, TaskId, Time, text};
use fairway_rules::decisions::comments::{Draft, Source, decide_comments};
use fairway_rules::decisions::definition::Redefinition;
use schemars::JsonSchema;
use serde::Serialize;

pub use changes::ImportChange;
use states::{Closing, States};

use super::backlog::{Entry, Remarks, Said, Tasks};
use super::define::define;
use super::{Backlog, BacklogFormat};

const BATCH: usize = 2048;

#[derive(Debug, Clone, Default)]
pub struct ImportOptions {
    /// Also take the state keys of our own format, for tasks whose state has never changed.
    pub state_once: bool,
    /// Needed to drop a review or a dependency from a task that has started, or that has gained it since an import.
    pub reason: Option<String>,
    /// For tasks that have none.
    pub role: Option<Role>,
    /// For tasks that have none.
    pub review_domains: Vec<Domain>,
    /// What the ids of another tracker's tasks start with here.
    pub prefix: Option<String>,
    /// Another tracker's statuses, each with the state that it means.
    pub statuses: Vec<(String, String)>,
    /// The file's tasks are the stored ones that have their ids, and replace what was changed here.
    pub replace: bool,
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct ImportSummary {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub warnings: Vec<String>,
    /// Only for a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<ImportChange>>,
}

/// One import under way.
struct Import<'i> {
    options: &'i ImportOptions,
    format: BacklogFormat,
    remarks: Remarks,
    /// The file's tasks that were stored before.
    stored: HashSet<TaskId>,
    /// What the file says of each stored task, if that is not what it last said.
    given: HashMap<TaskId, Arc<Definition>>,
    states: States,
    /// The tasks that it has added or changed.
    changed: HashSet<TaskId>,
    changes: changes::Changes,
}

pub fn import_backlog(
    writer: &mut Writer,
    backlog: Backlog,
    options: &ImportOptions,
    progress: Progress<'_>,
) -> Result<ImportSummary> {
    let name = backlog.name.clone();
    carry_out(writer, backlog, options, progress).map_err(|error| match (error.kind, &error.hint) {
        (ErrorKind::TryAgain | ErrorKind::AlreadyRecorded, _) => error,
        (_, Some(hint)) if hint.contains("nothing was written") || hint.contains("may or may not") => error.at(name),
        (_, Some(hint)) => Error::refused(&error.message).at(name).hint(format!("nothing was imported; {hint}")),
        (_, None) => Error::refused(error.message).at(name).hint("nothing was imported"),
    })
}

fn carry_out(
    writer: &mut Writer,
    Backlog { format, tasks, mut remarks, .. }: Backlog,
    options: &ImportOptions,
    progress: Progress<'_>,
) -> Result<ImportSummary> {
    let entries = match tasks {
        Tasks::Ours(entries) => translate::ours(&writer.config(), entries, options, &mut remarks)?,
        Tasks::Theirs(items) => translate::theirs(writer, items, format, options, &mut remarks)?,
    };
    let (total, states) = (entries.len(), States::of(writer, &entries, format, options)?);
    let (stored, changed, changes) = (HashSet::new(), HashSet::new(), changes::Changes::default());
    let mut import = Import { options, format, remarks, stored, given: HashMap::new(), states, changed, changes };
    let write = |tx: &mut Transaction<'_>| import.write(tx, entries, progress);
    if options.dry_run { writer.write_at_length(false, write) } else { writer.write_alone(write) }?;

    let added = total - import.stored.len();
    let updated = import.changed.len() - added;
    let changes = options.dry_run.then(|| import.changes.into_list());
    Ok(ImportSummary {
        added,
        updated,
        unchanged: total - added - updated,
        warnings: import.remarks.into_lines(),
        changes,
    })
}

impl Import<'_> {
    fn is_theirs(&self) -> bool {
        self.format != BacklogFormat::Fairway
    }

    fn write(&mut self, tx: &mut Transaction<'_>, entries: Vec<Entry>, progress: Progress<'_>) -> Result<()> {
        let ids: Vec<_> = entries.iter().filter_map(|entry| entry.id.clone()).collect();
        tx.load_statuses(&ids)?;
        self.stored = ids.into_iter().filter(|id| tx.view().world.status_of(id).is_some()).collect();
        let is_open = |id: &&TaskId| !self.stored.contains(*id) && !self.states.finishes(id);
        let opened = entries.iter().filter_map(|entry| entry.id.as_ref()).filter(is_open).count();
        tx.refuse_too_many_tasks(entries.len() - self.stored.len(), opened)?;

        self.point_out_namesakes(&entries);
        let total = entries.len() as i64;
        let (tasks, finishing_order) = self.definitions(tx, entries)?;
        let (mut tasks, mut closings) = (tasks.into_iter().zip(0..).peekable(), Vec::new());
        while tasks.peek().is_some() {
            let batch: Vec<_> = tasks.by_ref().take(BATCH).collect();
            let subjects: Vec<_> = batch.iter().map(|((definition, _), _)| Subject::from(&definition.id)).collect();
            tx.load_subjects(&subjects)?;
            for ((definition, entry), number) in batch {
                progress(number + 1, total);
                let (place, turn) = (entry.place(), finishing_order[number as usize]);
                let closing = self.write_task(tx, definition, entry).map_err(|error| error.at(place))?;
                closings.extend(closing.map(|closing| (turn, closing)));
            }
            tx.release_memory()?;
        }
        // A stored task closes last, after the dependencies and children that close with it.
        closings.sort_by_key(|(turn, _)| *turn);
        self.close_all(tx, closings.into_iter().map(|(_, closing)| closing).collect())
    }

    /// Tasks without ids are known by their titles. Where few of them are stored, the file may be another list.
    fn point_out_namesakes(&mut self, entries: &[Entry]) {
        let by_title = entries.iter().filter(|entry| entry.position.is_some()).filter_map(|entry| entry.id.as_ref());
        let (stored, new): (Vec<_>, Vec<_>) = by_title.partition(|id| self.stored.contains(*id));
        if stored.len() < new.len() {
            let what = "taken for the stored task with the same title (--prefix keeps two lists apart)";
            stored.into_iter().for_each(|id| self.remarks.note(what, id));
        }
    }

    fn write_task(
        &mut self,
        tx: &mut Transaction<'_>,
        definition: Definition,
        mut entry: Entry,
    ) -> Result<Option<Closing>> {
        let (id, first) = (definition.id.clone(), tx.next_seq());
        let before = self.stored.contains(&id).then(|| tx.task(&id)).transpose()?;
        let (made, reason) = (entry.created_at.filter(|_| before.is_none()), self.options.reason.clone());
        let warnings = backdated(tx, made, |tx| define(tx, definition, Redefinition::Import, reason))?;
        if let Some((before, warnings)) = before.as_ref().zip(warnings) {
            // The rule warns only of what still held the task up.
            let lost = changes::lost(before, tx.view().task(&id)?, &warnings);
            warnings.into_iter().chain(lost).for_each(|warning| self.remarks.say(warning));
        }
        self.add_comments(tx, &id, std::mem::take(&mut entry.comments), made)?;
        let closing = self.take_state(tx, &id, entry, before.as_deref())?;
        if tx.next_seq() > first {
            if self.options.dry_run {
                self.changes.note(before.as_deref(), tx.view().task(&id)?, &tx.config);
            }
            self.changed.insert(id.clone());
        }
        if let Some(given) = self.given.remove(&id) {
            let differs = given != tx.view().task(&id)?.definition;
            tx.record(&id, Event::Imported { given: differs.then_some(given) })?;
        }
        Ok(closing)
    }

    /// One that the task has already is passed over.
    fn add_comments(
        &self,
        tx: &mut Transaction<'_>,
        id: &TaskId,
        comments: Vec<Said>,
        made: Option<Time>,
    ) -> Result<()> {
        let draft = |Said { author, at, text }: Said| {
            let author =
                text::given(author).map_or("unknown".into(), |name| name.trim().trim_start_matches('@').into());
            let text = text.replace("\r\n", "\n").trim().to_owned();
            let digest = text::digest(format!("{author}\0{}\0{text}", at.map_or(0, Time::millis)));
            let source = Source { id: format!("import:{digest:.16}"), author, written_at: at };
            Draft { source: Some(source), ..Draft::new(text) }
        };
        let drafts: Vec<_> = comments.into_iter().map(draft).filter(|draft| !draft.text.is_empty()).collect();
        if drafts.is_empty() {
            return Ok(());
        }
        for event in decide_comments(tx.caller, tx.view().task(id)?, drafts)? {
            let written_at = if let Event::Commented(comment) = &event { comment.written_at } else { None };
            backdated(tx, made.and(written_at.max(made)), |tx| tx.record(id, event))?;
        }
        Ok(())
    }
}

/// What happened in another tracker keeps its time, so that reports do not count it as today's work.
fn backdated<T>(tx: &mut Transaction<'_>, at: Option<Time>, record: impl FnOnce(&mut Transaction<'_>) -> T) -> T {
    let now = tx.now;
    tx.now = at.map_or(now, |at| at.min(now));
    let recorded = record(tx);
    tx.now = now;
    recorded
}
