//! Tells which format a file or a folder is in.

use std::path::{Path, PathBuf};

use fairway_model::{Error, Result, text};
use serde_json::value::RawValue;

use super::json::{self, Record};
use super::words::squashed;
use super::{BacklogFormat, backlog_md, checklist, table, task_master};

/// How many of a file's tasks are looked at.
const SAMPLE: usize = 50;

/// Where each tracker keeps its backlog: in a repo, and in its own folder.
const HOMES: &[(BacklogFormat, &[&str])] = &[
    (BacklogFormat::Beads, &[".beads/issues.jsonl", ".beads/beads.jsonl", "issues.jsonl", "beads.jsonl"]),
    (BacklogFormat::TaskMaster, &[".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"]),
    (BacklogFormat::BacklogMd, &["backlog/tasks", ".backlog/tasks"]),
];

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn refuse_binary(path: &Path) -> Result<()> {
    let (what, hint) = match extension(path).as_str() {
        "xlsx" | "xls" | "ods" | "numbers" => ("a workbook", "save the sheet as CSV in UTF-8, and import that"),
        "db" | "sqlite" => {
            ("a database", "use `bd export` for one of beads, and `fairway db adopt` for the Go Fairway's")
        }
        _ => return Ok(()),
    };
    Err(Error::refused(format!("{} is {what}", path.display())).hint(hint))
}

pub(super) fn in_folder(folder: &Path, wanted: Option<BacklogFormat>) -> Result<(BacklogFormat, PathBuf)> {
    let homes = HOMES.iter().filter(|(format, _)| wanted.is_none_or(|wanted| wanted == *format));
    let first_there = |paths: &[&str]| paths.iter().map(|path| folder.join(path)).find(|path| path.exists());
    let mut found: Vec<_> = homes.filter_map(|(format, paths)| Some((*format, first_there(paths)?))).collect();
    for (_, tasks) in found.iter_mut().filter(|(format, _)| *format == BacklogFormat::BacklogMd) {
        tasks.pop();
    }
    let is_page = |entry: std::fs::DirEntry| {
        let read = || text::read_file(&entry.path(), fairway_model::limits::FACT_BYTES);
        extension(&entry.path()) == "md" && read().is_ok_and(|source| is_backlog_md_task(&source))
    };
    let has_pages = |name: &str| folder.join(name).read_dir().is_ok_and(|entries| entries.flatten().any(is_page));
    let refused = |problem: &str| Error::refused(format!("{} {problem}", folder.display()));
    match &found[..] {
        [one] => Ok(one.clone()),
        [] if wanted == Some(BacklogFormat::BacklogMd)
            || ["tasks", "completed", "drafts", ""].into_iter().any(has_pages) =>
        {
            Ok((BacklogFormat::BacklogMd, folder.into()))
        }
        [] if folder.join(".beads").is_dir() || folder.ends_with(".beads") => {
            Err(refused("has no issues.jsonl").hint("write one with `bd export -o issues.jsonl`, and import that"))
        }
        [] => Err(refused("holds no backlog of beads, Task Master or Backlog.md").hint("name the file to import")),
        several => {
            let paths = text::listed(several.iter().map(|(_, path)| path.display()));
            Err(refused("holds several backlogs").hint(format!("name one of: {paths}")))
        }
    }
}

fn is_backlog_md_task(source: &str) -> bool {
    let has = |yaml: &str, key| yaml.lines().any(|line| line.to_lowercase().starts_with(key));
    backlog_md::front_matter(source)
        .is_some_and(|(yaml, _)| ["id:", "title:", "status:"].into_iter().all(|key| has(yaml, key)))
}

pub(super) fn format_of(source: &str, path: &Path) -> Result<BacklogFormat> {
    let (extension, is_json) = (extension(path), source.trim_start().starts_with(['{', '[']));
    let is_a_task_key = |line: &str| {
        let key = line.trim_start_matches([' ', '\t', '-', '{']).to_lowercase();
        ["id:", "title:", "tasks:"].iter().any(|ours| key.starts_with(ours))
    };
    Ok(match extension.as_str() {
        "csv" | "tsv" => BacklogFormat::Csv,
        "md" | "markdown" if is_backlog_md_task(source) => BacklogFormat::BacklogMd,
        "md" | "markdown" => BacklogFormat::Checklist,
        "yaml" | "yml" if !is_json => BacklogFormat::Fairway,
        _ if is_json => return format_of_json(source, matches!(extension.as_str(), "jsonl" | "ndjson")),
        _ if source.lines().any(is_a_task_key) => BacklogFormat::Fairway,
        _ if table::has_headings(source) => BacklogFormat::Csv,
        _ if checklist::has_boxes(source) => BacklogFormat::Checklist,
        _ => BacklogFormat::Fairway,
    })
}

/// What is not JSON may still be YAML, unless it has a key that only another tracker writes.
fn format_of_json(source: &str, has_lines: bool) -> Result<BacklogFormat> {
    let is_theirs = || {
        let has = |key: &str| source.contains(&format!("\"{key}\""));
        !has("role") && ["issue_type", "testStrategy", "subtasks", "number"].into_iter().any(has)
    };
    let values = match json::values(source) {
        Ok(values) => values,
        Err(error) if has_lines || is_theirs() => return Err(error),
        Err(_) => return Ok(BacklogFormat::Fairway),
    };
    let sample = |values: &[&RawValue]| -> Vec<Record> {
        values.iter().take(SAMPLE).filter_map(|value| json::record(value).ok()).collect()
    };
    let is_list = source.trim_start().starts_with('[');
    let tags = if is_list || values.len() > 1 { Vec::new() } else { task_master::tags(source).unwrap_or_default() };
    let tasks = sample(tags.first().map_or(&values, |(_, tasks)| tasks));
    let has = |keys: &[&str]| {
        tasks.iter().any(|task| keys.iter().any(|key| task.keys().any(|has| squashed(has) == squashed(key))))
    };
    let is_tagged = || {
        json::parsed::<std::collections::HashMap<String, &RawValue>>(source).is_ok_and(|top| !top.contains_key("tasks"))
    };
    let has_github_state = tasks.iter().any(|task| task.get("state").is_some_and(|it| it == "OPEN" || it == "CLOSED"));
    if has(&["fairway_export", "event"]) && !has(&["title"]) {
        return Err(Error::refused("it is an export of Fairway's log").hint("use `fairway db import`"));
    }
    let signs = [
        (!tags.is_empty() && is_tagged(), BacklogFormat::TaskMaster),
        (has(&["role"]), BacklogFormat::Fairway),
        (
            has(&["issue_type"]) && !has(&["number"]) || tasks.iter().any(|task| task.contains_key("_type")),
            BacklogFormat::Beads,
        ),
        (has(&["testStrategy", "subtasks"]), BacklogFormat::TaskMaster),
        (has(&["number"]) || has_github_state || has(&["body", "url"]) && !has(&["id"]), BacklogFormat::Github),
        (!is_list && tags.is_empty() && (has_lines || values.len() > 1), BacklogFormat::Beads),
    ];
    Ok(signs.into_iter().find(|(is_there, _)| *is_there).map_or(BacklogFormat::Fairway, |(_, format)| format))
}
