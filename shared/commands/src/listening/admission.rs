//! Bounds how many of a host's listeners are connected to one server, also when all start or all have news at once.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use fairway_database::{Location, Server};

use super::host_folder::{HostFolder, Pulse, beat};

/// Apart, so that a crowd that is parking keeps nobody from their news. Three hosts fit a default server.
const PARKING: (&str, usize) = ("parking", 8);
const WAKING: (&str, usize) = ("waking", 16);

/// Has a beat whenever a place changes hands.
const MOVED: &str = "moved";
const RETRY: Duration = Duration::from_millis(40);
/// When no place has changed hands for this long, a holder is taken for frozen, and loses its place.
const STALLED: Duration = Duration::from_secs(10);

/// A place among those who are connected, until it is dropped. SQLite needs none, and a process that may not use the
/// host's folder goes without.
pub struct Admission {
    _place: Option<File>,
}

impl Admission {
    /// Waits for a turn to connect and park. `database` is as it was typed.
    pub fn to_park(database: Option<&str>) -> Self {
        let location = database.and_then(|typed| Location::parse(typed, Path::new("")).ok());
        Self::among(location.as_ref().and_then(Location::server), PARKING)
    }

    pub(super) fn to_wake(location: &Location) -> Self {
        Self::among(location.server(), WAKING)
    }

    fn among(server: Option<&Server>, (purpose, places): (&str, usize)) -> Self {
        Self { _place: server.and_then(|it| await_place(&format!("{purpose} {}", it.address()), places).ok()) }
    }
}

fn await_place(purpose: &str, places: usize) -> io::Result<File> {
    let (folder, mut pulse) = (HostFolder::of(purpose)?, Pulse::default());
    let (first, mut tries) = (std::process::id() as usize, 0);
    loop {
        let next = ((first + tries) % places).to_string();
        if let Some(held) = folder.try_lock(&next)? {
            beat(&folder.file(MOVED)?);
            return Ok(held);
        }
        tries += 1;
        if pulse.has_stopped(&folder, MOVED, STALLED) {
            beat(&folder.file(MOVED)?);
            folder.remove(&next);
        } else if tries >= places {
            // After a first look at every place, one at a time, so that hundreds can wait cheaply.
            std::thread::sleep(RETRY);
        }
    }
}
