//! Postgres with a network in between.

use std::fs::File;
use std::time::{Duration, Instant};

use fairway_tests::Distance;
use serde_json::json;

use crate::figures::Engine;
use crate::goals::{Bound, Goal, summed_up};
use crate::process::time;
use crate::site::Site;
use crate::{Result, Selection};

const ROUND_TRIP: Duration = Duration::from_millis(20);
const WRITERS: usize = 32;
const WRITES_EACH: usize = 20;
const WRITES_A_SECOND: f64 = 66.0;

const READ: f64 = 3.0;
const WRITE: f64 = 5.0;
const HOOK: f64 = 8.0;

/// One agent's work on a task, with the most round trips for each step.
const STEPS: [(&str, f64); 11] = [
    ("hook start codex", HOOK),
    ("hook turn codex", HOOK),
    ("add FAR --title Far --role backend --review-domains ops", WRITE),
    ("claim FAR", WRITE),
    ("hook tool codex", HOOK),
    ("record evidence FAR --command-text test --result pass", WRITE),
    ("route review FAR", WRITE),
    ("task-detail FAR", READ),
    ("why FAR", READ),
    ("hook stop codex", HOOK),
    ("hook end codex", HOOK),
];

/// Each write is a process, which connects and logs in.
fn writes_a_second(site: &Site, distance: &Distance) -> Result<f64> {
    let sandbox = &site.sandbox;
    (0..WRITERS).try_for_each(|writer| site.time(&format!("add FAR-{writer} --title Far --role ops")).map(drop))?;
    let write = |writer: usize| -> Result<()> {
        let line = format!("FAIRWAY_DB={} checkpoint record FAR-{writer} --summary Far", distance.url);
        (0..WRITES_EACH).try_for_each(|_| time(&mut sandbox.command(&line), 0).map(drop))
    };
    let (before, started) = (sandbox.facts(), Instant::now());
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..WRITERS).map(|writer| scope.spawn(move || write(writer))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| "a writer panicked")?)
    })?;
    let (writes, took) = (WRITERS * WRITES_EACH, started.elapsed().as_secs_f64());
    if sandbox.facts() == before + writes as i64 { Ok(writes as f64 / took) } else { Err("a write was lost".into()) }
}

fn round_trips(site: &Site, distance: &Distance) -> Result<Vec<Goal>> {
    let event = site.sandbox.write("../event.json", json!({ "session_id": "far" }).to_string());
    let count = |(step, most): (&str, f64)| {
        let line = format!(
            "FAIRWAY_DB={} FAIRWAY_SESSION_ID=far FAIRWAY_ROLE=backend FAIRWAY_HOOK_TIMEOUT=0s {step}",
            distance.url
        );
        distance.take_traffic();
        time(site.sandbox.command(&line).stdin(File::open(&event)?), 0)?;
        let name = step.split(" FAR").next().unwrap_or(step);
        Ok(Goal::new(format!("`{name}`"), distance.take_traffic().round_trips as f64, "round trips").at_most(most))
    };
    STEPS.into_iter().map(count).collect()
}

pub fn distance(selection: &Selection) -> Result<Vec<Goal>> {
    if selection.engines().all(|engine| engine != Engine::Postgres) {
        return Ok(Vec::new());
    }
    let site = Site::with_history(Engine::Postgres, 1)?;
    let distance = Distance::to(site.sandbox.postgres_url().ok_or("there is no server")?, ROUND_TRIP);
    let counts = summed_up("Round trips to Postgres after connecting", round_trips(&site, &distance)?);
    let rate = writes_a_second(&site, &distance)?;
    let work = format!("Time per write, {WRITERS} writers 20 ms from Postgres ({rate:.0} a second)");
    let writes = Goal::new(work, 1e3 / rate, "ms").beside("66 a second", 1e3 / WRITES_A_SECOND, Bound::Within(1.0));
    Ok([writes].into_iter().chain(counts).collect())
}
