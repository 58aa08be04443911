//! Recording a monitor's result.

use fairway_append::{Record, Transaction};
use fairway_model::waits::MonitorResult;
use fairway_model::{Error, Event, MonitorId, NextStep, Result, TaskId};
use fairway_rules::waits::{MonitorRow, monitor_rows, run_row};
use fairway_state::MonitorRun;
use fairway_store::Scope;

/// The newest run of a monitor. An id can be used again once its run has finished.
pub fn monitor_run(tx: &mut Transaction<'_>, id: &MonitorId) -> Result<Option<(TaskId, MonitorRun)>> {
    let mut runs = Vec::new();
    for task_id in tx.reader.tasks_with_monitor(id)? {
        let task = tx.task(&task_id)?;
        runs.extend(task.monitors.iter().rfind(|run| run.monitor.monitor_id == *id).map(|run| (task_id, run.clone())));
    }
    Ok(runs.into_iter().max_by_key(|(_, run)| run.monitor.id))
}

pub fn known_monitor(tx: &mut Transaction<'_>, id: &MonitorId) -> Result<(TaskId, MonitorRun)> {
    if let Some(found) = monitor_run(tx, id)? {
        return Ok(found);
    }
    tx.load(Scope::Open)?;
    let running = monitor_rows(tx.view(), None, false).into_iter().map(|row| row.monitor.monitor_id);
    Err(Error::not_found(format!("there is no monitor {id}")).suggest(
        id.as_str(),
        running,
        "see {}",
        NextStep::ListMonitors,
    ))
}

/// Finishing again with the same result changes nothing.
pub fn finish_monitor(tx: &mut Transaction<'_>, result: MonitorResult) -> Result<MonitorRow> {
    let (task_id, mut run) = known_monitor(tx, &result.monitor_id)?;
    match &run.result {
        Some(end) if end.result != result.result => {
            let error =
                Error::refused(format!("monitor {} finished at {}: {}", end.monitor_id, end.created_at, end.result));
            return Err(error.hint("start it again for a new run"));
        }
        Some(_) => {}
        None => run.result = Some(tx.note(&task_id, result, Event::MonitorFinished)?),
    }
    Ok(run_row(&run, &task_id))
}
