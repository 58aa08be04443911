//! What a task needs before it merges or closes. Every route to closing asks here.

mod evidence;
mod gate;
mod holds;
mod landing;
mod merge_order;
mod pull_request;
mod readiness;
mod red_runs;
mod reviews;
mod stack;

pub use evidence::{counts_for, required_checks};
pub(crate) use evidence::{evidence_gate_names, workstream_gate, workstream_gates};
pub use gate::{Gate, GateKind};
pub use landing::doubt_about;
pub(crate) use merge_order::is_rechecking;
pub use merge_order::{fully_approved, standing_order};
pub(crate) use pull_request::{Obstacle, goes_through_the_forge, obstacle_of};
pub use readiness::{
    Closeout, MergeReadiness, cancelled_dependencies, check_to_run, closeout, gates_of, goes_before, merge_readiness,
    refuse_unmet_gates, tasks_ahead, unmet_closing_gates,
};
pub use red_runs::{RedRun, red_runs};
pub(crate) use red_runs::{after_red_draft, after_red_run, failed_ci_runs};
pub(crate) use reviews::once_committed;
pub(crate) use stack::{awaited_base, freed_from_base};
