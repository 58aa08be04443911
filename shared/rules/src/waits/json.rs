//! A wait as JSON. Users' scripts read these names, so they stay as they are when [`Wait`] changes.

use std::borrow::Cow;

use fairway_model::review::ReviewStatus;
use fairway_model::{Domain, StepFields, TaskId, Time, TrackId, WaitId};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

use super::{Action, Turn, Wait, WaitKind, WaitState};

#[derive(Serialize, JsonSchema)]
struct Row<'a> {
    wait_id: &'a WaitId,
    kind: &'a WaitKind,
    state: &'a WaitState,
    action: &'a Action,
    /// It can quote what someone wrote, so it never enters a prompt.
    reason: &'a String,
    #[serde(flatten)]
    step: StepFields,
    task_id: &'a Option<TaskId>,
    track_id: &'a Option<TrackId>,
    domain: &'a Option<Domain>,
    /// Who is held up.
    waiting_actor: &'a str,
    waiting_on: &'a String,
    /// Whose turn it is.
    next_actor: &'a Turn,
    /// Since when it has been in this state.
    since: &'a Time,
    wake_when: &'static str,
    wake_target_provider: Option<&'a str>,
    wake_target_id: Option<&'a str>,
    wake_template: &'static str,
    dedupe_signature: Option<String>,
    created_at: &'a Time,
    last_checked_at: &'a Time,
    last_wake_attempt_at: &'a Option<Time>,
    acknowledged_at: &'a Option<Time>,
    expires_at: &'a Option<Time>,
    deadline_source: &'a Option<String>,
    /// For a review or a handback: how far the request has got.
    delivery_status: &'a Option<ReviewStatus>,
    /// For a review or a monitor: the commit that it is about.
    commit_sha: &'a Option<String>,
    /// A review's verdict, a monitor's result or a live window's phase.
    outcome: &'a Option<&'static str>,
    question: &'a Option<String>,
    /// To the question. From `wait block`, also the reason that a reviewer gave with `changes` or `reject`.
    answer: &'a Option<String>,
    /// Whether it stops the task from closing.
    blocking: &'a bool,
    /// Nothing is left to do about it, so lists leave it out unless asked.
    settled: &'a bool,
}

impl<'a> From<&'a Wait> for Row<'a> {
    fn from(wait: &'a Wait) -> Self {
        Self {
            wait_id: &wait.wait_id,
            kind: &wait.kind,
            state: &wait.state,
            action: &wait.action,
            reason: &wait.reason,
            step: (&wait.suggested_command).into(),
            task_id: &wait.task_id,
            track_id: &wait.track_id,
            domain: &wait.domain,
            waiting_actor: wait.waiting_actor.name(),
            waiting_on: &wait.waiting_on,
            next_actor: &wait.next_actor,
            since: &wait.since,
            wake_when: wait.wake_when,
            wake_target_provider: wait.woken_at.as_ref().map(|address| address.provider.as_str()),
            wake_target_id: wait.woken_at.as_ref().map(|address| address.target.as_str()),
            wake_template: if matches!(wait.kind, WaitKind::Review | WaitKind::ReviewComplete) {
                "review_wait"
            } else {
                "wait"
            },
            dedupe_signature: wait.dedupe_signature(),
            created_at: &wait.created_at,
            last_checked_at: &wait.last_checked_at,
            last_wake_attempt_at: &wait.last_wake_attempt_at,
            acknowledged_at: &wait.acknowledged_at,
            expires_at: &wait.expires_at,
            deadline_source: &wait.deadline_source,
            delivery_status: &wait.delivery_status,
            commit_sha: &wait.commit_sha,
            outcome: &wait.outcome,
            question: &wait.question,
            answer: &wait.answer,
            blocking: &wait.blocking,
            settled: &wait.settled,
        }
    }
}

impl Serialize for Wait {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Row::from(self).serialize(serializer)
    }
}

impl JsonSchema for Wait {
    fn schema_name() -> Cow<'static, str> {
        "Wait".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Row::json_schema(generator)
    }
}
