//! What the servers cost while nothing happens, beside an empty Alertmanager.

use std::time::{Duration, Instant};

use super::alertmanager::Alertmanager;
use super::http;
use super::receiver::Receiver;
use super::viewers::Viewers;
use crate::figures::Engine;
use crate::goals::{Bound, Goal, summed_up};
use crate::site::Site;
use crate::{Result, Selection};

const SETTLING: Duration = Duration::from_secs(2);
const WATCHED: Duration = Duration::from_secs(10);

fn queries(url: &str) -> Result<f64> {
    let metrics = http()?.get(format!("{url}/metrics")).send()?.text()?;
    let count = metrics.lines().find_map(|line| line.strip_prefix("fairway_dashboard_queries_total "));
    Ok(count.ok_or("/metrics does not count queries")?.parse()?)
}

pub fn idle(_: &Selection) -> Result<Vec<Goal>> {
    let (mut site, receiver) = (Site::with_history(Engine::Sqlite, 1)?, Receiver::start()?);
    receiver.subscribe(&mut site);
    let (watcher, alertmanager) = (site.watcher(&["--send"])?, Alertmanager::start(&receiver.url)?);
    let ((dashboard, url), (_crowded, crowded_url)) = (site.dashboard()?, site.dashboard()?);
    http()?.get(&url).send()?.error_for_status()?.bytes()?;
    let _viewers = Viewers::new()?.open(&format!("{url}/events"), 1)?.open(&format!("{crowded_url}/events"), 20)?;
    std::thread::sleep(SETTLING);

    let queries_before = (queries(&url)?, queries(&crowded_url)?);
    let servers =
        [("the dashboard", &dashboard, dashboard.cpu_time()?), ("the watcher", &watcher, watcher.cpu_time()?)];
    let started = Instant::now();
    std::thread::sleep(WATCHED);
    let (mut sizes, mut shares, their_memory) = (Vec::new(), Vec::new(), alertmanager.server.resident()?);
    for (name, server, before) in servers {
        let share = server.cpu_time()?.saturating_sub(before).div_duration_f64(started.elapsed());
        let memory = Goal::new(name, server.resident()?, "MiB");
        sizes.push(memory.beside("Alertmanager", their_memory, Bound::Better(2.0)));
        shares.push(Goal::new(name, share * 100.0, "% of a core").at_most(0.1));
    }
    let mut goals = [summed_up("Memory at rest", sizes), summed_up("CPU at rest", shares)].concat();
    let (one, twenty) = (queries(&url)? - queries_before.0, queries(&crowded_url)? - queries_before.1);
    // The margin is for a poll, of two queries, that falls just outside one dashboard's ten seconds.
    goals.push(Goal::new("Twenty idle viewers, for 10 s", twenty, "queries").beside("one", one, Bound::Within(1.2)));
    Ok(goals)
}
