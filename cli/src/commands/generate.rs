use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap_complete::Shell;
use fairway_append::{Audit, Restored, Saved};
use fairway_commands::adopt::AdoptReport;
use fairway_commands::live::PhaseOutcome;
use fairway_commands::review::{ReviewOutcome, RouteOutcome};
use fairway_commands::shares::NewShare;
use fairway_commands::tasks::{ImportSummary, StatusChange};
use fairway_commands::waits::HandbackOutcome;
use fairway_commands::waits::NudgeOutcome;
use fairway_model::config::Adapter;
use fairway_model::outputs::{Output, Outputs, prints};
use fairway_model::review::Notification;
use fairway_model::tasks::{Checkpoint, Evidence, Handoff, TaskRecord, Withdrawal};
use fairway_model::usage::Usage;
use fairway_model::{Error, Fact, Recorded, Result};
use fairway_rules::advisory::Verdict;
use fairway_rules::budget::BudgetRow;
use fairway_rules::comments::Comments;
use fairway_rules::coordinator::{Plan, Reconciliation};
use fairway_rules::explain::{TaskDetail, Why};
use fairway_rules::failures::FailureRouting;
use fairway_rules::gates::MergeReadiness;
use fairway_rules::live::{BudgetStatus, LiveWindow, RetryPacket};
use fairway_rules::memory::{Packet, TrackReport};
use fairway_rules::reports::{AutomationReport, CoordinatorReport, DeliveryReport, Digest, UsageReport};
use fairway_rules::review::Preflight;
use fairway_rules::review_packet::ReviewPacket;
use fairway_rules::sessions::{SessionRepair, SessionRow};
use fairway_rules::tasks::CheckpointRow;
use fairway_rules::waits::{MonitorRow, ReviewWait, Wait};
use fairway_rules::wakes::{Mute, WakeRow};
use fairway_store::Share;

use crate::context::{Context, Outcome};
use crate::manual::commands::{self, Binaries};
use crate::manual::schemas;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// Print a shell's completions
    Completions { shell: Shell },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
    /// Write the references of commands, config and JSON into a folder
    Reference { folder: PathBuf },
}

