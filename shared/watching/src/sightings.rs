//! What the watcher sees of open work as branches move.

use fairway_append::{Record, Transaction};
use fairway_host::{Inquiry, ProjectRepo, Purpose};
use fairway_model::git::{Revision, Sighting, Standing};
use fairway_model::{Event, Result, Seq, TaskId};
use fairway_state::{Task, View};

/// A sighting that differs from the task's last, which was fact `after`.
pub struct NewSighting {
    pub task_id: TaskId,
    after: Option<Seq>,
    pub sighting: Sighting,
}

/// The branch that a task's work is on, if it has work that could land.
pub fn watched_branch<'t>(view: View<'_>, task: &'t Task) -> Option<Option<&'t str>> {
    let branch = task.sighting().and_then(|seen| seen.fact.branch.as_deref()).or(task.branch.as_deref());
    let has_work = branch.is_some() || task.routed_content().is_some_and(|routed| routed.patch_id.is_some());
    (task.started && !view.is_finished(task) && has_work).then_some(branch)
}

/// The watcher's clone may lack what an agent's has, so work that it cannot find is no news.
pub fn look_for_news(repo: &ProjectRepo, view: View<'_>, task: &Task) -> Result<Option<NewSighting>> {
    let others = &mut || Ok(view.world.tasks.values().cloned().collect());
    let inquiry =
        Inquiry { task, revision: &Revision::default(), purpose: Purpose::Watching, author_is_here: false, others };
    let (sighting, last) = (repo.look(inquiry)?.sighting, task.sighting());
    let is_found =
        matches!(sighting.standing, Some(Standing::Unmerged { .. } | Standing::Landed { .. } | Standing::Reverted));
    let knows_as_much = last.as_ref().and_then(|last| last.content.as_ref()).is_none_or(|last| repo.has(&last.commit));
    let is_news = is_found && knows_as_much && last.as_ref().is_none_or(|last| *last.fact != sighting);
    Ok(is_news.then(|| NewSighting { task_id: task.id().clone(), after: last.map(|last| last.id), sighting }))
}

/// Says whether it did. A command may have looked since, and seen something newer.
pub fn record_sighting(tx: &mut Transaction<'_>, new: &NewSighting) -> Result<bool> {
    let task = tx.task(&new.task_id)?;
    let is_newest = task.sighting().map(|last| last.id) == new.after && !tx.view().is_finished(&task);
    if is_newest {
        tx.record(&new.task_id, Event::GitSeen(new.sighting.clone().into()))?;
    }
    Ok(is_newest)
}
