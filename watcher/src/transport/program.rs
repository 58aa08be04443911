//! Runs other programs: never through a shell, never with the watcher's secrets or identity, and for a bounded time.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use fairway_host::mend_path;
use fairway_model::config::Config;
use fairway_model::sessions::Agent;
use fairway_store::Equipment;
use fairway_watching::needed_variables;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::{Message, Outcome, Step, Variables};

const OUTPUT_LIMIT: u64 = 1 << 20;

/// These say who and where the watcher is. An agent that inherited them would park at the watcher's address.
const IDENTITY: [&str; 8] = [
    "FAIRWAY_ROLE",
    "FAIRWAY_SESSION_ID",
    "CODEX_THREAD_ID",
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "GEMINI_SESSION_ID",
    "TMUX",
    "TMUX_PANE",
];

pub struct Launcher {
    /// Programs run here, and a relative program path starts here.
    pub root: PathBuf,
    pub config: PathBuf,
    /// The variables that hold destinations and credentials.
    pub secrets: Vec<String>,
    /// Those among them that an agent may log in with.
    pub logins: Vec<(Agent, String)>,
    pub variables: Variables,
}

impl Launcher {
    pub fn with(self, variables: Variables) -> Self {
        Self { variables, ..self }
    }

    pub fn search_path(&self) -> OsString {
        mend_path(&self.variables.inherited("PATH").unwrap_or_else(|| "/usr/bin:/bin".into()))
    }

    pub fn find(&self, program: &str) -> Result<PathBuf, String> {
        which::which_in(program, Some(self.search_path()), &self.root)
            .map_err(|_| format!("cannot find the program {program:?}; install it, or put it on the watcher's PATH"))
    }

    pub fn equipment_for(&self, config: &Config) -> Equipment {
        Equipment {
            has_a_screen: fairway_host::has_a_screen(),
            search_path: self.search_path().to_string_lossy().into(),
            unset: needed_variables(config).filter(|name| self.variables.secret(name).is_err()).cloned().collect(),
        }
    }

    /// One of our own tools. It gets no variable of the project's: a tmux server would pass those on to every other.
    pub fn command(&self, program: &str) -> Step<Command> {
        let mut command = Command::new(self.find(program).map_err(Outcome::Refused)?);
        self.variables.withhold_others_from(&mut command);
        for name in self.secrets.iter().map(String::as_str).chain(IDENTITY) {
            command.env_remove(name);
        }
        // In a group of its own, a program is spared the watcher's Ctrl-C, and its children can be ended with it.
        command.current_dir(&self.root).process_group(0);
        Ok(command)
    }

    /// One that works for the project, and so gets those of its variables that are not the watcher's secrets.
    fn projects_own(&self, program: &str) -> Step<Command> {
        let mut command = self.command(program)?;
        let is_kept = |name: &String| self.secrets.contains(name) || IDENTITY.contains(&name.as_str());
        command.envs(self.variables.own().filter(|(name, _)| !is_kept(name)));
        Ok(command)
    }

    pub fn agent(&self, agent: Agent) -> Step<Command> {
        let mut command = self.projects_own(agent.as_str())?;
        let its_own = self.logins.iter().filter(|(owner, _)| *owner == agent);
        command.envs(its_own.filter_map(|(_, name)| Some((name, self.variables.inherited(name)?))));
        Ok(command)
    }

    /// A configured `command` array.
    pub fn configured(&self, words: &[String]) -> Step<Command> {
        let (program, arguments) = words.split_first().ok_or(Outcome::Refused("its `command` is empty".into()))?;
        let mut command = self.projects_own(program)?;
        command.args(arguments);
        Ok(command)
    }
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
}

/// Ends a program and its children when their time is up or the watcher stops.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            // It fails only when they have all gone already.
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

pub fn name_of(command: &Command) -> String {
    Path::new(command.as_std().get_program()).file_name().unwrap_or_default().display().to_string()
}

pub fn cannot_start(command: &Command, error: &std::io::Error) -> Outcome {
    Outcome::Refused(format!("cannot start {}: {error}", name_of(command)))
}

/// Runs `command` to its end with `input` on stdin. Its stderr may quote a credential, so it is not kept.
pub async fn run(command: &mut Command, input: &str, timeout: Duration) -> Step<Finished> {
    run_keeping(command, input, timeout, OUTPUT_LIMIT).await
}

/// Like [`run`], keeping up to `limit` bytes of what it prints.
pub async fn run_keeping(command: &mut Command, input: &str, timeout: Duration, limit: u64) -> Step<Finished> {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = spawned.map_err(|error| cannot_start(command, &error))?;
    let mut group = Group(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
    let (mut stdin, mut stdout) = (child.stdin.take().expect("piped"), child.stdout.take().expect("piped"));
    let mut output = Vec::new();
    let talk = async {
        // A program need not read its input.
        let _ = tokio::join!(
            async move { stdin.write_all(input.as_bytes()).await },
            drain(&mut stdout, &mut output, limit)
        );
        std::future::pending::<()>().await
    };
    // The exit ends the wait, not the pipe's closing: something left in the background may keep that open.
    let ended = tokio::select! {
        biased;
        () = talk => unreachable!("it ends by waiting forever"),
        ended = tokio::time::timeout(timeout, child.wait()) => ended,
    };
    let name = name_of(command);
    let status = ended
        .map_err(|_| Outcome::failed(format!("timed out: {name} did not finish within {timeout:?}")))?
        .map_err(|error| Outcome::failed(format!("lost track of {name}: {error}")))?;
    group.0 = None;
    // The exit can be noticed before the last output is. The pipe does not block.
    let mut rest = vec![0; rustix::io::ioctl_fionread(&stdout).unwrap_or(0).min(limit - output.len() as u64) as usize];
    let length = rustix::io::read(&stdout, &mut rest).unwrap_or(0);
    output.extend(&rest[..length]);
    Ok(Finished { status, stdout: String::from_utf8_lossy(&output).into_owned() })
}

async fn drain(mut from: impl AsyncRead + Unpin, kept: &mut Vec<u8>, limit: u64) -> std::io::Result<u64> {
    (&mut from).take(limit).read_to_end(kept).await?;
    tokio::io::copy(&mut from, &mut tokio::io::sink()).await
}

/// The `cli` transport: the prompt goes to the program's stdin.
pub async fn send(mut command: Command, message: &Message, timeout: Duration) -> Step<Outcome> {
    let Finished { status, .. } = run(command.env("FAIRWAY_WAKE_ID", &message.id), &message.text, timeout).await?;
    let ending = format!("{} ended with {status}", name_of(&command));
    Ok(if status.success() { Outcome::Accepted(ending) } else { Outcome::failed(ending) })
}
