//! What was recorded on a task, with the facts that the Go Fairway hid in text columns given their own types.

use std::collections::{BTreeSet, HashMap};

use fairway_append::Table;
use fairway_model::config::Config;
use fairway_model::git::Content;
use fairway_model::live::{RetryBudget, WindowPhase};
use fairway_model::review::{Notification, NotificationState, Review, ReviewStatus};
use fairway_model::tasks::{Checkpoint, Evidence, EvidenceResult, Handoff};
use fairway_model::usage::Usage;
use fairway_model::waits::{AddedWait, Condition, Handback, Monitor, MonitorResult, Settled, Settlement, Supersession};
use fairway_model::wakes::{NewsKind, WakeAttempt};
use fairway_model::{Domain, Error, Event, Party, Result, Role, Seq, WaitId, text};

use super::row::Row;

/// Types of evidence with which the Go Fairway notes a step of its own process.
const BOOKKEEPING: [&str; 4] = ["push-intent", "review-handback-ack", "merge-ready", "lane-closeout"];

/// What a task's later rows refer to, by its id there and its fact here.
#[derive(Default)]
pub(super) struct Ids {
    handoffs: HashMap<String, Seq>,
    open_waits: HashMap<String, Seq>,
    /// The row at which the retry budget's reset begins.
    reset_row: Option<i64>,
}

fn settle(wait: Seq, how: Settled, text: Option<String>) -> Event {
    Event::WaitSettled(Settlement { wait_id: WaitId::Added(wait), how, keys: Vec::new(), text }.into())
}

