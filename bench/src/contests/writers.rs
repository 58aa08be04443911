//! Many commands that write at once.

use std::time::Instant;

use crate::goals::{Bound, Goal};
use crate::process::{millis, time};
use crate::site::Site;
use crate::{Result, Selection};

const WRITERS: usize = 32;
const WRITES: usize = 640;

/// The time for all the writes, and that of the slowest.
fn race(site: &Site, writers: usize) -> Result<(f64, f64)> {
    let sandbox = &site.sandbox;
    let write = |writer: usize| -> Result<f64> {
        let mut times = (0..WRITES / writers).map(|round| {
            time(
                &mut sandbox
                    .command(&format!("checkpoint record RACE-{} --summary Racing", (writer + round) % WRITERS)),
                0,
            )
        });
        times.try_fold(0.0, |slowest, time| Ok(time?.max(slowest)))
    };
    let (before, started) = (sandbox.facts(), Instant::now());
    let slowest = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..writers).map(|writer| scope.spawn(move || write(writer))).collect();
        threads.into_iter().try_fold(0.0, |slowest, thread| -> Result<f64> {
            Ok(thread.join().map_err(|_| "a writer panicked")??.max(slowest))
        })
    })?;
    let took = millis(started.elapsed());
    if sandbox.facts() == before + WRITES as i64 { Ok((took, slowest)) } else { Err("a write was lost".into()) }
}

pub fn writers(selection: &Selection) -> Result<Vec<Goal>> {
    let mut goals = Vec::new();
    for engine in selection.engines() {
        let site = Site::with_history(engine, 1)?;
        (0..WRITERS)
            .try_for_each(|writer| site.time(&format!("add RACE-{writer} --title Race --role ops")).map(drop))?;
        let ((alone, _), (together, slowest)) = (race(&site, 1)?, race(&site, WRITERS)?);
        let work = format!("{WRITES} writes by {WRITERS} commands at once, {engine}");
        goals.push(Goal::new(work, together, "ms").beside("one at a time", alone, Bound::None));
        goals.push(Goal::new("The slowest of those", slowest, "ms"));
    }
    Ok(goals)
}
