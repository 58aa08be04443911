//! Notices work reaching the trunk. While no ref moves, that starts no program.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use fairway_append::{Writer, write_followed};
use fairway_host::{ProjectRepo, refs_stamp};
use fairway_model::{Result, TaskId};
use fairway_state::{Changes, Task};
use fairway_store::{Follower, Project};

use crate::sightings::{look_for_news, record_sighting, watched_branch};

/// Wakes wait while git is asked, so a long queue is worked off in parts.
const LOOK_FOR: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Landings {
    stamp: Option<u64>,
    /// The refs as of `stamp`, while some task is due.
    repo: Option<ProjectRepo>,
    due: BTreeSet<TaskId>,
    /// The commits of the trunk and of each task's branch when it was last looked at.
    looked: HashMap<TaskId, Vec<String>>,
}

impl Landings {
    /// Looks at the `wanted` tasks whose branch or trunk has moved. Says whether to poll again at once.
    pub fn look(
        &mut self,
        follower: &mut Follower<Writer>,
        changes: &Changes,
        wanted: impl Fn(&Task) -> bool,
    ) -> Result<bool> {
        self.look_and(follower, changes, wanted, |_| {})
    }

    /// Like [`Self::look`], and calls `before_writing` if there is something to record.
    pub fn look_and(
        &mut self,
        follower: &mut Follower<Writer>,
        changes: &Changes,
        wanted: impl Fn(&Task) -> bool,
        before_writing: impl FnOnce(&Project),
    ) -> Result<bool> {
        let Some(stamp) = refs_stamp(&follower.store.project) else { return Ok(false) };
        let view = follower.view();
        let is_watched =
            |id: &TaskId| view.find_task(id).is_some_and(|task| wanted(task) && watched_branch(view, task).is_some());
        if changes.everything {
            self.looked.clear();
        }
        if self.stamp.replace(stamp) != Some(stamp) || changes.everything {
            self.repo = None;
            self.looked.retain(|id, _| is_watched(id));
            self.due = view.open_tasks().map(|task| task.id()).filter(|id| is_watched(id)).cloned().collect();
        }
        let changed = changes.subjects.iter().filter_map(|subject| subject.task_id());
        self.due.extend(changed.filter(|id| is_watched(id) && !self.looked.contains_key(*id)).cloned());
        if self.due.is_empty() {
            return Ok(false);
        }
        let Some(repo) = self.repo.take().or_else(|| ProjectRepo::open(&follower.store.project)?.ok()) else {
            self.due.clear();
            return Ok(false);
        };
        let (started, mut news) = (Instant::now(), Vec::new());
        while started.elapsed() < LOOK_FOR
            && let Some(id) = self.due.pop_first()
        {
            let Some((task, branch)) = view.find_task(&id).and_then(|it| Some((it, watched_branch(view, it)?))) else {
                continue;
            };
            let tips = repo.tips(branch);
            if self.looked.insert(id, tips.clone()) != Some(tips) {
                news.extend(look_for_news(&repo, view, task)?);
            }
        }
        self.repo = Some(repo).filter(|_| !self.due.is_empty());
        if !news.is_empty() {
            before_writing(&follower.store.project);
        }
        let mut recorded = false;
        for new in &news {
            if write_followed(follower, |tx| record_sighting(tx, new)) != Ok(true) {
                self.looked.remove(&new.task_id);
                self.due.insert(new.task_id.clone());
                continue;
            }
            recorded = true;
        }
        Ok(recorded || self.repo.is_some())
    }
}
