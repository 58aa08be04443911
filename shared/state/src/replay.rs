//! The facts that give a subject's present state.

use std::collections::BTreeSet;

use fairway_model::Seq;

/// Folding only these gives the same answer as folding all, and the same `Replay` again.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Replay {
    /// This fact and every later one.
    pub from: Seq,
    pub earlier: BTreeSet<Seq>,
}

impl Replay {
    pub(crate) fn new(from: Seq, facts: impl Iterator<Item = Seq>) -> Self {
        Self { from, earlier: facts.filter(|&seq| seq < from).collect() }
    }
}
