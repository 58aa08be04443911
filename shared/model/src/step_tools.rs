//! A step for an agent that has Fairway's MCP tools, and may have no leave to use a shell.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use crate::live::Phase;
use crate::{Domain, Error, NextStep, TaskId};

/// What the reader of a step can use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interface {
    Shell,
    Tools,
}

/// An argument in capitals is for the caller to fill in.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum ToolUse {
    Call {
        tool: &'static str,
        arguments: Value,
    },
    /// Git, or the project's own checks. The server runs outside the agent's sandbox, so it must not run those.
    Shell {
        shell: String,
    },
}

impl fmt::Display for ToolUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Call { tool, arguments } => write!(f, "the Fairway tool {tool} with {arguments}"),
            Self::Shell { shell } => f.write_str(shell),
        }
    }
}

fn call(tool: &'static str, mut arguments: Value) -> ToolUse {
    arguments.as_object_mut().expect("arguments are an object").retain(|_, value| !value.is_null());
    ToolUse::Call { tool, arguments }
}

/// For what only a person may do.
fn ask(task: Option<&TaskId>, question: &str) -> ToolUse {
    call("wait", json!({ "task": task, "question": question }))
}

impl NextStep {
    pub fn with_tools(&self) -> ToolUse {
        let record = |task: &TaskId, kind: &str, mut arguments: Value| {
            let mut all = json!({ "id": task, "kind": kind });
            all.as_object_mut().into_iter().zip(arguments.as_object_mut()).for_each(|(all, rest)| all.append(rest));
            call("record", all)
        };
        match self {
            Self::Why(task) | Self::ControlRoom(task) => call("why", json!({ "id": task })),
            Self::ShowTask(task) | Self::ListReviewWaits(task) => call("show_task", json!({ "id": task })),
            Self::ListTasks => call("list_tasks", json!({})),
            Self::Plan | Self::ListFindings => call("plan", json!({})),
            Self::Update(task) => ask(Some(task), "Please change this task: WHAT"),
            Self::Claim { task, role } => call("claim", json!({ "id": task, "role": role })),
            Self::ClaimNext => call("claim", json!({})),
            Self::TakeOver(task) => call("claim", json!({ "id": task, "take_over": true })),
            Self::SetStatus { task, status } => call("set_status", json!({ "id": task, "status": status })),
            Self::Reopen { task, status } => {
                call("set_status", json!({ "id": task, "status": status, "reopen": true }))
            }
            Self::Block(task) => call("set_status", json!({ "id": task, "status": "blocked", "reason": "WHY" })),
            Self::Unblock(task) => call("set_status", json!({ "id": task, "status": "todo" })),
            Self::Checkpoint(task) => record(task, "checkpoint", json!({ "text": "TEXT" })),
            Self::Check { task, needs } => record(
                task,
                "evidence",
                json!({
                    "text": "COMMAND",
                    "state": "RESULT",
                    "artifact_type": needs.artifact_type,
                    "artifact": needs.artifact.then_some("PATH"),
                    "notes": needs.sign_off.then_some("signed off by NAME"),
                }),
            ),
            Self::ReportAgain { task, command } => {
                record(task, "evidence", json!({ "text": command, "state": "RESULT" }))
            }
            Self::RecordHandoff(task) => record(task, "handoff", json!({ "to": "ROLE", "text": "TEXT" })),
            Self::RunChecks(_)
            | Self::CheckAgain { .. }
            | Self::Merge { .. }
            | Self::FastForward { .. }
            | Self::Push { .. }
            | Self::Fetch { .. }
            | Self::RestoreBranch { .. }
            | Self::GitStatus { .. }
            | Self::Rebase { .. }
            | Self::Continue { .. }
            | Self::RouteWhole { .. }
            | Self::Typed(_) => ToolUse::Shell { shell: self.to_string() },
            Self::Doctor => {
                ask(None, "Fairway cannot read this project's git history. Please see to what its doctor reports.")
            }

            Self::RouteReview(task) => call("route_review", json!({ "id": task })),
            Self::RouteFrom { task, branch: true } => call("route_review", json!({ "id": task, "branch": "BRANCH" })),
            Self::RouteFrom { task, branch: false } => call("route_review", json!({ "id": task, "commit": "COMMIT" })),
            Self::ChooseReviewer { task, domain } => {
                call("route_review", json!({ "id": task, "domain": domain, "reviewer": "ROLE" }))
            }
            Self::ReviewPacket { task, domain } => call("review_packet", json!({ "id": task, "domain": domain })),
            Self::ReadComments(task) => call("comment", json!({ "id": task })),
            Self::Reply { task, comment } => call("comment", json!({ "id": task, "reply": comment, "text": "TEXT" })),
            Self::GiveVerdict { task, domain, reviewer, commit } => call(
                "record_review",
                json!({ "id": task, "domain": domain, "reviewer": reviewer, "verdict": "VERDICT", "commit": commit }),
            ),
            Self::ReviewFinished(task) => {
                call("record_review", json!({ "id": task, "reviewer": "ROLE", "verdict": "VERDICT" }))
            }
            Self::Nudge { task, domain } => call("nudge", json!({ "id": task, "domain": domain })),
            Self::RecordNotification { task, domain, handback, state } => record(
                task,
                "notification",
                json!({ "to": domain, "state": state, "handback": handback, "text": "HOW" }),
            ),
            Self::MergeReady(task) => call("merge_ready", json!({ "id": task })),

            Self::ListWaits { task, .. } => call("list_waits", json!({ "task": task })),
            Self::ListMonitors => call("list_waits", json!({})),
            Self::AwaitNews => call("wait", json!({})),
            Self::AwaitTask(task) => call("wait", json!({ "task": task })),
            Self::Await(wait) => call("wait", json!({ "wait_id": wait })),
            Self::Acknowledge(wait) => call("ack_wait", json!({ "wait_id": wait })),
            Self::Answer(wait) => call("ack_wait", json!({ "wait_id": wait, "answer": "TEXT" })),
            Self::StartMonitor { task, monitor } => call("monitor", json!({ "id": monitor, "task": task })),
            Self::FinishMonitor(id) => call("monitor", json!({ "id": id, "result": "RESULT" })),
            // Any fact under a session's id shows that it exists, and a wait records one.
            Self::ProveSession(_) => call("wait", json!({ "timeout": "1s" })),
            Self::ReconcileSessions => call("reconcile_sessions", json!({})),
            Self::StartWatcher => {
                ask(None, "Agents are parked, and nothing wakes them. Please start Fairway's watcher.")
            }
            Self::RenewBudget(task) => ask(task.as_ref(), "The budget is spent. Please renew it, or raise it."),
            Self::ReadMemory(track) => call("read_memory", json!({ "track": track })),
            Self::ShowMemory(track) => call("read_memory", json!({ "track": track, "cursor": "0" })),
            Self::StartTrack(track) => call("remember", json!({ "track": track, "objective": "TEXT" })),
            Self::RefreshMemory(track) => call("remember", json!({ "track": track, "from_checkpoints": true })),

            Self::RecordPhase { task, phase: Phase::ExecutionAuthorized } => {
                ask(Some(task), "The live window is ready. Please authorise its run, or block it.")
            }
            Self::RecordPhase { task, phase } => record(task, "phase", json!({ "state": phase })),
            Self::ResetBudget(task) => {
                ask(Some(task), "Its retries are spent. Please reset the budget once the cause is fixed.")
            }
            Self::ApplyFollowUp(finding) => call("add_follow_up", json!({ "finding": finding })),
            Self::After { then, .. } => then.with_tools(),
        }
    }

