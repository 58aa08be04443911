//! Waiting for news inside one tool call, which costs no tokens and needs no watcher.

use std::time::Duration;

use fairway_append::Writer;
use fairway_commands::listening::{Admission, focus_on_wait, let_wakes_land, park_as};
use fairway_commands::tasks::own_step;
use fairway_commands::waits::{Selection, WaitRequest, add_wait, answer_wait, settle_waits};
use fairway_host::{AgentRecords, Interruptions};
use fairway_model::sessions::{Focus, Park};
use fairway_model::waits::{AddedWait, Condition, Settled};
use fairway_model::{Domain, Error, Result, Span, TaskId, TrackId};
use fairway_queries::track_snapshot;
use fairway_rules::waits::turns_of;
use fairway_rules::wakes::News;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{compact, fitting, step_on};
use super::reading::wait_row;
use super::tool::{Call, Tool};

/// How soon a cancellation is noticed. News is noticed at once.
const GLANCE: Duration = Duration::from_millis(250);

/// Block until there is news for you, such as a verdict, a request to review or a stale wait. Use it instead of
/// polling. Each piece of news is given once. Cancelling loses nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// Only this task's news
    task: Option<TaskId>,
    track: Option<TrackId>,
    wait_id: Option<String>,
    /// Requests to review this domain
    domain: Option<Domain>,
    /// Wait for a condition instead: reviews_complete, task_unblocked, ci_finished, answer, ...
    #[schemars(with = "Option<String>")]
    on: Option<Condition>,
    /// For on=answer: what to ask a person
    question: Option<String>,
    /// Also return for a task that you can claim
    #[serde(default)]
    ready: bool,
    /// Default 30m
    #[schemars(with = "Option<String>")]
    timeout: Option<Span>,
}

impl Wait {
    fn focus(mut self, writer: &mut Writer) -> Result<Focus> {
        if let Some(id) = &self.wait_id {
            return focus_on_wait(writer, id);
        }
        self.domain = self.domain.map(|domain| writer.config().spelled(domain));
        let condition = self.on.or(self.question.as_ref().map(|_| Condition::Answer));
        match (condition, self.task, self.track, self.domain) {
            (Some(condition), task_id, track_id, domain) => {
                let wait = AddedWait {
                    track_id,
                    domain,
                    reason: self.question,
                    ..AddedWait::new(condition, writer.caller.party())
                };
                let row = add_wait(writer, WaitRequest { task_id, deadline: None, wait })?;
                Ok(Focus::Wait { wait_id: row.wait_id, subject: row.subject })
            }
            (None, None, None, None) => Ok(Focus::Mine),
            (None, Some(task), None, None) => Ok(Focus::Task(task)),
            (None, None, Some(track), None) => track_snapshot(writer, &track, None).map(|_| Focus::Track(track)),
            (None, None, None, Some(domain)) => Ok(Focus::Domain(domain)),
            _ => Err(Error::usage("give only one of `task`, `track` and `domain`")),
        }
    }
}

fn news_row(news: &News) -> Value {
    let mut row = wait_row(&news.wait);
    (row["news"], row["task_id"]) = (json!(news.kind), json!(news.wait.task_id));
    row
}

impl Tool for Wait {
    const NAME: &str = "wait";

    fn run(self, call: &mut Call) -> Result<Value> {
        call.receipt.await_earlier_answers();
        let admission = Admission::to_park(call.client.invocation.database().as_deref());
        let (mut writer, timeout) = (call.client.writer()?, self.timeout.unwrap_or(Span::seconds(30 * 60)));
        let (ready, focus) = (self.ready, self.focus(&mut writer)?);
        let caller = writer.caller.clone();
        let session = writer.presence(&caller.party())?.and_then(|presence| presence.session);
        // While a started agent waited, it would keep another of its role from working.
        let is_started = session.as_ref().is_some_and(|session| session.started_for.is_some());
        let (timeout, thread) = (if is_started { Span::ZERO } else { timeout }, session.and_then(|it| it.thread));
        let interruptions =
            thread.and_then(|thread| AgentRecords::noted(thread.provider, &thread.id)).map(AgentRecords::interruptions);
        let_wakes_land(&mut writer)?;
        let mut listener = park_as(writer, Park::asked(focus, ready), timeout)?.admitted(admission);
        let news = loop {
            let news = listener.wait(GLANCE)?;
            if call.receipt.is_abandoned() || interruptions.as_ref().is_some_and(Interruptions::any) {
                listener.stop_listening()?;
                return Err(Error::try_again("the call was cancelled"));
            }
            if !news.is_empty() {
                break news;
            }
            if is_started {
                return Ok(
                    json!({ "items": [], "next": "End your turn. You will be started again when there is news." }),
                );
            }
            if listener.has_timed_out() {
                let mut answer = compact(
                    &json!({ "timed_out": true, "still_your_turn": turns_of(listener.view(), &caller), "hint": listener.budget_hint() }),
                );
                answer["items"] = json!([]);
                return Ok(answer);
            }
        };
        let rows = News::one_per_row(&news);
        let items = fitting(rows.iter().copied().map(news_row));
        let (shown, rest) = rows.split_at(items.len());
        let is_shown = |news: &&News| shown.iter().any(|shown| shown.wait.wait_id == news.wait.wait_id);
        let told: Vec<_> = news.iter().filter(is_shown).cloned().collect();
        let answer = json!({ "items": items, "left_for_next_call": rest.len() });
        // If this cannot be recorded, the news is merely given again.
        call.receipt.hand_over(|| call.reply.send(Ok(answer)), || listener.confirm(&told).unwrap_or_default());
        Ok(Value::Null)
    }
}

/// Say that you have seen a wait's news and are dealing with it. It approves nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AckWait {
    wait_id: String,
    reason: Option<String>,
    /// A person's answer to its question
    answer: Option<String>,
}

impl Tool for AckWait {
    const NAME: &str = "ack_wait";

    fn run(self, call: &mut Call) -> Result<Value> {
        if let Some(answer) = self.answer {
            return Ok(compact(&wait_row(&answer_wait(&mut call.client.writer()?, &self.wait_id, answer)?)));
        }
        let mut writer = call.client.writer()?;
        let rows = settle_waits(&mut writer, Selection::Ids(vec![self.wait_id]), Settled::Acknowledged, self.reason)?;
        let mut answer = json!(rows.first().map(wait_row));
        if let Some(task) = rows.first().and_then(|row| row.task_id.as_ref()) {
            answer["next_step"] = step_on(task, &own_step(&mut writer, task)?);
        }
        Ok(compact(&answer))
    }
}
