//! Starting and finishing monitors.

use fairway_append::{Record, Writer};
use fairway_model::git::Revision;
use fairway_model::waits::{Monitor, MonitorResult};
use fairway_model::{Error, Event, Result, TaskId, text};
use fairway_rules::waits::{MonitorRow, run_row};
use fairway_state::MonitorRun;
use fairway_watching::{finish_monitor, monitor_run};

use crate::tasks::look_at_git;

pub fn start_monitor(writer: &mut Writer, task_id: &TaskId, mut monitor: Monitor) -> Result<MonitorRow> {
    if let Some(name) = &monitor.using {
        let config = writer.config();
        let programs = config.monitors.iter().map(|program| &program.name);
        if !programs.clone().any(|known| known == name) {
            let error =
                Error::not_found(format!("the config has no [[monitors]] entry \"{}\"", text::excerpt(name, 60)));
            return Err(error.hint(text::suggestion(name, programs, "add one, or leave out --using")));
        }
        let revision = Revision { commit: monitor.commit_sha.take(), branch: monitor.branch.take(), base: None };
        let seen = look_at_git(writer, task_id, &revision, false)?;
        (monitor.branch, monitor.commit_sha) = (seen.branch, seen.content.map(|content| content.commit));
    }
    writer.write(|tx| {
        let id = &monitor.monitor_id;
        match monitor_run(tx, id)?.filter(|(_, run)| run.result.is_none()) {
            Some((held, run)) if held == *task_id && run.monitor.fact == monitor => Ok(run_row(&run, task_id)),
            Some((held, _)) => Err(Error::conflict(format!("monitor {id} is running, on {held}"))
                .hint(format!("use another id, or run `fairway monitor finish {id} --result RESULT`"))),
            None => Ok(run_row(
                &MonitorRun {
                    monitor: tx.note(task_id, monitor, Event::MonitorStarted)?,
                    starter: tx.caller.party(),
                    result: None,
                },
                task_id,
            )),
        }
    })
}

pub fn record_monitor_result(writer: &mut Writer, result: MonitorResult) -> Result<MonitorRow> {
    writer.write(|tx| finish_monitor(tx, result))
}
