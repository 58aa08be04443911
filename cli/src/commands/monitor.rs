use fairway_commands::waits::{record_monitor_result, start_monitor};
use fairway_model::waits::{Monitor, MonitorKind, MonitorOutcome, MonitorResult};
use fairway_model::{MonitorId, TaskId, When};
use fairway_rules::waits::{MonitorRow, monitor_rows};
use fairway_store::Scope;

use crate::context::{Context, Outcome};
use crate::input::long_text;
use crate::output::or_dash;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Note that a task is waiting for something to finish
    Start(Box<Start>),
    /// Record its result, and wake whoever waits for it
    #[command(after_help = "Example:\n  fairway monitor finish ci-T-1 --result pass")]
    Finish {
        id: MonitorId,
        /// pass, fail or blocked
        #[arg(long)]
        result: MonitorOutcome,
        /// Where its output is
        #[arg(long, value_name = "PATH")]
        artifact: Option<String>,
        /// How long it took
        #[arg(long)]
        duration_seconds: Option<u32>,
        /// Text, @FILE or -
        #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
        notes: Option<String>,
    },
    /// List the monitors that are running
    #[command(alias = "list", after_help = "Example:\n  fairway monitor status --task T-1")]
    Status {
        /// Only this task's
        #[arg(long, value_name = "ID")]
        task: Option<TaskId>,
        /// Finished ones too
        #[arg(long, alias = "include-done")]
        all: bool,
    },
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway monitor start ci-T-1 --task T-1 --kind ci")]
struct Start {
    id: MonitorId,
    /// The task that waits for it
    #[arg(long, value_name = "ID")]
    task: TaskId,
    /// ci, deploy, uat, commit or other
    #[arg(long, default_value = "other")]
    kind: MonitorKind,
    /// Have the watcher poll this [[monitors]] entry, and record the result
    #[arg(long, value_name = "NAME")]
    using: Option<String>,
    /// What is watched, such as a pull request's number
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// [default: the task's]
    #[arg(long)]
    commit: Option<String>,
    /// [default: the task's]
    #[arg(long)]
    branch: Option<String>,
    /// When to report it as stale [default: notification_ack_timeout]
    #[arg(long, value_name = "TIME")]
    deadline: Option<When>,
    /// Only shown
    #[arg(long)]
    owner: Option<String>,
    /// Only shown
    #[arg(long)]
    process: Option<String>,
    /// Only shown, never run
    #[arg(long)]
    command: Option<String>,
    /// Only shown
    #[arg(long)]
    success: Option<String>,
    /// Only shown
    #[arg(long)]
    failure: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let row = match self.command {
            Command::Start(start) => {
                let Start {
                    id,
                    task,
                    kind,
                    using,
                    reference,
                    commit,
                    branch,
                    deadline,
                    owner,
                    process,
                    command,
                    success,
                    failure,
                } = *start;
                let mut writer = context.writer()?;
                let deadline = deadline.map(|when| when.resolve(writer.now()));
                let monitor = Monitor {
                    ran_on: None,
                    monitor_id: id,
                    kind,
                    using,
                    reference,
                    branch,
                    commit_sha: commit,
                    deadline,
                    owner,
                    process,
                    command,
                    success,
                    failure,
                };
                start_monitor(&mut writer, &task, monitor)?
            }
            Command::Finish { id, result, artifact, duration_seconds, notes } => {
                let duration_seconds = duration_seconds.map(f64::from);
                record_monitor_result(
                    &mut context.writer()?,
                    MonitorResult { monitor_id: id, result, artifact_path: artifact, duration_seconds, notes },
                )?
            }
            Command::Status { task, all } => return status(context, task, all),
        };
        let state = row.result.map_or("running", MonitorOutcome::as_str);
        context.print(&row, |screen| {
            screen.line(format_args!("monitor {} on {}: {state}", row.monitor.monitor_id, row.task_id))
        })
    }
}

fn status(context: &Context, task: Option<TaskId>, all: bool) -> Outcome {
    let snapshot = context.reader()?.snapshot(Scope::of_listing(task.as_ref(), all), None)?;
    let rows = monitor_rows(snapshot.view(), task.as_ref(), all);
    let cells = |row: &MonitorRow| {
        let (monitor, started) = (&row.monitor, row.started_at.relative_to(snapshot.now));
        [
            monitor.monitor_id.to_string(),
            row.task_id.to_string(),
            monitor.kind.to_string(),
            row.status.into(),
            or_dash(row.result),
            started,
            or_dash(monitor.using.as_ref()),
        ]
    };
    context.print(&rows, |screen| match rows.is_empty() {
        true => screen.nothing("no monitors"),
        false => screen.table(&["id", "task", "kind", "status", "result", "started", "using"], rows.iter().map(cells)),
    })
}
