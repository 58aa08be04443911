//! Runs the whole product under load and random kills, then checks from the outside that nothing was lost.

mod receiver;
mod servers;
mod viewers;
mod writers;

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use fairway_bench::{Result, machine};
use fairway_model::Span;
use fairway_tests::Sandbox;
use receiver::Receiver;
use servers::Servers;
use viewers::Viewers;
use writers::Writers;

/// Soak SQLite, and Postgres too when run under tests/with-postgres. Prints a Markdown table.
#[derive(Parser)]
struct Options {
    /// For each engine
    #[arg(long, default_value = "10m")]
    duration: Span,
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

const CONFIG: &str = r#"
provider_targets = [
    { domain = "reviewer", type = "generic", target = "reviewer" },
    { domain = "coordinator", type = "notifier", target = "receiver" },
]
external_notifiers = [{ name = "receiver", type = "webhook", mode = "send", target_env = "WAKES_URL" }]
"#;

/// One row of the table, for one engine.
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
    let mut figures = vec![Figure::plain("Acknowledged writes a second", format!("{rate:.0}"))];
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
    let mut engines = vec![("SQLite", Sandbox::empty as fn() -> Sandbox)];
    engines.extend(std::env::var_os("FAIRWAY_TEST_POSTGRES").map(|_| ("Postgres", Sandbox::uninitialised as _)));
    let mut columns = Vec::new();
    for (name, sandbox) in &engines {
        eprintln!("soaking {name} for {}", options.duration);
        columns.push(soak(sandbox(), &options)?);
    }

    let Options { writers, viewers, duration, .. } = options;
    println!("{writers} writers, 2 watchers, 2 dashboards and {viewers} viewers, for {duration} on each engine.\n");
    println!("| |{}", engines.iter().map(|(name, _)| format!(" {name} |")).collect::<String>());
    println!("|---|{}", "--:|".repeat(engines.len()));
    for (row, figure) in columns[0].iter().enumerate() {
        let cell = |Figure { value, holds, .. }: &Figure| {
            if *holds { format!(" {value} |") } else { format!(" **{value}** |") }
        };
        println!("| {} |{}", figure.name, columns.iter().map(|column| cell(&column[row])).collect::<String>());
    }
    Ok(if columns.iter().flatten().all(|figure| figure.holds) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
