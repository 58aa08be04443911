//! What became of each wake, for people and as JSON.

use fairway_model::wakes::NewsKind;
use fairway_model::{Party, Subject, TaskId, WaitId, text};
use fairway_rules::wakes::{Wake, WakeState};
use schemars::JsonSchema;
use serde::Serialize;

use crate::courier::Report;
use crate::transport::Outcome;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "WakeReport")]
pub struct Row<'a> {
    task_id: Option<&'a TaskId>,
    subject: &'a Subject,
    recipient: &'a Party,
    kind: NewsKind,
    wait_ids: Vec<&'a WaitId>,
    provider: Option<&'a str>,
    target: Option<&'a str>,
    signature: &'a str,
    state: WakeState,
    /// `mapping_required` when there is no way to reach the recipient.
    action: Option<&'a str>,
    reason: Option<&'a str>,
    prompt: &'a str,
}

impl Report {
    fn state(&self) -> WakeState {
        match self.outcome {
            None => WakeState::Due,
            Some(Outcome::Accepted(_)) => WakeState::Sent,
            Some(Outcome::Delivered(_)) => WakeState::NotificationDelivered,
            Some(Outcome::Held(_)) => WakeState::Held,
            Some(Outcome::Interrupted) => WakeState::Retrying,
            Some(Outcome::Obstructed(_) | Outcome::Failed { .. } | Outcome::Refused(_)) => {
                WakeState::NotificationFailed
            }
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        matches!(self.state(), WakeState::NotificationFailed | WakeState::Retrying)
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.wakes.iter().map(|wake| self.row(wake))
    }

    fn row<'a>(&'a self, wake: &'a Wake) -> Row<'a> {
        let reason = self.outcome.as_ref().map(Outcome::detail);
        let mut wait_ids: Vec<_> = wake.news.iter().map(|news| &news.wait.wait_id).collect();
        wait_ids.dedup();
        Row {
            task_id: wake.news[0].wait.task_id.as_ref(),
            subject: &wake.subject,
            recipient: &wake.recipient,
            kind: wake.kind(),
            wait_ids,
            provider: wake.address().map(|address| address.provider.as_str()),
            target: wake.address().map(|address| address.target.as_str()),
            signature: &self.id,
            state: self.state(),
            action: reason.and_then(|reason| reason.split(':').next()).filter(|&word| word == "mapping_required"),
            reason,
            prompt: &self.text,
        }
    }

    /// One line, and with `prompt` the message under it.
    pub(super) fn describe(&self, prompt: bool) -> String {
        let wake = &self.wakes[0];
        let others = match self.wakes.len() - 1 {
            0 => String::new(),
            others => format!(" and {others} more"),
        };
        let line = format!(
            "{}: {} {}{others}, for {} at {}{}",
            self.state(),
            wake.news[0].wait.wait_id,
            wake.kind(),
            wake.recipient.name(),
            wake.address().map_or("no address".into(), ToString::to_string),
            self.outcome.as_ref().map(|outcome| format!(" ({})", outcome.detail())).unwrap_or_default(),
        );
        let line = text::one_line(&line);
        if prompt { format!("{line}\n{}\n\n", self.text) } else { format!("{line}\n") }
    }
}
