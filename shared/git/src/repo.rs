//! A repo's refs as they stood when it was opened, and simple questions about its commits.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::checkout::branch_in;
use crate::moves::Move;
use crate::parts::EMPTY_TREES;
use crate::program::Git;
use crate::scratch::Scratch;
use crate::{Change, Checkout, Diff, Error, Result, Trunk};

#[derive(Debug, Clone)]
pub struct Branch {
    pub tip: String,
    /// The worktree that has it checked out.
    pub worktree: Option<PathBuf>,
    /// As `origin/main`.
    pub(crate) upstream: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Worktree {
    pub top: PathBuf,
    pub head: String,
    pub branch: Option<String>,
    /// In seconds since 1970.
    pub added_at: i64,
}

pub struct Repo {
    pub checkout: Checkout,
    pub(crate) branches: BTreeMap<String, Branch>,
    /// The tips of fetched branches, by names such as `origin/main`.
    pub(crate) fetched: BTreeMap<String, String>,
    /// Each remote's default branch.
    pub(crate) defaults: BTreeMap<String, String>,
    current: Option<String>,
    pub(crate) named_trunk: Option<String>,
    pub(crate) trunk: OnceCell<Result<Trunk>>,
    pub(crate) trunk_moves: OnceCell<Result<Vec<Vec<Move>>>>,
    commit_times: OnceCell<Result<HashMap<String, i64>>>,
    pub(crate) diffs: RefCell<HashMap<Change, Rc<Diff>>>,
    pub(crate) trees: RefCell<HashMap<String, String>>,
    merge_bases: RefCell<HashMap<Vec<String>, Option<String>>>,
    scratch: OnceCell<Result<Scratch>>,
}

impl Repo {
    /// `trunk` is the trunk's name, if the caller knows it.
    pub fn open(checkout: Checkout, trunk: Option<&str>) -> Result<Self> {
        let format = "--format=%(HEAD)%00%(refname)%00%(objectname)%00%(worktreepath)%00%(upstream)%00%(symref)";
        let listing = Git::at(&checkout.top).args(["for-each-ref", format, "refs/heads", "refs/remotes"]).lines()?;
        let (mut branches, mut fetched, mut defaults, mut current) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new(), None);
        let remote_name = |full: &str| full.strip_prefix("refs/remotes/").map(str::to_owned);
        for line in &listing {
            let [head, name, tip, worktree, upstream, target] = line.split('\0').collect::<Vec<_>>()[..] else {
                continue;
            };
            if let Some(name) = name.strip_prefix("refs/heads/") {
                current = (head == "*").then(|| name.to_owned()).or(current);
                let worktree = Some(Path::new(worktree)).filter(|top| top.is_absolute()).and_then(Checkout::at);
                let worktree = worktree.filter(Checkout::has_files).map(|checkout| checkout.top);
                branches.insert(name.to_owned(), Branch { tip: tip.into(), worktree, upstream: remote_name(upstream) });
            } else if let Some(name) = remote_name(name) {
                match name.strip_suffix("HEAD").zip(remote_name(target)) {
                    Some((remote, target)) => defaults.extend(
                        target.strip_prefix(remote).map(|branch| (remote.trim_end_matches('/').into(), branch.into())),
                    ),
                    None => drop(fetched.insert(name, tip.into())),
                }
            }
        }
        // A bare clone keeps its remote's default as its own `HEAD`.
        if defaults.is_empty() && checkout.says_bare() {
            let head = branch_in(&checkout.common).filter(|name| branches.contains_key(name));
            defaults.extend(head.map(|name| ("origin".into(), name)));
        }
        Ok(Self {
            checkout,
            branches,
            fetched,
            defaults,
            current,
            named_trunk: trunk.map(Into::into),
            trunk: OnceCell::new(),
            trunk_moves: OnceCell::new(),
            commit_times: OnceCell::new(),
            diffs: RefCell::default(),
            trees: RefCell::default(),
            merge_bases: RefCell::default(),
            scratch: OnceCell::new(),
        })
    }

    /// With the refs as they stand now, and the answers that depend only on commits.
    pub fn reopened(&self) -> Result<Self> {
        let repo = Self::open(self.checkout.clone(), self.named_trunk.as_deref())?;
        let merge_bases = self.merge_bases.clone();
        // More history may have been fetched.
        merge_bases.borrow_mut().retain(|_, base| base.is_some());
        Ok(Self { diffs: self.diffs.clone(), merge_bases, ..repo })
    }

    pub fn has_commits(&self) -> bool {
        self.any_commit().is_some()
    }

    pub(crate) fn any_commit(&self) -> Option<&str> {
        self.branches.values().map(|branch| &branch.tip).chain(self.fetched.values()).next().map(String::as_str)
    }

    pub fn branch(&self, name: &str) -> Option<&Branch> {
        self.branches.get(name)
    }

    pub fn branches(&self) -> impl Iterator<Item = (&str, &Branch)> {
        self.branches.iter().map(|(name, branch)| (name.as_str(), branch))
    }

    /// In seconds since 1970. Few commands need it, and listing it with the refs would read every branch's commit.
    pub fn committed_at(&self, branch: &Branch) -> Result<i64> {
        let read = || {
            let tips: String = self.branches.values().flat_map(|branch| [&branch.tip, "\n"]).collect();
            let log = self.objects()?.args(["log", "--no-walk", "--format=%H %ct", "--stdin"]);
            let timed = |line: &String| line.split_once(' ').and_then(|(id, at)| Some((id.into(), at.parse().ok()?)));
            Ok(log.input(tips.as_bytes())?.lines()?.iter().filter_map(timed).collect())
        };
        let times = self.commit_times.get_or_init(read).as_ref().map_err(Clone::clone)?;
        Ok(times.get(&branch.tip).copied().unwrap_or_default())
    }

