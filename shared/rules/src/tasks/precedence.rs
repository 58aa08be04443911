//! Which of some tasks has to finish before which, and the longest chain that is left.

use std::collections::{BTreeSet, HashMap, HashSet};

use fairway_model::TaskId;
use fairway_model::config::Config;
use fairway_model::tasks::TaskRecord;

/// Tasks are known by their place in `tasks`, where each comes after all that it waits for.
#[derive(Debug)]
pub struct Precedence<'a> {
    pub tasks: Vec<&'a TaskRecord>,
    /// For each task: its dependencies, those of the unfinished tasks above it, and its children.
    pub waits_for: Vec<Vec<usize>>,
    pub is_finished: Vec<bool>,
    /// An unfinished task, and one that it waits for although that waits for it in turn. They are not in `waits_for`.
    pub loops: Vec<(usize, usize)>,
}

impl<'a> Precedence<'a> {
    /// Ties keep the order of `tasks`. `above` has the ancestors that are not among them, for what those pass down.
    pub fn of(tasks: &[&'a TaskRecord], above: &[&'a TaskRecord], config: &Config) -> Self {
        let places: HashMap<&TaskId, usize> = tasks.iter().enumerate().map(|(place, task)| (&task.id, place)).collect();
        let is_open = |task: &TaskRecord| !config.states.is_terminal(&task.status);
        let open: HashMap<_, _> = tasks.iter().chain(above).filter(|it| is_open(it)).map(|it| (&it.id, *it)).collect();
        let mut awaited = vec![BTreeSet::new(); tasks.len()];
        for (place, &task) in tasks.iter().enumerate() {
            let mut seen = HashSet::new();
            let lineage = std::iter::successors(Some(task), |task| open.get(task.parent_id.as_ref()?).copied());
            let dependencies = lineage.take_while(|task| seen.insert(&task.id)).flat_map(|task| &task.dependencies);
            awaited[place].extend(dependencies.filter_map(|id| places.get(id).copied()));
            if let Some(&parent) = task.held_parent().and_then(|id| places.get(id)) {
                awaited[parent].insert(place);
            }
        }
        // A loop through a finished task holds nothing, so it is broken there and not between unfinished ones.
        let only_open = |place: usize| {
            awaited[place].iter().copied().filter(|&other| is_open(tasks[place]) && is_open(tasks[other])).collect()
        };
        let mut order = each_after_its_own(&awaited);
        if has_a_loop(&awaited, &order) {
            order = each_after_its_own(&(0..tasks.len()).map(only_open).collect::<Vec<_>>());
        }
        let mut rank = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, &old)| rank[old] = new);
        let (mut waits_for, mut loops) = (Vec::new(), Vec::new());
        for (place, &old) in order.iter().enumerate() {
            let ranks: BTreeSet<_> = awaited[old].iter().map(|&other| rank[other]).collect();
            waits_for.push(ranks.range(..place).copied().collect());
            let later = ranks.range(place..).filter(|&&other| is_open(tasks[old]) && is_open(tasks[order[other]]));
            loops.extend(later.map(|&other| (place, other)));
        }
        let tasks: Vec<_> = order.into_iter().map(|old| tasks[old]).collect();
        Self { is_finished: tasks.iter().map(|task| !is_open(task)).collect(), tasks, waits_for, loops }
    }

    /// For each task, how many unfinished ones are in the longest chain that ends with it. For a finished task, 0.
    pub fn steps(&self) -> Vec<usize> {
        let mut steps = Vec::<usize>::with_capacity(self.tasks.len());
        for (awaited, &is_finished) in self.waits_for.iter().zip(&self.is_finished) {
            steps.push(if is_finished { 0 } else { 1 + awaited.iter().map(|&it| steps[it]).max().unwrap_or(0) });
        }
        steps
    }

    /// The longest chain of unfinished tasks, first to last. Tasks have no estimates, so each counts as one.
    pub fn critical_path(&self) -> Vec<usize> {
        let steps = self.steps();
        let last_of = |among: &mut dyn Iterator<Item = usize>| {
            among.filter(|&place| steps[place] > 0).max_by_key(|&place| (steps[place], std::cmp::Reverse(place)))
        };
        let before = |&place: &usize| last_of(&mut self.waits_for[place].iter().copied());
        let mut path: Vec<_> = std::iter::successors(last_of(&mut (0..steps.len())), before).collect();
        path.reverse();
        path
    }
}

fn has_a_loop(awaited: &[BTreeSet<usize>], order: &[usize]) -> bool {
    let mut earlier = HashSet::new();
    !order.iter().all(|&place| awaited[place].iter().all(|other| earlier.contains(other)) && earlier.insert(place))
}

/// A depth-first walk with its own stack, because a chain can be as long as the backlog.
fn each_after_its_own(awaited: &[BTreeSet<usize>]) -> Vec<usize> {
    let (mut order, mut reached) = (Vec::new(), vec![false; awaited.len()]);
    for start in 0..awaited.len() {
        let is_new = !std::mem::replace(&mut reached[start], true);
        let mut path = Vec::from_iter(is_new.then(|| (start, awaited[start].iter())));
        while let Some((place, rest)) = path.last_mut() {
            match rest.find(|&&next| !std::mem::replace(&mut reached[next], true)) {
                Some(&next) => path.push((next, awaited[next].iter())),
                None => {
                    order.push(*place);
                    path.pop();
                }
            }
        }
    }
    order
}
