//! The answers of `rules-only`: the plan's own, put in the form of advice.

use fairway_model::advisory::{AdviceAction, BlockedLabel, EvidenceOutcome, Finding, Grounds, Job, WorkState};
use fairway_model::{Role, Status, TrackId, text};

use super::lookup::{cite, evidence_outcome, latest_runs};
use super::packet::blocked_reason;
use super::{Case, Choices, Draft, Redactor};
use crate::coordinator::{Class, PlanAction, actions_on};
use crate::gates::unmet_closing_gates;
use crate::memory::track_report;
use crate::review::route_for;
use crate::waits::Action as Planned;

const LISTED: usize = 8;

/// The first label with one of its words in the reason is given.
const BLOCKED_WORDS: &[(BlockedLabel, &str)] = &[
    (BlockedLabel::Access, "access permission permissions credential credentials token key keys login vpn denied"),
    (BlockedLabel::Decision, "decision decide question clarification clarify answer requirements"),
    (BlockedLabel::Review, "review reviews reviewer approval approve signoff"),
    (BlockedLabel::External, "vendor upstream customer supplier external"),
    (BlockedLabel::Environment, "environment staging outage down disk network runner cluster quota"),
    (BlockedLabel::FailingCheck, "test tests ci build lint fails failing failed flaky"),
    (BlockedLabel::Dependency, "depends dependency prerequisite"),
];

struct Rules<'a> {
    case: &'a Case<'a>,
    redactor: &'a Redactor,
    next: Option<PlanAction>,
    grounds: Grounds,
}

impl Case<'_> {
    pub(super) fn own_answer(&self, choices: &Choices, redactor: &Redactor) -> Draft {
        let cited_fairway_facts = vec![cite(self.view, self.task, &["status"])];
        let grounds = Grounds { confidence: 1.0, cited_fairway_facts, ..Grounds::default() };
        let mut rules =
            Rules { case: self, redactor, next: actions_on(self.view, self.task).into_iter().next(), grounds };
        rules.grounds.rationale = rules.plan_says();
        let finding = match self.job {
            Job::NextAction => Some(rules.next_action(choices.allowed_actions.as_deref().unwrap_or_default())),
            Job::ClassifyState => Some(rules.state()),
            Job::SummarizeEvidence => Some(rules.evidence()),
            Job::StaleSessions => Some(rules.stale_sessions()),
            Job::DraftHandoff => Some(rules.handoff()),
            Job::RankReady => Some(rules.ranking(choices)),
            Job::LabelBlocked => Some(rules.blocked_label()),
            Job::RefreshMemory => choices.track_id.as_ref().map(|track| rules.memory(track)),
        };
        Draft { job: self.job, finding, grounds: rules.grounds, legible: true, from_rules: true, ..Draft::default() }
    }
}

