//! A scratch project in which the real watcher starts scripted agents. The story is in `templates/demo`.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use fairway_model::{Error, Result, Span};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::context::{Context, Outcome};
use crate::output::Screen;
use crate::siblings;

const FILES: [(&str, &str); 4] = [
    (".fairway/config.toml", include_str!("../../../templates/demo/config.toml")),
    ("backlog.yaml", include_str!("../../../templates/demo/backlog.yaml")),
    ("fairway.sh", include_str!("../../../templates/demo/fairway.sh")),
    ("stand-in.sh", include_str!("../../../templates/demo/stand-in.sh")),
];
const PREPARE: &str = include_str!("../../../templates/demo/prepare.sh");
/// How often to look for new lines of the story.
const GLANCE: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(
    after_help = "It needs git, asks no model, and works in a scratch folder. Ctrl-C stops everything.\n\nExample:\n  fairway demo --for 1m"
)]
pub struct Args {
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long = "for", value_name = "DURATION")]
    length: Option<Span>,
    /// How long an agent takes over each step of its work
    #[arg(long, value_name = "DURATION", default_value = "1s")]
    step: Span,
    /// The dashboard's address; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
}

/// Ends with the demo, and so does whatever it has started in its process group.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        kill_group(Pid::from_child(&self.0));
        let _ = self.0.wait();
    }
}

fn kill_group(leader: Pid) {
    // It fails only when they have all gone already.
    let _ = kill_process_group(leader, Signal::KILL);
}

fn failed(error: io::Error) -> Error {
    Error::file("prepare", "the demo".as_ref(), &error)
}

/// The scratch folder. It is the home of every program that the demo runs, so nothing is written outside it.
struct Stage {
    home: tempfile::TempDir,
    project: PathBuf,
    fairway: PathBuf,
}

impl Stage {
    fn prepare() -> Result<Self> {
        which::which("git").map_err(|_| Error::not_found("the demo needs git").hint("install git"))?;
        let home = tempfile::TempDir::with_prefix("fairway-demo-").map_err(failed)?;
        let project = home.path().join("checkout");
        fs::create_dir_all(project.join(".fairway")).map_err(failed)?;
        FILES.iter().try_for_each(|(name, content)| fs::write(project.join(name), content)).map_err(failed)?;
        let stage = Self { home, project, fairway: std::env::current_exe().map_err(failed)? };
        let prepared = stage.command("sh").args(["-c", PREPARE]).output().map_err(failed)?;
        match prepared.status.success() {
            true => Ok(stage),
            false => Err(stopped("the demo's set-up", &prepared.stderr)),
        }
    }

    /// With none of the caller's environment, which could name a real database or a real agent's thread.
    /// Each is in a process group of its own, so that Ctrl-C reaches only the demo, which then stops them.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let ours_first = self.fairway.parent().map(Into::into).into_iter().chain(std::env::split_paths(&path));
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::join_paths(ours_first).unwrap_or_else(|_| path.clone()));
        command.env("HOME", self.home.path()).env("TMPDIR", self.home.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("USER", "you").current_dir(&self.project).stdin(Stdio::null()).process_group(0);
        command
    }

    fn serve(&self, dashboard: &Path, listen: &str) -> Result<(Running, String)> {
        let mut dashboard = start(self.command(dashboard).args(["--json", "--listen", listen]).stdout(Stdio::piped()))?;
        let announced = dashboard.0.stdout.as_mut().and_then(|output| BufReader::new(output).lines().next()?.ok());
        let url = announced
            .and_then(|line| Some(serde_json::from_str::<serde_json::Value>(&line).ok()?["url"].as_str()?.to_owned()));
        Ok((dashboard, url.ok_or_else(|| Error::refused("the dashboard did not start").hint("try another --listen"))?))
    }
}

/// Started agents outlive their watcher, each in a process group of its own. The record has their ids.
impl Drop for Stage {
    fn drop(&mut self) {
        #[derive(Deserialize)]
        struct Session {
            pid: Option<i32>,
        }
        let listed = self.command(&self.fairway).args(["session", "status", "--json"]).output();
        let sessions = listed.ok().and_then(|listed| serde_json::from_slice::<Vec<Session>>(&listed.stdout).ok());
        sessions.into_iter().flatten().filter_map(|session| Pid::from_raw(session.pid?)).for_each(kill_group);
    }
}

fn start(command: &mut Command) -> Result<Running> {
    command.spawn().map(Running).map_err(|error| Error::file("run", command.get_program().as_ref(), &error))
}

fn stopped(what: &str, output: &[u8]) -> Error {
    Error::refused(format!("{what} has stopped: {}", String::from_utf8_lossy(output).trim()))
}

fn interruptions() -> Result<Receiver<i32>> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]).map_err(failed)?;
    let (interrupt, interrupted) = channel();
    std::thread::spawn(move || signals.forever().try_for_each(|signal| interrupt.send(signal)));
    Ok(interrupted)
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let (dashboard, watcher) = (siblings::find(siblings::DASHBOARD)?, siblings::find(siblings::WATCHER)?);
        let (interrupted, stage) = (interruptions()?, Stage::prepare()?);
        let ends_at = self.length.map(|length| Instant::now() + length.duration());
        let (_dashboard, url) = stage.serve(&dashboard, &self.listen)?;
        let by_hand =
            format!("sh {}", shlex::try_quote(&stage.project.join("fairway.sh").to_string_lossy()).unwrap_or_default());
        context.print(&serde_json::json!({ "url": url, "project": stage.project.to_string_lossy() }), |screen| {
            screen.field("watch at", format_args!("{url}/agents"));
            screen.field("project", stage.project.display());
            screen.field("try", format_args!("{by_hand} status"));
            screen.line("Scripts stand in for the agents, and their costs are made up. The rest is real.");
            screen.line("");
        })?;

        // The agents add what they do to this file, and the watcher what it tells a person.
        let (story, log) = (stage.home.path().join("story.txt"), stage.home.path().join("watcher.log"));
        let mut watcher = stage.command(watcher);
        watcher.args(["run", "--send"]).env("DEMO_STORY", &story).env("DEMO_FAIRWAY", &by_hand);
        watcher.env("DEMO_STEP_MS", self.step.duration().as_millis().to_string());
        watcher.stdout(File::options().create(true).append(true).open(&story).map_err(failed)?);
        let mut watcher = start(watcher.stderr(File::create(&log).map_err(failed)?))?;

        let mut story = File::open(story).map_err(failed)?;
        while interrupted.recv_timeout(GLANCE).is_err()
            && ends_at.is_none_or(|end| Instant::now() < end)
            && !context.output_is_closed()
        {
            if !matches!(watcher.0.try_wait(), Ok(None)) {
                return Err(stopped("the watcher", &fs::read(log).unwrap_or_default()));
            }
            let told = io::read_to_string(&mut story).map_err(failed)?;
            if !told.is_empty() && !context.json() {
                let mut screen = Screen::default();
                told.lines().for_each(|line| screen.line(line));
                context.show(screen)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
