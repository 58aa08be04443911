//! beads: `issues.jsonl` as `bd export` writes it, and the list that `bd list --json` prints.

use std::collections::HashMap;

use fairway_model::{Result, Time};
use serde_json::Value;

use super::json::{self, Record};
use super::words::moment;
use super::{Item, Remarks};

pub(super) fn read(source: &str, remarks: &mut Remarks) -> Result<Vec<Item>> {
    let (mut items, mut known) = (Vec::<Option<Item>>::new(), HashMap::<String, (usize, Option<Time>)>::new());
    json::each_record(source, |place, record| {
        let id = record.get("id").and_then(json::text);
        let updated_at = record.get("updated_at").and_then(json::text).and_then(|time| moment(&time));
        // A merge in git can leave two versions of one issue.
        if let Some(id) = id {
            let (place, newest) = known.entry(id.clone()).or_insert((items.len(), updated_at));
            if *place < items.len() {
                remarks.note("in the file twice, so the newer was taken", id);
                if updated_at < *newest {
                    return;
                }
                items[*place] = None;
                (*place, *newest) = (items.len(), updated_at);
            }
        }
        items.push(issue(place, record, remarks));
    })?;
    Ok(items.into_iter().flatten().collect())
}

fn issue(place: String, mut record: Record, remarks: &mut Remarks) -> Option<Item> {
    let mut take = |name| json::text(&json::remove(&mut record, name));
    let (status, kind, owner) = (take("status"), take("issuetype"), take("owner"));
    let [ephemeral, wisp, template, pinned] =
        ["ephemeral", "wisp", "istemplate", "pinned"].map(|it| take(it).is_some());
    let record_type = record.shift_remove("_type").as_ref().and_then(json::text).filter(|kind| kind != "issue");
    let left_out = match (status.as_deref(), kind.as_deref()) {
        (Some("tombstone"), _) => Some("deleted issues"),
        _ if record_type.is_some() || record.contains_key("_schema") => Some("records that are not issues"),
        (_, Some("message" | "agent" | "role" | "rig" | "event")) => Some("records that are not issues"),
        _ if ephemeral || wisp => Some("ephemeral issues"),
        _ if template => Some("templates"),
        _ => None,
    };
    if let Some(what) = left_out {
        remarks.note(format!("{what} were left out"), record.get("id").and_then(json::text).unwrap_or(place));
        return None;
    }
    // It is the address of whoever filed the issue.
    owner.iter().for_each(|_| remarks.leave("owner"));
    let mut item = Item::at(place);
    let deferred = record.get("defer_until").and_then(json::text).and_then(|time| moment(&time));
    item.hold = match deferred.filter(|&until| until > Time::system()) {
        Some(until) => Some(format!("deferred until {until}")),
        None if pinned => Some("pinned as a note".into()),
        None => (kind.as_deref() == Some("gate")).then(|| "a gate, which nothing opens here".into()),
    };
    (item.status, item.kind) = (status, kind);
    for link in json::list(json::remove(&mut record, "dependencies")) {
        take_link(&mut item, &link);
    }
    let counted = record.get("comment_count").and_then(Value::as_u64).unwrap_or(0);
    json::take_rest(&mut item, record, remarks);
    if counted > item.comments.len() as u64 {
        let id = item.key.as_ref().unwrap_or(&item.place);
        remarks.note("the file counts comments that it does not hold (a newer `bd export` writes them)", id);
    }
    Some(item)
}

fn take_link(item: &mut Item, link: &Value) {
    let first = |names: [&str; 2]| names.iter().find_map(|name| json::text(&link[name]));
    let Some(other) = first(["depends_on_id", "id"]).or_else(|| json::text(link)) else { return };
    match first(["type", "dependency_type"]).as_deref() {
        Some("parent-child") if item.parent.is_none() => item.parent = Some(other),
        Some("parent-child") => item.detail("Also a child of", &other),
        None | Some("blocks" | "waits-for") => {
            item.open_blockers.extend(other.starts_with("external:").then(|| other.clone()));
            item.blocked_by.push(other);
        }
        Some("conditional-blocks") => item.hold = Some(format!("to be done only if {other} fails")),
        Some(relation) => item.detail(relation, &other),
    }
}
