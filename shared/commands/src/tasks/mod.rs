//! Defining, claiming and moving tasks.

mod backlog;
mod claim;
mod define;
mod import;
mod merge_ready;
mod notes;
mod status;

pub use backlog::Backlog;
pub(crate) use backlog::too_many_tasks;
pub use claim::{ClaimRequest, claim_task};
pub(crate) use define::{add_new, check_references};
pub use define::{add_task, update_task};
pub use import::{ImportOptions, ImportSummary, import_backlog};
pub use merge_ready::merge_ready;
pub use notes::{record_check, record_checkpoint, record_evidence, record_handoff};
pub use status::{StatusChange, StatusRequest, set_status};
pub(crate) use status::{check_transition, look_at_git, record_sighting};
