//! What an agent reads: the most urgent subject in full, and a count of the rest.

use std::collections::HashSet;

use askama::Template;
use fairway_model::wakes::NewsKind;
use fairway_model::{Domain, Interface, NextStep, Party, Role, Status, Subject, TaskId};
use fairway_rules::gates::required_checks;
use fairway_rules::reach::role_of;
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
    /// The task has declared checks to pass.
    has_checks: bool,
    interface: Interface,
}

impl Review<'_> {
    fn name(&self, step: impl Fn(TaskId) -> NextStep) -> String {
        self.interface.name(&step(self.task.clone()))
    }
}

enum Advice<'a> {
    CloseOut,
    MakeChanges,
    Rebase,
    LeaveChangesTo(&'a Role),
    Unstick(Vec<String>),
    ReviewsOnly(&'a Status),
}

#[derive(Template)]
#[template(path = "request.txt")]
struct Request<'a> {
    task: &'a TaskId,
    domain: &'a Domain,
    round: u32,
    commit: Option<&'a str>,
    packet: String,
    command: String,
    interface: Interface,
}

#[derive(Template)]
#[template(path = "waits.txt")]
struct Waits<'a> {
    subject: String,
    shown: &'a [&'a News],
    omitted: usize,
    listing: String,
    commands: Vec<String>,
}

#[derive(Template)]
#[template(path = "more.txt")]
struct More {
    total: usize,
    shown: Vec<String>,
    listing: String,
}

/// `rows` are the reviews of the most urgent subject.
pub fn prompt(view: View<'_>, interface: Interface, told: &[Told<'_>], rows: &[ReviewWait]) -> String {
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
    let is_for_author = |task: &Task| {
        let recipient = |(_, wake): &Told<'_>| role_of(view, &wake.recipient, Some(task));
        told.iter().any(|told| recipient(told).is_none_or(|role| role == task.owner || role == Role::coordinator()))
    };
    let reviewed = task.filter(|_| !reviews.is_empty());
    parts.extend(reviewed.map(|task| {
        let advice = advice(view, interface, task, &reviews, is_for_author(task));
        filled(&Review {
            task: task.id(),
            rows,
            advice,
            has_checks: !required_checks(view, task).is_empty(),
            interface,
        })
    }));
    parts.extend((!waits.is_empty()).then(|| other_waits(interface, &lead.subject, &waits)));
    if waits.first().is_some_and(|news| news.key == first.key) {
        parts.reverse();
    }
    parts.extend(requests.iter().filter_map(|news| request(interface, task?, news)));
    if let Party::Role(_) | Party::Session(_) = lead.recipient
        && lead.reach.as_ref().is_some_and(|reach| reach.stand_in)
    {
        parts.push(match &lead.recipient {
            Party::Role(role) if role.is_anyone() => "This is for any author, and none could be reached.".into(),
            recipient => format!("This is for {}, which has no address of its own.", recipient.name()),
        });
    }
    parts.extend((!rest.is_empty()).then(|| more(view, interface, rest)));
    parts.join("\n\n")
}

fn advice<'t>(view: View<'_>, interface: Interface, task: &'t Task, news: &[&News], for_author: bool) -> Advice<'t> {
    let has = |kind| news.iter().any(|news| news.kind == kind);
    let stuck = news.iter().filter(|news| matches!(news.kind, NewsKind::ReviewStale | NewsKind::ReviewFailed));
    let steps = steps_of(interface, stuck.take(SHOWN));
    if has(NewsKind::ChangesRequested) {
        if for_author { Advice::MakeChanges } else { Advice::LeaveChangesTo(&task.owner) }
    } else if has(NewsKind::Conflicts) {
        if for_author { Advice::Rebase } else { Advice::LeaveChangesTo(&task.owner) }
    } else if !steps.is_empty() {
        Advice::Unstick(steps)
    } else if has(NewsKind::Approved) && may_close_out(view, task) {
        Advice::CloseOut
    } else {
        Advice::ReviewsOnly(&task.status)
    }
}

fn steps_of<'n>(interface: Interface, news: impl IntoIterator<Item = &'n &'n News>) -> Vec<String> {
    news.into_iter().filter_map(|news| news.wait.prompt_command.as_ref()).map(|step| interface.sentence(step)).collect()
}

fn request(interface: Interface, task: &Task, news: &News) -> Option<String> {
    let domain = news.wait.domain.as_ref()?;
    let packet = interface.name(&NextStep::ReviewPacket { task: task.id().clone(), domain: Some(domain.clone()) });
    let (round, command) = (task.rounds.get(domain)?.number(), interface.name(news.wait.prompt_command.as_ref()?));
    Some(filled(&Request {
        task: task.id(),
        domain,
        round,
        commit: routed_commit(task, domain),
        packet,
        command,
        interface,
    }))
}

fn other_waits(interface: Interface, subject: &Subject, news: &[&News]) -> String {
    let shown = &news[..news.len().min(SHOWN)];
    let listing = interface.name(&match subject {
        Subject::Task(id) if news[0].kind == NewsKind::TaskFinished => NextStep::ShowTask(id.clone()),
        // A ready task has no row among the waits.
        Subject::Task(id) if news[0].is_ready_work() => NextStep::Why(id.clone()),
        Subject::Task(id) => NextStep::ListWaits { task: Some(id.clone()), track: None },
        Subject::Track(id) => NextStep::ListWaits { task: None, track: Some(id.clone()) },
        Subject::Party(_) | Subject::Project => NextStep::ALL_WAITS,
    });
    let commands = steps_of(interface, shown);
    filled(&Waits { subject: name_of(subject), shown, omitted: news.len() - shown.len(), listing, commands })
}

fn more(view: View<'_>, interface: Interface, mut news: Vec<&News>) -> String {
    let mut seen = HashSet::new();
    news.retain(|news| seen.insert(&news.wait.wait_id));
    let shown = news.iter().take(SHOWN).map(|news| headline(view, news)).collect();
    filled(&More { total: news.len(), shown, listing: interface.name(&NextStep::ALL_WAITS) })
}
