//! Gathers every kind of wait into rows, and lists them.

use fairway_model::Status;
use fairway_model::live::Phase;
use fairway_model::wakes::NewsKind;
use fairway_model::{
    Caller, NewsKey, NextStep, Occasion, Party, Subject, TaskId, Time, TrackId, WaitId, facts_of, text,
};
use fairway_state::{Mailbox, Task, Track, View};

use super::budgets::budget_row;
use super::closeout::closeout_row;
use super::monitors::monitor_row;
use super::pull_request::pull_request_rows;
use super::review_news::review_row;
use super::sessions::{abandoned_row, session_wait};
use super::stalls::stall_row;
use super::{Action, Turn, Wait, WaitKind, WaitState, added_row, handback_row, review_waits};
use crate::budget::{day_budget, task_budget};
use crate::live::live_window;
use crate::liveness::memory_stale_at;
use crate::reach::{Reach, reach_of};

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

/// Every row of one subject, settled ones too.
pub fn waits_of(view: View<'_>, subject: &Subject) -> Vec<Wait> {
    let Some(mailbox) = view.mailbox(subject) else { return Vec::new() };
    let task = subject.task_id().and_then(|id| view.task(id).ok());
    let mut rows = match subject {
        Subject::Task(_) => task.map(|task| task_rows(view, task)).unwrap_or_default(),
        Subject::Track(id) => view.track(id).and_then(|track| memory_row(view, track)).into_iter().collect(),
        Subject::Party(party) => {
            view.presence(party).and_then(|presence| session_wait(view, party, presence)).into_iter().collect()
        }
        Subject::Project => day_budget(view).and_then(budget_row).into_iter().collect(),
    };
    rows.extend(mailbox.added.iter().map(|added| added_row(view, subject, task, mailbox, added)));
    let track = task.filter(|_| !rows.is_empty()).and_then(|task| view.tracks_of(task).into_iter().next());
    for row in &mut rows {
        row.track_id = row.track_id.take().or(track.clone());
        complete(view, row, mailbox);
    }
    rows
}

fn task_rows(view: View<'_>, task: &Task) -> Vec<Wait> {
    let reviews = review_waits(view, task).into_iter().map(|review| review_row(view, task, review));
    let handbacks = facts_of!(task, Handback).map(|handback| handback_row(view, task, &handback));
    let mut seen = std::collections::HashSet::new();
    let newest_runs = task.monitors.iter().rev().filter(|run| seen.insert(&run.monitor.monitor_id));
    let monitors = newest_runs.map(|run| monitor_row(view, task, run));
    reviews
        .chain(closeout_row(view, task))
        .chain(pull_request_rows(view, task))
        .chain(handbacks)
        .chain(window_row(view, task))
        .chain(monitors)
        .chain(abandoned_row(view, task))
        .chain(stall_row(view, task))
        .chain(task_budget(view, task).and_then(budget_row))
        .collect()
}

/// Adds what is the same for every kind: who would be woken where, and what was done about it.
fn complete(view: View<'_>, row: &mut Wait, mailbox: &Mailbox) {
    row.last_checked_at = view.now;
    row.last_wake_attempt_at = mailbox.last_wake(&row.wait_id).map(|stamp| stamp.at);
    let acknowledged = row
        .keys_to_acknowledge()
        .map(|key| mailbox.acknowledged(key))
        .collect::<Option<Vec<_>>>()
        .and_then(|stamps| stamps.into_iter().max());
    row.born = Some(birth_of(view, row));
    if let Some(stamp) = acknowledged.filter(|_| !row.settled) {
        // Saying "I know" gives no review and closes no task, so those rows stay in sight.
        row.settled = !matches!(
            row.kind,
            WaitKind::Review
                | WaitKind::ReviewComplete
                | WaitKind::Landed
                | WaitKind::PullRequest
                | WaitKind::LiveWindow
        );
        (row.state, row.acknowledged_at) = (WaitState::Acknowledged, Some(stamp.at));
        row.suggested_command.take_if(|_| row.settled);
    }
    row.woken_at = reach_for(view, row, &row.recipient).map(|reach| reach.address);
}

