//! The one broadcast: a short log of events, serialised once, that each stream reads at its own pace.
//!
//! A stream is only a cursor into this log. So a slow one holds nothing up and queues nothing, and one that has
//! fallen behind takes all that it missed in one write.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use fairway_model::Time;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use crate::access::Audience;

const KEPT_BYTES: usize = 4 << 20;
const KEPT_FOR: Duration = Duration::from_secs(15 * 60);
const WRITE_BYTES: usize = 64 << 10;

/// Microseconds since the start, and never the same twice. A count would tell a scoped link how much it is not shown.
pub type Cursor = u64;

pub struct Notice {
    pub name: String,
    /// JSON, on one line.
    pub data: String,
}

/// One poll's events for each audience that it concerns. With none, only pages have changed.
pub type News = HashMap<Audience, Vec<Notice>>;

struct Frames {
    bytes: Bytes,
    /// Each event's id, and where it starts.
    starts: Vec<(Cursor, usize)>,
}

struct Batch {
    last: Cursor,
    at: Instant,
    frames: HashMap<Audience, Frames>,
}

impl Batch {
    fn size(&self) -> usize {
        self.frames.values().map(|frames| frames.bytes.len() + 256).sum()
    }
}

struct Log {
    started: Instant,
    batches: VecDeque<Batch>,
    size: usize,
    /// Events up to this one are gone.
    horizon: Cursor,
    last: Cursor,
}

impl Log {
    fn next_id(&mut self) -> Cursor {
        self.last = (self.last + 1).max(self.started.elapsed().as_micros() as Cursor);
        self.last
    }

    fn forget_old(&mut self) {
        while let Some(batch) =
            self.batches.pop_front_if(|batch| self.size > KEPT_BYTES || batch.at.elapsed() > KEPT_FOR)
        {
            self.size -= batch.size();
            self.horizon = batch.last;
        }
    }
}

/// What lies after a cursor.
#[derive(Debug, PartialEq)]
pub enum Unread {
    Nothing,
    /// Empty when something changed that raises no event.
    Events(Bytes),
    /// More than is kept.
    TooMuch,
}

pub struct Hub {
    /// Tells this run's ids from those of an earlier one.
    run: String,
    log: RwLock<Log>,
    /// Counts heartbeats, and is marked changed whenever streams should look again.
    beats: watch::Sender<u64>,
    seats: Seats,
}

/// The streams that may be open at once, in the whole process.
#[derive(Clone)]
pub struct Seats(Arc<Semaphore>);

impl Seats {
    pub fn new(most: usize) -> Self {
        Self(Semaphore::new(most).into())
    }

    pub fn take(&self) -> Option<OwnedSemaphorePermit> {
        self.0.clone().try_acquire_owned().ok()
    }
}

impl Hub {
    pub fn new(seats: Seats) -> Self {
        let log = Log { started: Instant::now(), batches: VecDeque::new(), size: 0, horizon: 0, last: 0 };
        let run = format!("{:x}", Time::system().millis());
        Self { run, log: RwLock::new(log), beats: watch::Sender::new(0), seats }
    }

    pub fn event_id(&self, cursor: Cursor) -> String {
        format!("{}-{cursor}", self.run)
    }

    /// `None` for an id that this run did not give out.
    pub fn cursor_of(&self, event_id: &str) -> Option<Cursor> {
        let cursor = event_id.strip_prefix(&self.run)?.strip_prefix('-')?.parse().ok()?;
        (cursor <= self.log.read().expect("no holder panics").last).then_some(cursor)
    }

    /// A cursor after all that has happened.
    pub fn now(&self) -> Cursor {
        self.log.write().expect("no holder panics").next_id()
    }

    /// `None` when the most streams allowed are open.
    pub fn join(&self) -> Option<(OwnedSemaphorePermit, watch::Receiver<u64>)> {
        Some((self.seats.take()?, self.beats.subscribe()))
    }

    pub fn viewers(&self) -> usize {
        self.beats.receiver_count()
    }

    pub fn publish(&self, news: News) {
        let mut log = self.log.write().expect("no holder panics");
        let mut frames = HashMap::new();
        for (audience, notices) in news {
            let (mut text, mut starts) = (String::new(), Vec::new());
            for Notice { name, data } in notices {
                let id = log.next_id();
                starts.push((id, text.len()));
                write!(text, "id: {}\nevent: {name}\ndata: {data}\n\n", self.event_id(id)).expect("memory takes text");
            }
            frames.insert(audience, Frames { bytes: text.into_boxed_str().into_boxed_bytes().into(), starts });
        }
        let batch = Batch { last: log.next_id(), at: Instant::now(), frames };
        log.size += batch.size();
        log.batches.push_back(batch);
        log.forget_old();
        drop(log);
        self.rouse();
    }

