//! An agent's life as its hooks report it: its turns begin and end, and it exits.

use fairway_append::{Record, Writer};
use fairway_model::sessions::Doing;
use fairway_model::{Party, Result, Seq, SessionId, Span, Time};
use fairway_rules::decisions::sessions::{self, says_nothing_new};
use fairway_state::{View, World};
use fairway_store::{Lease, Leased, Reader, Scope};
use fairway_watching::record_activity;
use serde::{Deserialize, Serialize};

/// Claude Code ignores a hook that brings it back more often than this with no tool call in between.
pub const WAKES_IN_A_ROW: u32 = 8;

/// How many wakes in a row a session's hook had given when the log ended at `head`.
#[derive(Serialize, Deserialize)]
struct IdleWakes {
    wakes: u32,
    head: Seq,
}

impl Leased for IdleWakes {
    const KIND: &str = "hook";
}

/// How often a hook has brought the session back since it last recorded anything itself.
pub fn idle_wakes(reader: &mut Reader, session: &SessionId) -> Result<u32> {
    let last_seen = reader.presence(&Party::Session(session.clone()))?.map_or(0, |presence| presence.last_seen.seq);
    let streak: Option<IdleWakes> = reader.leased(session.as_str())?;
    Ok(streak.filter(|streak| last_seen <= streak.head).map_or(0, |streak| streak.wakes))
}

/// Records what the session is doing now, unless the record says so already.
pub fn note_activity(writer: &mut Writer, id: &SessionId, doing: Doing, resets_at: Option<Time>) -> Result<()> {
    // Every tool call comes here, and nearly all need no write.
    let party = Party::Session(id.clone());
    let (presence, config, world) = (writer.presence(&party)?, writer.config(), World::default());
    if presence.is_none_or(|presence| says_nothing_new(View::new(&world, &config, writer.now()), &presence, doing)) {
        return Ok(());
    }
    writer.write(|tx| record_activity(tx, id, doing, resets_at))
}

pub fn count_idle_wakes(writer: &mut Writer, session: &SessionId, wakes: u32) -> Result<()> {
    writer.write(|tx| {
        let (value, expires_at) = (IdleWakes { wakes, head: tx.view().head() }, tx.now + Span::hours(24 * 30));
        tx.put_lease(&Lease { holder: session.to_string(), expires_at, value })
    })
}

/// The agent has exited, or was `cleared` to make way for another session.
pub fn leave(writer: &mut Writer, session: &SessionId, cleared: bool) -> Result<()> {
    writer.write(|tx| {
        tx.load(Scope::of_party(Party::Session(session.clone())))?;
        let events = sessions::leave(tx.view(), session, cleared);
        tx.drop_leases::<IdleWakes>([session.as_str()])?;
        tx.record_all(session, events)
    })
}
