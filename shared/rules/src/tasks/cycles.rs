//! Finds a loop, such as one through parents and dependencies.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

/// A loop that can be reached from `starts`, with its first node repeated at the end.
/// It keeps its own stack, because a chain can be as long as the backlog.
pub fn find_cycle<'a, Node: Clone + Eq + Hash>(
    edges: &'a HashMap<Node, Vec<Node>>,
    starts: impl IntoIterator<Item = &'a Node>,
) -> Option<Vec<Node>> {
    let onward = |id: &Node| edges.get(id).map_or(&[][..], Vec::as_slice).iter();
    let (mut cleared, mut on_path) = (HashSet::new(), HashSet::new());
    for start in starts {
        let mut path = vec![(start, onward(start))];
        on_path.insert(start);
        while let Some((id, rest)) = path.last_mut() {
            match rest.find(|next| !cleared.contains(next)) {
                Some(next) if on_path.contains(next) => {
                    let steps = path.iter().map(|(id, _)| *id).skip_while(|id| *id != next);
                    return Some(steps.chain([next]).cloned().collect());
                }
                Some(next) => {
                    on_path.insert(next);
                    path.push((next, onward(next)));
                }
                None => {
                    on_path.remove(*id);
                    cleared.insert(*id);
                    path.pop();
                }
            }
        }
    }
    None
}
