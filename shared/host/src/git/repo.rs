//! Finds the project's repo and its trunk.

use std::path::{Path, PathBuf};

use fairway_git::{Checkout, Repo};
use fairway_model::Layout;
use fairway_model::git::{Doubt, Outset, PATHS_KEPT};
use fairway_model::{Error, Result, text};

use super::surveys::Surveys;

/// The refs as they stood when it was opened, and each checkout's files as they stood when first asked about.
pub struct ProjectRepo {
    pub(super) project: Layout,
    pub(super) git: Repo,
    /// The checkout that has the config.
    pub(super) home: Option<Checkout>,
    pub(super) surveys: Surveys,
}

/// `None` outside git.
pub type Opened = Option<fairway_git::Result<ProjectRepo>>;

/// Why a look came to nothing.
pub(super) enum Trouble {
    Doubt(Doubt),
    Error(Error),
}

pub(super) type Looked<T> = std::result::Result<T, Trouble>;

impl From<fairway_git::Error> for Trouble {
    fn from(error: fairway_git::Error) -> Self {
        use fairway_git::Error as Git;
        Self::Doubt(match error {
            Git::Shallow => Doubt::Shallow,
            Git::Absent(commit) => Doubt::NotFetched { commit },
            Git::NoTrunk(None) => Doubt::NoTrunk,
            Git::NoTrunk(Some(_)) | Git::NotInstalled | Git::Unrelated | Git::Failed(_) => {
                Doubt::Failed { reason: text::excerpt(&error.to_string(), 300) }
            }
        })
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// The project's folder in the checkout that has the config.
fn home_of(project: &Layout) -> PathBuf {
    let folder = project.config_path.parent().filter(|folder| folder.ends_with(".fairway")).and_then(Path::parent);
    folder.unwrap_or(&project.root).into()
}

/// The checkout around the caller that has the project: a worktree of its repo, or another clone. A submodule is
/// passed over. With none, the checkout that has the config.
fn checkout_of(project: &Layout) -> Option<Checkout> {
    let (home, here) = (
        Checkout::around(&project.root).or_else(|| Checkout::around(&home_of(project))),
        Checkout::around(&project.cwd),
    );
    let config = home.as_ref().and_then(|home| project.config_path.strip_prefix(&home.top).ok());
    let has_project = |here: &Checkout| {
        home.as_ref().is_none_or(|home| home.common == here.common)
            || config.is_some_and(|it| here.top.join(it).is_file())
    };
    std::iter::successors(here, |inner| Checkout::around(inner.top.parent()?)).find(has_project).or(home.clone())
}

/// Differs once a branch has moved. It starts no program. `None` outside git.
pub fn refs_stamp(project: impl Into<Layout>) -> Option<u64> {
    checkout_of(&project.into()).map(|checkout| checkout.refs_stamp())
}

/// For a new project's config: the branch that `folder` is on, if nothing else would show that it is the trunk.
pub fn trunk_to_name(folder: &Path) -> Option<String> {
    let checkout = Checkout::around(folder)?;
    let (current, repo) = (checkout.branch()?, Repo::open(checkout, None).ok()?);
    let found = repo.trunk_name().is_some_and(|trunk| trunk != current) || repo.remote_default().is_some();
    (!found && !["main", "master"].contains(&current.as_str())).then_some(current)
}

impl ProjectRepo {
    pub fn open(project: impl Into<Layout>) -> Opened {
        let project = project.into();
        Self::with_trunk(&project, project.config.fairway.main_branch.as_deref())
    }

    pub(super) fn with_trunk(project: &Layout, trunk: Option<&str>) -> Opened {
        let opened = Repo::open(checkout_of(project)?, trunk);
        Some(opened.map(|git| Self::over(project, git)))
    }

    fn over(project: &Layout, git: Repo) -> Self {
        Self { project: project.clone(), git, home: Checkout::around(&home_of(project)), surveys: Surveys::default() }
    }

    /// The repo as a command that was run has left it. What `self` saw of the files no longer holds, and is forgotten.
    pub fn after_a_run(&self) -> fairway_git::Result<Self> {
        self.surveys.forget();
        Ok(Self::over(&self.project, self.git.reopened()?))
    }

    /// The trunk's name, or why there is none. `None` before the first commit.
    pub fn trunk(&self) -> Option<fairway_git::Result<&str>> {
        self.git.has_commits().then(|| self.git.trunk().map(|trunk| trunk.name.as_str()))
    }

    /// The branch that the caller is on, unless it is the trunk.
    pub fn working_branch(&self) -> Option<&str> {
        self.git.current_branch().filter(|&branch| Some(branch) != self.git.trunk_name())
    }

    /// The commits of the trunk and of `branch`. While they stay the same, so does where that branch stands.
    pub fn tips(&self, branch: Option<&str>) -> Vec<String> {
        let trunk = self.git.trunk().map(|trunk| trunk.commits()).unwrap_or_default().into_iter().map(Into::into);
        let goals = self.git.trunk().map(|trunk| self.goals(trunk)).unwrap_or_default();
        trunk
            .chain(goals.iter().map(|(_, commit)| commit.clone()))
            .chain(branch.and_then(|branch| self.git.tip_of(branch).ok()?))
            .collect()
    }

    pub fn outset(&self) -> Option<Outset> {
        let (checkout, head) = (&self.git.checkout, self.git.resolve("HEAD").ok()?);
        let (trunk, commit) = match self.git.has_commits() {
            true => self.git.trunk().ok().map(|trunk| (trunk.name.clone(), Some(trunk.commits()[0].to_owned())))?,
            false => (checkout.branch()?, None),
        };
        let on_trunk = checkout.has_files() && (commit.is_none() || self.git.current_branch() == Some(&trunk));
        let files = on_trunk.then(|| self.surveys.of(&checkout.top, head.as_deref()).ok()).flatten();
        let untracked = files.into_iter().flatten().filter(|file| file.untracked && !is_ours(&file.path));
        Some(Outset {
            head: head.filter(|head| !on_trunk && Some(head) != commit.as_ref()),
            trunk,
            commit,
            untracked_paths: untracked.map(|file| file.path).take(PATHS_KEPT).collect(),
        })
    }

    pub fn has(&self, commit: &str) -> bool {
        self.git.has(commit) == Ok(true)
    }

    pub fn head_at(&self, top: &Path) -> Option<String> {
        self.git.head_at(top).ok()?
    }

    pub fn must_resolve(&self, revision: &str) -> Result<String> {
        let missing = || Error::not_found(format!("git knows no commit or branch \"{}\"", text::excerpt(revision, 80)));
        let found = self
            .git
            .resolve(revision)
            .and_then(|local| local.map_or_else(|| self.git.tip_of(revision), |it| Ok(Some(it))));
        found.map_err(|error| Error::refused(error.to_string()))?.ok_or_else(missing)
    }

    /// A path of the project, from the top of the repo.
    pub(super) fn path_in_repo(&self, path: &Path) -> Option<String> {
        let whole: PathBuf = path.canonicalize().ok()?;
        Some(whole.strip_prefix(&self.home.as_ref()?.top).ok()?.to_str()?.to_owned()).filter(|path| !path.is_empty())
    }

    pub(super) fn folder(&self) -> Option<String> {
        self.path_in_repo(&home_of(&self.project))
    }
}

pub(super) fn is_ours(path: &str) -> bool {
    path.split('/').any(|step| step == ".fairway")
}
