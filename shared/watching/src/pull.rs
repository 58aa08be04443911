//! A party that asks for its own news needs no address.

use fairway_append::Transaction;
use fairway_model::wakes::Outcome;
use fairway_model::{Party, Result, Subject};
use fairway_rules::reach::role_of;
use fairway_rules::wakes::Wake;
use fairway_state::Presence;

/// Holds wakes that have no way to go, if their recipients have been asking for news and so will come for it.
pub fn left_for_pull(tx: &mut Transaction<'_>, wakes: &[Wake]) -> Result<Option<Outcome>> {
    for wake in wakes {
        if wake.address().is_some_and(|address| address.has_transport()) || !pulls(tx, wake)? {
            return Ok(None);
        }
    }
    Ok(Some(Outcome::Held("it has no address, so this waits for its next `fairway wait block`".into())))
}

fn pulls(tx: &mut Transaction<'_>, wake: &Wake) -> Result<bool> {
    let task = wake.news[0].wait.task_id.as_ref().and_then(|id| tx.view().task(id).ok());
    let role = role_of(tx.view(), &wake.recipient, task);
    let parties: Vec<_> = role.map(Party::Role).into_iter().chain([wake.recipient.clone()]).collect();
    tx.load_subjects(&parties.iter().cloned().map(Subject::Party).collect::<Vec<_>>())?;
    let view = tx.view();
    let asks = |presence: &Presence| {
        let lately = |until| !view.has_passed(view.config.response_due(until));
        presence.ended.is_none() && presence.asked_until.is_some_and(lately)
    };
    let in_role = view.sessions().filter(|(.., session)| wake.recipient == Party::Role(session.role.clone()));
    let named = parties.iter().filter_map(|party| view.world.parties.get(party));
    Ok(named.chain(in_role.map(|(_, presence, _)| presence)).any(asks))
}
