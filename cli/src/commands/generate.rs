use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap_complete::Shell;
use fairway_shared::outputs::{Output, Outputs, prints};
use fairway_shared::{
    Error, Fact, Recorded, Result, adopt, advisory, coordinator, failures, live, memory, reports, review, sessions,
    store, tasks, usage, waits, wakes,
};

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
    prints::<tasks::TaskRecord>("`add`, `update`, `claim`, `audit failure-routing --apply`"),
    prints::<Vec<tasks::TaskRecord>>("`list`, `ready`"),
    prints::<tasks::ImportSummary>("`import`"),
    prints::<tasks::StatusChange>("`set-status`"),
    prints::<tasks::TaskDetail>("`task-detail`"),
    prints::<coordinator::Why>("`why`"),
    prints::<Vec<Fact>>("`log` (with `--follow`, one on each line)"),
    prints::<Recorded<tasks::Evidence>>("`check`, `record evidence`"),
    prints::<review::ReviewOutcome>("`record review`"),
    prints::<Recorded<tasks::Handoff>>("`record handoff`"),
    prints::<Recorded<review::Notification>>("`record notification`"),
    prints::<waits::HandbackOutcome>("`record completion-handback`"),
    prints::<Recorded<usage::Usage>>("`record usage`"),
    prints::<review::RouteOutcome>("`route review`"),
    prints::<tasks::MergeReadiness>("`merge-ready`"),
    prints::<Vec<review::ReviewWait>>("`review-waits list`"),
    prints::<waits::Wait>("`wait add`, `wait answer`, `record completion-handback-supersede`"),
    prints::<Vec<waits::Wait>>("`wait list`, `wait tick`, `wait block`, `wait ack`, `wait cancel`"),
    prints::<coordinator::Plan>("`fairway`, `coordinator plan`, `coordinator status`, `coordinator tick`"),
    prints::<review::Preflight>("`coordinator preflight`"),
    prints::<coordinator::Reconciliation>("`reconcile active`"),
    prints::<sessions::SessionRow>("`session upsert`, `session end`"),
    prints::<Vec<sessions::SessionRow>>("`session status`"),
    prints::<Vec<sessions::SessionRepair>>("`session reconcile`"),
    prints::<Recorded<tasks::Checkpoint>>("`checkpoint record`"),
    prints::<Vec<tasks::CheckpointRow>>("`checkpoint status`, `checkpoint stale`"),
    prints::<waits::MonitorRow>("`monitor start`, `monitor finish`"),
    prints::<Vec<waits::MonitorRow>>("`monitor status`"),
    prints::<memory::TrackReport>("`memory update`, `memory append`"),
    prints::<Vec<memory::TrackReport>>("`memory show`, `memory stale`"),
    prints::<memory::Packet>("`memory packet`"),
    prints::<live::PhaseOutcome>("`live-window record`"),
    prints::<Vec<live::LiveWindow>>("`live-window status`, `live-window control-room`"),
    prints::<live::BudgetStatus>("`live-window retry-budget record`"),
    prints::<Vec<live::BudgetStatus>>("`live-window retry-budget status`"),
    prints::<live::RetryPacket>("`packet retry`"),
    prints::<failures::FailureRouting>("`audit failure-routing`"),
    prints::<reports::DeliveryReport>("`delivery report`"),
    prints::<reports::AutomationReport>("`automation candidates`"),
    prints::<reports::UsageReport>("`usage report`"),
    prints::<reports::CoordinatorReport>("`coordinator report`"),
    prints::<advisory::Verdict>("`advisory validate`"),
    prints::<Vec<advisory::Adapter>>("`advisory adapters`"),
    prints::<Vec<wakes::WakeRow>>("`wakes list`"),
    prints::<wakes::Mute>("`mute`, `unmute`"),
    prints::<store::NewShare>("`share create`"),
    prints::<Vec<store::Share>>("`share list`"),
    prints::<store::Share>("`share revoke`"),
    prints::<store::Saved>("`db backup`, `db export FILE`"),
    prints::<store::Restored>("`db restore`, `db import`"),
    prints::<store::Audit>("`db check`"),
    prints::<adopt::AdoptReport>("`db adopt`"),
    prints::<super::init::Initialised>("`init`"),
    prints::<super::config::Validation>("`config validate`"),
    prints::<super::setup::SetupReport>("`setup`"),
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
