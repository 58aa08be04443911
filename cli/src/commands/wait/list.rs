use fairway_model::{Span, TaskId, TrackId};
use fairway_rules::explain::Asker;
use fairway_rules::waits::{WaitFilter, WaitKind, WaitState, list_waits};
use fairway_store::Scope;

use crate::context::{Context, Outcome};
use crate::input::At;

#[derive(Default, PartialEq, clap::Args)]
pub struct Filter {
    /// Only this task's
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// Only this track's
    #[arg(long)]
    track: Option<TrackId>,
    /// review, review_complete, completion_handback, live_window, monitor, provider_session, track_memory or generic
    #[arg(long)]
    kind: Option<WaitKind>,
    /// pending, ready, stale, notification_failed, acknowledged or cancelled
    #[arg(long)]
    state: Option<WaitState>,
    /// Only stale and failed ones
    #[arg(long)]
    stale: bool,
}

impl From<Filter> for WaitFilter {
    fn from(Filter { task, track, kind, state, stale }: Filter) -> Self {
        Self { task, track, kind, state, stale, all: false }
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Settled ones too
    #[arg(long)]
    all: bool,
    /// In place of the configured memory_stale_after
    #[arg(long, value_name = "DURATION")]
    memory_stale_after: Option<Span>,
    #[command(flatten)]
    at: At,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        reader.project.override_staleness(None, self.memory_stale_after);
        let settled = matches!(self.filter.state, Some(WaitState::Acknowledged | WaitState::Cancelled));
        let filter = WaitFilter { all: self.all || settled, ..self.filter.into() };
        let snapshot =
            reader.snapshot(Scope::of_listing(filter.task.as_ref(), filter.all), self.at.resolve(&reader))?;
        let mut waits = list_waits(snapshot.view(), &filter);
        let asker = Asker { view: snapshot.view(), caller: &context.asker(&mut reader)? };
        waits.iter_mut().for_each(|wait| asker.tailor_wait(wait));
        context.print(&waits, |screen| {
            waits.iter().for_each(|wait| screen.wait(wait, snapshot.now));
            if waits.is_empty() {
                screen.nothing("no waits");
            }
        })
    }
}
