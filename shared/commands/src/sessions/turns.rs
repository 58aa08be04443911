//! An agent's life as its hooks report it: its turns begin and end, and it exits.

use fairway_append::{Record, Writer};
use fairway_model::sessions::Doing;
use fairway_model::{Party, Result, Seq, SessionId, Span, Time};
use fairway_rules::decisions::sessions::{self, says_nothing_new};
use fairway_state::{View, World};
use fairway_store::{Lease, Reader, Scope};
use fairway_watching::record_activity;

/// Claude Code ignores a hook that brings it back more often than this with no tool call in between.
pub const WAKES_IN_A_ROW: u32 = 8;

/// How often a hook has brought the session back since it last recorded anything itself.
pub fn idle_wakes(reader: &mut Reader, session: &SessionId) -> Result<u32> {
    let last_seen = reader.presence(&Party::Session(session.clone()))?.map_or(0, |presence| presence.last_seen.seq);
    let name = streak_name(session);
    let streak = reader.leases(&name)?.into_iter().find(|lease| lease.name == name).and_then(|lease| {
        let (wakes, head) = lease.note.split_once(' ')?;
        wakes.parse().ok().filter(|_| head.parse().is_ok_and(|head: Seq| last_seen <= head))
    });
    Ok(streak.unwrap_or(0))
}

fn streak_name(session: &SessionId) -> String {
    format!("hook {session}")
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
        let note = format!("{wakes} {}", tx.view().world.head);
        let expires_at = tx.now + Span::hours(24 * 30);
        tx.put_leases(&[Lease { name: streak_name(session), holder: session.to_string(), expires_at, note }])
    })
}

/// The agent has exited, or was `cleared` to make way for another session.
pub fn leave(writer: &mut Writer, session: &SessionId, cleared: bool) -> Result<()> {
    let snapshot = writer.snapshot(Scope::Open, None)?;
    let events = sessions::leave(snapshot.view(), session, cleared);
    writer.write(|tx| {
        tx.drop_leases([streak_name(session)])?;
        events.into_iter().try_for_each(|event| tx.record(session, event).map(drop))
    })
}