    /// Tells every stream to resync.
    pub fn reset(&self) {
        let mut log = self.log.write().expect("no holder panics");
        (log.horizon, log.size, log.batches) = (log.next_id(), 0, VecDeque::new());
        drop(log);
        self.rouse();
    }

    pub fn beat(&self) {
        self.log.write().expect("no holder panics").forget_old();
        self.beats.send_modify(|beats| *beats += 1);
    }

    /// Has every stream look again, at the log and at its own link.
    pub fn rouse(&self) {
        self.beats.send_modify(|_| ());
    }

    /// Takes about one write's worth of what follows `cursor`, and moves it on.
    pub fn read(&self, audience: &Audience, cursor: &mut Cursor) -> Unread {
        let log = self.log.read().expect("no holder panics");
        if *cursor < log.horizon {
            *cursor = log.last;
            return Unread::TooMuch;
        }
        let (mut parts, mut size) = (Vec::new(), 0);
        for batch in log.batches.range(log.batches.partition_point(|batch| batch.last <= *cursor)..) {
            if let Some(Frames { bytes, starts }) = batch.frames.get(audience) {
                let first = starts.get(starts.partition_point(|(id, _)| id <= cursor));
                let part = bytes.slice(first.map_or(bytes.len(), |(_, start)| *start)..);
                size += part.len();
                if size > WRITE_BYTES && !parts.is_empty() {
                    break;
                }
                parts.push(part);
            }
            *cursor = batch.last;
        }
        match parts.as_slice() {
            [] => Unread::Nothing,
            [only] => Unread::Events(only.clone()),
            several => Unread::Events(several.concat().into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn publish(hub: &Hub, data: &[&str]) {
        let notices = data.iter().map(|data| Notice { name: "test".into(), data: (*data).into() });
        hub.publish(News::from([(Audience::Local, notices.collect())]));
    }

    fn read(hub: &Hub, cursor: &mut Cursor, field: &str) -> Vec<String> {
        let Unread::Events(bytes) = hub.read(&Audience::Local, cursor) else { panic!("there were no events") };
        str::from_utf8(&bytes).unwrap().lines().filter_map(|line| Some(line.strip_prefix(field)?.into())).collect()
    }

    #[test]
    fn a_stream_that_fell_behind_takes_everything_in_one_write() {
        let hub = Hub::new(Seats::new(1));
        let mut cursor = hub.now();
        publish(&hub, &["1", "2"]);
        publish(&hub, &["3"]);
        assert_eq!(read(&hub, &mut cursor, "data: "), ["1", "2", "3"]);
        assert_eq!(hub.read(&Audience::Local, &mut cursor), Unread::Nothing);
    }

    #[test]
    fn a_stream_resumes_in_the_middle_of_a_batch() {
        let hub = Hub::new(Seats::new(1));
        let mut cursor = hub.now();
        publish(&hub, &["1", "2", "3"]);
        let ids = read(&hub, &mut cursor, "id: ");
        assert_eq!(read(&hub, &mut hub.cursor_of(&ids[0]).unwrap(), "data: "), ["2", "3"]);
    }

    #[test]
    fn a_stream_behind_what_is_kept_is_told_so_once() {
        let hub = Hub::new(Seats::new(1));
        let mut cursor = hub.now();
        let large = "x".repeat(KEPT_BYTES / 3);
        (0..4).for_each(|_| publish(&hub, &[&large]));
        assert!(hub.log.read().unwrap().size <= KEPT_BYTES);
        assert_eq!(hub.read(&Audience::Local, &mut cursor), Unread::TooMuch);
        publish(&hub, &["next"]);
        assert_eq!(read(&hub, &mut cursor, "data: "), ["next"]);
    }

    #[test]
    fn one_audience_never_reads_the_events_of_another() {
        let hub = Hub::new(Seats::new(1));
        let mut cursor = hub.now();
        publish(&hub, &["1"]);
        assert_eq!(hub.read(&Audience::Project, &mut cursor), Unread::Nothing);
    }
}