    /// What has to be done before [`NextStep::with_tools`]. A tool records a check, where the command runs it too.
    pub fn first_with_tools(&self) -> Option<String> {
        if let Self::GiveVerdict { task, domain, .. } = self {
            return Some(review_from_packet(Interface::Tools, task, domain));
        }
        let run = matches!(self.bare(), Self::Check { .. }).then_some("run the check");
        match (self.first(), run) {
            (Some(first), Some(run)) => Some(format!("{first}, and {run}")),
            (first, run) => first.or(run.map(Into::into)),
        }
    }
}

impl Interface {
    /// The command or the call, alone.
    pub fn name(self, step: &NextStep) -> String {
        match self {
            Self::Shell => step.to_string(),
            Self::Tools => step.with_tools().to_string(),
        }
    }

    /// The step, after whatever has to be done first.
    pub fn sentence(self, step: &NextStep) -> String {
        let then = self.name(step);
        match (if self == Self::Tools { step.first_with_tools() } else { step.first() }, step.is_report()) {
            (Some(first), true) => format!("first {first}; only once you have, record that: {then}"),
            (Some(first), false) => format!("first {first}, then: {then}"),
            (None, _) => then,
        }
    }
}

pub(crate) fn review_from_packet(interface: Interface, task: &TaskId, domain: &Domain) -> String {
    let packet = NextStep::ReviewPacket { task: task.clone(), domain: Some(domain.clone()) };
    format!("review the work, starting from {}", interface.name(&packet))
}

impl Error {
    /// The same error, with calls in the place of commands, and arguments in the place of flags.
    pub fn with_tools(self) -> Self {
        // Every second part is a quoted command.
        let reword = |hint: &String| {
            let part = |(place, part): (usize, &str)| match self.steps.iter().find(|(command, _)| command == part) {
                Some((_, named)) => named.clone(),
                None if place % 2 == 1 => format!("`{part}`"),
                None => flags_as_arguments(part),
            };
            hint.split('`').enumerate().map(part).collect()
        };
        let message =
            if self.kind == crate::ErrorKind::Usage { flags_as_arguments(&self.message) } else { self.message.clone() };
        Self { hint: self.hint.as_ref().map(reword), message, kind: self.kind, steps: Vec::new() }
    }
}

/// `--next-action` becomes `next_action`, in quotes.
pub fn flags_as_arguments(words: &str) -> String {
    let flag = regex_lite::Regex::new(r"\B--([a-z][a-z-]*)").expect("it is a regular expression");
    let argument = |found: &regex_lite::Captures<'_>| match &found[1] {
        "payload" | "summary" | "command-text" => "`text`".to_owned(),
        name => format!("`{}`", name.replace('-', "_")),
    };
    flag.replace_all(words, argument).into_owned()
}
