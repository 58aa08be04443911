//! Lets a wake that is on its way arrive first.

use std::time::{Duration, Instant};

use fairway_append::Writer;
use fairway_model::Result;
use fairway_rules::reach::Address;
use fairway_store::{WATCHER_TERM, WakeClaims};

const LOOK_EVERY: Duration = Duration::from_millis(50);

/// Waits, for a lease's term at most, until a wake on its way to the caller's thread or pane has been recorded.
///
/// A quick agent is back before then. It would be told the same news again, and the record would end its new park.
pub fn let_wakes_land(writer: &mut Writer) -> Result<()> {
    if writer.leases::<WakeClaims>()?.is_empty() {
        return Ok(());
    }
    let party = writer.caller.party();
    let session = writer.presence(&party)?.and_then(|presence| presence.session);
    let configured = || writer.config().target_for(writer.caller.role.as_ref()?.as_str()).map(Address::from);
    let own = session.as_ref().and_then(Address::of_session).or_else(configured);
    let Some(target) = own.filter(Address::is_on_one_host).map(|address| address.target) else { return Ok(()) };
    let deadline = Instant::now() + WATCHER_TERM.duration();
    while Instant::now() < deadline {
        let now = writer.now();
        if !writer.wakes_in_flight(now)?.iter().any(|wake| wake.target.as_ref() == Some(&target)) {
            break;
        }
        writer.sleep(LOOK_EVERY);
    }
    Ok(())
}
