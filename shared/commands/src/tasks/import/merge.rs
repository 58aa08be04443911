//! Importing another tracker's file again. It brings what changed there, and keeps what changed here.

use std::collections::HashSet;
use std::hash::Hash;

use fairway_model::config::Config;
use fairway_model::tasks::Definition;
use fairway_model::{Result, TaskId, facts_of};
use fairway_rules::tasks::Edit;
use fairway_state::Task;

use super::edits::point_out;
use crate::tasks::backlog::Remarks;

/// A value that the task has had before is no news from the file: someone has changed it here since.
pub(super) fn merged(task: &Task, edit: Edit, config: &Config, remarks: &mut Remarks) -> Result<Definition> {
    let earlier: Vec<&Definition> = facts_of!(task, Defined).map(|defined| defined.fact).collect();
    let (mut merged, mut kept, mut replaced) = ((*task.definition).clone(), Vec::new(), Vec::new());
    let file = edit.clone().create(task.id().clone(), config)?;
    macro_rules! merge_values {
        ($($field:ident)*) => {$(
            if file.$field != task.$field {
                match edit.$field.is_some() && earlier.iter().all(|earlier| earlier.$field != file.$field) {
                    true => {
                        merged.$field = file.$field.clone();
                        let was_changed = earlier.first().is_some_and(|first| first.$field != task.$field);
                        replaced.extend(was_changed.then_some(stringify!($field)));
                    }
                    false => kept.push(stringify!($field)),
                }
            }
        )*};
    }
    merge_values!(title kind parent_id priority notes acceptance_checks);
    if edit.sequence.is_some() {
        merge_values!(sequence);
    }
    if edit.role.is_some() {
        merge_values!(role);
    }
    let dependencies = earlier.iter().flat_map(|earlier| &earlier.dependencies);
    add_new(&mut merged.dependencies, &file.dependencies, dependencies);
    if HashSet::<&TaskId>::from_iter(&merged.dependencies) != HashSet::from_iter(&file.dependencies) {
        kept.push("dependencies");
    }
    let reviews = earlier.iter().flat_map(|earlier| &earlier.review_domains);
    add_new(&mut merged.review_domains, &file.review_domains, reviews);
    if let Some(first) = earlier.first().filter(|_| edit.tags.is_some()) {
        merged.tags.retain(|tag| file.tags.contains(tag) || !first.tags.contains(tag));
    }
    add_new(&mut merged.tags, &file.tags, earlier.iter().flat_map(|earlier| &earlier.tags));
    point_out(task, &kept, &replaced, remarks);
    Ok(merged)
}

fn add_new<'t, T: Clone + Eq + Hash>(list: &mut Vec<T>, given: &'t [T], known: impl Iterator<Item = &'t T>) {
    let mut known: HashSet<_> = known.collect();
    list.extend(given.iter().filter(|item| known.insert(item)).cloned());
}
