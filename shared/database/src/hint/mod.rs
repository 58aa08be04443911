//! Tells followers to poll now. A lost hint only delays them until their next poll.

mod files;
mod notifications;

use std::sync::Arc;
use std::time::Duration;

use files::{FileWatch, hint_file};
use notifications::{CHANNEL, Notifications};

use crate::{Connection, Location, create_private};

type PollNow = Arc<dyn Fn() + Send + Sync>;

impl Connection {
    pub fn hint_followers(&mut self) {
        match self.location.file() {
            Some(database) => {
                let file = hint_file(database);
                drop(std::fs::remove_file(&file));
                drop(create_private(&file));
            }
            None => drop(self.script(&format!("NOTIFY {CHANNEL}"))),
        }
    }
}

/// Calls back whenever the log may have grown, until dropped.
pub struct Hints {
    file: Option<FileWatch>,
    server: Option<Notifications>,
}

impl Hints {
    /// How often to poll without a hint.
    pub const POLL: Duration = Duration::from_secs(1);

    pub fn start(location: &Location, poll_now: impl Fn() + Send + Sync + 'static) -> Self {
        let poll_now = Arc::new(poll_now);
        match location {
            Location::File(database) => Self { file: FileWatch::start(database, poll_now), server: None },
            Location::Postgres(server) => Self { file: None, server: Some(Notifications::start(server, poll_now)) },
        }
    }

    /// Whether a write would bring a hint now.
    pub fn is_listening(&self) -> bool {
        self.file.is_some() || self.server.as_ref().is_some_and(Notifications::is_listening)
    }
}
