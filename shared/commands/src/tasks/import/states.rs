//! Takes statuses from a backlog. A task that arrives finished is history; a stored one passes its gates to close.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use fairway_append::{Record, Transaction, Writer};
use fairway_host::{Purpose, refs_stamp};
use fairway_model::git::{Content, Revision, Sighting};
use fairway_model::tasks::{Definition, ImportedState, Transition};
use fairway_model::{Event, Result, Status, Subject, TaskId, facts_of};
use fairway_rules::decisions::status::refuse_empty_on_its_word;
use fairway_rules::gates::refuse_unmet_gates;
use fairway_rules::wakes::news_of;
use fairway_state::Task;
use fairway_store::Scope;

use super::{Import, ImportOptions, backdated};
use crate::tasks::backlog::Entry;
use crate::tasks::looking::look_at;
use crate::tasks::{BacklogFormat, record_sighting};

/// Few, because judging a task walks past each of its ancestors that is loaded.
const CLOSED_AT_ONCE: usize = 128;

pub(super) struct States {
    are_taken: bool,
    /// The tasks that the file finishes.
    finishing: HashSet<TaskId>,
    /// What git shows of the stored ones that have a branch or a commit.
    sightings: HashMap<TaskId, Sighting>,
}

/// A stored task that the file closes.
pub(super) struct Closing {
    place: String,
    /// As it was defined before the import.
    before: Arc<Definition>,
    after: Arc<Definition>,
    state: ImportedState,
}

impl States {
    pub fn of(writer: &mut Writer, entries: &[Entry], format: BacklogFormat, options: &ImportOptions) -> Result<Self> {
        let (config, caller, is_theirs) = (writer.config(), writer.caller.clone(), format != BacklogFormat::Fairway);
        let are_taken = is_theirs || options.state_once;
        let mut states = Self { are_taken, finishing: HashSet::new(), sightings: HashMap::new() };
        let finishes = |entry: &&Entry| {
            let status = entry.status.as_ref().and_then(|typed| config.states.named(typed).ok());
            are_taken && status.is_some_and(|status| config.states.is_terminal(&status))
        };
        let entries: Vec<_> =
            entries.iter().filter(finishes).filter_map(|entry| Some((entry.id.as_ref()?, entry))).collect();
        if entries.is_empty() {
            return Ok(states);
        }
        let (open, in_git) = (writer.snapshot(Scope::Open, None)?, refs_stamp(&writer.project).is_some());
        for (id, entry) in entries {
            let stored = open.view().find_task(id);
            if stored.is_some_and(|task| keeps_its_state(task, is_theirs)) {
                continue;
            }
            states.finishing.insert(id.clone());
            let says_where = entry.branch.is_some() || entry.commit_sha.is_some();
            // What an agent closes with no changes needs a review, and only git shows that it has none.
            let needs_a_look = |task: &&Task| says_where || task.sighting().is_some() || caller.is_an_agent();
            if let Some(task) = stored.filter(|task| in_git && needs_a_look(task)) {
                let mut task = task.clone();
                task.record.branch = entry.branch.clone().or(task.record.branch);
                let revision = Revision { commit: entry.commit_sha.clone(), ..Revision::default() };
                let seen = look_at(writer, &caller, &task, &revision, Purpose::Judging);
                states.sightings.insert(id.clone(), seen.map_err(|error| error.at(entry.place()))?.sighting);
            }
        }
        Ok(states)
    }

    pub fn finishes(&self, id: &TaskId) -> bool {
        self.finishing.contains(id)
    }
}

/// Our own format gives a state once. Another tracker's is followed until someone moves the task here.
fn keeps_its_state(task: &Task, is_theirs: bool) -> bool {
    let is_import = |event: &Event| matches!(event, Event::StateImported(_));
    let events = || task.facts.iter().map(|fact| &fact.event);
    match is_theirs {
        false => task.started || events().any(is_import),
        true => {
            task.completed_at.is_some()
                || events().any(|event| matches!(event, Event::Claimed(_) | Event::Routed(_)))
                || events().rev().take_while(|event| !is_import(event)).any(|it| matches!(it, Event::StatusChanged(_)))
        }
    }
}

