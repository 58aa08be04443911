//! Read-only connections for what the poller does not hold: finished tasks, and history.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use fairway_shared::{Error, ErrorKind, Reader, Result};

use crate::feed::Picture;

#[derive(Default)]
pub struct Archive {
    /// Each beside the generation of the database that it was opened on. None is opened until one is needed.
    idle: Mutex<Vec<(u64, Reader)>>,
    queries: AtomicU64,
}

impl Archive {
    /// Reads one state of the database, under the config of `picture`.
    pub fn read<T>(&self, picture: &Picture, read: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        picture.require_current()?;
        let idle = self.idle.lock().expect("no holder panics").pop();
        let mut reader = match idle.filter(|(generation, _)| *generation == picture.generation) {
            Some((_, reader)) => reader,
            None => Reader::open(picture.project.clone()).map_err(|error| Error::try_again(error.message))?,
        };
        reader.project = picture.project.clone();
        let before = reader.effort().0;
        let value = reader.consistently(read);
        self.queries.fetch_add(reader.effort().0 - before, Ordering::Relaxed);
        // After any other error the connection itself may be broken.
        if value.as_ref().err().is_none_or(|error| error.kind == ErrorKind::NotFound) {
            self.idle.lock().expect("no holder panics").push((picture.generation, reader));
        }
        value
    }

    pub fn queries(&self) -> u64 {
        self.queries.load(Ordering::Relaxed)
    }
}
