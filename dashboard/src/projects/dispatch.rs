//! Hands a request under `/p/NAME/` to that project, and any other to the front.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use fairway_model::Error;
use fairway_store::ProjectName;

use super::{Projects, Served, Slot, Standing, front};
use crate::reply::Failure;
use crate::{App, access, routes};

#[derive(Clone)]
pub struct Dispatcher {
    projects: Arc<Projects>,
    front: Router,
}

/// A project's own `public_url` can have a path too, which a proxy may leave on.
fn own_prefix(served: &Served, path: &str) -> Option<String> {
    let (before, rest) = path.split_once("/p/")?;
    let slot = served.slots.get(&rest.split('/').next()?.parse().ok()?)?;
    let Standing::Serving(app, _) = slot.standing() else { return None };
    (app.feed.picture().prefix.strip_suffix(&slot.entry.mount.path) == Some(before)).then(|| before.into())
}

impl Dispatcher {
    pub fn new(projects: Arc<Projects>) -> Self {
        Self { front: front::router(projects.clone()), projects }
    }

    pub async fn answer(self, mut request: Request) -> Response {
        let served = self.projects.served();
        let prefix = own_prefix(&served, request.uri().path());
        routes::strip(&mut request, prefix.as_ref().unwrap_or(&served.prefix));
        let path = request.uri().path().to_owned();
        let Some(within) = path.strip_prefix("/p/").filter(|within| !within.is_empty()) else {
            return routes::call(&self.front, request).await;
        };
        // Links are relative, so they need the slash. Any name gets it, or this would tell which are listed.
        let Some((name, rest)) = within.split_once('/') else {
            let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
            return (StatusCode::SEE_OTHER, [(LOCATION, format!("./{within}/{query}"))]).into_response();
        };
        let refusal = match self.find(name).await {
            Some((_, Standing::Serving(app, router))) => {
                let (parts, body) = request.into_parts();
                let may_enter = !app.shared || holds_a_link(&app, &format!("/{rest}"), &parts.headers).await;
                request = Request::from_parts(parts, body);
                if may_enter {
                    routes::strip(&mut request, &format!("/p/{name}"));
                    return routes::call(&router, request).await;
                }
                Failure::no_such_page()
            }
            Some((slot, Standing::Failed(error))) => unavailable(error.at(&slot.entry.name)),
            Some((slot, Standing::Opening)) => unavailable(Error::try_again("still being read").at(&slot.entry.name)),
            Some((_, Standing::Removed)) | None => {
                Error::not_found("no project of this name is on your list").hint("see `fairway project list`").into()
            }
        };
        // The front tells this to the owner alone. To a visitor it says the same, whatever the cause.
        request.extensions_mut().insert(refusal);
        routes::call(&self.front, request).await
    }

    async fn find(&self, name: &str) -> Option<(Arc<Slot>, Standing)> {
        let name = name.parse().ok().filter(|parsed: &ProjectName| parsed.as_str() == name)?;
        let slot = match self.projects.served().slots.get(&name).cloned() {
            Some(slot) => slot,
            None => self.projects.served_now().await.slots.get(&name)?.clone(),
        };
        let standing = slot.opened().await;
        Some((slot, standing))
    }
}

/// A link that was made a moment ago is not in the picture yet.
async fn holds_a_link(app: &App, path: &str, headers: &axum::http::HeaderMap) -> bool {
    access::knows_a_link(&app.feed.picture(), path, headers)
        || access::knows_a_link(&*app.feed.fresh().await, path, headers)
}

fn unavailable(error: Error) -> Failure {
    Failure::new(StatusCode::SERVICE_UNAVAILABLE, error)
}
