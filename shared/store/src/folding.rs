//! Folds stored facts into a world while they are still being read.

use std::hash::BuildHasher;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};

use fairway_database::{Visitor, decode_fact};
use fairway_model::Result;
use fairway_state::{WORTH_THREADS, World};
use foldhash::quality::FixedState;

const BATCH_BYTES: usize = 32 << 10;
const BATCHES_AHEAD: usize = 16;
/// One thread reads, and cannot keep more than these busy.
const MOST_FOLDERS: usize = 3;

/// Stored JSON has no line breaks. Each batch goes back to be filled again: freed here, its memory would long lie idle.
fn fold_batches(world: &mut World, batches: &Receiver<String>, emptied: &Sender<String>) -> Result<()> {
    for mut batch in batches {
        batch.lines().try_for_each(|json| decode_fact(json).map(|fact| world.apply(fact)))?;
        batch.clear();
        drop(emptied.send(batch));
    }
    Ok(())
}

/// `read` visits rows of a subject and one of its facts, of `subjects` subjects in all.
pub(crate) fn fold(world: &mut World, subjects: usize, read: impl FnOnce(Visitor<'_>) -> Result<()>) -> Result<()> {
    if subjects < WORTH_THREADS {
        return read(&mut |row| row.fact(1).map(|fact| world.apply(fact)));
    }
    // A task is the fold of its own facts alone, so tasks can be shared out. The rest go into the world itself.
    let folders = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_FOLDERS);
    let mut shares = vec![World::default(); folders - 1];
    let (emptied, spare) = channel();
    std::thread::scope(|scope| {
        let start = |world| {
            let ((sender, batches), emptied) = (sync_channel(BATCHES_AHEAD), emptied.clone());
            ((sender, String::new()), scope.spawn(move || fold_batches(world, &batches, &emptied)))
        };
        let (mut queues, threads): (Vec<_>, Vec<_>) = [&mut *world].into_iter().chain(&mut shares).map(start).unzip();
        let hasher = FixedState::default();
        // Sending fails only when folding has, and its error is the one that is returned.
        let was_read = read(&mut |row| {
            let task = row.text(0)?.strip_prefix("task:");
            let (sender, batch) = &mut queues[task.map_or(0, |id| hasher.hash_one(id) as usize % folders)];
            batch.extend([row.text(1)?, "\n"]);
            if batch.len() >= BATCH_BYTES {
                let next = spare.try_recv().unwrap_or_else(|_| String::with_capacity(BATCH_BYTES * 5 / 4));
                drop(sender.send(std::mem::replace(batch, next)));
            }
            Ok(())
        });
        queues.into_iter().for_each(|(sender, batch)| drop(sender.send(batch)));
        let join = |thread: std::thread::ScopedJoinHandle<'_, _>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().try_for_each(join).and(was_read)
    })?;
    shares.iter_mut().for_each(|share| world.take_tasks_of(share));
    Ok(())
}
