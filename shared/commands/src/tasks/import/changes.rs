//! What an import does to each task, in words.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::hash::Hash;

use fairway_model::config::Config;
use fairway_model::{Status, TaskId, text};
use fairway_rules::tasks::{new_definition, priority_label};
use fairway_state::Task;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

const SHOWN: usize = 60;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ImportChange {
    pub id: TaskId,
    pub title: String,
    pub is_new: bool,
    /// Such as `priority P2 -> P1`.
    pub details: Vec<String>,
}

#[derive(Default)]
pub(super) struct Changes {
    list: Vec<ImportChange>,
    places: HashMap<TaskId, usize>,
}

impl Changes {
    pub fn note(&mut self, before: Option<&Task>, after: &Task, config: &Config) {
        let (id, details) = (after.id(), details(before, after, config));
        match self.places.get(id) {
            Some(&place) => self.list[place].details.extend(details),
            None => {
                self.places.insert(id.clone(), self.list.len());
                self.list.push(ImportChange {
                    id: id.clone(),
                    title: after.title.clone(),
                    is_new: before.is_none(),
                    details,
                });
            }
        }
    }

    pub fn into_list(self) -> Vec<ImportChange> {
        self.list
    }
}

/// A new task is compared with a blank one.
fn details(before: Option<&Task>, after: &Task, config: &Config) -> Vec<String> {
    let blank = new_definition(after.id().clone(), after.title.clone(), fairway_model::Role::anyone(), config);
    let fields = |definition| serde_json::to_value(definition).expect("it has only text keys");
    let (old, new) = (fields(before.map_or(&blank, |task| &task.definition)), fields(&after.definition));
    let shown = |key: &str, value: &Value| match value {
        Value::Null => "none".into(),
        Value::String(text) => text::excerpt(text, SHOWN),
        Value::Number(rank) if key == "priority" => priority_label(rank.as_i64().unwrap_or_default(), config),
        value => value.to_string(),
    };
    let changed = |key: &str, old: &dyn Display, new: &dyn Display| match before {
        Some(_) => format!("{key} {old} -> {new}"),
        None => format!("{key} {new}"),
    };
    let status = before.map_or(Status::known(Status::TODO), |task| task.status.clone());
    let mut details = Vec::from_iter((status != after.status).then(|| changed("status", &status, &after.status)));
    for (key, value) in new.as_object().into_iter().flatten().filter(|(key, value)| old[key] != **value) {
        details.push(match (&old[key], value) {
            (Value::Array(old), Value::Array(new)) => {
                let marked = |mark, items: Vec<&Value>| {
                    Vec::from_iter(items.iter().map(|it| format!("{mark}{}", shown(key, it))))
                };
                let moves = [marked('-', missing(old, new)), marked('+', missing(new, old))].concat();
                format!("{key} {}", if moves.is_empty() { "reordered".into() } else { text::joined(moves, " ") })
            }
            (old, _) => changed(key, &shown(key, old), &shown(key, value)),
        });
    }
    let comments = after.comments().count() - before.map_or(0, |task| task.comments().count());
    details.extend((comments > 0).then(|| format!("+{}", text::counted(comments, "comment"))));
    details
}

fn missing<'t, T: Eq + Hash>(these: &'t [T], from: &[T]) -> Vec<&'t T> {
    let there: HashSet<_> = from.iter().collect();
    these.iter().filter(|item| !there.contains(item)).collect()
}

/// A warning for the reviews and dependencies that the task no longer has, and that `warnings` do not name.
pub(super) fn lost(before: &Task, after: &Task, warnings: &[String]) -> Option<String> {
    let told: HashSet<_> = warnings.iter().flat_map(|warning| warning.split([' ', ','])).collect();
    let untold = |what: &str, names: Vec<&str>| {
        let names: Vec<_> = names.into_iter().filter(|name| !told.contains(name)).collect();
        (!names.is_empty()).then(|| format!("{what} {}", text::listed(names)))
    };
    let reviews = missing(&before.review_domains, &after.review_domains).into_iter().map(|it| it.as_str());
    let dependencies = missing(&before.dependencies, &after.dependencies).into_iter().map(|it| it.as_str());
    let lost = [untold("review by", reviews.collect()), untold("dependency on", dependencies.collect())];
    let lost = text::joined(lost.into_iter().flatten(), " and its ");
    (!lost.is_empty()).then(|| format!("{} has lost its {lost}", after.id()))
}
