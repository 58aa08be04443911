//! What a command is to record, and what its caller should hear.

use fairway_model::Event;

#[derive(Debug, Clone, Default)]
pub struct Decision {
    /// About the task that was decided on, in order.
    pub events: Vec<Event>,
    pub warnings: Vec<String>,
}
