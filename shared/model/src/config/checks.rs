//! The checks that a task must pass.

use schemars::JsonSchema;
use serde::Deserialize;

use super::PathPattern;
use crate::text::lenient::list;

/// A command that must pass on a task's content before it merges. `fairway check ID` runs it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct DeclaredCheck {
    pub name: String,
    /// Text, which runs in `sh`, or a list of the program and its arguments. It runs in the project's folder.
    #[serde(deserialize_with = "command")]
    pub command: Vec<String>,
    /// Only tasks that touch these files, folders or globs need it. With none, all do.
    #[serde(default, deserialize_with = "list")]
    pub match_paths: Vec<PathPattern>,
}

fn command<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "command must be text, or a list of texts")]
    enum Typed {
        Line(String),
        Words(Vec<String>),
    }
    match Typed::deserialize(deserializer)? {
        Typed::Line(line) if !line.trim().is_empty() => Ok(vec!["sh".into(), "-c".into(), line]),
        Typed::Words(words) if !words.is_empty() => Ok(words),
        Typed::Line(_) | Typed::Words(_) => Err(serde::de::Error::custom("command is empty")),
    }
}

impl DeclaredCheck {
    /// As its evidence has it.
    pub fn command_text(&self) -> String {
        match &self.command[..] {
            [shell, flag, line] if shell == "sh" && flag == "-c" => line.clone(),
            words => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
        }
    }

    pub fn is_run_by(&self, words: &[String]) -> bool {
        let plain = |line: &String| !line.contains(['$', '&', '|', ';', '<', '>', '*', '`', '#', '\n']);
        self.command == words
            || Some(self.command_text())
                .filter(plain)
                .and_then(|line| shlex::split(&line))
                .is_some_and(|own| own == words)
    }
}
