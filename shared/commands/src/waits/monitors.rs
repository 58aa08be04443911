//! Starting and finishing monitors.

use fairway_append::{Record, Writer};
use fairway_host::{ProjectRepo, Purpose, Seen};
use fairway_model::git::{RanOn, Revision, Standing};
use fairway_model::waits::{Monitor, MonitorKind, MonitorResult};
use fairway_model::{Error, ErrorKind, Event, NextStep, Result, TaskId, text};
use fairway_rules::waits::{MonitorRow, run_row};
use fairway_state::MonitorRun;
use fairway_watching::{finish_monitor, monitor_run};

use crate::tasks::{look_at_git, record_sighting_if_open};

pub fn start_monitor(writer: &mut Writer, task_id: &TaskId, mut monitor: Monitor) -> Result<MonitorRow> {
    if let Some(name) = &monitor.using {
        let config = writer.config();
        let programs = config.monitors.iter().map(|program| &program.name);
        if !programs.clone().any(|known| known == name) {
            let error =
                Error::not_found(format!("the config has no [[monitors]] entry \"{}\"", text::excerpt(name, 60)));
            return Err(error.hint(text::suggestion(name, programs, "add one, or leave out --using")));
        }
    }
    let (polled, mut sighting) = (monitor.using.is_some(), None);
    if polled || monitor.kind == MonitorKind::Ci {
        let revision = Revision { commit: monitor.commit_sha.clone(), branch: monitor.branch.clone(), base: None };
        let is_named = revision.commit.is_some() || revision.branch.is_some();
        match look_at_git(writer, task_id, &revision, Purpose::Judging) {
            Ok(Seen { sighting: seen, content, named }) => {
                let own = [content.as_ref().map(|content| content.commit.as_str()), seen.landed_at()];
                let is_the_work = named.is_none() || own.contains(&named.as_deref());
                monitor.ran_on = content.clone().filter(|_| is_the_work && seen.standing.is_some()).map(RanOn::Files);
                if polled {
                    let head = || ProjectRepo::open(&writer.project)?.ok()?.must_resolve("HEAD").ok();
                    let unchanged = seen.standing == Some(Standing::NoChanges);
                    let commit =
                        named.or_else(|| unchanged.then(head).flatten()).or(content.map(|content| content.commit));
                    (monitor.branch, monitor.commit_sha) = (seen.branch.clone(), commit);
                }
                sighting = Some(seen).filter(|seen| !is_named && seen.standing.is_some());
            }
            // A run may be of a commit that only the CI server has.
            Err(error) if !polled && is_named && error.kind == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    writer.write(|tx| {
        if let Some(sighting) = &sighting {
            record_sighting_if_open(tx, task_id, sighting)?;
        }
        let id = &monitor.monitor_id;
        match monitor_run(tx, id)?.filter(|(_, run)| run.result.is_none()) {
            Some((held, run)) if held == *task_id && run.monitor.fact == monitor => Ok(run_row(&run, task_id)),
            Some((held, _)) => Err(Error::conflict(format!("monitor {id} is running, on {held}"))
                .advise("use another id, or finish it with {}", [NextStep::FinishMonitor(id.clone())])),
            None => Ok(run_row(
                &MonitorRun {
                    monitor: tx.note(task_id, monitor.clone(), Event::MonitorStarted)?,
                    starter: tx.caller.party(),
                    result: None,
                },
                task_id,
            )),
        }
    })
}

pub fn record_monitor_result(writer: &mut Writer, result: MonitorResult) -> Result<MonitorRow> {
    writer.write(|tx| finish_monitor(tx, result.clone()))
}
