use fairway_commands::tasks::record_checkpoint;
use fairway_model::tasks::{Checkpoint, CheckpointState};
use fairway_model::{TaskId, TrackId, When};
use fairway_rules::tasks::{CheckpointRow, checkpoint_row};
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
enum Command {
    /// Note where a task stands
    #[command(
        after_help = "Example:\n  fairway checkpoint record T-1 --summary \"Limiter done; tests next\" --owner auth"
    )]
    Record {
        id: TaskId,
        /// Text, @FILE or -
        #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
        summary: String,
        /// planned, active, awaiting_input, review, done, parked or abandoned
        #[arg(long, default_value = "active")]
        state: CheckpointState,
        /// The track that it belongs to, which the task then joins
        #[arg(long, alias = "track", value_name = "TRACK", value_parser = track_or_role)]
        owner: Option<TrackId>,
        /// When it becomes overdue
        #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
        target_close_by: Option<When>,
        /// A file that backs it
        #[arg(long, value_name = "PATH")]
        artifact: Option<String>,
    },
    /// List each task's newest checkpoint, if it is open
    #[command(after_help = "Example:\n  fairway checkpoint status")]
    Status(Listing),
    /// List the checkpoints that are overdue
    #[command(after_help = "Example:\n  fairway checkpoint stale --before 1d")]
    Stale(Listing),
}

#[derive(clap::Args)]
struct Listing {
    /// Only this task's
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// Closed ones too
    #[arg(long)]
    all: bool,
    /// Judge what is overdue by this time [default: now]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    before: Option<When>,
}

/// Scripts for the Go Fairway give a role here, which may hold a slash. Adopting makes that a dash too.
fn track_or_role(typed: &str) -> fairway_model::Result<TrackId> {
    typed.replace('/', "-").parse()
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match self.command {
            Command::Record { id, summary, state, owner, target_close_by, artifact } => {
                let mut writer = context.writer()?;
                let target_close_by = target_close_by.map(|when| when.resolve(writer.now()));
                let recorded = record_checkpoint(
                    &mut writer,
                    &id,
                    Checkpoint { state, summary, owner, target_close_by, artifact_path: artifact },
                )?;
                context
                    .print(&recorded, |screen| screen.line(format_args!("checkpoint {} on {id}: {state}", recorded.id)))
            }
            Command::Status(listing) => listing.run(context, false),
            Command::Stale(listing) => listing.run(context, true),
        }
    }
}

impl Listing {
    fn run(self, context: &Context, only_stale: bool) -> Outcome {
        let mut snapshot = context.reader()?.snapshot(Scope::of_listing(self.task.as_ref(), self.all), None)?;
        let now = snapshot.now;
        snapshot.now = self.before.map_or(now, |when| when.resolve(now));
        let view = snapshot.view();
        let rows = view
            .tasks()
            .filter(|task| self.task.as_ref().is_none_or(|id| id == task.id()))
            .filter_map(|task| checkpoint_row(view, task));
        let rows: Vec<_> = rows.filter(|row| if only_stale { row.stale } else { row.open || self.all }).collect();
        let cells = |CheckpointRow { task_id, checkpoint, stale, .. }: &CheckpointRow| {
            let state = if *stale { "stale".into() } else { checkpoint.state.to_string() };
            [
                task_id.to_string(),
                state,
                or_dash(checkpoint.owner.as_ref()),
                checkpoint.created_at.relative_to(now),
                checkpoint.summary.clone(),
            ]
        };
        context.print(&rows, |screen| match rows.is_empty() {
            true => screen.nothing("no checkpoints"),
            false => screen.table(&["task", "state", "track", "when", "summary"], rows.iter().map(cells)),
        })
    }
}
