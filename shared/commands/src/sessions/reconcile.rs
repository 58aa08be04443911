//! Ending the sessions that are gone.

use fairway_append::Writer;
use fairway_host::ProcessTable;
use fairway_model::Result;
use fairway_rules::liveness::SessionState;
use fairway_rules::sessions::{SessionRepair, session_rows};
use fairway_store::Scope;
use fairway_watching::{end_as_stale, note_exits};

/// Ends, as stale, the sessions whose process is gone or that have been quiet for too long.
pub fn reconcile_sessions(writer: &mut Writer, dry_run: bool) -> Result<Vec<SessionRepair>> {
    writer.write(|tx| {
        tx.load(Scope::Open)?;
        let mut repairs = note_exits(tx, &ProcessTable::open(), !dry_run)?;
        for row in session_rows(tx.view(), false) {
            if row.state == SessionState::Stale && repairs.iter().all(|repair| repair.session_id != row.id) {
                let reason = format!("it has been quiet since {}", row.last_heartbeat_at);
                repairs.push(end_as_stale(tx, row.id, row.registration.task_id, reason, !dry_run)?);
            }
        }
        Ok(repairs)
    })
}
