//! The global flags, and the project, store and output that they lead to.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use fairway_host::local_caller;
use fairway_model::{Caller, Error, Result, Role, text};
use fairway_store::Project;
use fairway_watching::{Writer, recognise};
use serde::Serialize;

use crate::transport::Console;

/// A command's exit code, or the error that it ends with.
pub type Exit = Result<ExitCode>;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Context {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The config file [env: FAIRWAY_CONFIG]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A SQLite file or a postgres:// URL [env: FAIRWAY_DB]
    #[arg(long, global = true, value_name = "FILE|URL")]
    db: Option<String>,
    /// The role that you act in [env: FAIRWAY_ROLE]
    #[arg(long = "as", id = "as", global = true, value_name = "ROLE")]
    role: Option<Role>,
    /// Makes a write safe to repeat: a second one with this id records nothing
    #[arg(long, global = true, value_name = "ID")]
    request_id: Option<String>,
}

fn variable(name: &str) -> Option<String> {
    text::given(std::env::var(name).ok())
}

fn parsed<T: std::str::FromStr<Err = Error>>(name: &str) -> Result<Option<T>> {
    variable(name).map(|value| value.parse::<T>().map_err(|error| error.at(name))).transpose()
}

impl Context {
    pub fn project(&self) -> Result<Project> {
        let config = self.config.clone().or_else(|| variable("FAIRWAY_CONFIG").map(Into::into));
        let project = Project::find(config.as_deref(), self.db.clone().or_else(|| variable("FAIRWAY_DB")).as_deref())?;
        for remark in project.config.remarks.iter().filter(|remark| !remark.go_only && !self.json) {
            warn(format_args!("{}, {}", project.config_path.display(), remark.describe(&project.config_source)));
        }
        Ok(project)
    }

    /// Records in the name of whoever typed the command.
    pub fn writer(&self) -> Result<Writer> {
        let role = self.role.clone().map_or_else(|| parsed("FAIRWAY_ROLE"), |role| Ok(Some(role)))?;
        let caller =
            Caller { request_id: self.request_id.clone(), ..local_caller(role, parsed("FAIRWAY_SESSION_ID")?) };
        let mut writer = Writer::open(self.project()?, caller.clone())?.for_command(std::env::args_os().skip(1));
        writer.caller = recognise(&mut writer, caller)?;
        Ok(writer)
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
