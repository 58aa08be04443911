//! Tools that make, change and find tasks.

use fairway_append::Writer;
use fairway_commands::tasks::{add_task_before, update_tasks};
use fairway_model::tasks::TaskRecord;
use fairway_model::text::lenient::list;
use fairway_model::{Domain, Error, NextStep, Result, Role, TaskId, text};
use fairway_queries::{ListedTask, Listing, list_tasks, read_tree, search, with_stops};
use fairway_rules::tasks::{Edit, ListChange};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::answer::{bad_cursor, compact, fitting, page};
use super::tool::{Call, Tool};
use crate::input::distinct;

/// More than fit one answer.
const ROWS_READ: usize = 120;
const HITS: usize = 15;

pub fn task_row(task: &TaskRecord) -> Value {
    let title = text::excerpt(&task.title, 120);
    json!({ "id": task.id, "title": title, "status": task.status, "owner": task.owner, "priority": task.priority })
}

fn listed_row(ListedTask { task, stopped_by }: &ListedTask) -> Value {
    let mut row = task_row(task);
    (row["parent"], row["stopped_by"]) = (json!(task.parent_id), json!(stopped_by));
    row
}

/// Models send a priority as a number or as text.
fn priority<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    list(deserializer).map(|typed: Vec<String>| Some(typed.join(",")))
}

/// A criterion can hold commas, so one text is one criterion.
fn sentences<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let texts = match Value::deserialize(deserializer)? {
        Value::String(one) => vec![one],
        several => Vec::deserialize(several).map_err(serde::de::Error::custom)?,
    };
    Ok(texts.into_iter().filter_map(|it| text::given(Some(it))).collect())
}

/// Models fill in an empty list for one that they mean to leave out.
fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

/// Add a task, and get its id. A parent waits for its children, and they for its dependencies.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddTask {
    title: String,
    /// Default: a new one
    id: Option<TaskId>,
    /// Default: any author
    role: Option<Role>,
    #[serde(alias = "description")]
    notes: Option<String>,
    /// What shows that it is done
    #[serde(default, alias = "acceptance_checks", alias = "acceptance_criteria", deserialize_with = "sentences")]
    acceptance: Vec<String>,
    /// P0 (first), P1, ...
    #[serde(default, deserialize_with = "priority")]
    priority: Option<String>,
    kind: Option<String>,
    parent: Option<TaskId>,
    #[serde(default, alias = "depends_on", deserialize_with = "list")]
    dependencies: Vec<TaskId>,
    /// Tasks that must wait for it
    #[serde(default, deserialize_with = "list")]
    blocks: Vec<TaskId>,
    #[serde(default, deserialize_with = "list")]
    tags: Vec<String>,
    /// The reviews that it needs before it can close
    #[serde(default, deserialize_with = "list")]
    review_domains: Vec<Domain>,
}

impl Tool for AddTask {
    const NAME: &str = "add_task";

    fn run(self, call: &mut Call) -> Result<Value> {
        let edit = Edit {
            title: Some(self.title),
            role: self.role,
            notes: self.notes,
            acceptance_checks: Some(self.acceptance),
            priority: self.priority,
            kind: self.kind,
            parent_id: Some(self.parent),
            dependencies: Some(self.dependencies),
            tags: Some(self.tags),
            review_domains: Some(self.review_domains),
            ..Edit::default()
        };
        let added = add_task_before(&mut call.client.writer()?, self.id, edit, &distinct(self.blocks))?;
        Ok(compact(&task_row(&added)))
    }
}

/// Change one task, or several at once. What you leave out stays.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateTask {
    /// One, or several with commas
    #[serde(alias = "ids", deserialize_with = "list")]
    #[schemars(with = "String")]
    id: Vec<TaskId>,
    title: Option<String>,
    /// Or anyone
    role: Option<Role>,
    #[serde(alias = "description")]
    notes: Option<String>,
    /// Replaces all
    #[serde(default, alias = "acceptance_checks", alias = "acceptance_criteria", deserialize_with = "sentences")]
    acceptance: Vec<String>,
    #[serde(default, deserialize_with = "priority")]
    priority: Option<String>,
    /// Or none
    parent: Option<TaskId>,
    #[serde(default, deserialize_with = "list")]
    add_dependencies: Vec<TaskId>,
    #[serde(default, deserialize_with = "list")]
    remove_dependencies: Vec<TaskId>,
    #[serde(default, deserialize_with = "list")]
    add_tags: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    remove_tags: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    review_domains: Vec<Domain>,
    /// Why a started task loses a dependency or review
    reason: Option<String>,
}

/// Whether the caller coordinates these tasks. One that gives no role does, unless it holds one of them.
fn oversees(writer: &mut Writer, ids: &[TaskId]) -> Result<bool> {
    match writer.caller.role.clone() {
        Some(role) => Ok(role == Role::coordinator()),
        None => {
            let caller = writer.caller.actor();
            Ok(writer.records_of(ids)?.iter().all(|task| task.claimant.as_ref() != Some(&caller)))
        }
    }
}

