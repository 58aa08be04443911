//! Tells followers to poll now. A lost hint only delays them until their next poll.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, Watcher};
use sqlx::postgres::{PgListener, PgPoolOptions};

use crate::connection::network;
use crate::{Connection, Location, create_private, with_suffix};

const CHANNEL: &str = "fairway";

/// Made anew after each commit. The database's own file events come before the commit is visible,
/// and opening that file a second time would drop SQLite's locks on it.
fn hint_file(database: &Path) -> PathBuf {
    with_suffix(database, "-hint")
}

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
    _files: Option<RecommendedWatcher>,
    listener: Option<tokio::task::AbortHandle>,
}

impl Hints {
    /// How often to poll without a hint.
    pub const POLL: Duration = Duration::from_secs(1);

    pub fn start(location: &Location, poll_now: impl Fn() + Send + Sync + 'static) -> Self {
        match location {
            Location::File(database) => Self { _files: watch(database, poll_now), listener: None },
            Location::Postgres(options) => {
                let (options, poll_now) = ((**options).clone(), Arc::new(poll_now));
                let listening = network().spawn(async move {
                    let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(options);
                    loop {
                        if let Ok(mut listener) = PgListener::connect_with(&pool).await
                            && listener.listen(CHANNEL).await.is_ok()
                        {
                            // For what was written while nobody listened.
                            poll_now();
                            while listener.try_recv().await.is_ok() {
                                poll_now();
                            }
                        }
                        tokio::time::sleep(Duration::from_secs(1)).await;
                    }
                });
                Self { _files: None, listener: Some(listening.abort_handle()) }
            }
        }
    }
}

fn watch(database: &Path, poll_now: impl Fn() + Send + 'static) -> Option<RecommendedWatcher> {
    let name = hint_file(database).file_name()?.to_owned();
    let on_event = move |event: notify::Result<notify::Event>| {
        if event.is_ok_and(|event| event.paths.iter().any(|path| path.ends_with(&name))) {
            poll_now();
        }
    };
    // Any other kind would come with each page that is written to the database.
    let only_new_files = notify::Config::default().with_event_kinds(EventKindMask::CREATE);
    let mut watcher = RecommendedWatcher::new(on_event, only_new_files).ok()?;
    watcher.watch(database.parent()?, notify::RecursiveMode::NonRecursive).ok()?;
    Some(watcher)
}

impl Drop for Hints {
    fn drop(&mut self) {
        if let Some(listener) = &self.listener {
            listener.abort();
        }
    }
}
