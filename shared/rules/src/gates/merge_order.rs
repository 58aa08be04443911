//! Of approved tasks that conflict with each other, the one that was approved first merges first.
//!
//! Each landing also makes the others run their checks again. So that none loses that race for ever, a task that is
//! approved while another is in it waits.

use fairway_model::git::Standing;
use fairway_model::review::{MergeOrder, Rival};
use fairway_model::{NextStep, Recorded, Span, Stamp, Status, TaskId, facts_of, text};
use fairway_state::{Task, View};

use super::{Gate, GateKind};
use crate::review::policy_of;

/// Whether a task meets every gate that comes before its merge.
pub(super) type MayMerge = fn(View<'_>, &Task) -> bool;

/// What an author may need between two runs of its checks, to rebase and to be started again.
const TIME_BETWEEN_RUNS: Span = Span::seconds(120);

/// Whether it has run its checks since its approval, has yet to land, and may still be at it. This lapses by itself,
/// so an author that has stopped holds nobody up.
pub(crate) fn is_rechecking(view: View<'_>, task: &Task) -> bool {
    let Some(approved) = fully_approved(view, task).filter(|_| task.landing().is_none()) else { return false };
    let runs = || task.evidence().rev().take_while(|it| it.id > approved.seq).filter(|it| it.check.is_some());
    runs().next().filter(|_| view.config.forge.is_none()).is_some_and(|last| {
        let round = runs().filter(|it| it.commit_sha == last.commit_sha);
        let seconds: f64 = round.filter_map(|it| it.duration_seconds).sum();
        !view.has_passed(last.created_at + Span::seconds(2 * seconds as i64) + TIME_BETWEEN_RUNS)
    })
}

/// When the last required review approved, if at least one is required and all have.
pub fn fully_approved(view: View<'_>, task: &Task) -> Option<Stamp> {
    task.approved_by(policy_of(view, task).required_domains()).filter(|approved| approved.seq > 0)
}

/// The newest order that was recorded, if it is about the task's content as it is now.
pub fn standing_order(task: &Task) -> Option<Recorded<&MergeOrder>> {
    let order = facts_of!(task, MergeOrdered).next_back()?;
    let seen = task.sighting()?.fact;
    (matches!(seen.standing, Some(Standing::Unmerged { .. })) && seen.covers(&order.content)).then_some(order)
}

/// A rival that has landed stays ahead until it is closed. By then the conflict with the trunk is known.
pub(super) fn is_ahead(view: View<'_>, rival: &Task, task: &Task, may_merge: MayMerge) -> bool {
    rival.status.is(Status::REVIEW)
        && fully_approved(view, rival).zip(fully_approved(view, task)).is_some_and(|(theirs, ours)| theirs < ours)
        && (rival.landing().is_some() || may_merge(view, rival))
}

pub(super) fn still_ahead<'t>(view: View<'_>, task: &'t Task, may_merge: MayMerge) -> Vec<&'t TaskId> {
    let stands = |noted: &&Rival| {
        view.find_task(&noted.task_id).is_some_and(|rival| {
            rival.sighting().is_some_and(|seen| seen.covers(&noted.content))
                && (!noted.is_rechecking || is_rechecking(view, rival))
                && is_ahead(view, rival, task, may_merge)
        })
    };
    let rivals = standing_order(task).into_iter().flat_map(|order| &order.fact.behind);
    rivals.filter(stands).map(|rival| &rival.task_id).collect()
}

/// It only advises: in the other order nothing is lost, and the other author rebases.
pub(super) fn order_gate(view: View<'_>, task: &Task, ahead: &[&TaskId]) -> Option<Gate> {
    let verb = if ahead.len() == 1 { "was approved earlier and merges" } else { "were approved earlier and merge" };
    let mut rivals = standing_order(task).into_iter().flat_map(|order| &order.fact.behind);
    let all_conflict = rivals.all(|rival| !rival.is_rechecking || !ahead.contains(&&rival.task_id));
    let relation = if all_conflict { "conflicts with" } else { "waits for" };
    let detail = format!("it {relation} {}, which {verb} first", text::abridged(ahead, 5));
    // An author of both would wait for itself.
    let own = ahead.iter().find(|id| view.find_task(id).is_some_and(|it| it.author_party() == task.author_party()));
    let step = own.map_or_else(|| NextStep::AwaitTask(task.id().clone()), |&id| NextStep::MergeReady(id.clone()));
    let unmet = Err((detail, step));
    (!ahead.is_empty()).then(|| Gate::new(GateKind::Conflict, "merge_order", false, unmet))
}
