//! Gathers the whole packet.

use std::collections::BTreeSet;

use fairway_model::git::{Content, EarlyPart, Standing, short};
use fairway_model::review::{ChangedFiles, Rework};
use fairway_model::{Caller, Domain, NextStep, StepFields, TaskId, text};
use fairway_state::{Task, Thread, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::Brief;
use super::checks::{CheckRow, checks_on};
use crate::comments::{CommentRow, VerdictRow};
use crate::explain::{Answer, answers_on, why_reopened};
use crate::waits::{review_waits, verdict_step};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ReviewPacket {
    pub task_id: TaskId,
    /// Null if the task needs no review.
    pub domain: Option<Domain>,
    pub round: u32,
    pub title: String,
    pub notes: Option<String>,
    pub acceptance_checks: Vec<String>,
    /// The questions that a person has answered, newest first.
    pub answers: Vec<Answer>,
    pub note_to_reviewers: Option<String>,
    pub base: Option<String>,
    pub commit: Option<String>,
    /// It prints exactly what is under review, in any checkout of the repo.
    pub diff_command: Option<String>,
    pub changes: Option<ChangedFiles>,
    /// Those on this content, failures first.
    pub checks: Vec<CheckRow>,
    pub last_look: Option<LastLook>,
    /// The open ones, and those resolved since the last look. The domain's own come first.
    pub comments: Vec<CommentRow>,
    pub warnings: Vec<String>,
    /// What the budget cut or left out.
    pub omitted: Vec<String>,
    #[serde(flatten, serialize_with = "StepFields::of")]
    #[schemars(with = "StepFields")]
    pub suggested_command: Option<NextStep>,
}

/// The domain's last verdict, and what the author has changed since.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct LastLook {
    #[serde(flatten)]
    pub verdict: VerdictRow,
    pub commit: Option<String>,
    /// Compares the two versions.
    pub command: Option<String>,
    /// Null if git cannot tell.
    pub since: Option<Rework>,
}

/// What git showed of a [`Brief`]. Outside git it is empty.
#[derive(Debug, Default)]
pub struct SeenInGit {
    pub is_in_git: bool,
    /// Both with their bases.
    pub content: Option<Content>,
    pub earlier: Option<Content>,
    pub changes: Option<ChangedFiles>,
    pub rework: Option<Rework>,
}

fn range(content: &Content) -> Option<(&str, &str)> {
    Some((content.base.as_deref()?, &content.commit))
}

fn early_parts(task: &Task) -> &[EarlyPart] {
    task.sighting().map_or(&[], |seen| &seen.fact.early_parts)
}

fn comparison(earlier: &Content, later: &Content) -> Option<String> {
    Some(match (range(earlier)?, range(later)?) {
        ((old_base, old), (base, new)) if old_base == base => format!("git diff {old} {new}"),
        ((old_base, old), (base, new)) => format!("git range-diff {old_base}..{old} {base}..{new}"),
    })
}

fn warnings(task: &Task, brief: &Brief<'_>, git: &SeenInGit) -> Vec<String> {
    let (mut warnings, seen) = (Vec::from_iter(why_reopened(task)), task.sighting().map(|seen| seen.fact));
    if task.routed_content().is_none() && task.rounds.values().all(|round| round.clock().is_none()) {
        warnings.push("no review has been asked for, so the work may not be finished".into());
    }
    if let Some((seen, content)) = seen.zip(brief.content).filter(|(seen, content)| !seen.covers(content)) {
        match seen.content.as_ref().filter(|now| now.commit != content.commit) {
            Some(now) => {
                warnings.push(format!("its branch has moved on to {}, which this does not cover", now.short()))
            }
            None => warnings.push(format!("it is stacked on work that is not on {} yet", seen.trunk_name())),
        }
    }
    match (seen.and_then(|seen| seen.standing.as_ref()), brief.content) {
        (Some(Standing::NoChanges), content) if content.is_none_or(|it| it.patch_id.is_none()) => warnings.push(
            "it changes no file; approve only if the task needs no change, and otherwise ask its author to commit the work on the task's branch".into(),
        ),
        (_, Some(content)) if git.is_in_git && git.changes.is_none() => warnings.push(format!(
            "git cannot read commit {} here; run {} before the diff command, and if that does not bring it, ask for changes so that the author routes the work again",
            short(&content.commit),
            NextStep::Fetch { unshallow: false }
        )),
        _ => {}
    }
    if let Some(seen) = seen {
        let early: BTreeSet<_> = seen.early_parts.iter().flat_map(|part| &part.paths).collect();
        warnings.extend((!early.is_empty()).then(|| {
            format!(
                "part of its work reached {} unapproved, and your verdict covers that too; the diff command shows it first: {}",
                seen.trunk_name(),
                text::abridged(&Vec::from_iter(&early), 5)
            )
        }));
        let dirty = Some(seen.uncommitted_paths.len()).filter(|&count| count > 0);
        warnings.extend(dirty.map(|count| format!("files that are not committed, and so not under review: {count}")));
        warnings.extend(seen.conflicts_with.as_ref().map(|trunk| format!("it conflicts with {trunk}")));
    }
    warnings
}

