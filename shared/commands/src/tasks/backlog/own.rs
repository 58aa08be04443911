//! Our own format: YAML or JSON, a list of tasks or a map with `tasks`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use fairway_model::text::lenient::split;
use fairway_model::{Error, Result, TaskId, limits, text};
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;
use serde_saphyr::budget::BudgetBreach;

use super::{Entry, Remarks, json};

const SHAPE: &str = "a list of tasks, or a map with that list under `tasks`";

const KEYS: &str = "id title role kind parent_id priority sequence notes acceptance_checks dependencies profile \
                    owning_domain owning_layer source_paths target_paths review_domains tags risk_level \
                    migration_type status owner branch completed_at commit_sha comments";

/// How many unknown keys are warned of by name.
const KEYS_NAMED: usize = 20;

/// How much larger than the file its aliases may make the text that it holds.
const ALIASED_BYTES: usize = 32 * 1024 * 1024;

/// An entry as it is being read.
#[derive(Default)]
struct Form {
    entry: Entry,
    /// Keys that mean nothing here.
    unknown_keys: Vec<String>,
    /// The tasks that depend on it.
    blocks: Vec<TaskId>,
    /// Whether any key has a value. A form that was left blank is not a task.
    filled_in: bool,
}

pub(super) fn empty(name: impl Display) -> Error {
    Error::refused(format!("{name} is empty")).hint(format!("a backlog is {SHAPE}"))
}

