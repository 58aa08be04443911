//! Follows each open task's pull request: poll, record, post statuses, rest. It gives no verdict, and merges nothing.

mod api;
mod finding;
mod gitea;
mod github;
mod poll;
mod status;
mod wire;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fairway_model::config::Forge;
use fairway_model::forge::{ForgeHealth, Outage};
use fairway_model::{Result, TaskId, text};
use fairway_state::View;
use fairway_store::Follower;
use fairway_watching::{PullRequests, Writer, record_outages, record_unchanged};
use tokio::runtime::Handle;

use self::api::{Answer, Api, Failure};
use self::finding::Sought;
use self::poll::{Poll, Poller, Seen};
use self::status::{Post, Statuses};
use crate::transport::Variables;

/// Wakes wait while git is asked and facts are written, so a large poll is recorded in parts.
const RECORD_FOR: Duration = Duration::from_millis(100);

/// How long a watcher that is stopping waits for the forge.
const TIME_TO_LEAVE: Duration = Duration::from_secs(3);

/// The poller, back from the runtime with what it has done.
pub struct Returned(Box<(Poller, Errand)>);

enum Errand {
    /// With, for each task so far, whether what was read is on record, or else why it failed.
    Polled(Poll, Vec<Result<bool, String>>),
    /// With the causes of the poll's failures. No task stands for the list of pull requests.
    Posted(Vec<(Post, Answer<()>)>, Causes),
}

type Causes = BTreeMap<Option<TaskId>, String>;

pub struct ForgeWatch {
    /// As it was when the watcher started.
    forge: Forge,
    runtime: Handle,
    report: Arc<dyn Fn(Returned) + Send + Sync>,
    /// While it rests, with when it is to poll next.
    resting: Option<(Poller, Instant)>,
    returned: Option<Returned>,
    recorder: PullRequests,
    statuses: Statuses,
    /// With none, no poll has ended yet.
    outages: Option<BTreeMap<Option<TaskId>, Outage>>,
    /// The tasks that the last poll read.
    answered: Vec<TaskId>,
}

impl ForgeWatch {
    pub fn new(
        forge: Forge,
        variables: &Variables,
        runtime: Handle,
        report: impl Fn(Returned) + Send + Sync + 'static,
    ) -> Self {
        Self {
            resting: Some((Poller::new(forge.clone(), variables), Instant::now())),
            forge,
            runtime,
            report: Arc::new(report),
            returned: None,
            recorder: PullRequests::default(),
            statuses: Statuses::default(),
            outages: None,
            answered: Vec::new(),
        }
    }

    pub fn receive(&mut self, returned: Returned) {
        self.returned = Some(returned);
    }

    pub fn health(&self) -> Option<ForgeHealth> {
        let outage = self.outages.as_ref()?.values().min_by_key(|outage| outage.since).cloned();
        Some(ForgeHealth { repository: self.forge.repository.clone(), outage })
    }

    /// Leaves no green status behind. Any other watcher posts them again at its next poll.
    pub fn leave(self, view: View<'_>, variables: &Variables) {
        let (mut api, posts) = (Api::new(&self.forge, variables), self.statuses.withdrawals(view));
        let post_all = async {
            for post in &posts {
                if let Err(failure) = post.send(&mut api).await {
                    tracing::warn!("the status of {} stays green: {}", post.task, failure.cause());
                }
            }
        };
        if self.runtime.block_on(async { tokio::time::timeout(TIME_TO_LEAVE, post_all).await }).is_err() {
            tracing::warn!("the forge was too slow, so some statuses may stay green");
        }
    }

    /// How long until there is something to do, unless the poller comes back first.
    pub fn pause(&self) -> Option<Duration> {
        // A poll that is overdue waits for the database, which must not be asked without a pause.
        self.resting.as_ref().and_then(|(_, until)| until.checked_duration_since(Instant::now()))
    }

    /// Records what has come back, and starts what is due.
    pub fn advance(&mut self, follower: &mut Follower<Writer>) -> Result<()> {
        match self.returned.take().map(|returned| *returned.0) {
            Some((poller, Errand::Polled(poll, mut outcomes))) => {
                let started = Instant::now();
                let left = poll.tasks[outcomes.len()..].iter().take_while(|_| started.elapsed() < RECORD_FOR);
                outcomes.extend(left.map(|(sought, answer)| self.record(follower, sought, answer)));
                match outcomes.len() < poll.tasks.len() {
                    true => (self.report)(Returned((poller, Errand::Polled(poll, outcomes)).into())),
                    false => self.conclude(follower, poller, &poll, outcomes),
                }
            }
            Some((poller, Errand::Posted(posts, mut causes))) => {
                for (post, answer) in posts {
                    match answer {
                        Ok(()) => self.statuses.note_posted(&post),
                        Err(failure) => drop(causes.insert(Some(post.task), failure.cause().into())),
                    }
                }
                self.rest(follower, poller, causes);
            }
            None => {}
        }
        if let Some((poller, _)) = self.resting.take_if(|(_, until)| *until <= Instant::now()) {
            self.start_poll(follower, poller);
        }
        if self.resting.is_none() {
            return Ok(());
        }
        let (view, outages) = (follower.view(), self.outages.iter().flatten());
        let lasting = outages.filter(|(_, outage)| outage.since + self.forge.alert_after <= view.now);
        let lasting: Vec<_> = lasting.filter_map(|(id, outage)| Some((id.as_ref()?, outage))).collect();
        let answered = std::mem::take(&mut self.answered);
        record_outages(follower, &lasting, &answered)
    }