    /// The branch of the checkout that the repo was opened in.
    pub fn current_branch(&self) -> Option<&str> {
        self.current.as_deref()
    }

    /// What each remote has under this branch name, with `origin` first.
    pub(crate) fn fetched_as(&self, branch: &str) -> Vec<(&String, &String)> {
        let has_it = |name: &str| name.split_once('/').is_some_and(|(_, rest)| rest == branch);
        let mut found: Vec<_> = self.fetched.iter().filter(|(name, _)| has_it(name)).collect();
        found.sort_by_key(|(name, _)| !name.starts_with("origin/"));
        found
    }

    /// For refs and settings only.
    pub(crate) fn real(&self) -> Git {
        Git::at(&self.checkout.top)
    }

    pub(crate) fn scratch(&self) -> Result<&Scratch> {
        self.scratch.get_or_init(|| Scratch::over(&self.checkout, self.any_commit())).as_ref().map_err(Clone::clone)
    }

    pub(crate) fn objects(&self) -> Result<Git> {
        Ok(self.scratch()?.git())
    }

    /// The commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        let name = self.current.as_deref().filter(|_| revision == "HEAD").unwrap_or(revision);
        if let Some(branch) = self.branches.get(name) {
            return Ok(Some(branch.tip.clone()));
        }
        let commit = format!("{revision}^{{commit}}");
        self.real().args(["rev-parse", "--quiet", "--verify", "--end-of-options", &commit]).line()
    }

    /// The commit that is checked out at `top`.
    pub fn head_at(&self, top: &Path) -> Result<Option<String>> {
        match self.branches.values().find(|branch| branch.worktree.as_deref() == Some(top)) {
            Some(branch) => Ok(Some(branch.tip.clone())),
            None => Git::at(top).args(["rev-parse", "--quiet", "--verify", "HEAD"]).line(),
        }
    }

    /// Whether this clone has the commit or tree.
    pub fn has(&self, id: &str) -> Result<bool> {
        match self.trees_of([id]) {
            Err(Error::Absent(_)) => Ok(false),
            found => found.map(|_| true),
        }
    }

    /// The newest commit that `commit` shares with any of `others`.
    pub fn merge_base(&self, commit: &str, others: &[&str]) -> Result<Option<String>> {
        if others.contains(&commit) {
            return Ok(Some(commit.into()));
        }
        let commits: Vec<String> = [commit].iter().chain(others).map(|&id| id.into()).collect();
        if let Some(known) = self.merge_bases.borrow().get(&commits) {
            return Ok(known.clone());
        }
        let base = match self.objects()?.args(["merge-base", "--end-of-options"]).args(&commits).line() {
            Err(error) => return commits.iter().try_for_each(|id| self.trees_of([id]).map(drop)).and(Err(error)),
            Ok(base) => base,
        };
        self.merge_bases.borrow_mut().insert(commits, base.clone());
        Ok(base)
    }

    /// A commit that this clone lacks is the ancestor of nothing in it.
    pub fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool> {
        if EMPTY_TREES.contains(&earlier) || EMPTY_TREES.contains(&later) {
            return Ok(false);
        }
        // An ancestor is the only merge base of the two, whichever was named first.
        if let Some(base) = self.merge_bases.borrow().get(&[later.to_owned(), earlier.to_owned()][..]) {
            return Ok(base.as_deref() == Some(earlier));
        }
        match self.merge_base(earlier, &[later]) {
            Err(Error::Absent(_)) => Ok(false),
            base => Ok(base?.as_deref() == Some(earlier)),
        }
    }

    pub fn is_on_a_branch(&self, commit: &str) -> Result<bool> {
        let tips: Vec<_> =
            self.branches.values().map(|branch| &*branch.tip).chain(self.fetched.values().map(|tip| &**tip)).collect();
        Ok(self.merge_base(commit, &tips)?.as_deref() == Some(commit))
    }

    pub(crate) fn parents(&self, commit: &str) -> Result<Vec<String>> {
        self.objects()?.args(["rev-parse", &format!("{commit}^@")]).lines()
    }

    /// The text of a file in a commit. `path` starts at the top of the repo.
    pub fn file_at(&self, commit: &str, path: &str) -> Result<Option<String>> {
        let name = format!("{commit}:{path}");
        let Some(blob) = self.objects()?.args(["rev-parse", "--quiet", "--verify", &name]).line()? else {
            return Ok(None);
        };
        Ok(Some(self.objects()?.args(["cat-file", "blob", &blob]).lines()?.join("\n")))
    }

    /// Those that are still on disk and have a commit.
    pub fn worktrees(&self) -> Result<Vec<Worktree>> {
        let fields = self.real().args(["worktree", "list", "--porcelain", "-z"]).pieces(0)?.unwrap_or_default();
        let worktree = |entry: &[String]| {
            let field = |name| entry.iter().find_map(|line| line.strip_prefix(name));
            let top = Checkout::at(Path::new(field("worktree ")?))?.top;
            let pointer = top.join(".git").metadata().ok().filter(|it| it.is_file());
            Some(Worktree {
                added_at: pointer.map_or(0, |it| it.mtime()),
                top,
                head: field("HEAD ").filter(|head| head.bytes().any(|digit| digit != b'0'))?.into(),
                branch: field("branch refs/heads/").map(Into::into),
            })
        };
        Ok(fields.split(String::is_empty).filter_map(worktree).collect())
    }
}
