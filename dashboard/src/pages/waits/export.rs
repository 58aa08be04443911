//! The waits as CSV or JSON: those of open work in the page's order, then those of finished tasks by id.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use fairway_model::{Result, Subject, WaitId};
use fairway_rules::coordinator::Agenda;
use fairway_rules::waits::{Wait, waits_of};
use fairway_store::{Scope, TaskFilter};
use serde_json::Value;

use super::{Wanted, identity, title};
use crate::access::{Lens, Visit};
use crate::export::{Format, Rows};
use crate::pages::widgets::Page;

pub const COLUMNS: [&str; 17] = [
    "wait_id",
    "kind",
    "state",
    "task_id",
    "title",
    "track_id",
    "domain",
    "next_actor",
    "waiting_on",
    "delivery_status",
    "since",
    "expires_at",
    "last_wake_attempt_at",
    "blocking",
    "action",
    "reason",
    "suggested_command",
];

#[derive(Clone)]
pub struct WaitRows {
    wanted: Wanted,
    agenda: Arc<Agenda>,
    /// Those of `agenda` that are yet to be written.
    ids: VecDeque<(Subject, WaitId)>,
    /// A wait whose task finishes during the export is written once.
    listed: HashSet<(Subject, WaitId)>,
    /// The finished tasks that are yet to be read, if any are.
    finished: Option<TaskFilter>,
}

impl WaitRows {
    /// With `whole_history`, every finished task's waits follow.
    pub fn new(visit: &Visit, open: &[&Wait], whole_history: bool, wanted: Wanted) -> Self {
        let ids: VecDeque<_> = open.iter().map(|wait| identity(wait)).collect();
        let statuses = visit.picture.project.config.states.terminal.clone();
        Self {
            wanted,
            agenda: visit.picture.agenda.clone(),
            listed: ids.iter().filter(|_| whole_history).cloned().collect(),
            ids,
            finished: whole_history.then(|| TaskFilter { statuses, ..TaskFilter::default() }),
        }
    }

    fn value(&self, lens: Lens<'_>, wait: &Wait) -> Value {
        let mut row = lens.value(&Wait { last_checked_at: lens.view.now, ..wait.clone() });
        if self.wanted.table.format == Some(Format::Csv) {
            row["title"] = lens.say(title(lens, wait)).into();
        }
        row
    }

    fn read_finished(&mut self, visit: &Visit, count: usize) -> Result<Option<Vec<Value>>> {
        let Some(filter) = self.finished.take() else { return Ok(None) };
        let slice = match &self.wanted.filter.task {
            Some(id) => vec![id.clone()],
            None => {
                let records = visit.records(&TaskFilter { limit: Some(count), ..filter.clone() }, |_| true)?;
                let after = records.last().map(|task| task.id.clone());
                self.finished = (records.len() == count).then_some(TaskFilter { after, ..filter });
                records.into_iter().map(|task| task.id.clone()).collect()
            }
        };
        let subjects: Vec<_> = slice.iter().map(Subject::from).collect();
        let snapshot = visit.archive(|reader| reader.snapshot(Scope::Subjects(subjects.clone()), None))?;
        Ok(Some(visit.look_at(&snapshot, |lens| {
            let (p, waits) = (Page::new(visit, lens), subjects.iter().flat_map(|subject| waits_of(lens.view, subject)));
            let waits = waits.filter(|wait| !self.listed.contains(&identity(wait)) && lens.sees_wait(wait));
            waits.filter(|wait| self.wanted.fits(&p, wait)).map(|wait| self.value(lens, &wait)).collect()
        })))
    }
}

impl Rows for WaitRows {
    fn next(&mut self, visit: &Visit, count: usize) -> Result<Option<Vec<Value>>> {
        if self.ids.is_empty() {
            return self.read_finished(visit, count);
        }
        let ids: Vec<_> = self.ids.drain(..count.min(self.ids.len())).collect();
        let held = |(subject, id): &(_, WaitId)| self.agenda.entry(subject)?.waits.iter().find(|it| it.wait_id == *id);
        Ok(Some(ids.iter().filter_map(held).map(|wait| self.value(visit.lens(), wait)).collect()))
    }
}
