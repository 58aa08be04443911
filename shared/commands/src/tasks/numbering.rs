//! Finds a free id. If another writer takes it first, the write is decided again.

use fairway_append::Transaction;
use fairway_model::{Result, TaskId};
use fairway_rules::tasks::Numbering;

/// How many numbers one query tries.
const TRIED_AT_ONCE: u64 = 32;

/// A free number that follows a taken one. It narrows in on it, so that the cost does not follow the number of tasks.
pub(super) fn free_id(tx: &mut Transaction<'_>) -> Result<TaskId> {
    let numbering = Numbering::new(&tx.config);
    let (mut taken, mut free) = (0, 1 << TRIED_AT_ONCE);
    let mut tried: Vec<u64> = (0..TRIED_AT_ONCE).map(|power| 1 << power).collect();
    while !tried.is_empty() {
        let ids: Vec<_> = tried.iter().map(|&number| numbering.id(number).ok()).collect();
        tx.load_statuses(ids.iter().flatten())?;
        let last_taken = ids.iter().rposition(|id| id.as_ref().is_some_and(|id| tx.world.status_of(id).is_some()));
        taken = last_taken.map_or(taken, |place| tried[place]);
        free = tried.get(last_taken.map_or(0, |place| place + 1)).copied().unwrap_or(free);
        tried = (taken + 1..free).step_by((free - taken).div_ceil(TRIED_AT_ONCE) as usize).collect();
    }
    numbering.id(free)
}
