//! What watchers are sending now, and which of them should.

use fairway_append::Transaction;
use fairway_model::Result;
use fairway_rules::reach::{Address, Via};
use fairway_store::{Heartbeat, Lease};

/// Whether `address` is a session's on another host, which has a sending watcher of its own.
pub fn is_watched_elsewhere(tx: &mut Transaction<'_>, address: &Address) -> Result<bool> {
    if !address.is_on_one_host() {
        return Ok(false);
    }
    let view = tx.view();
    let there = view.sessions().filter(|(.., session)| {
        Address::of_session(session).is_some_and(|own| match (&own.via, &address.via) {
            (Via::Thread(own, _), Via::Thread(wanted, _)) => own.id == wanted.id,
            (own, wanted) => own == wanted,
        })
    });
    let newest = there.max_by_key(|(_, presence, _)| presence.registered.seq);
    let host = newest.and_then(|(.., session)| session.host.as_ref()).filter(|&host| *host != tx.caller.host);
    let Some(prefix) = host.map(|host| format!("{host}:")) else { return Ok(false) };
    let watches =
        |beat: &Lease<Heartbeat>| beat.value.sending && beat.holder.starts_with(&prefix) && beat.is_live(tx.now);
    Ok(tx.reader.leases()?.iter().any(watches))
}
