//! Recording what a forge has shown.

use std::collections::HashMap;

use fairway_append::{Record, Writer, write_followed};
use fairway_host::{Inquiry, ProjectRepo, Purpose};
use fairway_model::config::Forge;
use fairway_model::forge::{Outage, PullRequest};
use fairway_model::git::{Content, Revision};
use fairway_model::{Caller, Event, Result, Seq, TaskId};
use fairway_rules::decisions::forge::{PullReview, RunReport, decide_reviews, decide_runs, suppose, unfinished};
use fairway_rules::waits::awaits_a_poll;
use fairway_state::{Task, View};
use fairway_store::{Follower, Project};

use crate::sightings::{look_for_news, watched_branch};

/// All that one poll read of a pull request.
#[derive(Debug, Clone, PartialEq)]
pub struct PullReading {
    pub pull: PullRequest,
    pub runs: Vec<RunReport>,
    pub reviews: Vec<PullReview>,
}

/// The branch whose pull request is the task's.
pub fn proposed_branch<'t>(view: View<'_>, task: &'t Task) -> Option<&'t str> {
    let trunk = task.sighting().and_then(|seen| seen.fact.trunk.as_deref());
    let trunk = trunk.or_else(|| Some(task.outsets().next_back()?.fact.trunk.as_str()));
    watched_branch(view, task)?.filter(|&branch| Some(branch) != trunk)
}

/// The last fact that came from the forge. A poll that began before it may have read something older.
pub fn last_from_the_forge(task: &Task) -> Seq {
    task.facts.iter().rfind(|fact| fact.event.is_from_the_forge()).map_or(0, |fact| fact.seq)
}

/// Records readings. It keeps what git said of reviewed commits, so a review that waits costs no program a poll.
#[derive(Default)]
pub struct PullRequests {
    /// With the last fact of the task that they were worked out from.
    contents: HashMap<TaskId, (Seq, HashMap<String, Content>)>,
}

fn last_fact(task: &Task) -> Seq {
    task.facts.last().map_or(0, |fact| fact.seq)
}

impl PullRequests {
    /// Says whether the record now has all of `reading`. With nothing new, it takes no lock.
    pub fn record(
        &mut self,
        follower: &mut Follower<Writer>,
        forge: &Forge,
        (id, after): (&TaskId, Seq),
        reading: &PullReading,
    ) -> Result<bool> {
        // Git is asked before the lock is taken, so a task that moves meanwhile is judged again.
        for _ in 0..3 {
            let (view, writer) = (follower.view(), &follower.store);
            let is_current = |task: &&Task| !view.is_finished(task) && last_from_the_forge(task) == after;
            let Some(task) = view.find_task(id).filter(is_current) else { break };
            let events = self.events_of(view, &writer.project, &writer.caller, forge, task, reading)?;
            let judged_at = last_fact(task);
            let is_done = events.is_empty()
                || write_followed(follower, |tx| match last_fact(&*tx.task(id)?) == judged_at {
                    true => tx.record_all(id, events).map(|()| true),
                    false => Ok(false),
                })?;
            if is_done {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn events_of(
        &mut self,
        view: View<'_>,
        project: &Project,
        caller: &Caller,
        forge: &Forge,
        task: &Task,
        reading: &PullReading,
    ) -> Result<Vec<Event>> {
        let pull = PullRequest { running: unfinished(forge, &reading.runs), ..reading.pull.clone() };
        let mut events = decide_runs(forge, task, &pull.head, &reading.runs);
        let mut task = std::borrow::Cow::Borrowed(task);
        let repo = std::cell::LazyCell::new(|| ProjectRepo::open(project)?.ok());
        let before = task.pull_request().map(|seen| seen.fact.clone());
        if before.as_ref() != Some(&pull) {
            let has_moved =
                before.is_none_or(|it| it.newest_commit() != pull.newest_commit() || it.state != pull.state);
            events.push(suppose(view, caller, task.to_mut(), Event::PullRequestSeen(pull.into())));
            // In the same write, or a merge would be news once as a merge and once as a landing.
            if has_moved
                && let Some(repo) = &*repo
                && let Some(new) = look_for_news(repo, view, &task)?
            {
                events.push(suppose(view, caller, task.to_mut(), Event::GitSeen(new.sighting.into())));
            }
        }
        let (as_of, contents) = self.contents.entry(task.id().clone()).or_default();
        if std::mem::replace(as_of, last_fact(&task)) != last_fact(&task) {
            contents.clear();
        }
        let content_of = &mut |commit: &str| {
            let looked = || repo.as_ref().and_then(|repo| content_at(repo, view, &task, commit));
            contents.entry(commit.into()).or_insert_with(|| looked().unwrap_or(Content::bare(commit.into()))).clone()
        };
        events.extend(decide_reviews(view, caller, forge, &task, &reading.reviews, content_of)?);
        Ok(events)
    }

    /// Forgets the other tasks.
    pub fn keep(&mut self, is_watched: impl Fn(&TaskId) -> bool) {
        self.contents.retain(|id, _| is_watched(id));
    }
}

/// As `record review --commit` finds it, but never the content of some other commit.
fn content_at(repo: &ProjectRepo, view: View<'_>, task: &Task, commit: &str) -> Option<Content> {
    let others = &mut || Ok(view.world.tasks.values().cloned().collect());
    let revision = &Revision { commit: Some(commit.into()), ..Revision::default() };
    let inquiry = Inquiry { task, revision, purpose: Purpose::Routing, author_is_here: false, others };
    repo.look(inquiry).ok()?.content.filter(|content| content.commit == commit)
}

/// Lets the reminders go that were due when a poll began, and that it found to be still true.
pub fn record_unchanged(follower: &mut Follower<Writer>, read: &[&TaskId]) -> Result<()> {
    let is_due = |view: View<'_>, id: &TaskId| view.find_task(id).is_some_and(|task| awaits_a_poll(view, task));
    if !read.iter().any(|id| is_due(follower.view(), id)) {
        return Ok(());
    }
    write_followed(follower, |tx| {
        let due: Vec<_> = read.iter().copied().filter(|id| is_due(tx.view(), id)).collect();
        due.into_iter().try_for_each(|id| tx.record(id, Event::ForgeUnchanged {}).map(drop))
    })
}

/// Notes on each task, once, that the forge has been failing for long enough to tell a person, or that this is over.
pub fn record_outages(
    follower: &mut Follower<Writer>,
    lasting: &[(&TaskId, &Outage)],
    answered: &[TaskId],
) -> Result<()> {
    let news = |view: View<'_>| {
        let has_outage = |id| Some(view.find_task(id).filter(|task| !view.is_finished(task))?.forge_outage().is_some());
        let begun = lasting.iter().filter(|(id, _)| has_outage(*id) == Some(false));
        let begun = begun.map(|&(id, outage)| (id.clone(), Event::ForgeFailing(outage.clone().into())));
        let ended = answered.iter().filter(|id| has_outage(*id) == Some(true));
        begun.chain(ended.map(|id| (id.clone(), Event::ForgeAnswered {}))).collect::<Vec<_>>()
    };
    if news(follower.view()).is_empty() {
        return Ok(());
    }
    write_followed(follower, |tx| {
        news(tx.view()).into_iter().try_for_each(|(id, event)| tx.record(&id, event).map(drop))
    })
}
