//! Task Master's `tasks.json`: a list of tasks under each tag, or a single list in older versions.

use std::collections::{BTreeMap, HashSet};

use fairway_model::{Error, Result};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::{self, Record};
use super::words::moment;
use super::{Item, Remarks, Stage};

/// The tag of a project that uses none.
const MASTER: &str = "master";

#[derive(Deserialize)]
struct Tag<'s> {
    #[serde(borrow)]
    tasks: Vec<&'s RawValue>,
}

/// Each tag that has tasks, `master` first.
pub(super) fn tags(source: &str) -> Result<Vec<(String, Vec<&RawValue>)>> {
    if source.trim_start().starts_with('[') {
        return Ok(vec![(MASTER.into(), json::values(source)?)]);
    }
    let top: BTreeMap<String, &RawValue> = json::parsed(source)?;
    let tasks_of = |(name, value): (String, _)| match (name.as_str(), RawValue::get(value)) {
        ("tasks", list) if list.starts_with('[') => Some((MASTER.to_owned(), serde_json::from_str(list).ok()?)),
        (_, tag) => Some((name, serde_json::from_str::<Tag<'_>>(tag).ok().filter(|_| tag.starts_with('{'))?.tasks)),
    };
    let mut tags: Vec<_> = top.into_iter().filter_map(tasks_of).collect();
    tags.sort_by_key(|(name, _)| name != MASTER);
    Ok(tags)
}

pub(super) fn read(source: &str, remarks: &mut Remarks) -> Result<Vec<Item>> {
    let (tags, mut items) = (tags(source)?, Vec::new());
    if tags.is_empty() {
        return Err(Error::refused("it has no list named `tasks`"));
    }
    for (name, value) in json::parsed::<BTreeMap<String, &RawValue>>(source).unwrap_or_default() {
        let is_tag = tags.iter().any(|(tag, _)| *tag == name);
        if is_tag && value.get().contains("\"metadata\"") {
            remarks.leave("a tag's metadata");
        } else if !is_tag && name != "tasks" {
            remarks.leave(&name);
        }
    }
    for (tag, tasks) in tags {
        for (number, task) in (1..).zip(tasks) {
            let place = format!("task {number} of {tag}");
            let record = json::record(task).map_err(|error| error.at(&place))?;
            Reader { tag: &tag, items: &mut items, remarks }.task(place, record, None);
        }
    }
    Ok(items)
}

struct Reader<'r> {
    tag: &'r str,
    items: &'r mut Vec<Item>,
    remarks: &'r mut Remarks,
}

/// What a subtask needs to know of its task.
struct Family {
    place: usize,
    id: String,
    subtasks: HashSet<String>,
}

impl Reader<'_> {
    /// Ids start afresh in each tag.
    fn key(&self, id: &str) -> String {
        if self.tag == MASTER { id.into() } else { format!("{}-{id}", self.tag) }
    }

    fn task(&mut self, place: String, mut record: Record, family: Option<&Family>) {
        if record.is_empty() {
            return;
        }
        // A subtask's id counts within its task, though some files spell it out.
        let in_full = |id: String| match family {
            Some(family) if !id.starts_with(&format!("{}.", family.id)) => format!("{}.{id}", family.id),
            _ => id,
        };
        let mut take = |name| json::remove(&mut record, name);
        let (id, subtasks) = (json::text(&take("id")).map(in_full), json::list(take("subtasks")));
        let mut item = Item::at(place.clone());
        (item.key, item.prefix) = (id.as_deref().map(|id| self.key(id)), Some("TM"));
        item.inside = family.map(|family| family.place);
        item.tags.extend((self.tag != MASTER).then(|| self.tag.into()));
        let dependencies = json::texts(&take("dependencies"));
        for dependency in &dependencies {
            // In a subtask, a bare number means a sibling if it can, unless that one is spelled out beside it.
            let (dependency, sibling) = (dependency.trim(), in_full(dependency.trim().into()));
            let is_sibling = family.is_some_and(|family| family.subtasks.contains(&sibling))
                && id.as_ref() != Some(&sibling)
                && !dependencies.contains(&sibling);
            item.blocked_by.push(self.key(if is_sibling { &sibling } else { dependency }));
        }
        // The nesting says that, and these are often wrong.
        drop([take("parenttaskid"), take("parentid")]);
        let updated_at = json::text(&take("updatedat")).and_then(|time| moment(&time));
        json::take_rest(&mut item, record, self.remarks);
        item.finished_at = item.finished_at.or(updated_at);
        if let Some(parent) = family.map(|family| &self.items[family.place]) {
            item.priority = item.priority.or(parent.priority.clone());
            // Task Master offers none of these as work.
            let is_done = parent.status.as_deref().and_then(Stage::named) == Some(Stage::Done);
            item.hold = is_done.then(|| "left open under a task that is done".into());
        }
        let id = id.unwrap_or_else(|| format!("x{}", self.items.len()));
        let full = |own: String| if own.starts_with(&format!("{id}.")) { own } else { format!("{id}.{own}") };
        let ids = subtasks.iter().filter_map(|subtask| json::text(&subtask["id"])).map(full).collect();
        let family = Family { place: self.items.len(), subtasks: ids, id };
        self.items.push(item);
        for (number, subtask) in (1..).zip(subtasks) {
            let record = match subtask {
                Value::Object(record) => record,
                Value::Null => continue,
                title => Record::from_iter([("title".into(), title)]),
            };
            self.task(format!("subtask {number} of {place}"), record, Some(&family));
        }
    }
}
