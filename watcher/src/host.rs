//! What a service gets from the process that it runs in, alone or as one of many.

use std::sync::Arc;
use std::time::Duration;

use fairway_model::{Error, Result};
use fairway_store::ProjectName;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::transport::Variables;

#[derive(Clone)]
pub struct Host {
    pub runtime: Arc<Runtime>,
    pub variables: Variables,
    /// Secrets beyond those that the trusted config names.
    pub withheld: Vec<String>,
    /// With none, the process serves no other.
    pub project: Option<ProjectName>,
    stop: watch::Receiver<bool>,
}

pub fn runtime() -> Result<Runtime> {
    runtime_of(1)
}

fn runtime_of(workers: usize) -> Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build().map_err(cannot_start)
}

fn cannot_start(error: std::io::Error) -> Error {
    Error::try_again(format!("the watcher cannot start: {error}"))
}

impl Host {
    /// The whole process, which SIGTERM or Ctrl-C stops.
    pub fn new(workers: usize) -> Result<Self> {
        let (runtime, (sender, stop)) = (runtime_of(workers)?, watch::channel(false));
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (_inside, sender) = (runtime.enter(), sender.clone());
            let mut stream = signal(kind).map_err(cannot_start)?;
            runtime.spawn(async move { stream.recv().await.map(|()| sender.send_replace(true)) });
        }
        Ok(Self { runtime: runtime.into(), variables: Variables::default(), withheld: Vec::new(), project: None, stop })
    }

    /// One project's share of it, which `stop` ends.
    pub fn for_project(&self, name: ProjectName, variables: Variables, stop: watch::Receiver<bool>) -> Self {
        Self { variables, project: Some(name), stop, ..self.clone() }
    }

    pub fn withholding(self, withheld: Vec<String>) -> Self {
        Self { withheld, ..self }
    }

    pub fn is_stopping(&self) -> bool {
        *self.stop.borrow()
    }

    pub fn on_stop(&self, tell: impl FnOnce() + Send + 'static) {
        let mut stop = self.stop.clone();
        self.runtime.spawn(async move {
            let _ = stop.wait_for(|stopping| *stopping).await.is_ok();
            tell();
        });
    }

    /// Ends what still runs, unless another project needs the runtime.
    pub fn shut_down(self) {
        if let Some(runtime) = Arc::into_inner(self.runtime) {
            runtime.shutdown_timeout(Duration::from_secs(1));
        }
    }
}
