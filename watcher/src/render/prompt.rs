//! What an agent reads: the most urgent subject in full, and a count of the rest.

use std::collections::HashSet;

use askama::Template;
use fairway_model::wakes::NewsKind;
use fairway_model::{Domain, NextStep, Party, Status, Subject, TaskId, text};
use fairway_rules::waits::{Action, ReviewWait, ReviewWaitState, WaitKind, may_close_out};
use fairway_rules::wakes::News;
use fairway_state::{Task, View};

use super::headline::{headline, name_of, state_of};
use super::{Told, filled, routed_commit};

/// How many lines a list may have.
const SHOWN: usize = 5;

#[derive(Template)]
#[template(path = "review.txt")]
struct Review<'a> {
    task: &'a TaskId,
    rows: &'a [ReviewWait],
    advice: Advice<'a>,
}

enum Advice<'a> {
    CloseOut,
    MakeChanges,
    Unstick(String),
    ReviewsOnly(&'a Status),
}

#[derive(Template)]
#[template(path = "request.txt")]
struct Request<'a> {
    task: &'a TaskId,
    domain: &'a Domain,
    round: u32,
    commit: Option<&'a str>,
    command: &'a NextStep,
}

#[derive(Template)]
#[template(path = "waits.txt")]
struct Waits<'a> {
    subject: String,
    shown: &'a [&'a News],
    omitted: usize,
    listing: String,
    commands: Vec<&'a NextStep>,
}

#[derive(Template)]
#[template(path = "more.txt")]
struct More {
    total: usize,
    shown: Vec<String>,
}

/// `rows` are the reviews of the most urgent subject.
pub fn prompt(view: View<'_>, told: &[Told<'_>], rows: &[ReviewWait]) -> String {
    let (first, lead) = told[0];
    let task = lead.subject.task_id().and_then(|id| view.task(id).ok());
    let (mut reviews, mut requests, mut waits, mut rest) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for &(news, wake) in told {
        match news.wait.kind {
            _ if wake.subject != lead.subject => rest.push(news),
            _ if news.kind == NewsKind::ReviewRequested => requests.push(news),
            WaitKind::Review | WaitKind::ReviewComplete => reviews.push(news),
            _ => waits.push(news),
        }
    }
    let mut parts = Vec::new();
    parts.extend(task.filter(|_| !reviews.is_empty()).map(|task| review(view, task, &reviews, rows)));
    parts.extend((!waits.is_empty()).then(|| other_waits(&lead.subject, &waits)));
    if waits.first().is_some_and(|news| news.key == first.key) {
        parts.reverse();
    }
    parts.extend(requests.iter().filter_map(|news| request(task?, news)));
    if let Party::Role(_) | Party::Session(_) = lead.recipient
        && lead.reach.as_ref().is_some_and(|reach| reach.stand_in)
    {
        parts.push(format!("This is for {}, which has no address of its own.", lead.recipient.name()));
    }
    parts.extend((!rest.is_empty()).then(|| more(view, rest)));
    parts.join("\n\n")
}

fn review(view: View<'_>, task: &Task, news: &[&News], rows: &[ReviewWait]) -> String {
    let has = |kind| news.iter().any(|news| news.kind == kind);
    let stuck = news.iter().filter(|news| matches!(news.kind, NewsKind::ReviewStale | NewsKind::ReviewFailed));
    let stuck = text::joined(stuck.map(|news| &news.wait.wait_id), " ");
    let advice = if has(NewsKind::ChangesRequested) {
        Advice::MakeChanges
    } else if !stuck.is_empty() {
        Advice::Unstick(stuck)
    } else if has(NewsKind::Approved) && may_close_out(view, task) {
        Advice::CloseOut
    } else {
        Advice::ReviewsOnly(&task.status)
    };
    filled(&Review { task: task.id(), rows, advice })
}

fn request(task: &Task, news: &News) -> Option<String> {
    let domain = news.wait.domain.as_ref()?;
    let (round, command) = (task.rounds.get(domain)?.number(), news.wait.prompt_command.as_ref()?);
    Some(filled(&Request { task: task.id(), domain, round, commit: routed_commit(task, domain), command }))
}

fn other_waits(subject: &Subject, news: &[&News]) -> String {
    let shown = &news[..news.len().min(SHOWN)];
    let listing = match subject {
        Subject::Task(id) if news[0].kind == NewsKind::TaskFinished => format!("fairway task-detail {id}"),
        Subject::Task(id) => format!("fairway wait list --task {id}"),
        Subject::Track(id) => format!("fairway wait list --track {id}"),
        Subject::Party(_) | Subject::Project => "fairway wait list".into(),
    };
    let commands = shown.iter().filter_map(|news| news.wait.prompt_command.as_ref()).collect();
    filled(&Waits { subject: name_of(subject), shown, omitted: news.len() - shown.len(), listing, commands })
}

fn more(view: View<'_>, mut news: Vec<&News>) -> String {
    let mut seen = HashSet::new();
    news.retain(|news| seen.insert(&news.wait.wait_id));
    filled(&More { total: news.len(), shown: news.iter().take(SHOWN).map(|news| headline(view, news)).collect() })
}
