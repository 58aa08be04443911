//! Checks and CI runs that failed on this content.

use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_model::text::credentials::MARK;
use fairway_model::waits::{MonitorKind, MonitorOutcome};
use fairway_model::{NextStep, Recorded, Seq, text};
use fairway_state::{MonitorRun, Task};

use super::evidence::{blames_content, failures, is_of_a_live_run, is_same_check, is_withdrawn};
use super::pull_request::with_new_content;
use super::{Gate, GateKind, counts_for};

/// A check or a CI run that failed on the task's content, and has neither passed since nor been withdrawn.
pub struct RedRun {
    /// Each of its failures, newest first.
    pub fact_ids: Vec<Seq>,
    name: String,
    declared: bool,
    step: NextStep,
}

impl RedRun {
    pub fn detail(&self) -> String {
        let what = if self.declared { format!("check {}", self.name) } else { self.name.clone() };
        format!("{what} failed on this content (fact {}), and has not passed since", self.fact_ids[0])
    }
}

/// Those on the newest push of the task's pull request.
pub(crate) fn failed_ci_runs(task: &Task) -> impl Iterator<Item = Recorded<&Evidence>> {
    task.pull_request().into_iter().flat_map(move |_| failures(task)).filter(|failure| failure.ci.is_some())
}

pub(crate) fn after_red_run(task: &Task) -> NextStep {
    with_new_content(task).after("mend what made the CI run fail, commit, and push")
}

/// A declared check that last failed, while files are uncommitted. That blocks no commit, but a bare rerun mends nothing.
pub(crate) fn after_red_draft(task: &Task) -> Option<NextStep> {
    let runs = || task.evidence().filter(|run| run.check.is_some());
    let is_newest = |run: &Recorded<&Evidence>| !runs().any(|later| later.id > run.id && later.check == run.check);
    let is_red = |run: Recorded<&Evidence>| {
        run.result == EvidenceResult::Fail
            && !is_withdrawn(task, run.id)
            && !is_of_a_live_run(task, run.id)
            && is_newest(&run)
    };
    (!task.uncommitted_paths().is_empty() && runs().any(is_red))
        .then(|| NextStep::RunChecks(task.id().clone()).after("mend the cause"))
}

fn red_checks(task: &Task) -> Vec<RedRun> {
    let mut failures = failures(task);
    // Someone's word does not undo what `fairway check` saw.
    failures.retain(|failure| {
        let mut later = task.evidence().rev().take_while(|later| later.id > failure.id);
        !later.any(|it| {
            it.result == EvidenceResult::Pass
                && is_same_check(&it, failure)
                && it.witnessed >= failure.witnessed
                && counts_for(task, &it)
        })
    });
    let mut runs = Vec::new();
    while let Some(newest) = failures.last().cloned() {
        let mut fact_ids: Vec<_> = failures.extract_if(.., |it| is_same_check(it, &newest)).map(|it| it.id).collect();
        fact_ids.reverse();
        let (id, command) = (task.id().clone(), newest.command_text.clone());
        let check = newest.check.clone().or(newest.ci.as_ref().map(|run| run.name.clone()));
        let declared = check.is_some();
        let name = check.unwrap_or_else(|| format!("`{}`", text::excerpt(&command, 80)));
        let step = match &newest.check {
            _ if newest.ci.is_some() => after_red_run(task),
            // Running it again needs a new authorisation.
            _ if is_of_a_live_run(task, newest.id) => NextStep::ControlRoom(id),
            Some(_) => NextStep::RunChecks(id).after("mend the cause"),
            None if newest.witnessed && command.contains(MARK) => NextStep::CheckAgain { task: id, command }
                .after("mend the cause, and put the secret's variable in place of each [redacted]"),
            None if newest.witnessed => NextStep::CheckAgain { task: id, command }.after("mend the cause"),
            None => NextStep::ReportAgain { task: id, command }.after("mend the cause, and run it again"),
        };
        runs.push(RedRun { fact_ids, name, declared, step });
    }
    runs
}

fn red_ci_runs(task: &Task) -> Vec<RedRun> {
    let ended = |run: &MonitorRun, outcome| run.result.as_ref().filter(|end| end.result == outcome).map(|end| end.id);
    let on_content = task.monitors.iter().filter(|MonitorRun { monitor, .. }| {
        monitor.kind == MonitorKind::Ci
            && blames_content(task, monitor.id, monitor.ran_on.as_ref(), monitor.commit_sha.as_deref())
    });
    let (mut runs, mut passed): (Vec<RedRun>, _) = (Vec::new(), Vec::new());
    for run in on_content.rev() {
        let (monitor, id) = (&run.monitor.fact, &run.monitor.monitor_id);
        let polls = monitor.using.as_ref().map(|program| (program, &monitor.reference));
        let is_mended = passed.iter().any(|&(other, polled)| other == id || polls.is_some() && polled == polls);
        passed.extend(ended(run, MonitorOutcome::Pass).map(|_| (id, polls)));
        let Some(failure) = ended(run, MonitorOutcome::Fail).filter(|&it| !is_mended && !is_withdrawn(task, it)) else {
            continue;
        };
        let again = NextStep::StartMonitor { task: task.id().clone(), monitor: id.clone() };
        let (name, step) = (format!("CI run {id}"), again.after("mend the cause, and start that CI run again"));
        match runs.iter_mut().find(|red| red.name == name) {
            Some(red) => red.fact_ids.push(failure),
            None => runs.push(RedRun { fact_ids: vec![failure], name, declared: false, step }),
        }
    }
    runs
}

pub fn red_runs(task: &Task) -> Vec<RedRun> {
    red_checks(task).into_iter().chain(red_ci_runs(task)).collect()
}

pub(super) fn red_gates(task: &Task) -> impl Iterator<Item = Gate> {
    red_runs(task).into_iter().map(|run| {
        let (detail, RedRun { name, declared, step, .. }) = (run.detail(), run);
        Gate::new(GateKind::Check, if declared { name } else { "no_failure".into() }, true, Err((detail, step)))
    })
}
