//! Reads a backlog file: YAML or JSON, a list of tasks or a map with `tasks`.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::Edit;
use crate::text::lenient::split;
use crate::{Error, Result, Role, TaskId, Time, limits, text};

#[derive(Debug, Default)]
pub struct Backlog {
    pub(super) name: String,
    pub(super) entries: Vec<Entry>,
    /// Keys on tasks that mean nothing here.
    pub(super) unknown_keys: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub(super) struct Entry {
    pub id: Option<TaskId>,
    pub edit: Edit,
    pub status: Option<String>,
    pub owner: Option<Role>,
    pub branch: Option<String>,
    pub completed_at: Option<Time>,
    pub commit_sha: Option<String>,
    unknown_keys: Vec<String>,
}

impl Backlog {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&text::read_file(path, limits::BACKLOG_BYTES)?, path)
    }

    /// JSON is read as the YAML that it is, so that both accept the same things.
    pub fn parse(source: &str, path: &Path) -> Result<Self> {
        let mut budget = serde_saphyr::Budget::default();
        // Aliases may not make a document much larger than it could be without them.
        let room = source.len() * 4 + 100_000;
        (budget.max_events, budget.max_nodes, budget.max_aliases, budget.max_merge_keys) = (room, room, room, room);
        budget.max_total_scalar_bytes = room * 4;
        (budget.max_documents, budget.max_anchors, budget.max_depth) = (limits::TASKS, room, limits::NESTING);
        budget.enforce_alias_anchor_ratio = false;
        let mut options = serde_saphyr::Options::default();
        (options.budget, options.with_snippet) = (Some(budget), false);
        options.alias_limits.max_total_replayed_events = room;
        let documents: Vec<Document> = serde_saphyr::from_multiple_with_options(source, options)
            .map_err(|error| Error::refused(error.to_string()).at(path.display()).hint("nothing was imported"))?;
        if documents.is_empty() {
            return Err(Error::refused(format!("{} is empty", path.display())).hint(SHAPE));
        }
        let mut entries: Vec<_> = documents.into_iter().flat_map(|document| document.0).collect();
        let unknown_keys = entries.iter_mut().flat_map(|entry| std::mem::take(&mut entry.unknown_keys)).collect();
        Ok(Self { name: path.display().to_string(), entries, unknown_keys })
    }
}

const SHAPE: &str = "a backlog is a list of tasks, or a map with that list under `tasks`";

fn key_of(typed: &str) -> String {
    typed.trim().to_lowercase().replace(['-', ' '], "_")
}

macro_rules! deserialize_by_visitor {
    ($type:ident, $method:ident) => {
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.$method(Self::default())
            }
        }
    };
}

#[derive(Default)]
struct Document(Vec<Entry>);
deserialize_by_visitor!(Document, deserialize_any);

impl<'de> Visitor<'de> for Document {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of tasks, or a map with that list under `tasks`")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut tasks: A) -> Result<Self, A::Error> {
        while let Some(entry) = tasks.next_element::<Option<Entry>>()? {
            self.0
                .extend(entry.filter(|entry| {
                    entry.id.is_some() || entry.edit.title.is_some() || !entry.unknown_keys.is_empty()
                }));
            if self.0.len() > limits::TASKS {
                return Err(de::Error::custom(format!("more than the limit of {} tasks", limits::TASKS)));
            }
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let (mut tasks, mut others) = (None, Vec::new());
        while let Some(key) = fields.next_key::<String>()? {
            if key_of(&key) == "tasks" && tasks.is_none() {
                tasks = Some(fields.next_value::<Option<Self>>()?.unwrap_or_default());
            } else {
                fields.next_value::<IgnoredAny>()?;
                others.push(key);
            }
        }
        let found = text::abridged(&others, 5);
        tasks.ok_or_else(|| de::Error::custom(format!("there is no top-level key `tasks` (found: {found}); {SHAPE}")))
    }
}

