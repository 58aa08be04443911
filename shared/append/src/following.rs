//! Writing on a followed world.

use fairway_database::Connected;
use fairway_model::Result;
use fairway_store::Follower;

use crate::{Transaction, Writer};

/// Like [`Writer::write_alone`], on the followed world, caught up under the lock. The next poll reports what changed.
pub fn write_followed<T>(
    follower: &mut Follower<Writer>,
    command: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
) -> Result<T> {
    follower.write_through(|writer, world, position| {
        let mut ahead = (!writer.connection().is_sqlite()).then(|| position.ahead()).transpose()?;
        // The followed world holds everything else.
        ahead.iter_mut().for_each(|ahead| writer.connection().ask_as_before("leases", ahead));
        writer.write_on(world, ahead, |tx| {
            position.catch_up(tx.reader, tx.world)?;
            let value = command(tx)?;
            position.touch(tx.touched.keys().cloned());
            Ok((value, tx.last.clone()))
        })
    })
}
