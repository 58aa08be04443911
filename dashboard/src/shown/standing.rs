//! Where a task's code is. A link is told how its pull request and its landing stand, and not where either is kept.

use fairway_model::forge::PullState;
use fairway_model::git::{Standing, short};
use fairway_rules::gates::doubt_about;
use fairway_state::Task;

use crate::access::Lens;

pub struct PullRow {
    pub state: PullState,
    pub draft: bool,
    pub conflicts: bool,
    /// How many CI runs have not finished.
    pub running: usize,
    pub label: Option<String>,
    pub url: Option<String>,
}

impl PullRow {
    pub fn of(task: &Task, lens: Lens<'_>) -> Option<Self> {
        let pull = task.pull_request()?.fact;
        Some(Self {
            state: pull.state,
            draft: pull.draft,
            conflicts: pull.conflicts && pull.is_open(),
            running: if pull.is_open() { pull.running.len() } else { 0 },
            label: lens.inside(&Some(pull.label())),
            url: lens.inside(&pull.url),
        })
    }
}

pub enum Landing {
    Landed,
    NotYet,
    NothingToLand,
    Lost,
    Reverted,
    Unknown,
}

impl Landing {
    /// By the last look at git, with a sentence that says more.
    pub fn of(task: &Task, lens: Lens<'_>) -> (Self, String) {
        let seen = task.sighting().map(|seen| seen.fact);
        let trunk = lens.inside(&seen.map(|seen| seen.trunk_name().to_owned())).unwrap_or("the trunk".into());
        match seen.and_then(|seen| seen.standing.as_ref()) {
            Some(Standing::Landed { at }) => (Self::Landed, format!("On {trunk}, at {}", short(at))),
            Some(Standing::Unmerged { .. }) if seen.is_some_and(|seen| seen.conflicts_with.is_some()) => {
                (Self::NotYet, format!("It conflicts with {trunk}"))
            }
            Some(Standing::Unmerged { .. }) => (Self::NotYet, format!("Not on {trunk} when git was last asked")),
            Some(Standing::NoChanges) => (Self::NothingToLand, "It has no committed changes".into()),
            Some(Standing::Lost) => (Self::Lost, format!("No branch has its work, and nor has {trunk}")),
            Some(Standing::Reverted) => (Self::Reverted, format!("Its changes were undone on {trunk}")),
            Some(Standing::Unknown { .. }) => {
                let doubt = lens.inside(&doubt_about(task).map(|(why, _)| why));
                (Self::Unknown, doubt.unwrap_or("Git cannot tell".into()))
            }
            None => (Self::Unknown, "Its work has not been seen in git".into()),
        }
    }
}