fn window_row(view: View<'_>, task: &Task) -> Option<Wait> {
    let (id, window) = (task.id(), live_window(view, task)?);
    let next_actor = Party::Role(window.next_actor.clone());
    let mut row =
        Wait::new(WaitId::LiveWindow(id.clone()), WaitKind::LiveWindow, id.into(), next_actor.clone(), window.fact.at);
    (row.waiting_actor, row.waiting_on, row.wake_when) =
        (Party::Role(task.owner.clone()), window.next_actor.to_string(), "live_window_deadline_missed");
    row.expire(window.deadline, "live_window");
    row.outcome = Some(window.phase.as_str());
    if !window.missed {
        row.announce(NewsKind::Settled, Occasion::Phase { fact: window.fact.seq });
    }
    let command = Some(NextStep::ControlRoom(id.clone()));
    if window.phase == Phase::Blocked && !view.is_finished(task) && !task.status.is(Status::BLOCKED) {
        let hold = window.holds.first().map(|hold| format!(": {hold}")).unwrap_or_default();
        (row.state, row.wake_when) = (WaitState::Ready, "the live window is blocked");
        row.advise(
            Action::ResolveBlocker,
            format!("its live window is blocked{hold}"),
            window.suggested_command.or(command),
        );
        row.fire(NewsKind::Ready, Occasion::CameTrue { fact: window.fact.seq }, next_actor);
    } else if !window.open || view.is_finished(task) {
        row.settle(WaitState::Cancelled, format!("the window is closed, in phase {}", window.phase));
    } else if window.missed {
        (row.state, row.since) = (WaitState::Stale, window.deadline.unwrap_or(row.since));
        row.advise(Action::HandleMissedDeadline, format!("phase {} missed its deadline", window.phase), command);
        row.fire(NewsKind::Stale, Occasion::Missed { fact: window.fact.seq }, next_actor);
    } else {
        let hold = window.holds.first().map(|hold| format!(", and execution is on hold: {hold}"));
        let reason = format!("phase {} waits for {}{}", window.phase, window.next_actor, hold.unwrap_or_default());
        row.advise(Action::AdvanceLiveWindow, reason, command);
    }
    Some(row)
}

fn memory_row(view: View<'_>, track: &Track) -> Option<Wait> {
    let (id, refreshed) = (&track.id, track.refreshed.filter(|_| track.is_active())?);
    let mut row =
        Wait::new(WaitId::Memory(id.clone()), WaitKind::TrackMemory, id.into(), Party::coordinator(), refreshed.at);
    (row.track_id, row.waiting_on, row.wake_when) = (Some(id.clone()), "a refresh".into(), "track_memory_stale");
    row.expire(memory_stale_at(view, refreshed.at), "memory_stale_after");
    if let Some(since) = row.expires_at.filter(|&at| view.has_passed(at)) {
        (row.state, row.since) = (WaitState::Stale, since);
        let refresh = NextStep::RefreshMemory(id.clone());
        row.advise(
            Action::RefreshMemory,
            format!("the memory of {id} was last refreshed at {}", refreshed.at),
            Some(refresh),
        );
        row.fire(NewsKind::Stale, Occasion::Stale { fact: refreshed.seq }, Party::coordinator());
    } else {
        row.settle(WaitState::Pending, "the memory is fresh");
    }
    Some(row)
}

