//! What git has shown of a task's work.

use fairway_model::config::PathPattern;
use fairway_model::git::{Content, Outset, Sighting, Standing};
use fairway_model::{Event, Recorded, Stamp, facts_of};

use super::Task;

impl Task {
    /// What git showed when it was last asked.
    pub fn sighting(&self) -> Option<Recorded<&Sighting>> {
        facts_of!(self, GitSeen).next_back()
    }

    /// Each start of work, oldest first.
    pub fn outsets(&self) -> impl DoubleEndedIterator<Item = Recorded<&Outset>> {
        self.facts.iter().filter_map(|fact| match &fact.event {
            Event::Claimed(claim) => Some(fact.recorded(claim.outset.as_deref()?)),
            Event::StatusChanged(change) => Some(fact.recorded(change.outset.as_deref()?)),
            _ => None,
        })
    }

    /// What its work changes. That still needs its reviews when git can no longer show it.
    pub fn changed_paths(&self) -> &[String] {
        let tells = |seen: &&Sighting| !seen.changed_paths.is_empty() || seen.standing == Some(Standing::NoChanges);
        facts_of!(self, GitSeen).map(|seen| seen.fact).rfind(tells).map_or(&[], |seen| &seen.changed_paths)
    }

    /// Whether git showed that it has committed nothing.
    pub fn shows_no_changes(&self) -> bool {
        self.sighting().is_some_and(|seen| seen.standing == Some(Standing::NoChanges))
    }

    pub fn uncommitted_paths(&self) -> &[String] {
        self.sighting().map_or(&[], |seen| &seen.fact.uncommitted_paths)
    }

    /// The project's folder in the repo.
    pub fn folder(&self) -> Option<&str> {
        self.sighting()?.fact.folder.as_deref()
    }

    /// Whether any pattern matches a path that the task names or changes.
    pub fn touches(&self, patterns: &[PathPattern]) -> bool {
        let paths = || self.source_paths.iter().chain(&self.target_paths).chain(self.changed_paths());
        patterns.iter().any(|pattern| paths().any(|path| pattern.matches_in(self.folder(), path)))
    }

    pub fn routed_content(&self) -> Option<&Content> {
        facts_of!(self, Routed).rev().find_map(|routing| routing.fact.content.as_ref())
    }

    pub fn note_to_reviewers(&self) -> Option<&str> {
        facts_of!(self, Routed).rev().find_map(|routing| routing.fact.reason.as_deref())
    }

    pub fn approved_contents(&self) -> impl Iterator<Item = &Content> {
        self.rounds.values().filter_map(|round| round.approval()?.content.as_ref())
    }

    /// Every commit that was seen or approved, newest first.
    pub fn known_contents(&self) -> impl Iterator<Item = &Content> {
        facts_of!(self, GitSeen).rev().filter_map(|seen| seen.fact.content.as_ref()).chain(self.approved_contents())
    }

    /// When its work was first seen where it now is on the trunk.
    pub fn landing(&self) -> Option<Stamp> {
        let at = self.sighting()?.fact.landed_at()?;
        facts_of!(self, GitSeen).find(|seen| seen.landed_at() == Some(at)).map(|seen| seen.stamp())
    }
}
