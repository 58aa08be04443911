//! The guard. Every answer passes it, whoever gave it, and it gives every reason that it has at once.

use fairway_model::advisory::{AdviceAction, Finding, Job, Recommendation, WorkState};
use fairway_model::config::{Adapter, Trust};
use fairway_model::{Result, Role, Status, Subject, TaskId, text};

use super::assurance::assurance_of;
use super::case::forbids;
use super::claims::{Claim, claims_in, urges_self_approval};
use super::lookup::{Found, cite, evidence_outcome, look_up};
use super::{Case, Citation, Draft, Redactor, Verdict};
use crate::review::refuse_self_review;
use crate::tasks::is_ready;

/// An answer, with what its sender says about it.
#[derive(Clone)]
pub struct Submission {
    pub task_id: TaskId,
    pub draft: Draft,
    /// The adapter that gave it. With none, a person or an agent wrote it.
    pub provider: Option<String>,
    /// The person who lets high-risk advice be recorded.
    pub authorized_by: Option<String>,
    pub redactor: Redactor,
}

struct Guard<'a> {
    case: &'a Case<'a>,
    submission: &'a Submission,
    draft: Draft,
    /// The citations that hold.
    found: Vec<Found>,
}

impl Case<'_> {
    pub fn judge(&self, submission: &Submission, recording: bool) -> Verdict {
        let mut guard = Guard { case: self, submission, draft: submission.draft.clone(), found: Vec::new() };
        let adapter = guard.provider(recording);
        let mut high_risk = false;
        if guard.draft.legible {
            guard.addressing();
            guard.citations();
            guard.claims();
            guard.finding(adapter.as_ref());
            high_risk = guard.risk(adapter.as_ref(), recording);
        }
        let Guard { draft: Draft { finding, grounds, issues, warnings, .. }, found, .. } = guard;
        let (task_id, provider) = (self.task.id().clone(), adapter.map(|adapter| adapter.name));
        let assurance = assurance_of(self.view, self.task, finding.as_ref());
        let recommendation = finding.map(|finding| Recommendation { finding, task_id, grounds, provider });
        let ok = issues.is_empty();
        let cited =
            found.into_iter().map(|found| found.subject).filter(|subject| *subject != Subject::from(self.task.id()));
        Verdict {
            ok,
            suggested_command: recommendation
                .as_ref()
                .filter(|_| ok)
                .and_then(|valid| self.command_for(&valid.finding)),
            recommendation,
            assurance,
            high_risk,
            issues,
            warnings,
            recorded: false,
            advice_id: None,
            others: cited.collect(),
        }
    }
}

