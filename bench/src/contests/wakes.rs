//! A burst of wakes to a webhook, beside Alertmanager's burst of alerts.

use fairway_bench::stores;
use fairway_model::Event;

use super::alertmanager::Alertmanager;
use super::receiver::Receiver;
use crate::figures::Engine;
use crate::goals::{Bound, Goal, summed_up};
use crate::process::{millis, until};
use crate::site::Site;
use crate::{Result, Selection};

const WAKES: usize = 10_000;
const RUNS: usize = 5;

/// Milliseconds from the watcher's start until every outcome is in the log, and its peak memory.
fn ours(engine: Engine) -> Result<(f64, f64)> {
    let (mut site, receiver) = (Site::empty(engine)?, Receiver::start()?);
    receiver.subscribe(&mut site);
    // A review that nobody could be nudged for would go to a person too.
    let reviewer = "[[provider_targets]]\ndomain = 'ops'\ntype = 'notifier'\ntarget = 'wakes'\n";
    site.sandbox.configure(&(site.sandbox.read(".fairway/config.toml") + reviewer));
    site.change(|writer| stores::stale_reviews(writer, WAKES as u32))?;
    let mut store = site.writer()?;
    let (before, watcher) = (store.head()?, site.watcher(&["--send"])?);
    receiver.arrival(WAKES)?;
    until("the outcomes", || Ok((store.head()? >= before + WAKES as i64).then_some(())))?;
    let figures = (millis(watcher.started.elapsed()), watcher.peak_resident()?);
    drop(watcher);
    let facts = store.facts_after(None, before, i64::MAX)?;
    let sent = facts.iter().filter(|fact| matches!(&fact.event, Event::Wake(wake) if !wake.state.is_failure()));
    match (sent.count(), receiver.count()) {
        (WAKES, WAKES) => Ok(figures),
        (recorded, received) => Err(format!("of {WAKES} wakes, {received} arrived and {recorded} are recorded").into()),
    }
}

fn theirs() -> Result<(f64, f64)> {
    let receiver = Receiver::start()?;
    let alertmanager = Alertmanager::start(&receiver.url)?;
    let started = alertmanager.raise(WAKES)?;
    Ok((millis(receiver.arrival(WAKES)? - started), alertmanager.server.peak_resident()?))
}

/// Each run of ours is held against the run of theirs that follows it, and the worst pair is judged.
pub fn wakes(selection: &Selection) -> Result<Vec<Goal>> {
    let (mut times, mut sizes) = (Vec::new(), Vec::new());
    for run in 1..=RUNS {
        let ((time, memory), (their_time, their_memory)) = (ours(Engine::Sqlite)?, theirs()?);
        let run = format!("run {run} of {RUNS}");
        times.push(Goal::new(&run, time, "ms").beside("Alertmanager", their_time, Bound::Better(3.0)));
        sizes.push(Goal::new(&run, memory, "MiB").beside("Alertmanager", their_memory, Bound::Better(5.0)));
    }
    let mut goals = summed_up("10,000 wakes to a webhook, each recorded", times);
    goals.extend(summed_up("Memory for those wakes", sizes));
    if selection.engines().any(|engine| engine == Engine::Postgres) {
        goals.push(Goal::new("Those wakes on Postgres", ours(Engine::Postgres)?.0, "ms"));
    }
    Ok(goals)
}
