//! A Backlog.md folder: a Markdown file for each task, with YAML at its top.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fairway_model::{Error, Result, limits, text};
use serde_json::Value;

use super::fields::Field;
use super::json::{self, Record};
use super::words::{moment, squashed};
use super::{Item, Remarks, Said, own};

const TASK_FOLDERS: [&str; 3] = ["tasks", "completed", "drafts"];

/// The YAML at the top of a file, and the Markdown below it.
pub(super) fn front_matter(source: &str) -> Option<(&str, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let source = source.trim_start();
    let mut lines = source.split_inclusive('\n');
    let start = lines.next().filter(|line| is_fence(line))?.len();
    let end = start + lines.clone().take_while(|line| !is_fence(line)).map(str::len).sum::<usize>();
    let fence = lines.find(|line| is_fence(line))?;
    Some((&source[start..end], &source[end + fence.len()..]))
}

/// Every Markdown file in and below `folder`, in order.
fn pages(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut pages, mut folders) = (Vec::new(), Vec::from_iter(folder.is_dir().then(|| folder.to_owned())));
    while let Some(folder) = folders.pop() {
        let failed = |error| Error::file("read", &folder, &error);
        for entry in folder.read_dir().map_err(failed)? {
            let (entry, is_hidden) = (entry.map_err(failed)?, |name: &[u8]| name.starts_with(b"."));
            match entry.path() {
                _ if is_hidden(entry.file_name().as_encoded_bytes()) => {}
                path if entry.file_type().map_err(failed)?.is_dir() => folders.push(path),
                path if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")) => pages.push(path),
                _ => {}
            }
        }
    }
    pages.sort();
    Ok(pages)
}

/// `folder` holds `tasks`, or is that folder itself.
pub(super) fn read_folder(folder: &Path, remarks: &mut Remarks) -> Result<Vec<Item>> {
    let is_whole = TASK_FOLDERS.iter().any(|name| folder.join(name).is_dir());
    let (mut items, mut milestones) = (Vec::new(), HashMap::new());
    for path in pages(folder)? {
        let name = path.strip_prefix(folder).unwrap_or(&path);
        let top = name.iter().next().and_then(|top| top.to_str()).filter(|_| is_whole).unwrap_or("tasks");
        let (is_milestone, place) = (name.iter().any(|part| part == "milestones"), name.display().to_string());
        if !is_milestone && !TASK_FOLDERS.contains(&top) {
            remarks.note("files that are not live tasks were left out", place);
            continue;
        }
        let source = text::read_file(&path, limits::FACT_BYTES)?;
        match page(&source).map_err(|error| error.at(&place))? {
            Some((mut record, _)) if is_milestone => {
                remarks.leave("a milestone's own page");
                let mut take = |name| json::text(&json::remove(&mut record, name)).map(|it| format!("milestone:{it}"));
                milestones.extend(take("id").zip(take("title")));
            }
            Some((record, body)) => {
                let mut item = task(place, record, body, remarks);
                match top {
                    "drafts" => item.hold = Some("a draft".into()),
                    "completed" => item.is_ticked = true,
                    _ => {}
                }
                items.push(item);
            }
            None => remarks.note("files that are not live tasks were left out", place),
        }
    }
    for tag in items.iter_mut().flat_map(|item| &mut item.tags) {
        milestones.get(tag).into_iter().for_each(|titled| tag.clone_from(titled));
    }
    match items.is_empty() {
        true => Err(Error::refused("it holds no task of Backlog.md").hint("to import a checklist, name its file")),
        false => Ok(items),
    }
}

pub(super) fn read_one(source: &str, remarks: &mut Remarks) -> Result<Vec<Item>> {
    let (record, body) =
        page(source)?.ok_or_else(|| Error::refused("line 1: a task starts with YAML between `---`"))?;
    Ok(vec![task("line 1".into(), record, body, remarks)])
}

pub(super) fn page(source: &str) -> Result<Option<(Record, &str)>> {
    let Some((yaml, body)) = front_matter(source) else { return Ok(None) };
    // Backlog.md takes `assignee: @ann`, which YAML forbids.
    let legal = |line: &str| match line.starts_with("assignee:") || line.starts_with("reporter:") {
        true => line.replace(" @", " ").replace("[@", "[").replace(",@", ","),
        false => line.into(),
    };
    let yaml = format!("\n{}\n", text::joined(yaml.lines().map(legal), "\n"));
    let record = serde_saphyr::from_str_with_options::<Option<Record>>(&yaml, own::yaml_options(&yaml));
    Ok(record.map_err(|error| own::explain(&error, 1))?.map(|record| (record, body)))
}

