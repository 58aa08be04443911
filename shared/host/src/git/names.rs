//! Names a change, with the name that the task already has for the same content.

use fairway_git::Change;
use fairway_model::git::{Content, RanOn, Stack};
use fairway_model::{Event, Seq, facts_of};
use fairway_state::Task;

use super::ProjectRepo;
use super::repo::Looked;

/// A check on older content than this many is no longer followed.
const CONTENTS_COMPARED: usize = 50;

/// What was routed, approved and checked, newest first. Rounds of review go by their names, so those lead.
fn known(task: &Task) -> Vec<(Seq, &Content)> {
    let facts = || task.facts.iter().rev();
    let reviewed = facts().filter_map(|fact| match &fact.event {
        Event::Routed(routing) => Some((fact.seq, routing.content.as_ref()?)),
        Event::Reviewed(review) => Some((fact.seq, review.content.as_ref()?)),
        _ => None,
    });
    let checked = facts().filter_map(|fact| {
        let ran_on = match &fact.event {
            Event::Evidence(evidence) => evidence.ran_on.as_ref(),
            Event::MonitorStarted(monitor) => monitor.ran_on.as_ref(),
            _ => None,
        };
        if let Some(RanOn::Files(content)) = ran_on { Some((fact.seq, content)) } else { None }
    });
    let mut known: Vec<(Seq, &Content)> = Vec::new();
    for (seq, content) in reviewed.take(CONTENTS_COMPARED).chain(checked).filter(|(_, it)| it.patch_id.is_some()) {
        if known.len() < 2 * CONTENTS_COMPARED && !known.iter().any(|&(_, earlier)| earlier == content) {
            known.push((seq, content));
        }
    }
    known
}

impl ProjectRepo {
    /// `None` if this clone lacks a commit whose base was not recorded.
    pub(super) fn change_in(&self, content: &Content) -> Looked<Option<Change>> {
        Ok(match &content.base {
            Some(base) => Some(Change::new(base, &content.commit)),
            None => self.git.has(&content.commit)?.then(|| self.git.change_brought_by(&content.commit)).transpose()?,
        })
    }

    /// `change` as content, and every name under which the task knows the same. `trunk` is what it is to merge into.
    pub(super) fn name(&self, task: &Task, change: &Change, trunk: &str) -> Looked<(Content, Vec<String>)> {
        let fingerprint = self.git.diff(change)?.fingerprint.clone();
        let is_this = |content: &Content| content.commit == change.tip && content.base.as_ref() == Some(&change.base);
        let last = task.sighting().filter(|last| last.trunk.as_deref() == Some(trunk));
        let last = last.filter(|last| last.content.as_ref().is_some_and(is_this));
        let (mut patch_id, mut names) = (None, Vec::new());
        for (seq, content) in known(task) {
            let name = if content.base.is_some() { content.patch_id.as_ref() } else { Some(&content.commit) };
            let is_same = match &last {
                // A part of this commit comes to stand for all of it when the trunk gets the rest.
                Some(last) if seq < last.id && (last.covers(content) || content.commit != change.tip) => {
                    last.covers(content)
                }
                _ if content.patch_id == fingerprint || name.is_some_and(|name| names.contains(name)) => true,
                _ => self.stands_for(task, content, change)?,
            };
            if is_same {
                patch_id = patch_id.or(content.patch_id.clone());
                names.extend(name.filter(|name| !names.contains(name)).cloned());
            }
        }
        let patch_id = patch_id.or(fingerprint);
        names.sort();
        Ok((Content { commit: change.tip.clone(), patch_id, base: Some(change.base.clone()) }, names))
    }

    /// What a stacked branch adds to its base. The whole branch stands for that too, but must not lend it its name,
    /// under which an approval of the part would count for the whole.
    pub(super) fn name_part(&self, task: &Task, part: &Change) -> Looked<Content> {
        let mut patch_id = self.git.diff(part)?.fingerprint.clone();
        for (_, content) in known(task) {
            if let Some(earlier) = self.change_in(content)?
                && self.git.same(&earlier, part)?
                && self.git.same(part, &earlier)?
            {
                patch_id.clone_from(&content.patch_id);
                break;
            }
        }
        Ok(Content { commit: part.tip.clone(), patch_id, base: Some(part.base.clone()) })
    }

    fn stands_for(&self, task: &Task, content: &Content, change: &Change) -> Looked<bool> {
        if content.base.is_none() && content.commit == change.tip {
            return Ok(true);
        }
        let Some(earlier) = self.change_in(content)? else { return Ok(false) };
        if self.git.same(&earlier, change)? {
            return Ok(true);
        }
        // It was stacked on work that has been squashed into the trunk since.
        let below = Change::new(&change.base, &earlier.base);
        // With no task or branch to its name, that base is the task's own earlier work, which nobody reviewed.
        let is_own = |stack: &Stack| stack.commit == earlier.base && stack.task_id.is_none() && stack.branch.is_none();
        Ok(earlier.tip == change.tip
            && !facts_of!(task, GitSeen).any(|seen| seen.stack.as_ref().is_some_and(is_own))
            && self.git.has(&earlier.base)?
            && self.git.holds(self.git.trunk()?.commits()[0], &below)?)
    }
}
