//! One entry of a reflog.

#[derive(Debug, Clone)]
pub(crate) struct Move {
    pub to: String,
    pub message: String,
}

impl Move {
    pub fn is_fast_forward(&self) -> bool {
        self.message.to_ascii_lowercase().contains(": fast-forward") && !self.message.starts_with("commit")
    }

    pub fn is_cherry_pick(&self) -> bool {
        ["cherry-pick", "commit (cherry-pick)"].iter().any(|verb| self.message.starts_with(verb))
    }

    /// The ref only went to a commit that was made elsewhere.
    pub fn follows(&self) -> bool {
        let rebased_nothing = self.message.contains("(finish)") && self.message.ends_with(&self.to);
        let jumped = ["branch:", "Branch:", "reset:", "clone:"].iter().any(|verb| self.message.starts_with(verb));
        self.message.is_empty() || jumped || rebased_nothing || self.is_fast_forward()
    }

    /// The ref may have left commits behind.
    pub fn rewrites(&self) -> bool {
        self.message.contains("(finish)") || ["reset:", "branch: Reset"].iter().any(|it| self.message.starts_with(it))
    }

    /// What `git merge` was given.
    pub fn merged(&self) -> Option<&str> {
        Some(self.message.strip_prefix("merge ")?.split_once(": ")?.0)
    }

    /// One branch's commits came in this move. A pull or a fetch can bring those of many.
    pub fn brought_one_branch(&self, trunk: &str) -> bool {
        let is_other = |name: &str| !names(name, trunk) && !name.contains("@{") && name != "FETCH_HEAD";
        self.message == "update by push" || self.merged().is_some_and(is_other)
    }
}

/// Whether `typed` is the branch, here or on a remote.
pub(crate) fn names(typed: &str, branch: &str) -> bool {
    typed.strip_suffix(branch).is_some_and(|remote| remote.is_empty() || remote.ends_with('/'))
}
