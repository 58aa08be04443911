//! Notices a person typing to an agent whose turn a hook holds open. The agent keeps their message until the hook ends.

use std::fs::{File, FileTimes};
use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use fairway_model::sessions::Agent;
use rustix::fs::{Mode, OFlags};

use super::Launch;
use super::process::is_terminal;
use crate::process::input_of;

const FOCUS_REPORTS_OFF: &[u8] = b"\x1b[?1004l";
const FOCUS_REPORTS_ON: &[u8] = b"\x1b[?1004h";

pub struct Keyboard(Source);

enum Source {
    /// Codex adds each message to its history as it is sent.
    History { file: PathBuf, length: u64, thread: String },
    /// Gemini CLI records nothing of a queued message, but reading a terminal sets its time of access.
    Terminal(File),
}

fn was_read(terminal: &File) -> bool {
    terminal.metadata().and_then(|about| about.accessed()).is_ok_and(|time| time > SystemTime::UNIX_EPOCH)
}

impl Keyboard {
    /// With none, typing cannot be seen, and the person has to press Esc first.
    pub fn watch(agent: Agent, thread: &str, launch: &Launch) -> Option<Self> {
        match agent {
            Agent::Claude => None,
            Agent::Codex => {
                let file = launch.home(agent).join("history.jsonl");
                let length = file.metadata().map_or(0, |file| file.len());
                Some(Self(Source::History { file, length, thread: thread.into() }))
            }
            Agent::Gemini => {
                let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
                let input = input_of(launch.pid?).filter(|input| is_terminal(input))?;
                let mut terminal = File::from(rustix::fs::open(input, flags, Mode::empty()).ok()?);
                terminal.set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH)).ok()?;
                // A system that ignores this would show typing all the time.
                (!was_read(&terminal)).then_some(())?;
                // Otherwise a glance at the window would count as typing.
                terminal.write_all(FOCUS_REPORTS_OFF).ok()?;
                Some(Self(Source::Terminal(terminal)))
            }
        }
    }

    pub fn was_used(&mut self) -> bool {
        match &mut self.0 {
            Source::History { file, length, thread } => {
                let seen = std::mem::replace(length, file.metadata().map_or(0, |file| file.len()));
                let added =
                    || Some(String::from_utf8_lossy(std::fs::read(&file).ok()?.get(seen as usize..)?).into_owned());
                *length > seen && added().is_some_and(|added| added.contains(&*thread))
            }
            Source::Terminal(terminal) => was_read(terminal),
        }
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        if let Source::Terminal(terminal) = &mut self.0 {
            terminal.write_all(FOCUS_REPORTS_ON).unwrap_or_default();
        }
    }
}
