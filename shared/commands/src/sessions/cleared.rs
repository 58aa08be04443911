//! After `/clear`, Claude Code writes the old thread's totals once its last hook has run. So the next thread's count them.

use fairway_append::Writer;
use fairway_model::{Result, SessionId, Span};
use fairway_store::{Lease, Leased};
use fairway_watching::{Hearsay, record_tokens};
use serde::{Deserialize, Serialize};

/// The session that a process had before. Its holder is the process.
#[derive(Serialize, Deserialize)]
struct Cleared(SessionId);

impl Leased for Cleared {
    const KIND: &str = "cleared";
}

fn holder(writer: &Writer, pid: u32) -> String {
    format!("{pid}@{}", writer.caller.host)
}

pub fn note_cleared(writer: &mut Writer, pid: u32, session: &SessionId) -> Result<()> {
    let holder = holder(writer, pid);
    writer.write(|tx| {
        let holder = holder.clone();
        tx.put_lease(&Lease { holder, expires_at: tx.now + Span::hours(24), value: Cleared(session.clone()) })
    })
}

/// Counts the last tokens of the session that the process has cleared, if it has.
pub fn count_cleared(writer: &mut Writer, pid: u32) -> Result<()> {
    let holder = holder(writer, pid);
    let Some(Cleared(session)) = writer.leased(&holder)? else { return Ok(()) };
    record_tokens(writer, &session, Hearsay::default())?;
    writer.write(|tx| tx.drop_leases::<Cleared>([holder.as_str()]))
}
