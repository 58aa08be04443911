//! Runs the whole product under load and random kills, then checks from the outside that nothing was lost.

mod receiver;
mod servers;
mod viewers;
mod writers;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use fairway_bench::{Result, machine};
use fairway_model::Span;
use fairway_tests::{Distance, Pooler, Sandbox};
use receiver::Receiver;
use servers::Servers;
use viewers::Viewers;
use writers::Writers;

/// Soak SQLite, and Postgres too when run under tests/with-postgres. Prints a Markdown table.
#[derive(Parser)]
struct Options {
    /// For each set-up
    #[arg(long, default_value = "3m")]
    duration: Span,
    #[arg(long, value_delimiter = ',', default_value = "sqlite,postgres,distant")]
    setups: Vec<Setup>,
    #[arg(long, default_value_t = 32)]
    writers: usize,
    #[arg(long, default_value_t = 1000)]
    viewers: usize,
    /// How long a watcher, a dashboard or the Postgres server is left in peace, on average
    #[arg(long, default_value = "15s")]
    kill_every: Span,
    /// The share of writes whose process is killed
    #[arg(long, default_value_t = 0.02)]
    kill_writes: f64,
    /// Decides whom to kill, and when
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Setup {
    Sqlite,
    Postgres,
    /// Postgres behind PgBouncer in transaction mode, 20 ms away
    Distant,
}

const ROUND_TRIP: Duration = Duration::from_millis(20);

/// A busy agent writes once in ten seconds, and half of the rate is left for bursts.
const AGENTS_PER_WRITE_A_SECOND: f64 = 5.0;

impl Setup {
    fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "Postgres",
            Self::Distant => "PgBouncer, 20 ms away",
        }
    }

    fn soak(self, options: &Options) -> Result<Vec<Figure>> {
        match self {
            Self::Sqlite => soak(Sandbox::empty(), options),
            Self::Postgres => soak(Sandbox::uninitialised(), options),
            Self::Distant => {
                let mut sandbox = Sandbox::uninitialised();
                let server = sandbox.postgres_url().ok_or("there is no server")?;
                let pooler =
                    Pooler::before(server, "pool_mode = transaction").ok_or("run tests/setup for PgBouncer")?;
                let distance = Distance::to(&pooler.url, ROUND_TRIP);
                sandbox.set("FAIRWAY_DB", &distance.url);
                soak(sandbox, options)
            }
        }
    }
}

const CONFIG: &str = r#"
provider_targets = [
    { domain = "reviewer", type = "generic", target = "reviewer" },
    { domain = "coordinator", type = "notifier", target = "receiver" },
]
external_notifiers = [{ name = "receiver", type = "webhook", mode = "send", target_env = "WAKES_URL" }]
"#;

/// One row of the table, for one set-up.
struct Figure {
    name: &'static str,
    value: String,
    holds: bool,
}

impl Figure {
    fn plain(name: &'static str, value: impl ToString) -> Self {
        Self { name, value: value.to_string(), holds: true }
    }

    fn must_be_zero(name: &'static str, count: usize) -> Self {
        Self { name, value: count.to_string(), holds: count == 0 }
    }
}

fn soak(mut sandbox: Sandbox, options: &Options) -> Result<Vec<Figure>> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let receiver = Receiver::start(&runtime)?;
    sandbox.set("WAKES_URL", &receiver.url).configure(CONFIG);
    sandbox.ok("init");
    let mut servers = Servers::start(&sandbox)?;
    let viewers = Viewers::open(&runtime, &servers.addresses, options.viewers, options.writers)?;
    let mut writers = Writers::new(&sandbox, &receiver, options);

    let started = Instant::now();
    let until = started + options.duration.duration();
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| writers.work(until));
        let disturbed = servers.disturb(until, options);
        writing.join().expect("the writers do not panic");
        disturbed
    })?;
    let rate = writers.acknowledged() as f64 / started.elapsed().as_secs_f64();

    // One more task from each writer, which every viewer must see, shows any gap at the end of a stream.
    viewers.wait_until_connected()?;
    let last_tasks = writers.finish();
    let mut figures = vec![
        Figure::plain("Acknowledged writes a second", format!("{rate:.0}")),
        Figure::plain("Busy agents served", format!("{:.0}", rate * AGENTS_PER_WRITE_A_SECOND)),
    ];
    figures.extend(writers.figures()?);
    figures.extend(receiver.figures(&last_tasks));
    figures.extend(viewers.figures(&last_tasks));
    figures.extend(servers.figures()?);
    let sound = sandbox.run("db check").code == 0;
    figures.push(Figure { name: "`db check`", value: if sound { "ok" } else { "failed" }.into(), holds: sound });
    Ok(figures)
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    machine::prepare()?;
    let has_server = std::env::var_os("FAIRWAY_TEST_POSTGRES").is_some();
    let setups: Vec<_> = options.setups.iter().filter(|&&setup| has_server || setup == Setup::Sqlite).collect();
    if setups.is_empty() {
        return Err("run it under tests/with-postgres".into());
    }
    let mut columns = Vec::new();
    for setup in &setups {
        eprintln!("soaking {} for {}", setup.name(), options.duration);
        columns.push(setup.soak(&options)?);
    }

    let Options { writers, viewers, duration, .. } = options;
    println!("{writers} writers, 2 watchers, 2 dashboards and {viewers} viewers, for {duration} on each set-up.\n");
    println!("| |{}", setups.iter().map(|setup| format!(" {} |", setup.name())).collect::<String>());
    println!("|---|{}", "--:|".repeat(setups.len()));
    for (row, figure) in columns[0].iter().enumerate() {
        let cell = |Figure { value, holds, .. }: &Figure| {
            if *holds { format!(" {value} |") } else { format!(" **{value}** |") }
        };
        println!("| {} |{}", figure.name, columns.iter().map(|column| cell(&column[row])).collect::<String>());
    }
    Ok(if columns.iter().flatten().all(|figure| figure.holds) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