/// `task-01`, `TASK-1` and, beside another task, `1` are the same id.
fn plain_id(id: &str, prefix: &str) -> String {
    let id = id.trim().to_uppercase();
    let (prefix, number) = id.rsplit_once('-').unwrap_or((prefix, &id));
    let parts = number.split('.').map(|part| part.parse::<u64>().map_or(part.into(), |number| number.to_string()));
    format!("{prefix}-{}", text::joined(parts, "."))
}

fn task(place: String, mut record: Record, body: &str, remarks: &mut Remarks) -> Item {
    let mut item = Item::at(place);
    let mut take = |name| json::texts(&json::remove(&mut record, name));
    // It changes the letter case of an id when it next saves the task.
    item.key = take("id").first().map(|id| id.trim().to_uppercase());
    let key = item.key.clone().unwrap_or_default();
    let prefix = key.rsplit_once('-').map(|(prefix, _)| prefix).filter(|&prefix| prefix != "DRAFT").unwrap_or("TASK");
    item.aliases.push(plain_id(&key, prefix));
    // References keep the default prefix when a project changes its own.
    if let Some(number) = key.strip_prefix(prefix) {
        item.aliases.push(plain_id(number.trim_start_matches('-'), "TASK"));
    }
    let ids = |typed: Vec<String>| {
        typed.iter().flat_map(|ids| text::lenient::split(ids)).map(|id| plain_id(id, prefix)).collect::<Vec<_>>()
    };
    (item.blocked_by, item.children) = (ids(take("dependencies")), ids(take("subtasks")));
    item.parent = ids(take("parenttaskid")).pop();
    item.finished_at = take("updateddate").first().and_then(|time| moment(time));
    if let Some(Value::String(labels)) = record.get("labels") {
        record["labels"] = text::lenient::split(labels).collect();
    }
    take_body(&mut item, body, remarks);
    json::take_rest(&mut item, record, remarks);
    item.finished_at = item.finished_at.or(item.created_at);
    item
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Notes,
    Criteria,
    Comments,
}

/// Lines such as `<!-- AC:BEGIN -->` mark the parts, whatever Markdown is between them. Older files have only headings.
fn take_body(item: &mut Item, body: &str, remarks: &mut Remarks) {
    let (mut texts, mut part, mut marked) = ([const { String::new() }; 3], Part::Notes, None);
    for line in body.lines() {
        let marker = line.trim_end().strip_prefix("<!-- ").and_then(|line| line.strip_suffix(" -->")?.rsplit_once(':'));
        let heading = line.strip_prefix("## ").map(squashed);
        match (marker, marked, heading.as_deref()) {
            (Some((name, "BEGIN")), None, _) => {
                marked = Some(name);
                part = match name {
                    "AC" | "DOD" => Part::Criteria,
                    "COMMENTS" => Part::Comments,
                    _ => Part::Notes,
                };
            }
            (Some((name, "END")), Some(open), _) if name == open => {
                texts[part as usize].push('\n');
                (marked, part) = (None, Part::Notes);
            }
            (Some((name, "BEGIN" | "END")), ..) if name.starts_with("SECTION:") => {}
            (None, None, Some("description")) => part = Part::Notes,
            (None, None, Some("acceptancecriteria" | "acceptancecriteriaoptional" | "definitionofdone")) => {
                part = Part::Criteria
            }
            (None, None, Some("comments")) => part = Part::Comments,
            (_, _, heading) => {
                part = if heading.is_some() && marked.is_none() { Part::Notes } else { part };
                let text = &mut texts[part as usize];
                if marked.is_some() || !line.trim().is_empty() || !text.ends_with("\n\n") {
                    text.extend([line, "\n"]);
                }
            }
        }
    }
    let [notes, criteria, comments] = texts;
    item.take(Field::Description, "description", &notes, remarks);
    item.take(Field::Criteria, "criteria", &criteria, remarks);
    item.comments = comments_in(&comments);
}

/// Each is `author:` and `created:` lines, then its text between two `---`. An older form has a blank line for those.
fn comments_in(section: &str) -> Vec<Said> {
    let said = |head: &str, text: &str| {
        let value = |key: &str| head.lines().find_map(|line| Some(line.strip_prefix(key)?.trim().to_owned()));
        Said { author: value("author:"), at: value("created:").and_then(|time| moment(&time)), text: text.into() }
    };
    if section.contains("<!-- COMMENT:BEGIN -->") {
        let blocks = section.split("<!-- COMMENT:BEGIN -->").filter_map(|block| block.split_once("<!-- COMMENT:END"));
        let parts = blocks.map(|(block, _)| block.trim().split_once("\n\n").unwrap_or(("", block)));
        return parts.map(|(head, text)| said(head, text)).collect();
    }
    let lines: Vec<_> = section.lines().collect();
    let parts: Vec<_> = lines.split(|line| line.trim() == "---").map(|part| part.join("\n")).collect();
    let comment = |pair: &[String]| if let [head, text] = pair { said(head, text) } else { said("", &pair[0]) };
    parts.chunks(2).map(comment).collect()
}