/// JSON is read as the YAML that it is, so that both accept the same things.
pub(super) fn read(source: &str, remarks: &mut Remarks) -> Result<Vec<Entry>> {
    // Counting holds nothing, so a file with too many tasks is refused before they fill the memory.
    if source.matches("title").nth(limits::TASKS).is_some() {
        documents::<Option<IgnoredAny>>(source)?;
    }
    let documents = documents::<Spanned<Option<Box<Form>>>>(source)?;
    if documents.is_empty() {
        return Err(empty("it"));
    }
    let (mut entries, mut unknown_keys, mut blockers) = (Vec::new(), BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for document in documents {
        unknown_keys.extend(document.other_keys);
        for Spanned { value, referenced, .. } in document.tasks {
            let Some(form) = value.filter(|form| form.filled_in) else { continue };
            for key in form.unknown_keys {
                unknown_keys.entry(key).or_insert(referenced.line());
            }
            form.blocks.into_iter().for_each(|id| blockers.entry(id).or_default().extend(form.entry.id.clone()));
            entries.push(Entry { place: format!("line {}", referenced.line()), ..form.entry });
        }
    }
    for entry in &mut entries {
        if let Some(blockers) = entry.id.as_ref().and_then(|id| blockers.remove(id)) {
            entry.edit.dependencies.get_or_insert_default().extend(blockers);
        }
    }
    if let Some((id, blockers)) = blockers.first_key_value() {
        return Err(Error::refused(format!("{} blocks {id}, which is not in the file", text::abridged(blockers, 5))));
    }
    for (key, line) in unknown_keys.iter().take(KEYS_NAMED) {
        let advice = text::suggestion(key, KEYS.split_whitespace(), "it means nothing here");
        remarks.say(format!("line {line}: the key \"{}\" was not imported; {advice}", text::excerpt(key, 60)));
    }
    if unknown_keys.len() > KEYS_NAMED {
        remarks.say(format!("nor were {} more keys", unknown_keys.len() - KEYS_NAMED));
    }
    Ok(entries)
}

pub(super) fn yaml_options(source: &str) -> serde_saphyr::Options {
    let (mut budget, room) = (serde_saphyr::Budget::default(), source.len() * 2 + 100_000);
    (budget.max_events, budget.max_nodes, budget.max_aliases, budget.max_merge_keys) = (room, room, room, room);
    budget.max_total_scalar_bytes = source.len() + ALIASED_BYTES;
    (budget.max_documents, budget.max_anchors, budget.max_depth) = (limits::TASKS, room, limits::NESTING);
    budget.enforce_alias_anchor_ratio = false;
    let mut options = serde_saphyr::Options::default();
    (options.budget, options.with_snippet, options.alias_limits.max_total_replayed_events) =
        (Some(budget), false, room);
    // What is typed as 007, 1_000 or no is an id or a tag, spelled so.
    (options.leading_zero_numbers_as_strings, options.allow_numeric_underscores, options.strict_booleans) =
        (true, false, true);
    options
}

fn documents<T: DeserializeOwned>(source: &str) -> Result<Vec<Document<T>>> {
    let read = serde_saphyr::iter_from_str_with_options(source, yaml_options(source)).zip(1..);
    let documents: Vec<Document<T>> =
        read.map(|(read, number)| read.map_err(|error| explain(&error, number))).collect::<Result<_>>()?;
    match documents.iter().map(|document| document.tasks.len()).sum::<usize>() {
        ..=limits::TASKS => Ok(documents),
        _ => Err(limits::too_many_tasks()),
    }
}

pub(super) fn explain(error: &serde_saphyr::Error, document: usize) -> Error {
    use serde_saphyr::Error::{AliasError, AliasReplayLimitExceeded, Budget};
    let cause = if let AliasError { error, .. } = error { error } else { error };
    let place = error.location().map_or(format!("document {document}"), |location| format!("line {}", location.line()));
    let too_deep = || format!("it nests deeper than the limit of {}", limits::NESTING);
    let message = text::excerpt(&error.to_string(), 400);
    let cause = match cause {
        Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(),
        Budget { breach: BudgetBreach::Documents { .. }, .. } => limits::too_many_tasks().message,
        Budget { .. } | AliasReplayLimitExceeded { .. } => {
            "its aliases expand past the limit for a file of its size".into()
        }
        // The scanner reads ahead in brackets, and so meets a limit of its own first.
        _ if message.starts_with("recursion limit") => too_deep(),
        _ if error.location().is_some() => return Error::refused(message),
        _ => message,
    };
    Error::refused(cause).at(place)
}

fn key_of(typed: &str) -> String {
    let key = typed.trim().to_lowercase().replace(['-', ' ', '_'], "");
    match key.as_str() {
        "parent" => "parentid".into(),
        "commit" => "commitsha".into(),
        _ => key,
    }
}

fn twice<E: de::Error>(key: &str) -> E {
    E::custom(format!("the key {key} is here twice, spelled in two ways"))
}

struct Document<T> {
    tasks: Vec<T>,
    /// The other top-level keys, which may hold tasks that were meant to be imported, and their lines.
    other_keys: Vec<(String, u64)>,
}

struct DocumentVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Document<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(DocumentVisitor(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for DocumentVisitor<T> {
    type Value = Document<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(SHAPE)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(Document { tasks: Vec::new(), other_keys: Vec::new() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut document = self.visit_unit()?;
        while let Some(task) = items.next_element()? {
            document.tasks.push(task);
            if document.tasks.len() > limits::TASKS {
                return Err(de::Error::custom(limits::too_many_tasks()));
            }
        }
        Ok(document)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let (mut tasks, mut others) = (None::<Document<T>>, Vec::new());
        while let Some(key) = fields.next_key::<String>()? {
            if key_of(&key) != "tasks" {
                others.push((key, fields.next_value::<Spanned<IgnoredAny>>()?.referenced.line()));
            } else if tasks.replace(fields.next_value()?).is_some() {
                return Err(twice("tasks"));
            }
        }
        let found = text::abridged(&others.iter().map(|(key, _)| key).collect::<Vec<_>>(), 5);
        let missing =
            || de::Error::custom(format!("there is no top-level key `tasks` (found: {found}); a backlog is {SHAPE}"));
        tasks.map(|document| Document { other_keys: others, ..document }).ok_or_else(missing)
    }
}

/// A list of values, or a single one.
#[derive(Default)]
enum Values {
    #[default]
    None,
    Text(String),
    /// YAML has read it as a number, which may have changed its spelling.
    Number(String),
    List(Vec<String>),
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::None)
    }
}

impl<'de> Visitor<'de> for Values {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list, or text (put quotes around a value that has a colon or is true or false)")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self::Text(text.into()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        Ok(Self::Number(number.to_string()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self, E> {
        Ok(Self::Number(format!("{number:?}")))
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element::<Option<String>>()? {
            list.extend(text::given(item));
        }
        Ok(Self::List(list))
    }
}

/// The value of one key of a task, yet to be read.
struct Field<'a, A> {
    access: &'a mut A,
    key: &'a str,
    filled_in: &'a mut bool,
}

impl<'de, A: MapAccess<'de>> Field<'_, A> {
    fn parse<T: FromStr<Err: Display>>(&self, typed: &str) -> Result<T, A::Error> {
        typed.trim().parse().map_err(|error| de::Error::custom(format!("{}: {error}", self.key)))
    }

    fn text(&mut self) -> Result<Option<String>, A::Error> {
        let typed = text::given(self.access.next_value()?);
        *self.filled_in |= typed.is_some();
        Ok(typed)
    }

    fn one<T: FromStr<Err: Display>>(&mut self) -> Result<Option<T>, A::Error> {
        self.text()?.map(|typed| self.parse(&typed)).transpose()
    }

    /// `has_commas` is for sentences, which are not split.
    fn list<T: FromStr<Err: Display>>(&mut self, has_commas: bool) -> Result<Vec<T>, A::Error> {
        let Spanned { value, defined, .. } = self.access.next_value::<Spanned<Values>>()?;
        let items = match value {
            Values::None => Vec::new(),
            Values::Text(text) if has_commas => text::given(Some(text)).into_iter().collect(),
            Values::Text(text) => split(&text).map(Into::into).collect(),
            Values::Number(text) if text.len() as u64 == defined.span().len() => vec![text],
            Values::Number(text) => {
                return Err(de::Error::custom(format!(
                    "{}: YAML reads this as the number {text}; put quotes around it",
                    self.key
                )));
            }
            Values::List(items) => items,
        };
        *self.filled_in |= !items.is_empty();
        items.iter().map(|item| self.parse(item)).collect()
    }

    fn many<T: FromStr<Err: Display>>(&mut self) -> Result<Vec<T>, A::Error> {
        self.list(false)
    }
}

