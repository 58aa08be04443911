//! Polls the program of each monitor that was started `--using` one, until it gives a result.

use std::collections::HashMap;
use std::sync::Arc;

use fairway_model::config::MonitorProgram;
use fairway_model::waits::{Monitor, MonitorOutcome, MonitorResult};
use fairway_model::{Result, Seq, TaskId, text};
use fairway_state::{Changes, MonitorRun, Task, View};
use fairway_watching::{Transaction, finish_monitor};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::AbortHandle;

use crate::permits::Permits;
use crate::transport::program::{self, Launcher};
use crate::transport::{Outcome, Step};

const AT_ONCE: usize = 8;
/// After this many polls in a row that give no answer, the monitor is blocked.
const FAULTS: usize = 5;

/// The result of the run that fact `started` began.
#[derive(Debug)]
pub struct Finding {
    task: TaskId,
    started: Seq,
    result: MonitorOutcome,
    notes: String,
}

struct Poller {
    started: Seq,
    program: Option<MonitorProgram>,
    task: AbortHandle,
}

impl Drop for Poller {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub struct Monitors {
    runtime: Handle,
    launcher: Arc<Launcher>,
    free: Arc<Semaphore>,
    report: Arc<dyn Fn(Finding) + Send + Sync>,
    pollers: HashMap<TaskId, Vec<Poller>>,
}

impl Monitors {
    pub fn new(runtime: Handle, launcher: Arc<Launcher>, report: impl Fn(Finding) + Send + Sync + 'static) -> Self {
        Self {
            runtime,
            launcher,
            free: Semaphore::new(AT_ONCE).into(),
            report: Arc::new(report),
            pollers: HashMap::new(),
        }
    }

    /// Starts and stops polling, to match the monitors that are running.
    pub fn follow(&mut self, view: View<'_>, permits: &Permits, changes: &Changes) {
        if changes.restarted {
            self.pollers.clear();
        }
        if changes.everything {
            self.pollers.retain(|id, _| view.task(id).is_ok());
        }
        for task in changes.subjects.iter().filter_map(|subject| view.world.tasks.get(subject.task_id()?)) {
            let mut before = self.pollers.remove(task.id()).unwrap_or_default();
            let mut pollers = Vec::new();
            for run in task.monitors.iter().filter(|run| is_awaited(view, task, run)) {
                let Some(name) = &run.monitor.using else { continue };
                let configured = view.config.monitors.iter().find(|program| program.name == *name);
                let program = configured.and_then(|program| permits.monitor(program));
                if configured.is_some() && program.is_none() {
                    continue;
                }
                let same = |poller: &Poller| poller.started == run.monitor.id && poller.program.as_ref() == program;
                let running = before.iter().position(same).map(|place| before.swap_remove(place));
                pollers.push(running.unwrap_or_else(|| self.start(task.id(), run, program.cloned())));
            }
            if !pollers.is_empty() {
                self.pollers.insert(task.id().clone(), pollers);
            }
        }
    }

    fn start(&self, task: &TaskId, run: &MonitorRun, program: Option<MonitorProgram>) -> Poller {
        let (launcher, free, report) = (self.launcher.clone(), self.free.clone(), self.report.clone());
        let (task, started, monitor, polled) =
            (task.clone(), run.monitor.id, run.monitor.fact.clone(), program.clone());
        let polling = self.runtime.spawn(async move {
            let (result, notes) = match polled {
                Some(program) => poll(&launcher, &free, &program, &task, &monitor).await,
                None => (MonitorOutcome::Blocked, "its [[monitors]] entry is gone; restore it, and start again".into()),
            };
            report(Finding { task, started, result, notes });
        });
        Poller { started, program, task: polling.abort_handle() }
    }
}

/// Nobody waits for a monitor whose task has finished and whose deadline has passed.
fn is_awaited(view: View<'_>, task: &Task, run: &MonitorRun) -> bool {
    let deadline = run.monitor.deadline.or(view.config.response_due(run.monitor.created_at));
    run.result.is_none() && !(view.is_finished(task) && deadline.is_some_and(|deadline| deadline <= view.now))
}

async fn poll(
    launcher: &Launcher,
    free: &Semaphore,
    program: &MonitorProgram,
    task: &TaskId,
    monitor: &Monitor,
) -> (MonitorOutcome, String) {
    let mut faults = 0;
    loop {
        let slot = free.acquire().await;
        let ended = exit_code(launcher, program, task, monitor).await;
        drop(slot);
        let name = &program.name;
        let fault = match ended {
            Ok(code) if program.pass.contains(&code) => return (MonitorOutcome::Pass, format!("{name} exited {code}")),
            Ok(code) if program.pending.contains(&code) => None,
            Ok(code) if program.fail.contains(&code) => return (MonitorOutcome::Fail, format!("{name} exited {code}")),
            Ok(_) if program.pending.is_empty() => None,
            Ok(code) => Some(format!("{name} exited {code}, which is not one of its pass, fail or pending codes")),
            Err(Outcome::Refused(cause)) => return (MonitorOutcome::Blocked, cause),
            Err(outcome) => Some(outcome.detail().to_owned()),
        };
        faults = if fault.is_some() { faults + 1 } else { 0 };
        if let Some(fault) = fault.filter(|_| faults == FAULTS) {
            return (MonitorOutcome::Blocked, format!("{FAULTS} polls in a row gave no answer; in the last, {fault}"));
        }
        tokio::time::sleep(program.interval.duration()).await;
    }
}

/// What agents typed reaches the program only through its environment.
async fn exit_code(launcher: &Launcher, program: &MonitorProgram, task: &TaskId, monitor: &Monitor) -> Step<i32> {
    let values = [
        ("FAIRWAY_TASK_ID", Some(task.as_str())),
        ("FAIRWAY_MONITOR_ID", Some(monitor.monitor_id.as_str())),
        ("FAIRWAY_MONITOR_KIND", Some(monitor.kind.as_str())),
        ("FAIRWAY_REF", monitor.reference.as_deref()),
        ("FAIRWAY_BRANCH", monitor.branch.as_deref()),
        ("FAIRWAY_COMMIT", monitor.commit_sha.as_deref()),
    ];
    let mut command = launcher.configured(&program.command)?;
    command.envs(values.map(|(name, value)| (name, value.unwrap_or_default())));
    let status = program::run(&mut command, "", program.timeout.duration()).await?.status;
    status.code().ok_or_else(|| Outcome::failed(format!("{} ended with {status}", program.name)))
}

impl Finding {
    /// Says what it recorded. Another watcher, or somebody by hand, may have finished the run first.
    pub fn record(&self, tx: &mut Transaction<'_>) -> Result<Option<String>> {
        let runs = tx.view().task(&self.task).map_or(&[][..], |task| &task.monitors);
        let Some(run) = runs.iter().find(|run| run.monitor.id == self.started && run.result.is_none()) else {
            return Ok(None);
        };
        let (monitor_id, took) = (run.monitor.monitor_id.clone(), tx.now.since(run.monitor.created_at));
        let said = format!("monitor {monitor_id} on {}: {}, {}", self.task, self.result, text::one_line(&self.notes));
        finish_monitor(
            tx,
            MonitorResult {
                monitor_id,
                result: self.result,
                artifact_path: None,
                duration_seconds: Some(took.duration().as_secs_f64()),
                notes: Some(self.notes.clone()),
            },
        )?;
        Ok(Some(said))
    }
}
