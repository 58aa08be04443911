//! The config and the JSON output, from their schemas.

use std::fmt::Write;

use fairway_model::config::Config;
use fairway_model::outputs::Outputs;
use fairway_model::{Error, Result, text};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::{NOTICE, prose};
use crate::siblings;
use crate::siblings::WATCHER;

fn description(schema: &Value) -> String {
    prose(schema["description"].as_str().unwrap_or_default())
}

fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn alternatives(schema: &Value) -> Option<&Vec<Value>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

/// A schema in a few words, such as `string?` or `[Wait]`.
fn shape(schema: &Value) -> String {
    if let Some(name) = schema["$ref"].as_str() {
        return name.rsplit('/').next().unwrap_or(name).into();
    }
    if let Some(word) = schema["const"].as_str() {
        return format!("`{word}`");
    }
    if let Some(words) = schema["enum"].as_array() {
        return text::listed(words.iter().filter_map(Value::as_str).map(|word| format!("`{word}`")));
    }
    if let Some(options) = alternatives(schema) {
        let (null, others): (Vec<_>, Vec<_>) = options.iter().partition(|option| option["type"] == "null");
        return text::joined(others.into_iter().map(shape), " or ") + if null.is_empty() { "" } else { "?" };
    }
    let (kind, nullable) = schema["type"].as_array().map_or((&schema["type"], ""), |kinds| (&kinds[0], "?"));
    let values = schema["patternProperties"]
        .as_object()
        .and_then(|map| map.values().next())
        .unwrap_or(&schema["additionalProperties"]);
    let shape = match (kind.as_str(), schema["prefixItems"].as_array()) {
        (Some("array"), Some(items)) => format!("[{}]", text::listed(items.iter().map(shape))),
        (Some("array"), None) => format!("[{}]", shape(&schema["items"])),
        (Some("object"), _) if values.is_object() => format!("map of {}", shape(values)),
        (Some("object"), _) => {
            format!("{{{}}}", text::listed(fields(schema).map(|(name, field)| format!("`{name}` {}", shape(field)))))
        }
        (Some("string"), _) => {
            schema["format"].as_str().unwrap_or("string").replace("date-time", "time").replace("span", "duration")
        }
        (kind, _) => kind.unwrap_or("any").into(),
    };
    shape + nullable
}

pub fn config() -> String {
    let mut settings = SchemaSettings::default();
    settings.inline_subschemas = true;
    let schema = settings.into_generator().into_root_schema_for::<Config>().to_value();
    let mut page = format!(
        "# Config\n\n{NOTICE}\n\nThe keys of `.fairway/config.toml`. `fairway config validate` checks the file. `[string]` is a list of strings.\n"
    );
    fields(&schema).for_each(|(name, section)| describe_section(&mut page, name, section));
    page
}

fn describe_section(page: &mut String, name: &str, schema: &Value) {
    let (table, heading) = match schema["items"].is_object() {
        true => (&schema["items"], format!("[[{name}]]")),
        false => (schema, format!("[{name}]")),
    };
    let _ = writeln!(page, "\n## `{heading}`");
    if let Some(about) = [schema, table].into_iter().map(description).find(|about| !about.is_empty()) {
        let _ = writeln!(page, "\n{about}");
    }
    let is_section = |(_, field): &(_, &Value)| fields(field).chain(fields(&field["items"])).next().is_some();
    let (sections, keys): (Vec<_>, Vec<_>) = fields(table).partition(is_section);
    if !keys.is_empty() {
        page.push_str("\n| Key | Value | Meaning |\n|---|---|---|\n");
    }
    for (key, field) in keys {
        let required = table["required"].as_array().is_some_and(|keys| keys.iter().any(|listed| listed == key));
        let meaning = format!("{}{}", if required { "Required. " } else { "" }, description(field));
        let _ = writeln!(page, "| `{key}` | {} | {} |", shape(field).trim_end_matches('?'), meaning.trim_end());
    }
    sections.into_iter().for_each(|(key, section)| describe_section(page, &format!("{name}.{key}"), section));
}

pub fn of_watcher() -> Result<Outputs> {
    let program = siblings::find(WATCHER)?;
    let asked = std::process::Command::new(&program).args(["outputs", "--json"]).output();
    let printed = asked.map_err(|error| Error::file("run", &program, &error))?.stdout;
    serde_json::from_slice(&printed).map_err(|error| Error::refused(error.to_string()).at(program.display()))
}

pub fn json(binaries: impl IntoIterator<Item = Outputs>) -> String {
    let mut page = format!(
        "# JSON\n\n{NOTICE}\n\nWhat commands print with `--json`. The dashboard's API gives the same types. Times are RFC 3339 in UTC. \
         `[T]` is a list, and `T?` can be `null`.\n\n| Command | Prints |\n|---|---|\n"
    );
    let mut types = Map::new();
    for outputs in binaries {
        for (commands, schema) in outputs.commands {
            let _ = writeln!(page, "| {commands} | {} |", shape(schema.as_value()));
        }
        types.extend(outputs.types);
    }
    page.push_str("\n## Types\n");

    types.sort_keys();
    types.iter().for_each(|(name, schema)| describe_type(&mut page, name, schema));
    page
}

fn describe_type(page: &mut String, name: &str, schema: &Value) {
    let mut members = match schema["properties"].is_object() {
        true => text::listed(fields(schema).map(|(name, field)| format!("`{name}` {}", shape(field)))),
        false => shape(schema),
    };
    if schema["properties"].is_object() && alternatives(schema).is_some() {
        members += &format!(", and the fields of {}", shape(schema));
    }
    let _ = writeln!(page, "\n**{name}**: {}", format!("{members}. {}", description(schema)).trim_end());
    for (name, field) in fields(schema).filter(|(_, field)| field["description"].is_string()) {
        let _ = writeln!(page, "- `{name}`: {}", description(field));
    }
}
