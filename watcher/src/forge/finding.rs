//! Which pull request is a task's.

use std::collections::HashMap;

use fairway_model::config::ForgeType;
use fairway_model::forge::{PullRequest, PullState};
use fairway_model::{Seq, TaskId, Time};
use fairway_rules::waits::awaits_a_poll;
use fairway_state::{Task, View};
use fairway_watching::{last_from_the_forge, proposed_branch};

use super::api::{Answer, Api, Failure};
use super::wire::Pull;
use super::{gitea, github};

/// An open task with a branch, as it stood when a poll began.
#[derive(Debug, Clone)]
pub struct Sought {
    pub task: TaskId,
    pub after: Seq,
    pub known: Option<PullRequest>,
    pub has_reminder_due: bool,
    branch: String,
    trunk: Option<String>,
    /// A pull request that closed before this was for some earlier use of the branch's name.
    began: Time,
    has_landed: bool,
}

impl Sought {
    pub fn of(view: View<'_>, task: &Task) -> Option<Self> {
        let began = task.outsets().next().map_or(task.created_at, |outset| outset.created_at);
        Some(Self {
            branch: proposed_branch(view, task)?.into(),
            task: task.id().clone(),
            after: last_from_the_forge(task),
            known: task.pull_request().map(|seen| seen.fact.clone()),
            trunk: task.sighting().and_then(|seen| seen.trunk.clone()),
            began: Time::from_millis(began.millis() / 1000 * 1000),
            has_reminder_due: awaits_a_poll(view, task),
            has_landed: task.landing().is_some(),
        })
    }

    /// Its branch may go on to other work.
    fn is_over(&self) -> bool {
        self.has_landed && self.known.as_ref().is_some_and(|known| known.state == PullState::Merged)
    }
}

pub enum Found {
    Nothing,
    /// The one that the task knows, which has not changed or is gone.
    Known(PullRequest),
    Fresh(Pull),
}

/// The pull requests that one poll has listed.
pub struct Listing {
    open: Vec<Pull>,
    closed: Vec<Pull>,
    /// The places in `open` of those from each branch.
    by_branch: HashMap<String, Vec<usize>>,
}

/// How far the closed pull requests have been searched for each task and branch, by the forge's clock.
#[derive(Default)]
pub struct Searches(HashMap<(TaskId, String), Time>);

impl Listing {
    /// A pull request can be opened and merged between two polls, so those that closed lately are listed too.
    pub async fn read(api: &mut Api, kind: ForgeType, sought: &[Sought], searches: &mut Searches) -> Answer<Self> {
        let open = api.list::<Vec<Pull>>("pulls", &[("state", "open")]).await?;
        let mut by_branch = HashMap::<_, Vec<_>>::new();
        for (place, branch) in open.iter().enumerate().filter_map(|(place, pull)| Some((place, pull.branch()?))) {
            by_branch.entry(branch.to_owned()).or_default().push(place);
        }
        let mut listing = Self { open, closed: Vec::new(), by_branch };
        let key = |task: &Sought| (task.task.clone(), task.branch.clone());
        let lacking: Vec<_> = sought.iter().filter(|it| !it.is_over() && listing.open_for(it).is_none()).collect();
        let horizon = lacking.iter().map(|task| searches.0.get(&key(task)).copied().unwrap_or(task.began)).min();
        if let Some(horizon) = horizon {
            let query = if kind == ForgeType::GitHub { github::LAST_UPDATED_FIRST } else { gitea::LAST_UPDATED_FIRST };
            listing.closed = api.list_until::<Vec<Pull>>("pulls", query, |pull| pull.updated_at < horizon).await?;
        }
        // A search that has found something new is repeated until that is on record.
        let is_settled = |task: &&&Sought| {
            listing.closed_for(task).is_none_or(|pull| {
                task.known
                    .as_ref()
                    .zip(pull.read().ok())
                    .is_some_and(|(a, b)| (a.number, a.state) == (b.number, b.state))
            })
        };
        let newest = listing.closed.iter().map(|pull| pull.updated_at).max();
        searches.0 =
            lacking.iter().filter(is_settled).filter_map(|task| Some((key(task), newest?.max(task.began)))).collect();
        Ok(listing)
    }

    fn open_for(&self, task: &Sought) -> Option<&Pull> {
        let known = task.known.as_ref().map(|known| known.number);
        let candidates = self.by_branch.get(&task.branch)?.iter().map(|&place| &self.open[place]);
        candidates.max_by_key(|it| (Some(&it.base.name) == task.trunk.as_ref(), Some(it.number) == known, it.number))
    }

    fn closed_for(&self, task: &Sought) -> Option<&Pull> {
        let is_its_own = |pull: &&Pull| {
            pull.branch() == Some(&task.branch)
                && pull.closed_at.is_some_and(|closed| closed >= task.began)
                && task.known.as_ref().is_none_or(|known| known.number <= pull.number)
        };
        self.closed.iter().filter(is_its_own).max_by_key(|pull| pull.number)
    }

    pub async fn find(&self, api: &mut Api, task: &Sought) -> Answer<Found> {
        let listed = self.open_for(task).or_else(|| self.closed_for(task)).filter(|_| !task.is_over());
        let Some(known) = &task.known else { return Ok(listed.cloned().map_or(Found::Nothing, Found::Fresh)) };
        Ok(match (listed, known.state) {
            (Some(pull), PullState::Merged) if pull.number == known.number => Found::Known(known.clone()),
            (Some(pull), _) if pull.number == known.number || !known.is_open() => Found::Fresh(pull.clone()),
            // How it ended is recorded before another takes its place.
            (_, PullState::Open) => match api.get::<Pull>(&format!("pulls/{}", known.number)).await {
                Ok(pull) if pull.closed_at.is_none() => Found::Fresh(listed.cloned().unwrap_or(pull)),
                Ok(pull) => Found::Fresh(pull),
                Err(Failure::NotFound) => Found::Known(PullRequest { state: PullState::Closed, ..known.clone() }),
                Err(failure) => return Err(failure),
            },
            (_, PullState::Merged | PullState::Closed) => Found::Known(known.clone()),
        })
    }
}