impl<'de> Deserialize<'de> for Form {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Form {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a task: a map with an id and a title")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        let (entry, mut seen) = (&mut self.entry, Vec::new());
        // These give way to the usual key, in a task that has both.
        let (mut name, mut kind, mut state) = (None, None, None);
        while let Some(typed) = access.next_key::<String>()? {
            let (key, edit) = (key_of(&typed), &mut entry.edit);
            if seen.contains(&key) {
                return Err(twice(&typed));
            }
            let mut field = Field { access: &mut access, key: &typed, filled_in: &mut self.filled_in };
            match key.as_str() {
                "id" => entry.id = field.one()?,
                "title" => edit.title = field.one()?,
                "name" | "summary" if name.is_none() => name = field.text()?,
                "role" => edit.role = field.one()?,
                "kind" => edit.kind = field.one()?,
                "type" => kind = field.one()?,
                "parentid" => edit.parent_id = Some(field.one()?),
                "priority" => edit.priority = field.one()?,
                "sequence" => edit.sequence = Some(field.one()?),
                "notes" | "note" | "description" | "body" | "details" | "summary" => {
                    add_paragraph(&mut edit.notes, field.text()?)
                }
                "acceptancechecks" | "acceptancecriteria" | "acceptance" | "criteria" => {
                    add_items(&mut edit.acceptance_checks, field.list(true)?)
                }
                "dependencies" | "dependson" | "depends" | "deps" | "blockedby" | "blockers" => {
                    add_items(&mut edit.dependencies, field.many()?)
                }
                "blocks" => self.blocks = field.many()?,
                "profile" => edit.profile = field.one()?,
                "owningdomain" => edit.owning_domain = field.one()?,
                "owninglayer" => edit.owning_layer = field.one()?,
                "sourcepaths" => add_items(&mut edit.source_paths, field.many()?),
                "targetpaths" => add_items(&mut edit.target_paths, field.many()?),
                "reviewdomains" | "reviewers" | "reviewer" | "reviews" => {
                    add_items(&mut edit.review_domains, field.many()?)
                }
                "tags" | "tag" | "labels" | "label" => add_items(&mut edit.tags, field.many()?),
                "risklevel" => edit.risk_level = field.one()?,
                "migrationtype" => edit.migration_type = field.one()?,
                "status" => entry.status = field.one()?,
                "state" => state = field.one()?,
                "owner" => entry.owner = field.one()?,
                "branch" => entry.branch = field.one()?,
                "completedat" => entry.completed_at = field.one()?,
                "commitsha" => entry.commit_sha = field.one()?,
                "comments" => {
                    entry.comments.extend(json::list(access.next_value()?).into_iter().filter_map(json::comment))
                }
                // What `fairway list --json` adds to the import keys.
                "numbered" | "claimant" | "claimedat" | "stoppedby" | "addedreviewdomains" | "createdat"
                | "updatedat" => {
                    access.next_value::<IgnoredAny>()?;
                }
                _ => {
                    self.filled_in |= access.next_value::<Option<IgnoredAny>>()?.is_some();
                    self.unknown_keys.push(typed);
                    continue;
                }
            }
            seen.push(key);
        }
        let edit = &mut entry.edit;
        match edit.title {
            Some(_) => add_paragraph(&mut edit.notes, name),
            None => edit.title = name,
        }
        (edit.kind, entry.status) = (edit.kind.take().or(kind), entry.status.take().or(state));
        Ok(self)
    }
}

fn add_paragraph(notes: &mut Option<String>, more: Option<String>) {
    *notes = match (notes.take(), more) {
        (Some(notes), Some(more)) => Some(format!("{}\n\n{more}", notes.trim_end())),
        (notes, more) => notes.or(more),
    };
}

fn add_items<T>(list: &mut Option<Vec<T>>, more: Vec<T>) {
    list.get_or_insert_default().extend(more);
}
