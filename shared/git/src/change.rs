//! Content, and when two contents are the same.

use std::fs;
use std::rc::Rc;

use sha2::{Digest, Sha256};

use crate::parts::EMPTY_TREES;
use crate::{Change, Diff, Error, Repo, Result};

/// How many of a branch's own commits are looked at one by one.
pub(crate) const OWN_COMMITS: usize = 50;

impl Repo {
    /// Reads no file's content, so a large file costs what a small one does.
    pub fn diff(&self, change: &Change) -> Result<Rc<Diff>> {
        if change.base == change.tip {
            return Ok(Rc::default());
        }
        if let Some(known) = self.diffs.borrow().get(change) {
            return Ok(known.clone());
        }
        let (mut digest, mut diff, mut header) = (Sha256::new(), Diff::default(), None::<String>);
        let raw = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--end-of-options"];
        let listed = self.objects()?.args(raw).args([&change.base, &change.tip, "--"]).stream(0, |piece| {
            digest.update(&piece);
            digest.update([0]);
            let text = String::from_utf8_lossy(&piece).into_owned();
            let Some(about) = header.take() else {
                header = Some(text);
                return;
            };
            if let [_, _, before, after, "M"] = about.split(' ').collect::<Vec<_>>()[..] {
                diff.edits.insert(piece, [before.into(), after.into()]);
            }
            diff.paths.push(text);
        });
        if listed != Ok(true) {
            self.trees_of([&change.base, &change.tip])?;
            return Err(listed.err().unwrap_or(Error::Failed("it could not compare two trees".into())));
        }
        diff.fingerprint = (!diff.paths.is_empty()).then(|| hex::encode(&digest.finalize()[..20]));
        let diff = Rc::new(diff);
        self.diffs.borrow_mut().insert(change.clone(), diff.clone());
        Ok(diff)
    }

    pub fn is_empty(&self, change: &Change) -> Result<bool> {
        Ok(self.diff(change)?.fingerprint.is_none())
    }

    /// Whether it does more than add files.
    pub fn alters_files(&self, change: &Change) -> Result<bool> {
        let altered =
            ["diff-tree", "-r", "--no-renames", "--diff-filter=a", "--ignore-submodules=none", "--end-of-options"];
        Ok(change.base != change.tip
            && self.objects()?.args(altered).args([&change.base, &change.tip]).line()?.is_some())
    }

    /// Whether `later` is what git makes of `earlier` when it moves that to `later`'s base, with no conflict. That is
    /// so after a clean rebase, a squash, and merging the trunk in. Content that this clone lacks is the same as nothing.
    pub fn same(&self, earlier: &Change, later: &Change) -> Result<bool> {
        let compare = || {
            if self.diff(earlier)?.fingerprint == self.diff(later)?.fingerprint {
                return Ok(true);
            }
            if earlier.base == later.base || self.is_empty(earlier)? {
                return Ok(false);
            }
            if earlier.tip == later.tip && self.is_ancestor(&earlier.base, &later.base)? {
                return Ok(true);
            }
            if self.diff(earlier)?.contradicts(&*self.diff(later)?) {
                return Ok(false);
            }
            let [_, _, _, wanted] = self.trees_of([&earlier.base, &earlier.tip, &later.base, &later.tip])?;
            Ok(self.moved(earlier, &later.base)? == Some(wanted))
        };
        match compare() {
            Err(Error::Absent(_)) => Ok(false),
            answer => answer,
        }
    }

    /// Whether `whole` is `parts`, one after another, and nothing else.
    pub fn is_sum_of(&self, whole: &Change, parts: &[Change]) -> Result<bool> {
        let [mut tree, wanted] = self.trees_of([&whole.base, &whole.tip])?;
        for part in parts {
            let Some(next) = self.replay(part, &tree)? else { return Ok(false) };
            tree = next;
        }
        Ok(tree == wanted)
    }

    /// Whether `commit` has all of `change` already.
    pub fn holds(&self, commit: &str, change: &Change) -> Result<bool> {
        let [wanted, _, _] = self.trees_of([commit, &change.tip, &change.base])?;
        Ok(self.moved(change, commit)? == Some(wanted))
    }

