//! Connects an agent to a project by editing the agent's files there.
//!
//! Every edit is planned before any is made, so a file that cannot be parsed leaves all of them untouched.

mod block;
mod files;
mod json;
mod parts;
mod team;
mod trust;

use std::path::{Path, PathBuf};

use fairway_host::{ProjectRepo, Remote};
use fairway_model::config::Config;
use fairway_model::sessions::Agent;
use fairway_model::{Error, Result, vocabulary};
use fairway_store::Project;
use parts::Part;
use schemars::JsonSchema;
use serde::Serialize;

pub use files::Checkout;
pub use team::{Member, Team};
pub use trust::{HookTrust, codex_hook_trust};

vocabulary! {
    pub enum FileAction("action") {
        Create = "create",
        Update = "update",
        Delete = "delete",
        Keep = "keep",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct FileChange {
    pub path: PathBuf,
    pub action: FileAction,
    /// What Fairway keeps in the file.
    pub holds: &'static str,
    #[serde(skip)]
    after: Option<String>,
    /// The copy to keep from now on.
    #[serde(skip)]
    original: Option<String>,
}

impl FileChange {
    fn new(path: PathBuf, part: &Part, before: Option<&str>, after: Option<String>, original: Option<String>) -> Self {
        let action = match (before, after.as_deref()) {
            (before, after) if before == after => FileAction::Keep,
            (None, _) => FileAction::Create,
            (_, None) => FileAction::Delete,
            _ => FileAction::Update,
        };
        Self { path, action, holds: part.holds, after, original }
    }
}

fn unreadable(path: &Path) -> impl Fn(Error) -> Error {
    move |error| error.at(path.display()).hint("fix that file, then run this again; no file was changed")
}

impl Checkout {
    /// The config is the main checkout's, whichever checkout this is.
    pub fn plan_team(&self, project: &Project, team: &Team) -> Result<FileChange> {
        let path =
            project.config_path.canonicalize().map_err(|error| Error::file("read", &project.config_path, &error))?;
        let path = path.strip_prefix(&self.folder).map_or(path.clone(), Path::to_owned);
        let repo = ProjectRepo::open(project).and_then(Result::ok).filter(|_| project.config.authors_push());
        let host =
            if let Some(Remote::Host { name, .. }) = repo.and_then(|repo| repo.remote()) { Some(name) } else { None };
        let before = self.read(&path)?.unwrap_or_default();
        let after = team.add_to(&before, &project.config, host.as_deref()).map_err(unreadable(&path))?;
        Config::parse(&after, &path)?;
        let action = if after == before { FileAction::Keep } else { FileAction::Update };
        Ok(FileChange { path, action, holds: "roles", after: Some(after), original: None })
    }

    pub fn plan_setup(&self, agent: Agent) -> Result<Vec<FileChange>> {
        let plan = |part: &Part| {
            let path = self.resolve(part.place(&self.folder))?;
            let before = self.read(&path)?;
            let text = before.as_deref().unwrap_or_default();
            let after = part.add_to(text).map_err(unreadable(&path))?;
            let untouched = part.remove_from(text).map_err(unreadable(&path))? == text;
            let original = match self.original(&path)? {
                _ if untouched => before.clone(),
                None if after != text && !part.is_instructions() => before.clone(),
                kept => kept,
            };
            Ok(FileChange::new(path, part, before.as_deref(), Some(after), original))
        };
        parts::of(agent).iter().map(plan).collect()
    }

    /// A file that is as setup left it gets its original back, byte for byte. One that was edited since loses only ours.
    pub fn plan_removal(&self, agent: Agent) -> Result<Vec<FileChange>> {
        let (shared, mut changes) = (self.instructions_of_others(agent), Vec::<FileChange>::new());
        for part in parts::of(agent) {
            // Setup wrote nothing to a place that it cannot reach.
            for path in part.places.iter().filter_map(|place| self.resolve(place).ok()) {
                if shared.contains(&path) || changes.iter().any(|change| change.path == path) {
                    continue;
                }
                let Some(before) = self.read(&path)? else { continue };
                let rest = part.remove_from(&before).map_err(unreadable(&path))?;
                let after = match self.original(&path)? {
                    Some(original) if part.add_to(&original).is_ok_and(|added| added == before) => Some(original),
                    _ if rest == before => continue,
                    _ => Some(rest).filter(|rest| !rest.is_empty()),
                };
                changes.push(FileChange::new(path, &part, Some(&before), after, None));
            }
        }
        Ok(changes)
    }

    pub fn apply(&self, changes: &[FileChange]) -> Result<()> {
        for change in changes.iter().filter(|change| change.action != FileAction::Keep) {
            // A copy is made before its file changes, and forgotten only afterwards.
            if change.original.is_some() {
                self.keep_original(&change.path, change.original.as_deref())?;
            }
            self.write(&change.path, change.after.as_deref())?;
            if change.original.is_none() {
                self.keep_original(&change.path, None)?;
            }
        }
        Ok(())
    }

    /// Whether any of the agent's own settings name Fairway.
    pub fn is_set_up(&self, agent: Agent) -> bool {
        parts::of(agent).iter().filter(|part| !part.is_instructions()).any(|part| {
            let text = self.read(part.place(&self.folder).as_ref()).ok().flatten().unwrap_or_default();
            part.remove_from(&text).map_or_else(|_| text.contains("fairway"), |rest| rest != text)
        })
    }

    fn instructions_of_others(&self, agent: Agent) -> Vec<PathBuf> {
        let others = Agent::ALL.iter().filter(|&&other| other != agent && self.is_set_up(other));
        let instructions = others.flat_map(|&other| parts::of(other)).filter(Part::is_instructions);
        instructions.filter_map(|part| self.resolve(part.place(&self.folder)).ok()).collect()
    }
}
