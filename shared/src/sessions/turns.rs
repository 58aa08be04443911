//! An agent's life as its hooks report it: it starts, its turns end, and it exits.

use std::cmp::Reverse;

use super::{Agent, Focus, Pane, SessionEdit, SessionEnd, SessionRow, SessionStatus, Thread};
use crate::memory::DEFAULT_BUDGET;
use crate::store::Lease;
use crate::tasks::Task;
use crate::waits::{Wait, WaitKind, WaitState};
use crate::{Party, Reader, Result, Role, Scope, Seq, SessionId, Span, Status, TrackId, View, Writer, text};

/// Claude Code ignores a hook that brings it back more often than this with no tool call in between.
pub const WAKES_IN_A_ROW: u32 = 8;
const TRACKS_IN_A_BRIEFING: usize = 3;

/// An agent's process and thread, as one of its hooks sees them.
#[derive(Debug, Clone)]
pub struct Attendance {
    pub session: SessionId,
    pub thread: Thread,
    pub pid: Option<u32>,
}

impl View<'_> {
    /// Whether `party` has news that it was not told, or is held up by something that will bring some.
    pub fn is_kept_waiting(&self, party: &Party, role: Option<&Role>) -> bool {
        let registered = self.role_of(party, None);
        let role = role.or(registered.as_ref());
        let is_me = |other: &Party| {
            let ended = self.world.parties.get(other).is_some_and(|presence| presence.ended.is_some());
            other == party
                || (ended || matches!(other, Party::Role(_)))
                    && role.is_some()
                    && self.role_of(other, None).as_ref() == role
        };
        let holds_me_up = |wait: &Wait| {
            let task = wait.task_id.as_ref().and_then(|id| self.task(id).ok());
            let mine = is_me(&wait.recipient) || task.is_some_and(|task| is_me(&task.author_party()));
            let open = !wait.settled && (wait.state == WaitState::Pending || wait.is_stuck());
            let round = task.zip(wait.domain.as_ref()).and_then(|(task, domain)| task.rounds.get(domain));
            open && match wait.kind {
                WaitKind::Review => mine && round.is_some_and(|round| round.clock().is_some()),
                WaitKind::Generic | WaitKind::Monitor => is_me(&wait.recipient),
                // These are someone's turn to act, or always pending, so there is no answer to wait for.
                WaitKind::CompletionHandback
                | WaitKind::LiveWindow
                | WaitKind::ReviewComplete
                | WaitKind::ProviderSession
                | WaitKind::TrackMemory
                | WaitKind::Task => false,
            }
        };
        self.world.subjects().any(|subject| {
            let rows = self.waits_of(&subject);
            let told = |key| self.world.mailbox(&subject).is_some_and(|mailbox| mailbox.was_told(party, key));
            rows.iter().any(holds_me_up)
                || (self.news_among(&subject, rows).iter())
                    .any(|news| self.concerns(news, party, role, &Focus::Mine, self.world.head) && !told(&news.key))
        })
    }

    /// The memory that a new session starts from: `wanted`, else its task's tracks, else those last refreshed.
    pub fn briefing(&self, session: &SessionRow, agent: Agent, wanted: &[TrackId]) -> Result<String> {
        let task = session.registration.task_id.as_ref().and_then(|id| self.task(id).ok());
        let mut tracks = wanted.to_vec();
        if tracks.is_empty() {
            tracks
                .extend(task.filter(|task| !self.is_finished(task)).into_iter().flat_map(|task| self.tracks_of(task)));
        }
        if tracks.is_empty() {
            let mut kept: Vec<_> =
                self.world.tracks.values().filter(|track| track.is_active() && track.refreshed.is_some()).collect();
            kept.sort_by_key(|track| Reverse(track.refreshed));
            tracks.extend(kept.iter().map(|track| track.id.clone()));
        }
        let others = tracks.split_off(tracks.len().min(TRACKS_IN_A_BRIEFING));
        let mut briefing = String::new();
        for track in &tracks {
            briefing += "\n";
            briefing += &self.memory_packet(track, Some(agent), DEFAULT_BUDGET / tracks.len())?.text;
        }
        if !others.is_empty() {
            briefing +=
                &format!("\nOther tracks: {}. See: fairway memory packet --track ID\n", text::abridged(&others, 5));
        }
        Ok(briefing)
    }
}

impl Reader {
    /// How often a hook has brought the session back since it last recorded anything itself.
    pub fn idle_wakes(&mut self, view: View<'_>, session: &SessionId) -> Result<u32> {
        let last_seen =
            view.world.parties.get(&Party::Session(session.clone())).map_or(0, |presence| presence.last_seen.seq);
        let name = streak_name(session);
        let streak = self.leases(&name)?.into_iter().find(|lease| lease.name == name).and_then(|lease| {
            let (wakes, head) = lease.note.split_once(' ')?;
            wakes.parse().ok().filter(|_| head.parse().is_ok_and(|head: Seq| last_seen <= head))
        });
        Ok(streak.unwrap_or(0))
    }
}

fn streak_name(session: &SessionId) -> String {
    format!("hook {session}")
}

impl Writer {
    /// Registers the session at its thread and pane. It keeps the role that it had, unless the caller has one.
    pub fn attend(&mut self, attendance: Attendance) -> Result<SessionRow> {
        let Attendance { session, thread, pid } = attendance;
        let known = self.snapshot(Scope::Subjects(vec![(&session).into()]), None)?.view().session_row(&session);
        let role = self.caller.role.clone().or(known.map(|row| row.registration.role)).unwrap_or_else(Role::agent);
        self.upsert_session(SessionEdit {
            id: Some(session),
            role: Some(role),
            thread: Some(thread),
            pane: Pane::from_environment(),
            pid,
            ..SessionEdit::default()
        })
    }

    pub fn count_idle_wakes(&mut self, session: &SessionId, wakes: u32) -> Result<()> {
        self.write(|tx| {
            let note = format!("{wakes} {}", tx.view().world.head);
            let expires_at = tx.now + Span::hours(24 * 30);
            tx.put_leases(&[Lease { name: streak_name(session), holder: session.to_string(), expires_at, note }])
        })
    }

    /// The agent has exited. A session that is kept waiting stays parked, so that the watcher can resume its thread.
    /// One that was `cleared` has a successor in the same process, which takes its news by having its role.
    pub fn leave(mut self, session: &SessionId, cleared: bool) -> Result<()> {
        self.write(|tx| tx.drop_leases([streak_name(session)]))?;
        let snapshot = self.snapshot(Scope::Open, None)?;
        let Some(row) = snapshot.view().session_row(session) else { return Ok(()) };
        if !cleared && snapshot.view().is_kept_waiting(&Party::Session(row.id), Some(&row.registration.role)) {
            return self.park(Focus::Mine, Span::ZERO).map(drop);
        }
        let is_in_hand =
            |task: &&Task| task.status.is(Status::IN_PROGRESS) && task.author_session.as_ref() == Some(session);
        let task = row.registration.task_id.as_ref().and_then(|id| snapshot.view().task(id).ok());
        // Nothing else would ever move that task on, so this is news for the coordinator.
        let (status, reason) = match task.filter(is_in_hand).filter(|_| !cleared) {
            Some(task) => (SessionStatus::Stale, Some(format!("it exited in the middle of {}", task.id()))),
            None => (SessionStatus::Ended, None),
        };
        self.end_session(session, SessionEnd { status, reason, exit_code: None }).map(drop)
    }
}
