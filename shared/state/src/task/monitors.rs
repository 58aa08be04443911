//! A task's monitor runs.

use fairway_model::waits::{Monitor, MonitorResult};
use fairway_model::{Event, Fact, Party, Recorded};

#[derive(Debug, Clone)]
pub struct MonitorRun {
    pub monitor: Recorded<Monitor>,
    pub starter: Party,
    pub result: Option<Recorded<MonitorResult>>,
}

pub(super) fn advance_monitors(runs: &mut Vec<MonitorRun>, fact: &Fact) {
    match &fact.event {
        Event::MonitorStarted(monitor) => {
            runs.push(MonitorRun { monitor: fact.recorded((**monitor).clone()), starter: fact.party(), result: None });
        }
        Event::MonitorFinished(result) => {
            if let Some(run) = runs.iter_mut().rfind(|run| run.monitor.monitor_id == result.monitor_id) {
                run.result.get_or_insert_with(|| fact.recorded((**result).clone()));
            }
        }
        _ => {}
    }
}
