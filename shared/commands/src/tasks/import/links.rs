//! Finds the tasks that another tracker's references name: in the file, or else among those stored.

use std::collections::BTreeSet;

use fairway_model::{Result, TaskId};
use fairway_store::Reader;

use super::naming::Naming;
use super::untangle::LOOPS;
use crate::tasks::backlog::{Item, Remarks};

/// Each item's parent and dependencies.
pub(super) struct Links {
    pub parents: Vec<Option<TaskId>>,
    /// The parents that are in the file.
    pub parent_places: Vec<Option<usize>>,
    pub dependencies: Vec<Vec<TaskId>>,
}

/// A cell can name several tasks, and a title can have a comma.
fn references<'r>(typed: &'r str, naming: &Naming<'_>) -> Vec<&'r str> {
    let words =
        |piece: &'r str| match naming.find(piece).is_none() && piece.split(' ').all(|it| naming.find(it).is_some()) {
            true => piece.split(' ').collect(),
            false => vec![piece],
        };
    let pieces = typed.split([',', ';', '\n']).map(str::trim).filter(|piece| !piece.is_empty());
    let pieces: Vec<_> = pieces.flat_map(words).collect();
    let is_a_list = naming.find(typed).is_none() && pieces.iter().all(|piece| naming.find(piece).is_some());
    if is_a_list || naming.find_one(typed).is_none() { pieces } else { vec![typed] }
}

impl Links {
    pub fn of(items: &mut [Item], naming: &Naming<'_>, reader: &mut Reader, remarks: &mut Remarks) -> Result<Self> {
        let (count, ids) = (items.len(), &naming.ids);
        let mut links = Self {
            parents: vec![None; count],
            parent_places: vec![None; count],
            dependencies: vec![Vec::new(); count],
        };
        let listed = |cells: &[String]| -> Vec<String> {
            cells.iter().flat_map(|cell| references(cell, naming)).map(Into::into).collect()
        };
        // References to tasks outside the file: the item, the reference, and whether it is to its parent.
        let mut outside = Vec::new();
        for (place, item) in items.iter().enumerate() {
            links.parent_places[place] = item.inside.or_else(|| naming.find_one(item.parent.as_ref()?));
            let parent = item.parent.clone().filter(|_| links.parent_places[place].is_none());
            outside.extend(parent.map(|parent| (place, parent, true)));
            for blocker in listed(&item.blocked_by) {
                match naming.find_one(&blocker) {
                    Some(other) => links.dependencies[place].push(ids[other].clone()),
                    None => outside.push((place, blocker, false)),
                }
            }
        }
        for (place, item) in items.iter_mut().enumerate() {
            for blocked in listed(&item.blocks) {
                match naming.find_one(&blocked) {
                    Some(other) => links.dependencies[other].push(ids[place].clone()),
                    None => {
                        let case = format_args!("{} to {blocked}", ids[place]);
                        remarks.note("links to a blocked task that is not in the file became notes", case);
                        item.detail("Blocks", &blocked);
                    }
                }
            }
            for child in item.children.iter().filter_map(|child| naming.find_one(child)) {
                links.parent_places[child].get_or_insert(place);
            }
        }
        links.parents = links.parent_places.iter().map(|parent| parent.map(|parent| ids[parent].clone())).collect();

        let id_of = |place: usize, other: &str| naming.id_for(other, &items[place]).ok();
        let outside: Vec<_> = outside
            .into_iter()
            .map(|(place, other, is_parent)| (id_of(place, &other), place, other, is_parent))
            .collect();
        let stored = reader.statuses_of(outside.iter().filter_map(|(id, ..)| id.as_ref()))?;
        for (id, place, other, is_parent) in outside {
            let (item, case) = (&mut items[place], format!("{} to {other}", ids[place]));
            match (id.filter(|id| stored.status_of(id).is_some()), is_parent) {
                (Some(id), true) => (links.parents[place], links.parent_places[place]) = (Some(id), None),
                (Some(id), false) => links.dependencies[place].push(id),
                (None, true) => {
                    remarks.note("links to a parent that is not in the file became notes", case);
                    item.detail("Child of", &other);
                }
                (None, false) => {
                    remarks.note("links to a blocker that is not in the file became notes", case);
                    item.detail("Blocked by", &other);
                    if item.open_blockers.contains(&other) {
                        item.hold = Some(format!("waiting for {other}, which was not imported"));
                    }
                }
            }
        }
        for ((dependencies, parent), id) in links.dependencies.iter_mut().zip(&links.parents).zip(ids) {
            let mut seen = BTreeSet::new();
            dependencies.retain(|dependency| seen.insert(dependency.clone()));
            if let Some(parent) = parent.as_ref().filter(|parent| seen.contains(*parent)) {
                remarks.note(LOOPS, format_args!("{id} on {parent}"));
                dependencies.retain(|dependency| dependency != parent);
            }
        }
        Ok(links)
    }
}
