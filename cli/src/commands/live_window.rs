use fairway_commands::live::{BudgetRequest, record_phase, record_retry_budget};
use fairway_model::live::{Phase, WindowPhase};
use fairway_model::{Result, Role, TaskId, Time, When};
use fairway_rules::live::{BudgetStatus, LiveFilter, LiveWindow, live_windows, retry_budgets};
use fairway_state::Snapshot;
use fairway_store::Scope;

use crate::context::{Context, Outcome};
use crate::input::{At, count, long_text};
use crate::output::{Screen, or_dash};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Move a live window to a phase; nothing is executed
    Record(Box<RecordArgs>),
    /// List live windows, one line each
    #[command(after_help = "Example:\n  fairway live-window status")]
    Status(WindowListing),
    /// Show who acts next in each window, by when, and what is forbidden
    #[command(after_help = "Example:\n  fairway live-window control-room --stale --at +30m")]
    ControlRoom(WindowListing),
    /// Bound how often a live operation is tried
    #[command(subcommand)]
    RetryBudget(BudgetCommand),
}

#[derive(clap::Subcommand)]
enum BudgetCommand {
    /// Record a task's failure totals, its budget or a causal reset
    Record(BudgetArgs),
    /// List retry budgets
    #[command(after_help = "Example:\n  fairway live-window retry-budget status")]
    Status(Listing),
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match self.command {
            Command::Record(args) => args.run(context),
            Command::Status(listing) => listing.run(context, status_lines),
            Command::ControlRoom(listing) => listing.run(context, |screen, windows, now| {
                windows.iter().for_each(|window| control_room(screen, window, now));
            }),
            Command::RetryBudget(BudgetCommand::Record(args)) => args.run(context),
            Command::RetryBudget(BudgetCommand::Status(listing)) => {
                let (snapshot, filter) = listing.read(context)?;
                let budgets = retry_budgets(snapshot.view(), &filter);
                context.print(&budgets, |screen| match budgets.is_empty() {
                    true => screen.nothing("no retry budgets"),
                    false => budgets.iter().for_each(|status| budget(screen, status)),
                })
            }
        }
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway live-window record T-1 --phase packet_ready --target-close-by 2h")]
struct RecordArgs {
    id: TaskId,
    /// packet_ready, approvals_ready, execution_authorized, operator_running, closeout_required, done or blocked
    #[arg(long)]
    phase: Phase,
    /// The person who authorises execution
    #[arg(long, value_name = "NAME")]
    authorized_by: Option<String>,
    /// Who acts next, and is woken if the deadline is missed
    #[arg(long, alias = "next-actor", value_name = "ROLE")]
    next_owner: Option<Role>,
    /// What they should do
    #[arg(long, value_name = "TEXT", value_parser = long_text, allow_hyphen_values = true)]
    next_action: Option<String>,
    /// The command that they should run
    #[arg(long, value_name = "TEXT")]
    command: Option<String>,
    /// The deadline: a time, or a length from now such as 30m
    #[arg(long, alias = "deadline", value_name = "TIME", allow_hyphen_values = true)]
    target_close_by: Option<When>,
    /// What to do if it is missed
    #[arg(long, value_name = "TEXT")]
    missed_deadline_action: Option<String>,
    /// Where the evidence goes
    #[arg(long, value_name = "PATH")]
    artifact: Option<String>,
    /// Forbidden until the next phase; repeatable
    #[arg(long, value_name = "TEXT")]
    forbidden_action: Vec<String>,
    /// A note on authorisation, which grants nothing
    #[arg(long, value_name = "TEXT")]
    authorization_state: Option<String>,
    /// Accepted, and not stored
    #[arg(long, hide = true, allow_hyphen_values = true)]
    prompt: Option<String>,
}

impl RecordArgs {
    fn run(self, context: &Context) -> Outcome {
        let mut writer = context.writer()?;
        let step = WindowPhase {
            phase: self.phase,
            next_owner: self.next_owner,
            next_action: self.next_action,
            authorization_note: self.authorization_state,
            authorized_by: self.authorized_by,
            command: self.command,
            missed_deadline_action: self.missed_deadline_action,
            target_close_by: self.target_close_by.map(|when| when.resolve(writer.now())),
            artifact_path: self.artifact,
            forbidden_actions: self.forbidden_action,
        };
        let mut outcome = record_phase(&mut writer, &self.id, step)?;
        outcome.warnings.extend(self.prompt.map(|_| "prompts are not stored; use --next-action".into()));
        context.print(&outcome, |screen| {
            control_room(screen, &outcome.window, outcome.window.fact.at);
            screen.warnings(&outcome.warnings);
        })
    }
}

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "What you leave out stays as it was.\n\nExample:\n  fairway live-window retry-budget record T-1 --meaningful-failures 1"
)]
struct BudgetArgs {
    id: TaskId,
    /// The total of runs that reached the behaviour under test and failed
    #[arg(long, value_name = "COUNT", value_parser = count::<u32>)]
    meaningful_failures: Option<u32>,
    /// The total of other failures, which spend nothing
    #[arg(long, value_name = "COUNT", value_parser = count::<u32>)]
    coordination_failures: Option<u32>,
    /// How many meaningful failures call for a causal reset [default: 3]
    #[arg(long, value_name = "COUNT", value_parser = count::<u32>)]
    budget: Option<u32>,
    /// Another task, which finds the cause; the budget then counts afresh
    #[arg(long, value_name = "ID")]
    reset_task: Option<TaskId>,
    /// What that task changes
    #[arg(long, value_name = "TEXT", value_parser = long_text, allow_hyphen_values = true)]
    reset_reason: Option<String>,
    /// A file that backs it
    #[arg(long, value_name = "PATH")]
    artifact: Option<String>,
}