impl Tool for UpdateTask {
    const NAME: &str = "update_task";

    fn run(self, call: &mut Call) -> Result<Value> {
        let (mut writer, ids) = (call.client.writer()?, distinct(self.id));
        let first = ids.first().ok_or_else(|| Error::usage("no task is named").hint("pass `id`"))?;
        let edit = Edit {
            title: self.title,
            role: self.role,
            notes: self.notes,
            acceptance_checks: unless_empty(self.acceptance),
            priority: self.priority,
            parent_id: self.parent.map(|id| (id.as_str() != "none").then_some(id)),
            dependency_changes: ListChange { add: self.add_dependencies, remove: self.remove_dependencies },
            tag_changes: ListChange { add: self.add_tags, remove: self.remove_tags },
            review_domains: unless_empty(self.review_domains),
            ..Edit::default()
        };
        // An author must not talk its own task out of a gate.
        let oversees = oversees(&mut writer, &ids)?;
        if !oversees && (edit.review_domains.is_some() || !edit.dependency_changes.remove.is_empty()) {
            let error = Error::refused("only the coordinator changes a task's reviews, or takes a dependency off it");
            return Err(error.advise("ask with {}", [NextStep::Update(first.clone())]));
        }
        let updated = update_tasks(&mut writer, &ids, &edit, self.reason.filter(|_| oversees))?;
        let (tasks, changes): (_, Vec<_>) = updated.into_iter().map(|updated| (updated.task, updated.change)).unzip();
        let mut rows: Vec<_> = with_stops(&mut writer, tasks)?.iter().map(listed_row).collect();
        rows.iter_mut().zip(changes).for_each(|(row, change)| row["change"] = json!(change));
        Ok(compact(&json!({ "updated": rows })))
    }
}

/// Find work: unfinished tasks, most urgent first. In every list, pass next_cursor as cursor for more.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListTasks {
    /// ready (can be claimed now), all, or one status
    status: Option<String>,
    role: Option<Role>,
    tag: Option<String>,
    /// Alone: its tree, with progress
    parent: Option<TaskId>,
    cursor: Option<String>,
}

impl Tool for ListTasks {
    const NAME: &str = "list_tasks";
    const READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let (Self { status, role, tag, parent, cursor }, mut reader) = (self, call.client.reader()?);
        if parent.is_some() && status.is_none() && role.is_none() && tag.is_none() {
            let rows = read_tree(&mut reader, parent.as_ref(), false)?.into_iter().map(|tree| {
                let mut row = listed_row(&tree.listed);
                row["progress"] = json!(tree.progress.map(|progress| progress.to_string()));
                row
            });
            return page(rows, cursor.as_deref());
        }
        let statuses = vec![status.unwrap_or("open".into())];
        let listing = Listing { statuses, role, within: parent, tags: Vec::from_iter(tag), ..Listing::default() };
        let tasks = list_tasks(&mut reader, &listing)?;
        // The cursor is the last task shown, so that none is skipped when others are claimed between pages.
        let start = match &cursor {
            Some(cursor) => {
                let id: TaskId = cursor.parse().map_err(|_| bad_cursor(cursor))?;
                let shown = reader.records_of([&id])?.pop().ok_or_else(|| bad_cursor(cursor))?.rank();
                tasks.partition_point(|task| task.rank() <= shown)
            }
            None => 0,
        };
        let next = tasks[start..].iter().take(ROWS_READ).cloned().collect();
        let items = fitting(with_stops(&mut reader, next)?.iter().map(listed_row));
        let end = start + items.len();
        Ok(
            json!({ "total": tasks.len(), "items": items, "next_cursor": (end < tasks.len()).then(|| &tasks[end - 1].id) }),
        )
    }
}

/// Find tasks, finished too, and track memory that have all these words. Search before you add.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    #[serde(alias = "words")]
    query: String,
    /// open, finished, or one status
    status: Option<String>,
    cursor: Option<String>,
}

impl Tool for Search {
    const NAME: &str = "search";
    const READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let start: u16 = self.cursor.map_or(Ok(0), |cursor| cursor.parse().map_err(|_| bad_cursor(&cursor)))?;
        let (start, statuses) = (usize::from(start), Vec::from_iter(self.status));
        let mut hits = search(&mut call.client.reader()?, &self.query, &statuses, start + HITS + 1)?;
        hits.iter_mut().for_each(|hit| hit.title = text::excerpt(&hit.title, 120));
        let items = fitting(hits.iter().skip(start).take(HITS));
        let end = start + items.len();
        Ok(json!({ "items": items, "next_cursor": (end < hits.len()).then(|| end.to_string()) }))
    }
}
