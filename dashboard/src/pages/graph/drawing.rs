//! Turns a layout into the boxes and curves of an SVG.

use std::collections::HashSet;

use super::layout::{Layout, NODE_HEIGHT, Spot};

/// The inside of a panel on the widest page.
const ROOM: i32 = 1278;
/// A drawing up to this much wider than its room is shrunk, and can still be read. A wider one scrolls.
const SHRINKS_FROM: i32 = ROOM * 6 / 5;
const GAP: i32 = 38;
const NARROWEST: i32 = 132;
const WIDEST: i32 = 230;
/// For outlines, which lie half outside a box.
const MARGIN: i32 = 3;

pub struct Drawing {
    pub width: i32,
    pub height: i32,
    pub node_width: i32,
    layout: Layout,
}

impl Drawing {
    pub fn new(layout: Layout) -> Self {
        let columns = layout.columns.max(1) as i32;
        let node_width = ((ROOM - 2 * MARGIN + GAP) / columns - GAP).clamp(NARROWEST, WIDEST);
        let (width, height) = (columns * (node_width + GAP) - GAP + 2 * MARGIN, layout.height + 2 * MARGIN);
        Self { width, height, node_width, layout }
    }

    pub fn can_shrink(&self) -> bool {
        self.width <= SHRINKS_FROM
    }

    fn left(&self, spot: Spot) -> i32 {
        MARGIN + spot.column as i32 * (self.node_width + GAP)
    }

    /// The top left of a node's box.
    pub fn corner(&self, node: usize) -> (i32, i32) {
        let spot = self.layout.nodes[node];
        (self.left(spot), MARGIN + spot.y - NODE_HEIGHT / 2)
    }

    /// The path of the arrows from `sources` to one node, with their one head. What they share is drawn once.
    pub fn arrows(&self, sources: impl IntoIterator<Item = usize>, to: usize) -> String {
        let (mut path, mut drawn, end) = (String::new(), HashSet::new(), self.layout.nodes[to]);
        for source in sources {
            let mut at = self.layout.nodes[source];
            path += &format!("M{} {}", self.left(at) + self.node_width, MARGIN + at.y);
            for next in self.layout.route(source, to).skip(1) {
                // The last stretch is straight, so that the head points into the box.
                let (run, rise) = (GAP - 6, next.y - at.y);
                path += &format!("c{0} 0 {0} {rise} {run} {rise}", run / 2);
                let goes_on = drawn.insert(next) && next != end;
                path += &format!("h{}", if goes_on { 6 + self.node_width } else { 6 });
                if !goes_on {
                    break;
                }
                at = next;
            }
        }
        if !path.is_empty() {
            path += &format!("M{} {}l4 3-4 3", self.left(end) - 5, MARGIN + end.y - 3);
        }
        path
    }
}
