//! The one place that every request passes: who is asking, and whether they may have this route.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{MatchedPath, Path, Request, State};
use axum::http::header::{ALLOW, HOST, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Json, RequestPartsExt};
use fairway_model::Error;
use serde_json::json;

use super::links::{self, Presented};
use super::{Audience, Peer, Visit};
use crate::reply::{Content, Failure};
use crate::{App, pages, routes};

/// Routes that hold nothing of the project.
const PUBLIC: [&str; 2] = ["/healthz", "/static/{file}"];

/// Routes that keep to a link's task or track. Any other, a new one included, needs a link to the whole project.
const KEEP_TO_SCOPE: [&str; 16] = [
    "/",
    "/waits",
    "/board",
    "/graph",
    "/tasks/{id}",
    "/tracks",
    "/tracks/{id}",
    "/live",
    "/events",
    "/api/v1",
    "/api/v1/openapi.json",
    "/api/v1/review-waits",
    "/api/v1/waits",
    "/api/v1/tasks",
    "/api/v1/tasks/{id}",
    "/api/v1/plan",
];

pub async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let admission = admit(&app, &mut parts).await;
    let path = parts.uri.path().to_owned();
    let mut request = Request::from_parts(parts, body);
    let mut visit = None;
    let mut response = match admission {
        Ok(Admission::Redirect(response)) => return response,
        Ok(Admission::Public) => next.run(request).await,
        Ok(Admission::As(admitted, ended)) => {
            request.extensions_mut().insert(admitted.clone());
            visit = Some(admitted);
            let response = next.run(request).await;
            ended.filter(|_| response.status() == StatusCode::NOT_FOUND).map_or(response, Failure::into_response)
        }
        Err(failure) => failure.into_response(),
    };
    match response.extensions_mut().remove::<Failure>() {
        Some(failure) => explain(&path, &failure, || pages::failure(&app, &path, visit.as_deref(), &failure)),
        None => response,
    }
}

enum Admission {
    Public,
    /// With the reason to give if the page is not found: it was that of a link that has ended.
    As(Arc<Visit>, Option<Failure>),
    Redirect(Response),
}

/// What any request must meet, whoever makes it.
fn screen(shared: bool, parts: &Parts) -> Result<(), Failure> {
    if !shared {
        require_local(parts)?;
        require_owner(parts)?;
    }
    if ![Method::GET, Method::HEAD].contains(&parts.method) {
        let error = Error::refused("the dashboard is read-only").hint("record changes with the `fairway` command");
        return Err(Failure::new(StatusCode::METHOD_NOT_ALLOWED, error));
    }
    Ok(())
}

/// For the routes of `--all` that belong to no project. No link covers those, and a refusal tells of no project.
pub fn admit_to_front(shared: bool, parts: &Parts) -> Result<(), Failure> {
    screen(shared, parts)?;
    if !shared || parts.extensions.get::<MatchedPath>().is_some_and(|route| PUBLIC.contains(&route.as_str())) {
        return Ok(());
    }
    let error = Error::refused("this address needs a share link that is valid here");
    Err(Failure::new(
        StatusCode::UNAUTHORIZED,
        error.hint("open the whole link that you were sent, or ask for a new one"),
    ))
}

async fn admit(app: &Arc<App>, parts: &mut Parts) -> Result<Admission, Failure> {
    screen(app.shared, parts)?;
    let route = parts.extensions.get::<MatchedPath>().cloned();
    let is_among = |routes: &[&str]| route.as_ref().is_some_and(|route| routes.contains(&route.as_str()));
    if is_among(&PUBLIC) {
        return Ok(Admission::Public);
    }
    let (uri, headers) = (parts.uri.clone(), &parts.headers);
    let opens_link = uri.path().starts_with("/s/");
    if opens_link && !app.shared {
        let error = Error::not_found("this dashboard is not shared, so links do not apply");
        return Err(error.hint("start it with `fairway dashboard --shared`").into());
    }
    // A page that refreshes itself was told to by the poller, so any number of them add no poll.
    let refreshing = headers.contains_key("fairway-refresh");
    let picture = if refreshing { app.feed.picture() } else { app.feed.fresh().await };
    let (mut audience, mut links, mut ended) = (Audience::Local, Vec::new(), None);
    if app.shared {
        // While the database is away a revocation could go unseen, so no link is honoured.
        picture.require_current()?;
        if opens_link {
            return links::open(uri.path(), headers, &picture).map(Admission::Redirect);
        }
        let presented = Presented::by(headers, &picture);
        ended = presented.ended_at(uri.path());
        (audience, links) = presented.audience().map_err(|failure| ended.take().unwrap_or(failure))?;
    }
    if audience.is_scoped() && route.is_some() && !is_among(&KEEP_TO_SCOPE) {
        let error = Error::refused("this link does not cover that page").hint("ask for a link to the whole project");
        return Err(Failure::new(StatusCode::FORBIDDEN, error));
    }
    let id = parts.extract::<Path<String>>().await.map_or_else(|_| String::new(), |Path(id)| id);
    Ok(Admission::As(Arc::new(Visit { app: app.clone(), picture, audience, links, uri, id, refreshing }), ended))
}

/// A web page can point a name of its own at 127.0.0.1, and a proxy or tunnel can bring anyone here.
fn require_local(parts: &Parts) -> Result<(), Failure> {
    let is_loopback = |authority: Authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    let headers = &parts.headers;
    let mut hosts = headers.get_all(HOST).iter().map(|host| Authority::try_from(host.as_bytes()));
    let own_host =
        hosts.all(|host| host.is_ok_and(is_loopback)) && parts.uri.authority().cloned().is_none_or(is_loopback);
    let forwarded = headers.keys().any(|name| {
        let name = name.as_str();
        name.starts_with("x-forwarded-") || ["forwarded", "via", "x-real-ip", "cf-connecting-ip"].contains(&name)
    });
    if own_host && !forwarded {
        return Ok(());
    }
    let error = Error::refused("this dashboard answers only its own machine, under a loopback address")
        .hint("to serve others or to run behind a proxy, start it with --shared");
    Err(Failure::new(StatusCode::FORBIDDEN, error))
}

/// The database is private to its user. Metrics hold only counts, and their scraper has an account of its own.
fn require_owner(parts: &Parts) -> Result<(), Failure> {
    let is_open = |route: &MatchedPath| PUBLIC.contains(&route.as_str()) || route.as_str() == "/metrics";
    if parts.extensions.get().is_some_and(is_open)
        || !parts.extensions.get().copied().is_some_and(Peer::is_another_user)
    {
        return Ok(());
    }
    let error = Error::refused("this dashboard answers only the user who started it")
        .hint("to serve others, start it with --shared, and give each a link from `fairway share create`");
    Err(Failure::new(StatusCode::FORBIDDEN, error))
}

pub fn explain(path: &str, failure: &Failure, page: impl FnOnce() -> Content) -> Response {
    let mut response = match routes::is_for_scripts(path) {
        true => Json(json!({ "error": failure.error })).into_response(),
        false => page().into_response(),
    };
    *response.status_mut() = failure.status;
    let advice = match failure.status {
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
        StatusCode::METHOD_NOT_ALLOWED => Some((ALLOW, "GET, HEAD")),
        StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "2")),
        _ => None,
    };
    response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