    /// The tree that results from moving `change` onto `onto`. As in a rebase, first commits that are there already
    /// are left out, since they would conflict with later ones that rewrite their lines.
    fn moved(&self, change: &Change, onto: &str) -> Result<Option<String>> {
        if let Some(tree) = self.replay(change, onto)? {
            return Ok(Some(tree));
        }
        let [unchanged] = self.trees_of([onto])?;
        for commit in self.own_commits(change)?.iter().skip(1).map(|own| &own.tip) {
            if self.is_ancestor(commit, onto)?
                || self.replay(&Change::new(&change.base, commit), onto)?.as_ref() == Some(&unchanged)
            {
                return self.replay(&Change::new(commit, &change.tip), onto);
            }
        }
        Ok(None)
    }

    /// Newest first, each from its first parent. A bare tree has none.
    pub(crate) fn own_commits(&self, change: &Change) -> Result<Vec<Change>> {
        let (count, range) = (format!("--max-count={OWN_COMMITS}"), [&change.tip, "--not", &change.base, "--"]);
        let lines = self.objects()?.args(["rev-list", "--first-parent", "--parents", &count]).args(range).lines()?;
        let own = |line: &String| {
            let mut ids = line.split(' ');
            ids.next().zip(ids.next()).map(|(commit, parent)| Change::new(parent, commit))
        };
        Ok(lines.iter().filter_map(own).collect())
    }

    /// A three-way merge from `change.base`. `None` on a conflict.
    pub(crate) fn replay(&self, change: &Change, onto: &str) -> Result<Option<String>> {
        Ok(self.replay_with_markers(change, onto)?.and_then(|(tree, is_clean)| is_clean.then_some(tree)))
    }

    /// The merged tree, and whether it is free of conflicts. Before 2.40 git takes no base, so two commits are made
    /// that have it.
    pub(crate) fn replay_with_markers(&self, change: &Change, onto: &str) -> Result<Option<(String, bool)>> {
        let [base, ours, theirs] = self.trees_of([&change.base, onto, &change.tip])?;
        if base == ours || ours == theirs {
            return Ok(Some((theirs, true)));
        }
        if EMPTY_TREES.contains(&change.base.as_str()) {
            return Ok(None);
        }
        let scratch = self.scratch()?;
        let sides = [("ours", ours), ("theirs", theirs)].map(|(side, tree)| (scratch.path(side), tree));
        for (file, tree) in &sides {
            let nobody = "- <-> 0 +0000";
            fs::write(file, format!("tree {tree}\nparent {}\nauthor {nobody}\ncommitter {nobody}\n\n", change.base))?;
        }
        let write = scratch.git().args(["hash-object", "-w", "-t", "commit", "--no-filters"]);
        match &write.args(sides.map(|(file, _)| file)).lines()?[..] {
            [ours, theirs] => self.merge(ours, theirs),
            _ => Err(Error::Failed("it could not write to its scratch folder".into())),
        }
    }

    /// `None` on a conflict.
    pub(crate) fn merged_tree(&self, ours: &str, theirs: &str) -> Result<Option<String>> {
        Ok(self.merge(ours, theirs)?.and_then(|(tree, is_clean)| is_clean.then_some(tree)))
    }

    fn merge(&self, ours: &str, theirs: &str) -> Result<Option<(String, bool)>> {
        let (git, mut tree) =
            (self.objects()?.args(["merge-tree", "--write-tree", "--no-messages", ours, theirs]), None);
        let is_clean =
            git.stream(b'\n', |line| _ = tree.get_or_insert_with(|| String::from_utf8_lossy(&line).into()))?;
        Ok(tree.map(|tree| (tree, is_clean)))
    }

    pub(crate) fn trees_of<const N: usize>(&self, ids: [&str; N]) -> Result<[String; N]> {
        let is_new = |id: &&str| !self.trees.borrow().contains_key(*id);
        let is_id = |id: &&str| id.len() >= 40 && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        let new: Vec<_> = ids.into_iter().filter(is_new).filter(is_id).collect();
        if !new.is_empty() {
            let asked: String = new.iter().map(|id| format!("{id}^{{tree}}\n")).collect();
            let git = self.objects()?.args(["cat-file", "--batch-check=%(objectname)"]).input(asked.as_bytes())?;
            let found = new.iter().zip(git.lines()?).filter(|(_, tree)| !tree.contains(' '));
            self.trees.borrow_mut().extend(found.map(|(&id, tree)| (id.to_owned(), tree)));
        }
        match ids.into_iter().find(is_new) {
            Some(absent) => Err(Error::Absent(absent.into())),
            None => Ok(ids.map(|id| self.trees.borrow()[id].clone())),
        }
    }
}
