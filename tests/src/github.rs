//! A stand-in for one repository in GitHub's REST API, on loopback. It pages, tags and refuses as GitHub documents.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde_json::{Value, json};

use crate::eventually;

pub const GITHUB_TOKEN: &str = "a-token-for-the-mock";

#[derive(Debug, Clone)]
pub struct Asked {
    /// From the repository on, with its query.
    pub path: String,
    pub status: u16,
    pub at: Instant,
}

#[derive(Debug, Clone, Default)]
pub struct Refusal {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub message: &'static str,
    /// Only paths that hold this are refused.
    pub of: &'static str,
    pub once: bool,
}

#[derive(Default)]
pub struct Repository {
    pub pulls: Vec<Value>,
    /// By path, such as `pulls/1/reviews`. Any other list is empty.
    pub lists: HashMap<String, Vec<Value>>,
    pub tip_of_main: String,
    pub refusal: Option<Refusal>,
    pub asked: Vec<Asked>,
}

pub struct GitHub {
    pub url: String,
    repository: Arc<Mutex<Repository>>,
    _runtime: tokio::runtime::Runtime,
}

impl Repository {
    pub fn open(&mut self, branch: &str, commit: &str) -> &mut Value {
        let number = self.pulls.len() + 1;
        let side = |name: &str, sha: &str| json!({ "ref": name, "label": format!("acme:{name}"), "sha": sha, "repo": { "id": 1 } });
        self.pulls.push(json!({
            "number": number, "html_url": format!("https://forge.example/acme/shop/pull/{number}"), "state": "open",
            "draft": false, "user": { "login": "bot" }, "head": side(branch, commit), "base": side("main", &"0".repeat(40)),
            "mergeable": true, "merge_commit_sha": "7".repeat(40), "merged_at": null, "closed_at": null,
            "updated_at": fairway_model::Time::system(),
        }));
        &mut self.pulls[number - 1]
    }

    pub fn close(&mut self, number: usize, merged_as: Option<&str>) {
        let (pull, now) = (&mut self.pulls[number - 1], json!(fairway_model::Time::system()));
        if let Some(commit) = merged_as {
            (pull["merged_at"], pull["merge_commit_sha"]) = (now.clone(), commit.into());
        }
        (pull["state"], pull["closed_at"], pull["updated_at"]) = ("closed".into(), now.clone(), now);
    }

    /// Gives `item` an id, and adds it.
    pub fn add(&mut self, path: &str, mut item: Value) -> usize {
        let id = self.lists.values().map(Vec::len).sum::<usize>() + 1;
        item["id"] = id.into();
        self.lists.entry(path.into()).or_default().push(item);
        id
    }

    /// With no conclusion, it is still running. It takes the place of an earlier run of that name.
    pub fn check_run(&mut self, commit: &str, name: &str, conclusion: Option<&str>) {
        let (path, status) =
            (format!("commits/{commit}/check-runs"), conclusion.map_or("in_progress", |_| "completed"));
        let run =
            json!({ "name": name, "status": status, "conclusion": conclusion, "html_url": "https://ci.example/1" });
        self.lists
            .entry(path.clone())
            .or_default()
            .iter_mut()
            .filter(|it| it["name"] == name)
            .for_each(|it| *it = Value::Null);
        self.add(&path, run);
    }

    fn page(&self, path: &str, query: &HashMap<String, String>) -> Option<(Value, bool)> {
        let mut items = match path.split('/').collect::<Vec<_>>()[..] {
            ["pulls", number] => return Some((self.pulls.get(number.parse::<usize>().ok()? - 1)?.clone(), false)),
            ["git", "ref", "heads", _] => return Some((json!({ "object": { "sha": self.tip_of_main } }), false)),
            ["pulls"] => self.pulls.iter().rev().filter(|pull| pull["state"] == *query["state"]).cloned().collect(),
            _ => self.lists.get(path).cloned().unwrap_or_default(),
        };
        items.retain(|item| !item.is_null());
        items.iter_mut().filter_map(Value::as_object_mut).for_each(|item| drop(item.remove("mergeable")));
        if query.get("sort").is_some_and(|sort| sort == "updated") {
            items.sort_by_key(|pull| std::cmp::Reverse(pull["updated_at"].to_string()));
        }
        let number = |key: &str, usual| query.get(key).map_or(usual, |number| number.parse().unwrap());
        let (size, page, total) = (number("per_page", 30).min(100), number("page", 1), items.len());
        let items: Vec<_> = items.into_iter().skip(size * (page - 1)).take(size).collect();
        let is_wrapped = path.ends_with("check-runs");
        Some((
            if is_wrapped { json!({ "total_count": total, "check_runs": items }) } else { items.into() },
            size * page < total,
        ))
    }

