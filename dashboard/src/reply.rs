//! What a handler returns: content, or a failure that the gate turns into a page or into JSON.

use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use fairway_model::{Error, ErrorKind};

pub type Reply = Result<Content, Failure>;

#[derive(Clone)]
pub struct Content {
    kind: &'static str,
    header: Option<(HeaderName, String)>,
    body: Arc<dyn Fn() -> Body + Send + Sync>,
}

impl Content {
    pub fn new(kind: &'static str, body: String) -> Self {
        let body = Bytes::from(body);
        Self { kind, header: None, body: Arc::new(move || body.clone().into()) }
    }

    pub fn html(body: String) -> Self {
        Self::new("text/html; charset=utf-8", body)
    }

    pub fn json(body: String) -> Self {
        Self::new("application/json", body)
    }

    pub fn csv(name: &str, body: String) -> Self {
        Self::new("text/csv; charset=utf-8", body)
            .with(CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.csv\""))
    }

    /// `start` is called for each client that is given this content.
    pub fn streamed(self, start: impl Fn() -> Body + Send + Sync + 'static) -> Self {
        Self { body: Arc::new(start), ..self }
    }

    pub fn with(self, name: HeaderName, value: String) -> Self {
        Self { header: Some((name, value)), ..self }
    }
}

impl IntoResponse for Content {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, self.kind)], self.header.map(|header| [header]), (self.body)()).into_response()
    }
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub status: StatusCode,
    pub error: Error,
}

impl Failure {
    pub fn new(status: StatusCode, error: Error) -> Self {
        Self { status, error }
    }

    pub fn no_such_page() -> Self {
        Error::not_found("there is no page at this address").into()
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!("a request failed: {cause}");
        let error = Error::refused("the dashboard could not answer").hint("its log has the cause");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }

    /// The cause is left out, because it names paths and hosts.
    pub fn database_away() -> Self {
        let error =
            Error::try_again("the database cannot be read").hint("the dashboard keeps trying, and recovers by itself");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error.kind {
            ErrorKind::Usage => Self::new(StatusCode::BAD_REQUEST, error),
            ErrorKind::NotFound => Self::new(StatusCode::NOT_FOUND, error),
            ErrorKind::TryAgain => Self::database_away(),
            ErrorKind::Refused | ErrorKind::Conflict | ErrorKind::AlreadyRecorded => Self::internal(error),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, Extension(self), ()).into_response()
    }
}
