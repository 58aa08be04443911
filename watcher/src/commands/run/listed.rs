//! The thread that watches one project of the list, and starts again after any failure.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::JoinHandle;
use std::time::Duration;

use fairway_host::local_caller;
use fairway_model::{Error, Result, text};
use fairway_store::Entry;
use fairway_watching::{Writer, secret_variables};
use tokio::sync::watch;

use super::Watch;
use crate::host::Host;
use crate::transport::{SecretNames, Variables};

const RETRY: Duration = Duration::from_secs(2);

/// All that the user has said of a project, none of which an agent can write. A change starts its watch anew.
#[derive(Clone, PartialEq)]
pub(super) struct Terms {
    pub entry: Entry,
    trusted: Option<String>,
    variables: BTreeMap<String, String>,
}

impl Terms {
    pub fn of(entry: &Entry) -> Result<Self> {
        Ok(Self { entry: entry.clone(), trusted: entry.trusted_source()?, variables: entry.variables()? })
    }
}

pub(super) struct Listed {
    pub terms: Terms,
    stop: watch::Sender<bool>,
    thread: JoinHandle<()>,
}

impl Listed {
    pub fn start(terms: Terms, watch: &Watch, host: &Host, secrets: &SecretNames) -> std::io::Result<Self> {
        let (entry, (stop, stopped)) = (terms.entry.clone(), watch::channel(false));
        let variables = Variables::of_entry(&entry, &terms.variables, secrets.clone());
        let host = host.for_project(entry.name.clone(), variables, stopped);
        let watch = Watch { project: Some(entry.name.clone()), ..watch.clone() };
        let thread = std::thread::Builder::new().name("project".into());
        let thread = thread.spawn(move || keep_watching(&entry, &watch, &host))?;
        Ok(Self { terms, stop, thread })
    }

    pub fn stop(self) -> JoinHandle<()> {
        self.stop.send_replace(true);
        self.thread.thread().unpark();
        self.thread
    }
}

fn keep_watching(entry: &Entry, watch: &Watch, host: &Host) {
    let _named = tracing::info_span!("project", name = %entry.name).entered();
    let mut failing = None;
    while !host.is_stopping() {
        let watched = catch_unwind(AssertUnwindSafe(|| watch_once(entry, watch, host)));
        let failure = watched.unwrap_or_else(|_| Err(Error::refused("watching it met a bug in Fairway"))).err();
        if let Some(error) = failure.as_ref().filter(|_| failure != failing) {
            tracing::error!("{}", text::one_line(&error.to_string()));
        }
        failing = failure;
        if !host.is_stopping() {
            std::thread::park_timeout(RETRY);
        }
    }
    tracing::info!("no longer watching");
}

/// The watch starts on the config that was trusted, and then takes the present one for an edit of that.
fn watch_once(entry: &Entry, watch: &Watch, host: &Host) -> Result<()> {
    let project = entry.open()?;
    let trusted = entry.trusted_config_of(&project)?;
    let host = host.clone().withholding(secret_variables(&project.config).cloned().collect());
    let mut writer = Writer::open(project, local_caller(None, None))?;
    let present = std::mem::replace(&mut writer.project.config, trusted.into());
    let mut service = watch.start(host, writer, Vec::new())?;
    service.courier.follower.store.project.config = present;
    watch.follow(service)
}
