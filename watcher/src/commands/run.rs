use std::ffi::OsString;
use std::process::ExitCode;

use fairway_model::text;
use fairway_store::Hints;

use super::context::print;
use super::{Context, Exit};
use crate::courier::{Mode, Report, Selection};
use crate::service::Service;
use crate::transport::Console;

#[derive(clap::Args)]
#[command(after_help = "It runs until Ctrl-C or SIGTERM. Several may run at once.\n\nExample:\n  fairway watch --send")]
pub struct Args {
    /// Deliver wakes, start agents and poll monitors; without it, wakes are only printed
    #[arg(long)]
    send: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Exit {
        let writer = context.automaton()?;
        let (mode, doing) = match self.send {
            true => (Mode::Watch, "sending wakes"),
            false => (Mode::Rehearse, "printing wakes; pass --send to deliver them"),
        };
        let watching = format!("watching {}, and {doing}", writer.project.database);
        let console = if context.json { Console::JsonLines } else { Console::Text };
        let config = context.config().map(|_| ("FAIRWAY_CONFIG", writer.project.config_path.clone().into()));
        let file = writer.project.database.file().map(OsString::from);
        let database = context.database().map(|typed| ("FAIRWAY_DB", file.unwrap_or(typed.into())));
        let mut service = Service::start(writer, mode, Selection::default(), console)?;
        for line in std::iter::once(watching).chain(service.courier.permits().listing()) {
            tracing::info!("{}", text::one_line(&line));
        }
        if self.send {
            service.start_agents(config.into_iter().chain(database).collect())?;
        }
        let mut failing = None;
        while !service.stopping {
            service.check_config();
            let stepped = service.step();
            match (&stepped, &failing) {
                (Ok(_), None) => {}
                (Ok(_), Some(_)) => tracing::info!("the database is back"),
                (Err(error), before) if before.as_ref() == Some(error) => {}
                (Err(error), _) => tracing::error!("{}", text::one_line(&error.to_string())),
            }
            failing = stepped.map(|reports| self.show(context, &reports)).err();
            let pause = if failing.is_some() { Hints::POLL } else { service.courier.pause() };
            service.wait(pause);
        }
        self.show(context, &service.stop()?);
        Ok(ExitCode::SUCCESS)
    }

    fn show(&self, context: &Context, reports: &[Report]) {
        let json_line = |row| serde_json::to_string(&row).expect("our types have only text keys") + "\n";
        print(&match context.json {
            true => reports.iter().flat_map(Report::rows).map(json_line).collect::<String>(),
            false => reports.iter().map(|report| report.describe(report.outcome.is_none() || !self.send)).collect(),
        });
    }
}
