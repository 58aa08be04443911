//! The files of `static/`, embedded.

use std::sync::LazyLock;

use axum::extract::{Path, RawQuery};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use fairway_model::text;

use crate::reply::Failure;

const FILES: [(&str, &str, &str); 5] = [
    ("dashboard.css", "text/css; charset=utf-8", include_str!("../../static/dashboard.css")),
    ("picture.css", "text/css; charset=utf-8", include_str!("../../static/picture.css")),
    ("projects.css", "text/css; charset=utf-8", include_str!("../../static/projects.css")),
    ("dashboard.js", "text/javascript; charset=utf-8", include_str!("../../static/dashboard.js")),
    ("icon.svg", "image/svg+xml", include_str!("../../static/icon.svg")),
];

/// Pages name the files with this query, so browsers may keep them for good.
pub fn version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| text::digest(FILES.map(|(.., body)| body).concat()));
    &VERSION[..12]
}

pub async fn serve(Path(wanted): Path<String>, RawQuery(query): RawQuery) -> Result<Response, Failure> {
    let (_, kind, body) = FILES.into_iter().find(|(name, ..)| *name == wanted).ok_or_else(Failure::no_such_page)?;
    let caching = if query.as_deref() == Some(version()) { "public, max-age=31536000, immutable" } else { "no-cache" };
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, caching)], body).into_response())
}
