//! The global flags, and the project, store and output that they lead to.

use std::cell::Cell;
use std::path::PathBuf;
use std::process::ExitCode;

use fairway_append::{Writer, open_upgraded};
use fairway_host::local_caller;
use fairway_model::{Caller, Error, Result, Role, SessionId, text};
use fairway_store::{Project, Reader};
use fairway_watching::recognise;
use serde::Serialize;

use crate::output;
use crate::output::Screen;

/// A command's exit code, or the error that it ends with.
pub type Outcome = Result<ExitCode>;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The config file [env: FAIRWAY_CONFIG]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A SQLite file or a postgres:// URL [env: FAIRWAY_DB]
    #[arg(long, global = true, value_name = "FILE|URL")]
    pub db: Option<String>,
    /// The role that you act in [env: FAIRWAY_ROLE]
    #[arg(long = "as", id = "as", global = true, value_name = "ROLE")]
    pub role: Option<Role>,
    /// Makes a write safe to repeat: a second one with this id records nothing
    #[arg(long, global = true, value_name = "ID")]
    pub request_id: Option<String>,
}

/// An empty variable is as good as none, because that is how scripts unset one.
pub fn variable(name: &str) -> Option<String> {
    text::given(std::env::var(name).ok())
}

pub fn parsed<T: std::str::FromStr<Err = Error>>(name: &str) -> Result<Option<T>> {
    variable(name).map(|value| value.parse::<T>().map_err(|error| error.at(name))).transpose()
}

pub struct Context {
    pub globals: Globals,
    output_closed: Cell<bool>,
}

impl Context {
    pub fn new(mut globals: Globals) -> Self {
        globals.config = globals.config.or_else(|| variable("FAIRWAY_CONFIG").map(Into::into));
        globals.db = globals.db.or_else(|| variable("FAIRWAY_DB"));
        Self { globals, output_closed: Cell::new(false) }
    }

    pub fn json(&self) -> bool {
        self.globals.json
    }

    /// Without a word about the config's unknown keys.
    pub fn find_project(&self) -> Result<Project> {
        Project::find(self.globals.config.as_deref(), self.globals.db.as_deref())
    }

    /// A mistyped key can be a gate that is silently off, so every command mentions it.
    pub fn project(&self) -> Result<Project> {
        let project = self.find_project()?;
        for remark in project.config.remarks.iter().filter(|remark| !remark.go_only && !self.json()) {
            output::warn(format_args!(
                "{}, {}",
                project.config_path.display(),
                remark.describe(&project.config_source)
            ));
        }
        if let Some(stray) = project.stray_database().filter(|_| !self.json()) {
            output::warn(format_args!(
                "{} is not used, because the database is {}; move it away",
                stray.display(),
                project.database
            ));
        }
        Ok(project)
    }

    /// For a command that needs only the database.
    pub fn project_despite_config(&self) -> Result<Project> {
        self.project()
            .or_else(|_| Project::find_despite_config(self.globals.config.as_deref(), self.globals.db.as_deref()))
    }

    pub fn caller(&self) -> Result<Caller> {
        let role = self.globals.role.clone().map_or_else(|| parsed("FAIRWAY_ROLE"), |role| Ok(Some(role)))?;
        let caller = local_caller(role, parsed::<SessionId>("FAIRWAY_SESSION_ID")?);
        Ok(Caller { request_id: self.globals.request_id.clone(), ..caller })
    }

    pub fn reader(&self) -> Result<Reader> {
        open_upgraded(self.project()?)
    }

    /// The caller, with the role of its session. A step depends on who asks.
    pub fn asker(&self, reader: &mut Reader) -> Result<Caller> {
        recognise(reader, self.caller()?)
    }

    pub fn writer(&self) -> Result<Writer> {
        self.writer_on(self.project()?)
    }

    pub fn writer_on(&self, project: Project) -> Result<Writer> {
        let mut writer = Writer::open(project, self.caller()?)?.for_command(std::env::args_os().skip(1));
        writer.caller = recognise(&mut writer, self.caller()?)?;
        Ok(writer)
    }

    /// Prints `value` as JSON, or else what `draw` makes of it.
    pub fn print<T: Serialize + ?Sized>(&self, value: &T, draw: impl FnOnce(&mut Screen)) -> Outcome {
        self.report(true, value, draw)
    }

    /// Like [`Context::print`], exiting 1 unless `ok`.
    pub fn report<T: Serialize + ?Sized>(&self, ok: bool, value: &T, draw: impl FnOnce(&mut Screen)) -> Outcome {
        let mut screen = Screen::default();
        if self.json() {
            screen.json(value)
        } else {
            draw(&mut screen)
        }
        self.show(screen)?;
        Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// A closed pipe is no error: whoever read it has had enough.
    pub fn show(&self, screen: Screen) -> Result<()> {
        match screen.flush() {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => self.output_closed.set(true),
            written => written.map_err(|error| Error::file("write", "standard output".as_ref(), &error))?,
        }
        Ok(())
    }

    pub fn output_is_closed(&self) -> bool {
        self.output_closed.get()
    }
}
