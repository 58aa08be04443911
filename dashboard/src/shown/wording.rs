//! The sentences and names that a link is shown, made from states, ids in its scope and roles alone.

use fairway_model::{Event, Party, Role, text};
use fairway_rules::gates::{Gate, GateKind};
use fairway_rules::waits::{Action, Turn, Wait, WaitKind, WaitState};
use fairway_state::Task;

use crate::access::Lens;

pub const BEYOND_SCOPE: &str = "it waits for work that this link does not cover";
const SOMEONE: &str = "someone";

impl Lens<'_> {
    /// To a link, a session is its role and an account is "someone".
    pub fn party(&self, party: &Party) -> String {
        let role = || self.view.world.parties.get(party).and_then(|presence| presence.role());
        match party {
            _ if self.is_local() => party.name().into(),
            Party::Role(_) | Party::Escalation => party.name().into(),
            Party::Session(_) => role().map_or("an agent".into(), ToString::to_string),
            Party::User(_) => SOMEONE.into(),
        }
    }

    /// A name of unknown kind. A link gets it only if the config or `task` shows it to be a role or a domain.
    pub fn name(&self, name: &str, task: Option<&Task>) -> String {
        let (config, parties) = (self.view.config, &self.view.world.parties);
        let is_role = || {
            config.role(name).is_some()
                || config.target_for(name).is_some()
                || [Role::coordinator().as_str(), Party::Escalation.name()].contains(&name)
                || task.is_some_and(|task| has_role(task, name))
        };
        if self.is_local() || is_role() {
            return name.into();
        }
        let session = name.parse().ok().map(Party::Session).filter(|session| parties.contains_key(session));
        session.map_or(SOMEONE.into(), |session| self.party(&session))
    }

    /// Whose turn it is.
    pub fn turn(&self, turn: &Turn) -> String {
        match turn {
            Turn::Of(party) => self.party(party),
            Turn::Forge => turn.to_string(),
            Turn::Monitor(..) if self.is_local() => turn.to_string(),
            Turn::Monitor(..) => "a monitor".into(),
        }
    }

    pub(super) fn task_of(&self, wait: &Wait) -> Option<&Task> {
        self.view.task(wait.task_id.as_ref()?).ok()
    }

    pub(super) fn awaited(&self, wait: &Wait) -> String {
        match (wait.kind, &wait.domain) {
            _ if self.is_local() => wait.waiting_on.clone(),
            (WaitKind::Review, Some(domain)) => domain.to_string(),
            (WaitKind::ReviewComplete | WaitKind::Landed, _) => "closeout".into(),
            (WaitKind::PullRequest, _) => "its pull request".into(),
            (WaitKind::Monitor, _) => "a monitor".into(),
            (WaitKind::TrackMemory, _) => "a refresh".into(),
            (WaitKind::Generic, _) => wait.wake_when.into(),
            _ => self.name(&wait.waiting_on, self.task_of(wait)),
        }
    }

    pub(super) fn wait_reason(&self, wait: &Wait) -> String {
        let condition = || wait.wake_when.replace('_', " ");
        match (wait.action, &wait.question) {
            _ if self.is_local() => wait.reason.clone(),
            (Action::None, _) if wait.state == WaitState::Cancelled => "it is no longer awaited".into(),
            (Action::AnswerQuestion, Some(question)) => format!("a question is open: {}", self.typed(question)),
            (Action::AwaitCondition, _) => format!("it waits for: {}", condition()),
            (action, _) => self.reason(action, self.task_of(wait)),
        }
    }

    pub(super) fn reason(&self, action: Action, task: Option<&Task>) -> String {
        match (action, task) {
            (Action::AwaitDependency, Some(task)) => {
                let holds = self.view.holds(task);
                let is_seen =
                    holds.all().chain(holds.inherited.iter().map(|(_, above)| *above)).all(|id| self.sees(id));
                match is_seen {
                    true => format!("it {}", holds.describe(5)),
                    false => BEYOND_SCOPE.into(),
                }
            }
            (Action::ResolveBlocker, Some(task)) => {
                let cause = task.transitions().pop().and_then(|change| change.fact.reason);
                cause.map_or("it is blocked".into(), |cause| format!("blocked: {}", self.typed(&cause)))
            }
            (action, _) => meaning(action).into(),
        }
    }

    pub(super) fn gate_detail(&self, gate: &Gate) -> String {
        match (gate.kind, gate.ok) {
            _ if self.is_local() => gate.detail.clone(),
            (GateKind::Review, true) => format!("{} approved", gate.name),
            (GateKind::Review, false) => format!("{} has not approved this content", gate.name),
            (GateKind::Landed, true) => "it is on the trunk".into(),
            (GateKind::Landed, false) => "it is not on the trunk yet".into(),
            (GateKind::Dependency, false) => "a task that it depends on is not finished".into(),
            (GateKind::Check, true) => "a check passed".into(),
            (GateKind::Check, false) => "a check has not passed".into(),
            (kind, true) => format!("the {kind} gate is met"),
            (kind, false) => format!("the {kind} gate is not met"),
        }
    }

    /// A fact that is not listed here is shown by its type alone.
    pub(super) fn deed(&self, event: &Event) -> String {
        let with = |head: String, said: Option<&String>| match said {
            Some(said) => format!("{head}: {}", self.typed(said)),
            None => head,
        };
        match event {
            Event::Defined(task) => with(format!("defined for {}", task.role), Some(&task.title)),
            Event::StateImported(state) => format!("imported as {}", state.status),
            Event::Claimed(claim) => format!("claimed by {}", claim.role),
            Event::StatusChanged(change) => {
                let forced = if change.overridden.is_empty() { "" } else { ", forced" };
                with(
                    format!("moved from {} to {}{forced}", change.from_status, change.to_status),
                    change.reason.as_ref(),
                )
            }
            Event::Evidence(evidence) => format!("evidence, {}", evidence.result),
            Event::Handoff(handoff) => format!("handed off to {}", handoff.to_role),
            Event::Routed(routing) => format!("routed to {}", text::listed(routing.asks.iter().map(|ask| &ask.domain))),
            Event::Reviewed(review) => {
                with(format!("{} for {}{}", review.verdict, review.domain, review.relay()), review.reason.as_ref())
            }
            Event::Notified(notice) => format!("notification to {}, {}", notice.domain, notice.state),
            Event::Checkpoint(checkpoint) => {
                with(format!("checkpoint, {}", checkpoint.state), Some(&checkpoint.summary))
            }
            Event::Handback(handback) => format!("handed back to {}", handback.to_role),
            Event::MonitorFinished(end) => format!("a monitor finished, {}", end.result),
            Event::WaitAdded(wait) => format!("{} waits for {}", self.party(&wait.waiter), wait.condition),
            Event::Wake(wake) => format!("wake-up for {}, {}", self.party(&wake.recipient), wake.state),
            Event::WindowPhase(phase) => format!("live window in phase {}", phase.phase),
            other => other.name().replace('_', " "),
        }
    }
}

