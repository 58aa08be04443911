use fairway_model::text::{abridged, counted};
use fairway_model::{TaskId, Time};
use fairway_rules::wakes::{WakeFilter, WakeRow, list_wakes};
use fairway_store::Scope;

use crate::context::{Context, Outcome};
use crate::input::At;
use crate::output::Screen;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List wakes, those that have yet to go out first
    List(List),
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway wakes list --pending")]
struct List {
    /// Only this task, finished or not
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// Only those that have yet to go out
    #[arg(long)]
    pending: bool,
    /// Finished tasks too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    at: At,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Command::List(List { task, pending, all, at }) = self.command;
        let mut reader = context.reader()?;
        let snapshot = reader.snapshot(Scope::of_listing(task.as_ref(), all), at.resolve(&reader))?;
        let rows = list_wakes(snapshot.view(), &WakeFilter { task, pending });
        let health = reader.watcher_health()?;
        context.print(&rows, |screen| {
            rows.iter().for_each(|row| draw(screen, row, snapshot.now));
            if rows.is_empty() {
                screen.nothing("no wakes");
            }
            if !health.sending {
                screen.warnings(&["no watcher is sending wakes; start one with `fairway watch --send`"]);
            }
            screen.warnings(&health.notes);
        })
    }
}

fn draw(screen: &mut Screen, row: &WakeRow, now: Time) {
    let address = match (&row.provider, &row.target) {
        (Some(provider), Some(target)) => format!("{provider} {target}"),
        _ => "no address".into(),
    };
    let about = if row.wait_ids.is_empty() { row.subject.to_string() } else { abridged(&row.wait_ids, 3) };
    screen.state(about, row.state.as_str(), format_args!("{} for {} at {address}", row.kind, row.recipient.name()));
    let tried = |last: Time| format!("{}, {}", counted(row.attempts, "attempt"), last.relative_to(now));
    screen.optional("  tried", row.last_attempt_at.map(tried));
    screen.optional(if row.state.is_pending() { "  cause" } else { "  last said" }, row.reason.as_ref());
    screen.optional(
        "  next try",
        row.next_try_at.map(|time| if time > now { time.relative_to(now) } else { "now".into() }),
    );
}
