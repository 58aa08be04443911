//! The routes that belong to no one project. All but the public ones are for whoever sits at this machine.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, Uri};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use futures_util::StreamExt;
use serde_json::json;

use super::{Projects, Served, Standing};
use crate::query::Query;
use crate::reply::{Content, Failure, Reply};
use crate::{access, api, assets, pages, routes};

pub fn router(projects: Arc<Projects>) -> Router {
    let router = Router::new()
        .route("/", get(inbox))
        .route("/events", get(events))
        .route("/metrics", get(metrics))
        .route("/healthz", get(health))
        .route("/static/{file}", get(assets::serve))
        .fallback(async |refusal: Option<Extension<Failure>>| refusal.map_or_else(Failure::no_such_page, |it| it.0))
        .layer(middleware::from_fn_with_state(projects.clone(), guard));
    routes::finished(router.with_state(projects))
}

async fn guard(State(projects): State<Arc<Projects>>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let (path, admitted) = (parts.uri.path().to_owned(), access::admit_to_front(projects.settings.shared, &parts));
    let is_owner = admitted.is_ok() && !projects.settings.shared;
    let mut response = match admitted {
        Ok(()) => next.run(Request::from_parts(parts, body)).await,
        Err(failure) => failure.into_response(),
    };
    let Some(failure) = response.extensions_mut().remove::<Failure>() else { return response };
    let within = path.strip_prefix("/p/").and_then(|rest| rest.find('/').map(|slash| &rest[slash..]));
    let served = is_owner.then(|| projects.served());
    let page = || pages::front_failure(&projects.settings, &path, served.as_deref(), &failure);
    access::explain(within.unwrap_or(&path), &failure, page)
}

/// A page that refreshes itself was told to by a poller, so it asks for no poll.
async fn describe(projects: Arc<Projects>, headers: &HeaderMap, describe: fn(&Projects, &Served) -> Reply) -> Reply {
    let served = if headers.contains_key("fairway-refresh") { projects.served() } else { projects.polled().await };
    tokio::task::spawn_blocking(move || describe(&projects, &served)).await.map_err(Failure::internal)?
}

async fn inbox(State(projects): State<Arc<Projects>>, uri: Uri, headers: HeaderMap) -> Reply {
    Query::parse(uri.query(), [])?;
    describe(projects, &headers, |projects, served| pages::inbox(&projects.settings, served)).await
}

async fn metrics(State(projects): State<Arc<Projects>>, headers: HeaderMap) -> Reply {
    describe(projects, &headers, |_, served| api::metrics_of_all(served)).await
}

async fn events(State(projects): State<Arc<Projects>>) -> Result<Response, Failure> {
    let seat = projects.settings.seats.take().ok_or_else(api::no_seat)?;
    let events = projects.bulletin.events(projects.settings.keep_alive.duration());
    Ok(api::event_stream(events.map(move |event| {
        let _held = &seat;
        event
    })))
}

/// Liveness, as for one project. A visitor is told nothing of any project.
async fn health(State(projects): State<Arc<Projects>>) -> Content {
    if projects.settings.shared {
        return Content::json(json!({ "ok": true }).to_string());
    }
    let state = |standing| match standing {
        Standing::Serving(app, _) if app.feed.picture().is_current() => "ok",
        Standing::Serving(..) | Standing::Opening | Standing::Failed(_) | Standing::Removed => "away",
    };
    let served = projects.served();
    let states: BTreeMap<_, _> = served.slots.iter().map(|(name, slot)| (name, state(slot.standing()))).collect();
    let database = if states.values().all(|state| *state == "ok") { "ok" } else { "away" };
    Content::json(json!({ "ok": true, "database": database, "projects": states }).to_string())
}
