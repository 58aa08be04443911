//! Hundreds of agents asleep on one host, with a default Postgres server at a distance.

use std::process::Command;
use std::time::{Duration, Instant};

use fairway_tests::Distance;

use crate::figures::Engine;
use crate::goals::Goal;
use crate::process::{Server, median, millis, time, until};
use crate::site::Site;
use crate::{Result, Selection};

const AGENTS: usize = 300;
const ROUND_TRIP: Duration = Duration::from_millis(20);
/// What a default server lets ordinary users have.
const CONNECTIONS: usize = 97;
/// So many get their news one at a time, and then the rest all at once.
const SINGLY: usize = 9;
const NEWS_WITHIN_MILLIS: f64 = 2000.0;

/// Gives what the query selects.
fn psql(url: &str, sql: &str) -> Result<String> {
    let output = Command::new("psql").args(["--no-psqlrc", "--no-align", "--tuples-only", "-c", sql, url]).output()?;
    let said = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(said(&output.stdout)) } else { Err(said(&output.stderr).into()) }
}

/// The same database, as a user that has as many connections as a default server would give it.
fn limited(url: &str) -> Result<String> {
    let create = format!("CREATE USER parked PASSWORD 'parked' CONNECTION LIMIT {CONNECTIONS} IN ROLE fairway");
    psql(url, &format!("DROP USER IF EXISTS parked; {create}"))?;
    Ok(format!("postgres://parked:parked@{}", url.rsplit_once('@').ok_or("the URL has no user")?.1))
}

fn as_author(agent: usize, line: &str) -> String {
    format!("FAIRWAY_SESSION_ID=agent-{agent} {line} --as backend")
}

fn await_news(agent: &mut Server) -> Result<()> {
    let status = until("an agent's news", || Ok(agent.child.try_wait()?))?;
    if status.success() { Ok(()) } else { Err(agent.line_with("error")?.into()) }
}

pub fn parked(selection: &Selection) -> Result<Vec<Goal>> {
    if !selection.engines().any(|engine| engine == Engine::Postgres) {
        return Ok(Vec::new());
    }
    let site = Site::with_history(Engine::Postgres, 1)?;
    let url = site.sandbox.postgres_url().ok_or("Postgres is not running")?;
    let task = |agent| format!("- {{id: PARK-{agent}, title: Park, role: backend, review_domains: [ops]}}\n");
    site.sandbox.write("parked.yaml", (0..AGENTS).map(task).collect::<String>());
    site.time("import parked.yaml")?;
    for agent in 0..AGENTS {
        site.time(&as_author(agent, &format!("claim PARK-{agent}")))?;
        site.time(&as_author(agent, &format!("route review PARK-{agent}")))?;
    }

    let distance = Distance::to(&limited(url)?, ROUND_TRIP);
    let afar = |line: &str| site.sandbox.command(&format!("FAIRWAY_DB={} {line}", distance.url));
    let mut store = site.writer()?;
    let (before, started) = (store.head()?, Instant::now());
    let park = |agent| Server::start(&mut afar(&as_author(agent, &format!("wait block --task PARK-{agent}"))));
    let mut agents = (0..AGENTS).map(park).collect::<Result<Vec<_>>>()?;
    // Each step has the whole of the usual patience.
    for count in (30..=AGENTS).step_by(30) {
        until("the parks", || Ok((store.head()? >= before + count as i64).then_some(())))?;
    }
    let connections = || psql(url, "SELECT count(*) FROM pg_stat_activity WHERE usename = 'parked'");
    until("the agents to hang up", || Ok((connections()?.parse::<usize>()? <= 2).then_some(())))?;
    let (to_park, held) = (started.elapsed().as_secs_f64(), connections()?.parse()?);

    let (mut writes, mut news) = (Vec::new(), Vec::new());
    for (number, agent) in agents.iter_mut().enumerate().take(SINGLY) {
        writes.push(time(&mut afar(&format!("record review PARK-{number} --verdict changes --as ops")), 0)?);
        let written = Instant::now();
        agent.line_with("changes")?;
        news.push(millis(written.elapsed()));
        await_news(agent)?;
    }
    let rest: String = (SINGLY..AGENTS).map(|agent| format!("PARK-{agent} ")).collect();
    site.time(&format!("set-status {rest} cancelled --reason Dropped"))?;
    let written = Instant::now();
    let amid_crowd = |_| time(&mut afar("checkpoint record PARK-0 --summary Busy"), 0);
    let amid_crowd = (0..SINGLY).map(amid_crowd).collect::<Result<Vec<_>>>()?;
    agents.iter_mut().try_for_each(await_news)?;
    let (crowd, slowest) = (written.elapsed().as_secs_f64(), news.iter().copied().fold(0.0, f64::max));
    let work = format!("News for one of {AGENTS} parked agents, 20 ms from a default Postgres, slowest of {SINGLY}");
    Ok(vec![
        Goal::new(work, slowest, "ms").at_most(NEWS_WITHIN_MILLIS),
        Goal::new("The median of those", median(&news), "ms"),
        Goal::new("A write beside those agents", median(&writes), "ms"),
        Goal::new("What those agents hold while they sleep", held, "connections"),
        Goal::new("Until all have parked, when started at once", to_park, "s"),
        Goal::new("Until all have had news that came for all at once", crowd, "s"),
        Goal::new("A write meanwhile", median(&amid_crowd), "ms"),
    ])
}
