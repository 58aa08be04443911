//! What a program reads: the body of a webhook, or a line of a log.

use std::collections::{BTreeSet, HashSet};

use fairway_model::wakes::NewsKind;
use fairway_model::{Domain, NextStep, Party, TaskId, Time, TrackId, WaitId};
use fairway_rules::waits::{Action, ReviewWait, WaitKind, WaitState};
use fairway_rules::wakes::{Escalation, News};
use fairway_state::View;
use serde::Serialize;

use super::headline::state_of;
use super::{Told, is_review};
use crate::transport::Message;

#[derive(Serialize)]
struct Event<'a, Details> {
    r#type: &'static str,
    timestamp: Time,
    data: Data<'a, Details>,
}

#[derive(Serialize)]
struct Data<'a, Details> {
    task_id: Option<&'a TaskId>,
    signature: &'a str,
    waits: Vec<Row<'a>>,
    text: &'a str,
    #[serde(flatten)]
    details: Details,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Row<'a> {
    Review(Box<ReviewWait>),
    /// A row of `wait list`, less the fields that can hold what somebody wrote.
    Other {
        wait_id: &'a WaitId,
        kind: WaitKind,
        state: WaitState,
        action: Action,
        task_id: Option<&'a TaskId>,
        track_id: Option<&'a TrackId>,
        wake_when: &'a str,
        expires_at: Option<Time>,
        suggested_command: Option<&'a NextStep>,
    },
}

impl<'a> Row<'a> {
    fn other(news: &'a News) -> Self {
        let wait = &news.wait;
        Self::Other {
            wait_id: &wait.wait_id,
            kind: wait.kind,
            state: state_of(news),
            action: wait.action,
            task_id: wait.task_id.as_ref(),
            track_id: wait.track_id.as_ref(),
            wake_when: wait.wake_when,
            expires_at: wait.expires_at,
            suggested_command: wait.prompt_command.as_ref(),
        }
    }
}

fn encode<'a>(
    (r#type, timestamp): (&'static str, Time),
    message: &'a Message,
    task_id: Option<&'a TaskId>,
    waits: Vec<Row<'a>>,
    details: impl Serialize,
) -> String {
    let data = Data { task_id, signature: &message.id, waits, text: &message.text, details };
    serde_json::to_string(&Event { r#type, timestamp, data }).expect("our types have only text keys")
}

/// `reviews` are the rows of the task that the news is about.
pub fn of_wakes(view: View<'_>, message: &Message, told: &[Told<'_>], reviews: Vec<ReviewWait>) -> String {
    #[derive(Serialize)]
    struct Details<'a> {
        recipients: BTreeSet<&'a Party>,
        escalation: Option<Escalation>,
    }
    let (first, lead) = told[0];
    let task_id = first.wait.task_id.as_ref();
    let is_told = |row: &ReviewWait| {
        told.iter().any(|(news, _)| news.kind == NewsKind::Approved || news.wait.wait_id == row.wait_id)
    };
    let reviews = reviews.into_iter().filter(is_told);
    let mut seen = HashSet::new();
    let others = told.iter().filter(|(news, _)| !is_review(news) && seen.insert(&news.wait.wait_id));
    let waits = reviews.map(|row| Row::Review(row.into())).chain(others.map(|(news, _)| Row::other(news))).collect();
    let details = Details {
        recipients: told.iter().map(|(_, wake)| &wake.recipient).collect(),
        escalation: lead.escalation.as_ref().map(|(_, why)| *why),
    };
    encode((first.kind.event(), happened_at(view, &message.id, told)), message, task_id, waits, details)
}

/// When the news came about. A repeat gives the time that the first message with its id gave.
fn happened_at(view: View<'_>, id: &str, told: &[Told<'_>]) -> Time {
    let of = |(news, wake): &Told<'_>| {
        let first = || view.world.mailbox(&wake.subject)?.attempts(&news.key).find(|tried| tried.signature == id);
        first().and_then(|tried| tried.news_at).unwrap_or(news.wait.since)
    };
    told.iter().map(of).min().unwrap_or(view.now)
}

pub fn of_notice(
    view: View<'_>,
    message: &Message,
    task_id: &TaskId,
    domain: &Domain,
    label: &str,
    row: Option<ReviewWait>,
) -> String {
    let waits = row.into_iter().map(|row| Row::Review(row.into())).collect();
    let details = serde_json::json!({ "domain": domain, "template": label });
    encode(("review_wait.notification", view.now), message, Some(task_id), waits, details)
}

pub fn of_test(view: View<'_>, message: &Message) -> String {
    encode(("test", view.now), message, None, Vec::new(), ())
}
