//! One listed project: the thread that opens it and polls it, and opens it again after any failure.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use fairway_model::{Error, Result, text};
use fairway_store::{Entry, Reader};
use tokio::sync::watch;

use super::bulletin::Bulletin;
use crate::app::Listing;
use crate::{App, Settings, routes};

const RETRY: Duration = Duration::from_secs(2);
/// How long a request waits for a project that is still being read.
const OPENING: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub enum Standing {
    Opening,
    Serving(Arc<App>, Router),
    Failed(Error),
    Removed,
}

pub struct Slot {
    pub entry: Entry,
    standing: watch::Sender<Standing>,
    bulletin: Bulletin,
    was_overdue: AtomicBool,
}

impl Slot {
    pub(super) fn open(entry: Entry, settings: Settings, listing: Option<Listing>, bulletin: Bulletin) -> Arc<Self> {
        let standing = watch::Sender::new(Standing::Opening);
        let slot = Arc::new(Self { entry, standing, bulletin, was_overdue: false.into() });
        let (own, thread) = (slot.clone(), std::thread::Builder::new().name("poller".into()));
        if let Err(error) = thread.spawn(move || own.keep_serving(&settings, listing.as_ref())) {
            slot.change_to(Standing::Failed(Error::try_again(format!("it cannot be given a thread: {error}"))));
        }
        slot
    }

    pub fn standing(&self) -> Standing {
        self.standing.borrow().clone()
    }

    /// Its standing once it has first been tried.
    pub async fn opened(&self) -> Standing {
        let mut standing = self.standing.subscribe();
        let tried = standing.wait_for(|standing| !matches!(standing, Standing::Opening));
        let _ = tokio::time::timeout(OPENING, tried).await.is_ok();
        self.standing()
    }

    pub(super) fn close(&self) {
        self.change_to(Standing::Removed);
    }

    /// Done from outside, because a poller that hangs cannot say so.
    pub(super) fn tend(&self) {
        let Standing::Serving(app, _) = self.standing() else { return };
        app.archive.tidy();
        let is_overdue = app.feed.picture().is_overdue();
        if self.was_overdue.swap(is_overdue, Ordering::Relaxed) != is_overdue {
            self.bulletin.post(Some(&self.entry.name));
        }
    }

    /// Says whether that changed anything. A project that was removed stays so.
    fn change_to(&self, next: Standing) -> bool {
        let changed = self.standing.send_if_modified(|standing| {
            match (&*standing, &next) {
                (Standing::Removed, _) => return false,
                (Standing::Failed(before), Standing::Failed(error)) if before == error => return false,
                (Standing::Serving(app, _), _) => app.feed.close(),
                (Standing::Opening | Standing::Failed(_), _) => {}
            }
            *standing = next;
            true
        });
        if changed {
            self.bulletin.post(Some(&self.entry.name));
        }
        changed
    }

    fn keep_serving(&self, settings: &Settings, listing: Option<&Listing>) {
        let _named = tracing::info_span!("project", name = %self.entry.name).entered();
        while !matches!(self.standing(), Standing::Removed) {
            let served = catch_unwind(AssertUnwindSafe(|| self.serve(settings, listing)));
            if let Err(error) = served.unwrap_or_else(|_| Err(Error::refused("reading it met a bug in Fairway"))) {
                if self.change_to(Standing::Failed(error.clone())) {
                    tracing::warn!("{}", text::one_line(&error.to_string()));
                }
                std::thread::sleep(RETRY);
            }
        }
    }

    /// Until the project is removed, or its config names another database.
    fn serve(&self, settings: &Settings, listing: Option<&Listing>) -> Result<()> {
        let project = self.entry.open()?;
        let db_path = project.config.fairway.db_path.clone();
        let (app, mut poller) = App::open(Reader::open(project)?, settings, listing.cloned())?;
        let is_listed = self.change_to(Standing::Serving(app.clone(), routes::router(app.clone())));
        while is_listed && !app.feed.is_closed() && app.feed.picture().project.config.fairway.db_path == db_path {
            if poller.step(&app.feed) {
                self.bulletin.post(Some(&self.entry.name));
            }
        }
        Ok(())
    }
}
