//! Two watchers and two dashboards. One of each is killed again and again; the other lives on, to show its memory.

use std::process::Command;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use fairway_bench::Result;
use fairway_bench::process::{PATIENCE, Server, median};
use fairway_tests::{Sandbox, binary};

use crate::{Figure, Options};

const SAMPLE_EVERY: Duration = Duration::from_millis(250);

/// Where each dashboard is now.
pub type Addresses = Arc<RwLock<[String; 2]>>;

pub struct Servers<'a> {
    sandbox: &'a Sandbox,
    pub addresses: Addresses,
    watchers: [Server; 2],
    dashboards: [Server; 2],
    /// Of the watcher and the dashboard that live on, in MiB.
    memory: [Vec<f64>; 2],
    /// Of a watcher, a dashboard and the database.
    kills: [usize; 3],
}

fn watcher(sandbox: &Sandbox) -> Result<Server> {
    let mut server = Server::start(sandbox.program(binary("fairway-watcher")).args(["run", "--send"]))?;
    server.line_with("watching").map(|_| server)
}

fn dashboard(sandbox: &Sandbox, addresses: &Addresses, place: usize) -> Result<Server> {
    let mut server = Server::start(sandbox.program(binary("fairway-dashboard")).args(["--listen", "127.0.0.1:0"]))?;
    let line = server.line_with("http://")?;
    let url = &line[line.find("http://").unwrap_or_default()..];
    addresses.write().expect("no holder panics")[place] = url.trim_end_matches('/').into();
    Ok(server)
}

/// As a service manager would. After Postgres has crashed, PgBouncer turns everyone away for 15 seconds.
fn restart(start: impl Fn() -> Result<Server>) -> Result<Server> {
    let first_try = Instant::now();
    loop {
        match start() {
            Err(error) if error.to_string().starts_with("exit status: 5") && first_try.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_secs(1))
            }
            started => return started,
        }
    }
}

impl<'a> Servers<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Result<Self> {
        let addresses = Addresses::default();
        let dashboards = [dashboard(sandbox, &addresses, 0)?, dashboard(sandbox, &addresses, 1)?];
        let watchers = [watcher(sandbox)?, watcher(sandbox)?];
        Ok(Self { sandbox, addresses, watchers, dashboards, memory: Default::default(), kills: [0; 3] })
    }

    pub fn disturb(&mut self, until: Instant, options: &Options) -> Result<()> {
        let mut random = fastrand::Rng::with_seed(options.seed);
        let pg_ctl = self.sandbox.postgres_url().and(std::env::var_os("FAIRWAY_TEST_PG_CTL"));
        let chance = SAMPLE_EVERY.as_secs_f64() / options.kill_every.duration().as_secs_f64();
        while Instant::now() < until {
            std::thread::sleep(SAMPLE_EVERY);
            self.memory[0].push(self.watchers[0].resident()?);
            self.memory[1].push(self.dashboards[0].resident()?);
            if random.f64() >= chance {
                continue;
            }
            let victim = random.usize(..2 + usize::from(pg_ctl.is_some()));
            self.kills[victim] += 1;
            match (victim, &pg_ctl) {
                (2, Some(pg_ctl)) => {
                    if !Command::new(pg_ctl).args(["restart", "--mode=immediate"]).status()?.success() {
                        return Err("Postgres did not come back".into());
                    }
                }
                (0, _) => {
                    kill(&mut self.watchers[1])?;
                    self.watchers[1] = restart(|| watcher(self.sandbox))?;
                }
                _ => {
                    kill(&mut self.dashboards[1])?;
                    self.dashboards[1] = restart(|| dashboard(self.sandbox, &self.addresses, 1))?;
                }
            }
        }
        Ok(())
    }

    pub fn figures(&mut self) -> Result<[Figure; 5]> {
        self.watchers.iter_mut().chain(&mut self.dashboards).try_for_each(kill)?;
        Ok([
            Figure::plain("Watchers killed", self.kills[0]),
            Figure::plain("Dashboards killed", self.kills[1]),
            Figure::plain("Database servers crashed", self.kills[2]),
            flat("Watcher's memory, second and last quarter (MiB)", &self.memory[0]),
            flat("Dashboard's memory, second and last quarter (MiB)", &self.memory[1]),
        ])
    }
}

fn kill(server: &mut Server) -> Result<()> {
    if let Some(status) = server.child.try_wait()? {
        return Err(format!("a watcher or a dashboard ended by itself: {status}").into());
    }
    server.child.kill()?;
    Ok(server.child.wait().map(drop)?)
}

/// The first quarter is for buffers to fill. After it, a quarter more and 8 MiB is what an allocator may wander by.
fn flat(name: &'static str, samples: &[f64]) -> Figure {
    let quarter = samples.len() / 4;
    let (early, late) = (median(&samples[quarter..2 * quarter]), median(&samples[3 * quarter..]));
    Figure { name, value: format!("{early:.0}, {late:.0}"), holds: late <= early * 1.25 + 8.0 }
}
