//! Retry packets: all that an operator needs for one more bounded attempt. Rendering one records nothing.

use fairway_model::git::Content;
use fairway_model::review::Review;
use fairway_model::tasks::{Evidence, TaskRecord};
use fairway_model::{Error, NextStep, Recorded, Result, Status, TaskId, Time, text, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::authorization::execution_holds;
use super::retry_budget;

const NOT_AUTHORIZATION: &str = "This packet is not authorization to execute. A live run needs execution_authorized, \
                                 recorded for a named person after every required approval.";

const EVIDENCE_SHOWN: usize = 10;

vocabulary! {
    pub enum PacketKind("packet kind") {
        Preflight = "preflight",
        LiveOperation = "live-operation",
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PacketRequest {
    pub kind: PacketKind,
    pub source_sha: String,
    pub operator_surface: String,
    pub artifact_dir: String,
    pub evidence_contract: Vec<String>,
    pub allowed_actions: Vec<String>,
    pub forbidden_actions: Vec<String>,
    pub expires_at: Time,
    pub prior_failure_closure: String,
    pub next_action: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RetryPacket {
    pub task: TaskRecord,
    #[serde(flatten)]
    pub request: PacketRequest,
    /// Which attempt this is, counting meaningful failures.
    pub iteration_count: u32,
    pub meaningful_failures: u32,
    pub coordination_failures: u32,
    pub retry_budget: Option<u32>,
    pub retries_remaining: Option<u32>,
    pub reset_task: Option<TaskId>,
    pub reset_reason: Option<String>,
    pub authorization: &'static str,
    /// What must happen before anyone can authorise a live run.
    pub holds: Vec<String>,
    /// The newest ten.
    pub evidence: Vec<Recorded<Evidence>>,
    /// Each domain's verdict in its current round.
    pub reviews: Vec<Recorded<Review>>,
}

impl PacketRequest {
    fn check(&self, now: Time) -> Result<()> {
        Content::typed(&self.source_sha).map_err(|error| error.at("--source-sha"))?;
        let one = std::slice::from_ref;
        let fields = [
            ("--operator-surface", one(&self.operator_surface)),
            ("--artifact-dir", one(&self.artifact_dir)),
            ("--prior-failure-closure", one(&self.prior_failure_closure)),
            ("--evidence-contract", &self.evidence_contract[..]),
            ("--allowed-action", &self.allowed_actions[..]),
            ("--forbidden-action", &self.forbidden_actions[..]),
        ];
        for (flag, values) in fields {
            text::required(&values.concat(), flag)?;
        }
        if self.expires_at <= now {
            return Err(Error::refused(format!("the expiry {} is in the past", self.expires_at))
                .hint("pass a later --expires-at, such as 2h"));
        }
        let forbids =
            |action: &&String| self.forbidden_actions.iter().any(|no| no.trim().eq_ignore_ascii_case(action.trim()));
        match self.allowed_actions.iter().find(forbids) {
            Some(both) => Err(Error::refused(format!("\"{}\" is both allowed and forbidden", text::excerpt(both, 80)))
                .hint("keep it in one list")),
            None => Ok(()),
        }
    }
}

pub fn retry_packet(view: View<'_>, task: &Task, request: PacketRequest) -> Result<RetryPacket> {
    request.check(view.now)?;
    let id = task.id();
    if view.is_finished(task) {
        return Err(Error::refused(format!("{id} is {}, so there is nothing to retry", task.status)).advise(
            "reopen it with {}",
            [NextStep::Reopen { task: id.clone(), status: Status::known(Status::IN_PROGRESS) }],
        ));
    }
    let budget = retry_budget(view, task);
    let budget = budget.as_ref();
    if let Some(budget) = budget.filter(|budget| budget.exhausted) {
        return Err(Error::refused(format!("{id} gets no retry packet: {}", budget.summary()))
            .hint(format!("add a task that finds the cause, then run `{}`", budget.reset_command())));
    }
    let mut holds: Vec<_> = execution_holds(view, task).into_iter().map(|hold| hold.reason).collect();
    let sha = request.source_sha.trim().to_lowercase();
    let mut known = task.known_contents().filter(|seen| seen.commit.to_lowercase().starts_with(&sha));
    if let Some(approved) = task.approved_contents().next().filter(|approved| !known.any(|seen| seen.same_as(approved)))
    {
        holds.push(format!("the approved commit is {}, not {sha}", approved.short()));
    }
    let meaningful_failures = budget.map_or(0, |budget| budget.meaningful_failures);
    let older = task.evidence().count().saturating_sub(EVIDENCE_SHOWN);
    Ok(RetryPacket {
        task: task.record.clone(),
        request,
        iteration_count: meaningful_failures.saturating_add(1),
        meaningful_failures,
        coordination_failures: budget.map_or(0, |budget| budget.coordination_failures),
        retry_budget: budget.map(|budget| budget.budget),
        retries_remaining: budget.map(|budget| budget.remaining),
        reset_task: budget.and_then(|budget| budget.reset_task.clone()),
        reset_reason: budget.and_then(|budget| budget.reset_reason.clone()),
        authorization: NOT_AUTHORIZATION,
        holds,
        evidence: task.evidence().skip(older).map(Recorded::cloned).collect(),
        reviews: task.rounds.values().filter_map(|round| round.verdict.as_deref().cloned()).collect(),
    })
}

impl RetryPacket {
    /// For the operator. Each value keeps to its own line, so that none can pose as a section.
    pub fn text(&self) -> String {
        let request = &self.request;
        let budget =
            self.retry_budget.zip(self.retries_remaining).map(|(budget, left)| format!("{left} of {budget} left"));
        let reset = self.reset_task.as_ref().zip(self.reset_reason.as_ref()).map(|(id, why)| format!("{id}: {why}"));
        let fields = [
            ("Task", Some(format!("{}: {}", self.task.id, self.task.title))),
            ("Source commit", Some(request.source_sha.clone())),
            ("Operator surface", Some(request.operator_surface.clone())),
            ("Artifact directory", Some(request.artifact_dir.clone())),
            ("Expires", Some(request.expires_at.to_string())),
            (
                "Failures so far",
                Some(format!(
                    "{} meaningful, {} of coordination",
                    self.meaningful_failures, self.coordination_failures
                )),
            ),
            ("Retry budget", budget.or(Some("none recorded".into()))),
            ("Causal reset", reset),
            ("Prior failure closure", Some(request.prior_failure_closure.clone())),
            ("Next action", request.next_action.clone()),
        ];
        let attempt: Vec<_> =
            fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?))).collect();
        let evidence: Vec<_> =
            self.evidence.iter().map(|row| format!("{}: {} (fact {})", row.result, row.command_text, row.id)).collect();
        let reviews: Vec<_> =
            self.reviews.iter().map(|row| format!("{}: {} by {}", row.domain, row.verdict, row.reviewer)).collect();
        let sections = [
            ("Attempt", &attempt),
            ("Allowed", &request.allowed_actions),
            ("Forbidden", &request.forbidden_actions),
            ("Evidence to leave", &request.evidence_contract),
            ("A live run is on hold", &self.holds),
            ("Reviews", &reviews),
            ("Recent evidence", &evidence),
        ];
        let mut page =
            format!("# Retry packet: {}, attempt {}\n\n{}\n", request.kind, self.iteration_count, self.authorization);
        for (heading, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
            page += &format!("\n## {heading}\n\n");
            page.extend(items.iter().map(|item| format!("- {}\n", text::one_line(item))));
        }
        page
    }
}
