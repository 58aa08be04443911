//! A webhook that notes when each request arrives.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::body::Bytes;
use axum::routing::post;
use fairway_bench::stores::CONFIG;

use crate::Result;
use crate::process::until;
use crate::site::Site;

/// Wakes for the role `ui` go to a receiver that never answers.
const HUNG: &str = r#"
[[provider_targets]]
domain = "ui"
type = "notifier"
target = "hung"

[[external_notifiers]]
name = "hung"
type = "webhook"
mode = "send"
target_env = "HUNG_URL"
"#;

pub struct Receiver {
    pub url: String,
    arrivals: Arc<Mutex<Vec<Instant>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Receiver {
    pub fn start() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let arrivals = Arc::new(Mutex::new(Vec::new()));
        let noted = arrivals.clone();
        let note = move |_: Bytes| async move { noted.lock().expect("no holder panics").push(Instant::now()) };
        let routes = axum::Router::new().route("/", post(note)).route("/hung", post(std::future::pending::<()>));
        let listener = {
            let (_inside, socket) = (runtime.enter(), tokio::net::TcpSocket::new_v4()?);
            socket.bind(([127, 0, 0, 1], 0).into())?;
            // Alertmanager opens thousands of connections at once, and must not be made to retry.
            socket.listen(20_000)?
        };
        let url = format!("http://{}/", listener.local_addr()?);
        runtime.spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, arrivals, _runtime: runtime })
    }

    /// Has the project send its wakes here, signed.
    pub fn subscribe(&self, site: &mut Site) {
        let webhook = "type = \"webhook\"\ntarget_env = \"WAKES_URL\"\nsecret_env = \"WAKES_SECRET\"";
        site.sandbox.configure(&(CONFIG.replace("type = \"log\"", webhook) + HUNG));
        site.sandbox.set("WAKES_URL", &self.url).set("HUNG_URL", format!("{}hung", self.url));
        site.sandbox.set("WAKES_SECRET", "whsec_YmVuY2htYXJrLW9ubHktYmVuY2htYXJrLW9ubHk=");
    }

    pub fn count(&self) -> usize {
        self.arrivals.lock().expect("no holder panics").len()
    }

    /// When request number `count` arrived, counting from one.
    pub fn arrival(&self, count: usize) -> Result<Instant> {
        until("a webhook", || Ok(self.arrivals.lock().expect("no holder panics").get(count - 1).copied()))
    }
}
