//! Read-only connections for what the poller does not hold: finished tasks, and history.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fairway_model::{Error, ErrorKind, Event, Result, Span, Subject, Time};
use fairway_queries::scope_of;
use fairway_rules::reports::Period;
use fairway_state::Snapshot;
use fairway_store::{Reader, Scope};

use crate::feed::Picture;

/// Longer than the gap between two refreshes of an open page.
pub const PERIOD_KEPT_FOR: Duration = Duration::from_secs(120);
/// How much earlier than a report's period the one that is kept may start.
const SLACK: Span = Span::hours(1);
/// With this many new facts, reading the period again costs no more than catching up.
const MOST_NEW_FACTS: i64 = 2000;

/// The subjects of the period that was last reported on.
struct KeptPeriod {
    snapshot: Snapshot,
    since: Time,
    generation: u64,
    used: Instant,
}

#[derive(Default)]
pub struct Archive {
    /// Each beside the generation of the database that it was opened on. None is opened until one is needed.
    idle: Mutex<Vec<(u64, Reader)>>,
    period: Mutex<Option<KeptPeriod>>,
    queries: AtomicU64,
    rows: AtomicU64,
}

impl Archive {
    /// Reads one state of the database, under the config of `picture`.
    pub fn read<T>(&self, picture: &Picture, read: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        picture.require_current()?;
        let idle = self.idle.lock().expect("no holder panics").pop();
        let mut reader = match idle.filter(|(generation, _)| *generation == picture.generation) {
            Some((_, reader)) => reader,
            None => Reader::open(picture.project.clone()).map_err(|error| Error::try_again(error.message))?,
        };
        reader.project = picture.project.clone();
        let before = reader.effort();
        let value = reader.consistently(read);
        self.queries.fetch_add(reader.effort().0 - before.0, Ordering::Relaxed);
        self.rows.fetch_add(reader.effort().1 - before.1, Ordering::Relaxed);
        // After any other error the connection itself may be broken.
        if value.as_ref().err().is_none_or(|error| error.kind == ErrorKind::NotFound) {
            self.idle.lock().expect("no holder panics").push((picture.generation, reader));
        }
        value
    }

    /// Runs `report` on the subjects of `period`. Of the last report's, only those with new facts are read again.
    pub fn report<T>(&self, picture: &Picture, period: Period, report: impl FnOnce(&Snapshot) -> T) -> Result<T> {
        let mut slot = self.period.lock().expect("no holder panics");
        let usable = slot.take().filter(|kept| {
            kept.generation == picture.generation
                && Arc::ptr_eq(&kept.snapshot.config, &picture.project.config)
                && (kept.since..kept.since + SLACK).contains(&period.since)
        });
        let (snapshot, since) = self.read(picture, |reader| {
            if let Some(mut kept) = usable
                && catch_up(reader, &mut kept.snapshot)?
            {
                return Ok((kept.snapshot, kept.since));
            }
            Ok((reader.snapshot(scope_of(period), None)?, period.since))
        })?;
        let kept = KeptPeriod { snapshot, since, generation: picture.generation, used: Instant::now() };
        Ok(report(&slot.insert(kept).snapshot))
    }

    /// Frees the period of a report that nobody is looking at any more.
    pub fn tidy(&self) {
        if let Ok(mut slot) = self.period.try_lock() {
            slot.take_if(|kept| kept.used.elapsed() >= PERIOD_KEPT_FOR);
        }
    }

    /// Statements run, and rows read.
    pub fn effort(&self) -> (u64, u64) {
        (self.queries.load(Ordering::Relaxed), self.rows.load(Ordering::Relaxed))
    }
}

/// Says whether it did.
fn catch_up(reader: &mut Reader, snapshot: &mut Snapshot) -> Result<bool> {
    let (facts, world) = (reader.facts_after(None, snapshot.world.head, MOST_NEW_FACTS)?, &mut snapshot.world);
    if facts.len() as i64 == MOST_NEW_FACTS {
        return Ok(false);
    }
    let changed: BTreeSet<_> = facts.iter().map(|fact| fact.subject.clone()).collect();
    for fact in facts.into_iter().filter(|fact| fact.subject == Subject::Project) {
        world.project.apply(&fact);
        world.usage_of_no_task.extend(matches!(fact.event, Event::Usage(_)).then_some(fact));
    }
    if !changed.is_empty() {
        let mut fresh = reader.snapshot(Scope::Subjects(changed.into_iter().collect()), None)?.world;
        world.head = fresh.head;
        world.take_tasks_of(&mut fresh);
        world.tracks.append(&mut fresh.tracks);
        world.parties.append(&mut fresh.parties);
    }
    snapshot.now = reader.now();
    Ok(true)
}
