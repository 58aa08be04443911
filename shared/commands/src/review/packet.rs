//! Reading a review packet. It records nothing.

use fairway_host::ProjectRepo;
use fairway_model::{Caller, Domain, Result, TaskId};
use fairway_rules::review_packet::{Brief, ReviewPacket, SeenInGit, brief_for, review_packet};
use fairway_store::{Reader, Scope};

use crate::tasks::bring_up_to_date;

fn ask_git(repo: &ProjectRepo, brief: &Brief<'_>, budget: usize) -> SeenInGit {
    let has_changes = |content: &&fairway_model::git::Content| content.patch_id.is_some();
    let content = brief.content.filter(has_changes).and_then(|content| repo.with_base(content));
    let earlier = brief.earlier.as_ref().and_then(|review| repo.with_base(review.content.as_ref()?));
    SeenInGit {
        is_in_git: true,
        changes: content.as_ref().and_then(|content| repo.changed_files(content)),
        rework: earlier.as_ref().zip(content.as_ref()).and_then(|(then, now)| repo.rework(then, now, budget)),
        content,
        earlier,
    }
}

/// `size` measures a packet as its reader will get it.
pub fn read_review_packet(
    reader: &mut Reader,
    caller: &Caller,
    id: &TaskId,
    domain: Option<Domain>,
    budget: usize,
    size: impl Fn(&ReviewPacket) -> usize,
) -> Result<ReviewPacket> {
    let mut snapshot = reader.snapshot(Scope::Task(id.clone()), None)?;
    let repo = bring_up_to_date(reader, caller, &mut snapshot, id)?;
    let (view, task) = (snapshot.view(), snapshot.view().task(id)?);
    let brief = brief_for(view, caller, task, domain)?;
    let repo = repo.or_else(|| ProjectRepo::open(&reader.project)).and_then(Result::ok);
    let git = repo.map(|repo| ask_git(&repo, &brief, budget)).unwrap_or_default();
    review_packet(view, caller, task, brief, git).within(budget, size)
}
