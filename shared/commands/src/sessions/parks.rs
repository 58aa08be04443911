//! Parks that nothing would otherwise end.

use fairway_append::{Record, Transaction};
use fairway_model::{Result, Subject};
use fairway_rules::decisions::sessions::end_parks_on_finished;

/// The caller has closed a task, or asks for other news, so it no longer waits for the tasks that have finished.
pub(crate) fn leave_finished_tasks(tx: &mut Transaction<'_>) -> Result<()> {
    let party = tx.caller.party();
    let subject = Subject::Party(party.clone());
    tx.load_subjects([&subject])?;
    let parks = tx.view().presence(&party).into_iter().flat_map(|presence| &presence.parks);
    let tasks: Vec<_> = parks.filter_map(|park| park.focus.task_id()).cloned().collect();
    tx.load_statuses(&tasks)?;
    let events = end_parks_on_finished(tx.view(), &party);
    tx.record_all(subject, events)
}
