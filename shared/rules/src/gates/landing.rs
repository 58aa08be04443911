//! It is on the trunk, or can get there.

use fairway_model::git::{Approach, Doubt, Sighting, Standing};
use fairway_model::{NextStep, text};
use fairway_state::{Task, View};

use super::{Gate, GateKind};

pub(super) const ROOM_TO_MERGE: &str = "room_to_merge";

/// What git cannot tell about the task's work, and what would let it.
pub fn doubt_about(task: &Task) -> Option<(String, NextStep)> {
    let seen = task.sighting()?.fact;
    let Some(Standing::Unknown { doubt }) = &seen.standing else { return None };
    let route_from = |branch| NextStep::RouteFrom { task: task.id().clone(), branch };
    let (why, step) = match doubt {
        Doubt::Shallow => ("this clone is shallow".into(), NextStep::Fetch { unshallow: true }),
        Doubt::NotFetched { commit } => {
            let is_routed = task.routed_content().is_some_and(|routed| routed.commit == *commit);
            let or = if is_routed { ", and if no clone has it, its author must route the work again" } else { "" };
            (format!("this clone lacks commit {commit}{or}"), NextStep::Fetch { unshallow: false })
        }
        Doubt::NoTrunk => ("no trunk is known; set main_branch under [fairway] in the config".into(), NextStep::Doctor),
        Doubt::NoUpstream => (
            "push_to_trunk is set, and this clone has never seen the trunk on a remote".into(),
            NextStep::Why(task.id().clone())
                .after("ask a person to push the trunk once with --set-upstream, or to switch push_to_trunk off"),
        ),
        Doubt::TrunkDisputed { named, usual } => (
            format!(
                "main_branch names {named}, where this work was made, and the config on {usual} does not; if {named} \
                 is the trunk now, a person must commit that setting on {usual} too"
            ),
            NextStep::Why(task.id().clone()).after("undo the edit of main_branch in the main checkout's config"),
        ),
        Doubt::BranchGone => {
            let branch = seen.branch.as_deref().unwrap_or_default();
            (format!("there is no branch {branch}, and its work was never seen"), route_from(false))
        }
        Doubt::OtherBranches { branches } => {
            let branches = text::listed(branches);
            (
                format!("it has no branch, and its work may be on {branches}; if it has none, name the trunk"),
                route_from(true),
            )
        }
        Doubt::Failed { reason } => (reason.clone(), NextStep::Doctor),
    };
    Some((format!("git cannot tell what {} changes: {why}", task.id()), step))
}

/// The task's worktree, unless the reader is in it. Some agents refuse a command that holds a path.
fn distant_worktree(view: View<'_>, seen: &Sighting) -> Option<String> {
    seen.worktree.clone().filter(|top| !view.cwd.is_some_and(|cwd| cwd.starts_with(top)))
}

pub(super) fn rebase_step(view: View<'_>, task: &Task, seen: &Sighting) -> NextStep {
    let onto = match (&seen.approach, &seen.conflicts_with) {
        (Some(Approach::Separate), _) => {
            return NextStep::RouteFrom { task: task.id().clone(), branch: true }
                .after("cherry-pick its own commits onto a new branch that starts at the remote's trunk");
        }
        (_, Some(onto)) | (Some(Approach::Rebase { onto }), None) => onto.clone(),
        (Some(Approach::Push { remote, branch }), None) => format!("{remote}/{branch}"),
        (Some(Approach::FastForward) | None, None) => seen.trunk_name().into(),
    };
    let (branch, from) = (seen.branch.clone(), seen.rebase_from.clone());
    NextStep::Rebase { onto, branch, from, worktree: distant_worktree(view, seen) }
}

/// The step that merges exactly what was seen.
pub(super) fn merge_step(view: View<'_>, task: &Task) -> Option<NextStep> {
    let seen = task.sighting()?.fact;
    let checkout = match &seen.standing {
        Some(Standing::Unmerged { checkout }) => checkout.clone(),
        _ => return None,
    };
    let (commit, trunk) = (seen.content.as_ref()?.commit.clone(), seen.trunk.clone()?);
    Some(match seen.approach.clone() {
        None => NextStep::Merge { commit, trunk, checkout },
        Some(Approach::Rebase { .. } | Approach::Separate) => rebase_step(view, task, seen),
        Some(Approach::FastForward) => NextStep::FastForward { commit, trunk, checkout },
        Some(Approach::Push { remote, branch }) => NextStep::Push { commit, remote, branch },
    })
}

