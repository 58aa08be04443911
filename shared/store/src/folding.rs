//! Folds stored facts into a world while they are still being read.

use std::sync::mpsc::sync_channel;

use fairway_database::{Visitor, decode};
use fairway_model::Result;
use fairway_state::World;

/// With fewer subjects, starting a thread costs more than it saves.
const WORTH_A_THREAD: usize = 128;

const PARCEL_BYTES: usize = 32 << 10;

const PARCELS_AHEAD: usize = 16;

/// `read` visits rows that hold one fact each, of `subjects` subjects in all.
pub(crate) fn fold(world: &mut World, subjects: usize, read: impl FnOnce(Visitor<'_>) -> Result<()>) -> Result<()> {
    let mut apply = |json: &str| decode(json).map(|fact| world.apply(fact));
    if subjects < WORTH_A_THREAD {
        return read(&mut |row| apply(row.text(0)));
    }
    std::thread::scope(|scope| {
        let (parcels, arriving) = sync_channel::<String>(PARCELS_AHEAD);
        // Stored JSON has no line breaks.
        let folding =
            scope.spawn(move || arriving.iter().try_for_each(|parcel| parcel.lines().try_for_each(&mut apply)));
        let mut parcel = String::new();
        // Sending fails only when folding has, and its error is the one that is returned.
        let was_read = read(&mut |row| {
            parcel.extend([row.text(0), "\n"]);
            if parcel.len() >= PARCEL_BYTES {
                drop(parcels.send(std::mem::replace(&mut parcel, String::with_capacity(2 * PARCEL_BYTES))));
            }
            Ok(())
        });
        drop((parcels.send(parcel), parcels));
        was_read.and(folding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
