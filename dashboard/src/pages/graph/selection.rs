//! Which tasks and arrows are drawn. The list has them all.

use std::collections::HashMap;

use fairway_rules::tasks::Precedence;

pub const MOST_DRAWN: usize = 300;
/// More than these are a grey mass, and slow to untangle.
const MOST_ARROWS: usize = 1500;

pub struct Selection {
    /// Places in the precedence, in its order.
    pub tasks: Vec<usize>,
    /// For each of those, the earlier ones with an arrow to it, as places in `tasks`.
    pub sources: Vec<Vec<usize>>,
}

impl Selection {
    /// Takes as many of `wanted` as fit, from its start.
    pub fn of(precedence: &Precedence<'_>, wanted: &[usize]) -> Self {
        let mut count = wanted.len().min(MOST_DRAWN);
        loop {
            let selection = Self::of_all(precedence, wanted[..count].to_vec());
            if selection.sources.iter().map(Vec::len).sum::<usize>() <= MOST_ARROWS {
                return selection;
            }
            count = count * 3 / 4;
        }
    }

    fn of_all(precedence: &Precedence<'_>, mut tasks: Vec<usize>) -> Self {
        tasks.sort();
        let nodes: HashMap<usize, usize> = tasks.iter().copied().zip(0..).collect();
        let sources =
            |&task: &usize| precedence.waits_for[task].iter().filter_map(|it| nodes.get(it).copied()).collect();
        let is_finished: Vec<_> = tasks.iter().map(|&task| precedence.is_finished[task]).collect();
        Self { sources: without_implied(tasks.iter().map(sources).collect(), &is_finished), tasks }
    }
}

/// Drops each arrow that a chain of others implies. A finished task holds nothing, so a chain through one does not
/// stand for an arrow from an unfinished task. Each list of `sources` is in order.
pub fn without_implied(mut sources: Vec<Vec<usize>>, is_finished: &[bool]) -> Vec<Vec<usize>> {
    // For each node and each earlier one: whether a chain leads from that to it, and whether one of unfinished tasks does.
    let mut reached = Vec::<Vec<(bool, bool)>>::new();
    for (node, own) in sources.iter_mut().enumerate() {
        let (mut reach, mut kept) = (vec![(false, false); node], Vec::new());
        for &source in own.iter().rev() {
            let ((is_reached, is_held), holds) = (reach[source], !is_finished[source]);
            if is_held || is_reached && !holds {
                continue;
            }
            kept.push(source);
            reach[source] = (true, holds);
            for (own, &(is_reached, is_held)) in reach.iter_mut().zip(&reached[source]) {
                *own = (own.0 || is_reached, own.1 || is_held && holds);
            }
        }
        kept.reverse();
        *own = kept;
        reached.push(reach);
    }
    sources
}
