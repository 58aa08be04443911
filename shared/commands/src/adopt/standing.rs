//! Sessions and track memory, of which the Go Fairway keeps only the latest state.

use std::collections::{BTreeSet, HashMap};

use fairway_append::{Record, Table};
use fairway_model::memory::{MemoryChange, NewEntry, Profile, Section, Sources};
use fairway_model::sessions::{Registration, SessionEnd, SessionStatus};
use fairway_model::{Event, Result, Seq, SessionId, Time, TrackId};

use super::Converter;
use super::row::Row;

const SOURCES: [(&str, Table); 3] = [
    ("source_checkpoint_ids", Table::TaskCheckpoints),
    ("source_evidence_ids", Table::TaskEvidence),
    ("source_review_ids", Table::TaskReviews),
];

/// The rows that memory cites, with the facts that they became. No other row's id is held.
#[derive(Default)]
pub(super) struct Citations(HashMap<(Table, i64), Option<Seq>>);

impl Citations {
    pub fn resolve(&mut self, row: &Row<'_>, seq: Seq) {
        if let Some(fact) = self.0.get_mut(&(row.table(), row.raw.rowid)) {
            *fact = Some(seq);
        }
    }

    fn facts(&self, row: &Row<'_>, (column, table): (&str, Table)) -> Result<BTreeSet<Seq>> {
        let fact = |id: i64| {
            let fact = self.0.get(&(table, id)).copied().flatten();
            fact.or_else(|| {
                row.adjusted(column, "left out, because that row became no fact", &id.to_string());
                None
            })
        };
        Ok(row.list(column)?.into_iter().filter_map(fact).collect())
    }
}

impl Converter<'_, '_> {
    /// Notes what tasks need to know of a session or a track before they are converted.
    pub(super) fn look_ahead(&mut self, row: &Row<'_>) {
        let is_over = row.parsed("status").ok().flatten().is_some_and(SessionStatus::is_over);
        if row.table() == Table::AgentSessions && row.get("ended_at").is_none() && !is_over {
            self.live_sessions.extend(row.name::<SessionId>("id"));
        }
        for (column, table) in SOURCES {
            self.citations.0.extend(row.list(column).unwrap_or_default().into_iter().map(|id| ((table, id), None)));
        }
    }

    pub(super) fn session(&mut self, row: &Row<'_>) -> Result<()> {
        let Some((id, events)) = self.sound(row, |_| session(row)) else { return Ok(()) };
        for (at, event) in events {
            self.tx.append(self.fact(&id, at, Some(id.as_str()), event))?;
        }
        Ok(())
    }

    pub(super) fn track(&mut self, row: &Row<'_>) -> Result<()> {
        let read = |this: &mut Self| {
            Ok((row.required_name::<TrackId>("track_id")?, row.required("updated_at")?, this.memory(row)?))
        };
        let Some((id, at, memory)) = self.sound(row, read) else { return Ok(()) };
        self.tx
            .append(self.fact(&id, at, None, Event::Memory(memory.into())))
            .map(drop)
            .map_err(|error| error.at(row.place()))
    }

    fn memory(&self, row: &Row<'_>) -> Result<MemoryChange> {
        let mut entries = Vec::new();
        for (column, section) in [
            ("decisions", Section::Decision),
            ("blockers", Section::Blocker),
            ("open_questions", Section::OpenQuestion),
            ("next_actions", Section::NextAction),
        ] {
            entries.extend(row.texts(column)?.into_iter().map(|text| NewEntry::new(section, text)));
        }
        for column in ["promotion_target", "canonical_commit", "superseded_by_track_id"] {
            let decision =
                |value| NewEntry::new(Section::Decision, format!("{}: {value:.1000}", column.replace('_', " ")));
            entries.extend(row.get(column).map(decision));
        }
        let profile = Profile {
            title: row.text("title"),
            purpose: row.text("purpose"),
            operating_mode: row.text("operating_mode"),
            active_scope: row.text("active_scope"),
            current_objective: row.text("current_objective"),
            owner: row.text("owner"),
            review_by: row.typed_time("review_by"),
            disposition: row.parsed("disposition")?,
        };
        let [checkpoints, evidence, reviews] = SOURCES.map(|source| self.citations.facts(row, source));
        let sources = Sources {
            source_checkpoint_ids: checkpoints?,
            source_evidence_ids: evidence?,
            source_review_ids: reviews?,
        };
        Ok(MemoryChange { profile, entries, sources, ..MemoryChange::default() })
    }
}

/// A pane is not taken over: without the processes behind it, nothing shows that it still holds that agent.
fn session(row: &Row<'_>) -> Result<(SessionId, Vec<(Time, Event)>)> {
    let (started_at, status): (Time, SessionStatus) = (row.required("started_at")?, row.required("status")?);
    let (seen_at, ended_at) = (row.parsed("last_heartbeat_at")?.unwrap_or(started_at), row.parsed::<Time>("ended_at")?);
    let is_over = status.is_over() || ended_at.is_some();
    if let Some(pane) = row.get("tmux_pane").filter(|_| !is_over) {
        row.adjusted("tmux_pane", "left out; run `fairway session upsert` in that pane to be woken there", pane);
    }
    let registration = Registration {
        status: if status.is_over() { SessionStatus::Running } else { status },
        task_id: row.name("task_id"),
        provider: row.text("provider"),
        pid: row.amount("pid")?.and_then(|pid| pid.try_into().ok()).filter(|&pid| pid > 0),
        lane: row.text("lane"),
        session_backend: row.text("session_backend"),
        session_name: row.text("session_name"),
        worktree_path: row.text("worktree_path"),
        branch: row.text("branch"),
        transcript_path: row.text("transcript_path"),
        monitor_kind: row.text("monitor_kind"),
        automation_id: row.text("automation_id"),
        external_run_id: row.text("external_run_id"),
        poll_command: row.text("poll_command"),
        manual_until: row.typed_time("manual_until"),
        ..Registration::new(row.required_name("role")?, started_at)
    };
    let ended_at = ended_at.unwrap_or(seen_at);
    let mut events = vec![(if is_over { started_at } else { seen_at }, Event::SessionRegistered(registration.into()))];
    if is_over {
        let status = if status.is_over() { status } else { SessionStatus::Ended };
        let end = SessionEnd { status, reason: row.text("end_reason"), exit_code: row.parsed("exit_code")? };
        events.push((ended_at, Event::SessionEnded(end.into())));
    }
    Ok((row.required_name("id")?, events))
}
