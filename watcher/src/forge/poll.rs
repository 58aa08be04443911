//! One reading of the pull requests of all open work. It records nothing.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use fairway_model::TaskId;
use fairway_model::config::{Forge, ForgeType};
use fairway_model::forge::{PullRequest, PullState};
use fairway_rules::decisions::forge::{LineComment, PullReview};
use fairway_watching::PullReading;

use super::api::{Answer, Api, Failure};
use super::finding::{Found, Listing, Searches, Sought};
use super::wire::{CommitStatus, Pull, Review};
use super::{gitea, github};
use crate::transport::Variables;

/// Gitea calls a pull request unmergeable while it is checking it too, so that must hold for this long.
const TIME_TO_CHECK: Duration = Duration::from_secs(5);

/// What was read for one task.
pub struct Seen {
    pub reading: PullReading,
    /// Our own status on its commit.
    pub posted: Option<CommitStatus>,
}

pub struct Poll {
    /// With an error, not even the list could be read.
    pub listed: Answer<()>,
    pub tasks: Vec<(Sought, Answer<Option<Seen>>)>,
}

/// What need not be asked again about one pull request.
#[derive(Default)]
struct Memo {
    /// Its head and the tip of its base, and what is known of merging those two.
    merge: Option<((String, String), Mergeability)>,
    comments: HashMap<u64, Vec<LineComment>>,
    is_used: bool,
}

#[derive(Clone, Copy)]
enum Mergeability {
    Conflicts(bool),
    RefusedSince(Instant),
}

pub struct Poller {
    pub api: Api,
    forge: Forge,
    searches: Searches,
    memos: HashMap<u64, Memo>,
    /// The tips of the base branches, as of this poll.
    tips: HashMap<String, String>,
    /// Where the last poll broke off. The next begins after it, so that no task is always left out.
    broke_at: Option<TaskId>,
}

impl Poller {
    pub fn new(forge: Forge, variables: &Variables) -> Self {
        let (api, searches) = (Api::new(&forge, variables), Searches::default());
        Self { api, forge, searches, memos: HashMap::new(), tips: HashMap::new(), broke_at: None }
    }

    /// `sought` is in order of id.
    pub async fn poll(&mut self, mut sought: Vec<Sought>) -> Poll {
        let listing = match Listing::read(&mut self.api, self.forge.kind, &sought, &mut self.searches).await {
            Ok(listing) => listing,
            Err(failure) => {
                let tasks = sought.into_iter().map(|task| (task, Err(failure.clone()))).collect();
                return Poll { listed: Err(failure), tasks };
            }
        };
        let last = self.broke_at.take();
        let done = sought.partition_point(|task| Some(&task.task) <= last.as_ref());
        sought.rotate_left(done);
        self.tips.clear();
        let (mut tasks, mut general) = (Vec::new(), None::<Failure>);
        for task in sought {
            let seen = match &general {
                Some(failure) => Err(failure.clone()),
                None => self.read(&listing, &task).await,
            };
            if let (Err(failure @ Failure::General(_)), None) = (&seen, &general) {
                (general, self.broke_at) = (Some(failure.clone()), Some(task.task.clone()));
            }
            tasks.push((task, seen));
        }
        if general.is_none() {
            self.api.forget_unused();
            self.memos.retain(|_, memo| std::mem::take(&mut memo.is_used));
        }
        Poll { listed: Ok(()), tasks }
    }

    fn memo(&mut self, pull: u64) -> &mut Memo {
        let memo = self.memos.entry(pull).or_default();
        memo.is_used = true;
        memo
    }

    async fn read(&mut self, listing: &Listing, task: &Sought) -> Answer<Option<Seen>> {
        let pull = match listing.find(&mut self.api, task).await? {
            Found::Nothing => return Ok(None),
            Found::Known(pull) => pull,
            Found::Fresh(pull) => self.complete(&pull, task.known.as_ref()).await?,
        };
        let reviews = match self.reviews(&pull).await {
            // Gitea can delete a pull request.
            Err(Failure::NotFound) if pull.state == PullState::Closed => Vec::new(),
            reviews => reviews?,
        };
        let (statuses, mut runs) = match (pull.state, self.forge.kind) {
            (PullState::Closed, _) => (Vec::new(), Vec::new()),
            (_, ForgeType::Gitea) => (gitea::statuses(&mut self.api, &pull.head).await?, Vec::new()),
            (_, ForgeType::GitHub) => (
                github::statuses(&mut self.api, &pull.head).await?,
                github::check_runs(&mut self.api, &pull.head).await?,
            ),
        };
        runs.extend(statuses.iter().map(CommitStatus::report));
        let posted = statuses.into_iter().find(|status| status.context.eq_ignore_ascii_case(Forge::STATUS));
        Ok(Some(Seen { reading: PullReading { pull, runs, reviews }, posted }))
    }

