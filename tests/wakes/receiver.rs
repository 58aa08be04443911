//! An HTTP server on loopback that keeps what it is sent, and answers as it was told to.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use fairway_tests::eventually;
use serde_json::Value;

/// It stands for the secret part of a webhook's URL.
pub const SECRET_PATH: &str = "T000-hunter2";

#[derive(Clone)]
pub enum Reply {
    Status(u16),
    Header(u16, &'static str, String),
    Body(String),
    Hang,
    /// A success whose body never ends.
    Endless,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub headers: HeaderMap,
    pub body: String,
    pub at: Instant,
}

impl Request {
    pub fn id(&self) -> &str {
        self.headers["webhook-id"].to_str().unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

pub struct Receiver {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Receiver {
    /// After `replies`, it answers 200.
    pub fn start(replies: &[Reply]) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/{SECRET_PATH}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (kept, replies) = (requests.clone(), Arc::new(Mutex::new(VecDeque::from(replies.to_vec()))));
        let answer = move |headers: HeaderMap, body: String| {
            let reply = replies.lock().unwrap().pop_front().unwrap_or(Reply::Status(200));
            // A careless receiver echoes what it was sent.
            let echo = format!("{SECRET_PATH} {headers:?}");
            kept.lock().unwrap().push(Request { headers, body, at: Instant::now() });
            let status = |code| StatusCode::from_u16(code).unwrap();
            async move {
                match reply {
                    Reply::Status(code) => (status(code), echo).into_response(),
                    Reply::Header(code, name, value) => (status(code), [(name, value)]).into_response(),
                    Reply::Body(body) => body.into_response(),
                    Reply::Hang => std::future::pending().await,
                    Reply::Endless => {
                        let chunks = futures_util::stream::repeat(Ok::<_, std::convert::Infallible>(vec![b'x'; 65536]));
                        axum::body::Body::from_stream(chunks).into_response()
                    }
                }
            }
        };
        runtime.spawn(async move { axum::serve(listener, axum::Router::new().fallback(answer)).await });
        Self { url, requests, _runtime: runtime }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn at_least(&self, count: usize) -> Vec<Request> {
        eventually(&format!("{count} requests"), || Some(self.requests()).filter(|requests| requests.len() >= count))
    }
}
