//! How a command was invoked, and its output.

use std::io::Write;

use std::process::ExitCode;

use fairway_host::local_caller;
use fairway_invocation::Invocation;
use fairway_model::{Error, Result, text};
use fairway_store::Project;
use fairway_watching::Writer;
use serde::Serialize;

use crate::transport::Console;

/// A command's exit code, or the error that it ends with.
pub type Exit = Result<ExitCode>;

#[derive(clap::Args)]
pub struct Context {
    #[command(flatten)]
    invocation: Invocation,
}

impl std::ops::Deref for Context {
    type Target = Invocation;

    fn deref(&self) -> &Invocation {
        &self.invocation
    }
}

impl Context {
    pub fn project(&self) -> Result<Project> {
        self.project_warning(warn)
    }

    /// Records in the name of whoever typed the command.
    pub fn writer(&self) -> Result<Writer> {
        self.writer_on(self.project()?)
    }

    /// Records in nobody's name. Under a role or a session, a wake would pass for a sign of life from that one.
    pub fn automaton(&self) -> Result<Writer> {
        Writer::open(self.project()?, local_caller(None, None))
    }

    /// For a command that prints one result.
    pub fn console(&self) -> Console {
        if self.json { Console::Aside } else { Console::Text }
    }

    /// Prints `value` as JSON, or else what `describe` says of it. Exits 1 unless `ok`.
    pub fn report(&self, ok: bool, value: &impl Serialize, describe: impl FnOnce() -> String) -> Exit {
        let json = || serde_json::to_string_pretty(value).expect("our types have only text keys");
        print(&if self.json { json() } else { describe() });
        Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// A closed pipe is no error: whoever read it has had enough.
pub fn print(lines: &str) {
    if !lines.is_empty() {
        let _ = std::io::stdout().write_all((text::printable(lines) + "\n").as_bytes());
    }
}

fn print_aside(lines: &str) {
    let _ = writeln!(std::io::stderr(), "{}", text::printable(lines));
}

pub fn warn(message: impl std::fmt::Display) {
    print_aside(&format!("warning: {message}"));
}

pub fn fail(error: &Error, json: bool) -> ExitCode {
    let (code, message) = (error.kind.exit_code(), &error.message);
    match (json, code, &error.hint) {
        (true, 0, _) => print(&serde_json::json!({ "already_recorded": true, "message": message }).to_string()),
        (true, ..) => print_aside(&serde_json::json!({ "error": error }).to_string()),
        (false, 0, _) => print(message),
        (false, _, Some(hint)) => print_aside(&format!("error: {message}\nhint: {hint}")),
        (false, _, None) => print_aside(&format!("error: {message}")),
    }
    code.into()
}
