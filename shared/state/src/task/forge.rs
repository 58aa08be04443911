//! What a forge has shown of a task.

use fairway_model::forge::{Outage, PullRequest};
use fairway_model::tasks::Evidence;
use fairway_model::{Event, Recorded, Stamp, facts_of};

use super::Task;

impl Task {
    /// As it was last seen.
    pub fn pull_request(&self) -> Option<Recorded<&PullRequest>> {
        facts_of!(self, PullRequestSeen).next_back()
    }

    /// Since when the pull request has been `so` without a break.
    pub fn pull_request_since(&self, so: impl Fn(&PullRequest) -> bool) -> Option<Stamp> {
        let number = self.pull_request()?.number;
        let run = facts_of!(self, PullRequestSeen).rev().take_while(|seen| seen.number == number && so(seen.fact));
        run.last().map(|seen| seen.stamp())
    }

    /// One that has lasted, and is not over.
    pub fn forge_outage(&self) -> Option<Recorded<&Outage>> {
        self.facts.iter().rev().find_map(|fact| match &fact.event {
            Event::ForgeFailing(outage) => Some(Some(fact.recorded(&**outage))),
            Event::ForgeAnswered {} => Some(None),
            _ => None,
        })?
    }

    /// The newest result of the CI run of this name on `commit`.
    pub fn ci_result(&self, name: &str, commit: &str) -> Option<Recorded<&Evidence>> {
        self.evidence()
            .rfind(|it| it.ci.as_ref().is_some_and(|run| run.name == name) && it.commit_sha.as_deref() == Some(commit))
    }

    /// Whether the work was last seen at `commit`, or never seen. Outside git, its commit may have been typed in short.
    pub fn is_at(&self, commit: &str) -> bool {
        let content = self.sighting().and_then(|seen| seen.fact.content.as_ref());
        content.is_none_or(|content| commit.starts_with(&content.commit))
    }
}
