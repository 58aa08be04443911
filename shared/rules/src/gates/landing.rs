//! It is on the trunk, or can get there.

use fairway_model::git::{Approach, Doubt, Sighting, Standing};
use fairway_model::{NextStep, text};
use fairway_state::{Task, View};

use super::{Gate, GateKind};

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

/// The step that merges exactly what was seen.
pub(super) fn merge_step(seen: &Sighting) -> Option<NextStep> {
    let checkout = match &seen.standing {
        Some(Standing::Unmerged { checkout }) => checkout.clone(),
        _ => return None,
    };
    let (commit, trunk) = (seen.content.as_ref()?.commit.clone(), seen.trunk.clone()?);
    Some(match seen.approach.clone() {
        None => NextStep::Merge { commit, trunk, checkout },
        Some(Approach::Rebase { onto }) => NextStep::Rebase { onto, branch: seen.branch.clone() },
        Some(Approach::FastForward) => NextStep::FastForward { commit, trunk, checkout },
        Some(Approach::Push { remote, branch }) => NextStep::Push { commit, remote, branch },
    })
}

fn uncommitted(seen: &Sighting) -> Option<(String, NextStep)> {
    let paths = Some(&seen.uncommitted_paths).filter(|paths| !paths.is_empty())?;
    Some((format!("uncommitted files: {}", text::abridged(paths, 5)), NextStep::GitStatus))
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
        Standing::NoChanges | Standing::Unmerged { .. } | Standing::Landed { .. } => return None,
    };
    Some(Gate::new(GateKind::Git, "work_is_found", true, Err(unmet)))
}

pub(super) fn merging_gates(task: &Task) -> impl Iterator<Item = Gate> {
    let seen = task.sighting().map(|seen| seen.fact);
    let dirty =
        seen.and_then(uncommitted).map(|unmet| Gate::new(GateKind::Worktree, "clean_worktree", true, Err(unmet)));
    let conflict =
        seen.and_then(|seen| Some((seen.conflicts_with.as_ref()?, seen.branch.clone()))).map(|(base, branch)| {
            let unmet = (format!("it conflicts with {base}"), NextStep::Rebase { onto: base.clone(), branch });
            Gate::new(GateKind::Conflict, "no_conflict", true, Err(unmet))
        });
    dirty.into_iter().chain(conflict)
}

pub(super) fn landed_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    let seen = task.sighting().filter(|_| view.config.gates.require_landed_before_done)?.fact;
    let trunk = seen.trunk_name();
    let outcome = match &seen.standing {
        Some(Standing::Landed { at }) => Ok(format!("it is on {trunk}, at {}", fairway_model::git::short(at))),
        Some(Standing::Unmerged { .. }) => {
            Err((format!("it is not on {trunk} yet, as far as this clone has fetched"), merge_step(seen)?))
        }
        Some(Standing::NoChanges) => uncommitted(seen).map_or(Ok("it has no changes to merge".into()), Err),
        None | Some(Standing::Lost | Standing::Reverted | Standing::Unknown { .. }) => return None,
    };
    Some(Gate::new(GateKind::Landed, "require_landed_before_done", true, outcome))
}
