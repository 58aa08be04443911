//! Merges our entries into an agent's JSON settings, and takes them out. The user's comments and layout stay.

use fairway_model::{Error, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};

/// The key of our MCP server, whose value is added and removed whole.
const SERVER: &str = "fairway";

/// Adds what `text` lacks of `template`. An entry of ours that the user has adjusted is left as it is.
pub fn add(text: &str, template: &str) -> Result<String> {
    let root = parse(text)?;
    let settings = root.object_value_or_create().ok_or_else(not_an_object)?;
    merge(&settings, &entries(template))?;
    Ok(root.to_string())
}

/// Gives an empty text when nothing of the user's is left.
pub fn remove(text: &str, template: &str) -> Result<String> {
    let root = parse(text)?;
    let Some(settings) = root.value() else { return Ok(text.into()) };
    let removed = unmerge(&settings.as_object().ok_or_else(not_an_object)?, &entries(template));
    let rest = root.to_string();
    Ok(if removed && is_bare(&rest) { String::new() } else { rest })
}

fn entries(template: &str) -> Map<String, Value> {
    serde_json::from_str(template).expect("the template is a JSON object")
}

fn not_an_object() -> Error {
    Error::refused("it does not hold a JSON object")
}

fn parse(text: &str) -> Result<CstRootNode> {
    let json_with_comments = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &json_with_comments).map_err(|error| Error::refused(error.to_string()))
}

/// A container with no value and no comment in it.
fn is_bare(container: &impl ToString) -> bool {
    container.to_string().chars().all(|c| c.is_whitespace() || "{}[]".contains(c))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

/// With none, the hook is not ours.
fn moment_of(hook: &Value) -> Option<&str> {
    hook["command"].as_str()?.split_once("fairway hook ")?.1.split_whitespace().next()
}

/// Whether `item` is `ours`, or a group of hooks that has ours for the same moment.
fn stands_for(item: &Value, ours: &Value) -> bool {
    let is_same = |hook| moment_of(hook).is_some() && moment_of(hook) == moment_of(&ours["hooks"][0]);
    item == ours || item["hooks"].as_array().is_some_and(|hooks| hooks.iter().any(is_same))
}

fn merge(settings: &CstObject, template: &Map<String, Value>) -> Result<()> {
    for (key, ours) in template {
        // The agent would read the last one, and we would edit the first.
        if settings.properties().iter().filter(|entry| entry.decoded_name().as_ref() == Some(key)).count() > 1 {
            return Err(Error::refused(format!("it has \"{key}\" twice")));
        }
        let wrong = |kind: &str| Error::refused(format!("\"{key}\" is not {kind}"));
        match (settings.get(key), ours) {
            (None, _) => drop(settings.append(key, input(ours))),
            (Some(entry), Value::Object(ours)) if key != SERVER => {
                merge(&entry.object_value().ok_or_else(|| wrong("an object"))?, ours)?;
            }
            (Some(entry), Value::Object(server)) => {
                let is_ours =
                    |found: &CstObject| found.to_serde_value().is_some_and(|found| found["command"] == SERVER);
                if let Some((found, variables)) = entry.object_value().filter(is_ours).zip(server.get("env")) {
                    merge(&found, &Map::from_iter([("env".into(), variables.clone())]))?;
                }
            }
            (Some(entry), Value::Array(ours)) => {
                let list = entry.array_value().ok_or_else(|| wrong("a list"))?;
                let present: Vec<_> = list.elements().iter().filter_map(|item| item.to_serde_value()).collect();
                // Codex trusts a hook by its position, so ours go last.
                for item in ours.iter().filter(|ours| !present.iter().any(|item| stands_for(item, ours))) {
                    list.append(input(item));
                }
            }
            (Some(_), _) => {}
        }
    }
    Ok(())
}

/// Says whether it removed anything. A container goes only if that left it bare.
fn unmerge(settings: &CstObject, template: &Map<String, Value>) -> bool {
    let mut removed = false;
    for (key, ours) in template {
        let Some(entry) = settings.get(key) else { continue };
        let (changed, emptied) = match (ours, entry.object_value(), entry.array_value()) {
            (_, Some(server), _) if key == SERVER => {
                let is_ours = server.to_serde_value().is_some_and(|server| server["command"] == ours["command"]);
                (is_ours, true)
            }
            (Value::Object(ours), Some(object), _) => (unmerge(&object, ours), is_bare(&object)),
            (Value::Array(ours), _, Some(list)) => (remove_items(&list, ours), is_bare(&list)),
            _ => continue,
        };
        if changed && emptied {
            entry.remove();
        }
        removed |= changed;
    }
    removed
}

fn remove_items(list: &CstArray, ours: &[Value]) -> bool {
    let mut removed = false;
    for item in list.elements() {
        if !item.to_serde_value().is_some_and(|item| ours.iter().any(|ours| stands_for(&item, ours))) {
            continue;
        }
        removed = true;
        // The user may have put hooks of their own in our group.
        let hooks = item.as_object().and_then(|group| group.array_value("hooks"));
        for hook in hooks.iter().flat_map(CstArray::elements) {
            if hook.to_serde_value().is_some_and(|hook| moment_of(&hook).is_some()) {
                hook.remove();
            }
        }
        if hooks.is_none_or(|hooks| is_bare(&hooks)) {
            item.remove();
        }
    }
    removed
}
