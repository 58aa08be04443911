//! The deterministic coordinator: what should happen next, who should do it, and why. It only reads.

mod action;
mod agenda;
mod findings;
mod of_task;
mod ordering;
mod parked;
mod plan;
mod repeats;

pub use action::{Class, Halt, PlanAction};
pub use agenda::{Agenda, AgendaEntry};
pub use of_task::{actions_on, working_step};
pub use plan::{
    Outline, Plan, PlanOptions, RECENTLY_DONE, Reconciliation, Summary, TaskStanding, make_plan, outline_now,
    outline_of,
};
