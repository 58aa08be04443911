//! What someone should do next. Rules name a step, and each interface says it in its own way.

use std::fmt;

use crate::failures::FindingId;
use crate::git::Stopped;
use crate::live::Phase;
use crate::review::{CommentNumber, NotificationState};
use crate::{Domain, MonitorId, Role, Seq, SessionId, Status, TaskId, TrackId, WaitId};

/// It prints as a command, in which a word in capitals is for its reader to fill in.
/// Those made of ids and the config are safe in a prompt. Those that hold a command, a branch or a folder are not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NextStep {
    Why(TaskId),
    ShowTask(TaskId),
    ListTasks,
    Plan,
    Update(TaskId),
    ClaimNext,
    Claim {
        task: TaskId,
        role: Option<Role>,
    },
    TakeOver(TaskId),
    SetStatus {
        task: TaskId,
        status: Status,
    },
    Reopen {
        task: TaskId,
        status: Status,
    },
    Block(TaskId),
    Unblock(TaskId),
    Checkpoint(TaskId),
    Check {
        task: TaskId,
        needs: EvidenceNeeds,
    },
    /// Those that the config declares.
    RunChecks(TaskId),
    CheckAgain {
        task: TaskId,
        command: String,
    },
    /// For a failure that was typed in.
    ReportAgain {
        task: TaskId,
        command: String,
    },
    StartMonitor {
        task: TaskId,
        monitor: MonitorId,
    },
    RecordHandoff(TaskId),
    /// `checkout` has the trunk checked out.
    Merge {
        commit: String,
        trunk: String,
        checkout: Option<String>,
    },
    /// Moves the trunk to a commit that contains it. Unlike a merge, it cannot leave a conflict in anyone's checkout.
    FastForward {
        commit: String,
        trunk: String,
        checkout: Option<String>,
    },
    Push {
        commit: String,
        remote: String,
        branch: String,
    },
    Fetch {
        unshallow: bool,
    },
    RestoreBranch {
        branch: String,
        commit: String,
    },
    /// Says which branch, or else which commit, has the task's work.
    RouteFrom {
        task: TaskId,
        branch: bool,
    },
    Doctor,
    /// `worktree`, here and below, has the task's branch, and is named only to a reader who is elsewhere.
    GitStatus {
        worktree: Option<String>,
    },
    Rebase {
        onto: String,
        /// Named, so that a rebase in the wrong checkout fails rather than moves another branch.
        branch: Option<String>,
        /// This commit and those before it are left behind.
        from: Option<String>,
        worktree: Option<String>,
    },
    Continue {
        stopped: Stopped,
        worktree: Option<String>,
    },

    RouteReview(TaskId),
    /// Asks for a review of all that would merge, in place of what it adds to a base.
    RouteWhole {
        task: TaskId,
        trunk: String,
    },
    /// Asks a reviewer of the reader's choice, for `domain` if there is one.
    ChooseReviewer {
        task: TaskId,
        domain: Option<Domain>,
    },
    ReviewPacket {
        task: TaskId,
        domain: Option<Domain>,
    },
    ReadComments(TaskId),
    Reply {
        task: TaskId,
        comment: CommentNumber,
    },
    GiveVerdict {
        task: TaskId,
        domain: Domain,
        reviewer: Role,
        commit: Option<String>,
    },
    ReviewFinished(TaskId),
    Nudge {
        task: TaskId,
        domain: Domain,
    },
    RecordNotification {
        task: TaskId,
        domain: Domain,
        handback: Option<Seq>,
        state: NotificationState,
    },
    ListReviewWaits(TaskId),
    MergeReady(TaskId),

    ListWaits {
        task: Option<TaskId>,
        track: Option<TrackId>,
    },
    ListMonitors,
    AwaitNews,
    AwaitTask(TaskId),
    Await(WaitId),
    Acknowledge(WaitId),
    Answer(WaitId),
    FinishMonitor(MonitorId),
    ProveSession(SessionId),
    ReconcileSessions,
    StartWatcher,
    /// Of a task, or with none, of the day.
    RenewBudget(Option<TaskId>),
    ReadMemory(TrackId),
    ShowMemory(TrackId),
    StartTrack(TrackId),
    RefreshMemory(TrackId),

    ControlRoom(TaskId),
    RecordPhase {
        task: TaskId,
        phase: Phase,
    },
    ResetBudget(TaskId),
    ListFindings,
    ApplyFollowUp(FindingId),

    /// `then` is true only once `work` is done.
    After {
        work: &'static str,
        then: Box<NextStep>,
    },

    /// What a waiter wrote down for itself.
    Typed(String),
}

