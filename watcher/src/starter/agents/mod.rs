//! The command line of each agent: headless, in a sandbox, and with Fairway's hooks and tools.
//!
//! An agent runs its project's hooks and servers outside its sandbox, and other agents write that project. So Claude Code
//! and Codex get ours from the watcher, and are told to read none. Gemini CLI has to read them, so all of it is confined.

mod claude;
mod codex;
mod gemini;
mod seatbelt;

use std::path::Path;

use fairway_model::config::Start;
use fairway_model::sessions::Agent;
use tokio::process::Command;

use super::access::{Access, Surroundings};
use crate::transport::Step;
use crate::transport::program::Launcher;

pub struct Launch<'a> {
    pub launcher: &'a Launcher,
    pub start: &'a Start,
    pub surroundings: &'a Surroundings,
    pub access: Access,
    /// Where it runs, and the top of that worktree.
    pub folder: &'a Path,
    pub top: &'a Path,
    /// The thread to go on with.
    pub thread: Option<&'a str>,
}

impl Launch<'_> {
    pub fn command(&self) -> Step<Command> {
        match self.start.agent {
            Some(Agent::Claude) => claude::command(self),
            Some(Agent::Codex) => codex::command(self),
            Some(Agent::Gemini) => gemini::command(self),
            None => self.launcher.configured(&self.start.command),
        }
    }

    /// What the config asks for, which all three spell alike.
    fn configured_arguments(&self) -> impl Iterator<Item = String> {
        self.start.model.iter().map(|model| format!("--model={model}")).chain(self.start.args.iter().cloned())
    }
}

/// An agent that reads none of its project's settings does not load `file` by itself either.
fn instructions(file: &str) -> String {
    let ours = include_str!("../../../../templates/setup/instructions.md");
    format!("The project's own instructions are in {file}, if it has any. Read them before you begin.\n\n{ours}")
}

fn template(json: &str) -> serde_json::Value {
    serde_json::from_str(json).expect("the template is JSON")
}