/// A verdict, if one is awaited and the caller may give it.
fn step(view: View<'_>, caller: &Caller, task: &Task, domain: &Domain, has_diff: bool) -> NextStep {
    let is_author = task.is_authored_by(caller) || task.has_brought_for(caller, domain);
    let is_asked = task.rounds.get(domain).is_some_and(|round| round.clock().is_some());
    let is_open = review_waits(view, task).iter().any(|wait| wait.domain == *domain && wait.is_open());
    match (is_author, is_asked && is_open) {
        (true, _) => NextStep::Why(task.id().clone()),
        (false, false) => NextStep::AwaitNews,
        (false, true) => verdict_step(view, task, domain).1.after(match has_diff {
            true => "run the diff command, review the work, and write a comment for each change that you ask for",
            false => "review the work, and write a comment for each change that you ask for",
        }),
    }
}

/// Whole. [`ReviewPacket::within`] fits it to a budget.
pub fn review_packet(view: View<'_>, caller: &Caller, task: &Task, brief: Brief<'_>, git: SeenInGit) -> ReviewPacket {
    let warnings = warnings(task, &brief, &git);
    let content = git.content.as_ref().or(brief.content);
    let has_changes = |content: &&Content| content.patch_id.is_some();
    let diff_command = content.filter(has_changes).and_then(range).map(|own| {
        let ranges = early_parts(task).iter().map(|part| (&*part.base, &*part.commit)).chain([own]);
        text::joined(ranges.map(|(base, tip)| format!("git diff {base} {tip}")), " && ")
    });
    let looked_at = brief.earlier.as_ref().map(|review| review.id);
    let is_shown = |thread: &&Thread<'_>| {
        thread.resolved.is_none_or(|(_, resolved)| looked_at.is_some_and(|looked_at| resolved.seq > looked_at))
    };
    let mut comments: Vec<CommentRow> = task.threads().iter().filter(is_shown).map(Into::into).collect();
    comments.sort_by_key(|row| (row.domain != brief.domain, row.round.is_none(), row.state));
    let last_look = brief.earlier.map(|review| LastLook {
        verdict: review.fact.into(),
        commit: review.content.as_ref().map(|content| content.commit.clone()),
        command: git.earlier.as_ref().zip(content).filter(|_| git.rework.is_some()).and_then(|(a, b)| comparison(a, b)),
        since: git.rework,
    });
    let round = brief.domain.as_ref().and_then(|domain| task.rounds.get(domain));
    ReviewPacket {
        task_id: task.id().clone(),
        round: round.map_or(1, |round| round.number()),
        title: task.title.clone(),
        notes: task.notes.clone(),
        acceptance_checks: task.acceptance_checks.clone(),
        answers: answers_on(task).into_iter().rev().collect(),
        note_to_reviewers: task.note_to_reviewers().map(Into::into),
        base: content.and_then(|content| content.base.clone()),
        commit: content.map(|content| content.commit.clone()),
        suggested_command: brief.domain.as_ref().map(|it| step(view, caller, task, it, diff_command.is_some())),
        diff_command,
        changes: git.changes,
        checks: checks_on(view, task, brief.content),
        last_look,
        comments,
        warnings,
        omitted: Vec::new(),
        domain: brief.domain,
    }
}