/// A list of values, or a single one.
#[derive(Default)]
struct Values {
    items: Vec<String>,
    single: bool,
}
deserialize_by_visitor!(Values, deserialize_any);

impl<'de> Visitor<'de> for Values {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list, or text (put quotes around a value that has a colon or looks like a number)")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self { items: vec![text.into()], single: true })
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Option<String>>()? {
            self.items.extend(text::given(item));
        }
        Ok(self)
    }
}

fn one<'de, T: std::str::FromStr<Err: fmt::Display>, A: MapAccess<'de>>(
    fields: &mut A,
    key: &str,
) -> Result<Option<T>, A::Error> {
    let typed = text::given(fields.next_value::<Option<String>>()?);
    typed.map(|typed| typed.trim().parse().map_err(|error| de::Error::custom(format!("{key}: {error}")))).transpose()
}

fn many<'de, T: std::str::FromStr<Err: fmt::Display>, A: MapAccess<'de>>(
    fields: &mut A,
    key: &str,
) -> Result<Option<Vec<T>>, A::Error> {
    let values = fields.next_value::<Values>()?;
    let items =
        values.items.iter().flat_map(|item| if values.single { split(item).collect() } else { vec![item.trim()] });
    items
        .map(|item| item.parse().map_err(|error| de::Error::custom(format!("{key}: {error}"))))
        .collect::<Result<_, _>>()
        .map(Some)
}

deserialize_by_visitor!(Entry, deserialize_map);

impl<'de> Visitor<'de> for Entry {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a task: a map with id, title and role")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        let (edit, fields) = (&mut self.edit, &mut fields);
        while let Some(typed) = fields.next_key::<String>()? {
            match key_of(&typed).as_str() {
                key @ "id" => self.id = one(fields, key)?,
                key @ "title" => edit.title = one(fields, key)?,
                key @ "role" => edit.role = one(fields, key)?,
                key @ "kind" => edit.kind = one(fields, key)?,
                key @ ("parent_id" | "parent") => edit.parent_id = Some(one(fields, key)?),
                key @ "priority" => edit.priority = one(fields, key)?,
                key @ "sequence" => edit.sequence = one(fields, key)?,
                "notes" => edit.notes = fields.next_value()?,
                // A sentence has commas of its own.
                "acceptance_checks" => edit.acceptance_checks = Some(fields.next_value::<Values>()?.items),
                key @ ("dependencies" | "depends_on") => {
                    edit.dependencies.get_or_insert_default().extend(many(fields, key)?.into_iter().flatten())
                }
                key @ "profile" => edit.profile = one(fields, key)?,
                key @ "owning_domain" => edit.owning_domain = one(fields, key)?,
                key @ "owning_layer" => edit.owning_layer = one(fields, key)?,
                key @ "source_paths" => edit.source_paths = many(fields, key)?,
                key @ "target_paths" => edit.target_paths = many(fields, key)?,
                key @ "review_domains" => edit.review_domains = many(fields, key)?,
                key @ "tags" => edit.tags = many(fields, key)?,
                key @ "risk_level" => edit.risk_level = one(fields, key)?,
                key @ "migration_type" => edit.migration_type = one(fields, key)?,
                key @ "status" => self.status = one(fields, key)?,
                key @ "owner" => self.owner = one(fields, key)?,
                key @ "branch" => self.branch = one(fields, key)?,
                key @ "completed_at" => self.completed_at = one(fields, key)?,
                key @ ("commit_sha" | "commit") => self.commit_sha = one(fields, key)?,
                // What `fairway list --json` adds to the import keys.
                "claimant" | "claimed_at" | "added_review_domains" | "created_at" | "updated_at" => {
                    drop(fields.next_value::<IgnoredAny>()?)
                }
                _ => {
                    fields.next_value::<IgnoredAny>()?;
                    self.unknown_keys.push(typed);
                }
            }
        }
        Ok(self)
    }
}