impl Import<'_> {
    pub(super) fn take_state(
        &mut self,
        tx: &mut Transaction<'_>,
        id: &TaskId,
        entry: Entry,
        before: Option<&Task>,
    ) -> Result<Option<Closing>> {
        if !self.states.are_taken {
            return Ok(None);
        }
        let (config, place) = (tx.config.clone(), entry.place());
        let task = tx.view().task(id)?;
        let status = entry.status.map(|typed| config.states.named(&typed)).transpose()?.unwrap_or(task.status.clone());
        let owner = entry.owner.map(|typed| config.spelled(typed));
        let commit_sha = entry.commit_sha.map(|typed| Content::typed(&typed).map(|it| it.commit)).transpose()?;
        let says_nothing = status == task.status
            && owner.as_ref().is_none_or(|owner| *owner == task.owner)
            && entry.branch.is_none()
            && commit_sha.is_none();
        // Another tracker's task always gets a state, by which it is known later from one that was added here.
        if says_nothing && (before.is_some() || !self.is_theirs()) {
            return Ok(None);
        }
        if keeps_its_state(task, self.is_theirs()) {
            if self.is_theirs() && facts_of!(task, StateImported).next_back().is_none_or(|last| last.status != status) {
                let case = format!("{id} ({} here, {status} there)", task.status);
                self.remarks.note("statuses left as they are, because the task has moved on here", case);
            }
            return Ok(None);
        }
        let finished_at = entry.completed_at.map(|at| if self.is_theirs() { at.min(tx.now) } else { at });
        let completed_at = config.states.is_terminal(&status).then(|| finished_at.unwrap_or(tx.now));
        let (from_status, created_at) = (task.status.clone(), task.created_at);
        let state = ImportedState { status: status.clone(), owner, branch: entry.branch, completed_at, commit_sha };
        if let Some(before) = before.filter(|_| config.states.closes(&status)) {
            return Ok(Some(Closing {
                place,
                before: before.definition.clone(),
                after: task.definition.clone(),
                state,
            }));
        }
        if let Some(reason) = entry.reason.filter(|_| status.is(Status::BLOCKED)) {
            let blocking = Transition { reason: Some(reason), ..Transition::plain(from_status, status.clone()) };
            tx.record(id, Event::StatusChanged(blocking.into()))?;
        }
        let at = completed_at.filter(|_| self.is_theirs() && before.is_none()).map(|at| at.max(created_at));
        backdated(tx, at, |tx| tx.record(id, Event::StateImported(state.into())))?;
        if self.is_theirs() && completed_at.is_none() && !status.is(Status::TODO) {
            self.point_out(tx, id, &status)?;
        }
        Ok(None)
    }

    /// Whoever imports is told of the work that no agent will be handed, so a person is not woken for each task.
    fn point_out(&mut self, tx: &mut Transaction<'_>, id: &TaskId, status: &Status) -> Result<()> {
        let what = match status.is(Status::BLOCKED) {
            true => "blocked, until `fairway set-status ID todo`",
            false => {
                "under way, and held by nobody until `fairway claim ID --take-over` or `fairway set-status ID todo`"
            }
        };
        self.remarks.note(what, id);
        let keys: Vec<_> = news_of(tx.view(), &id.into()).into_iter().map(|news| news.key).collect();
        tx.record_all(id, (!keys.is_empty()).then_some(Event::Silenced { keys }))
    }

    /// Each comes after those that hold it.
    pub(super) fn close_all(&mut self, tx: &mut Transaction<'_>, closings: Vec<Closing>) -> Result<()> {
        let parent_of = |closing: &Closing| {
            closing.after.held_parent().filter(|&parent| closing.before.held_parent() == Some(parent)).cloned()
        };
        let parents: HashSet<_> = closings.iter().filter_map(parent_of).collect();
        let mut closings = closings.into_iter().peekable();
        while closings.peek().is_some() {
            let batch: Vec<_> = closings.by_ref().take(CLOSED_AT_ONCE).collect();
            load_gates(tx, &batch, &parents)?;
            self.close(tx, batch)?;
            tx.release_memory()?;
        }
        Ok(())
    }

    fn close(&mut self, tx: &mut Transaction<'_>, closings: Vec<Closing>) -> Result<()> {
        for Closing { place, before, state, .. } in closings {
            let id = &before.id;
            if let Some(sighting) = self.states.sightings.get(id) {
                record_sighting(tx, id, sighting)?;
            }
            let task = tx.task(id)?;
            // By its old definition too, or else one file could drop a review and close the task without it.
            let mut as_it_was = (*task).clone();
            as_it_was.record.definition = before.clone();
            let judged = [&as_it_was, &task].into_iter().try_for_each(|it| {
                refuse_unmet_gates(tx.view(), it, &state.status)?;
                refuse_empty_on_its_word(tx.view(), tx.caller, it)
            });
            match judged {
                Err(error) if self.is_theirs() => self.remarks.note("closed there, and left open here", error.message),
                Err(error) => return Err(error.at(place)),
                Ok(()) => {
                    tx.record(id, Event::StateImported(state.into()))?;
                    self.changed.insert(id.clone());
                    if self.options.dry_run {
                        self.changes.note(Some(&task), tx.view().task(id)?, &tx.config);
                    }
                }
            }
        }
        Ok(())
    }
}

/// What `parents` inherit, their children do too, and are judged by first. So a deep line of them is read only once.
fn load_gates(tx: &mut Transaction<'_>, closings: &[Closing], parents: &HashSet<TaskId>) -> Result<()> {
    let definitions = || closings.iter().flat_map(|closing| [&*closing.before, &*closing.after]);
    let ids: Vec<_> = definitions().flat_map(|task| task.parent_id.iter().chain([&task.id])).collect();
    tx.load_subjects(&Vec::from_iter(ids.iter().copied().map(Subject::from)))?;
    let loaded = tx.world.tasks.values().flat_map(|task| &task.dependencies);
    let awaited: Vec<_> = loaded.chain(definitions().flat_map(|task| &task.dependencies)).cloned().collect();
    tx.load_statuses(&awaited)?;
    tx.reader.load_open_children(tx.world, closings.iter().map(|closing| &closing.after.id))?;
    let is_moved = |closing: &Closing| closing.before.parent_id != closing.after.parent_id;
    let lowest = closings.iter().filter(|closing| !parents.contains(&closing.after.id) || is_moved(closing));
    tx.reader.load_holds(tx.world, lowest.flat_map(|closing| [&*closing.before, &*closing.after]))
}
