//! What one watcher and one dashboard cost for twenty projects at rest, beside the same for one.

use std::time::{Duration, Instant};

use fairway_tests::{Sandbox, binary};

use super::http;
use super::receiver::Receiver;
use super::viewers::Viewers;
use crate::figures::Engine;
use crate::goals::{Bound, Goal};
use crate::process::{Server, median, millis, until};
use crate::site::Site;
use crate::{Result, Selection};

const PROJECTS: usize = 20;
const SETTLING: Duration = Duration::from_secs(3);
/// A whole number of each server's periods of rest.
const WATCHED: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(10);

struct Served {
    watcher: Server,
    dashboard: Server,
    url: String,
    _viewers: Viewers,
    _projects: (Sandbox, Vec<Site>),
}

impl Served {
    /// Each project is a 1x store in a repo, with a webhook. A tab is open, and each project's page was looked at.
    fn start(count: usize, receiver: &Receiver) -> Result<Self> {
        let (user, mut sites) = (Sandbox::empty(), Vec::new());
        for name in (0..count).map(|number| format!("p{number}")) {
            let mut site = Site::with_history(Engine::Sqlite, 1)?;
            receiver.subscribe(&mut site);
            site.sandbox.shell("git init -q -b main; git commit -q --allow-empty -m start").ok();
            let own =
                site.sandbox.environment.iter().filter(|(name, _)| name.starts_with("WAKES_") || *name == "HUNG_URL");
            user.set_variables(&name, &own.map(|(name, it)| format!("{name}={}\n", it.display())).collect::<String>());
            // What is due is sent now, since a project that has had news stays alert for half a minute.
            site.sandbox.set("XDG_STATE_HOME", user.root.join("state")).set("HOME", &user.environment["HOME"]);
            site.time("wait wake --send").and_then(|_| site.time(&format!("project add --name {name}")))?;
            sites.push(site);
        }
        let start = |program: &str, arguments: &[&str]| {
            Server::start(user.program(binary(program)).env("XDG_STATE_HOME", user.root.join("state")).args(arguments))
        };
        let watcher = start("fairway-watcher", &["run", "--send", "--all"])?;
        let mut dashboard =
            start("fairway-dashboard", &["--all", "--listen", "127.0.0.1:0", "--client-timeout", "10m"])?;
        let url = dashboard.line_with("http://")?.rsplit(' ').next().unwrap_or_default().to_owned();
        for number in 0..count {
            let metrics = format!("{url}/p/p{number}/metrics");
            until("a watcher", || {
                Ok(http()?.get(&metrics).send()?.text()?.contains("watcher_sending 1").then_some(()))
            })?;
            http()?.get(format!("{url}/p/p{number}/")).send()?.error_for_status()?.bytes()?;
        }
        let viewers = Viewers::new()?.open(&format!("{url}/events"), 1)?;
        Ok(Self { watcher, dashboard, url, _viewers: viewers, _projects: (user, sites) })
    }
}

/// Coarser than [`Server::cpu_time`], which would lose the threads that end while the server comes to rest.
fn cpu_time(server: &Server) -> Result<Duration> {
    let statistics = std::fs::read_to_string(format!("/proc/{}/stat", server.child.id()))?;
    let after_name = statistics.rsplit_once(") ").ok_or("the process has exited")?.1;
    let ticks = after_name.split(' ').skip(11).take(2).map(str::parse::<u32>);
    Ok(TICK * ticks.sum::<std::result::Result<u32, _>>()?)
}

pub fn projects(_: &Selection) -> Result<Vec<Goal>> {
    let receiver = Receiver::start()?;
    let (one, many) = (Served::start(1, &receiver)?, Served::start(PROJECTS, &receiver)?);
    std::thread::sleep(SETTLING);

    let servers = [("Dashboard", &one.dashboard, &many.dashboard), ("Watcher", &one.watcher, &many.watcher)];
    let (before, started) = ([cpu_time(&many.dashboard)?, cpu_time(&many.watcher)?], Instant::now());
    std::thread::sleep(WATCHED);
    let (mut goals, mut both) = (Vec::new(), 0.0);
    for ((name, one, many), before) in servers.into_iter().zip(before) {
        let share = 100.0 * cpu_time(many)?.saturating_sub(before).div_duration_f64(started.elapsed());
        let memory = Goal::new(format!("{name}, twenty projects at rest, memory"), many.resident()?, "MiB");
        goals.push(memory.beside("one", one.resident()?, Bound::Within(3.0)));
        goals.push(Goal::new(format!("{name}, twenty projects at rest, CPU"), share, "% of a core"));
        both += share;
    }
    goals.push(Goal::new("Both, twenty projects at rest, CPU", both, "% of a core").at_most(0.2));

    let client = http()?;
    let load = |_| {
        let started = Instant::now();
        client.get(&many.url).header("accept-encoding", "gzip").send()?.error_for_status()?.bytes()?;
        Ok(millis(started.elapsed()))
    };
    let times = (0..21).map(load).collect::<Result<Vec<_>>>()?;
    goals.push(Goal::new("The inbox of twenty projects", median(&times), "ms").at_most(50.0));
    Ok(goals)
}
