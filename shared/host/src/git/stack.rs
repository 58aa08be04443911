//! A branch that was routed with `--base`, and the work under it.

use std::sync::Arc;

use fairway_git::{Change, Trail};
use fairway_model::facts_of;
use fairway_model::git::{Content, Fate, Sighting, Stack, Standing};
use fairway_state::Task;

use super::repo::Looked;
use super::search::branch_of;
use super::{Inquiry, ProjectRepo, Purpose};

impl ProjectRepo {
    /// With `--base`, given by name and commit. Gives what is to be reviewed, if that is less than the branch.
    pub(super) fn look_above(
        &self,
        inquiry: &mut Inquiry<'_>,
        base: (String, String),
        whole: &Change,
        seen: &mut Sighting,
    ) -> Looked<Option<Content>> {
        self.compare_with(std::slice::from_ref(&base), whole, seen)?;
        let (name, commit) = base;
        let above = self.git.change_from(&[&commit, &whole.base], &whole.tip)?;
        if above == *whole {
            return Ok(None);
        }
        if inquiry.purpose != Purpose::Routing || self.git.is_empty(&above)? {
            seen.contains.extend(self.name(inquiry.task, &above, &name)?.1);
            seen.standing = Some(Standing::Unmerged { checkout: self.checkout_with(&name) });
            seen.trunk = Some(name);
            return Ok(None);
        }
        let is_another = seen.branch.as_ref() != Some(&name) && self.git.tip_of(&name)?.is_some();
        let (branch, others) = (is_another.then_some(name), (inquiry.others)()?);
        let others = || others.iter().filter(|other| other.id() != inquiry.task.id());
        let has_the_commit = |other: &&Arc<Task>| {
            other.known_contents().any(|known| known.commit == above.base && known.patch_id.is_some())
                || branch_of(other).and_then(|it| self.git.branch(it)).is_some_and(|it| it.tip == above.base)
        };
        let on_the_branch = others().filter(|other| branch.is_some() && branch_of(other) == branch.as_deref());
        let owner = on_the_branch.max_by_key(|other| other.claimed_at).or_else(|| others().find(has_the_commit));
        let stack = Stack {
            commit: above.base.clone(),
            branch: branch.clone().or_else(|| owner.and_then(|owner| branch_of(owner)).map(Into::into)),
            task_id: owner.map(|owner| owner.id().clone()),
            fate: Fate::Awaited,
        };
        seen.stack = Some(self.with_its_fate(inquiry, stack)?);
        seen.rebase_from = Some(above.base.clone());
        self.name_part(inquiry.task, &above).map(Some)
    }

    /// What the task was routed on top of, for as long as its branch has those commits and the trunk does not.
    pub(super) fn stack_under(&self, inquiry: &mut Inquiry<'_>, change: &Change) -> Looked<Option<Stack>> {
        let task = inquiry.task;
        let base = task.routed_content().and_then(|routed| routed.base.as_ref());
        let mut stacks = facts_of!(task, GitSeen).rev().filter_map(|seen| seen.fact.stack.as_ref());
        match stacks.find(|stack| Some(&stack.commit) == base) {
            Some(stack) if self.git.is_ancestor(&stack.commit, &change.tip)? && !self.has_arrived(&stack.commit)? => {
                self.with_its_fate(inquiry, stack.clone()).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// An author that routes stacked work again need not repeat `--base`, which no hint can know to give.
    pub(super) fn base_to_keep(&self, inquiry: &mut Inquiry<'_>, change: &Change) -> Looked<Option<(String, String)>> {
        let routes = inquiry.purpose == Purpose::Routing && inquiry.author_is_here;
        let stack = routes.then(|| self.stack_under(inquiry, change)).transpose()?.flatten();
        let Some(Stack { commit, branch, .. }) = stack.filter(|stack| stack.fate != Fate::Copied) else {
            return Ok(None);
        };
        let tip = branch.as_deref().map(|branch| self.git.tip_of(branch)).transpose()?.flatten();
        Ok(Some(match branch.zip(tip) {
            Some((branch, tip))
                if self.git.is_ancestor(&commit, &tip)? && !self.git.is_ancestor(&change.tip, &tip)? =>
            {
                (branch, tip)
            }
            _ => (commit.clone(), commit),
        }))
    }

    fn with_its_fate(&self, inquiry: &mut Inquiry<'_>, stack: Stack) -> Looked<Stack> {
        let goal = &self.goals(self.git.trunk()?)[0].1;
        let below = self.git.change_from(&[goal], &stack.commit)?;
        if self.git.holds(goal, &below)? {
            return Ok(Stack { fate: Fate::Copied, ..stack });
        }
        // That work may have gone on since this branch left it.
        let others = if stack.task_id.is_some() { (inquiry.others)()? } else { Vec::new() };
        let owner = others.iter().find(|other| Some(other.id()) == stack.task_id.as_ref());
        let newest = owner.and_then(|owner| owner.known_contents().find(|known| known.patch_id.is_some()));
        let newest = newest.map(|newest| self.change_in(newest)).transpose()?.flatten().unwrap_or(below);
        let trail = Trail { branch: stack.branch.as_deref(), seen: Some(&newest), ..Trail::default() };
        let is_over = match self.git.follow(trail)?.map(|work| work.standing) {
            Some(fairway_git::Standing::Landed { at, .. }) => self.has_arrived(&at)?,
            // A task can have its branch restored.
            Some(fairway_git::Standing::Lost) => stack.branch.is_some() && stack.task_id.is_none(),
            _ => false,
        };
        let is_over = is_over || owner.is_some_and(|owner| owner.completed_at.is_some() && owner.landing().is_some());
        Ok(Stack { fate: if is_over { Fate::Superseded } else { Fate::Awaited }, ..stack })
    }
}
