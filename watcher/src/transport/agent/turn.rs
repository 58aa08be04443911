//! A resumed turn, which outlives the watcher.
//!
//! The agent writes to a file, one for each thread, whose first line names the wake. It inherits the file's lock with
//! its stdout, so the lock is held just as long as the turn runs. A watcher that finds its wake there follows that
//! turn instead of starting another.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use fairway_host::state_folder;
use serde_json::Value;
use tokio::process::Command;
use tokio::time::{Instant, sleep};

use super::Thread;
use crate::transport::{Outcome, Step, program};

/// How long to look for the model's first answer. The turn runs on regardless.
const PATIENCE: Duration = Duration::from_secs(120);
const KEEP_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const READ_LIMIT: u64 = 1 << 20;
/// In place of a prompt that the thread holds already. It heads the file too, for the next retry to find.
const TRY_AGAIN: &str = include_str!("../../../../templates/wakes/again.txt");

pub(super) struct Turn<'a> {
    thread: &'a Thread<'a>,
    wake: &'a str,
    pub prompt: &'a str,
    path: PathBuf,
    /// The locked file, unless this wake's turn is running already.
    file: Option<File>,
}

/// How to read one agent's JSON lines.
pub struct Events {
    /// The key under which the first event gives the thread's id.
    pub id_key: &'static str,
    pub is_answer: fn(&Value) -> bool,
    /// Whether it shows that the prompt stays in the thread, although the turn failed.
    pub keeps_prompt: fn(&Value) -> bool,
}

pub enum Ending {
    Settled(Outcome),
    /// No turn was started, because the session is open elsewhere.
    Open,
    /// The agent exited before the model answered, having printed this.
    Unanswered(String),
}

impl<'a> Turn<'a> {
    pub fn reserve(thread: &'a Thread, wake: &'a str, prompt: &'a str) -> Step<Self> {
        let path = folder().map_err(unusable)?.join(thread.id);
        let file = File::options().create(true).append(true).open(&path).map_err(unusable)?;
        let turn = Self { thread, wake, prompt, path, file: try_lock(file)? };
        if turn.file.is_none() && turn.output()?.is_none() {
            return Err(Outcome::Held(format!("thread {} is in the middle of a turn", thread.id)));
        }
        Ok(turn)
    }

    /// Resumes the thread with the command that `prepare` makes, unless that was done for this wake already.
    /// It makes none for a session that is open.
    pub async fn run(mut self, events: &Events, prepare: impl Future<Output = Step<Option<Command>>>) -> Step<Ending> {
        if let Some(file) = self.file.take()
            && let earlier = self.output()?.unwrap_or_default()
            && self.judge(events, &earlier).is_none()
        {
            let again = earlier.starts_with(TRY_AGAIN) || events_in(&earlier).iter().any(events.keeps_prompt);
            let Some(mut command) = prepare.await? else { return Ok(Ending::Open) };
            self.attach(&mut command, file, again).map_err(unusable)?;
            command.spawn().map_err(|error| program::cannot_start(&command, &error))?;
        }

        let deadline = Instant::now() + PATIENCE;
        loop {
            // Asked before reading, so that an ended turn's output is whole.
            let ended = try_lock(File::open(&self.path).map_err(unusable)?)?.is_some();
            let output = self.output()?.unwrap_or_default();
            if let Some(outcome) = self.judge(events, &output) {
                return Ok(Ending::Settled(outcome));
            } else if ended {
                return Ok(Ending::Unanswered(output));
            } else if Instant::now() >= deadline {
                let note = format!("a turn is running in thread {}; the model has yet to answer", self.thread.id);
                return Ok(Ending::Settled(Outcome::Accepted(note)));
            }
            sleep(Duration::from_millis(100)).await;
        }
    }

    fn attach(&self, command: &mut Command, mut file: File, again: bool) -> io::Result<()> {
        // From a file, the prompt arrives whole even if the watcher dies now.
        let mut prompt = tempfile::tempfile()?;
        prompt.write_all(if again { TRY_AGAIN } else { self.prompt }.as_bytes())?;
        prompt.rewind()?;
        file.set_len(0)?;
        write!(file, "{}\n{}", self.wake, if again { TRY_AGAIN } else { "" })?;
        command.stdin(prompt).stderr(file.try_clone()?).stdout(file);
        Ok(())
    }

    /// What the agent has printed, if the file is this wake's.
    fn output(&self) -> Step<Option<String>> {
        let mut bytes = Vec::new();
        File::open(&self.path).and_then(|file| file.take(READ_LIMIT).read_to_end(&mut bytes)).map_err(unusable)?;
        Ok(String::from_utf8_lossy(&bytes).strip_prefix(&format!("{}\n", self.wake)).map(str::to_owned))
    }

    fn judge(&self, events: &Events, output: &str) -> Option<Outcome> {
        let lines = events_in(output);
        let resumed = lines.iter().find_map(|event| event[events.id_key].as_str())?;
        let expected = self.thread.id;
        if resumed != expected {
            return Some(Outcome::Refused(format!("the agent opened another thread instead of {expected}")));
        }
        lines
            .iter()
            .any(events.is_answer)
            .then(|| Outcome::Delivered(format!("the model answered in thread {expected}")))
    }
}

fn events_in(output: &str) -> Vec<Value> {
    output.lines().flat_map(serde_json::from_str).collect()
}

/// The output is the agent's conversation, so the cause points to it and does not quote it.
pub(super) fn unanswered(thread: &Thread) -> Outcome {
    let agent = thread.agent;
    Outcome::failed(format!(
        "{agent} exited before the model answered; see $XDG_STATE_HOME/fairway/turns/{}",
        thread.id
    ))
}

fn try_lock(file: File) -> Step<Option<File>> {
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(unusable(error)),
    }
}

/// Private to the user and outside the repository, where a sandboxed agent could plant files.
fn folder() -> io::Result<PathBuf> {
    let folder = state_folder("turns")?;
    for entry in folder.read_dir()?.flatten() {
        let age = entry.metadata().and_then(|about| about.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(KEEP_FOR) && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            // Another watcher may be tidying up too.
            let _ = std::fs::remove_file(entry.path());
        }
    }
    Ok(folder)
}

fn unusable(error: io::Error) -> Outcome {
    Outcome::failed(format!("cannot use $XDG_STATE_HOME/fairway/turns: {error}"))
}
