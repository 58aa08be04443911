use std::process::ExitCode;

use fairway_append::open_upgraded;
use fairway_model::text::{abridged, counted, listed};
use fairway_model::{ErrorKind, Result, Span, TaskId};
use fairway_queries::{plan_options, read_plan, read_plan_for};
use fairway_rules::coordinator::{Class, Plan, PlanOptions};
use fairway_rules::reports::coordinator_report;
use fairway_rules::review;
use fairway_store::{Reader, Scope};

use crate::context::{Context, Outcome};
use crate::input::At;
use crate::output::Screen;
use crate::output::report::FormatFlag;
use crate::siblings;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// List what should happen next, most urgent first
    #[command(after_help = "Example:\n  fairway coordinator plan")]
    Plan(PlanArgs),
    /// The plan; with --wakes, also the wakes that are due
    Tick(TickArgs),
    /// Count tasks, sessions and actions, and say whether a watcher is alive
    #[command(after_help = "Example:\n  fairway coordinator status")]
    Status(At),
    /// Exit 1 if an unfinished task needs a review that nobody can be asked for
    #[command(after_help = "Example:\n  fairway coordinator preflight")]
    Preflight,
    /// Next actions, stale sessions, review waits and stale memory
    Report(ReportArgs),
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway coordinator report --format markdown")]
struct ReportArgs {
    #[command(flatten)]
    plan: PlanArgs,
    #[command(flatten)]
    format: FormatFlag,
}

#[derive(clap::Args)]
struct PlanArgs {
    /// How many actions to show
    #[arg(long, alias = "recommendation-limit", value_name = "COUNT", default_value_t = PlanOptions::default().limit)]
    limit: usize,
    /// How many of them may be ready tasks
    #[arg(long, value_name = "COUNT", default_value_t = PlanOptions::default().ready_limit)]
    ready_limit: usize,
    /// In place of the configured checkpoint_stale_after
    #[arg(long, value_name = "DURATION")]
    stale_checkpoint_after: Option<Span>,
    // The Go Fairway's scripts pass these two. Here a monitor has a deadline of its own, and is always in the plan.
    #[arg(long, hide = true)]
    monitor_handback_after: Option<Span>,
    #[arg(long, hide = true)]
    allow_utility_monitor: bool,
    #[command(flatten)]
    at: At,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway coordinator tick --wakes")]
struct TickArgs {
    #[command(flatten)]
    plan: PlanArgs,
    /// Show the wakes that are due
    #[arg(long, alias = "completion-handback-wake", conflicts_with = "at")]
    wakes: bool,
    /// Deliver them
    #[arg(long, requires = "wakes")]
    send: bool,
    /// Only this task's wakes
    #[arg(long, requires = "wakes", value_name = "ID")]
    task: Option<TaskId>,
    // The watcher reads these three, and its help describes them.
    #[arg(long, requires = "wakes", hide = true)]
    target: Option<String>,
    #[arg(long, requires = "wakes", hide = true)]
    provider: Option<String>,
    #[arg(long, requires = "wakes", hide = true)]
    state: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match self.command {
            // One JSON document holds both, so the watcher prints the plan too.
            Command::Tick(TickArgs { wakes: true, .. }) if context.json() => siblings::watcher(),
            Command::Tick(TickArgs { wakes: true, plan, .. }) => plan.run(context).and_then(|_| siblings::watcher()),
            Command::Plan(plan) | Command::Tick(TickArgs { plan, .. }) => plan.run(context),
            Command::Status(at) => {
                let mut reader = context.reader()?;
                let at = at.resolve(&reader);
                let plan = read_plan(&mut reader, PlanOptions { limit: 0, ..PlanOptions::default() }, at)?;
                context.print(&plan, |screen| {
                    standing(screen, &plan);
                    screen.optional(
                        "actions",
                        Some(listed(plan.summary.counts.iter().map(|(class, count)| format!("{count} {class}")))),
                    );
                    screen.optional("most urgent", plan.summary.top_reason.as_ref());
                })
            }
            Command::Preflight => preflight(context),
            Command::Report(ReportArgs { plan: args, format }) => {
                let (mut reader, options) = args.open(context)?;
                let at = args.at.resolve(&reader);
                let options = plan_options(&mut reader, options, at)?;
                format.print(context, &coordinator_report(reader.snapshot(Scope::Open, at)?.view(), &options))
            }
        }
    }
}

