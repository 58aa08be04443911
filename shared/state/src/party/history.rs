//! What a session did in a period. A [`Presence`](super::Presence) keeps only how things stand now.

use fairway_model::{Fact, Stamp};

/// Both lists begin a little before the period, and have the oldest first.
#[derive(Debug, Clone, Default)]
pub struct SessionHistory {
    /// The facts about the session.
    pub facts: Vec<Fact>,
    /// Each fact that the session recorded, on any subject.
    pub signs: Vec<Stamp>,
}
