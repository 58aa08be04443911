//! Fairway's read-only live dashboard.
//!
//! One poller follows the log (`feed`). Each request passes one gate (`access`), and is answered from the poller's
//! picture of open work by a page (`pages`) or by JSON and events (`api`). `projects` serves many, each so.

mod access;
mod api;
mod app;
mod archive;
mod assets;
mod catalog;
mod export;
mod feed;
mod pages;
mod projects;
mod query;
mod reply;
mod routes;
mod server;
mod shown;
mod tables;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::parser::ValueSource;
use clap::{CommandFactory, FromArgMatches, Parser};
use fairway_model::{Error, Result, Span, text};
use fairway_store::{ListFollower, Project, ProjectList, Reader};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use crate::app::{App, Settings};
use crate::feed::Seats;
use crate::projects::{Dispatcher, Projects};
use crate::server::Server;

/// Serve the read-only live dashboard
#[derive(Parser)]
#[command(name = "fairway-dashboard", version, after_help = "Example:\n  fairway dashboard --listen 127.0.0.1:7878")]
struct Arguments {
    /// Serve every project of `fairway project list`, under one inbox
    #[arg(long)]
    all: bool,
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

fn main() -> ExitCode {
    let matches = Arguments::command().get_matches();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let names_a_project =
        ["config", "db"].iter().any(|flag| matches.value_source(flag) == Some(ValueSource::CommandLine));
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    let Err(error) = run(&arguments, names_a_project) else { return ExitCode::SUCCESS };
    if arguments.json {
        eprintln!("{}", json!({ "error": error }));
    } else {
        eprintln!("error: {}", text::printable(&error.message));
        error.hint.iter().for_each(|hint| eprintln!("hint: {}", text::printable(hint)));
    }
    ExitCode::from(error.kind.exit_code())
}

fn run(arguments: &Arguments, names_a_project: bool) -> Result<()> {
    if arguments.all && names_a_project {
        return Err(ProjectList::takes_no_project());
    }
    if arguments.keep_alive.min(arguments.client_timeout) < Span::seconds(1) {
        return Err(Error::usage("--keep-alive and --client-timeout must be at least 1s"));
    }
    let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    // Pages are rendered on the blocking threads. A project whose database hangs keeps its share of them.
    let renderers = if arguments.all { 512 } else { app::RENDERED_AT_ONCE };
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime =
        builder.worker_threads(workers).max_blocking_threads(renderers).enable_all().build().map_err(cannot_run)?;
    let served = runtime.block_on(serve(arguments));
    // Nothing here is worth finishing: clients reconnect, and are caught up or told to resync.
    runtime.shutdown_background();
    served
}

async fn serve(arguments: &Arguments) -> Result<()> {
    let mut interrupt = signal(SignalKind::interrupt()).map_err(cannot_run)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(cannot_run)?;
    let served = async { if arguments.all { serve_all(arguments).await } else { serve_one(arguments).await } };
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        failed = served => failed,
    }
}

fn bind(arguments: &Arguments, configured: &str) -> Result<(Server, Settings)> {
    let address = arguments.listen.as_deref().unwrap_or(configured);
    let mut server = Server::bind(address, arguments.client_timeout.duration())?;
    if arguments.all {
        server.leave_files_for_a_list();
    }
    let settings = Settings {
        shared: arguments.shared || !server.address.ip().is_loopback(),
        keep_alive: arguments.keep_alive,
        seats: Seats::new(arguments.max_streams.min(server.room_for_streams())),
    };
    if !settings.shared && !access::Peer::can_be_told(server.address) {
        tracing::warn!("this system does not say who connects, so its other users can see these pages too");
    }
    Ok((server, settings))
}

async fn serve_one(arguments: &Arguments) -> Result<()> {
    let project = Project::find(arguments.config.as_deref(), arguments.db.as_deref())?;
    let (server, settings) = bind(arguments, &project.config.dashboard.listen)?;
    // A listed project's links have its mount in them, whichever dashboard is running.
    let listed = ProjectList::read().ok().and_then(|list| Some(list.entry_of(&project)?.mount.path.clone()));
    let (app, mut poller) = App::open(Reader::open(project)?, &settings, None)?;
    let (feed, archive, router) = (app.feed.clone(), app.archive.clone(), routes::router(app.clone()));
    let poll = move || {
        while !feed.is_closed() {
            poller.step(&feed);
        }
    };
    std::thread::Builder::new().name("poller".into()).spawn(poll).map_err(cannot_run)?;
    announce(&server.url(), settings.shared, arguments.json);
    tokio::spawn(server.run(move |mut request| {
        routes::strip(&mut request, &app.feed.picture().prefix);
        routes::strip(&mut request, listed.as_deref().unwrap_or_default());
        routes::call(&router, request)
    }));
    loop {
        tokio::time::sleep(archive::PERIOD_KEPT_FOR).await;
        archive.tidy();
    }
}

async fn serve_all(arguments: &Arguments) -> Result<()> {
    let follower = ListFollower::start()?;
    let (server, settings) = bind(arguments, &follower.list.dashboard.listen)?;
    let dispatcher = Dispatcher::new(Projects::start(follower, settings.clone())?);
    announce(&server.url(), settings.shared, arguments.json);
    tokio::spawn(server.run(move |request| dispatcher.clone().answer(request)));
    std::future::pending().await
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
