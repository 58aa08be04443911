//! How a command was invoked, and its output.

use std::cell::Cell;

use std::process::ExitCode;

use fairway_append::Writer;
use fairway_invocation::Invocation;
use fairway_model::{Error, Result};
use fairway_store::{Project, Reader};

use serde::Serialize;

use crate::output;
use crate::output::Screen;

/// A command's exit code, or the error that it ends with.
pub type Outcome = Result<ExitCode>;

pub struct Context {
    invocation: Invocation,
    output_closed: Cell<bool>,
}

impl std::ops::Deref for Context {
    type Target = Invocation;

    fn deref(&self) -> &Invocation {
        &self.invocation
    }
}

impl Context {
    pub fn new(invocation: Invocation) -> Self {
        Self { invocation, output_closed: Cell::new(false) }
    }

    pub fn json(&self) -> bool {
        self.invocation.json
    }

    pub fn project(&self) -> Result<Project> {
        self.project_warning(output::warn)
    }

    /// For a command that needs only the database.
    pub fn project_despite_config(&self) -> Result<Project> {
        self.project().or_else(|_| Project::find_despite_config(self.config().as_deref(), self.database().as_deref()))
    }

    pub fn reader(&self) -> Result<Reader> {
        self.reader_on(self.project()?)
    }

    pub fn writer(&self) -> Result<Writer> {
        self.writer_on(self.project()?)
    }

    /// Prints `value` as JSON, or else what `draw` makes of it.
    pub fn print<T: Serialize + ?Sized>(&self, value: &T, draw: impl FnOnce(&mut Screen)) -> Outcome {
        self.report(true, value, draw)
    }

    /// Like [`Context::print`], exiting 1 unless `ok`.
    pub fn report<T: Serialize + ?Sized>(&self, ok: bool, value: &T, draw: impl FnOnce(&mut Screen)) -> Outcome {
        self.show(self.render(value, draw))?;
        Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// What [`Context::print`] would print.
    pub fn render<T: Serialize + ?Sized>(&self, value: &T, draw: impl FnOnce(&mut Screen)) -> Screen {
        let mut screen = Screen::default();
        if self.json() {
            screen.json(value)
        } else {
            draw(&mut screen)
        }
        screen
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
