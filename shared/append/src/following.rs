//! Writing on a followed world.

use fairway_model::Result;
use fairway_store::Follower;

use crate::{Transaction, Writer};

/// Like [`Writer::write`], on the followed world, caught up under the lock. The next poll reports what changed.
pub fn write_followed<T>(
    follower: &mut Follower<Writer>,
    command: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
) -> Result<T> {
    follower.write_through(|writer, world, position| {
        writer.write_on(world, |tx| {
            position.catch_up(tx.reader, tx.world)?;
            let value = command(tx)?;
            position.touch(tx.touched.keys().cloned());
            Ok((value, tx.last.clone()))
        })
    })
}
