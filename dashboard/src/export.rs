//! Exports of a whole list. They are made a slice at a time, and only as fast as the client reads them.

use std::io;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::header::CONTENT_DISPOSITION;
use fairway_model::{Error, Result, text};
use futures_util::stream;
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::access::Visit;
use crate::reply::Content;

const SLICE_BYTES: usize = 64 << 10;
const LONGEST_NAME: usize = 120;
const MOST_ROWS: usize = 500;
/// How many exports may hold the order of every task at once.
const MOST_ORDERED: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Json,
}

/// Where an export has got to in its list.
pub trait Rows: Clone + Send + Sync + 'static {
    /// Up to `count` more rows, or `None` at the end.
    fn next(&mut self, visit: &Visit, count: usize) -> Result<Option<Vec<Value>>>;

    /// Whether it holds something for each task there has ever been.
    fn holds_history(&self) -> bool {
        false
    }
}

pub struct Turns {
    /// One slice is made at a time, so exports together take one thread from pages.
    slice: Semaphore,
    ordered: Arc<Semaphore>,
}

impl Default for Turns {
    fn default() -> Self {
        Self { slice: Semaphore::new(1), ordered: Semaphore::new(MOST_ORDERED).into() }
    }
}

#[derive(Clone)]
struct Export<R> {
    visit: Visit,
    format: Format,
    columns: &'static [&'static str],
    rows: R,
    /// How many rows the next slice asks for.
    count: usize,
    written: usize,
    started: bool,
    finished: bool,
}

impl Visit {
    /// "shop-tasks-status-done-2027-03-01": the project, what the file holds, and the day. It has no extension.
    pub fn file_name<'w>(&self, contents: impl IntoIterator<Item = &'w str>) -> String {
        let described = format!("{} {}", self.picture.project.name(), text::joined(contents, " ")).to_lowercase();
        // Nothing else is safe both in a header and in every file system.
        let words = described.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = text::joined(words, "-");
        name.truncate(LONGEST_NAME);
        format!("{name}-{}", self.picture.now.utc().date_naive())
    }
}

impl Format {
    /// JSON has whole rows. CSV has `columns`, with lists joined.
    pub fn export(self, visit: &Visit, name: &str, columns: &'static [&'static str], rows: impl Rows) -> Content {
        let visit = visit.clone();
        let export =
            Export { visit, format: self, columns, rows, count: 8, written: 0, started: false, finished: false };
        let content = match self {
            Self::Json => {
                Content::json(String::new()).with(CONTENT_DISPOSITION, format!("inline; filename=\"{name}.json\""))
            }
            Self::Csv => Content::csv(name, String::new()),
        };
        content.streamed(move || Body::from_stream(stream::try_unfold((export.clone(), None), Export::advance)))
    }
}

type Progress<R> = (Export<R>, Option<OwnedSemaphorePermit>);

impl<R: Rows> Export<R> {
    /// An error breaks the connection, so a part never passes for the whole.
    async fn advance((mut export, mut seat): Progress<R>) -> io::Result<Option<(Bytes, Progress<R>)>> {
        if export.finished {
            return Ok(None);
        }
        let app = export.visit.app.clone();
        if seat.is_none() && export.rows.holds_history() {
            seat = app.exports.ordered.clone().acquire_owned().await.ok();
        }
        let _turn = app.exports.slice.acquire().await;
        let (slice, export) = tokio::task::spawn_blocking(move || (export.slice(), export)).await?;
        Ok(Some((slice.map_err(|error| io::Error::other(error.message))?.into(), (export, seat))))
    }

    fn slice(&mut self) -> Result<String> {
        let picture = self.visit.app.feed.picture();
        let links_hold = self.visit.links.iter().all(|link| picture.links.contains_key(link));
        if !links_hold || picture.generation != self.visit.picture.generation {
            return Err(Error::try_again("the link has ended, or the database was away"));
        }
        self.visit.picture = picture;
        let mut slice = match (std::mem::replace(&mut self.started, true), self.format) {
            (true, _) => String::new(),
            (false, Format::Json) => "[".into(),
            (false, Format::Csv) => text::csv([self.columns]),
        };
        let Some(rows) = self.rows.next(&self.visit, self.count)? else {
            self.finished = true;
            return Ok(slice + if self.format == Format::Json { "]" } else { "" });
        };
        match self.format {
            Format::Csv => {
                slice += &text::csv(rows.iter().map(|row| self.columns.iter().map(|&column| cell(&row[column]))))
            }
            Format::Json if rows.is_empty() => {}
            Format::Json => slice.extend([if self.written > 0 { "," } else { "" }, &text::joined(&rows, ",")]),
        }
        self.written += rows.len();
        self.count = (self.count * SLICE_BYTES / slice.len().max(1)).clamp(1, MOST_ROWS.min(2 * self.count));
        Ok(slice)
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => text::listed(items.iter().filter_map(Value::as_str)),
        other => other.to_string(),
    }
}