    fn start_poll(&mut self, follower: &Follower<Writer>, mut poller: Poller) {
        let view = follower.view();
        let sought: Vec<_> = view.open_tasks().filter_map(|task| Sought::of(view, task)).collect();
        // With no open work, it asks only until the forge has answered once.
        let is_idle =
            sought.is_empty() && self.statuses.is_empty() && self.outages.as_ref().is_some_and(BTreeMap::is_empty);
        if is_idle || view.config.forge.is_none() {
            self.outages.take_if(|_| view.config.forge.is_none());
            self.resting = Some((poller, Instant::now() + self.forge.interval.duration()));
            return;
        }
        self.recorder.keep(|id| sought.binary_search_by_key(&id, |task| &task.task).is_ok());
        self.answered.clear();
        let report = self.report.clone();
        self.runtime.spawn(async move {
            let poll = poller.poll(sought).await;
            report(Returned((poller, Errand::Polled(poll, Vec::new())).into()));
        });
    }

    fn record(
        &mut self,
        follower: &mut Follower<Writer>,
        sought: &Sought,
        answer: &Answer<Option<Seen>>,
    ) -> Result<bool, String> {
        let Some(seen) = answer.as_ref().map_err(Failure::cause)? else { return Ok(true) };
        let recorded = self.recorder.record(follower, &self.forge, (&sought.task, sought.after), &seen.reading);
        recorded.map_err(|error| format!("what it says of {} cannot be recorded: {}", sought.task, error.message))
    }

    fn conclude(
        &mut self,
        follower: &mut Follower<Writer>,
        mut poller: Poller,
        poll: &Poll,
        outcomes: Vec<Result<bool, String>>,
    ) {
        let mut causes = Causes::from_iter(poll.listed.as_ref().err().map(|failure| (None, failure.cause().into())));
        let (mut recorded, mut due) = (Vec::new(), Vec::new());
        for ((Sought { task, has_reminder_due, .. }, answer), outcome) in poll.tasks.iter().zip(outcomes) {
            match outcome {
                Ok(true) => {
                    recorded.extend(answer.iter().flatten().map(|seen| (task, seen)));
                    due.extend(has_reminder_due.then_some(task));
                    self.answered.push(task.clone());
                }
                Ok(false) => {}
                Err(cause) => drop(causes.insert(Some(task.clone()), cause)),
            }
        }
        if let Err(error) = record_unchanged(follower, &due) {
            causes.insert(None, format!("what it says cannot be recorded: {}", error.message));
        }
        let may_post = self.forge.post_status && poll.listed.is_ok();
        let posts = if may_post { self.statuses.due(follower.view(), &recorded) } else { Vec::new() };
        if posts.is_empty() {
            return self.rest(follower, poller, causes);
        }
        let report = self.report.clone();
        self.runtime.spawn(async move {
            let mut done: Vec<(Post, Answer<()>)> = Vec::new();
            for post in posts {
                let answer = match done.last() {
                    Some((_, Err(failure @ Failure::General(_)))) => Err(failure.clone()),
                    _ => post.send(&mut poller.api).await,
                };
                done.push((post, answer));
            }
            report(Returned((poller, Errand::Posted(done, causes)).into()));
        });
    }

    fn rest(&mut self, follower: &Follower<Writer>, mut poller: Poller, causes: Causes) {
        let (was, before) = (self.health().and_then(|health| health.outage), self.outages.take().unwrap_or_default());
        self.answered.retain(|id| !causes.contains_key(&Some(id.clone())));
        let outages = causes.into_iter().map(|(id, cause)| {
            let since = before.get(&id).map_or(follower.view().now, |outage| outage.since);
            (id, Outage { since, cause: text::excerpt(&cause, 300) })
        });
        self.outages = Some(outages.collect());
        match (was, self.health().and_then(|health| health.outage)) {
            (was, Some(now)) if was.as_ref().is_none_or(|was| was.cause != now.cause) => {
                tracing::warn!("the forge is failing: {}", now.cause)
            }
            (Some(_), None) => tracing::info!("the forge answers again"),
            _ => {}
        }
        let pause = self.forge.interval.duration().max(poller.api.rest());
        self.resting = Some((poller, Instant::now() + pause));
    }
}
