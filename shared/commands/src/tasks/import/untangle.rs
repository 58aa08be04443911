//! Other trackers allow loops, such as an epic that depends on its own children. Here nobody could start on one.

use std::collections::{HashMap, HashSet};

use fairway_model::tasks::Definition;

use crate::tasks::backlog::Remarks;

pub(super) const LOOPS: &str = "dependencies left out, because the tasks would wait on each other";

/// As in `Order`, a task is two points: its start, at twice its place, and then its finish.
struct Edge {
    to: usize,
    is_dependency: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    New,
    OnPath,
    Cleared,
}

/// Drops a link of each loop among the tasks that `counts`, in one walk. Gives each task's turn to finish.
pub(super) fn untangle(
    tasks: &mut [&mut Definition],
    counts: impl Fn(usize) -> bool,
    remarks: &mut Remarks,
) -> Vec<usize> {
    let places: HashMap<_, _> =
        (0..tasks.len()).filter(|&place| counts(place)).map(|place| (tasks[place].id.clone(), place)).collect();
    let mut parents: Vec<_> = tasks.iter().map(|task| places.get(task.parent_id.as_ref()?).copied()).collect();
    for place in parents_in_loops(&mut parents) {
        let (parent, id) = (tasks[place].parent_id.take().expect("it has one"), &tasks[place].id);
        remarks.note("parents left out, because a task would be part of itself", format_args!("{parent} of {id}"));
    }
    let mut awaited: Vec<Vec<Edge>> = (0..tasks.len() * 2).map(|_| Vec::new()).collect();
    let structural = |to| Edge { to, is_dependency: false };
    for (place, task) in tasks.iter().enumerate().filter(|(place, _)| counts(*place)) {
        let (start, finish) = (place * 2, place * 2 + 1);
        awaited[finish].push(structural(start));
        let dependencies = task.dependencies.iter().filter_map(|id| places.get(id));
        awaited[start].extend(dependencies.map(|other| Edge { to: other * 2 + 1, is_dependency: true }));
        if let Some(parent) = parents[place].filter(|_| task.held_parent().is_some()) {
            awaited[start].push(structural(parent * 2));
            awaited[parent * 2 + 1].push(structural(finish));
        }
    }
    let (turns, cut) = walk(awaited);
    let mut dropped = HashMap::<_, HashSet<_>>::new();
    for (place, other) in cut {
        remarks.note(LOOPS, format_args!("{} on {}", tasks[place].id, tasks[other].id));
        dropped.entry(place).or_default().insert(tasks[other].id.clone());
    }
    dropped.into_iter().for_each(|(place, ids)| tasks[place].dependencies.retain(|id| !ids.contains(id)));
    turns
}

/// Takes its parent from one task of each loop, and gives those tasks.
fn parents_in_loops(parents: &mut [Option<usize>]) -> Vec<usize> {
    let (mut reached_from, mut cut) = (vec![None; parents.len()], Vec::new());
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(place) = next.filter(|&place| reached_from[place].is_none()) {
            (reached_from[place], next) = (Some(start), parents[place]);
        }
        if let Some(place) = next.filter(|&place| reached_from[place] == Some(start)) {
            parents[place] = None;
            cut.push(place);
        }
    }
    cut
}

/// Gives each task's turn to finish, and the dependencies that it cut. Every loop has a dependency in it.
fn walk(mut awaited: Vec<Vec<Edge>>) -> (Vec<usize>, Vec<(usize, usize)>) {
    let (mut marks, mut turns) = (vec![Mark::New; awaited.len()], vec![0; awaited.len() / 2]);
    let (mut cut, mut turn, mut path) = (Vec::new(), 0, Vec::new());
    for first in 0..awaited.len() {
        path.extend((marks[first] == Mark::New).then_some(first));
        // The last edge of each point on the path is the one that is being followed.
        while let Some(&point) = path.last() {
            marks[point] = Mark::OnPath;
            match awaited[point].last().map(|edge| (edge.to, marks[edge.to])) {
                Some((next, Mark::New)) => path.push(next),
                Some((_, Mark::Cleared)) => drop(awaited[point].pop()),
                Some((_, Mark::OnPath)) => {
                    let follows_a_dependency =
                        |&point: &usize| awaited[point].last().is_some_and(|it| it.is_dependency);
                    let place = path.iter().rposition(follows_a_dependency).expect("parents alone make no loop");
                    path.drain(place + 1..).for_each(|point| marks[point] = Mark::New);
                    cut.extend(awaited[path[place]].pop().map(|edge| (path[place] / 2, edge.to / 2)));
                }
                None => {
                    (marks[point], turns[point / 2], turn) = (Mark::Cleared, turn, turn + 1);
                    path.pop();
                }
            }
        }
    }
    (turns, cut)
}