    async fn complete(&mut self, listed: &Pull, known: Option<&PullRequest>) -> Answer<PullRequest> {
        let mut pull = listed.read()?;
        // A list that is read in the middle of a merge can have it closed, and not merged yet.
        if pull.state == PullState::Closed && known.is_none_or(|known| known.state != PullState::Closed) {
            pull = self.api.get::<Pull>(&format!("pulls/{}", pull.number)).await?.read()?;
        }
        match (pull.state, self.forge.kind) {
            (PullState::Open, _) => {
                let as_before = known.is_some_and(|known| known.head == pull.head && known.conflicts);
                pull.conflicts = self.conflicts(listed).await?.unwrap_or(as_before);
            }
            (PullState::Merged, ForgeType::Gitea) => {
                let head = gitea::merged_head(&mut self.api, pull.number).await?;
                (pull.head_in_doubt, pull.head) = (head != pull.head, head);
            }
            (PullState::Merged, ForgeType::GitHub) | (PullState::Closed, _) => {}
        }
        Ok(pull)
    }

    async fn base_tip(&mut self, pull: &Pull) -> Answer<String> {
        if self.forge.kind == ForgeType::Gitea {
            return Ok(pull.base.sha.clone());
        }
        if !self.tips.contains_key(&pull.base.name) {
            self.tips.insert(pull.base.name.clone(), github::tip_of(&mut self.api, &pull.base.name).await?);
        }
        Ok(self.tips[&pull.base.name].clone())
    }

    /// With none, the forge does not know yet.
    async fn conflicts(&mut self, pull: &Pull) -> Answer<Option<bool>> {
        let kind = self.forge.kind;
        match pull.mergeable {
            Some(true) => {
                self.memo(pull.number).merge = None;
                return Ok(Some(false));
            }
            // Gitea calls every draft unmergeable.
            Some(false) if kind == ForgeType::Gitea && pull.draft => return Ok(None),
            Some(false) | None => {}
        }
        let commits = (pull.head.sha.clone(), self.base_tip(pull).await?);
        let before = self.memo(pull.number).merge.as_ref().filter(|(known, _)| *known == commits).map(|(_, it)| *it);
        if let Some(Mergeability::Conflicts(conflicts)) = before {
            return Ok(Some(conflicts));
        }
        // Asking for the one pull request is also what makes either forge work it out.
        let alone = self.api.get::<Pull>(&format!("pulls/{}", pull.number)).await?;
        let Some(mergeable) = alone.mergeable.filter(|_| alone.head.sha == pull.head.sha) else { return Ok(None) };
        let now = match (kind, mergeable, before) {
            (ForgeType::Gitea, false, Some(Mergeability::RefusedSince(since))) if since.elapsed() < TIME_TO_CHECK => {
                Mergeability::RefusedSince(since)
            }
            (ForgeType::Gitea, false, None) => Mergeability::RefusedSince(Instant::now()),
            _ => Mergeability::Conflicts(!mergeable),
        };
        self.memo(pull.number).merge = Some((commits, now));
        Ok(if let Mergeability::Conflicts(conflicts) = now { Some(conflicts) } else { None })
    }

    /// Those of the mapped accounts, oldest first.
    async fn reviews(&mut self, pull: &PullRequest) -> Answer<Vec<PullReview>> {
        if self.forge.reviewers.is_empty() {
            return Ok(Vec::new());
        }
        let number = pull.number;
        let all = self.api.list::<Vec<Review>>(&format!("pulls/{number}/reviews"), &[]).await?;
        let mut reviews: Vec<_> = all.into_iter().filter_map(Review::read).collect();
        reviews.retain(|review| self.forge.domains_of(&review.account).next().is_some());
        reviews.sort_by_key(|review| (review.submitted_at, review.id));
        let mut of_the_pull = None;
        for review in &mut reviews {
            if !self.memo(number).comments.contains_key(&review.id) {
                let comments = match self.forge.kind {
                    ForgeType::Gitea => gitea::comments(&mut self.api, number, review.id).await?,
                    ForgeType::GitHub => {
                        if of_the_pull.is_none() {
                            of_the_pull = Some(github::comments(&mut self.api, number).await?);
                        }
                        let own = of_the_pull.iter().flatten().filter(|(id, _)| *id == review.id);
                        own.map(|(_, comment)| comment.clone()).collect()
                    }
                };
                self.memo(number).comments.insert(review.id, comments);
            }
            review.comments = self.memo(number).comments[&review.id].clone();
        }
        Ok(reviews)
    }
}
