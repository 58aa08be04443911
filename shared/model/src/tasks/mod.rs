//! Facts about tasks.

mod changes;
mod definition;
mod edits;
mod notes;

pub use changes::{Claim, ImportedState, Transition};
pub use definition::{Definition, TaskRecord};
pub use notes::{ArtifactCheck, Checkpoint, CheckpointState, Evidence, EvidenceResult, Handoff, Withdrawal};