impl Ids {
    /// The Go Fairway reads only the newest retry budget, and each row repeats the reset in force. Here a row that
    /// names one starts the budget afresh, so only the newest row's reset is kept, at the row where it began.
    pub fn for_rows(rows: &[Row<'_>]) -> Self {
        let checkpoints = rows.iter().rev().filter(|row| row.table() == Table::TaskCheckpoints);
        let budgets = checkpoints
            .filter_map(|row| Some((row.raw.rowid, row.get("summary").filter(|text| is_retry_budget(text))?)));
        let reset_in = |summary| escaped_pairs(summary).find(|(key, task)| key == "reset_task" && !task.is_empty());
        let newest = budgets.clone().next().and_then(|(_, summary)| reset_in(summary));
        let run = budgets.take_while(|(_, summary)| newest.is_some() && reset_in(summary) == newest);
        Self { reset_row: run.last().map(|(row, _)| row), ..Self::default() }
    }

    /// The Go Fairway hides the waits of a finished task. Here they would stay open until their waiter was told.
    pub fn cancel_open_waits(self) -> impl Iterator<Item = Event> {
        let waits: BTreeSet<_> = self.open_waits.into_values().collect();
        waits.into_iter().map(|wait| settle(wait, Settled::Cancelled, Some("its task had finished".into())))
    }

    fn handoff(&self, row: &Row<'_>, column: &str) -> Result<Option<Seq>> {
        let unknown = |id| Error::refused(format!("{column} is {id}, which is no handoff of its task"));
        row.get(column)
            .filter(|&id| id != "0")
            .map(|id| self.handoffs.get(id).copied().ok_or_else(|| unknown(id)))
            .transpose()
    }
}

/// The facts of one row. The first of them will be fact `next`.
pub(super) fn events(row: &Row<'_>, ids: &mut Ids, next: Seq, config: &Config) -> Result<Vec<Event>> {
    let event = match row.table() {
        Table::TaskHandoffs => {
            let event = handoff(row)?;
            ids.handoffs.insert(row.required("id")?, next);
            event
        }
        Table::TaskNotifications => notification(row, ids)?,
        Table::TaskEvidence => evidence(row, ids)?,
        Table::TaskReviews => review(row)?,
        Table::TaskCheckpoints => return checkpoint(row, ids, next, config),
        Table::TaskWatchers => monitor(row)?,
        Table::ProviderUsageEvents => usage(row)?,
        Table::TaskDefinitions
        | Table::TaskState
        | Table::TaskStateHistory
        | Table::AgentSessions
        | Table::TrackMemory => {
            return Ok(Vec::new());
        }
    };
    Ok(vec![event])
}

/// Anyone could type a text that only looks encoded, and the Go Fairway then reads it as plain. So do we.
fn typed<T>(row: &Row<'_>, column: &str, decoded: Option<Result<T>>) -> Option<T> {
    decoded?
        .inspect_err(|error| row.adjusted(column, "kept as plain text, because it does not decode", &error.message))
        .ok()
}

pub(super) fn hands_to(event: &Event) -> Option<&Role> {
    match event {
        Event::Handoff(handoff) => Some(&handoff.to_role),
        Event::Handback(handback) => Some(&handback.to_role),
        _ => None,
    }
}

fn handoff(row: &Row<'_>) -> Result<Event> {
    let (from_role, to_role) =
        (row.name("from_role").unwrap_or_else(Role::coordinator), row.required_name::<Role>("to_role")?);
    let encoded = row.get("payload").and_then(|payload| payload.strip_prefix("completion-handback "));
    let handback = encoded.map(|json| {
        let fields = row.decoded("payload", json)?;
        Ok(Handback {
            from_role: from_role.clone(),
            to_role: to_role.clone(),
            next_action: fields.text("next_action").unwrap_or_default(),
            completion_state: fields.parsed("completion_state")?,
            evidence_paths: fields.texts("evidence_paths")?,
            approval_boundary: fields.text("approval_boundary"),
        })
    });
    Ok(match typed(row, "payload", handback) {
        Some(handback) => Event::Handback(handback.into()),
        None => Event::Handoff(Handoff { from_role, to_role, payload: row.text("payload").unwrap_or_default() }.into()),
    })
}

fn notification(row: &Row<'_>, ids: &Ids) -> Result<Event> {
    let provider = row.text("provider");
    let notice = Notification {
        handoff_id: ids.handoff(row, "handoff_id")?,
        automatic: provider.as_ref().is_some_and(|provider| provider.starts_with("external-notifier/")),
        provider,
        target: row.text("target"),
        reason: row.text("reason"),
        ..Notification::new(row.required_name("domain")?, row.required("state")?)
    };
    Ok(wake(&notice).map_or_else(|| Event::Notified(notice.into()), |wake| Event::Wake(wake.into())))
}

/// Its signatures mean nothing here, so such a wake is history and carries no key.
fn wake(notice: &Notification) -> Option<WakeAttempt> {
    let (source, rest) = notice.reason.as_ref()?.split_once("_wake signature=")?;
    let (signature, rest) = rest.rsplit_once(" kind=")?;
    let kind = match (source, rest.split_whitespace().next()?) {
        ("review_wait", "resolved") => NewsKind::Approved,
        ("review_wait", "notification_failed") => NewsKind::ReviewFailed,
        ("review_wait", _) => NewsKind::ReviewStale,
        ("completion_handback" | "generic_wait", _) => NewsKind::Stale,
        _ => return None,
    };
    let state = match notice.state.review_status()? {
        ReviewStatus::NotificationFailed => NotificationState::NotificationFailed,
        ReviewStatus::SentAwaitingAck => NotificationState::Sent,
        ReviewStatus::NotificationDelivered | ReviewStatus::ReviewAcknowledged => {
            NotificationState::NotificationDelivered
        }
        ReviewStatus::MissingNotification | ReviewStatus::HandoffRecorded | ReviewStatus::ReviewRecorded => {
            return None;
        }
    };
    (notice.domain.as_role() == Role::coordinator()).then(|| WakeAttempt {
        recipient: Party::coordinator(),
        also_told: Vec::new(),
        kind,
        signature: text::digest(signature)[..32].into(),
        keys: Vec::new(),
        state,
        provider: notice.provider.clone(),
        target: notice.target.clone(),
        reason: notice.reason.clone(),
        news_at: None,
        as_of: 0,
        retry: None,
        stand_in: true,
    })
}

/// The `key=value` words of a text.
fn pairs(text: &str) -> impl Iterator<Item = (String, String)> {
    text.split_whitespace().filter_map(|word| word.split_once('=')).map(|(key, value)| (key.into(), value.into()))
}

fn evidence(row: &Row<'_>, ids: &Ids) -> Result<Event> {
    let (column, hidden) = match row.get("artifact_type") {
        Some("completion-handback-superseded") => ("command_text", Some(supersession(row, ids))),
        Some("advisory-recommendation") => ("notes", Some(super::advice::advice(row))),
        _ => ("", None),
    };
    // These were stored as passes, and show nothing about the work.
    let is_bookkeeping = row.get("artifact_type").is_some_and(|kind| BOOKKEEPING.contains(&kind));
    let result = match hidden.is_some().then_some(EvidenceResult::Skipped).map_or_else(|| row.required("result"), Ok)? {
        EvidenceResult::Pass if is_bookkeeping => {
            row.adjusted(
                "result",
                "skipped, because that pass was no check",
                row.get("artifact_type").unwrap_or_default(),
            );
            EvidenceResult::Skipped
        }
        result => result,
    };
    let plain = || {
        let evidence = Evidence {
            artifact_path: row.text("artifact_path"),
            artifact_type: row.text("artifact_type"),
            duration_seconds: row.amount("duration_seconds")?.map(|seconds| seconds as f64),
            notes: row.text("notes"),
            ..Evidence::new(row.text("command_text").unwrap_or_default(), result)
        };
        Ok(Event::Evidence(evidence.into()))
    };
    typed(row, column, hidden).map_or_else(plain, Ok)
}

fn supersession(row: &Row<'_>, ids: &Ids) -> Result<Event> {
    let fields = row.with_fields(pairs(row.get("command_text").unwrap_or_default()));
    Ok(Event::HandbackSuperseded(Box::new(Supersession {
        handoff_id: ids.handoff(&fields, "handoff_id")?.ok_or_else(|| Error::refused("it names no handoff"))?,
        replacement_handoff_id: ids.handoff(&fields, "replacement_handoff_id")?,
        reason: row.text("notes").unwrap_or_default(),
    })))
}

pub(super) fn review_domain(row: &Row<'_>) -> Result<Domain> {
    row.name("review_domain").map_or_else(|| row.required_name("reviewer"), Ok)
}

fn review(row: &Row<'_>) -> Result<Event> {
    let review = Review {
        domain: review_domain(row)?,
        reviewer: row.required("reviewer")?,
        verdict: row.required("verdict")?,
        reason: row.text("notes").or(row.text("route_reason")),
        content: row.commit("reviewed_commit_sha").map(Content::bare),
        relayed_by: None,
        source: None,
    };
    Ok(Event::Reviewed(review.into()))
}

fn checkpoint(row: &Row<'_>, ids: &mut Ids, next: Seq, config: &Config) -> Result<Vec<Event>> {
    let summary = row.text("summary").unwrap_or_default();
    let hidden = match summary.strip_prefix("fairway_wait:") {
        Some(json) => Some(row.decoded("summary", json).and_then(|fields| wait(row, &fields, ids, next, config))),
        None if is_retry_budget(&summary) => Some(retry_budget(row, &summary, ids).map(|event| vec![event])),
        None => summary.starts_with("live-window phase=").then(|| window(row, &summary).map(|event| vec![event])),
    };
    if let Some(events) = typed(row, "summary", hidden) {
        return Ok(events);
    }
    let checkpoint = Checkpoint {
        state: row.required("state")?,
        summary,
        owner: row.name("owner"),
        target_close_by: row.typed_time("target_close_by"),
        artifact_path: row.text("artifact_path"),
    };
    Ok(vec![Event::Checkpoint(checkpoint.into())])
}

fn wait(row: &Row<'_>, fields: &Row<'_>, ids: &mut Ids, next: Seq, config: &Config) -> Result<Vec<Event>> {
    let id: String = fields.required("wait_id")?;
    match fields.get("event") {
        Some("add") => {}
        Some("ack") => {
            let acknowledge =
                |seq| settle(seq, Settled::Acknowledged, fields.text("ack_reason").or(fields.text("reason")));
            return Ok(ids.open_waits.remove(&id).map(acknowledge).into_iter().collect());
        }
        _ => return Err(Error::refused("its event is neither add nor ack")),
    }
    let condition = fields.parsed("condition").ok().flatten().filter(|&condition| condition != Condition::Answer);
    if condition.is_none() {
        let what = "a wait's condition is not one of ours, so only its deadline fires it";
        row.adjusted("summary", what, fields.get("condition").unwrap_or_default());
    }
    // There the wake goes to the target that is named like the track.
    let has_target = |role: &Role| config.target_for(role.as_str()).is_some();
    let waiter =
        fields.parsed("track_id").ok().flatten().filter(has_target).map_or_else(Party::coordinator, Party::Role);
    let added = AddedWait {
        track_id: fields.name("track_id"),
        deadline: row.typed_time("target_close_by"),
        deadline_source: fields.text("deadline_source"),
        reason: fields.text("reason").or(fields.text("condition").filter(|_| condition.is_none())),
        label: fields.text("wait_id"),
        next_action: fields.text("action").filter(|action| action != "inspect_wait"),
        suggested_command: fields.text("suggested_command"),
        ..AddedWait::new(condition.unwrap_or(Condition::Manual), waiter)
    };
    let replaced = ids.open_waits.get(&id).map(|&seq| settle(seq, Settled::Cancelled, Some("added again".into())));
    ids.open_waits.insert(id, next + i64::from(replaced.is_some()));
    Ok(replaced.into_iter().chain([Event::WaitAdded(added.into())]).collect())
}

/// The `key=value` words of a checkpoint, whose values are escaped as in a URL's query.
fn escaped_pairs(summary: &str) -> impl Iterator<Item = (String, String)> {
    // Older versions wrote a space as `_`. Names and states have their own underscores.
    pairs(summary).map(|(key, value)| {
        let is_prose = matches!(key.as_str(), "next_action" | "missed_deadline_action");
        let text = match url::form_urlencoded::parse(format!("={value}").replace('&', "%26").as_bytes()).next() {
            Some((_, text)) if value.contains(['%', '+']) => text.into_owned(),
            _ if is_prose => value.replace('_', " "),
            _ => value,
        };
        (key.replace('-', "_"), text)
    })
}

fn is_retry_budget(summary: &str) -> bool {
    summary.split_whitespace().take(2).any(|word| word.replace('_', "-").ends_with("retry-budget"))
}

fn retry_budget(row: &Row<'_>, summary: &str, ids: &Ids) -> Result<Event> {
    let fields = row.with_fields(escaped_pairs(summary));
    let totals = || {
        let budget = fields.parsed("retry_budget")?.map_or_else(|| fields.required("budget"), Ok)?;
        Ok((fields.required("meaningful_failures")?, fields.parsed("coordination_failures")?.unwrap_or(0), budget))
    };
    let (meaningful_failures, coordination_failures, budget) = totals().map_err(|_: Error| {
        Error::refused(format!("set it again with `fairway live-window retry-budget record {}`", row.raw.task))
    })?;
    let reset = fields.name("reset_task").zip(fields.text("reset_reason"));
    let (reset_task, reset_reason) = reset.filter(|_| ids.reset_row == Some(row.raw.rowid)).unzip();
    let artifact_path = row.text("artifact_path");
    let budget =
        RetryBudget { meaningful_failures, coordination_failures, budget, reset_task, reset_reason, artifact_path };
    Ok(Event::RetryBudget(budget.into()))
}

/// Its prompt is dropped, because none is ever stored here, and its word on authorisation grants nothing.
fn window(row: &Row<'_>, summary: &str) -> Result<Event> {
    let fields = row.with_fields(escaped_pairs(summary));
    let phase = WindowPhase {
        next_owner: fields.name("next_owner"),
        next_action: fields.text("next_action"),
        authorization_note: fields.text("authorization"),
        command: fields.text("command"),
        missed_deadline_action: fields.text("missed_deadline_action"),
        target_close_by: row.typed_time("target_close_by"),
        artifact_path: row.text("artifact_path"),
        ..WindowPhase::new(fields.required("phase")?)
    };
    Ok(Event::WindowPhase(phase.into()))
}

fn monitor(row: &Row<'_>) -> Result<Event> {
    let monitor = Monitor {
        owner: row.text("owner"),
        process: row.text("process"),
        command: row.text("command"),
        success: row.text("success"),
        failure: row.text("failure"),
        ..Monitor::new(row.required_name("id")?, row.parsed("process").ok().flatten().unwrap_or_default())
    };
    Ok(Event::MonitorStarted(monitor.into()))
}

pub(super) fn monitor_end(row: &Row<'_>) -> Result<Event> {
    let result = MonitorResult {
        monitor_id: row.required_name("id")?,
        result: row.required("result")?,
        artifact_path: row.text("artifact_path"),
        duration_seconds: row.amount("duration_seconds")?.map(|seconds| seconds as f64),
        notes: row.text("notes"),
    };
    Ok(Event::MonitorFinished(result.into()))
}

fn usage(row: &Row<'_>) -> Result<Event> {
    let metadata =
        row.get("metadata_json").filter(|&json| json != "null").map(|json| row.decoded("metadata_json", json));
    let usage = Usage {
        provider: row.required("provider")?,
        model: row.text("model"),
        session_id: row.name("session_id"),
        external_session_id: row.text("external_session_id"),
        role: row.name("role"),
        phase: row.text("phase"),
        source: row.parsed("source")?.unwrap_or_default(),
        confidence: row.parsed("confidence")?.unwrap_or_default(),
        started_at: row.typed_time("started_at"),
        completed_at: row.typed_time("completed_at"),
        started_token_snapshot: row.amount("started_token_snapshot")?,
        completed_token_snapshot: row.amount("completed_token_snapshot")?,
        input_tokens: row.amount("input_tokens")?,
        cached_input_tokens: row.amount("cached_input_tokens")?,
        cache_write_input_tokens: None,
        cache_write_1h_input_tokens: None,
        uncached_input_tokens: row.amount("uncached_input_tokens")?,
        output_tokens: row.amount("output_tokens")?,
        reasoning_tokens: row.amount("reasoning_tokens")?,
        total_tokens: row.amount("total_tokens")?,
        elapsed_seconds: row.amount("elapsed_seconds")?.map(|seconds| seconds as f64),
        metadata: metadata.transpose()?.map(|fields| fields.raw.fields).unwrap_or_default(),
    };
    Ok(Event::Usage(usage.into()))
}