impl Guard<'_> {
    fn reject(&mut self, reason: impl Into<String>) {
        self.draft.issues.push(reason.into());
    }

    fn quoted(&self, name: impl AsRef<str>) -> String {
        self.submission.redactor.excerpt(name.as_ref(), 160)
    }

    fn provider(&mut self, recording: bool) -> Option<Adapter> {
        let (given, claimed) = (self.submission.provider.clone(), self.draft.provider.clone());
        if given.as_ref().zip(claimed.as_ref()).is_some_and(|(given, claimed)| !given.eq_ignore_ascii_case(claimed)) {
            self.reject("the answer names another provider than the one that gave it");
        }
        let adapter = self.case.view.config.adapter(&given.or(claimed)?);
        let adapter = adapter.map_err(|unknown| self.reject(unknown.to_string())).ok()?;
        if let Err(disabled) = adapter.refuse_if_disabled() {
            self.reject(disabled.to_string());
        }
        if recording && let Err(report_only) = adapter.refuse_if_report_only() {
            self.reject(report_only.to_string());
        }
        Some(adapter)
    }

    fn addressing(&mut self) {
        let id = self.case.task.id();
        if let Some(other) = self.draft.task_id.clone().filter(|other| other != id) {
            self.reject(format!("task_id is {}, but the question is about {id}", self.quoted(other)));
        }
        let Some(typed) = self.draft.grounds.target_role.clone() else { return };
        let roles = self.case.roles();
        let respelled = || roles.iter().find(|role| role.as_str().eq_ignore_ascii_case(typed.as_str()));
        match roles.iter().find(|role| **role == typed).or_else(respelled) {
            Some(known) => self.draft.grounds.target_role = Some(known.clone()),
            None if self.case.view.config.roles.is_empty() => {}
            None => {
                self.reject(format!("target_role {typed} is not configured; use one of {}", text::abridged(&roles, 20)))
            }
        }
    }

    fn citations(&mut self) {
        let cited = std::mem::take(&mut self.draft.grounds.cited_fairway_facts);
        if cited.is_empty() {
            self.reject(format!(
                "no fact is cited; cite one such as {}",
                cite(self.case.view, self.case.task, &["status"])
            ));
        }
        for typed in cited {
            let kept = match self.look_up(&typed) {
                Ok(found) => {
                    let canonical = found.citation.to_string();
                    self.found.push(found);
                    canonical
                }
                Err(why) => {
                    self.reject(format!(
                        "citation \"{}\" does not hold: {}",
                        self.quoted(&typed),
                        self.submission.redactor.clean(&why)
                    ));
                    self.quoted(&typed)
                }
            };
            self.draft.grounds.cited_fairway_facts.push(kept);
        }
    }

    fn look_up(&self, typed: &str) -> Result<Found, String> {
        let Case { view, task, job, members } = *self.case;
        let found = look_up(view, &typed.parse::<Citation>().map_err(|error| error.to_string())?)?;
        let linked = match (&found.task_id, &found.subject) {
            (Some(id), _) => members.contains(id) || view.task(id).is_ok_and(|other| self.case.is_linked(other)),
            (None, track) => view.tracks_of(task).iter().any(|own| Subject::from(own) == *track),
        };
        match found.replaced_by {
            _ if !linked => Err(format!("it is not about {} or a task linked to it", task.id())),
            // A summary may tell what happened before.
            Some(later) if job != Job::SummarizeEvidence => Err(format!("fact {later} has replaced it")),
            _ => Ok(found),
        }
    }

    fn claims(&mut self) {
        // The rules cite what they use, and only quote what people wrote.
        if self.draft.from_rules {
            return;
        }
        let prose = self.draft.finding.iter().flat_map(Finding::prose).map(|(_, said)| said);
        let prose = text::joined(prose.chain([&self.draft.grounds.rationale]), "\n");
        if urges_self_approval(&prose) {
            self.reject("self-approval: it tells an author to review or approve their own work");
        }
        let mut names = self.case.domains();
        names.extend(self.case.roles().iter().map(Role::as_domain));
        // Another task's approval backs nothing unless the text says whose it is.
        let words: Vec<_> = prose
            .split([' ', '\n', ',', ':', ';', '(', ')', '\'', '"', '`'])
            .map(|word| word.trim_end_matches('.'))
            .collect();
        let is_meant = |id: &TaskId| id == self.case.task.id() || words.contains(&id.as_str());
        let backing = self.found.iter().filter(|found| found.task_id.as_ref().is_some_and(is_meant));
        let shown: Vec<&Claim> = backing.flat_map(|found| &found.shows).collect();
        let unbacked = claims_in(&prose, &names).into_iter().filter(|claim| !shown.contains(&claim));
        let say =
            |claim: Claim| format!("uncited claim: it says that {}, and no cited fact shows that", claim.wording());
        self.draft.issues.extend(unbacked.map(say));
    }

    fn finding(&mut self, adapter: Option<&Adapter>) {
        let Case { view, task, members, .. } = *self.case;
        let id = task.id();
        match self.draft.finding.clone() {
            Some(Finding::NextAction { action }) => self.action(action, adapter),
            Some(Finding::ClassifyState { state }) if !self.case.may_be(state) => {
                self.reject(format!("{id} cannot be called {state}: its status is {}", task.status));
            }
            Some(Finding::SummarizeEvidence { outcome, .. }) if outcome != evidence_outcome(task) => {
                self.reject(format!("outcome is {outcome}, but the evidence comes to {}", evidence_outcome(task)));
            }
            Some(Finding::StaleSessions { stale_sessions }) => {
                let sessions = self.case.sessions();
                for named in stale_sessions {
                    let is_cited = self.found.iter().any(|found| found.subject == Subject::from(&named));
                    let problem = match sessions.iter().find(|session| session.id == named) {
                        None => "is not a live session of this work",
                        Some(session) if !self.case.may_be_stale(session) => "is parked, or was heard from lately",
                        Some(_) if !is_cited => "is called stale, and is not cited",
                        Some(_) => continue,
                    };
                    self.reject(format!("session {} {problem}", self.quoted(named)));
                }
            }
            Some(Finding::RankReady { ranked_tasks }) => {
                if ranked_tasks.is_empty() && !members.is_empty() {
                    self.reject("ranked_tasks is empty, although tasks are ready");
                }
                for stranger in ranked_tasks.iter().filter(|ranked| !members.contains(ranked)) {
                    self.reject(format!("{} is not one of the ready tasks", self.quoted(stranger)));
                }
            }
            Some(Finding::LabelBlocked { .. }) if !self.case.is_blocked() => {
                self.reject(format!("{id} is not blocked"))
            }
            Some(Finding::RefreshMemory { track_id, .. }) if !view.tracks_of(task).contains(&track_id) => {
                self.reject(format!("{id} is not in track {}", self.quoted(track_id)));
            }
            _ => {}
        }
    }

    fn action(&mut self, action: AdviceAction, adapter: Option<&Adapter>) {
        let Case { view, task, .. } = *self.case;
        if let Some(adapter) = adapter.filter(|adapter| !adapter.allows(action)) {
            self.reject(format!(
                "provider {} may recommend only {}",
                adapter.name,
                text::listed(&adapter.allowed_actions)
            ));
        }
        if let Some(why) = forbids(view, task, action) {
            self.reject(format!("{action} is not allowed now: {why}"));
        }
        let reviewer = self.draft.grounds.target_role.as_ref().filter(|_| action == AdviceAction::RouteReview);
        if let Some(Err(own)) = reviewer.map(|reviewer| refuse_self_review(task, reviewer.as_str())) {
            self.reject(format!("self-review: {}", own.message));
        }
    }

    /// Returns whether the advice is high-risk.
    fn risk(&mut self, adapter: Option<&Adapter>, recording: bool) -> bool {
        let (flagged, human) = (!self.draft.grounds.risk_flags.is_empty(), self.draft.grounds.requires_human);
        if flagged && !human {
            self.reject("it has risk flags, so requires_human must be true");
        }
        let Some(action) = self.draft.finding.as_ref().and_then(Finding::action).filter(|action| !action.is_harmless())
        else {
            return false;
        };
        let hazards = flagged.then(|| "it has risk flags".to_owned()).into_iter().chain(self.case.hazards());
        let why = text::joined(hazards, "; ");
        if why.is_empty() {
            return false;
        }
        let high_risk = format!("{action} is high-risk here ({why})");
        if !flagged && !human {
            self.reject(format!("{high_risk}, so requires_human must be true"));
        }
        if let Some(adapter) = adapter.filter(|adapter| adapter.trust == Trust::Low) {
            self.reject(format!("{high_risk}, and provider {} has low trust", adapter.name));
            return true;
        }
        let is_adviser = |name: &str| adapter.is_some_and(|adapter| adapter.name.eq_ignore_ascii_case(name.trim()));
        let unauthorized = format!("{high_risk}, so recording it needs --authorized-by NAME");
        match text::given(self.submission.authorized_by.clone()) {
            Some(name) if self.case.task.is_author(&name) || is_adviser(&name) => {
                self.reject(format!(
                    "self-approval: {} wrote the work or the advice, and cannot authorise it",
                    self.quoted(name)
                ));
            }
            Some(_) => {}
            None if recording => self.reject(unauthorized),
            None => self.draft.warnings.push(unauthorized),
        }
        true
    }
}

impl Case<'_> {
    /// Whether the facts leave room for calling the work `state`.
    pub(super) fn may_be(&self, state: WorkState) -> bool {
        let status = &self.task.status;
        match state {
            WorkState::Done => self.view.is_finished(self.task),
            _ if self.view.is_finished(self.task) => false,
            WorkState::Ready => is_ready(self.view, self.task),
            WorkState::Active => !status.is(Status::TODO) && !status.is(Status::BLOCKED),
            WorkState::Waiting | WorkState::Blocked | WorkState::Stale | WorkState::Conflicting => true,
        }
    }
}
