//! The one place that every request passes: who is asking, and whether they may have this route.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{MatchedPath, Path, Request, State};
use axum::http::header::{ALLOW, AUTHORIZATION, COOKIE, HOST, LOCATION, RETRY_AFTER, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Json, RequestPartsExt};
use fairway_shared::Error;
use fairway_shared::store::Share;
use serde_json::json;

use super::{Audience, Visit};
use crate::feed::Picture;
use crate::reply::Failure;
use crate::{App, pages, routes};

/// Routes that hold nothing of the project.
const PUBLIC: [&str; 2] = ["/healthz", "/static/{file}"];

/// Routes that keep to a link's task or track. Any other, a new one included, needs a link to the whole project.
const KEEP_TO_SCOPE: [&str; 15] = [
    "/",
    "/waits",
    "/board",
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

const COOKIE_NAME: &str = "fairway_share";

pub async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let admission = admit(&app, &mut parts).await;
    let path = parts.uri.path().to_owned();
    let mut request = Request::from_parts(parts, body);
    let mut visit = None;
    let mut response = match admission {
        Ok(Admission::Redirect(response)) => return response,
        Ok(Admission::Public) => next.run(request).await,
        Ok(Admission::As(admitted)) => {
            request.extensions_mut().insert(admitted.clone());
            visit = Some(admitted);
            next.run(request).await
        }
        Err(failure) => failure.into_response(),
    };
    match response.extensions_mut().remove::<Failure>() {
        Some(failure) => explain(&app, &path, visit.as_deref(), &failure),
        None => response,
    }
}

enum Admission {
    Public,
    As(Arc<Visit>),
    Redirect(Response),
}

async fn admit(app: &Arc<App>, parts: &mut Parts) -> Result<Admission, Failure> {
    if !app.shared {
        require_local(parts)?;
    }
    if ![Method::GET, Method::HEAD].contains(&parts.method) {
        let error = Error::refused("the dashboard is read-only").hint("record changes with the `fairway` command");
        return Err(Failure::new(StatusCode::METHOD_NOT_ALLOWED, error));
    }
    let route = parts.extensions.get::<MatchedPath>().cloned();
    let is_among = |routes: &[&str]| route.as_ref().is_some_and(|route| routes.contains(&route.as_str()));
    if is_among(&PUBLIC) {
        return Ok(Admission::Public);
    }
    let (uri, headers) = (parts.uri.clone(), &parts.headers);
    if let Some(token) = uri.path().strip_prefix("/s/") {
        return open_link(app, token).await.map(Admission::Redirect);
    }
    let link = match app.shared {
        true => Some(Share::hash(presented_token(headers).ok_or_else(needs_link)?)),
        false => None,
    };
    // A page that refreshes itself was told to by the poller, so any number of them add no poll.
    let refreshing = headers.contains_key("fairway-refresh");
    let picture = if refreshing { app.feed.picture() } else { app.feed.fresh().await };
    let audience = match &link {
        Some(hash) => Audience::of(valid_link(&picture, hash)?),
        None => Audience::Local,
    };
    if audience.is_scoped() && route.is_some() && !is_among(&KEEP_TO_SCOPE) {
        let error = Error::refused("this link does not cover that page").hint("ask for a link to the whole project");
        return Err(Failure::new(StatusCode::FORBIDDEN, error));
    }
    let id = parts.extract::<Path<String>>().await.map_or_else(|_| String::new(), |Path(id)| id);
    Ok(Admission::As(Arc::new(Visit { app: app.clone(), picture, audience, link, uri, id, refreshing })))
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

fn presented_token(headers: &HeaderMap) -> Option<&str> {
    let texts = |name| headers.get_all(name).into_iter().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
    let mut credentials = texts(AUTHORIZATION).filter_map(|value| value.split_once(' '));
    let mut cookies = texts(COOKIE).flat_map(|line| line.split(';')).filter_map(|cookie| cookie.split_once('='));
    let bearer = credentials.find(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    bearer.or_else(|| cookies.find(|(name, _)| name.trim() == COOKIE_NAME)).map(|(_, token)| token.trim())
}

fn needs_link() -> Failure {
    let error = Error::refused("this dashboard needs a share link")
        .hint("ask whoever runs it for one; they make it with `fairway share create`");
    Failure::new(StatusCode::UNAUTHORIZED, error)
}

/// While the database is away a revocation could go unseen, so no link is honoured.
fn valid_link<'p>(picture: &'p Picture, hash: &str) -> Result<&'p Share, Failure> {
    picture.require_current()?;
    picture.links.get(hash).ok_or_else(|| {
        let error = Error::refused("this share link has expired, was revoked or is mistyped").hint("ask for a new one");
        Failure::new(StatusCode::UNAUTHORIZED, error)
    })
}

/// Moves the token from the address, where histories and screenshots would keep it, into a cookie.
async fn open_link(app: &App, token: &str) -> Result<Response, Failure> {
    if !app.shared {
        let error = Error::not_found("this dashboard is not shared, so links do not apply");
        return Err(error.hint("start it with `fairway dashboard --shared`").into());
    }
    let picture = app.feed.fresh().await;
    let share = valid_link(&picture, &Share::hash(token))?;
    let (prefix, lifetime) = (&picture.prefix, share.expires_at.since(picture.now).duration().as_secs() + 1);
    let public_url = picture.project.config.dashboard.public_url.as_deref();
    let secure = if public_url.is_some_and(|url| url.starts_with("https:")) { "; Secure" } else { "" };
    let cookie = format!("{COOKIE_NAME}={token}; Path={prefix}/; Max-Age={lifetime}; HttpOnly; SameSite=Lax{secure}");
    let root = if prefix.is_empty() { ".." } else { prefix };
    let landing = format!("{root}/{}", Audience::of(share).home());
    Ok((StatusCode::SEE_OTHER, [(SET_COOKIE, cookie), (LOCATION, landing)]).into_response())
}

fn explain(app: &App, path: &str, visit: Option<&Visit>, failure: &Failure) -> Response {
    let mut response = match routes::is_for_scripts(path) {
        true => Json(json!({ "error": failure.error })).into_response(),
        false => pages::failure(app, path, visit, failure).into_response(),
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
