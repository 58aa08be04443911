//! GitHub issues, as `gh issue list --json` prints them.

use std::collections::{BTreeSet, HashSet};

use fairway_model::{Result, text};
use serde_json::Value;

use super::json::{self, Record};
use super::words::squashed;
use super::{Item, Remarks, markdown, rank_of};

const WANTED: [&str; 7] = ["number", "body", "state", "labels", "comments", "parent", "blockedBy"];

/// How many issues `gh` lists unless it is told otherwise.
const USUAL_LIMIT: usize = 30;

pub(super) fn read(source: &str, remarks: &mut Remarks) -> Result<Vec<Item>> {
    let (mut items, mut given) = (Vec::new(), HashSet::new());
    json::each_record(source, |place, record| {
        given.extend(record.keys().map(|key| squashed(key)));
        match record.contains_key("pull_request") {
            true => remarks.note("pull requests were left out", record.get("number").unwrap_or(&Value::Null)),
            false => items.push(issue(place, record, remarks)),
        }
    })?;
    let lacking: Vec<_> = WANTED.into_iter().filter(|field| !given.contains(&squashed(field))).collect();
    if !lacking.is_empty() && !items.is_empty() {
        remarks.say(format!("the list lacks {}; name those after `gh issue list --json`", text::joined(lacking, ",")));
    }
    if items.len() == USUAL_LIMIT {
        remarks.say(format!("`gh issue list` stops at {USUAL_LIMIT} issues; if there are more, give it --limit"));
    }
    name_by_link(&mut items);
    Ok(items)
}

/// The repo and the number in a link to an issue or a pull request.
fn linked(url: &str) -> Option<(&str, &str)> {
    let (repo, number) = url.rsplit_once("/issues/").or_else(|| url.rsplit_once("/pull/"))?;
    (url.starts_with("http") && number.parse::<u64>().is_ok()).then_some((repo, number))
}

/// Gives each item that links to an issue the same id, whichever way it was exported. Numbers repeat across repos.
pub(super) fn name_by_link(items: &mut [Item]) {
    let link = |item: &Item| item.aliases.iter().find(|alias| linked(alias).is_some()).cloned();
    let repos: BTreeSet<_> = items.iter().filter_map(link).filter_map(|url| Some(linked(&url)?.0.to_owned())).collect();
    for item in items {
        let Some(url) = link(item) else { continue };
        let Some((repo, number)) = linked(&url).filter(|(_, number)| item.key.as_ref().is_none_or(|it| it == number))
        else {
            continue;
        };
        let key = |number: &str| match repos.len() {
            1 => number.to_owned(),
            _ => format!("{}-{number}", repo.rsplit('/').next().unwrap_or_default()),
        };
        let lists = [&mut item.blocked_by, &mut item.open_blockers, &mut item.blocks, &mut item.children];
        for other in lists.into_iter().flatten().chain(&mut item.parent) {
            match linked(other) {
                Some((other_repo, number)) if other_repo == repo => *other = key(number),
                None if other.parse::<u64>().is_ok() => *other = key(other),
                _ => {}
            }
        }
        (item.key, item.prefix) = (Some(key(number)), Some("GH"));
    }
}

fn issue(place: String, mut record: Record, remarks: &mut Remarks) -> Item {
    let mut item = Item::at(place);
    item.prefix = Some("GH");
    // The REST API's `url` is its own address.
    if record.contains_key("html_url") {
        record.retain(|key, _| key == "html_url" || !key.ends_with("url"));
    }
    let has_link = record.contains_key("url") || record.contains_key("html_url");
    let name = |other: &Value| json::text(&other["url"]).filter(|_| has_link).or_else(|| json::text(&other["number"]));
    let mut take = |name| json::list(json::remove(&mut record, name));
    drop(take("id"));
    item.parent = take("parent").first().and_then(name);
    item.children = take("subissues").iter().filter_map(name).collect();
    item.blocks = take("blocking").iter().filter_map(name).collect();
    for blocker in take("blockedby") {
        item.blocked_by.extend(name(&blocker));
        item.open_blockers.extend(name(&blocker).filter(|_| blocker["state"] == "OPEN"));
    }
    if let Some(body) = record.get("body").and_then(Value::as_str) {
        markdown::without_code_or_comments(body).lines().for_each(|line| take_links_in(line, &mut item));
    }
    json::take_rest(&mut item, record, remarks);
    item.priority = item.priority.take().or_else(|| item.tags.iter().find_map(|label| priority_in(label)));
    item
}

/// Before GitHub had fields for them, people wrote `Blocked by #7`, and listed an epic's issues as `- [ ] #8`.
fn take_links_in(line: &str, item: &mut Item) {
    // `#7`, `owner/repo#7` or a link.
    let issue = |word: &str| {
        let word = word.trim_matches(|c: char| c != '#' && c.is_ascii_punctuation());
        match word.rsplit_once('#').filter(|(_, digits)| digits.parse::<u64>().is_ok()) {
            Some(("", digits)) => Some(digits.to_owned()),
            Some((repo, digits)) => repo.contains('/').then(|| format!("https://github.com/{repo}/issues/{digits}")),
            None => linked(word).map(|_| word.to_owned()),
        }
    };
    let words = line.trim_start_matches(['-', '*', '_', '>', ' ']).to_lowercase();
    if let Some(rest) = words.strip_prefix("blocked by").or(words.strip_prefix("depends on")) {
        let named = rest.split([' ', ',']).filter(|word| word.contains(char::is_alphanumeric) && *word != "and");
        item.blocked_by.extend(named.map_while(issue));
    } else if let Some((_, rest)) = markdown::tick_box(markdown::after_bullet(line)) {
        item.children.extend(issue(rest.trim()).filter(|_| !rest.trim().contains(' ')));
    }
}

/// `P1`, `priority: high`, `priority/P1` or `high priority`.
fn priority_in(label: &str) -> Option<String> {
    let word = squashed(label);
    let is_rank = word.len() == 2 && word.starts_with('p');
    let level = word.strip_prefix("priority").or(word.strip_suffix("priority")).or(is_rank.then_some(&word))?;
    rank_of(level).map(|_| level.into())
}
