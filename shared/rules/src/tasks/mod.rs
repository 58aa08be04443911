//! What a task may be, and when it is ready.

mod checkpoints;
mod cycles;
mod edit;
mod numbering;
mod order;
mod precedence;
mod readiness;

pub(crate) use checkpoints::given_input;
pub use checkpoints::{CheckpointRow, awaited_input, checkpoint_row, input_step};
pub use cycles::find_cycle;
pub(crate) use edit::allows_task_id;
pub use edit::{Edit, IdRule, ListChange, conform, new_definition, priority_label, priority_named};
pub use numbering::Numbering;
pub use order::{MOST_COUNTED, Order};
pub use precedence::Precedence;
pub use readiness::is_ready;
