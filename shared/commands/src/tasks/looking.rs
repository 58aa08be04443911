//! Asking git about a task. That happens before the write lock is taken, because it can be slow.

use fairway_append::{Record, Transaction, Writer};
use fairway_host::{Inquiry, Opened, ProjectRepo, Purpose, Seen};
use fairway_model::git::{Revision, Sighting};
use fairway_model::{Caller, Event, Fact, NextStep, Origin, Result, TaskId, Time};
use fairway_queries::snapshot_for_why;
use fairway_rules::explain::{Asker, Why, explain_why};
use fairway_state::{Snapshot, Task};
use fairway_store::{Reader, Scope};

use super::unwatched::outage_of;

fn may_be_author(caller: &Caller, task: &Task) -> bool {
    match (&caller.role, &caller.session) {
        (Some(role), _) => *role == task.owner,
        (None, Some(session)) => task.author_session.as_ref().is_none_or(|author| author == session),
        (None, None) => true,
    }
}

pub(crate) fn look_at(
    reader: &mut Reader,
    caller: &Caller,
    task: &Task,
    revision: &Revision,
    purpose: Purpose,
) -> Result<Seen> {
    let repo = ProjectRepo::open(&reader.project);
    look_in(&repo, reader, caller, task, revision, purpose)
}

/// For a caller with more to ask of the repo, which remembers its answers.
pub(crate) fn look_in(
    repo: &Opened,
    reader: &mut Reader,
    caller: &Caller,
    task: &Task,
    revision: &Revision,
    purpose: Purpose,
) -> Result<Seen> {
    let author_is_here = may_be_author(caller, task);
    let scope = task.outsets().next().map_or(Scope::Open, |outset| Scope::Since(outset.created_at));
    let others = &mut || Ok(reader.snapshot(scope.clone(), None)?.world.tasks.values().cloned().collect());
    Inquiry { task, revision, purpose, author_is_here, others }.look(repo)
}

pub(crate) fn look_at_git(writer: &mut Writer, id: &TaskId, revision: &Revision, purpose: Purpose) -> Result<Seen> {
    let (snapshot, caller) = (writer.snapshot(Scope::TaskAlone(id.clone()), None)?, writer.caller.clone());
    look_at(writer, &caller, snapshot.view().task(id)?, revision, purpose)
}

fn is_news(task: &Task, sighting: &Sighting) -> bool {
    task.sighting().map_or(&Sighting::default(), |seen| seen.fact) != sighting
}

pub(crate) fn record_sighting(tx: &mut Transaction<'_>, id: &TaskId, sighting: &Sighting) -> Result<()> {
    if is_news(&*tx.task(id)?, sighting) {
        tx.record(id, Event::GitSeen(sighting.clone().into())).map(drop)
    } else {
        Ok(())
    }
}

/// The branch of a finished task goes on to other work, which says nothing about this one.
pub(crate) fn record_sighting_if_open(tx: &mut Transaction<'_>, id: &TaskId, sighting: &Sighting) -> Result<()> {
    let task = tx.task(id)?;
    if tx.view().is_finished(&task) { Ok(()) } else { record_sighting(tx, id, sighting) }
}

/// Puts a sighting into a snapshot, and records nothing.
pub(crate) fn suppose(snapshot: &mut Snapshot, caller: &Caller, id: &TaskId, sighting: Sighting) {
    if snapshot.view().find_task(id).is_some_and(|task| is_news(task, &sighting)) {
        suppose_event(snapshot, caller, id, Event::GitSeen(sighting.into()));
    }
}

fn suppose_event(snapshot: &mut Snapshot, caller: &Caller, id: &TaskId, event: Event) {
    let (seq, at, actor) = (snapshot.view().head() + 1, snapshot.now, caller.actor());
    snapshot.world.apply(Fact { seq, at, origin: Origin::bare(actor), subject: id.into(), event });
}

/// Gives the repo, if it had to be opened.
pub(crate) fn bring_up_to_date(
    reader: &mut Reader,
    caller: &Caller,
    snapshot: &mut Snapshot,
    id: &TaskId,
) -> Result<Opened> {
    let (view, task) = (snapshot.view(), snapshot.view().task(id)?);
    if !task.started || view.is_finished(task) {
        return Ok(None);
    }
    let repo = ProjectRepo::open(&reader.project);
    let seen = look_in(&repo, reader, caller, task, &Revision::default(), Purpose::Judging)?;
    let outage = outage_of(reader, task)?;
    suppose(snapshot, caller, id, seen.sighting);
    if let Some(outage) = outage {
        suppose_event(snapshot, caller, id, outage);
    }
    Ok(repo)
}

/// One task, as git shows it now. With `at`, as the log had it then.
pub fn read_task(reader: &mut Reader, caller: &Caller, id: &TaskId, at: Option<Time>) -> Result<Snapshot> {
    let mut snapshot = reader.snapshot(Scope::Task(id.clone()), at)?;
    if at.is_none() {
        bring_up_to_date(reader, caller, &mut snapshot, id)?;
    }
    Ok(snapshot)
}

/// Why a task is not done, by what git shows now. With `at`, by what the log had then.
pub fn why_now(reader: &mut Reader, caller: &Caller, id: &TaskId, at: Option<Time>) -> Result<Why> {
    let mut snapshot = snapshot_for_why(reader, id, at)?;
    if at.is_none() {
        let root = explain_why(snapshot.view(), snapshot.view().task(id)?).root_cause;
        bring_up_to_date(reader, caller, &mut snapshot, &root)?;
    }
    let mut why = explain_why(snapshot.view(), snapshot.view().task(id)?);
    Asker { view: snapshot.view(), caller }.tailor_why(&mut why);
    Ok(why)
}

/// What the caller can do next on a task whose work has just been looked at, short of waiting.
pub fn own_step(writer: &mut Writer, id: &TaskId) -> Result<Option<NextStep>> {
    let snapshot = snapshot_for_why(writer, id, None)?;
    let mut why = explain_why(snapshot.view(), snapshot.view().task(id)?);
    Asker { view: snapshot.view(), caller: &writer.caller }.tailor_why(&mut why);
    Ok(why.suggested_command.filter(|step| !step.is_anyones()))
}
