//! Fairway's read-only live dashboard.
//!
//! One poller follows the log (`feed`). Each request passes one gate (`access`), and is answered from the poller's
//! picture of open work by a page (`pages`) or by JSON and events (`api`).

mod access;
mod api;
mod archive;
mod assets;
mod catalog;
mod export;
mod feed;
mod pages;
mod query;
mod reply;
mod routes;
mod server;
mod shown;
mod tables;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use fairway_model::{Error, Result, Span, text};
use fairway_store::{Project, Reader};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use crate::archive::Archive;
use crate::feed::Feed;
use crate::server::Server;

/// Serve the read-only live dashboard
#[derive(Parser)]
#[command(name = "fairway-dashboard", version, after_help = "Example:\n  fairway dashboard --listen 127.0.0.1:7878")]
struct Arguments {
    /// The address to serve on; port 0 takes a free one [default: `[dashboard] listen`, else 127.0.0.1:7878]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Admit only visitors with a share link. Implied by an address that is not loopback; needed behind a proxy
    #[arg(long)]
    shared: bool,
    /// The most event streams open at once. The limit on open files may lower it
    #[arg(long, value_name = "COUNT", default_value_t = 20_000)]
    max_streams: usize,
    /// How often an idle stream is written to. Keep it under a proxy's idle timeout
    #[arg(long, value_name = "DURATION", default_value = "10s")]
    keep_alive: Span,
    /// How long a client may take to send its request, or leave a reply unread
    #[arg(long, value_name = "DURATION", default_value = "20s")]
    client_timeout: Span,
    /// Print the address and errors as JSON
    #[arg(long)]
    json: bool,
    /// The config file [default: the nearest .fairway/config.toml]
    #[arg(long, env = "FAIRWAY_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// A SQLite file or a postgres:// URL
    #[arg(long, env = "FAIRWAY_DB", hide_env_values = true, value_name = "DATABASE")]
    db: Option<String>,
    /// Accepted, and unused: the dashboard records nothing
    #[arg(long = "as", value_name = "ROLE")]
    _role: Option<String>,
    /// Accepted, and always so: the dashboard starts no browser
    #[arg(long = "no-open")]
    _no_open: bool,
    /// Accepted, and always so
    #[arg(long = "read-only")]
    _read_only: bool,
}

/// What every request shares.
pub struct App {
    pub feed: Arc<Feed>,
    pub archive: Arc<Archive>,
    pub exports: export::Turns,
    /// Whether visitors need a share link.
    pub shared: bool,
    pub keep_alive: Span,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    let Err(error) = run(&arguments) else { return ExitCode::SUCCESS };
    if arguments.json {
        eprintln!("{}", json!({ "error": error }));
    } else {
        eprintln!("error: {}", text::printable(&error.message));
        error.hint.iter().for_each(|hint| eprintln!("hint: {}", text::printable(hint)));
    }
    ExitCode::from(error.kind.exit_code())
}

fn run(arguments: &Arguments) -> Result<()> {
    if arguments.keep_alive.min(arguments.client_timeout) < Span::seconds(1) {
        return Err(Error::usage("--keep-alive and --client-timeout must be at least 1s"));
    }
    let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    // Pages are rendered on the blocking threads, so their number also bounds the connections to the database.
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(workers).max_blocking_threads(8).enable_all().build().map_err(cannot_run)?;
    let served = runtime.block_on(serve(arguments));
    // Nothing here is worth finishing: clients reconnect, and are caught up or told to resync.
    runtime.shutdown_background();
    served
}

async fn serve(arguments: &Arguments) -> Result<()> {
    let project = Project::find(arguments.config.as_deref(), arguments.db.as_deref())?;
    let address = arguments.listen.as_ref().unwrap_or(&project.config.dashboard.listen);
    let server = Server::bind(address, arguments.client_timeout.duration())?;
    let shared = arguments.shared || !server.address.ip().is_loopback();
    let streams = arguments.max_streams.min(server.room_for_streams());
    let feed = Feed::start(Reader::open(project)?, shared, arguments.keep_alive.duration(), streams)?;
    let app = Arc::new(App {
        archive: feed.picture().archive.clone(),
        feed,
        exports: Default::default(),
        shared,
        keep_alive: arguments.keep_alive,
    });

    let mut interrupt = signal(SignalKind::interrupt()).map_err(cannot_run)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(cannot_run)?;
    announce(&server.url(), shared, arguments.json);
    tokio::spawn(server.run(app.clone()));
    loop {
        tokio::select! {
            _ = interrupt.recv() => return Ok(()),
            _ = terminate.recv() => return Ok(()),
            () = tokio::time::sleep(archive::PERIOD_KEPT_FOR) => app.archive.tidy(),
        }
    }
}

fn cannot_run(error: std::io::Error) -> Error {
    Error::refused(format!("the dashboard cannot run: {error}"))
}

fn announce(url: &str, shared: bool, as_json: bool) {
    let line = match (as_json, shared) {
        (true, _) => json!({ "url": url, "shared": shared }).to_string(),
        (false, false) => format!("Dashboard at {url}"),
        (false, true) => format!("Dashboard at {url}\nVisitors need a link from `fairway share create`."),
    };
    // A closed pipe is no reason to stop serving.
    drop(writeln!(std::io::stdout(), "{line}"));
}
