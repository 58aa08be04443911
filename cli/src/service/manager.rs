//! What is asked of a service manager.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fairway_model::{Error, Result, text, vocabulary};

use super::definition::Definition;

vocabulary! {
    pub enum Server("server") {
        Watcher = "watcher",
        Dashboard = "dashboard",
    }
}

vocabulary! {
    pub enum ServiceState("state") {
        Running = "running",
        /// It has exited, and is about to be started again.
        Failed = "failed",
        Stopped = "stopped",
        NotInstalled = "not_installed",
    }
}

pub trait Manager {
    fn name(&self) -> &'static str;

    fn file(&self, server: Server) -> PathBuf;

    fn render(&self, definition: &Definition) -> Result<String>;

    /// From its file as that is now, and at every login from now on.
    fn restart(&self, server: Server) -> Result<()>;

    /// Stops it, and deletes its file.
    fn remove(&self, server: Server) -> Result<()>;

    /// With its pid.
    fn state(&self, server: Server) -> Result<(ServiceState, Option<u32>)>;

    /// A command that shows its log.
    fn log(&self, server: Server) -> String;

    /// If that is refused, [`Manager::caveat`] says so.
    fn outlast_logins(&self) {}

    fn caveat(&self) -> Option<String> {
        None
    }
}

/// Runs one of a manager's programs, and gives what it printed.
pub fn ask<Word: AsRef<OsStr>>(program: &Path, words: &[Word]) -> Result<String> {
    let ran = Command::new(program).args(words).stdin(Stdio::null()).output();
    let output = ran.map_err(|error| Error::file("run", program, &error))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let name = program.file_name().unwrap_or_default().display();
    let words = text::joined(words.iter().map(|word| word.as_ref().display()), " ");
    let said = text::excerpt(String::from_utf8_lossy(&output.stderr).trim(), 300);
    Err(Error::refused(format!("`{name} {words}` ended with {}: {said}", output.status)))
}

/// The first of a manager's `NAME = value` lines with that name.
pub fn property<'a>(printed: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = printed.lines().filter_map(|line| line.split_once('='));
    pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
}
