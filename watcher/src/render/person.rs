//! What a person reads. It may quote a task's title and a question or a reason, each as one line of plain text.

use std::collections::HashSet;

use askama::Template;
use fairway_model::text::credentials::{Reading, without_credentials};
use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, TaskId, text};
use fairway_rules::wakes::Escalation;
use fairway_state::{Task, View};

use super::headline::{headline, is_for_the_forge};
use super::{Told, filled};
use crate::transport::Message;

/// These keep a message under the 4,000 characters at which Slack splits one.
const SHOWN: usize = 6;
const TITLE: usize = 100;
const LINK: usize = 200;
const CAUSE: usize = 400;
const QUESTIONS: usize = 1800;

#[derive(Template)]
#[template(path = "person.txt")]
struct Note<'a> {
    shown: &'a [Entry],
    omitted: usize,
}

struct Entry {
    headline: String,
    title: Option<String>,
    pull_request: Option<String>,
    question: Option<String>,
    /// Why no more agents are started, in our own words.
    cause: Option<String>,
    escalation: Option<(String, Escalation)>,
    step: Option<String>,
    kind: NewsKind,
}

pub fn title(task: &Task) -> String {
    quote(&task.title, TITLE)
}

/// It may pass through somebody else's server. Half a key no longer looks like one, so it is cut last.
fn quote(typed: &str, characters: usize) -> String {
    text::excerpt(&without_credentials(typed, Reading::Prose), characters)
}

pub fn link(view: View<'_>, task: Option<&TaskId>) -> Option<String> {
    let base = view.config.dashboard.public_url.as_deref()?.trim_end_matches('/');
    Some(task.map_or_else(|| format!("{base}/"), |id| format!("{base}/tasks/{id}")))
}

pub fn note(view: View<'_>, id: String, told: &[Told<'_>]) -> Message {
    let mut seen = HashSet::new();
    let told: Vec<_> = told.iter().filter(|(news, _)| seen.insert((&news.wait.wait_id, news.kind))).collect();
    let questions = told.iter().take(SHOWN).filter(|(news, _)| news.wait.question.is_some()).count();
    let entries = told.iter().take(SHOWN).map(|(news, wake)| {
        let wait = &news.wait;
        let task = wait.task_id.as_ref().and_then(|id| view.find_task(id));
        let command = match news.kind {
            NewsKind::Question => &wait.suggested_command,
            NewsKind::ForgeFailing => &Some(NextStep::Doctor),
            NewsKind::Mergeable => &None,
            NewsKind::ReviewStuck if is_for_the_forge(view, news) => &None,
            _ => &wait.prompt_command,
        };
        Entry {
            pull_request: task.and_then(|task| task.pull_request()?.url.clone()).filter(|url| url.len() <= LINK),
            headline: headline(view, news),
            title: task.map(title),
            question: wait.question.as_ref().map(|question| quote(question, QUESTIONS / questions)),
            cause: matches!(news.kind, NewsKind::OverBudget | NewsKind::Stalled | NewsKind::ForgeFailing)
                .then(|| quote(&wait.reason, CAUSE)),
            escalation: wake.escalation.as_ref().map(|(party, why)| (text::excerpt(party.name(), TITLE), *why)),
            step: command.as_ref().map(|step| match step {
                // Its reader is the person who has to agree.
                NextStep::RenewBudget(_) => step.to_string(),
                _ => step.sentence(),
            }),
            kind: news.kind,
        }
    });
    let shown: Vec<_> = entries.collect();
    let others = if told.len() > 1 { format!(", and {} more", told.len() - 1) } else { String::new() };
    let task = told[0].0.wait.task_id.as_ref();
    Message {
        id,
        subject: format!("Fairway: {}{others}", shown[0].headline),
        text: filled(&Note { shown: &shown, omitted: told.len() - shown.len() }),
        link: link(view, task.filter(|_| told.iter().all(|(news, _)| news.wait.task_id.as_ref() == task))),
        event: String::new(),
    }
}
