//! Importing a file in our own format again. It is merged three ways, so that an edit made here since is not lost.

use fairway_model::tasks::Definition;
use fairway_model::{Event, text};
use fairway_state::Task;
use serde_json::Value;

use crate::tasks::backlog::Remarks;

/// The lists whose order says nothing, so that each side can add to them and take from them.
const SETS: [&str; 5] = ["dependencies", "review_domains", "tags", "source_paths", "target_paths"];

/// What a file last said of the task, or else how the task was added.
pub(super) fn last_given(task: &Task) -> &Definition {
    let (mut current, mut given) = (&task.definition, None);
    for fact in &task.facts {
        match &fact.event {
            Event::Defined(definition) => (current, given) = (definition, given.or(Some(definition))),
            Event::Imported { given: noted } => given = noted.as_ref().or(Some(current)),
            _ => {}
        }
    }
    given.unwrap_or(current)
}

pub(super) fn with_edits_kept(task: &Task, file: Definition, remarks: &mut Remarks) -> Definition {
    let base = last_given(task);
    if *base == *task.definition || file == *task.definition {
        return file;
    }
    let fields = |definition: &Definition| serde_json::to_value(definition).expect("it has only text keys");
    let (base, ours, mut merged) = (fields(base), fields(&task.definition), fields(&file));
    let (mut kept, mut replaced) = (Vec::new(), Vec::new());
    for (key, value) in merged.as_object_mut().into_iter().flatten() {
        let (base, ours) = (&base[key], &ours[key]);
        if ours == base || ours == value {
            continue;
        }
        let result = match (base, ours, &*value) {
            _ if value == base => ours.clone(),
            (Value::Array(base), Value::Array(ours), Value::Array(file)) if SETS.contains(&key.as_str()) => {
                let not_removed = file.iter().filter(|item| ours.contains(item) || !base.contains(item));
                let added = ours.iter().filter(|item| !base.contains(item) && !file.contains(item));
                not_removed.chain(added).cloned().collect()
            }
            _ => {
                replaced.push(key.clone());
                continue;
            }
        };
        kept.extend((result != *value).then(|| key.clone()));
        *value = result;
    }
    point_out(task, &kept, &replaced, remarks);
    serde_json::from_value(merged).expect("each field is from a definition")
}

/// Names the fields in which the task and the file were at odds.
pub(super) fn point_out(task: &Task, kept: &[impl AsRef<str>], replaced: &[impl AsRef<str>], remarks: &mut Remarks) {
    let mut note = |what: &str, fields: Vec<&str>| {
        if !fields.is_empty() {
            remarks.note(what, format_args!("{} ({})", task.id(), text::joined(fields, " ")));
        }
    };
    note(
        "kept as it is here, though the file differs (--replace takes the file's)",
        kept.iter().map(AsRef::as_ref).collect(),
    );
    note(
        "taken from the file, over an earlier change (`fairway log ID --json` has what it was)",
        replaced.iter().map(AsRef::as_ref).collect(),
    );
}
