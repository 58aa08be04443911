//! Which branch is the trunk, and how far it has got.

use crate::{Change, Error, Repo, Result, Trunk};

const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

impl Trunk {
    /// The remote that it is fetched from, and its name there.
    pub fn upstream(&self) -> Option<(&str, &str)> {
        self.refs.iter().find_map(|name| name.strip_prefix("refs/remotes/")?.split_once('/'))
    }
}

impl Repo {
    pub fn trunk_name(&self) -> Option<&str> {
        let given = self.named_trunk.as_deref().map(|name| match name.split_once('/') {
            Some((_, branch)) if !self.knows_branch(name) && self.fetched.contains_key(name) => branch,
            _ => name,
        });
        given.or_else(|| self.usual_trunk_name())
    }

    /// The trunk if none is named: the remote's default, else a usual name, else the only branch.
    pub fn usual_trunk_name(&self) -> Option<&str> {
        let only = || self.branches.keys().next().filter(|_| self.branches.len() == 1 && self.fetched.is_empty());
        self.remote_default()
            .or_else(|| USUAL_NAMES.into_iter().find(|name| self.knows_branch(name)))
            .or_else(|| only().map(String::as_str))
    }

    fn knows_branch(&self, name: &str) -> bool {
        self.branches.contains_key(name) || !self.fetched_as(name).is_empty()
    }

    pub fn remote_default(&self) -> Option<&str> {
        self.defaults.get("origin").or_else(|| self.defaults.values().next()).map(String::as_str)
    }

    pub fn trunk(&self) -> Result<&Trunk> {
        self.trunk.get_or_init(|| self.find_trunk()).as_ref().map_err(Clone::clone)
    }

    fn find_trunk(&self) -> Result<Trunk> {
        let name = self.trunk_name().ok_or(Error::NoTrunk(None))?;
        let local = self.branches.get(name);
        let tracked = local.and_then(|branch| self.fetched.get_key_value(branch.upstream.as_ref()?));
        let upstream = tracked.or_else(|| self.fetched_as(name).into_iter().next());
        let refs = (local.map(|_| format!("refs/heads/{name}")).into_iter())
            .chain(upstream.map(|(name, _)| format!("refs/remotes/{name}")))
            .collect();
        let local = local.map(|branch| (name.to_owned(), branch.tip.clone()));
        let fetched = upstream.map(|(name, tip)| (name.clone(), tip.clone()));
        let tips = match (local, fetched.clone()) {
            (None, None) => return Err(Error::NoTrunk(Some(name.into()))),
            (Some(only), None) | (None, Some(only)) => vec![only],
            (Some(local), Some(upstream)) => match self.merge_base(&local.1, &[&upstream.1])? {
                Some(shared) if shared == upstream.1 => vec![local],
                Some(shared) if shared == local.1 => vec![upstream],
                _ => vec![upstream, local],
            },
        };
        Ok(Trunk { name: name.into(), tips, fetched, refs })
    }

    /// What `commit` has that the trunk lacks. For a commit of the trunk that is nothing.
    pub fn change_of(&self, commit: &str) -> Result<Change> {
        self.change_from(&self.trunk()?.commits(), commit)
    }

    pub fn change_from(&self, bases: &[&str], commit: &str) -> Result<Change> {
        match self.merge_base(commit, bases)? {
            Some(base) => Ok(Change { base, tip: commit.into() }),
            None if self.is_shallow() => Err(Error::Shallow),
            None => Err(Error::Unrelated),
        }
    }

    pub(crate) fn is_shallow(&self) -> bool {
        self.checkout.common.join("shallow").exists()
    }

    /// Whether git cannot merge the two commits by itself.
    pub fn conflict(&self, ours: &str, theirs: &str) -> Result<bool> {
        Ok(self.merged_tree(ours, theirs)?.is_none())
    }
}
