//! Places an acyclic graph in columns, so that every arrow points right and few cross. It knows nothing of tasks.

use std::cmp::Reverse;

use super::ordering::{self, Layers};

/// Lengths are in pixels.
pub const NODE_HEIGHT: i32 = 38;
const NODE_GAP: i32 = 8;
/// What an arrow takes of a column that it passes through.
const PASSAGE: i32 = 5;
const PART_GAP: i32 = 18;
/// Small parts stand side by side, in this many columns at least.
const LEAST_COLUMNS: usize = 6;
const SETTLINGS: usize = 12;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Spot {
    pub column: usize,
    /// Of its middle.
    pub y: i32,
}

#[derive(Debug, Default, PartialEq)]
pub struct Layout {
    pub nodes: Vec<Spot>,
    /// For each node, the heights at which its arrows pass the columns before it, the nearest first. All arrows to one
    /// node join, so a node that waits for fifty costs one line.
    pub trunks: Vec<Vec<i32>>,
    pub columns: usize,
    pub height: i32,
}

impl Layout {
    /// `sources` lists, for each node, the earlier nodes that point to it.
    pub fn of(sources: &[Vec<usize>]) -> Self {
        let (columns, count) = (columns_of(sources), sources.len());
        let mut layout =
            Self { nodes: vec![Spot::default(); count], trunks: vec![Vec::new(); count], ..Self::default() };
        let room = columns.iter().map(|column| column + 1).fold(LEAST_COLUMNS, usize::max);
        let mut corner = Spot::default();
        for members in parts_of(sources) {
            let part = Part::of(&members, sources, &columns);
            if corner.column + part.layers.order.len() > room {
                corner = Spot { column: 0, y: layout.height + if members.len() > 1 { PART_GAP } else { NODE_GAP } };
            }
            part.place(&members, corner, &mut layout);
            corner.column += part.layers.order.len();
            layout.columns = layout.columns.max(corner.column);
        }
        layout
    }

    /// Where the arrow from one node to another is, in each column from the first's to the second's.
    pub fn route(&self, from: usize, to: usize) -> impl Iterator<Item = Spot> {
        let (start, end) = (self.nodes[from], self.nodes[to]);
        let passages = (start.column + 1..end.column)
            .map(move |column| Spot { column, y: self.trunks[to][end.column - column - 1] });
        [start].into_iter().chain(passages).chain([end])
    }
}

/// Each node as far left as it can be. One with no source then moves up to its first target, which shortens its arrow.
fn columns_of(sources: &[Vec<usize>]) -> Vec<usize> {
    let mut columns = Vec::<usize>::new();
    for own in sources {
        columns.push(own.iter().map(|&source| columns[source] + 1).max().unwrap_or(0));
    }
    let mut latest = vec![None::<usize>; sources.len()];
    for (node, own) in sources.iter().enumerate().rev() {
        columns[node] = latest[node].filter(|_| own.is_empty()).unwrap_or(columns[node]);
        for &source in own {
            latest[source] = Some(latest[source].unwrap_or(usize::MAX).min(columns[node] - 1));
        }
    }
    columns
}

/// The nodes of each connected part, in the order of a walk through it. The largest part is first.
fn parts_of(sources: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut neighbours = sources.to_vec();
    for (node, own) in sources.iter().enumerate() {
        own.iter().for_each(|&source| neighbours[source].push(node));
    }
    let (mut parts, mut reached) = (Vec::new(), vec![false; sources.len()]);
    for start in 0..sources.len() {
        let (mut part, mut next) = (Vec::new(), vec![start]);
        while let Some(node) = next.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                part.push(node);
                next.extend(neighbours[node].iter().rev());
            }
        }
        parts.extend((!part.is_empty()).then_some(part));
    }
    parts.sort_by_key(|part| Reverse(part.len()));
    parts
}

/// One connected part. Its items are its nodes, and after them a passage for each column that a trunk crosses.
struct Part {
    layers: Layers,
    /// For each node, its passages, the nearest first.
    trunks: Vec<Vec<usize>>,
}

