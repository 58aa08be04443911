//! Reports over a period. Each is a projection, so none writes anything.
//!
//! Read the world with [`Period::scope`], which costs what the period holds and not what came before it.

mod automation;
mod coordinator;
mod delivery;
mod digest;
mod failures;
mod idle;
mod outcomes;
mod period;
mod table;
mod team;
mod usage;
mod waiting;
mod wakes;

pub use automation::{
    AutomationReport, Candidate, CandidateKind, Cost, DEFAULT_THRESHOLD, Surface, automation_candidates,
};
pub use coordinator::{CoordinatorReport, StaleMemory, coordinator_report};
pub use delivery::{DeliveryPoint, DeliveryReport, DeliverySummary, Overhead, TaskRow, delivery_report};
pub use digest::{DIGEST_PERIOD, Digest, DigestCost, LandedRow, OpenWork, digest};
pub use failures::{FailureKind, FailureRow};
pub use idle::{IdleRow, Pickup};
pub use outcomes::{Loop, LoopKind, OutcomeCount, OutcomeSource, Override};
pub use period::{Durations, Period};
pub use table::{Cell, Report, Table, rough_count};
pub use team::{Condition, Interval, Queued, Seat, Stretch, Team, TeamRole, team};
pub use usage::{Dimension, NO_TASK, UsagePoint, UsageReport, UsageRow, UsageTotals, usage_report};
pub use waiting::{DomainRow, RoleRow, Waiting};
pub use wakes::WakeLatency;
