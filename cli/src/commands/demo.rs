use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use fairway_model::{Error, Result, Span};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::context::{Context, Outcome};
use crate::output::Screen;
use crate::siblings;

const FILES: [(&str, &str); 2] = [
    (".fairway/config.toml", include_str!("../../../templates/demo/config.toml")),
    ("backlog.yaml", include_str!("../../../templates/demo/backlog.yaml")),
];
/// Scenes, each a caption and its commands. A command after `!` is one that Fairway refuses.
const STORY: &str = include_str!("../../../templates/demo/story.txt");
const BETWEEN_SCENES: Duration = Duration::from_millis(1200);

#[derive(clap::Args)]
#[command(
    after_help = "It touches no project of yours. Ctrl-C stops everything.\n\nExample:\n  fairway demo --for 30s"
)]
pub struct Args {
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long = "for", value_name = "DURATION")]
    length: Option<Span>,
    /// The dashboard's address; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
}

/// Ends with the demo.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Stage<'a> {
    context: &'a Context,
    folder: &'a Path,
    interrupted: Receiver<i32>,
    ends_at: Option<Instant>,
}

impl Stage<'_> {
    /// With none of the caller's environment, which could name a real database or a real agent's thread.
    /// Each is in a process group of its own, so that Ctrl-C reaches only the demo, which then stops them.
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| ["PATH", "TERM", "NO_COLOR"].iter().any(|kept| name == kept)));
        command.current_dir(self.folder).stdin(Stdio::null()).process_group(0);
        if self.context.json() {
            command.stdout(std::io::stderr());
        }
        command
    }

    fn start(&self, command: &mut Command) -> Result<Running> {
        command.spawn().map(Running).map_err(|error| Error::file("run", command.get_program().as_ref(), &error))
    }

    fn say(&self, draw: impl FnOnce(&mut Screen)) -> Result<()> {
        let mut screen = Screen::default();
        draw(&mut screen);
        if self.context.json() { Ok(()) } else { self.context.show(screen) }
    }

    /// Says whether the demo goes on afterwards.
    fn pause(&self, length: Duration) -> bool {
        let left = || self.ends_at.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        self.interrupted.recv_timeout(length.min(left())).is_err()
            && !left().is_zero()
            && !self.context.output_is_closed()
    }

    /// Says whether the story was played to its end.
    fn play(&self, fairway: &Path, between_scenes: Duration) -> Result<bool> {
        for scene in STORY.split("\n\n") {
            if !self.pause(between_scenes) {
                return Ok(false);
            }
            let (caption, lines) = scene.split_once('\n').unwrap_or_default();
            self.say(|screen| {
                screen.line("");
                screen.line(caption);
            })?;
            for step in lines.lines() {
                let line = step.trim_start_matches("! ");
                self.say(|screen| screen.line(format_args!("> fairway {line}")))?;
                let mut running = self.start(self.command(fairway).args(shlex::Shlex::new(line)))?;
                let succeeded = loop {
                    match running.0.try_wait() {
                        Ok(None) if self.pause(Duration::from_millis(5)) => {}
                        Ok(None) => return Ok(false),
                        ended => break ended.is_ok_and(|status| status.is_some_and(|status| status.success())),
                    }
                };
                if succeeded != (line == step) {
                    return Err(Error::refused(format!("`fairway {line}` did not go as the story has it")));
                }
            }
        }
        Ok(true)
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let (dashboard, watcher) = (siblings::find(siblings::DASHBOARD)?, siblings::find(siblings::WATCHER)?);
        let failed = |error| Error::file("prepare", "the demo".as_ref(), &error);
        let (fairway, scratch) = (std::env::current_exe().map_err(failed)?, tempfile::tempdir().map_err(failed)?);
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]).map_err(failed)?;
        let (interrupt, interrupted) = channel();
        std::thread::spawn(move || signals.forever().try_for_each(|signal| interrupt.send(signal)));
        let ends_at = self.length.map(|length| Instant::now() + length.duration());
        let stage = Stage { context, folder: scratch.path(), interrupted, ends_at };

        std::fs::create_dir(stage.folder.join(".fairway")).map_err(failed)?;
        FILES
            .iter()
            .try_for_each(|(name, content)| std::fs::write(stage.folder.join(name), content))
            .map_err(failed)?;
        stage.command(&fairway).arg("init").stdout(Stdio::null()).status().map_err(failed)?;
        let mut dashboard =
            stage.start(stage.command(&dashboard).args(["--json", "--listen", &self.listen]).stdout(Stdio::piped()))?;
        let announced = dashboard.0.stdout.as_mut().and_then(|output| BufReader::new(output).lines().next()?.ok());
        let url = announced
            .and_then(|line| Some(serde_json::from_str::<serde_json::Value>(&line).ok()?["url"].as_str()?.to_owned()));
        let url = url.ok_or_else(|| Error::refused("the dashboard did not start").hint("try another --listen"))?;
        context.print(&serde_json::json!({ "url": url, "project": stage.folder.to_string_lossy() }), |screen| {
            screen.field("dashboard", &url);
            screen.field("project", stage.folder.display());
        })?;
        let _watcher = stage.start(stage.command(&watcher).args(["run", "--send"]))?;

        let between_scenes = self.length.map_or(BETWEEN_SCENES, |length| BETWEEN_SCENES.min(length.duration() / 25));
        if stage.play(&fairway, between_scenes)? {
            stage.say(|screen| {
                screen.line(format_args!("That is the story. The dashboard stays at {url}; Ctrl-C stops it."))
            })?;
            while stage.pause(Duration::from_secs(3600)) {}
        }
        Ok(ExitCode::SUCCESS)
    }
}