impl Part {
    fn of(members: &[usize], sources: &[Vec<usize>], columns: &[usize]) -> Self {
        let items: std::collections::HashMap<_, _> = members.iter().copied().zip(0..).collect();
        let first = members.iter().map(|&node| columns[node]).min().unwrap_or(0);
        let (mut layers, mut trunks) = (Layers::default(), Vec::new());
        members.iter().for_each(|&node| _ = layers.add(columns[node] - first));
        for (item, &node) in members.iter().enumerate() {
            let mut trunk = vec![item];
            for &source in &sources[node] {
                let span = columns[node] - columns[source];
                while trunk.len() < span {
                    let passage = layers.add(columns[node] - first - trunk.len());
                    layers.join(passage, trunk[trunk.len() - 1]);
                    trunk.push(passage);
                }
                layers.join(items[&source], trunk[span - 1]);
            }
            trunks.push(trunk.split_off(1));
        }
        ordering::untangle(&mut layers);
        Self { layers, trunks }
    }

    fn room_of(&self, item: usize) -> i32 {
        if item < self.trunks.len() { NODE_HEIGHT + NODE_GAP } else { PASSAGE }
    }

    /// Each item moves towards the middle of its neighbours, column by column, forth and back.
    fn heights(&self) -> Vec<i32> {
        let Layers { order, before, after } = &self.layers;
        let mut heights = vec![0.0; before.len()];
        for round in 0..=SETTLINGS {
            for step in 0..order.len() {
                let column = &order[if round % 2 == 0 { step } else { order.len() - 1 - step }];
                let wish = |&item: &usize| {
                    let near = before[item].iter().chain(after[item].iter().filter(|_| round > 0));
                    let (sum, count) =
                        near.fold((0.0, 0.0), |(sum, count), &other| (sum + heights[other], count + 1.0));
                    (if count > 0.0 { sum / count } else { heights[item] }, self.room_of(item))
                };
                let wishes: Vec<_> = column.iter().map(wish).collect();
                column.iter().zip(spread(&wishes)).for_each(|(&item, height)| heights[item] = height);
            }
        }
        heights.into_iter().map(|height| height as i32).collect()
    }

    fn place(&self, members: &[usize], corner: Spot, layout: &mut Layout) {
        let heights = self.heights();
        let half = |item: usize| if item < members.len() { NODE_HEIGHT / 2 } else { PASSAGE };
        let top = heights.iter().enumerate().map(|(item, y)| y - half(item)).min().unwrap_or(0);
        let y = |item: usize| heights[item] - top + corner.y;
        for (column, items) in self.layers.order.iter().enumerate() {
            for &item in items {
                layout.height = layout.height.max(y(item) + half(item));
                if let Some(&node) = members.get(item) {
                    layout.nodes[node] = Spot { column: corner.column + column, y: y(item) };
                    layout.trunks[node] = self.trunks[item].iter().map(|&passage| y(passage)).collect();
                }
            }
        }
    }
}

/// The whole heights nearest to those wished for, that keep the order and give each item its room.
///
/// Items that would overlap form a block, which stands at the mean of their wishes.
fn spread(wishes: &[(f64, i32)]) -> Vec<f64> {
    let (mut offsets, mut taken, mut blocks) = (Vec::new(), 0, Vec::<(f64, usize)>::new());
    for &(wish, room) in wishes {
        let offset = f64::from(taken + room / 2);
        let mut block = (wish - offset, 1);
        while let Some((sum, count)) = blocks.pop_if(|(sum, count)| *sum / *count as f64 > block.0 / block.1 as f64) {
            block = (block.0 + sum, block.1 + count);
        }
        blocks.push(block);
        offsets.push(offset);
        taken += room;
    }
    let shifts = blocks.into_iter().flat_map(|(sum, count)| std::iter::repeat_n((sum / count as f64).round(), count));
    shifts.zip(offsets).map(|(shift, offset)| shift + offset).collect()
}
