//! Live windows, retries, failure routing, `fairway check` and the reports.

mod check;
mod critical_flow;
mod delivery;
mod digest;
mod drill;
mod failures;
mod plan;
mod reports;
mod retries;
mod usage;
mod windows;

use fairway_commands::live::{BudgetRequest, record_phase, record_retry_budget};
use fairway_commands::tasks::record_evidence;
use fairway_model::live::WindowPhase;
use fairway_model::tasks::Evidence;
use fairway_model::{Result, TaskId};
use fairway_rules::live::{BudgetStatus, LiveWindow, live_window};
use fairway_store::Scope;
use fairway_tests::Story;

const CONFIG: &str = r#"
roles = [{ name = "backend" }, { name = "ops" }, { name = "security" }, { name = "operator" }]

[coordinator]
notification_ack_timeout = "2h"
"#;

const PACKET: &str = "--source-sha c1 --operator-surface staging --artifact-dir out --evidence-contract result.json \
                      --allowed-action 'sign in' --forbidden-action 'change the realm' --prior-failure-closure fixed";

fn id(typed: &str) -> TaskId {
    typed.parse().unwrap()
}

/// The steps that these stories add to the common ones.
trait Operations {
    /// Due at `deadline`, unless that is empty. Execution is authorised by release-lead.
    fn phase(&mut self, task: &str, phase: &str, deadline: &str) -> Result<LiveWindow>;
    fn window(&mut self, task: &str) -> LiveWindow;
    fn failures(&mut self, task: &str, meaningful: u32, coordination: u32) -> BudgetStatus;
    fn evidence(&mut self, task: &str, command: &str, result: &str, notes: &str) -> &mut Self;
}

impl Operations for Story {
    fn phase(&mut self, task: &str, phase: &str, deadline: &str) -> Result<LiveWindow> {
        let step = WindowPhase {
            authorized_by: (phase == "execution_authorized").then(|| "release-lead".into()),
            target_close_by: (!deadline.is_empty()).then(|| Self::time(deadline)),
            ..WindowPhase::new(phase.parse().unwrap())
        };
        record_phase(&mut self.writer, &id(task), step).map(|outcome| outcome.window)
    }

    fn window(&mut self, task: &str) -> LiveWindow {
        let snapshot = self.writer.snapshot(Scope::Task(id(task)), None).unwrap();
        live_window(snapshot.view(), snapshot.view().task(&id(task)).unwrap()).unwrap()
    }

    fn failures(&mut self, task: &str, meaningful: u32, coordination: u32) -> BudgetStatus {
        let (meaningful_failures, coordination_failures) = (Some(meaningful), Some(coordination));
        let request = BudgetRequest { meaningful_failures, coordination_failures, ..BudgetRequest::default() };
        record_retry_budget(&mut self.writer, &id(task), request).unwrap()
    }

    fn evidence(&mut self, task: &str, command: &str, result: &str, notes: &str) -> &mut Self {
        let evidence = Evidence { notes: Some(notes.into()), ..Evidence::new(command.into(), result.parse().unwrap()) };
        record_evidence(&mut self.writer, &id(task), evidence).unwrap();
        self
    }
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(words), "expected {words:?} in: {error}");
}