pub fn wait_matches(view: View<'_>, wait: &Wait, filter: &WaitFilter) -> bool {
    let task = wait.task_id.as_ref().and_then(|id| view.task(id).ok());
    let in_track =
        |track| wait.track_id.as_ref() == Some(track) || task.is_some_and(|task| view.tracks_of(task).contains(track));
    let old_news = filter.task.is_none() && task.is_some_and(|task| view.is_finished(task) && !task.has_loose_ends());
    (filter.all || !wait.settled && !old_news)
        && (!filter.stale || wait.is_stuck())
        && filter.task.as_ref().is_none_or(|id| wait.task_id.as_ref() == Some(id))
        && filter.kind.is_none_or(|kind| kind == wait.kind)
        && filter.state.is_none_or(|state| state == wait.state)
        && filter.track.as_ref().is_none_or(in_track)
}

/// Most urgent first.
pub fn list_waits(view: View<'_>, filter: &WaitFilter) -> Vec<Wait> {
    let listed = |subject| {
        let mut rows = waits_of(view, &subject);
        rows.retain(|wait| wait_matches(view, wait, filter));
        rows
    };
    let mut rows: Vec<_> = view.project_each(listed).into_iter().flatten().collect();
    rows.sort_by_cached_key(Wait::urgency);
    rows
}

/// The ids of the rows on which it is the caller's turn, whether or not it has had their news.
pub fn turns_of(view: View<'_>, caller: &Caller) -> Vec<WaitId> {
    let party = caller.party();
    let is_callers = |turn: &Turn| turn.is(&party) || caller.role.as_ref().is_some_and(|role| turn.is_role(role));
    // A review that nobody has asked for, or a condition that does not hold yet, is nobody's turn.
    let is_due = |wait: &Wait| wait.state != WaitState::Pending || wait.action == Action::AwaitReview;
    let rows = list_waits(view, &WaitFilter::default()).into_iter();
    rows.filter(|wait| is_due(wait) && is_callers(&wait.next_actor)).map(|wait| wait.wait_id).collect()
}

impl Wait {
    /// The keys of its news for whoever waits. A request to a reviewer, or news for a person, is settled only by its answer.
    pub fn keys_to_acknowledge(&self) -> impl Iterator<Item = &NewsKey> {
        let causes = self.causes.iter().filter(|cause| {
            let needs_an_answer = cause.kind.is_for_a_person() && cause.kind != NewsKind::Stalled;
            !matches!(cause.kind, NewsKind::ReviewRequested | NewsKind::Settled) && !needs_an_answer
        });
        causes.map(|cause| &cause.key)
    }

    /// The id of a wake that would carry those keys to its recipient.
    pub fn dedupe_signature(&self) -> Option<String> {
        self.keys_to_acknowledge().next()?;
        Some(sign(self.born?, &self.recipient, self.keys_to_acknowledge()))
    }
}

/// Where news of `wait` reaches `party`.
pub fn reach_for(view: View<'_>, wait: &Wait, party: &Party) -> Option<Reach> {
    match wait.address.as_ref().filter(|_| *party == wait.recipient) {
        Some(address) => Some(Reach { address: address.clone(), stand_in: false }),
        None => reach_of(view, party, wait.task_id.as_ref().and_then(|id| view.task(id).ok())),
    }
}

/// The id of a wake. The time keeps it apart from the wakes of other projects, whose keys can be the same.
pub fn signature_of<'k>(
    view: View<'_>,
    wait: &Wait,
    recipient: &Party,
    keys: impl IntoIterator<Item = &'k NewsKey>,
) -> String {
    sign(birth_of(view, wait), recipient, keys)
}

fn birth_of(view: View<'_>, wait: &Wait) -> Time {
    wait.subject.task_id().and_then(|id| view.find_task(id)).map_or(wait.created_at, |task| task.created_at)
}

fn sign<'k>(born: Time, recipient: &Party, keys: impl IntoIterator<Item = &'k NewsKey>) -> String {
    let mut keys: Vec<_> = keys.into_iter().map(NewsKey::to_string).collect();
    keys.sort_unstable();
    let mut digest = text::digest(format!("{}\n{recipient}\n{}", born.millis(), keys.join("\n")));
    digest.truncate(32);
    digest
}