impl Rules<'_> {
    fn quote(&self, said: &str) -> String {
        self.redactor.excerpt(said, 200)
    }

    fn cite(&mut self, keys: &[&str]) {
        self.grounds.cited_fairway_facts.push(cite(self.case.view, self.case.task, keys));
    }

    fn plan_says(&self) -> String {
        match &self.next {
            Some(next) => format!("The plan's next step is {}: {}", next.action, self.quote(&next.reason)),
            None => format!("It is {}, and nothing is left to do", self.case.task.status),
        }
    }

    /// Whose turn the plan says it is, as a role.
    fn actor(&self) -> Role {
        let named = |next: &PlanAction| self.case.roles().into_iter().find(|role| next.actor.is_role(role));
        self.next.as_ref().and_then(named).unwrap_or_else(|| self.case.task.owner.clone())
    }

    /// The reviewer whom the plan's next step is about.
    fn awaited_reviewer(&self) -> Option<Role> {
        let domain =
            self.next.as_ref()?.wait.as_ref()?.domain.as_ref().filter(|domain| self.case.domains().contains(domain))?;
        Some(route_for(self.case.view, self.case.task, domain)?.reviewer)
    }

    fn next_action(&mut self, allowed: &[AdviceAction]) -> Finding {
        let (outcome, reviewer) = (evidence_outcome(self.case.task), self.case.next_reviewer());
        let (planned, target) = match self.next.as_ref().map_or(Planned::None, |next| next.action) {
            Planned::Reroute if reviewer.is_some() => (AdviceAction::RouteReview, reviewer),
            Planned::DecideStatus | Planned::ContinueWork if outcome == EvidenceOutcome::Pass => match reviewer {
                Some(_) => (AdviceAction::RouteReview, reviewer),
                None => (AdviceAction::RunPreflight, None),
            },
            Planned::ContinueWork => (AdviceAction::RecordEvidence, None),
            Planned::DeliverNotification | Planned::NudgeReviewer => {
                (AdviceAction::WakeProvider, self.awaited_reviewer())
            }
            Planned::ClaimTask
            | Planned::Resume
            | Planned::AddressReviewChanges
            | Planned::DeliverHandback
            | Planned::ActOnHandback
            | Planned::EscalateHandback
            | Planned::ActOnMonitorResult => (AdviceAction::WakeProvider, None),
            Planned::RunMergeReady | Planned::ResolveMergeBlockers => (AdviceAction::RunPreflight, None),
            Planned::CreateFollowUp | Planned::RecordCausalReset => (AdviceAction::CreateFollowUp, None),
            Planned::RefreshCheckpoint => (AdviceAction::RecordCheckpoint, None),
            Planned::RefreshMemory => (AdviceAction::RefreshMemory, None),
            Planned::AdvanceLiveWindow => (AdviceAction::RenderPacket, None),
            // The plan knows more steps than advice has actions, and looking is always safe.
            _ => (AdviceAction::InspectTask, None),
        };
        let action = if allowed.contains(&planned) {
            planned
        } else {
            allowed.first().copied().unwrap_or(AdviceAction::InspectTask)
        };
        let for_a_person = self.next.as_ref().is_some_and(|next| next.classification == Class::NeedsPerson);
        self.grounds.requires_human = for_a_person || !action.is_harmless() && !self.case.hazards().is_empty();
        self.grounds.target_role = Some(target.filter(|_| action == planned).unwrap_or_else(|| self.actor()));
        if action != planned {
            self.grounds.confidence = 0.3;
        }
        self.cite(&["evidence", "review"]);
        Finding::NextAction { action }
    }

    fn state(&mut self) -> Finding {
        let Case { view, task, .. } = *self.case;
        let state = match self.next.as_ref().map(|next| next.classification) {
            _ if view.is_finished(task) => WorkState::Done,
            _ if task.status.is(Status::BLOCKED) => WorkState::Blocked,
            Some(Class::Stale | Class::NotificationFailed) => WorkState::Stale,
            Some(Class::Blocked | Class::NeedsPerson) => WorkState::Blocked,
            Some(Class::Ready) => WorkState::Ready,
            _ if task.status.is(Status::REVIEW) && evidence_outcome(task) == EvidenceOutcome::Fail => {
                self.grounds.rationale = "It is in review, and the newest run of a check failed".into();
                self.cite(&["evidence"]);
                WorkState::Conflicting
            }
            Some(Class::Waiting) => WorkState::Waiting,
            _ if task.status.is(Status::TODO) || self.case.open_reviews().next().is_some() => WorkState::Waiting,
            _ => WorkState::Active,
        };
        Finding::ClassifyState { state }
    }

    /// Cites the newest runs, and describes them.
    fn runs(&mut self) -> String {
        let runs = latest_runs(self.case.task);
        let mut lines = Vec::new();
        for run in runs.iter().take(LISTED) {
            self.grounds.cited_fairway_facts.push(format!("evidence:{} result={}", run.id, run.result));
            lines.push(format!("{}: {}", run.result, self.quote(&run.command_text)));
        }
        lines.extend((runs.len() > LISTED).then(|| format!("and {} more", runs.len() - LISTED)));
        if lines.is_empty() { "no evidence is recorded".into() } else { lines.join("\n") }
    }

    fn evidence(&mut self) -> Finding {
        let task = self.case.task;
        let (runs, commands) =
            (text::counted(task.evidence().count(), "run"), text::counted(latest_runs(task).len(), "command"));
        self.grounds.rationale = format!("{runs} of {commands}; the newest run of each command counts");
        self.grounds.cited_fairway_facts.clear();
        self.cite(&["evidence"]);
        Finding::SummarizeEvidence { outcome: evidence_outcome(task), summary: self.runs() }
    }

    fn stale_sessions(&mut self) -> Finding {
        let sessions = self.case.sessions();
        let stale = sessions.iter().filter(|session| session.state.is_lost());
        let stale_sessions: Vec<_> = stale.map(|session| session.id.clone()).collect();
        self.grounds.cited_fairway_facts.extend(stale_sessions.iter().map(|id| format!("session:{id} state=stale")));
        let (all, limit) = (text::counted(sessions.len(), "live session"), self.case.view.config.sessions.stale_after);
        self.grounds.rationale = format!("Of {all}, {} stayed quiet for {limit} without parking", stale_sessions.len());
        Finding::StaleSessions { stale_sessions }
    }

    fn handoff(&mut self) -> Finding {
        let (task, id) = (self.case.task, self.case.task.id());
        let reviewer = self.case.next_reviewer().filter(|_| task.status.is(Status::REVIEW));
        self.grounds.target_role = Some(reviewer.unwrap_or_else(|| self.actor()));
        self.cite(&["evidence", "review"]);
        let mut lines = vec![format!("{id} ({}) is {}, with {}.", self.quote(&task.title), task.status, task.owner)];
        lines.extend(
            task.checkpoints()
                .next_back()
                .map(|checkpoint| format!("Last checkpoint: {}", self.quote(&checkpoint.summary))),
        );
        lines.push(format!("Evidence: {}", self.runs().replace('\n', "; ")));
        let unmet = unmet_closing_gates(self.case.view, task);
        lines.extend(unmet.iter().take(LISTED).map(|gate| format!("Still needed: {}", self.quote(&gate.detail))));
        lines.extend([self.plan_says(), format!("Check with `fairway why {id}` before you act.")]);
        Finding::DraftHandoff { draft: lines.join("\n") }
    }

    fn ranking(&mut self, choices: &Choices) -> Finding {
        let ranked_tasks = choices.ready_tasks.clone().unwrap_or_default();
        self.grounds.cited_fairway_facts.extend(ranked_tasks.iter().map(|id| format!("task:{id} ready=true")));
        self.grounds.rationale =
            format!("{} ready, in order of priority, sequence and age", text::counted(self.case.members.len(), "task"));
        Finding::RankReady { ranked_tasks }
    }

    fn blocked_label(&mut self) -> Finding {
        let Case { view, task, .. } = *self.case;
        let reason = blocked_reason(task).unwrap_or_default().to_lowercase();
        let said: Vec<_> = reason.split(|c: char| !c.is_alphanumeric()).collect();
        let worded = BLOCKED_WORDS
            .iter()
            .find_map(|(label, words)| Some((*label, words.split(' ').find(|word| said.contains(word))?)));
        let unmet = view.unmet_dependencies(&task.dependencies);
        let (label, confidence, rationale) = match worded {
            Some((label, word)) => (label, 0.6, format!("Its reason has the word \"{word}\"")),
            None if !unmet.is_empty() => {
                let dependencies = unmet.iter().take(LISTED).flat_map(|id| view.task(id));
                self.grounds
                    .cited_fairway_facts
                    .extend(dependencies.map(|dependency| cite(view, dependency, &["status"])));
                (BlockedLabel::Dependency, 1.0, format!("It depends on {}", text::abridged(&unmet, LISTED)))
            }
            None if evidence_outcome(task) == EvidenceOutcome::Fail => {
                self.cite(&["evidence"]);
                (BlockedLabel::FailingCheck, 0.6, "The newest run of a check failed".into())
            }
            None => (BlockedLabel::Unclear, 0.3, "No rule fits its reason".into()),
        };
        (self.grounds.confidence, self.grounds.rationale) = (confidence, rationale);
        Finding::LabelBlocked { label }
    }

    fn memory(&mut self, track_id: &TrackId) -> Finding {
        let view = self.case.view;
        let report = track_report(view, track_id);
        let (mut blockers, mut next_actions) = (Vec::new(), Vec::new());
        for task in report.active_tasks.iter().take(LISTED).flat_map(|active| view.task(&active.id)) {
            let Some(next) = actions_on(view, task).into_iter().next() else { continue };
            let stuck = matches!(next.classification, Class::Blocked | Class::NeedsPerson | Class::NotificationFailed);
            let list = if stuck { &mut blockers } else { &mut next_actions };
            list.push(format!("{}: {}: {}", task.id(), next.action, self.quote(&next.reason)));
            self.grounds
                .cited_fairway_facts
                .extend((task.id() != self.case.task.id()).then(|| cite(view, task, &["status"])));
        }
        let leading = report.active_tasks.first().map_or(&self.case.task.title, |active| &active.title);
        let current_objective =
            self.redactor.excerpt(report.profile.current_objective.as_ref().unwrap_or(leading), 2000);
        self.grounds.rationale =
            format!("The plan's next steps for the track's {}", text::counted(report.active_tasks.len(), "open task"));
        Finding::RefreshMemory { track_id: track_id.clone(), current_objective, blockers, next_actions }
    }
}