impl BudgetArgs {
    fn run(self, context: &Context) -> Outcome {
        let Self { id, meaningful_failures, coordination_failures, budget: size, reset_task, reset_reason, artifact } =
            self;
        let request = BudgetRequest {
            meaningful_failures,
            coordination_failures,
            budget: size,
            reset_task,
            reset_reason,
            artifact_path: artifact,
        };
        let status = record_retry_budget(&mut context.writer()?, &id, request)?;
        context.print(&status, |screen| budget(screen, &status))
    }
}

#[derive(clap::Args)]
struct Listing {
    /// Only this task's
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// Of finished tasks too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    at: At,
}

impl Listing {
    fn read(self, context: &Context) -> Result<(Snapshot, LiveFilter)> {
        let mut reader = context.reader()?;
        let snapshot = reader.snapshot(Scope::of_listing(self.task.as_ref(), self.all), self.at.resolve(&reader))?;
        Ok((snapshot, LiveFilter { task: self.task, all: self.all, stale: false }))
    }
}

#[derive(clap::Args)]
struct WindowListing {
    #[command(flatten)]
    listing: Listing,
    /// Only those that have missed their deadline
    #[arg(long)]
    stale: bool,
}

impl WindowListing {
    fn run(self, context: &Context, draw: fn(&mut Screen, &[LiveWindow], Time)) -> Outcome {
        let (snapshot, filter) = self.listing.read(context)?;
        let windows = live_windows(snapshot.view(), &LiveFilter { stale: self.stale, ..filter });
        context.print(&windows, |screen| match (windows.is_empty(), self.stale) {
            (true, true) => screen.nothing("no live window has missed its deadline"),
            (true, false) => screen.nothing("no live windows"),
            (false, _) => draw(screen, &windows, snapshot.now),
        })
    }
}

fn status_lines(screen: &mut Screen, windows: &[LiveWindow], now: Time) {
    let row = |window: &LiveWindow| {
        [
            window.task_id.to_string(),
            window.phase.to_string(),
            window.next_actor.to_string(),
            window.deadline_state.to_string(),
            or_dash(window.deadline.map(|deadline| deadline.relative_to(now))),
            window.authorization_state.to_string(),
        ]
    };
    screen.table(&["task", "phase", "next actor", "window", "deadline", "authorization"], windows.iter().map(row));
}

fn control_room(screen: &mut Screen, window: &LiveWindow, now: Time) {
    screen.heading(format_args!("{}: {}", window.task_id, window.title));
    screen.state(
        window.phase,
        window.deadline_state.as_str(),
        format_args!("since {}", window.fact.at.relative_to(now)),
    );
    screen.field("next actor", &window.next_actor);
    screen.field("deadline", window.deadline.map_or("none".into(), |at| format!("{at} ({})", at.relative_to(now))));
    screen.field("authority", window.authorization());
    screen.optional("note", window.authorization_note.as_ref());
    screen.field("next action", &window.next_action);
    screen.optional("command", window.command.as_ref());
    screen.field("evidence", window.evidence_path.as_deref().unwrap_or("no path was given"));
    screen.field("if missed", &window.missed_deadline_action);
    screen.field("forbidden", window.forbidden_actions.join("; "));
    screen.optional("retries", window.retry_budget.as_ref().map(spending));
    screen.step(window.suggested_command.as_ref());
}

fn spending(status: &BudgetStatus) -> String {
    let BudgetStatus { spent, budget, meaningful_failures, coordination_failures, .. } = status;
    format!(
        "{spent} of {budget} spent; failures in all: {meaningful_failures} meaningful, {coordination_failures} of coordination"
    )
}

fn budget(screen: &mut Screen, status: &BudgetStatus) {
    screen.state(&status.task_id, if status.exhausted { "exhausted" } else { "open" }, spending(status));
    if let Some((id, reason)) = status.reset_task.as_ref().zip(status.reset_reason.as_ref()) {
        let review = if status.reset_reviewed == Some(true) { "reviewed" } else { "not reviewed, so live runs wait" };
        screen.field("  reset", format_args!("{id} ({review}): {reason}"));
    }
    screen.step(status.exhausted.then(|| status.reset_command()).as_ref());
}
