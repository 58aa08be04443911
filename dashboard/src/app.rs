//! What every request for one project shares.

use std::sync::Arc;

use fairway_model::{Result, Span};
use fairway_store::{ProjectName, Reader};
use tokio::sync::{Semaphore, watch};

use crate::archive::Archive;
use crate::export;
use crate::feed::{Feed, Poller, Seats};

/// How many of one project's pages are rendered at once, which also bounds its connections to the database.
pub const RENDERED_AT_ONCE: usize = 8;

/// What is the same for every project of a process.
#[derive(Clone)]
pub struct Settings {
    /// Whether visitors need a share link.
    pub shared: bool,
    pub keep_alive: Span,
    pub seats: Seats,
}

/// A project's place on the user's list. A dashboard that is shared gives none out, so no page can name another project.
#[derive(Clone)]
pub struct Listing {
    pub name: ProjectName,
    pub all: watch::Receiver<Vec<ProjectName>>,
}

pub struct App {
    pub feed: Arc<Feed>,
    pub archive: Arc<Archive>,
    pub exports: export::Turns,
    /// Each project has its own, so that a database which hangs holds up no other's pages.
    pub renderers: Arc<Semaphore>,
    pub shared: bool,
    pub keep_alive: Span,
    pub listing: Option<Listing>,
}

impl App {
    pub fn open(reader: Reader, settings: &Settings, listing: Option<Listing>) -> Result<(Arc<Self>, Poller)> {
        let (feed, poller) = Feed::open(reader, settings)?;
        let app = Self {
            archive: feed.picture().archive.clone(),
            feed,
            exports: Default::default(),
            renderers: Semaphore::new(RENDERED_AT_ONCE).into(),
            shared: settings.shared,
            keep_alive: settings.keep_alive,
            listing,
        };
        Ok((app.into(), poller))
    }
}
