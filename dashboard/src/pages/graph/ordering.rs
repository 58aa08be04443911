//! Orders the items of each column so that few of the lines between neighbouring columns cross.

const SWEEPS: usize = 16;
const MOST_SWAP_ROUNDS: usize = 4;

/// Items in columns. A line joins only neighbouring columns.
#[derive(Debug, Default)]
pub struct Layers {
    /// Each column's items, from the top.
    pub order: Vec<Vec<usize>>,
    /// For each item, those that it is joined to on its left, and on its right.
    pub before: Vec<Vec<usize>>,
    pub after: Vec<Vec<usize>>,
}

impl Layers {
    pub fn add(&mut self, column: usize) -> usize {
        let item = self.before.len();
        self.order.resize(self.order.len().max(column + 1), Vec::new());
        self.order[column].push(item);
        self.before.push(Vec::new());
        self.after.push(Vec::new());
        item
    }

    pub fn join(&mut self, left: usize, right: usize) {
        self.after[left].push(right);
        self.before[right].push(left);
    }

    fn crossings(&self, places: &[usize]) -> usize {
        let of_column = |column: &Vec<usize>| {
            let (mut ends, mut count) = (Vec::new(), 0);
            for &item in column {
                let own = self.after[item].iter().map(|&end| places[end]);
                count += own.clone().map(|end| ends.len() - ends.partition_point(|&it| it <= end)).sum::<usize>();
                own.for_each(|end| ends.insert(ends.partition_point(|&it| it <= end), end));
            }
            count
        };
        self.order.iter().map(of_column).sum()
    }

    /// Sorts each column by where its items' neighbours are, in the column that was sorted before it.
    fn sweep(&mut self, places: &mut [usize], rightwards: bool) {
        let (neighbours, count) = (if rightwards { &self.before } else { &self.after }, self.order.len());
        for step in 1..count {
            let column = &mut self.order[if rightwards { step } else { count - 1 - step }];
            let middle = |item: usize| {
                neighbours[item].iter().map(|&other| places[other]).sum::<usize>() as f64
                    / neighbours[item].len() as f64
            };
            // An item with no neighbour there keeps its place.
            let is_tied = |item: &&mut usize| !neighbours[**item].is_empty();
            let mut tied: Vec<_> = column.iter_mut().filter(is_tied).map(|item| (middle(*item), *item)).collect();
            tied.sort_by(|a, b| a.0.total_cmp(&b.0));
            column.iter_mut().filter(is_tied).zip(tied).for_each(|(slot, (_, item))| *slot = item);
            column.iter().enumerate().for_each(|(place, &item)| places[item] = place);
        }
    }

    /// Swaps each two adjacent items whose lines cross less that way. Says whether any were.
    fn swap_neighbours(&mut self, places: &mut [usize]) -> bool {
        let mut has_swapped = false;
        for column in &mut self.order {
            for place in 1..column.len() {
                let (upper, lower) = (column[place - 1], column[place]);
                let gain = |side: &[Vec<usize>]| -> isize {
                    let pairs = side[upper].iter().flat_map(|&a| side[lower].iter().map(move |&b| (a, b)));
                    pairs.map(|(a, b)| places[a].cmp(&places[b]) as isize).sum()
                };
                if gain(&self.before) + gain(&self.after) > 0 {
                    column.swap(place - 1, place);
                    places.swap(upper, lower);
                    has_swapped = true;
                }
            }
        }
        has_swapped
    }
}

/// It never ends with more crossings than it began with.
pub fn untangle(layers: &mut Layers) {
    let mut places = vec![0; layers.before.len()];
    layers.order.iter().flat_map(|column| column.iter().enumerate()).for_each(|(place, &item)| places[item] = place);
    let mut best = (layers.crossings(&places), layers.order.clone());
    for sweep in 0..SWEEPS {
        if best.0 == 0 {
            break;
        }
        layers.sweep(&mut places, sweep % 2 == 0);
        for _ in 0..MOST_SWAP_ROUNDS {
            if !layers.swap_neighbours(&mut places) {
                break;
            }
        }
        let crossings = layers.crossings(&places);
        if crossings < best.0 {
            best = (crossings, layers.order.clone());
        }
    }
    layers.order = best.1;
}
