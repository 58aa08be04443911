//! The agents' timeline. Only a link to the whole project gets it, with no session, program or worktree.

use fairway_model::{Role, TaskId, Time};
use fairway_rules::liveness::SessionState;
use fairway_rules::reports::{Interval, Pickup, Seat, Stretch, Team, TeamRole, UsageTotals};
use schemars::JsonSchema;
use serde::Serialize;

use super::Shown;
use crate::access::Lens;

#[derive(Serialize, JsonSchema)]
pub struct TeamRow {
    pub since: Time,
    pub until: Time,
    pub roles: Vec<RoleRow>,
    pub standstills: Vec<Interval>,
    pub usage: CostRow,
}

#[derive(Serialize, JsonSchema)]
pub struct RoleRow {
    pub role: Role,
    pub most_started: u32,
    pub agents: Vec<SeatRow>,
    pub queue: Vec<QueuedRow>,
    pub unseen: Vec<TaskId>,
    pub unattended: Vec<Interval>,
    pub usage: CostRow,
}

#[derive(Serialize, JsonSchema)]
pub struct SeatRow {
    pub started: bool,
    pub is_present: bool,
    pub now: Option<StretchRow>,
    pub left_at: Option<Time>,
    pub timeline: Vec<StretchRow>,
    pub usage: CostRow,
    #[serde(skip)]
    pub program: Option<String>,
    #[serde(skip)]
    pub worktree: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct StretchRow {
    pub start: Time,
    pub end: Time,
    pub state: SessionState,
    pub task_id: Option<TaskId>,
}

#[derive(Serialize, JsonSchema)]
pub struct QueuedRow {
    pub task_id: TaskId,
    pub waiting_for: Pickup,
    pub since: Time,
}

#[derive(Serialize, JsonSchema)]
pub struct CostRow {
    pub total_tokens: Option<u64>,
    pub estimated_cost: Option<f64>,
    pub unpriced_records: usize,
}

fn cost(&UsageTotals { total_tokens, estimated_cost, unpriced_records, .. }: &UsageTotals) -> CostRow {
    CostRow { total_tokens, estimated_cost, unpriced_records }
}

fn stretch(stretch: &Stretch) -> StretchRow {
    StretchRow { start: stretch.start, end: stretch.end, state: stretch.state, task_id: stretch.task_id.clone() }
}

fn seat(seat: &Seat, lens: Lens<'_>) -> SeatRow {
    SeatRow {
        started: seat.started,
        is_present: seat.is_present,
        now: seat.now.as_ref().map(stretch),
        left_at: seat.left_at,
        timeline: seat.timeline.iter().map(stretch).collect(),
        usage: cost(&seat.usage),
        program: lens.inside(&seat.program),
        worktree: lens.inside(&seat.worktree),
    }
}

fn role(role: &TeamRole, lens: Lens<'_>) -> RoleRow {
    let queue = role.queue.iter();
    RoleRow {
        role: role.role.clone(),
        most_started: role.most_started,
        agents: role.agents.iter().map(|agent| seat(agent, lens)).collect(),
        queue: queue
            .map(|it| QueuedRow { task_id: it.task_id.clone(), waiting_for: it.waiting_for, since: it.since })
            .collect(),
        unseen: role.unseen.clone(),
        unattended: role.unattended.clone(),
        usage: cost(&role.usage),
    }
}

impl Shown for Team {
    type Row = TeamRow;

    fn row(&self, lens: Lens<'_>) -> TeamRow {
        TeamRow {
            since: self.period.since,
            until: self.period.until,
            roles: self.roles.iter().map(|own| role(own, lens)).collect(),
            standstills: self.standstills.clone(),
            usage: cost(&self.usage),
        }
    }
}
