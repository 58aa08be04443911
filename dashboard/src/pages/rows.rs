//! The row that a wait or an action of the plan is shown as: what is stuck, whose turn, since when, and what to type.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::config::NotifierType;
use fairway_model::wakes::WakeAttempt;
use fairway_model::{Party, Time, text};
use fairway_rules::coordinator::PlanAction;
use fairway_rules::review::route_for;
use fairway_rules::waits::{Action, Wait, WaitKind, WaitState};
use fairway_store::Entry;

use super::badges::Badge;
use super::channels;
use super::sentences::Folded;
use super::situation::Situation;
use super::widgets::{Command, Link, Moment, Page, element_id, words};
use crate::shown::Shown;

#[derive(Template)]
#[template(path = "parts/row.html")]
pub struct Row {
    id: String,
    state: Badge,
    /// The task, or else the track.
    pub subject: Option<Link>,
    /// In place of a subject.
    kind: String,
    reason: Folded,
    command: Command,
    actor: String,
    /// Where a wake for this row goes.
    wake_target: String,
    pub waiting_on: String,
    pub target: String,
    pub contact: Option<Badge>,
    age: Moment,
    /// "due" or "was due", and when.
    pub due: Option<(&'static str, Moment)>,
    pub last_wake: Option<(Moment, Badge)>,
    is_wait: bool,
}

impl HtmlSafe for Row {}

impl Row {
    /// What its columns say, for a search.
    pub fn labels(&self) -> String {
        let badges = [Some(&self.state), self.contact.as_ref(), self.last_wake.as_ref().map(|(_, outcome)| outcome)];
        let names = [&self.kind, &self.actor, &self.waiting_on, &self.target, &self.wake_target];
        text::joined(names.into_iter().chain(badges.into_iter().flatten().map(|badge| &badge.label)), " ")
    }

    /// For a page of several projects, any of which can have a task of this id.
    pub fn of_project(self, project: &Entry) -> Self {
        Self { id: element_id((&project.name, self.id)), command: self.command.within(project), ..self }
    }
}

/// A stale wait's `since` is its deadline, which its row gives anyway.
pub fn began(wait: &Wait) -> Time {
    if wait.expires_at == Some(wait.since) { wait.created_at } else { wait.since }
}

pub fn kind_name(kind: WaitKind) -> &'static str {
    match kind {
        WaitKind::Review => "Review",
        WaitKind::ReviewComplete => "Approved work",
        WaitKind::Landed => "Landed work",
        WaitKind::PullRequest => "Pull request",
        WaitKind::CompletionHandback => "Handback",
        WaitKind::LiveWindow => "Live operation",
        WaitKind::Monitor => "Monitor",
        WaitKind::ProviderSession => "Agent",
        WaitKind::TrackMemory => "Track memory",
        WaitKind::Budget => "Budget",
        WaitKind::Generic => "Question or condition",
        WaitKind::Task => "Task",
    }
}

impl Page<'_> {
    pub fn wait_row(&self, wait: &Wait) -> Row {
        let (view, shown) = (self.view, wait.row(self.lens));
        let task = wait.task_id.as_ref().and_then(|id| view.task(id).ok());
        // A review is asked of its reviewer, while its wakes go to the coordinator.
        let is_answered = wait.action == Action::AddressReviewChanges;
        let review = task.zip(wait.domain.as_ref()).filter(|_| wait.kind == WaitKind::Review && !is_answered);
        let target = review.map(|(task, domain)| {
            route_for(view, task, domain).map_or(String::new(), |route| self.route(domain, &route))
        });
        let own_turn = wait.next_actor.is(&wait.recipient);
        let attempt = view.world.mailbox(&wait.subject).and_then(|mailbox| {
            let last = mailbox.last_wake(&wait.wait_id)?;
            let last = mailbox.wakes.iter().rfind(|wake| wake.id == last.seq)?;
            // A person whose phone has the news was told, whatever became of it at another notifier.
            let keys = last.keys.iter().filter(|key| key.wait == wait.wait_id && last.recipient == Party::Escalation);
            let mut others = keys.flat_map(|key| mailbox.attempts(key)).filter(|_| !last.went_out());
            let is_heard = |wake: &WakeAttempt| {
                let kind = wake.target.as_deref().and_then(|name| view.config.notifier(name)).map(|it| it.kind);
                wake.recipient == last.recipient && wake.went_out() && kind.is_some_and(|it| it != NotifierType::Log)
            };
            Some(others.find(|wake| is_heard(wake)).unwrap_or(last))
        });
        let asked =
            review.is_some_and(|(task, domain)| task.rounds.get(domain).is_some_and(|round| round.clock().is_some()));
        let open = !wait.settled;
        // What has arrived is no longer due. Only a handback is ready with its deadline still to meet.
        let waits = open && (wait.state != WaitState::Ready || wait.action == Action::DeliverHandback);
        Row {
            id: element_id(&shown.wait_id),
            state: Badge::wait(wait),
            subject: shown
                .task_id
                .as_ref()
                .map(|id| self.task(id))
                .or_else(|| shown.track_id.as_ref().map(|id| self.track(id))),
            kind: kind_name(wait.kind).into(),
            reason: self.quoted(wait.action, &shown.reason),
            command: self.step(&shown.suggested_command),
            actor: if open { self.brief(&shown.next_actor) } else { String::new() },
            waiting_on: match wait.kind {
                _ if is_answered => "the author's changes".into(),
                WaitKind::ReviewComplete if wait.action != Action::AwaitMerge => "merging".into(),
                WaitKind::Landed => "closing".into(),
                WaitKind::Generic => shown.waiting_on.replace('_', " "),
                _ => self.brief(&shown.waiting_on),
            },
            target: target.unwrap_or_default(),
            wake_target: if open && own_turn {
                let (provider, target) =
                    wait.woken_at.clone().map(|address| (address.provider, address.target)).unzip();
                self.address(&provider, &target)
            } else {
                String::new()
            },
            contact: wait.delivery_status.filter(|_| open).and_then(|status| Badge::contact(status, asked)),
            age: self.age(&began(wait)),
            due: wait
                .expires_at
                .filter(|_| waits)
                .map(|due| (if due > view.now { "due" } else { "was due" }, self.when(&due))),
            last_wake: attempt.map(|wake| {
                let outcome = channels::outcome(view.config, wake);
                // Without its recipient, "Sent" could be read as sent to the reviewer.
                let label = format!("To {}: {}", self.brief(self.party(&wake.recipient)), outcome.label.to_lowercase());
                (self.when(&wake.created_at), Badge { label, ..outcome })
            }),
            is_wait: true,
        }
    }

    pub fn action_row(&self, action: &PlanAction) -> Row {
        if let Some(wait) = &action.wait {
            return self.wait_row(wait);
        }
        let (id, state) = (element_id((&action.task_id, &action.session_id, action.action)), action_badge(action));
        let action = action.row(self.lens);
        Row {
            id,
            state,
            subject: action.task_id.as_ref().map(|id| self.task(id)),
            kind: words(action.action.as_str()),
            reason: self.quoted(action.action, &action.reason),
            command: self.step(&action.suggested_command),
            actor: self.brief(&action.actor),
            waiting_on: String::new(),
            target: String::new(),
            wake_target: String::new(),
            contact: None,
            age: self.age(&action.since),
            due: None,
            last_wake: None,
            is_wait: false,
        }
    }
}

pub fn action_badge(action: &PlanAction) -> Badge {
    Situation::of_action(action).badge()
}
