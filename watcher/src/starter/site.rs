//! This host's worktrees and logs of started agents. They are private, and outside the repo, where no sandbox reaches.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use fairway_host::{ProjectRepo, Workplace, state_folder};
use fairway_model::sessions::Duty;
use fairway_model::{Layout, SessionId, TaskId, text};
use fairway_store::Project;

const KEEP_LOGS_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Site {
    project: Layout,
    worktrees: PathBuf,
    /// What git ignored in the worktrees of finished tasks, such as reports and local data.
    leftovers: PathBuf,
    pub logs: PathBuf,
    /// Git fails if it meets a worktree that is half made.
    one_at_a_time: Mutex<()>,
}

/// What an agent's folder is to hold.
pub struct Wanted {
    pub task: TaskId,
    pub duty: Duty,
    /// The branch that the task's work is on, for its author.
    pub branch: Option<String>,
    /// What to read, for anyone else.
    pub commit: Option<String>,
}

/// An author's folder passes from one agent to the next. Anyone else has one for a single turn.
pub fn folder_name(task: &TaskId, duty: Duty, session: &SessionId) -> String {
    match duty {
        Duty::Author => task.to_string(),
        Duty::Reviewer | Duty::Listener => format!("{task}+{}", session.as_str().replace(':', "-")),
    }
}

impl Site {
    pub fn of(project: &Project) -> io::Result<Self> {
        let name = project.root.file_name().unwrap_or_default().to_string_lossy();
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        // A project that is made anew at the same path must not inherit the old one's worktrees.
        let key = text::digest(format!("{} {}", project.root.display(), project.root.metadata()?.ino()));
        let folder = |kind: &str| state_folder(&format!("{kind}/{name}-{}", &key[..8]))?.canonicalize();
        Ok(Self {
            project: project.into(),
            worktrees: folder("worktrees")?,
            leftovers: folder("leftovers")?,
            logs: folder("starts")?,
            one_at_a_time: Mutex::default(),
        })
    }

    pub fn worktrees(&self) -> &Path {
        &self.worktrees
    }

    pub fn prepare(&self, wanted: &Wanted, session: &SessionId) -> Result<Workplace, String> {
        let _turn = self.one_at_a_time.lock();
        let Some(repo) = ProjectRepo::open(self.project.clone()) else {
            return Ok(Workplace {
                top: self.project.root.clone(),
                folder: self.project.root.clone(),
                git_folder: None,
            });
        };
        let name = folder_name(&wanted.task, wanted.duty, session);
        let top = self.worktrees.join(&name);
        if top.exists() && !self.folders().contains(&name) {
            return Err(format!("this disk ignores letter case, and {} is another task's worktree", top.display()));
        }
        let made = repo.and_then(|repo| match wanted.duty {
            Duty::Author => repo.workplace_of_author(&top, &wanted.task, wanted.branch.as_deref()),
            Duty::Reviewer | Duty::Listener => repo.workplace_to_read(&top, wanted.commit.as_deref()),
        });
        made.map_err(|error| format!("it has no worktree: {error}"))
    }

    pub fn folders(&self) -> BTreeSet<String> {
        fs::read_dir(&self.worktrees)
            .into_iter()
            .flatten()
            .flatten()
            .flat_map(|it| it.file_name().into_string())
            .collect()
    }

    /// A task that is reopened leaves files twice.
    fn unused_shelf(&self, task: &str) -> PathBuf {
        let names = [task.to_owned()].into_iter().chain((2..).map(|number| format!("{task}+{number}")));
        names.map(|name| self.leftovers.join(name)).find(|shelf| !shelf.exists()).expect("the names never run out")
    }

    /// Removes those of these worktrees that hold nothing of their own.
    pub fn clear(&self, names: impl IntoIterator<Item = String>) {
        for name in names {
            // Only an author's. Anyone else is told that what it changes goes nowhere.
            let (top, shelf) = (self.worktrees.join(&name), (!name.contains('+')).then(|| self.unused_shelf(&name)));
            let _turn = self.one_at_a_time.lock();
            let Some(Ok(repo)) = ProjectRepo::open(self.project.clone()) else { return };
            if repo.clear_workplace(&top, shelf.as_deref()) != Ok(true) && top.exists() {
                tracing::info!("{} is kept, because it may hold work that is nowhere else", top.display());
            }
        }
        for log in fs::read_dir(&self.logs).into_iter().flatten().flatten() {
            let age = log.metadata().and_then(|about| about.modified()).ok().and_then(|time| time.elapsed().ok());
            if age > Some(KEEP_LOGS_FOR) {
                // Another watcher may be tidying up too.
                let _ = fs::remove_file(log.path());
            }
        }
    }
}
