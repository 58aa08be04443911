//! The commands that try each due wake once, and exit.

use fairway_model::review::NotificationState;
use fairway_model::{Result, Span, TaskId};
use fairway_queries::read_plan;
use fairway_rules::coordinator::{Plan, PlanOptions};
use fairway_rules::waits::WaitKind;
use fairway_store::Scope;
use fairway_watching::Writer;
use schemars::JsonSchema;
use serde::Serialize;

use super::context::warn;
use super::report::Row;
use super::{Context, Exit};
use crate::courier::{Mode, Report, Selection};
use crate::host::Host;
use crate::service::Service;

#[derive(clap::Subcommand)]
pub enum ReviewWaits {
    /// Show the wakes that reviews have made due; with --send, deliver them
    #[command(after_help = "Example:\n  fairway review-waits wake --task T-1 --send")]
    Wake(Wakes),
}

#[derive(clap::Subcommand)]
pub enum Wait {
    /// Show the wakes that are due; with --send, deliver them
    #[command(after_help = "Example:\n  fairway wait wake --send")]
    Wake {
        #[command(flatten)]
        wakes: Wakes,
        /// Only waits of this kind
        #[arg(long)]
        kind: Option<WaitKind>,
        /// In place of the configured memory_stale_after
        #[arg(long, value_name = "DURATION")]
        memory_stale_after: Option<Span>,
    },
}

#[derive(clap::Subcommand)]
pub enum Coordinator {
    /// The wakes that are due; with --json, the plan beside them
    #[command(after_help = "Example:\n  fairway coordinator tick --wakes --send")]
    Tick {
        /// Show the wakes that are due
        #[arg(long = "wakes", id = "with_wakes", alias = "completion-handback-wake", required = true)]
        _with_wakes: bool,
        #[command(flatten)]
        wakes: Wakes,
        /// How many actions the plan has
        #[arg(long, alias = "recommendation-limit", value_name = "COUNT", default_value_t = PlanOptions::default().limit)]
        limit: usize,
        /// How many of them may be ready tasks
        #[arg(long, value_name = "COUNT", default_value_t = PlanOptions::default().ready_limit)]
        ready_limit: usize,
        /// In place of the configured checkpoint_stale_after
        #[arg(long, value_name = "DURATION")]
        stale_checkpoint_after: Option<Span>,
        // The Go Fairway's scripts pass these two.
        #[arg(long, hide = true)]
        monitor_handback_after: Option<Span>,
        #[arg(long, hide = true)]
        allow_utility_monitor: bool,
    },
}

#[derive(clap::Args)]
pub struct Wakes {
    /// Only this task's wakes
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// Deliver them, and exit 1 if one fails
    #[arg(long)]
    send: bool,
    /// Where to send a wake whose recipient cannot be reached: a notifier, a session, a thread or a pane
    #[arg(long)]
    target: Option<String>,
    /// What kind of target that is: codex, claude, gemini or tmux
    #[arg(long, requires = "target")]
    provider: Option<String>,
    // The Go Fairway's scripts pass it.
    #[arg(long, hide = true)]
    state: Option<NotificationState>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tick<'a> {
    plan: Plan,
    wakes: Vec<Row<'a>>,
}

impl ReviewWaits {
    pub fn run(self, context: &Context) -> Exit {
        let Self::Wake(wakes) = self;
        wakes.report(context, context.automaton()?, vec![WaitKind::Review, WaitKind::ReviewComplete])
    }
}

impl Wait {
    pub fn run(self, context: &Context) -> Exit {
        let Self::Wake { wakes, kind, memory_stale_after } = self;
        let mut writer = context.automaton()?;
        writer.project.override_staleness(None, memory_stale_after);
        wakes.report(context, writer, Vec::from_iter(kind))
    }
}

impl Coordinator {
    pub fn run(self, context: &Context) -> Exit {
        let Self::Tick { wakes, limit, ready_limit, stale_checkpoint_after, .. } = self;
        let mut writer = context.automaton()?;
        writer.project.override_staleness(stale_checkpoint_after, None);
        let options = PlanOptions { limit, ready_limit, ..PlanOptions::default() };
        // For people, `fairway` has printed the plan before it handed over.
        let plan = context.json.then(|| read_plan(&mut writer, options, None)).transpose()?;
        let reports = wakes.attempt(context, writer, Vec::new())?;
        let both = plan.map(|plan| Tick { plan, wakes: reports.iter().flat_map(Report::rows).collect() });
        context.report(wakes.went_well(&reports), &both, || wakes.describe(&reports))
    }
}

impl Wakes {
    fn report(&self, context: &Context, writer: Writer, kinds: Vec<WaitKind>) -> Exit {
        let reports = self.attempt(context, writer, kinds)?;
        let rows: Vec<_> = reports.iter().flat_map(Report::rows).collect();
        context.report(self.went_well(&reports), &rows, || self.describe(&reports))
    }

    fn attempt(&self, context: &Context, mut writer: Writer, kinds: Vec<WaitKind>) -> Result<Vec<Report>> {
        if self.state.is_some() && !context.json {
            warn("--state has no effect: a wake is recorded as far as its transport proves it");
        }
        self.task.clone().map(|id| writer.snapshot(Scope::Task(id), None)).transpose()?;
        let (task, target, provider) = (self.task.clone(), self.target.clone(), self.provider.clone());
        let mode = if self.send { Mode::Once } else { Mode::Preview };
        let mut service = Service::start(
            Host::new(1)?,
            writer,
            mode,
            Selection { task, kinds, target, provider, started: Vec::new() },
            context.console(),
        );
        let mut reports = service.step()?;
        while self.send && !service.stopping && service.courier.is_busy() {
            let pause = service.courier.pause();
            service.wait(pause);
            reports.extend(service.step()?);
        }
        reports.extend(if service.stopping { service.stop()? } else { service.courier.untried() });
        Ok(reports)
    }

    fn went_well(&self, reports: &[Report]) -> bool {
        !self.send || !reports.iter().any(Report::has_failed)
    }

    fn describe(&self, reports: &[Report]) -> String {
        match reports {
            [] => "no wake is due".into(),
            _ => reports.iter().map(|report| report.describe(!self.send)).collect::<String>().trim_end().into(),
        }
    }
}
