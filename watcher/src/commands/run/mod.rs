mod all;
mod listed;

use std::ffi::OsString;
use std::process::ExitCode;

use fairway_model::{Result, text};
use fairway_store::{Hints, ProjectList, ProjectName};
use fairway_watching::{Writer, permitted_by};
use serde::Serialize;

use super::context::print;
use super::report::Row;
use super::{Context, Exit};
use crate::courier::{Mode, Report, Selection};
use crate::host::Host;
use crate::service::Service;
use crate::transport::Console;

#[derive(clap::Args)]
#[command(after_help = "It runs until Ctrl-C or SIGTERM. Several may run at once.\n\nExample:\n  fairway watch --send")]
pub struct Args {
    /// Deliver wakes, start agents and poll monitors; without it, wakes are only printed
    #[arg(long)]
    send: bool,
    /// Watch every project of `fairway project list`, as that list changes
    #[arg(long)]
    all: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Exit {
        let watch = Watch { send: self.send, json: context.json, project: None };
        if self.all {
            return if context.flags() == (None, None) {
                all::run(watch)
            } else {
                Err(ProjectList::takes_no_project())
            };
        }
        let writer = context.automaton()?;
        let config = context.config().map(|_| ("FAIRWAY_CONFIG", writer.project.config_path.clone().into()));
        let file = writer.project.database.file().map(OsString::from);
        let database = context.database().map(|typed| ("FAIRWAY_DB", file.unwrap_or(typed.into())));
        let service = watch.start(Host::new(1)?, writer, config.into_iter().chain(database).collect())?;
        watch.follow(service).map(|()| ExitCode::SUCCESS)
    }
}

/// How one project is watched.
#[derive(Clone)]
struct Watch {
    send: bool,
    json: bool,
    /// Under `--all`, where each line says whose it is.
    project: Option<ProjectName>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a ProjectName>,
    #[serde(flatten)]
    row: Row<'a>,
}

impl Watch {
    /// What `writer`'s config names now is all that will be permitted.
    fn start(&self, host: Host, writer: Writer, project_variables: Vec<(&'static str, OsString)>) -> Result<Service> {
        let (mode, doing) = match self.send {
            true => (Mode::Watch, "sending wakes"),
            false => (Mode::Rehearse, "printing wakes; pass --send to deliver them"),
        };
        let watching = format!("watching {}, and {doing}", writer.project.database);
        let console = if self.json { Console::JsonLines } else { Console::Text };
        let permitted = permitted_by(&writer.config());
        let mut service = Service::start(host, writer, mode, Selection::default(), console);
        for line in std::iter::once(watching).chain(permitted) {
            tracing::info!("{}", text::one_line(&line));
        }
        if self.send {
            service.start_agents(project_variables)?;
        }
        Ok(service)
    }

    fn follow(&self, mut service: Service) -> Result<()> {
        let mut failing = None;
        service.check_config();
        while !service.stopping {
            let stepped = service.step();
            match (&stepped, &failing) {
                (Ok(_), None) => {}
                (Ok(_), Some(_)) => {
                    tracing::info!("the database is back");
                    service.listen();
                }
                (Err(error), before) if before.as_ref() == Some(error) => {}
                (Err(error), _) => tracing::error!("{}", text::one_line(&error.to_string())),
            }
            failing = stepped.map(|reports| self.show(&reports)).err();
            service.check_config();
            let pause = if failing.is_some() { Hints::POLL } else { service.pause() };
            service.wait(pause);
        }
        self.show(&service.stop()?);
        Ok(())
    }

    fn show(&self, reports: &[Report]) {
        let project = self.project.as_ref();
        let json_line =
            |row| serde_json::to_string(&Line { project, row }).expect("our types have only text keys") + "\n";
        let whose = project.map(|name| format!("{name}: ")).unwrap_or_default();
        let line = |report: &Report| whose.clone() + &report.describe(report.outcome.is_none() || !self.send);
        print(&match self.json {
            true => reports.iter().flat_map(Report::rows).map(json_line).collect::<String>(),
            false => reports.iter().map(line).collect(),
        });
    }
}
