//! Reads a backlog file: YAML or JSON, a list of tasks or a map with `tasks`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::path::Path;
use std::str::FromStr;

use fairway_model::text::lenient::split;
use fairway_model::{Error, Result, Role, TaskId, Time, limits, text};
use fairway_rules::tasks::Edit;
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;
use serde_saphyr::budget::BudgetBreach;

const SHAPE: &str = "a list of tasks, or a map with that list under `tasks`";

const KEYS: &str = "id title role kind parent_id priority sequence notes acceptance_checks dependencies profile \
                    owning_domain owning_layer source_paths target_paths review_domains tags risk_level \
                    migration_type status owner branch completed_at commit_sha";

/// How much larger than the file its aliases may make the text that it holds.
const ALIASED_BYTES: usize = 32 * 1024 * 1024;

#[derive(Debug, Default)]
pub struct Backlog {
    pub name: String,
    pub(super) entries: Vec<Entry>,
    /// Keys that mean nothing here, each with the line of the first task that has it.
    unknown_keys: BTreeMap<String, u64>,
}

#[derive(Debug, Default)]
pub(super) struct Entry {
    pub line: u64,
    pub id: Option<TaskId>,
    pub edit: Edit,
    pub status: Option<String>,
    pub owner: Option<Role>,
    pub branch: Option<String>,
    pub completed_at: Option<Time>,
    pub commit_sha: Option<String>,
    unknown_keys: Vec<String>,
    /// Whether any key has a value. A form that was left blank is not a task.
    filled_in: bool,
}

impl Backlog {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&text::read_file(path, limits::BACKLOG_BYTES)?, path)
    }

    /// JSON is read as the YAML that it is, so that both accept the same things.
    pub fn parse(source: &str, path: &Path) -> Result<Self> {
        let unreadable = |error: Error| error.at(path.display()).hint("nothing was imported");
        // Counting holds nothing, so a file with too many tasks is refused before they fill the memory.
        if source.matches("title").nth(limits::TASKS).is_some() {
            documents::<Option<IgnoredAny>>(source).map_err(unreadable)?;
        }
        let documents = documents::<Spanned<Option<Entry>>>(source).map_err(unreadable)?;
        if documents.is_empty() {
            return Err(Error::refused(format!("{} is empty", path.display())).hint(format!("a backlog is {SHAPE}")));
        }
        let mut backlog = Self { name: path.display().to_string(), ..Self::default() };
        for document in documents {
            backlog.unknown_keys.extend(document.other_keys);
            let placed = |Spanned { value, referenced, .. }| Some(Entry { line: referenced.line(), ..value? });
            let mut entries: Vec<_> =
                document.tasks.into_iter().filter_map(placed).filter(|entry| entry.filled_in).collect();
            for entry in &mut entries {
                for key in std::mem::take(&mut entry.unknown_keys) {
                    backlog.unknown_keys.entry(key).or_insert(entry.line);
                }
            }
            if backlog.entries.is_empty() { backlog.entries = entries } else { backlog.entries.extend(entries) }
        }
        Ok(backlog)
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let describe = |(key, line): (&String, &u64)| {
            let advice = text::suggestion(key, KEYS.split_whitespace(), "it means nothing here");
            format!("line {line}: the key \"{}\" was not imported; {advice}", text::excerpt(key, 60))
        };
        let rest = self.unknown_keys.len().checked_sub(21).map(|rest| format!("nor were {} more keys", rest + 1));
        self.unknown_keys.iter().take(20).map(describe).chain(rest).collect()
    }
}

fn documents<T: DeserializeOwned>(source: &str) -> Result<Vec<Document<T>>> {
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
    let read = serde_saphyr::iter_from_str_with_options(source, options).zip(1..);
    let documents: Vec<Document<T>> =
        read.map(|(read, number)| read.map_err(|error| explain(&error, number))).collect::<Result<_>>()?;
    match documents.iter().map(|document| document.tasks.len()).sum::<usize>() {
        ..=limits::TASKS => Ok(documents),
        _ => Err(limits::too_many_tasks()),
    }
}

fn explain(error: &serde_saphyr::Error, document: usize) -> Error {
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
    let key = typed.trim().to_lowercase().replace(['-', ' '], "_");
    match key.as_str() {
        "parent" => "parent_id".into(),
        "commit" => "commit_sha".into(),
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
    fn list<T: FromStr<Err: Display>>(&mut self, has_commas: bool) -> Result<Option<Vec<T>>, A::Error> {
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
        items.iter().map(|item| self.parse(item)).collect::<Result<_, _>>().map(Some)
    }

    fn many<T: FromStr<Err: Display>>(&mut self) -> Result<Option<Vec<T>>, A::Error> {
        self.list(false)
    }
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Entry {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a task: a map with id, title and role")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        let (edit, mut seen) = (&mut self.edit, Vec::new());
        while let Some(typed) = access.next_key::<String>()? {
            let key = key_of(&typed);
            if seen.contains(&key) {
                return Err(twice(&key));
            }
            let mut field = Field { access: &mut access, key: &key, filled_in: &mut self.filled_in };
            match key.as_str() {
                "id" => self.id = field.one()?,
                "title" => edit.title = field.one()?,
                "role" => edit.role = field.one()?,
                "kind" => edit.kind = field.one()?,
                "parent_id" => edit.parent_id = Some(field.one()?),
                "priority" => edit.priority = field.one()?,
                "sequence" => edit.sequence = Some(field.one()?),
                "notes" => edit.notes = field.text()?,
                "acceptance_checks" => edit.acceptance_checks = field.list(true)?,
                "dependencies" | "depends_on" => {
                    edit.dependencies.get_or_insert_default().extend(field.many()?.into_iter().flatten())
                }
                "profile" => edit.profile = field.one()?,
                "owning_domain" => edit.owning_domain = field.one()?,
                "owning_layer" => edit.owning_layer = field.one()?,
                "source_paths" => edit.source_paths = field.many()?,
                "target_paths" => edit.target_paths = field.many()?,
                "review_domains" => edit.review_domains = field.many()?,
                "tags" => edit.tags = field.many()?,
                "risk_level" => edit.risk_level = field.one()?,
                "migration_type" => edit.migration_type = field.one()?,
                "status" => self.status = field.one()?,
                "owner" => self.owner = field.one()?,
                "branch" => self.branch = field.one()?,
                "completed_at" => self.completed_at = field.one()?,
                "commit_sha" => self.commit_sha = field.one()?,
                // What `fairway list --json` adds to the import keys.
                "claimant" | "claimed_at" | "added_review_domains" | "created_at" | "updated_at" => {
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
        Ok(self)
    }
}
