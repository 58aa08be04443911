//! `/events`: Server-Sent Events.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use fairway_model::Error;
use futures_util::stream;
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio_stream::StreamExt;

use crate::access::{Audience, Visit};
use crate::feed::{Cursor, Feed, Unread};
use crate::query::{Parameter, Query};
use crate::reply::Failure;

pub const PARAMETERS: [Parameter; 2] = [
    ("last_event_id", "string", "Resume after this event. The `Last-Event-ID` header does the same, and wins."),
    ("refresh", "boolean", "Send no rows: only `refresh` when anything visible has changed, and `ping`."),
];

struct Stream {
    feed: Arc<Feed>,
    /// Whose events it reads.
    audience: Audience,
    /// A page shows all that its links cover, so it is refreshed for the events of its other links too.
    others: Vec<(Audience, Cursor)>,
    /// The hashes of the links that it was opened with.
    links: Vec<String>,
    refresh_only: bool,
    cursor: Cursor,
    beats: watch::Receiver<u64>,
    last_beat: u64,
    ended: bool,
    _seat: OwnedSemaphorePermit,
}

const REFRESH: &str = "event: refresh\ndata: {}\n\n";

impl Stream {
    fn resync(&self) -> String {
        format!("id: {}\nevent: resync\ndata: {{}}\n\n", self.feed.hub.event_id(self.cursor))
    }

    async fn next(&mut self) -> Option<Bytes> {
        while !self.ended && !self.feed.is_closed() {
            let beat = *self.beats.borrow_and_update();
            let unread = self.feed.hub.read(&self.audience, &mut self.cursor);
            let is_news = |(audience, cursor): &mut (_, _)| self.feed.hub.read(audience, cursor) != Unread::Nothing;
            let others_with_news = self.others.iter_mut().map(is_news).filter(|&news| news).count();
            // Checked after reading: a picture is published before its events, so none can outrun a revocation.
            if self.links.iter().any(|link| !self.feed.picture().links.contains_key(link)) {
                self.ended = true;
                return Some("event: closed\ndata: {\"reason\":\"the link has expired or was revoked\"}\n\n".into());
            }
            match unread {
                _ if others_with_news > 0 => return Some(REFRESH.into()),
                Unread::Events(_) | Unread::TooMuch if self.refresh_only => return Some(REFRESH.into()),
                Unread::Events(frames) if frames.is_empty() => {}
                Unread::Events(frames) => return Some(frames),
                Unread::TooMuch => return Some(self.resync().into()),
                Unread::Nothing if std::mem::replace(&mut self.last_beat, beat) != beat => {
                    // Scripts in a page cannot see comments, and must tell a quiet stream from a stalled one.
                    return Some(if self.refresh_only { "event: ping\ndata: {}\n\n" } else { ": ping\n\n" }.into());
                }
                Unread::Nothing => self.beats.changed().await.ok()?,
            }
        }
        None
    }
}

pub async fn open(Extension(visit): Extension<Arc<Visit>>, headers: HeaderMap) -> Result<Response, Failure> {
    let query = Query::parse(visit.uri.query(), PARAMETERS.map(|(name, ..)| name))?;
    let refresh_only = query.flag("refresh")?;
    let feed = visit.app.feed.clone();
    let (seat, beats) = feed.hub.join().ok_or_else(no_seat)?;
    let header = headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()));
    let last_seen = header.as_deref().unwrap_or(query.text("last_event_id"));
    let resumed = (!last_seen.is_empty()).then(|| feed.hub.cursor_of(last_seen));
    let cursor = resumed.flatten().unwrap_or_else(|| feed.hub.now());
    let mut audiences: Vec<_> = visit.links.iter().map(|link| Audience::of(&visit.picture.links[link])).collect();
    let audience = audiences.pop().unwrap_or(Audience::Local);
    let others = audiences.into_iter().filter(|_| refresh_only).map(|audience| (audience, cursor)).collect();
    let (links, last_beat) = (visit.links.clone(), *beats.borrow());
    let stream =
        Stream { feed, audience, others, links, refresh_only, cursor, beats, last_beat, ended: false, _seat: seat };

    let greeting = match resumed {
        // Whatever changed between the page and its stream is picked up this way.
        _ if refresh_only => REFRESH.into(),
        Some(None) => stream.resync(),
        // The id lets a client that has seen no event yet resume from here.
        Some(Some(_)) | None => format!("id: {}\n\n", stream.feed.hub.event_id(cursor)),
    };
    let rest = stream::unfold(stream, async |mut stream| Some((stream.next().await?, stream)));
    let frames = tokio_stream::once(Bytes::from(format!("retry: 1000\n{greeting}"))).chain(rest);
    Ok(event_stream(frames))
}

pub fn no_seat() -> Failure {
    let error = Error::try_again("the most event streams allowed are open").hint("try again, or raise --max-streams");
    Failure::new(StatusCode::SERVICE_UNAVAILABLE, error)
}

pub fn event_stream(frames: impl futures_util::Stream<Item = Bytes> + Send + 'static) -> Response {
    let headers = [
        (CONTENT_TYPE, "text/event-stream"),
        (CACHE_CONTROL, "no-store, no-transform"),
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    (headers, Body::from_stream(frames.map(Ok::<_, Infallible>))).into_response()
}
