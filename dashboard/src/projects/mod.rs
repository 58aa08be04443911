//! `--all`: the user's list of projects, served as it changes. Each has its own poller, gate and streams.

mod bulletin;
mod dispatch;
mod front;
mod slot;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fairway_model::{Error, Result, text};
use fairway_store::{ListFollower, ProjectList, ProjectName};
use futures_util::future::join_all;
use tokio::sync::watch;

use crate::Settings;
use crate::app::Listing;
use bulletin::Bulletin;

pub use dispatch::Dispatcher;
pub use slot::{Slot, Standing};

/// How long a page about all projects waits for the slowest of them.
const PATIENCE: Duration = Duration::from_millis(500);

/// The list as it is being served.
#[derive(Default)]
pub struct Served {
    pub slots: BTreeMap<ProjectName, Arc<Slot>>,
    /// What is wrong with the list's file.
    pub problems: Vec<Error>,
    /// The path of the list's `public_url`.
    prefix: String,
}

pub struct Projects {
    pub settings: Settings,
    follower: Mutex<ListFollower>,
    served: watch::Sender<Arc<Served>>,
    names: watch::Sender<Vec<ProjectName>>,
    bulletin: Bulletin,
}

impl Projects {
    pub fn start(follower: ListFollower, settings: Settings) -> Result<Arc<Self>> {
        let (served, names, bulletin) = Default::default();
        let projects = Arc::new(Self { settings, follower: follower.into(), served, names, bulletin });
        projects.serve(&projects.follower.lock().expect("no holder panics"));
        let followed = projects.clone();
        let follow = move || {
            loop {
                std::thread::sleep(ListFollower::POLL);
                followed.follow_list();
                followed.served().slots.values().for_each(|slot| slot.tend());
            }
        };
        let started = std::thread::Builder::new().name("list".into()).spawn(follow);
        started.map(|_| projects).map_err(|error| Error::refused(error.to_string()))
    }

    pub fn served(&self) -> Arc<Served> {
        self.served.borrow().clone()
    }

    /// With every change to the list that was made before this call.
    async fn served_now(self: &Arc<Self>) -> Arc<Served> {
        let projects = self.clone();
        drop(tokio::task::spawn_blocking(move || projects.follow_list()).await);
        self.served()
    }

    /// Like [`Projects::served_now`], with each project polled too.
    async fn polled(self: &Arc<Self>) -> Arc<Served> {
        let served = self.served_now().await;
        let poll = async |slot: Arc<Slot>| {
            if let Standing::Serving(app, _) = slot.opened().await {
                app.feed.fresh().await;
            }
        };
        drop(tokio::time::timeout(PATIENCE, join_all(served.slots.values().cloned().map(poll))).await);
        served
    }

    fn follow_list(&self) {
        let mut follower = self.follower.lock().expect("no holder panics");
        if follower.poll() {
            self.serve(&follower);
        }
    }

    fn serve(&self, follower: &ListFollower) {
        let (ProjectList { entries, dashboard, .. }, before) = (&follower.list, self.served());
        before.slots.values().filter(|slot| !entries.contains(&slot.entry)).for_each(|slot| slot.close());
        let slots = entries.iter().map(|entry| {
            let kept = before.slots.get(&entry.name).filter(|slot| slot.entry == *entry).cloned();
            let listing = Listing { name: entry.name.clone(), all: self.names.subscribe() };
            let listing = (!self.settings.shared).then_some(listing);
            let open = || Slot::open(entry.clone(), self.settings.clone(), listing, self.bulletin.clone());
            (entry.name.clone(), kept.unwrap_or_else(open))
        });
        let prefix = crate::routes::path_of(dashboard.public_url.as_deref());
        let served = Served { slots: slots.collect(), problems: follower.problems(), prefix };
        for problem in served.problems.iter().filter(|problem| !before.problems.contains(problem)) {
            tracing::warn!("{}", text::one_line(&problem.to_string()));
        }
        self.names.send_replace(served.slots.keys().cloned().collect());
        self.served.send_replace(served.into());
        self.bulletin.post(None);
    }
}