impl NextStep {
    pub const ALL_WAITS: Self = Self::ListWaits { task: None, track: None };
}

/// What makes a piece of evidence count for a workstream's gate.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct EvidenceNeeds {
    pub artifact_type: Option<String>,
    pub artifact: bool,
    pub sign_off: bool,
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into()
}

/// A flag and its value, or nothing.
fn flag(name: &str, value: &Option<impl fmt::Display>) -> String {
    value.as_ref().map(|value| format!(" --{name} {value}")).unwrap_or_default()
}

fn git_in(folder: &Option<String>) -> String {
    folder.as_ref().map_or("git".into(), |folder| format!("git -C {}", quoted(folder)))
}

impl fmt::Display for NextStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Why(task) => write!(f, "fairway why {task}"),
            Self::ShowTask(task) => write!(f, "fairway task-detail {task}"),
            Self::ListTasks => f.write_str("fairway list"),
            Self::Plan => f.write_str("fairway coordinator plan"),
            Self::Update(task) => write!(f, "fairway update {task}"),
            Self::ClaimNext => f.write_str("fairway claim --next"),
            Self::Claim { task, role } => write!(f, "fairway claim {task}{}", flag("as", role)),
            Self::TakeOver(task) => write!(f, "fairway claim {task} --take-over --reason abandoned"),
            Self::SetStatus { task, status } => write!(f, "fairway set-status {task} {status}"),
            Self::Reopen { task, status } => write!(f, "fairway set-status {task} {status} --reopen"),
            Self::Block(task) => write!(f, "fairway set-status {task} blocked --reason WHY"),
            Self::Unblock(task) => write!(f, "fairway set-status {task} todo"),
            Self::Checkpoint(task) => write!(f, "fairway checkpoint record {task} --summary TEXT"),
            Self::Check { task, needs } => {
                let kind = flag("artifact-type", &needs.artifact_type.as_deref().map(quoted));
                let artifact = flag("artifact", &needs.artifact.then_some("PATH"));
                let notes = flag("notes", &needs.sign_off.then_some("'signed off by NAME'"));
                write!(f, "fairway check {task}{kind}{artifact}{notes} -- COMMAND")
            }
            Self::RecordHandoff(task) => write!(f, "fairway record handoff {task} --to ROLE --payload TEXT"),
            Self::RunChecks(task) => write!(f, "fairway check {task}"),
            Self::CheckAgain { task, command } => write!(f, "fairway check {task} -- {command}"),
            Self::ReportAgain { task, command } => {
                write!(f, "fairway record evidence {task} --command-text {} --result RESULT", quoted(command))
            }
            Self::StartMonitor { task, monitor } => {
                write!(f, "fairway monitor start {monitor} --task {task} --kind ci")
            }
            Self::Merge { commit, checkout: Some(checkout), .. } => {
                write!(f, "git -C {} merge --no-edit {commit}", quoted(checkout))
            }
            Self::Merge { commit, trunk, checkout: None } => {
                write!(f, "git switch {} && git merge --no-edit {commit}", quoted(trunk))
            }
            Self::FastForward { commit, checkout: Some(checkout), .. } => {
                write!(f, "git -C {} merge --ff-only {commit}", quoted(checkout))
            }
            Self::FastForward { commit, trunk, checkout: None } => {
                write!(f, "git fetch . {}", quoted(&format!("{commit}:{trunk}")))
            }
            // If the push is refused, the fetch has brought what the next step must rebase on.
            Self::Push { commit, remote, branch } => {
                let (remote, target) = (quoted(remote), quoted(&format!("{commit}:{branch}")));
                write!(f, "git fetch {remote} && git push {remote} {target}")
            }
            Self::Fetch { unshallow } => write!(f, "git fetch{}", if *unshallow { " --unshallow" } else { " --all" }),
            Self::RestoreBranch { branch, commit } => write!(f, "git branch {} {commit}", quoted(branch)),
            Self::RouteFrom { task, branch: true } => write!(f, "fairway route review {task} --branch BRANCH"),
            Self::RouteFrom { task, branch: false } => write!(f, "fairway route review {task} --commit COMMIT"),
            Self::Doctor => f.write_str("fairway doctor"),
            Self::GitStatus { worktree } => write!(f, "{} status", git_in(worktree)),
            Self::Rebase { onto, branch, from, worktree } => {
                let onto = from.as_ref().map_or(quoted(onto), |from| format!("--onto {} {from}", quoted(onto)));
                let branch = branch.as_ref().map(|branch| format!(" {}", quoted(branch))).unwrap_or_default();
                write!(f, "{} rebase {onto}{branch}", git_in(worktree))
            }
            // An agent has no terminal for the editor that git would open.
            Self::Continue { stopped, worktree } => {
                write!(f, "{} -c core.editor=true {} --continue", git_in(worktree), stopped.command())
            }
            Self::RouteReview(task) => write!(f, "fairway route review {task}"),
            Self::RouteWhole { task, trunk } => write!(f, "fairway route review {task} --base {}", quoted(trunk)),
            Self::ChooseReviewer { task, domain } => {
                write!(f, "fairway route review {task}{} --reviewer ROLE", flag("domain", domain))
            }
            Self::ReviewPacket { task, domain } => write!(f, "fairway packet review {task}{}", flag("domain", domain)),
            Self::ReadComments(task) => write!(f, "fairway comment {task}"),
            Self::Reply { task, comment } => write!(f, "fairway comment {task} TEXT --reply {comment}"),
            Self::GiveVerdict { task, domain, reviewer, commit } => write!(
                f,
                "fairway record review {task} --domain {domain} --reviewer {reviewer} --verdict VERDICT{}",
                flag("commit", commit)
            ),
            Self::ReviewFinished(task) => write!(f, "fairway record review {task} --reviewer ROLE --verdict VERDICT"),
            Self::RecordNotification { task, domain, handback, state } => write!(
                f,
                "fairway record notification {task} --domain {domain}{} --state {state}",
                flag("handoff-id", handback)
            ),
            Self::Nudge { task, domain } => write!(f, "fairway nudge {task} --domain {domain}"),
            Self::ListReviewWaits(task) => write!(f, "fairway review-waits list --task {task}"),
            Self::MergeReady(task) => write!(f, "fairway merge-ready {task}"),
            Self::ListWaits { task, track } => {
                write!(f, "fairway wait list{}{}", flag("task", task), flag("track", track))
            }
            Self::ListMonitors => f.write_str("fairway monitor status"),
            Self::AwaitNews => f.write_str("fairway wait block"),
            Self::AwaitTask(task) => write!(f, "fairway wait block --task {task}"),
            Self::Await(wait) => write!(f, "fairway wait block {wait}"),
            Self::Acknowledge(wait) => write!(f, "fairway wait ack {wait}"),
            Self::Answer(wait) => write!(f, "fairway wait answer {wait} TEXT"),
            Self::FinishMonitor(id) => write!(f, "fairway monitor finish {id} --result RESULT"),
            Self::ProveSession(id) => write!(f, "fairway session upsert --id {id} --pid PID"),
            Self::ReconcileSessions => f.write_str("fairway session reconcile"),
            Self::StartWatcher => f.write_str("fairway watch --send"),
            Self::RenewBudget(task) => write!(f, "fairway budget renew{}", flag("task", task)),
            Self::ReadMemory(track) => write!(f, "fairway memory packet --track {track}"),
            Self::ShowMemory(track) => write!(f, "fairway memory show --track {track}"),
            Self::StartTrack(track) => write!(f, "fairway memory update --track {track} --current-objective TEXT"),
            Self::RefreshMemory(track) => write!(f, "fairway memory update --track {track} --from-checkpoints"),
            Self::ControlRoom(task) => write!(f, "fairway live-window control-room --task {task}"),
            Self::RecordPhase { task, phase } => {
                let authority = if *phase == Phase::ExecutionAuthorized { " --authorized-by NAME" } else { "" };
                write!(f, "fairway live-window record {task} --phase {phase}{authority}")
            }
            Self::ResetBudget(task) => {
                write!(f, "fairway live-window retry-budget record {task} --reset-task TASK --reset-reason WHY")
            }
            Self::ListFindings => f.write_str("fairway audit failure-routing"),
            Self::ApplyFollowUp(finding) => write!(f, "fairway audit failure-routing --apply {finding}"),
            Self::After { then, .. } => then.fmt(f),
            Self::Typed(command) => f.write_str(command),
        }
    }
}

impl serde::Serialize for NextStep {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A script runs what it finds under `suggested_command`.
        if self.is_report() { serializer.serialize_none() } else { serializer.collect_str(self) }
    }
}

schema_as_text!(NextStep);
