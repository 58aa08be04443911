//! From a command's start to its event, its wake, and `wait block` returning.

use std::time::{Duration, Instant};

use super::receiver::Receiver;
use super::viewers::{MARK, Viewers};
use crate::figures::Engine;
use crate::goals::{Bound, Goal, summed_up};
use crate::process::{Server, median, millis, until};
use crate::site::Site;
use crate::{Result, Selection};

const ROUNDS: usize = 21;
const HUNG_WAKES: usize = 100;
/// Long enough for every process to have gone back to sleep, which is where a real write finds it.
const REST: Duration = Duration::from_millis(30);

/// A new task in review, and the command that gives it a verdict.
fn in_review(site: &Site, role: &str) -> Result<(String, String)> {
    let id = format!("NEW-{}", site.serial());
    site.time(&format!("add {id} --title Rotate --role {role} --review-domains ops"))?;
    site.time(&format!("claim {id}"))?;
    site.time(&format!("route review {id}"))?;
    let verdict = format!("record review {id} --reviewer ops --verdict changes");
    Ok((id, verdict))
}

/// The medians of a command's own time, and of the time until its effect.
fn rounds(mut round: impl FnMut() -> Result<(f64, f64)>) -> Result<(f64, f64)> {
    let (own, effect): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| round()).collect::<Result<_>>()?;
    Ok((median(&own), median(&effect)))
}

fn event(site: &Site) -> Result<(f64, f64)> {
    let (_dashboard, url) = site.dashboard()?;
    let viewer = Viewers::new()?.open(&(url + "/events"), 1)?;
    rounds(|| {
        let (mut own, add) = (0.0, format!("add NEW-{} --title {MARK} --role ops", site.serial()));
        std::thread::sleep(REST);
        let effect = viewer.time(1, || site.time(&add).map(|took| own = took))?;
        Ok((own, effect))
    })
}

fn wake(site: &Site, receiver: &Receiver) -> Result<(f64, f64)> {
    rounds(|| {
        let (_, verdict) = in_review(site, "backend")?;
        std::thread::sleep(REST);
        let (before, started) = (receiver.count(), Instant::now());
        Ok((site.time(&verdict)?, millis(receiver.arrival(before + 1)? - started)))
    })
}

fn block(site: &Site) -> Result<(f64, f64)> {
    let mut store = site.writer()?;
    rounds(|| {
        let ((id, verdict), before) = (in_review(site, "backend")?, store.head()?);
        let mut blocked = Server::start(&mut site.sandbox.command(&format!("wait block --task {id} --timeout 1m")))?;
        until("the park", || Ok((store.head()? > before).then_some(())))?;
        std::thread::sleep(REST);
        let started = Instant::now();
        let own = site.time(&verdict)?;
        if blocked.child.wait()?.success() { Ok((own, millis(started.elapsed()))) } else { Err("no news came".into()) }
    })
}

pub fn latency(selection: &Selection) -> Result<Vec<Goal>> {
    let (mut goals, mut hindered) = (Vec::new(), None);
    for engine in selection.engines() {
        let goal = |what: &str, (own, effect): (f64, f64)| {
            let work = format!("{what}, {engine}");
            Goal::new(work, effect, "ms").beside("the command", own, Bound::Within(4.0))
        };
        let (mut site, receiver) = (Site::with_history(engine, 1)?, Receiver::start()?);
        receiver.subscribe(&mut site);
        goals.push(goal("its event", event(&site)?));
        goals.push(goal("`wait block` returning", block(&site)?));
        let _watcher = site.watcher(&["--send"])?;
        // The store's own stale waits go first.
        receiver.arrival(1)?;
        std::thread::sleep(REST * 10);
        let healthy = wake(&site, &receiver)?;
        goals.push(goal("its wake", healthy));
        if engine == Engine::Sqlite {
            (0..HUNG_WAKES).try_for_each(|_| site.time(&in_review(&site, "ui")?.1).map(drop))?;
            let work = format!("A wake, while {HUNG_WAKES} others hang on another receiver");
            hindered = Some(Goal::new(work, wake(&site, &receiver)?.1, "ms").beside(
                "with none",
                healthy.1,
                Bound::Within(1.25),
            ));
        }
    }
    Ok(summed_up("From a command's start to its effect", goals).into_iter().chain(hindered).collect())
}
