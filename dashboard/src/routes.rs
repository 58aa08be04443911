//! Every route, and the headers that every answer carries.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, HeaderValue};
use axum::response::Response;
use axum::routing::{MethodRouter, get};
use axum::{Extension, Router, middleware};
use futures_util::FutureExt;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

use crate::access::{self, Visit};
use crate::reply::{Failure, Reply};
use crate::{App, api, assets, pages};

const MOST_PAGES_KEPT: usize = 64;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn router(app: Arc<App>) -> Router {
    let router = Router::new()
        .route("/", rendered(pages::attention))
        .route("/waits", rendered(pages::waits))
        .route("/board", rendered(pages::board))
        .route("/tasks/{id}", rendered(pages::task))
        .route("/agents", rendered(pages::agents))
        .route("/graph", rendered(pages::graph))
        .route("/tracks", rendered(pages::tracks))
        .route("/tracks/{id}", rendered(pages::track))
        .route("/live", rendered(pages::live))
        .route("/digest", rendered(pages::digest_page))
        .route("/reports", rendered(pages::reports))
        .route("/diagnostics", rendered(pages::diagnostics))
        .route("/events", get(api::events))
        .route("/api/v1", rendered(api::openapi))
        .route("/api/v1/openapi.json", rendered(api::openapi))
        .route("/api/v1/review-waits", rendered(api::review_waits))
        .route("/api/v1/waits", rendered(api::waits))
        .route("/api/v1/tasks", rendered(api::tasks))
        .route("/api/v1/tasks/{id}", rendered(api::task))
        .route("/api/v1/plan", rendered(api::plan))
        .route("/metrics", rendered(api::metrics))
        .route("/healthz", get(api::health))
        .route("/static/{file}", get(assets::serve))
        .fallback(async || Failure::no_such_page())
        .layer(middleware::from_fn_with_state(app.clone(), access::guard));
    finished(router.with_state(app))
}

/// With the headers and the compression that every answer gets.
pub fn finished(router: Router) -> Router {
    router.layer(middleware::map_response(protect)).layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}

/// Runs `handler` off the threads that serve streams, because it may read the database or project much.
fn rendered(handler: fn(&Visit) -> Reply) -> MethodRouter<Arc<App>> {
    get(move |Extension(visit): Extension<Arc<Visit>>| async move {
        let turn = visit.app.renderers.clone().acquire_owned().await;
        let render = move || (answer(handler, &visit), turn).0;
        tokio::task::spawn_blocking(render).await.map_err(Failure::internal)?
    })
}

/// All who have one page open refresh it together, so it is rendered for the first of them alone.
fn answer(handler: fn(&Visit) -> Reply, visit: &Visit) -> Reply {
    let mut pages = visit.picture.derived.pages.lock().expect("no holder panics");
    let reusable = visit.refreshing && visit.picture.is_current() && pages.len() < MOST_PAGES_KEPT;
    let page = reusable.then(|| pages.entry((visit.audience.clone(), visit.uri.clone())).or_default().clone());
    drop(pages);
    page.map_or_else(|| handler(visit), |page| page.get_or_init(|| handler(visit)).clone())
}

async fn protect(mut response: Response) -> Response {
    for (name, value) in [
        (CACHE_CONTROL, "no-store"),
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "no-referrer"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static("x-robots-tag"), "noindex"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Whether a failure there is told in JSON rather than as a page.
pub fn is_for_scripts(path: &str) -> bool {
    path.starts_with("/api/") || ["/events", "/metrics", "/healthz"].contains(&path)
}

/// The way from `path` up to `/`. All links are relative, so they work under whatever prefix a proxy adds.
pub fn root_from(path: &str) -> String {
    match path.matches('/').count() {
        0 | 1 => "./".into(),
        depth => "../".repeat(depth - 1),
    }
}

/// The path of a `public_url`, with no slash at its end.
pub fn path_of(url: Option<&str>) -> String {
    let url = url.and_then(|url| url::Url::parse(url).ok());
    url.map_or_else(String::new, |url| url.path().trim_end_matches('/').to_owned())
}

/// Takes `prefix` off a request's path, if it is there. Some proxies leave it on.
pub fn strip(request: &mut Request, prefix: &str) {
    let target = request.uri().path_and_query().map_or("", |target| target.as_str());
    let rest = target.strip_prefix(prefix).filter(|rest| !prefix.is_empty() && rest.starts_with('/'));
    if let Some(uri) = rest.and_then(|rest| rest.parse().ok()) {
        *request.uri_mut() = uri;
    }
}

pub fn call(router: &Router, request: Request) -> impl Future<Output = Response> + use<> {
    TowerToHyperService::new(router.clone()).call(request).map(|Ok(response)| response)
}
