//! Gathers every kind of wait into rows, and lists them.

use super::{Action, Mailbox, Wait, WaitKind, WaitState};
use crate::memory::Track;
use crate::tasks::Task;
use crate::wakes::NewsKind;
use crate::{Caller, Party, Subject, TaskId, Time, TrackId, View, facts_of};

#[derive(Debug, Clone, Default)]
pub struct WaitFilter {
    pub task: Option<TaskId>,
    pub track: Option<TrackId>,
    pub kind: Option<WaitKind>,
    pub state: Option<WaitState>,
    /// Only stale and failed ones.
    pub stale: bool,
    /// Settled ones too.
    pub all: bool,
}

impl Wait {
    /// Most urgent first, then oldest first.
    pub fn urgency(&self) -> impl Ord + use<> {
        (self.settled, self.state, self.kind, self.since, self.wait_id.clone())
    }
}

impl View<'_> {
    /// Every row of one subject, settled ones too.
    pub fn waits_of(&self, subject: &Subject) -> Vec<Wait> {
        let Some(mailbox) = self.world.mailbox(subject) else { return Vec::new() };
        let task = subject.task_id().and_then(|id| self.task(id).ok());
        let mut rows = match subject {
            Subject::Task(_) => task.map(|task| self.task_rows(task)).unwrap_or_default(),
            Subject::Track(id) => self.memory_row(&self.world.tracks[id]).into_iter().collect(),
            Subject::Party(party) => self.session_wait(party, &self.world.parties[party]).into_iter().collect(),
            Subject::Project => Vec::new(),
        };
        rows.extend(mailbox.added.iter().map(|added| self.added_row(subject, task, mailbox, added)));
        let track = task.filter(|_| !rows.is_empty()).and_then(|task| self.tracks_of(task).into_iter().next());
        for row in &mut rows {
            row.track_id = row.track_id.take().or(track.clone());
            self.complete(row, mailbox);
        }
        rows
    }

    fn task_rows(&self, task: &Task) -> Vec<Wait> {
        let reviews = self.review_waits(task).into_iter().map(|review| self.review_row(task, review));
        let handbacks = facts_of!(task, Handback).map(|handback| self.handback_row(task, &handback));
        let mut seen = std::collections::HashSet::new();
        let newest_runs = task.monitors.iter().rev().filter(|run| seen.insert(&run.monitor.monitor_id));
        let monitors = newest_runs.map(|run| self.monitor_row(task, run));
        reviews.chain(self.approved_row(task)).chain(handbacks).chain(self.window_row(task)).chain(monitors).collect()
    }

    /// Adds what is the same for every kind: who would be woken where, and what was done about it.
    fn complete(&self, row: &mut Wait, mailbox: &Mailbox) {
        row.last_checked_at = self.now;
        row.last_wake_attempt_at = mailbox.last_wake(&row.wait_id).map(|stamp| stamp.at);
        let keys: Vec<_> = row.keys_to_acknowledge().collect();
        let acknowledged = keys
            .iter()
            .map(|key| mailbox.acknowledged(key))
            .collect::<Option<Vec<_>>>()
            .and_then(|stamps| stamps.into_iter().max());
        row.dedupe_signature = (!keys.is_empty()).then(|| self.signature(row, &row.recipient, keys));
        if let Some(stamp) = acknowledged.filter(|_| !row.settled) {
            // Saying "I know" gives no review and closes no task, so those rows stay in sight.
            row.settled = !matches!(row.kind, WaitKind::Review | WaitKind::ReviewComplete | WaitKind::LiveWindow);
            (row.state, row.acknowledged_at) = (WaitState::Acknowledged, Some(stamp.at));
            row.suggested_command.take_if(|_| row.settled);
        }
        if let Some(reach) = self.reach_for(row, &row.recipient) {
            (row.wake_target_provider, row.wake_target_id) = (Some(reach.address.provider), Some(reach.address.target));
        }
    }

    fn window_row(&self, task: &Task) -> Option<Wait> {
        let (id, window) = (task.id(), self.live_window(task)?);
        let next_actor = Party::Role(window.next_actor.clone());
        let mut row =
            Wait::new(format!("live:{id}"), WaitKind::LiveWindow, id.into(), next_actor.clone(), window.fact.at);
        (row.waiting_actor, row.waiting_on, row.wake_when) =
            (task.owner.to_string(), window.next_actor.to_string(), "live_window_deadline_missed");
        row.expire(window.deadline, "live_window");
        row.outcome = Some(window.phase.as_str());
        if !window.missed {
            row.announce(NewsKind::Settled, format_args!("phase {}", window.fact.seq));
        }
        let command = Some(format!("fairway live-window control-room --task {id}"));
        if !window.open || self.is_finished(task) {
            row.settle(WaitState::Cancelled, format!("the window is closed, in phase {}", window.phase));
        } else if window.missed {
            (row.state, row.since) = (WaitState::Stale, window.deadline.unwrap_or(row.since));
            row.advise(Action::HandleMissedDeadline, format!("phase {} missed its deadline", window.phase), command);
            row.fire(NewsKind::Stale, format_args!("missed {}", window.fact.seq), next_actor);
        } else {
            let hold = window.holds.first().map(|hold| format!(", and execution is on hold: {hold}"));
            let reason = format!("phase {} waits for {}{}", window.phase, window.next_actor, hold.unwrap_or_default());
            row.advise(Action::AdvanceLiveWindow, reason, command);
        }
        Some(row)
    }

    fn memory_row(&self, track: &Track) -> Option<Wait> {
        let (id, refreshed) = (&track.id, track.refreshed.filter(|_| track.is_active())?);
        let mut row =
            Wait::new(format!("memory:{id}"), WaitKind::TrackMemory, id.into(), Party::coordinator(), refreshed.at);
        (row.track_id, row.waiting_on, row.wake_when) = (Some(id.clone()), "a refresh".into(), "track_memory_stale");
        row.expire(self.memory_stale_at(refreshed.at), "memory_stale_after");
        if let Some(since) = row.expires_at.filter(|&at| at <= self.now) {
            (row.state, row.since) = (WaitState::Stale, since);
            let refresh = format!("fairway memory update --track {id} --from-checkpoints");
            row.advise(
                Action::RefreshMemory,
                format!("the memory of {id} was last refreshed at {}", refreshed.at),
                Some(refresh),
            );
            row.fire(NewsKind::Stale, format_args!("stale {}", refreshed.seq), Party::coordinator());
        } else {
            row.settle(WaitState::Pending, "the memory is fresh");
        }
        Some(row)
    }

    pub fn wait_matches(&self, wait: &Wait, filter: &WaitFilter) -> bool {
        let task = wait.task_id.as_ref().and_then(|id| self.task(id).ok());
        let in_track = |track| {
            wait.track_id.as_ref() == Some(track) || task.is_some_and(|task| self.tracks_of(task).contains(track))
        };
        let old_news =
            filter.task.is_none() && task.is_some_and(|task| self.is_finished(task) && !task.has_loose_ends());
        (filter.all || !wait.settled && !old_news)
            && (!filter.stale || wait.is_stuck())
            && filter.task.as_ref().is_none_or(|id| wait.task_id.as_ref() == Some(id))
            && filter.kind.is_none_or(|kind| kind == wait.kind)
            && filter.state.is_none_or(|state| state == wait.state)
            && filter.track.as_ref().is_none_or(in_track)
    }

    /// Most urgent first.
    pub fn list_waits(&self, filter: &WaitFilter) -> Vec<Wait> {
        let rows = self.world.subjects().flat_map(|subject| self.waits_of(&subject));
        let mut rows: Vec<_> = rows.filter(|wait| self.wait_matches(wait, filter)).collect();
        rows.sort_by_cached_key(Wait::urgency);
        rows
    }

    /// The ids of the rows on which it is the caller's turn, whether or not it has had their news.
    pub fn turns_of(&self, caller: &Caller) -> Vec<String> {
        let party = caller.party();
        let is_callers =
            |name: &str| name == party.name() || caller.role.as_ref().is_some_and(|role| role.as_str() == name);
        // A review that nobody has asked for, or a condition that does not hold yet, is nobody's turn.
        let is_due = |wait: &Wait| wait.state != WaitState::Pending || wait.action == Action::AwaitReview;
        let rows = self.list_waits(&WaitFilter::default()).into_iter();
        rows.filter(|wait| is_due(wait) && is_callers(&wait.next_actor)).map(|wait| wait.wait_id).collect()
    }

    /// When a subject's rows next change with no new fact.
    pub fn next_deadline(&self, subject: &Subject) -> Option<Time> {
        self.next_change(&self.waits_of(subject))
    }

    /// Like [`View::next_deadline`], for rows that are at hand.
    pub fn next_change(&self, rows: &[Wait]) -> Option<Time> {
        rows.iter().flat_map(|row| [row.expires_at, row.recheck_at]).flatten().filter(|&time| time > self.now).min()
    }
}

impl Wait {
    /// The keys of its news for whoever waits. A request to a reviewer, or a question, is settled only by its answer.
    pub(crate) fn keys_to_acknowledge(&self) -> impl Iterator<Item = &str> {
        let causes = self
            .causes
            .iter()
            .filter(|cause| !matches!(cause.kind, NewsKind::ReviewRequested | NewsKind::Question | NewsKind::Settled));
        causes.map(|cause| cause.key.as_str())
    }
}
