//! What needs attention now, gathered from the plan, sessions, review waits and track memory.

use fairway_model::{Time, TrackId};
use fairway_state::View;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Cell, Report, Table};
use crate::coordinator::{PlanAction, PlanOptions, make_plan};
use crate::liveness::SessionState;
use crate::memory::track_reports;
use crate::sessions::SessionRow;
use crate::waits::{ReviewWait, ReviewWaitFilter, list_review_waits};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CoordinatorReport {
    pub generated_at: Time,
    pub next_actions: Vec<PlanAction>,
    /// How many actions the plan's limits left out.
    pub omitted_actions: usize,
    pub stale_sessions: Vec<SessionRow>,
    /// Those that are open or blocking, most urgent first.
    pub review_waits: Vec<ReviewWait>,
    pub stale_memory: Vec<StaleMemory>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StaleMemory {
    pub track_id: TrackId,
    pub last_refreshed_at: Option<Time>,
    pub stale_at: Option<Time>,
}

/// It needs a world that holds the open work.
pub fn coordinator_report(view: View<'_>, options: &PlanOptions) -> CoordinatorReport {
    let plan = make_plan(view, options);
    let mut review_waits = list_review_waits(view, &ReviewWaitFilter::default());
    review_waits.retain(|wait| wait.is_open() || wait.blocking);
    review_waits.sort_by_key(|wait| (wait.state, wait.expected_response_at.is_none(), wait.expected_response_at));
    let tracks = track_reports(view).into_iter().filter(|track| track.stale);
    let stale_memory = tracks.map(|track| StaleMemory {
        track_id: track.track_id,
        last_refreshed_at: track.last_refreshed_at,
        stale_at: track.stale_at,
    });
    CoordinatorReport {
        generated_at: view.now,
        next_actions: plan.actions,
        omitted_actions: plan.omitted,
        stale_sessions: plan.sessions.into_iter().filter(|session| session.state == SessionState::Stale).collect(),
        review_waits,
        stale_memory: stale_memory.collect(),
    }
}

impl Report for CoordinatorReport {
    fn title(&self) -> String {
        match self.omitted_actions {
            0 => format!("Coordination at {}", self.generated_at),
            omitted => format!("Coordination at {}, without the last {omitted} actions", self.generated_at),
        }
    }

    fn tables(&self) -> Vec<Table> {
        let actions = self.next_actions.iter().map(|row| {
            let (task, command) =
                (Cell::optional(row.task_id.as_ref()), Cell::optional(row.suggested_command.as_ref()));
            [task, Cell::text(row.classification), Cell::text(&row.actor), Cell::text(&row.reason), command]
        });
        let sessions = self.stale_sessions.iter().map(|row| {
            let task = Cell::optional(row.registration.task_id.as_ref());
            [Cell::text(&row.id), Cell::text(&row.registration.role), task, Cell::text(row.last_heartbeat_at)]
        });
        let reviews = self.review_waits.iter().map(|row| {
            let due = Cell::optional(row.expected_response_at);
            [Cell::text(&row.task_id), Cell::text(&row.domain), Cell::text(row.state), Cell::text(row.action), due]
        });
        let memory =
            self.stale_memory.iter().map(|row| [Cell::text(&row.track_id), Cell::optional(row.last_refreshed_at)]);
        vec![
            Table::new("next_actions", ["task", "class", "actor", "reason", "command"], actions),
            Table::new("stale_sessions", ["session", "role", "task", "last_seen"], sessions),
            Table::new("review_waits", ["task", "domain", "state", "action", "due"], reviews),
            Table::new("stale_memory", ["track", "last_refreshed"], memory),
        ]
    }
}
