//! Events to many viewers, beside Nchan with messages of the same size.

use serde_json::{Value, json};

use super::nchan::Nchan;
use super::viewers::{MARK, Viewers};
use crate::figures::Engine;
use crate::goals::{Bound, Goal};
use crate::process::median;
use crate::site::Site;
use crate::{Result, Selection};

const ROUNDS: usize = 9;

/// Writes a backlog, each task of which is one event when it is imported.
fn backlog(site: &Site, tasks: usize, title: &str, notes: Option<&str>) {
    let task = |_| json!({ "id": format!("NEW-{}", site.serial()), "title": title, "role": "ops", "notes": notes });
    site.sandbox.write("backlog.json", (0..tasks).map(task).collect::<Value>().to_string());
}

/// The median time, and an event's data.
fn ours(events: usize, count: usize) -> Result<(f64, String)> {
    let site = Site::with_history(Engine::Sqlite, 1)?;
    let (_dashboard, url) = site.dashboard()?;
    let (url, import) = (url + "/events", || site.time("import backlog.json").map(drop));
    // One client reads nothing, and is sent more than the kernel will hold for it.
    let viewers = Viewers::new()?.stall(&url)?.open(&url, 1)?;
    for _ in 0..8 {
        backlog(&site, 4, MARK, Some(&"x".repeat(200_000)));
        viewers.time(4, import)?;
    }
    let viewers = viewers.open(&url, count - 1)?;
    let round = |_| {
        backlog(&site, events, MARK, None);
        viewers.time(events, import)
    };
    let times: Vec<_> = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    let last = site.writer()?.records_of([&format!("NEW-{}", site.serial() - 1).parse()?])?;
    Ok((median(&times), serde_json::to_string(&last[0])?))
}

fn theirs(events: usize, count: usize, message: &str) -> Result<f64> {
    let nchan = Nchan::start()?;
    let viewers = Viewers::new()?.open(&nchan.events_url(), count)?;
    // A worker answers its viewers before it has joined the channel. Once this has reached them all, each has.
    viewers.time(1, || nchan.publish(message, 1))?;
    let times = (0..ROUNDS).map(|_| viewers.time(events, || nchan.publish(message, events)));
    Ok(median(&times.collect::<Result<Vec<_>>>()?))
}

pub fn streams(_: &Selection) -> Result<Vec<Goal>> {
    let contests = [
        ("100 events at once to 1,000 viewers", 100, 1000, Bound::Better(2.0)),
        ("One event to 10,000 viewers, while another stalls", 1, 10_000, Bound::Within(1.1)),
    ];
    let contest = |(work, events, count, bound)| -> Result<Goal> {
        let (time, message) = ours(events, count)?;
        Ok(Goal::new(work, time, "ms").beside("Nchan", theirs(events, count, &message)?, bound))
    };
    Ok(contests.map(|it| contest(it).unwrap_or_else(|error| Goal::unmeasured(it.0, error))).into())
}
