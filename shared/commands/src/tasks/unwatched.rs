//! What is on record of a pull request holds only while a watcher reads the forge.

use fairway_model::forge::Outage;
use fairway_model::{Event, Result};
use fairway_state::Task;
use fairway_store::Reader;

/// The outage to suppose while no watcher runs. It is never recorded, or the next watcher would tell a person of it.
pub(super) fn outage_of(reader: &mut Reader, task: &Task) -> Result<Option<Event>> {
    let is_open = task.pull_request().is_some_and(|pull| pull.is_open());
    if !is_open || reader.config().forge.is_none() {
        return Ok(None);
    }
    let (health, now) = (reader.watcher_health()?, reader.now());
    let since = health.heartbeat_expires_at.map_or(now, |expiry| expiry.min(now));
    let cause = "no watcher is running; a person must start `fairway watch --send`".into();
    Ok((!health.sending).then(|| Event::ForgeFailing(Outage { since, cause }.into())))
}
