//! What each subject adds to the plan and to the list of waits, kept so that a fact costs only what it touches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fairway_model::{Party, Subject, Time};
use fairway_state::{Changes, View};

use super::PlanAction;
use super::action::add_own_actions;
use super::findings::finding_deadlines;
use crate::failures::{Classifier, Finding, findings_of};
use crate::waits::{Wait, WaitFilter, next_change, wait_matches, waits_of};

#[derive(Debug, Default)]
pub struct AgendaEntry {
    /// Settled ones too. Their `last_checked_at` is when the entry was made.
    pub waits: Vec<Wait>,
    /// When any of this, or how the subject stands in the plan, next changes with no new fact.
    pub changes_at: Option<Time>,
    pub(super) actions: Vec<Arc<PlanAction>>,
    /// The failures of an unfinished task that nothing has settled.
    pub(super) failures: Vec<Finding>,
    /// The other subjects that it was made from, beyond those for which a follower reports it anyway.
    sources: Vec<Subject>,
}

/// Cheap to clone: entries are shared.
#[derive(Debug, Clone, Default)]
pub struct Agenda(BTreeMap<Subject, Arc<AgendaEntry>>);

impl Agenda {
    /// For one answer. It knows no deadlines and no sources, so it cannot be updated.
    pub(super) fn of(view: View<'_>) -> Self {
        let classifier = Classifier::new(view.config);
        let entry = |subject: Subject| (subject.clone(), agenda_entry(view, &subject, &classifier).into());
        Self(view.project_each(entry).into_iter().collect())
    }

    /// Takes up a follower's `changes`. Returns the subjects that were projected again: have the follower revisit each
    /// at its time.
    pub fn update(&mut self, view: View<'_>, changes: &Changes) -> Vec<(Subject, Option<Time>)> {
        let (world, changed) = (view.world, &changes.subjects);
        let mut outdated: BTreeSet<_> =
            changed.iter().filter(|&subject| world.mailbox(subject).is_some()).cloned().collect();
        if changes.everything {
            self.0.clear();
        }
        if changes.everything || changed.contains(&Subject::Project) {
            outdated.insert(Subject::Project);
        }
        let dependent = self.0.iter().filter(|(_, entry)| entry.sources.iter().any(|source| changed.contains(source)));
        outdated.extend(dependent.map(|(subject, _)| subject.clone()));
        // A follower reads in the subjects that others refer to, and does not report them.
        if self.0.len() <= world.tasks.len() + world.tracks.len() + world.parties.len() {
            outdated.extend(world.subjects().filter(|subject| !self.0.contains_key(subject)));
        }
        let classifier = Classifier::new(view.config);
        let renew = |subject: Subject| {
            let mut entry = agenda_entry(view, &subject, &classifier);
            let deadlines = finding_deadlines(view, &subject).into_iter().filter(|&time| time > view.now);
            let changes_at = deadlines.chain(next_change(view, &entry.waits)).min();
            entry.changes_at = changes_at;
            entry.sources.extend(agenda_sources(view, &subject, &entry.waits));
            self.0.insert(subject.clone(), entry.into());
            (subject, changes_at)
        };
        outdated.into_iter().map(renew).collect()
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
        let follow_ups = entry.failures.iter().filter_map(|found| task.conventional_follow_up(found.failure_class));
        entry.sources.extend(follow_ups.map(Subject::Task));
        entry.failures.retain(|found| found.settled_by.is_none());
    }
    AgendaEntry { actions: actions.into_iter().map(Arc::new).collect(), waits, ..entry }
}

fn agenda_sources(view: View<'_>, subject: &Subject, waits: &[Wait]) -> Vec<Subject> {
    let sessions = waits.iter().map(|wait| &wait.recipient).filter(|party| matches!(party, Party::Session(_)));
    let mut sources: Vec<_> = sessions.cloned().map(Subject::Party).collect();
    if let Some(task) = subject.task_id().and_then(|id| view.task(id).ok()) {
        sources.extend(task.author_session.iter().map(Subject::from));
        sources.extend(view.sessions_attached(task.id()).map(|(session, ..)| Subject::from(session)));
        sources.extend(task.remedies().map(Subject::Task));
    }
    if let Subject::Party(party) = subject {
        sources.extend(view.world.parties[party].tasks().map(Subject::from));
    }
    sources
}
