//! Sets of times.

use fairway_model::Time;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Interval {
    pub start: Time,
    pub end: Time,
}

/// The times that some of `kept` cover and none of `removed`, in order and apart.
pub(super) fn without(kept: &[Interval], removed: &[Interval]) -> Vec<Interval> {
    let edges = |set: &[Interval], side: usize| -> Vec<_> {
        set.iter().flat_map(|it| [(it.start, side, 1), (it.end, side, -1)]).collect()
    };
    let mut edges = [edges(kept, 0), edges(removed, 1)].concat();
    edges.sort();
    let (mut depths, mut left) = ([0, 0], Vec::<Interval>::new());
    for pair in edges.windows(2) {
        let ((start, side, step), (end, ..)) = (pair[0], pair[1]);
        depths[side] += step;
        match left.last_mut() {
            _ if start == end || depths[0] <= 0 || depths[1] > 0 => {}
            Some(last) if last.end == start => last.end = end,
            _ => left.push(Interval { start, end }),
        }
    }
    left
}
