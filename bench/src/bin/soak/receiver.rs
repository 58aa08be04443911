//! The webhook that wakes arrive at.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::HeaderMap;
use fairway_bench::Result;
use serde_json::Value;

use crate::Figure;
use crate::writers::task_id;

pub struct Receiver {
    pub url: String,
    /// For each task, the id of every wake that told of its approval.
    wakes: Arc<Mutex<HashMap<String, Vec<String>>>>,
}

impl Receiver {
    pub fn start(runtime: &tokio::runtime::Runtime) -> Result<Self> {
        let wakes = Arc::<Mutex<HashMap<_, Vec<_>>>>::default();
        let noted = wakes.clone();
        let note = move |headers: HeaderMap, body: Bytes| async move {
            let body: Value = serde_json::from_slice(&body).unwrap_or_default();
            let id = headers.get("webhook-id").and_then(|id| id.to_str().ok()).unwrap_or_default();
            if let Some(task) = body["data"]["task_id"].as_str().filter(|_| body["type"] == "review_wait.resolved") {
                noted.lock().expect("no holder panics").entry(task.to_owned()).or_default().push(id.to_owned());
            }
        };
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
        let url = format!("http://{}/", listener.local_addr()?);
        runtime.spawn(axum::serve(listener, axum::Router::new().route("/", axum::routing::post(note))).into_future());
        Ok(Self { url, wakes })
    }

    pub fn has_heard_of(&self, task: &str) -> bool {
        self.wakes.lock().expect("no holder panics").contains_key(task)
    }

    /// `last_tasks` has the number of each writer's last task. All of them were approved.
    pub fn figures(&self, last_tasks: &[u32]) -> [Figure; 4] {
        let tasks = last_tasks
            .iter()
            .enumerate()
            .flat_map(|(writer, &last)| (1..=last).map(move |number| task_id(writer, number)));
        let missing = tasks.filter(|task| !self.has_heard_of(task)).count();
        let wakes = self.wakes.lock().expect("no holder panics");
        let repeats = || wakes.values().flat_map(|ids| ids[1..].iter().map(|id| *id == ids[0]));
        [
            Figure::plain("Wakes delivered", wakes.len()),
            Figure::must_be_zero("Wakes missing", missing),
            Figure::plain("Wakes repeated after a kill, with the same id", repeats().filter(|&same| same).count()),
            Figure::must_be_zero("Wakes repeated with another id", repeats().filter(|&same| !same).count()),
        ]
    }
}
