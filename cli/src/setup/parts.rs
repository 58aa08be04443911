//! What each agent needs, and in which of the project's files.

use std::path::Path;

use fairway_model::sessions::Agent;
use fairway_model::{Error, Result};
use toml_edit::DocumentMut;

use super::{block, json};

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../../templates/setup/", $name))
    };
}

#[derive(Clone, Copy)]
enum Content {
    Json(&'static str),
    CodexServer,
    Instructions,
}

/// Our share of one file.
#[derive(Clone, Copy)]
pub struct Part {
    /// Where it can be. The agent reads the first that exists, so making a new one could hide the user's.
    pub places: &'static [&'static str],
    /// The place to make when none exists.
    usual: usize,
    pub holds: &'static str,
    content: Content,
}

pub fn of(agent: Agent) -> Vec<Part> {
    let part = |places, holds, content| Part { places, usual: 0, holds, content };
    let instructions = |places, usual| Part { places, usual, holds: "instructions", content: Content::Instructions };
    match agent {
        Agent::Codex => vec![
            part(&[".codex/config.toml"], "MCP server", Content::CodexServer),
            part(&[".codex/hooks.json"], "hooks", Content::Json(template!("codex-hooks.json"))),
            instructions(&["AGENTS.override.md", "AGENTS.md"], 1),
        ],
        Agent::Claude => vec![
            part(&[".mcp.json"], "MCP server", Content::Json(template!("claude-mcp.json"))),
            part(
                &[".claude/settings.json"],
                "hooks and leave to use the tools",
                Content::Json(template!("claude-settings.json")),
            ),
            instructions(&["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"], 0),
        ],
        Agent::Gemini => vec![
            part(&[".gemini/settings.json"], "MCP server and hooks", Content::Json(template!("gemini-settings.json"))),
            instructions(&["GEMINI.md"], 0),
        ],
    }
}

impl Part {
    pub fn place(&self, folder: &Path) -> &'static str {
        let exists = |place: &&&str| folder.join(place).symlink_metadata().is_ok();
        self.places.iter().find(exists).unwrap_or(&self.places[self.usual])
    }

    /// Agents can share an instructions file; every other file is one agent's.
    pub fn is_instructions(&self) -> bool {
        matches!(self.content, Content::Instructions)
    }

    pub fn add_to(&self, text: &str) -> Result<String> {
        past_byte_order_mark(text, |text| match self.content {
            Content::Json(template) => json::add(text, template),
            Content::Instructions => block::MARKDOWN.put(text, template!("instructions.md")),
            Content::CodexServer if has_codex_server(text)? => Ok(with_our_variables(text)),
            Content::CodexServer => {
                let added = block::TOML.put(text, template!("codex-config.toml"))?;
                let inline = |_| Error::refused("mcp_servers is not written as [mcp_servers.NAME] tables");
                has_codex_server(&added).map_err(inline).map(|_| added)
            }
        })
    }

    pub fn remove_from(&self, text: &str) -> Result<String> {
        past_byte_order_mark(text, |text| match self.content {
            Content::Json(template) => json::remove(text, template),
            Content::Instructions => block::MARKDOWN.remove(text),
            Content::CodexServer => has_codex_server(text).and_then(|_| block::TOML.remove(text)),
        })
    }
}

fn past_byte_order_mark(text: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let body = text.trim_start_matches('\u{feff}');
    Ok([&text[..text.len() - body.len()], &edit(body)?].concat())
}

/// Codex gives a server only the variables that are listed. A server that runs another command is the user's own.
fn with_our_variables(text: &str) -> String {
    fn variables(config: &mut DocumentMut) -> Option<&mut toml_edit::Array> {
        let server = config.get_mut("mcp_servers")?.get_mut("fairway")?.as_table_like_mut()?;
        server.get("command")?.as_str().filter(|command| *command == "fairway")?;
        server.get_mut("env_vars")?.as_array_mut()
    }
    let mut ours: DocumentMut = template!("codex-config.toml").parse().expect("the template is TOML");
    let Ok(mut config) = text.parse::<DocumentMut>() else { return text.into() };
    let Some(listed) = variables(&mut config) else { return text.into() };
    let ours = variables(&mut ours).expect("the template lists them").iter().filter_map(|name| name.as_str());
    let missing: Vec<_> = ours.filter(|name| listed.iter().all(|known| known.as_str() != Some(name))).collect();
    if missing.is_empty() {
        return text.into();
    }
    listed.extend(missing);
    config.to_string().replace("\r\n", "\n").replace('\n', block::line_ending(text))
}

fn has_codex_server(text: &str) -> Result<bool> {
    // The parser's full message quotes the line, which can hold a credential.
    let config = toml_edit::Document::parse(text).map_err(|error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        Error::refused(format!("{} on line {line}", error.message()))
    })?;
    Ok(config.get("mcp_servers").and_then(|servers| servers.get("fairway")).is_some())
}
