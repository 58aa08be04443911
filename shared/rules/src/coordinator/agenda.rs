//! What each subject adds to the plan and to the list of waits, kept so that a fact costs only what it touches.

use std::collections::BTreeMap;
use std::sync::Arc;

use fairway_model::{Party, Subject, Time};
use fairway_state::{Changes, Reads, View};

use super::PlanAction;
use super::findings::session_finding;
use super::of_task::add_own_actions;
use super::parked::{Unwoken, unwoken_on};
use crate::failures::{Classifier, Finding, findings_of};
use crate::sessions::{SessionRow, session_row};
use crate::waits::{Wait, WaitFilter, wait_matches, waits_of};

#[derive(Debug, Default)]
pub struct AgendaEntry {
    /// Settled ones too. Their `last_checked_at` is when the entry was made.
    pub waits: Vec<Wait>,
    /// When any of this, or how the subject stands in the plan, next changes with no new fact.
    pub changes_at: Option<Time>,
    pub(super) actions: Vec<Arc<PlanAction>>,
    /// The failures of an unfinished task that nothing has settled.
    pub(super) failures: Vec<Finding>,
    /// With what is amiss with it.
    pub(super) session: Option<Box<(SessionRow, Option<PlanAction>)>>,
    pub(super) unwoken: Vec<Unwoken>,
}

/// Cheap to clone: entries are shared.
#[derive(Debug, Clone, Default)]
pub struct Agenda(BTreeMap<Subject, Arc<AgendaEntry>>);

impl Agenda {
    /// For one answer.
    pub(super) fn of(view: View<'_>) -> Self {
        let classifier = Classifier::new(view.config);
        let entry = |subject: Subject| (subject.clone(), agenda_entry(view, &subject, &classifier).into());
        Self(view.project_each(entry).into_iter().collect())
    }

    /// Takes up a follower's `changes`. Returns what each new entry read, for the follower to watch.
    pub fn update(&mut self, view: View<'_>, changes: &Changes) -> Vec<(Subject, Reads)> {
        if changes.everything {
            self.0.clear();
        }
        let classifier = Classifier::new(view.config);
        let renew = |subject: &Subject| {
            let (entry, reads) = view.recording(|view| agenda_entry(view, subject, &classifier));
            self.0.insert(subject.clone(), AgendaEntry { changes_at: reads.deadline, ..entry }.into());
            (subject.clone(), reads)
        };
        changes.subjects.iter().filter(|subject| view.mailbox(subject).is_some()).map(renew).collect()
    }

    pub fn entry(&self, subject: &Subject) -> Option<&AgendaEntry> {
        self.0.get(subject).map(Arc::as_ref)
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&Subject, &AgendaEntry)> {
        self.0.iter().map(|(subject, entry)| (subject, entry.as_ref()))
    }

    /// The rows of [`list_waits`].
    pub fn list_waits(&self, view: View<'_>, filter: &WaitFilter) -> Vec<&Wait> {
        let rows = self.0.values().flat_map(|entry| &entry.waits).filter(|wait| filter.all || !wait.settled);
        let mut rows: Vec<_> = rows.filter(|wait| wait_matches(view, wait, filter)).collect();
        rows.sort_by_cached_key(|wait| wait.urgency());
        rows
    }
}

/// The row of a session that works on an unfinished task is among that task's actions, and not the session's.
fn agenda_entry(view: View<'_>, subject: &Subject, classifier: &Classifier<'_>) -> AgendaEntry {
    let open_task = |id| view.task(id).ok().filter(|task| !view.is_finished(task));
    let sessions_on = |id| view.sessions_attached(id).map(|(session, ..)| Subject::from(session));
    let (waits, task) = (waits_of(view, subject), subject.task_id().and_then(open_task));
    let is_open = |wait: &Wait| !wait.settled && wait_matches(view, wait, &WaitFilter::default());
    let mut rows: Vec<_> = waits.iter().filter(|wait| is_open(wait)).collect();
    if matches!(subject, Subject::Party(_)) {
        let is_attached = |id| open_task(id).is_some() && sessions_on(id).any(|session| session == *subject);
        rows.retain(|wait| !wait.task_id.as_ref().is_some_and(is_attached));
    }
    let mut rows: Vec<_> = rows.into_iter().cloned().collect();
    if let Some(task) = task {
        let of_sessions = sessions_on(task.id()).flat_map(|session| waits_of(view, &session));
        rows.extend(of_sessions.filter(|wait| wait.task_id.as_ref() == Some(task.id()) && is_open(wait)));
    }
    rows.sort_by_cached_key(Wait::urgency);
    let (mut actions, mut entry) = (rows.into_iter().map(PlanAction::from).collect(), AgendaEntry::default());
    if let Some(task) = task {
        add_own_actions(view, task, &mut actions);
        entry.failures = findings_of(view, task, classifier);

        entry.failures.retain(|found| found.settled_by.is_none());
    }
    if let Subject::Party(Party::Session(id)) = subject {
        let finding = |row: &SessionRow| row.ended_at.is_none().then(|| session_finding(view, row)).flatten();
        entry.session =
            session_row(view, id).map(|row| (finding(&row), row)).map(|(finding, row)| (row, finding).into());
    }
    entry.unwoken = unwoken_on(view, subject);
    AgendaEntry { actions: actions.into_iter().map(Arc::new).collect(), waits, ..entry }
}
