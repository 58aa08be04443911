//! A step as advice: what has to be done first, and whether its command may be offered bare.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::live::Phase;
use crate::step_tools::review_from_packet;
use crate::{Interface, NextStep, TaskId, WaitId};

impl NextStep {
    /// This step, once `work` is done.
    pub fn after(self, work: &'static str) -> Self {
        Self::After { work, then: self.into() }
    }

    /// The step without the work that comes before it.
    pub fn bare(&self) -> &Self {
        if let Self::After { then, .. } = self { then.bare() } else { self }
    }

    /// Whether it only reports something done by hand. Run blindly, it would record what never happened.
    pub fn is_report(&self) -> bool {
        matches!(
            self.bare(),
            Self::RecordNotification { .. }
                | Self::ReportAgain { .. }
                | Self::StartMonitor { .. }
                | Self::RecordPhase { .. }
                | Self::FinishMonitor(_)
                | Self::Unblock(_)
                | Self::Acknowledge(WaitId::Handback(_))
        )
    }

    /// What its reader has to do before the command is true.
    pub fn first(&self) -> Option<String> {
        Some(match self {
            Self::After { work, .. } => (*work).into(),
            Self::RecordNotification { domain, handback: None, .. } => {
                format!(
                    "start an agent for {domain}, which gets the request by itself, or else tell the reviewer yourself"
                )
            }
            Self::RecordNotification { domain, .. } => format!("tell {domain} of the handback yourself"),
            Self::RecordPhase { phase, .. } => deed_before(*phase).into(),
            Self::FinishMonitor(_) => "find out how the run ended".into(),
            Self::Unblock(_) => "remove what blocks it".into(),
            Self::Acknowledge(WaitId::Handback(_)) => "read the handback, and take up what it asks".into(),
            Self::GiveVerdict { task, domain, .. } => review_from_packet(Interface::Shell, task, domain),
            Self::ReviewFinished(_) => "review the work".into(),
            Self::Reply { comment, .. } => {
                format!("make the change that comment {comment} asks for and commit it, or decide why not")
            }
            Self::ChooseReviewer { .. } => "choose a role that can review it".into(),
            Self::StartMonitor { .. } => "start the CI run again".into(),
            Self::GitStatus { .. } => "commit or remove the files that are not committed".into(),
            Self::Continue { .. } => {
                "resolve each conflict so that both changes are kept, and git add those files".into()
            }
            Self::RenewBudget(_) => "have a person agree to spend more".into(),
            Self::Answer(_) => "get a person's answer".into(),
            Self::ResetBudget(_) => "have the cause of the failures fixed in a task of its own".into(),
            _ => return None,
        })
    }

    /// The command, after whatever has to be done first.
    pub fn sentence(&self) -> String {
        Interface::Shell.sentence(self)
    }

    /// Git does not say what comes after its command, so a step that runs git is followed by this one.
    pub fn sequel(&self, task: &TaskId) -> Option<Self> {
        let runs_git = matches!(
            self.bare(),
            Self::Merge { .. }
                | Self::FastForward { .. }
                | Self::Push { .. }
                | Self::Fetch { .. }
                | Self::RestoreBranch { .. }
                | Self::GitStatus { .. }
                | Self::Rebase { .. }
                | Self::Continue { .. }
        );
        runs_git.then(|| Self::Why(task.clone()))
    }

    pub fn is_a_wait(&self) -> bool {
        matches!(self, Self::AwaitNews | Self::AwaitTask(_) | Self::Await(_))
    }

    /// Whether it is right for someone whose turn it is not.
    pub fn is_anyones(&self) -> bool {
        self.is_a_wait()
            || matches!(
                self,
                Self::Why(_) | Self::ShowTask(_) | Self::ListReviewWaits(_) | Self::ControlRoom(_) | Self::Nudge { .. }
            )
    }
}

fn deed_before(phase: Phase) -> &'static str {
    match phase {
        Phase::PacketReady => "prepare a new packet",
        Phase::ApprovalsReady => "read back the approvals against the packet",
        Phase::ExecutionAuthorized => "have a person authorise the run",
        Phase::OperatorRunning => "have the operator ready to start the run",
        Phase::CloseoutRequired => "finish the run, and record its evidence",
        Phase::Done => "check the result, and hand it back",
        Phase::Blocked => "stop the run",
    }
}

/// The two fields that a row's step has in JSON.
#[derive(Serialize, JsonSchema)]
pub struct StepFields {
    /// Null for a step that only reports something done by hand.
    suggested_command: Option<NextStep>,
    /// The command, after whatever has to be done first.
    next_step: Option<String>,
}

impl From<&Option<NextStep>> for StepFields {
    fn from(step: &Option<NextStep>) -> Self {
        Self { suggested_command: step.clone(), next_step: step.as_ref().map(NextStep::sentence) }
    }
}

impl StepFields {
    /// For `#[serde(flatten, serialize_with)]`.
    pub fn of<S: Serializer>(step: &Option<NextStep>, serializer: S) -> Result<S::Ok, S::Error> {
        Self::from(step).serialize(serializer)
    }
}
