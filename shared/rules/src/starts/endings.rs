//! What an agent's exit comes to. Its exit code matters only if it left something to do.

use fairway_model::config::after;
use fairway_model::sessions::{AgentExit, Doing, Duty, Ending};
use fairway_model::{Party, Seq, facts_of};
use fairway_state::{AgentRun, Task, View};

use super::errands::open_errands;
use crate::setbacks::last_recorded;

/// What the watcher saw of a process.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Exited {
    WithCode(i64),
    /// Another watcher started it, so only its absence shows.
    Unseen,
    NeverRan(String),
}

/// Whether a run has been quiet for so long that, with no watcher to see its process, its machine must be gone.
///
/// Should it come back after all, its task has been taken over, and it can no longer route or close that.
pub fn has_fallen_silent(view: View<'_>, run: &AgentRun) -> bool {
    let presence = view.presence(&Party::Session(run.start.session_id.clone()));
    let last_sign = presence.map_or(run.start.created_at, |it| it.last_sign().max(run.start.created_at));
    view.has_passed(after(last_sign, view.config.coordinator.checkpoint_stale_after))
}

pub fn judge_exit(view: View<'_>, task: &Task, run: &AgentRun, exited: Exited) -> AgentExit {
    let start = &run.start;
    let presence = view.presence(&Party::Session(start.session_id.clone()));
    let activity = presence.and_then(|presence| presence.activity.as_ref()).filter(|activity| activity.id > start.id);
    let doing = activity.map(|activity| activity.doing);
    let has_recorded =
        last_recorded(task, run).is_some() || start.duty == Duty::Author && has_moved_its_work(task, run);
    let ended_well = match exited {
        Exited::WithCode(code) => code == 0,
        Exited::Unseen => doing == Some(Doing::Idle),
        Exited::NeverRan(_) => false,
    };
    let is_still_owed = open_errands(view, task).iter().any(|errand| run.serves_as(&errand.role, errand.duty))
        || start.duty == Duty::Listener && !ended_well && !has_recorded;
    let ending = match (&exited, doing) {
        (Exited::NeverRan(_), _) => Ending::NotStarted,
        (_, Some(Doing::OutOfUsage)) => Ending::OutOfUsage,
        (_, Some(Doing::Failed)) => Ending::TurnFailed,
        _ if !is_still_owed => Ending::Finished,
        _ if !ended_well => Ending::Died,
        _ if has_recorded => Ending::Unfinished,
        _ => Ending::RecordedNothing,
    };
    let (exit_code, reason) = match exited {
        Exited::WithCode(code) => (Some(code), None),
        Exited::Unseen => (None, None),
        Exited::NeverRan(reason) => (None, Some(reason)),
    };
    AgentExit {
        start: start.id,
        ending,
        exit_code,
        reason,
        resets_at: activity.and_then(|activity| activity.resets_at),
    }
}

/// Whether git was seen to have a new commit of the task's during the run, or the task's work on the trunk.
fn has_moved_its_work(task: &Task, run: &AgentRun) -> bool {
    let commit_before = |seq| {
        let seen = facts_of!(task, GitSeen).rfind(|seen| seen.id < seq)?;
        Some(&seen.fact.content.as_ref()?.commit)
    };
    commit_before(Seq::MAX).is_some_and(|now| commit_before(run.start.id) != Some(now))
        || task.landing().is_some_and(|landing| landing.seq > run.start.id)
}
