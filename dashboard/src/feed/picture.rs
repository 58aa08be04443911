//! What one poll saw. Requests read this, so that they need no database.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use axum::http::Uri;
use fairway_model::wakes::WatcherHealth;
use fairway_model::{Error, Result, Span, Time};
use fairway_rules::coordinator::{Agenda, Outline, outline_of};
use fairway_state::{View, World};
use fairway_store::{Project, Share, WATCHER_TERM};

use crate::access::{Audience, Lens, Secrets};
use crate::archive::Archive;
use crate::reply::{Content, Failure};

/// A poll that takes this long is taken for a database that is away.
pub const OVERDUE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Picture {
    pub project: Project,
    /// The path of `public_url`, or else of the project's mount, with no slash at its end.
    pub prefix: String,
    /// Open work.
    pub world: Arc<World>,
    /// Its waits and actions.
    pub agenda: Arc<Agenda>,
    pub derived: Arc<Derived>,
    /// When the database last answered.
    pub now: Time,
    pub answered_at: Instant,
    /// When the last poll began.
    pub polled_at: Instant,
    /// How long the poller may sleep after it, beyond the usual.
    pub rest: Duration,
    /// Goes up whenever connections made earlier may lead to another database.
    pub generation: u64,
    pub database_error: Option<Error>,
    pub config_error: Option<Error>,
    pub watcher: WatcherHealth,
    /// The share links that are valid now, by their tokens' hashes.
    pub links: HashMap<String, Share>,
    /// Those that have expired or were revoked.
    pub ended_links: Arc<HashMap<String, Share>>,
    pub archive: Arc<Archive>,
    pub polls: u64,
    /// Statements that the poller has run.
    pub queries: u64,
    /// Subjects that it has projected.
    pub projections: u64,
    /// Wake attempts seen since the start, by outcome.
    pub wakes: HashMap<&'static str, u64>,
}

/// What is worked out from a picture when first asked for, once for all viewers.
pub struct Derived {
    pub since: Instant,
    outline: OnceLock<Outline>,
    secrets: OnceLock<Secrets>,
    /// Pages that have refreshed themselves, by audience and address.
    pub pages: Mutex<HashMap<(Audience, Uri), Rendered>>,
}

type Rendered = Arc<OnceLock<Result<Content, Failure>>>;

impl Derived {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            since: Instant::now(),
            outline: OnceLock::new(),
            secrets: OnceLock::new(),
            pages: Mutex::default(),
        })
    }
}

impl Picture {
    pub fn view(&self) -> View<'_> {
        View::new(&self.world, &self.project.config, self.now)
    }

    pub fn lens<'a>(&'a self, audience: &'a Audience) -> Lens<'a> {
        Lens::new(self.view(), audience, self, &self.derived.secrets)
    }

    /// The coordinator's plan, with nothing left out.
    pub fn plan(&self) -> &Outline {
        self.derived.outline.get_or_init(|| outline_of(self.view(), &self.agenda, &self.watcher))
    }

    /// When a watcher last said that it was alive.
    pub fn heartbeat(&self) -> Option<Time> {
        self.watcher.heartbeat_expires_at.map(|expiry| expiry - WATCHER_TERM)
    }

    /// Whether both would show the same banners.
    pub fn is_as_healthy_as(&self, other: &Self) -> bool {
        let health = |picture: &Self| {
            let WatcherHealth { alive, sending, notes, forge, .. } = picture.watcher.clone();
            (picture.is_current(), picture.config_error.clone(), alive, sending, notes, forge)
        };
        health(self) == health(other)
    }

    /// The time at which a page is made. `now` stands still while the database is away.
    pub fn clock(&self) -> Time {
        self.now + Span::from_millis(self.answered_at.elapsed().as_millis() as i64)
    }

    pub fn is_overdue(&self) -> bool {
        self.polled_at.elapsed() > OVERDUE + self.rest
    }

    pub fn is_current(&self) -> bool {
        self.database_error.is_none() && !self.is_overdue()
    }

    pub fn require_current(&self) -> Result<()> {
        if self.is_current() { Ok(()) } else { Err(Error::try_again("the database cannot be read")) }
    }
}
