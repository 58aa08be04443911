//! Gives an agent whose start is recorded its worktree, its command line and its environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use fairway_host::{handicaps, interface_of, mend_path};
use fairway_model::config::Start;
use fairway_model::sessions::{Agent, Duty};
use fairway_model::{Error, Interface, Role, SessionId, text};
use fairway_rules::review::policy_of;
use fairway_rules::starts::Errand;
use fairway_state::{Task, View};
use fairway_store::Project;

use super::access::Surroundings;
use super::agents::Launch;
use super::gate::Orders;
use super::site::{Site, Wanted};
use crate::render::{Means, start_prompt};
use crate::transport::agent::parse_id;
use crate::transport::program::Launcher;

/// What is the same for every agent that this watcher starts.
pub struct Outfitter {
    pub launcher: Arc<Launcher>,
    pub surroundings: Surroundings,
    pub site: Site,
    /// This program.
    pub watcher: PathBuf,
    /// The config and the database, where the watcher itself was told them.
    pub project_variables: Vec<(&'static str, OsString)>,
}

/// What is read from the record for one agent, before its start changes that.
pub struct Brief {
    start: Start,
    role: Role,
    wanted: Wanted,
    thread: Option<String>,
    /// The files that the task changes, once its reviewers have approved.
    approved_paths: Vec<String>,
    with_tools: String,
    with_a_shell: String,
}

impl Brief {
    pub fn new(view: View<'_>, task: &Task, errand: &Errand, start: &Start, has_git: bool) -> Self {
        let thread = errand.continued_thread(view).filter(|thread| Some(thread.provider) == start.agent);
        let asked = errand.news().find_map(|news| task.rounds.get(news.wait.domain.as_ref()?)?.content.as_ref());
        let commit =
            asked.or(task.routed_content()).filter(|_| errand.duty == Duty::Reviewer || !view.is_finished(task));
        let thread = thread.and_then(|thread| parse_id(&thread.id).ok());
        let prompt =
            |interface| start_prompt(view, task, errand, Means { interface, has_git, remembers: thread.is_some() });
        let (with_tools, with_a_shell) = (prompt(Interface::Tools), prompt(Interface::Shell));
        let is_approved = task.approved_by(policy_of(view, task).required_domains()).is_some();
        Self {
            start: start.clone(),
            role: errand.role.clone(),
            wanted: Wanted {
                task: errand.task.clone(),
                duty: errand.duty,
                branch: task.branch.clone(),
                commit: commit.map(|content| content.commit.clone()),
            },
            thread,
            approved_paths: if is_approved { task.changed_paths().into() } else { Vec::new() },
            with_tools,
            with_a_shell,
        }
    }
}

/// As it was first found. Once an upgrade has replaced the file, Linux adds "(deleted)" to its name.
fn own_program() -> std::io::Result<PathBuf> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    let now = std::env::current_exe()?;
    Ok(FOUND.get_or_init(|| now).clone())
}

impl Outfitter {
    /// It logs where agents work and what they may write, beside the watcher's other permits.
    pub fn new(
        project: &Project,
        project_variables: Vec<(&'static str, OsString)>,
        launcher: Arc<Launcher>,
    ) -> fairway_model::Result<Self> {
        let failed = |error| Error::file("use", "$XDG_STATE_HOME/fairway".as_ref(), &error);
        let (site, watcher) = (Site::of(project).map_err(failed)?, own_program().map_err(failed)?);
        let surroundings = Surroundings::of(project);
        tracing::info!("started agents work in {}, and log to {}", site.worktrees().display(), site.logs.display());
        for folder in surroundings.merge_folders() {
            tracing::info!("started authors may write {}, to merge", text::one_line(&folder.to_string_lossy()));
        }
        handicaps(project).iter().for_each(|handicap| tracing::warn!("{}", text::one_line(&handicap.to_string())));
        Ok(Self { launcher, surroundings, site, watcher, project_variables })
    }

    /// The error says why the agent cannot be started.
    pub fn orders(&self, brief: Brief, session: &SessionId) -> Result<Orders, String> {
        let Brief { start, role, wanted, thread, approved_paths, with_tools, with_a_shell } = brief;
        start.programs().into_iter().try_for_each(|program| self.launcher.find(program).map(drop))?;
        let workplace = self.site.prepare(&wanted, session)?;
        // Codex leaves an empty `.git` in each folder that it may write, which in `/tmp` would mislead every program there.
        // A sandbox matches real paths, and on macOS the temporary folder is behind a link.
        let make = |_| tempfile::TempDir::with_prefix_in("fairway-", std::env::temp_dir().canonicalize()?);
        let scratch = start.agent.map(make).transpose();
        let scratch = scratch.map_err(|error| format!("it has no temporary folder: {error}"))?;
        let mut access = self.surroundings.access(&start, wanted.duty, &workplace, &approved_paths);
        access.writable.extend(scratch.iter().map(|folder| folder.path().into()));
        let launch = Launch {
            launcher: &self.launcher,
            start: &start,
            surroundings: &self.surroundings,
            access,
            folder: &workplace.folder,
            top: &workplace.top,
            thread: thread.as_deref(),
        };
        let mut command = launch.command().map_err(|outcome| outcome.detail().to_owned())?;
        command.envs(self.project_variables.iter().cloned()).env("PWD", &workplace.folder).env("PATH", self.path());
        command.env("FAIRWAY_ROLE", role.as_str()).env("FAIRWAY_SESSION_ID", session.as_str());
        command.env("FAIRWAY_TASK_ID", wanted.task.as_str()).envs(scratch.iter().map(|it| ("TMPDIR", it.path())));

        let (command, mut environment) = (command.as_std(), std::env::vars_os().collect::<BTreeMap<_, _>>());
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => environment.insert(name.into(), value.into()),
                None => environment.remove(name),
            };
        }
        let interface = match start.agent {
            Some(Agent::Claude | Agent::Codex) => Interface::Tools,
            Some(Agent::Gemini) => interface_of(start.agent, [&*workplace.folder]),
            None => Interface::Shell,
        };
        Ok(Orders {
            program: command.get_program().into(),
            arguments: command.get_args().map(Into::into).collect(),
            environment: environment.into_iter().collect(),
            prompt: if interface == Interface::Tools { with_tools } else { with_a_shell },
            log: self.site.logs.join(format!("{session}.log")),
            narrator: start.tmux.then(|| self.watcher.clone()),
            folder: workplace.folder,
            _scratch: scratch,
        })
    }

    /// The watcher's own, and then the folder that it is in, where `fairway` is too. Hooks run by it, outside the sandbox.
    fn path(&self) -> OsString {
        let mut path = self.launcher.search_path();
        path.extend(self.watcher.parent().iter().flat_map(|folder| [":".as_ref(), folder.as_os_str()]));
        mend_path(&path)
    }
}
