//! One question about one task, and what the facts leave open to an answer. The packet offers what the guard allows.

use fairway_model::advisory::{AdviceAction, Job};
use fairway_model::config::after;
use fairway_model::{Domain, Event, Role, Status, TaskId};
use fairway_state::{Task, View};

use super::lookup::reviewing_domains;
use crate::gates::{GateKind, gates_of, merge_readiness};
use crate::live::live_window;
use crate::liveness::SessionState;
use crate::review::route_for;
use crate::sessions::{SessionRow, session_rows};
use crate::tasks::is_ready;
use crate::waits::{ReviewWait, review_waits};

const HIGH_RISK_LEVELS: [&str; 3] = ["high", "critical", "irreversible"];

/// How many tasks besides its own a packet may name.
pub const OTHERS_SHOWN: usize = 12;

pub struct Case<'a> {
    pub view: View<'a>,
    pub task: &'a Task,
    pub job: Job,
    pub members: &'a [TaskId],
}

/// Why the task's state rules `action` out, if it does.
pub(super) fn forbids(view: View<'_>, task: &Task, action: AdviceAction) -> Option<String> {
    let id = task.id();
    let approved = || {
        let mut reviews = gates_of(view, task).into_iter().filter(|gate| gate.kind == GateKind::Review).peekable();
        reviews.peek().is_some() && reviews.all(|gate| gate.ok)
    };
    let held_up = || task.status.is(Status::TODO) && !is_ready(view, task);
    match action {
        AdviceAction::InspectTask | AdviceAction::RenderPacket | AdviceAction::CreateFollowUp => None,
        _ if view.is_finished(task) => Some(format!("{id} is {}", task.status)),
        AdviceAction::RouteReview if !task.started => Some(format!("nobody has started {id}")),
        AdviceAction::RouteReview if approved() => Some(format!("every review of {id} has approved")),
        AdviceAction::WakeProvider if held_up() => Some(format!("{id} waits for unfinished dependencies")),
        AdviceAction::RouteReview
        | AdviceAction::WakeProvider
        | AdviceAction::RecordEvidence
        | AdviceAction::RefreshMemory
        | AdviceAction::RunPreflight
        | AdviceAction::RecordCheckpoint => None,
    }
}

impl Case<'_> {
    /// What makes any action on the task high-risk.
    pub fn hazards(&self) -> Vec<String> {
        let is_high = |level: &&str| HIGH_RISK_LEVELS.iter().any(|high| level.eq_ignore_ascii_case(high));
        let level = self.task.risk_level.as_deref().map(str::trim).filter(is_high);
        let window = live_window(self.view, self.task).filter(|window| window.open);
        let level = level.map(|level| format!("the task's risk level is {}", level.to_lowercase()));
        level.into_iter().chain(window.map(|_| "the task has an open live window".into())).collect()
    }

    /// The task's own role first.
    pub fn roles(&self) -> Vec<Role> {
        let reviewers = self.domains().into_iter().filter_map(|domain| route_for(self.view, self.task, &domain));
        let configured = self.view.config.roles.iter().map(|role| role.name.clone());
        let all = [self.task.owner.clone(), Role::coordinator()].into_iter();
        let mut roles = Vec::new();
        for role in all.chain(reviewers.map(|route| route.reviewer)).chain(configured) {
            roles.extend((!roles.contains(&role)).then_some(role));
        }
        roles
    }

    pub fn domains(&self) -> Vec<Domain> {
        reviewing_domains(self.view, self.task)
    }

    /// Someone other than the author whose approval is still missing.
    pub fn next_reviewer(&self) -> Option<Role> {
        let missing = merge_readiness(self.view, self.task).missing_review_domains;
        let routes = missing.iter().filter_map(|domain| route_for(self.view, self.task, domain));
        routes.map(|route| route.reviewer).find(|reviewer| !self.task.is_author(reviewer.as_str()))
    }

    pub fn open_reviews(&self) -> impl Iterator<Item = ReviewWait> {
        review_waits(self.view, self.task)
            .into_iter()
            .filter(|wait| wait.is_open() && wait.expected_response_at.is_some())
    }

    pub fn is_blocked(&self) -> bool {
        let held_up = !self.view.holds(self.task).is_empty();
        self.task.status.is(Status::BLOCKED) || held_up && !self.view.is_finished(self.task)
    }

    /// The sessions that have not ended, on the task or below it, quietest first.
    pub fn sessions(&self) -> Vec<SessionRow> {
        let mut rows = session_rows(self.view, false);
        rows.retain(|row| {
            row.registration.task_id.as_ref().is_some_and(|id| id == self.task.id() || self.members.contains(id))
        });
        rows.sort_by_key(|row| (row.state, row.last_heartbeat_at));
        rows
    }

    /// A provider may suspect a session earlier than the rules do, but not one that is parked or was just heard from.
    pub fn may_be_stale(&self, session: &SessionRow) -> bool {
        let quiet_from = after(session.last_heartbeat_at, self.view.config.coordinator.checkpoint_stale_after);
        match session.state {
            SessionState::Stale
            | SessionState::Gone
            | SessionState::Failed
            | SessionState::AtPrompt
            | SessionState::MissingProof => true,
            SessionState::Working | SessionState::Idle | SessionState::Interrupted => self.view.has_passed(quiet_from),
            SessionState::Parked | SessionState::OutOfUsage | SessionState::Complete => false,
        }
    }

    /// Above or below it, a dependency or a follow-up either way round, or part of what the job asks about.
    pub fn is_linked(&self, other: &Task) -> bool {
        let leads = |from: &Task, to: &Task| {
            let follows =
                |event: &Event| matches!(event, Event::FollowUpCreated(created) if created.task_id == *to.id());
            self.view.lineage(from).any(|above| above.id() == to.id())
                || from.dependencies.contains(to.id())
                || from.facts.iter().any(|fact| follows(&fact.event))
        };
        let in_track = || self.view.tracks_of(other).iter().any(|track| self.view.tracks_of(self.task).contains(track));
        leads(self.task, other)
            || leads(other, self.task)
            || self.members.contains(other.id())
            || self.job == Job::RefreshMemory && in_track()
    }
}