pub(super) fn uncommitted(view: View<'_>, seen: &Sighting) -> Option<(String, NextStep)> {
    let paths = Some(&seen.uncommitted_paths).filter(|paths| !paths.is_empty())?;
    Some((
        format!("uncommitted files: {}", text::abridged(paths, 5)),
        NextStep::GitStatus { worktree: distant_worktree(view, seen) },
    ))
}

/// Work that is nowhere can neither merge nor close.
pub(super) fn whereabouts_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    let seen = task.sighting()?.fact;
    let (trunk, commit) = (seen.trunk_name(), seen.content.as_ref().map_or("", |content| content.short()));
    let unmet = match seen.standing.as_ref()? {
        Standing::Unknown { .. } => doubt_about(task)?,
        _ if !view.config.gates.require_landed_before_done => return None,
        Standing::Lost => {
            let branch = format!("{}-{commit}", seen.branch.as_deref().unwrap_or(task.id().as_str()));
            let detail = format!(
                "no branch has its commit {commit}, and {trunk} lacks those changes; restore it, or route the commit \
                 that took its place with --commit"
            );
            (detail, NextStep::RestoreBranch { branch, commit: commit.into() })
        }
        Standing::Reverted => {
            let step = NextStep::RouteReview(task.id().clone()).after("make the changes again, and commit them");
            (format!("its changes were reverted on {trunk}"), step)
        }
        Standing::Landed { .. } if !seen.superseded_paths.is_empty() => {
            let paths = text::abridged(&seen.superseded_paths, 5);
            let step = NextStep::RouteReview(task.id().clone())
                .after("rebase its branch onto the trunk, make those files as they were approved, and commit that");
            (format!("{trunk} has an earlier version than the approved one of: {paths}"), step)
        }
        Standing::NoChanges | Standing::Unmerged { .. } | Standing::Landed { .. } => return None,
    };
    Some(Gate::new(GateKind::Git, "work_is_found", true, Err(unmet)))
}

/// Git starts nothing else in that checkout, and its files are no version of the work, until this is finished.
pub(super) fn stopped_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    let seen = task.sighting()?.fact;
    let stopped = seen.stopped?;
    let detail = format!("a {} of its branch has stopped part way", stopped.command());
    let step = NextStep::Continue { stopped, worktree: distant_worktree(view, seen) };
    Some(Gate::new(GateKind::Conflict, "no_conflict", true, Err((detail, step))))
}

pub(super) fn merging_gates(view: View<'_>, task: &Task) -> Vec<Gate> {
    let Some(seen) = task.sighting().map(|seen| seen.fact) else { return Vec::new() };
    if let Some(stopped) = stopped_gate(view, task) {
        return vec![stopped];
    }
    let dirty = uncommitted(view, seen).map(|unmet| Gate::new(GateKind::Worktree, "clean_worktree", true, Err(unmet)));
    // Until its base is dealt with, the conflict may be the base's.
    let conflict = seen.conflicts_with.as_ref().filter(|_| seen.unlanded_base().is_none()).map(|base| {
        let unmet = (format!("it conflicts with {base}"), rebase_step(view, task, seen));
        Gate::new(GateKind::Conflict, "no_conflict", true, Err(unmet))
    });
    let in_the_way = Some(&seen.paths_in_the_way).filter(|paths| !paths.is_empty()).map(|paths| {
        let (trunk, paths) = (seen.trunk_name(), text::abridged(paths, 5));
        let detail = format!("the merge would overwrite uncommitted files in the checkout of {trunk}: {paths}");
        let step = NextStep::MergeReady(task.id().clone())
            .after("ask a person to commit or stash those files, which may be the only copy of someone's work");
        Gate::new(GateKind::Conflict, ROOM_TO_MERGE, true, Err((detail, step)))
    });
    dirty.into_iter().chain(conflict).chain(in_the_way).collect()
}

pub(super) fn landed_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    let seen = task.sighting().filter(|_| view.config.gates.require_landed_before_done)?.fact;
    let trunk = seen.trunk_name();
    let outcome = match &seen.standing {
        Some(Standing::Landed { at }) => Ok(format!("it is on {trunk}, at {}", fairway_model::git::short(at))),
        Some(Standing::Unmerged { .. }) => {
            let whose = if view.config.fairway.push_to_trunk { "the remote's " } else { "" };
            Err((format!("it is not on {whose}{trunk} yet, as far as this clone has fetched"), merge_step(view, task)?))
        }
        Some(Standing::NoChanges) => uncommitted(view, seen).map_or(Ok("it has no changes to merge".into()), Err),
        None | Some(Standing::Lost | Standing::Reverted | Standing::Unknown { .. }) => return None,
    };
    Some(Gate::new(GateKind::Landed, "require_landed_before_done", true, outcome))
}
