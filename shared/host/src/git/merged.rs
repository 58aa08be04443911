//! What a task's pull request adds to that which this clone can see.

use fairway_git::{Standing, Work};
use fairway_model::forge::ForgeCommit;
use fairway_model::git::Doubt;
use fairway_state::Task;

use super::ProjectRepo;
use super::repo::{Looked, Trouble};

impl ProjectRepo {
    pub(super) fn forge_commit(&self, task: &Task) -> Option<ForgeCommit> {
        let commit = task.pull_request()?.fact.newest_commit();
        Some(ForgeCommit { commit: commit.into(), fetched: self.has(commit) })
    }

    /// Takes the forge's word for a merge that this clone has not fetched, if exactly `work` was merged.
    ///
    /// Once the trunk here has the merge, git alone judges, so it sees a revert too.
    pub(super) fn with_unfetched_merge(&self, task: &Task, work: Option<Work>) -> Looked<Option<Work>> {
        let trunk = self.git.trunk()?;
        let pull = task.pull_request().map(|seen| seen.fact).filter(|pull| pull.base == trunk.name);
        let Some((pull, merge)) = pull.and_then(|pull| Some((pull, pull.merged_as.as_ref()?))) else { return Ok(work) };
        for tip in trunk.commits() {
            if self.git.is_ancestor(merge, tip)? {
                return Ok(work);
            }
        }
        match work {
            Some(Work { change, .. }) if change.tip == pull.head && !pull.head_in_doubt => {
                Ok(Some(Work { change, standing: Standing::Landed { at: merge.clone(), instead: None } }))
            }
            _ => Err(Trouble::Doubt(Doubt::NotFetched { commit: merge.clone() })),
        }
    }
}