    fn answer(
        &mut self,
        method: &Method,
        path: &str,
        query: &HashMap<String, String>,
        headers: &HeaderMap,
        body: &str,
    ) -> Response {
        if headers.get("authorization").is_none_or(|it| *it != format!("Bearer {GITHUB_TOKEN}")) {
            return StatusCode::UNAUTHORIZED.into_response();
        }
        if let Some(refusal) = self.refusal.clone().filter(|refusal| path.contains(refusal.of)) {
            self.refusal.take_if(|refusal| refusal.once);
            let (status, body) = (StatusCode::from_u16(refusal.status).unwrap(), json!({ "message": refusal.message }));
            return (status, AppendHeaders(refusal.headers), body.to_string()).into_response();
        }
        if let Some(commit) = path.strip_prefix("statuses/").filter(|_| method == Method::POST) {
            self.add(&format!("commits/{commit}/statuses"), body.parse().unwrap());
            return StatusCode::CREATED.into_response();
        }
        let Some((page, has_more)) = self.page(path, query) else { return StatusCode::NOT_FOUND.into_response() };
        let tag = format!("W/\"{}\"", fairway_model::text::digest(page.to_string()));
        if headers.get("if-none-match").is_some_and(|known| *known == tag) {
            return StatusCode::NOT_MODIFIED.into_response();
        }
        // It leads nowhere, since a client must not carry its token to wherever a reply points.
        let link = has_more.then(|| ("link", "<about:blank>; rel=\"next\"".to_owned()));
        (AppendHeaders(link.into_iter().chain([("etag", tag)])), page.to_string()).into_response()
    }
}

async fn serve(
    State(repository): State<Arc<Mutex<Repository>>>,
    (method, uri, Query(query)): (Method, Uri, Query<HashMap<String, String>>),
    headers: HeaderMap,
    body: String,
) -> Response {
    let (mut repository, own) =
        (repository.lock().unwrap(), |it: &str| it.trim_start_matches("/repos/acme/shop/").to_owned());
    let reply = repository.answer(&method, &own(uri.path()), &query, &headers, &body);
    repository.asked.push(Asked { path: own(&uri.to_string()), status: reply.status().as_u16(), at: Instant::now() });
    reply
}

impl GitHub {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, repository) = (format!("http://{}", listener.local_addr().unwrap()), Arc::default());
        runtime.spawn(
            axum::serve(listener, axum::Router::new().fallback(serve).with_state(Arc::clone(&repository)))
                .into_future(),
        );
        Self { url, repository, _runtime: runtime }
    }

    /// The start of a `[forge]` table that leads here.
    pub fn config(&self) -> String {
        format!("\n[forge]\ntype = \"github\"\nurl = \"{}\"\nrepository = \"acme/shop\"\n", self.url)
    }

    pub fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap()
    }

    /// The requests of the next poll that begins, once the one after it has begun and so this one is on record.
    #[track_caller]
    pub fn next_poll(&self) -> Vec<Asked> {
        let from = self.repository().asked.len();
        self.poll_after(from)
    }

    /// Like [`GitHub::next_poll`], from request number `from` on.
    #[track_caller]
    pub fn poll_after(&self, from: usize) -> Vec<Asked> {
        eventually("a whole poll", || {
            let asked = &self.repository().asked;
            let mut starts = (from..asked.len()).filter(|&it| asked[it].path == "pulls?state=open&per_page=100&page=1");
            Some(asked[starts.next()?..starts.next()?].to_vec())
        })
    }
}