impl PlanArgs {
    fn run(self, context: &Context) -> Outcome {
        let (mut reader, options) = self.open(context)?;
        let at = self.at.resolve(&reader);
        let caller = context.asker(&mut reader)?;
        let plan = read_plan_for(&mut reader, &caller, options, at)?;
        context.print(&plan, |screen| {
            standing(screen, &plan);
            actions(screen, &plan);
        })
    }

    fn open(&self, context: &Context) -> Result<(Reader, PlanOptions)> {
        let mut reader = context.reader()?;
        reader.project.override_staleness(self.stale_checkpoint_after, None);
        Ok((reader, PlanOptions { limit: self.limit, ready_limit: self.ready_limit, ..PlanOptions::default() }))
    }
}

fn preflight(context: &Context) -> Outcome {
    let report = review::preflight(context.reader()?.snapshot(Scope::Open, None)?.view());
    context.report(report.ok, &report, |screen| {
        report.issues.iter().for_each(|issue| screen.line(issue));
        screen.line(match report.ok {
            true => "every required review of every unfinished task can be routed",
            false => "add a role or a [[provider_targets]] entry for each of those domains",
        });
        screen.warnings(&report.warnings);
    })
}

fn standing(screen: &mut Screen, plan: &Plan) {
    let tasks = &plan.tasks;
    for (label, ids) in [
        ("stale", &tasks.stale),
        ("blocked", &tasks.blocked),
        ("waiting", &tasks.waiting),
        ("active", &tasks.active),
        ("ready", &tasks.ready),
        ("finished", &tasks.done),
    ] {
        screen.optional(label, Some(abridged(ids, 8)));
    }
    let sessions: Vec<_> = plan.sessions.iter().map(|session| format!("{} ({})", session.id, session.state)).collect();
    screen.optional("sessions", Some(abridged(&sessions, 8)));
    screen.field(
        "watcher",
        match (plan.watcher.alive, plan.watcher.sending) {
            (_, true) => "sending",
            (true, false) => "running, without --send",
            (false, false) => "not running",
        },
    );
    screen.optional("muted", plan.muted_until.map(|until| format!("until {until}, or `fairway unmute`")));
    screen.warnings(&plan.watcher.notes);
}

fn actions(screen: &mut Screen, plan: &Plan) {
    screen.heading(if plan.summary.counts.is_empty() { "Nothing to do" } else { "Next" });
    plan.actions.iter().for_each(|action| screen.action(action, plan.generated_at));
    if plan.omitted > 0 {
        screen.line(format_args!(
            "{} left out; see `fairway coordinator plan --limit N --ready-limit N`",
            counted(plan.omitted, "action")
        ));
    }
}

/// Bare `fairway`: what needs attention, or the help outside a project.
pub fn attention(context: &Context) -> Outcome {
    let project = match context.project() {
        Err(error) if error.kind == ErrorKind::NotFound && context.config().is_none() && !context.json() => {
            let _ = crate::help::grouped().print_help();
            return Ok(ExitCode::SUCCESS);
        }
        found => found?,
    };
    let mut plan = read_plan(
        &mut open_upgraded(project)?,
        PlanOptions { limit: 12, ready_limit: 3, ..PlanOptions::default() },
        None,
    )?;
    let shown = plan.actions.len();
    plan.actions.retain(|action| action.classification <= Class::Ready);
    plan.omitted += shown - plan.actions.len();
    context.print(&plan, |screen| {
        standing(screen, &plan);
        if plan.summary.counts.is_empty() {
            screen.line(
                "There is no open task. Add one with `fairway add` or `fairway import`; `fairway --help` has the rest.",
            );
        } else if plan.actions.is_empty() {
            screen.heading("Nothing needs attention");
        } else {
            actions(screen, &plan);
        }
    })
}
