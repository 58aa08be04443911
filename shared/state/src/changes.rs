//! What a follower has seen happen.

use std::collections::BTreeSet;

use fairway_model::{Seq, Subject};

/// What has happened since the last poll.
#[derive(Debug, Default)]
pub struct Changes {
    /// The subjects whose projections may differ: those with new facts, those that read what has changed, and those that are due.
    pub subjects: BTreeSet<Subject>,
    /// `subjects` is the whole world now. Forget any other: it is finished.
    pub everything: bool,
    /// The log is not the one that was being followed: this is the first poll, or the database was restored.
    pub restarted: bool,
    /// Facts after this one are new.
    pub since: Seq,
}
