//! A running dashboard, and a client for it.

use std::io::{BufRead, BufReader, Lines};
use std::time::Instant;

use fairway_tests::{Background, PATIENCE, Sandbox};
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::HeaderMap;
use serde_json::Value;

pub const ROLES: &str = "[[roles]]\nname = \"backend\"\n[[roles]]\nname = \"ops\"\n[[roles]]\nname = \"security\"\n";

/// Every page and list, for a project that has the task `T-1` and the track `auth`.
pub const ROUTES: [&str; 38] = [
    "/",
    "/?only=stuck",
    "/waits",
    "/waits?all=true",
    "/waits?all=true&format=csv",
    "/waits?all=true&format=json",
    "/board",
    "/board?status=all",
    "/board?status=all&format=csv",
    "/board?status=all&format=json",
    "/agents",
    "/agents?format=json",
    "/graph",
    "/graph?task=T-1",
    "/graph?task=T-1&format=json",
    "/tasks/T-1",
    "/tracks",
    "/tracks/auth",
    "/live",
    "/digest",
    "/reports",
    "/reports?format=csv",
    "/reports?report=usage",
    "/reports?report=usage&format=daily",
    "/reports?report=automation",
    "/reports?report=automation&format=csv",
    "/diagnostics",
    "/metrics",
    "/api/v1",
    "/api/v1/openapi.json",
    "/api/v1/review-waits",
    "/api/v1/review-waits?all=true",
    "/api/v1/waits",
    "/api/v1/waits?all=true",
    "/api/v1/waits?task=T-1&all=true",
    "/api/v1/tasks",
    "/api/v1/tasks/T-1",
    "/api/v1/plan",
];

/// `config` goes before the roles.
pub fn project(config: &str) -> Sandbox {
    Sandbox::with_config(&format!("{config}\n{ROLES}"))
}

/// Adds a task that needs review by ops, and routes it.
pub fn in_review(sandbox: &Sandbox, id: &str) {
    sandbox.all(&format!(
        "add {id} --title 'Work on {id}' --role backend --review-domains ops\nclaim {id}\nroute review {id}"
    ));
}

/// Imports `B-1` to `B-count`.
pub fn import(sandbox: &Sandbox, count: usize, notes: &str) {
    let tasks: Vec<_> = (1..=count)
        .map(|n| serde_json::json!({ "id": format!("B-{n}"), "title": "Bulk", "role": "backend", "notes": notes }))
        .collect();
    sandbox.write("bulk.json", serde_json::json!({ "tasks": tasks }).to_string());
    sandbox.ok("import bulk.json");
}

pub struct Dashboard {
    pub url: String,
    pub process: Background,
    /// Sent as a bearer token.
    pub token: Option<String>,
    client: Client,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    pub fn of(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, body: String::from_utf8_lossy(&response.bytes().unwrap()).into() }
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.body.contains(words), "{words:?} is not in:\n{}", self.body);
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.body.contains(words), "{words:?} is in:\n{}", self.body);
        self
    }

    /// The markup of one section of a page, or nothing.
    pub fn panel(&self, id: &str) -> &str {
        let section = self.body.split(&format!("<section id=\"{id}\"")).nth(1).unwrap_or_default();
        section.split("</section>").next().unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// One of a sheet of metrics.
    pub fn sample(&self, name: &str) -> f64 {
        let sample = self.body.lines().find_map(|line| line.strip_prefix(&format!("fairway_{name} ")));
        sample.unwrap_or_else(|| panic!("no {name} in {}", self.body)).parse().unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Dashboard {
    pub fn start(sandbox: &Sandbox, flags: &str) -> Self {
        fairway_watcher::install_tls();
        let process = sandbox.spawn(&format!("dashboard --json --listen 127.0.0.1:0 {flags}"));
        let url = serde_json::from_str::<Value>(&process.line_with("\"url\"")).unwrap()["url"].as_str().unwrap().into();
        // A connection that is kept could be used again just as the dashboard drops it for being idle.
        let client = Client::builder().pool_max_idle_per_host(0).no_proxy().timeout(PATIENCE);
        let client = client.redirect(reqwest::redirect::Policy::none()).build().unwrap();
        Self { url, process, token: None, client }
    }

    /// Makes a link, uses it from now on, and returns its id.
    pub fn share(&mut self, sandbox: &Sandbox, flags: &str) -> String {
        let link = sandbox.json(&format!("share create {flags}"));
        self.token = link["token"].as_str().map(Into::into);
        link["id"].as_str().unwrap().into()
    }

    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub fn method(&self, method: reqwest::Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub fn request(&self, path: &str) -> RequestBuilder {
        self.method(reqwest::Method::GET, path)
    }

    pub fn get(&self, path: &str) -> Answer {
        Answer::of(self.request(path))
    }

    #[track_caller]
    pub fn page(&self, path: &str) -> Answer {
        self.get(path).is(200)
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        self.page(path).json()
    }

    /// `/metrics`, read without asking for a poll.
    pub fn metrics(&self) -> Answer {
        Answer::of(self.request("/metrics").header("fairway-refresh", "1")).is(200)
    }

    pub fn metric(&self, name: &str) -> f64 {
        self.page("/metrics").sample(name)
    }

    pub fn events(&self) -> Events {
        Events::of(self.request("/events"))
    }

    pub fn resume(&self, id: &str) -> Events {
        Events::of(self.request("/events").header("last-event-id", id))
    }
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Event {
    pub id: String,
    pub name: String,
    pub data: Value,
}

impl Event {
    /// Its name, and the wait or task that it is about.
    pub fn label(&self) -> String {
        let about = self.data["wait_id"].as_str().or(self.data["id"].as_str());
        format!("{} {}", self.name, about.unwrap_or_default()).trim().into()
    }
}

pub struct Events(Lines<BufReader<Response>>);

impl Events {
    pub fn of(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        assert_eq!(
            (response.status().as_u16(), response.headers()["content-type"].to_str().unwrap()),
            (200, "text/event-stream")
        );
        Self(BufReader::new(response).lines())
    }

    /// Every event up to and including the one with this label.
    #[track_caller]
    pub fn until(&mut self, label: &str) -> Vec<Event> {
        let mut seen = Vec::new();
        while seen.last().is_none_or(|event: &Event| event.label() != label) {
            let Some(event) = self.next() else { panic!("no {label} came after {:?}", labels(&seen, "")) };
            seen.push(event);
        }
        seen
    }
}

impl Iterator for Events {
    type Item = Event;

    /// `None` once the stream has ended, or has brought only pings for too long.
    fn next(&mut self) -> Option<Event> {
        let (mut event, started) = (Event::default(), Instant::now());
        while started.elapsed() < PATIENCE {
            match self.0.next()?.ok()?.split_once(": ") {
                Some(("id", id)) => event.id = id.into(),
                Some(("event", name)) => event.name = name.into(),
                Some(("data", data)) => event.data = serde_json::from_str(data).unwrap(),
                None if !event.name.is_empty() => return Some(event),
                _ => {}
            }
        }
        None
    }
}

/// The labels of the events whose names start with `family`.
pub fn labels(events: &[Event], family: &str) -> Vec<String> {
    events.iter().filter(|event| event.name.starts_with(family)).map(Event::label).collect()
}
