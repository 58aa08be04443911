//! How a command was invoked, and its output.

use std::cell::Cell;
use std::process::ExitCode;
use std::rc::Rc;

use fairway_append::Writer;
use fairway_invocation::Invocation;
use fairway_model::{Error, NextStep, Result};
use fairway_store::{Project, Reader};
use serde::Serialize;

use crate::output;
use crate::output::{Agents, Screen};

/// A command's exit code, or the error that it ends with.
pub type Outcome = Result<ExitCode>;

pub struct Context {
    invocation: Invocation,
    output_closed: Cell<bool>,
    agents: Rc<Agents>,
}

impl std::ops::Deref for Context {
    type Target = Invocation;

    fn deref(&self) -> &Invocation {
        &self.invocation
    }
}

impl Context {
    pub fn new(invocation: Invocation) -> Self {
        Self { agents: Agents::of(&invocation).into(), invocation, output_closed: Cell::new(false) }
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

    /// For a command that takes several tasks. Given one, its JSON is no list.
    pub fn print_each<T: Serialize>(&self, values: &[T], draw: impl FnOnce(&mut Screen)) -> Outcome {
        match values {
            [value] => self.print(value, draw),
            _ => self.print(values, draw),
        }
    }

    /// One that names agents by role and worktree.
    pub fn screen(&self) -> Screen {
        let mut screen = Screen::default();
        screen.agents = Some(self.agents.clone());
        screen
    }

    pub fn fail(&self, mut error: Error) -> ExitCode {
        error.message = self.agents.named_in(&error.message).unwrap_or(error.message);
        output::fail(&error, self.json())
    }

    /// Like [`Context::print`], exiting 1 unless `ok`.
    pub fn report<T: Serialize + ?Sized>(&self, ok: bool, value: &T, draw: impl FnOnce(&mut Screen)) -> Outcome {
        self.show(self.render(value, draw))?;
        Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// What [`Context::print`] would print.
    pub fn render<T: Serialize + ?Sized>(&self, value: &T, draw: impl FnOnce(&mut Screen)) -> Screen {
        let mut screen = self.screen();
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

    /// Says what to do after a write. It goes to standard error, so that a script reads only the result.
    pub fn advise(&self, step: Option<&NextStep>) {
        step.filter(|_| !self.json()).into_iter().for_each(output::next);
    }

    pub fn output_is_closed(&self) -> bool {
        self.output_closed.get()
    }
}