const OUTPUTS: &[Output] = &[
    prints::<Error>("any that fails, on standard error, under `error`"),
    prints::<TaskRecord>("`add`, `update`, `claim`, `audit failure-routing --apply`"),
    prints::<Vec<TaskRecord>>("`ready`, `update` of several tasks"),
    prints::<Vec<fairway_queries::ListedTask>>("`list`"),
    prints::<Vec<fairway_queries::TreeRow>>("`tree`"),
    prints::<Vec<fairway_queries::Hit>>("`search`"),
    prints::<ImportSummary>("`import`"),
    prints::<StatusChange>("`set-status`, `done`, `cancel`"),
    prints::<Vec<StatusChange>>("`set-status`, `done` and `cancel` of several tasks"),
    prints::<TaskDetail>("`task-detail`"),
    prints::<Why>("`why`, `status ID`"),
    prints::<Vec<Fact>>("`log` (with `--follow`, one on each line)"),
    prints::<Recorded<Evidence>>("`check`, `record evidence`"),
    prints::<Vec<Recorded<Evidence>>>("`check` with no command"),
    prints::<Vec<Withdrawal>>("`record withdrawal`"),
    prints::<ReviewOutcome>("`record review`"),
    prints::<Recorded<Handoff>>("`record handoff`"),
    prints::<Recorded<Notification>>("`record notification`"),
    prints::<HandbackOutcome>("`record completion-handback`"),
    prints::<Recorded<Usage>>("`record usage`"),
    prints::<RouteOutcome>("`route review`"),
    prints::<ReviewPacket>("`packet review`"),
    prints::<Comments>("`comment`"),
    prints::<NudgeOutcome>("`nudge`"),
    prints::<MergeReadiness>("`merge-ready`"),
    prints::<Vec<ReviewWait>>("`review-waits list`"),
    prints::<Wait>("`wait add`, `wait answer`, `record completion-handback-supersede`"),
    prints::<Vec<Wait>>("`wait list`, `wait tick`, `wait block`, `wait ack`, `wait cancel`"),
    prints::<Plan>("`fairway`, `status`, `coordinator plan`, `coordinator status`, `coordinator tick`"),
    prints::<Preflight>("`coordinator preflight`"),
    prints::<Reconciliation>("`reconcile active`"),
    prints::<SessionRow>("`session upsert`, `session end`"),
    prints::<Vec<SessionRow>>("`session status`"),
    prints::<Vec<SessionRepair>>("`session reconcile`"),
    prints::<Recorded<Checkpoint>>("`checkpoint record`"),
    prints::<Vec<CheckpointRow>>("`checkpoint status`, `checkpoint stale`"),
    prints::<MonitorRow>("`monitor start`, `monitor finish`"),
    prints::<Vec<MonitorRow>>("`monitor status`"),
    prints::<TrackReport>("`memory update`, `memory append`"),
    prints::<Vec<TrackReport>>("`memory show`, `memory stale`"),
    prints::<Packet>("`memory packet`"),
    prints::<PhaseOutcome>("`live-window record`"),
    prints::<Vec<LiveWindow>>("`live-window status`, `live-window control-room`"),
    prints::<BudgetStatus>("`live-window retry-budget record`"),
    prints::<Vec<BudgetStatus>>("`live-window retry-budget status`"),
    prints::<RetryPacket>("`packet retry`"),
    prints::<FailureRouting>("`audit failure-routing`"),
    prints::<DeliveryReport>("`delivery report`"),
    prints::<AutomationReport>("`automation candidates`"),
    prints::<UsageReport>("`usage report`"),
    prints::<CoordinatorReport>("`coordinator report`"),
    prints::<Verdict>("`advisory validate`"),
    prints::<Vec<Adapter>>("`advisory adapters`"),
    prints::<Vec<WakeRow>>("`wakes list`"),
    prints::<Mute>("`mute`, `unmute`"),
    prints::<Vec<BudgetRow>>("`budget`"),
    prints::<BudgetRow>("`budget renew`"),
    prints::<Digest>("`digest`"),
    prints::<NewShare>("`share create`"),
    prints::<Vec<Share>>("`share list`"),
    prints::<Share>("`share revoke`"),
    prints::<Saved>("`db backup`, `db export FILE`"),
    prints::<Restored>("`db restore`, `db import`"),
    prints::<Audit>("`db check`"),
    prints::<AdoptReport>("`db adopt`"),
    prints::<fairway_commands::projects::AddedProject>("`project add`"),
    prints::<Vec<fairway_commands::projects::ListedProject>>("`project list`"),
    prints::<fairway_commands::projects::RemovedProject>("`project remove`"),
    prints::<super::init::Initialised>("`init`"),
    prints::<super::config::Validation>("`config validate`"),
    prints::<super::setup::SetupReport>("`setup`"),
    prints::<crate::service::ServiceReport>("`service install`, `service status`, `service remove`"),
    prints::<super::doctor::Diagnosis>("`doctor`"),
];

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Binaries { mut fairway, watcher, dashboard } = Binaries::read()?;
        match self.what {
            What::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut fairway, "fairway", &mut script);
                let script = String::from_utf8_lossy(&script);
                return context.print(&script, |screen| screen.block(&script));
            }
            What::Man { folder } => fill(&folder, || {
                [fairway, watcher, dashboard]
                    .into_iter()
                    .try_for_each(|binary| clap_mangen::generate_to(binary, &folder))
            })?,
            What::Reference { folder } => {
                let json = schemas::json([Outputs::of(OUTPUTS), schemas::of_watcher()?]);
                fill(&folder, || {
                    fs::write(folder.join("cli.md"), commands::reference(&fairway))?;
                    fs::write(folder.join("config.md"), schemas::config())?;
                    fs::write(folder.join("json.md"), json)
                })?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn fill(folder: &Path, write: impl FnOnce() -> std::io::Result<()>) -> Result<()> {
    fs::create_dir_all(folder).and_then(|()| write()).map_err(|error| Error::file("write in", folder, &error))
}
