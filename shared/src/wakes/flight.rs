//! What watchers are sending now, and which of them should.

use std::time::{Duration, Instant};

use super::{Address, Via, WakeAttempt};
use crate::store::{Lease, Transaction};
use crate::{Result, Subject, Writer};

const LOOK_EVERY: Duration = Duration::from_millis(50);

impl Lease {
    /// Starts the name of the lease that holds one watcher's claims.
    pub const CLAIMS: &str = "wakes ";

    /// The wakes that its holder has in flight.
    pub fn claims(&self) -> impl Iterator<Item = (Subject, WakeAttempt)> {
        self.note.lines().flat_map(serde_json::from_str)
    }
}

impl Address {
    fn is_on_one_host(&self) -> bool {
        matches!(self.via, Via::Thread(..) | Via::Pane(_))
    }
}

impl Writer {
    /// Waits, for a lease's term at most, until a wake on its way to the caller's thread or pane has been recorded.
    ///
    /// A quick agent is back before then. It would be told the same news again, and the record would end its new park.
    pub fn let_wakes_land(&mut self) -> Result<()> {
        if self.leases(Lease::CLAIMS)?.is_empty() {
            return Ok(());
        }
        let party = self.caller.party();
        let session = self.presence(&party)?.and_then(|presence| presence.session);
        let configured = || self.config().target_for(self.caller.role.as_ref()?.as_str()).map(Address::from);
        let own = session.as_ref().and_then(Address::of_session).or_else(configured);
        let Some(target) = own.filter(Address::is_on_one_host).map(|address| address.target) else { return Ok(()) };
        let deadline = Instant::now() + Lease::TERM.duration();
        while Instant::now() < deadline {
            let (leases, now) = (self.leases(Lease::CLAIMS)?, self.now());
            let mut in_flight = leases.iter().filter(|lease| lease.is_live(now)).flat_map(Lease::claims);
            if !in_flight.any(|(_, wake)| wake.target.as_ref() == Some(&target)) {
                break;
            }
            std::thread::sleep(LOOK_EVERY);
        }
        Ok(())
    }
}

impl Transaction<'_> {
    /// Whether `address` is a session's on another host, which has a sending watcher of its own.
    pub fn is_watched_elsewhere(&mut self, address: &Address) -> Result<bool> {
        if !address.is_on_one_host() {
            return Ok(false);
        }
        let view = self.view();
        let there = view.sessions().filter(|(.., session)| {
            Address::of_session(session).is_some_and(|own| match (&own.via, &address.via) {
                (Via::Thread(own, _), Via::Thread(wanted, _)) => own.id == wanted.id,
                (own, wanted) => own == wanted,
            })
        });
        let newest = there.max_by_key(|(_, presence, _)| presence.registered.seq);
        let host = newest.and_then(|(.., session)| session.host.as_ref()).filter(|&host| *host != self.caller.host);
        let Some(name) = host.map(|host| Lease::heartbeat_name(&format!("{host}:"), true)) else { return Ok(false) };
        Ok(self.reader.leases(&name)?.iter().any(|beat| beat.is_live(self.now)))
    }
}