fn has_role(task: &Task, name: &str) -> bool {
    let is = |role: &Role| role.as_str() == name;
    is(&task.role)
        || is(&task.owner)
        || task.rounds.keys().chain(&task.review_domains).any(|domain| domain.as_str() == name)
        || task.facts.iter().any(|fact| {
            fact.role.as_ref().is_some_and(is) || matches!(&fact.event, Event::Handback(back) if is(&back.to_role))
        })
}

/// An action that is not listed here gets a sentence that tells nothing.
fn meaning(action: Action) -> &'static str {
    match action {
        Action::None => "nothing is left to do",
        Action::DeferredReview => "the review is put off",
        Action::RunMergeReady => "every gate is met, and it may merge",
        Action::CloseTask => "every gate is met, and it may close",
        Action::AddressReviewChanges => "the reviewer did not approve",
        Action::MappingRequired | Action::Reroute => "a reviewer has to be found",
        Action::DeliverNotification => "the reviewer has not been told yet",
        Action::RecordDeliveryProof | Action::AwaitReview | Action::GiveReview => "the review has no verdict yet",
        Action::NudgeReviewer => "the review is overdue",
        Action::CommitChanges | Action::ResolveMergeBlockers => "a gate is not met",
        Action::AwaitMerge => "it is approved, and other work has to merge first",
        Action::DeliverHandback | Action::ActOnHandback => "it was handed back, and is not taken up yet",
        Action::EscalateHandback => "a handback is overdue",
        Action::AdvanceLiveWindow => "its live window is open",
        Action::HandleMissedDeadline => "its live window missed a deadline",
        Action::RecordCausalReset => "its retries are spent",
        Action::CreateFollowUp => "a failure keeps coming back",
        Action::AwaitForge => "CI is running",
        Action::MergePullRequest => "every gate is met, and a person is to merge its pull request",
        Action::MendForge => "its pull request cannot be read",
        Action::AwaitMonitor => "a monitor is running",
        Action::InspectMonitor => "a monitor has no result in time",
        Action::ActOnMonitorResult => "a monitor has finished",
        Action::InspectSession | Action::RecordSessionProof => "its agent is quiet, or has stopped",
        Action::RefreshMemory => "the track's memory is out of date",
        Action::AnswerQuestion | Action::ProvideInput => "it needs a person's answer",
        Action::UnstallTask => "its agents are getting nowhere",
        Action::AnswerPrompt => "an agent asks for permission",
        Action::RenewBudget => "a budget is spent",
        Action::ResumeTurn => "an agent's turn failed, and is to be tried again",
        Action::Resume => "what it waited for has happened",
        Action::InspectWait => "what it waits for has not happened",
        Action::BreakDeadlock => "agents are waiting for each other",
        Action::TakeOverClaim => "it is claimed, with no sign of work",
        Action::DecideStatus => "it has evidence, and no status decision since",
        Action::RefreshCheckpoint => "its last checkpoint is old",
        Action::ClaimTask => "ready, and nobody has claimed it",
        Action::ContinueWork => "work on it is under way",
        _ => "it needs its next step",
    }
}
