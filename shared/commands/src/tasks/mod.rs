//! Defining, claiming and moving tasks.

mod backlog;
mod checks;
mod claim;
mod define;
mod import;
mod looking;
mod merge_order;
mod merge_ready;
mod notes;
mod numbering;
mod status;
mod unwatched;

pub use backlog::{Backlog, BacklogFormat, Reading};
pub use checks::{CheckOutcome, Start, Workplace, record_evidence, withdraw_failure};
pub use claim::{ClaimRequest, claim_task};
pub use define::{Updated, add_task, add_task_before, update_task, update_tasks};
pub(crate) use define::{add_new, check_references};
pub use fairway_rules::decisions::status::StatusRequest;
pub use import::{ImportChange, ImportOptions, ImportSummary, import_backlog};
pub(crate) use looking::{bring_up_to_date, look_at_git, record_sighting, record_sighting_if_open};
pub use looking::{own_step, read_task, why_now};
pub(crate) use merge_order::{find_conflicts, record_merge_order};
pub use merge_ready::merge_ready;
pub use notes::{record_checkpoint, record_handoff};
pub(crate) use status::carry_out;
pub use status::{StatusChange, set_status, set_statuses};
