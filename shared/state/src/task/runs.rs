//! The agents that the watcher has started for a task.

use fairway_model::sessions::{AgentExit, AgentStart, Duty, Ending};
use fairway_model::{Event, Fact, Recorded, Role};

/// One process of a started agent, which lasts one turn.
#[derive(Debug, Clone)]
pub struct AgentRun {
    pub start: Recorded<AgentStart>,
    pub exit: Option<Recorded<AgentExit>>,
}

impl AgentRun {
    pub fn ending(&self) -> Option<Ending> {
        self.exit.as_ref().map(|exit| exit.ending)
    }

    /// Whether it did the same job. A task has one author, whichever role that has.
    pub fn serves_as(&self, role: &Role, duty: Duty) -> bool {
        self.start.duty == duty && (duty == Duty::Author || self.start.role == *role)
    }
}

pub(super) fn advance_runs(runs: &mut Vec<AgentRun>, fact: &Fact) {
    match &fact.event {
        Event::AgentStarted(start) => runs.push(AgentRun { start: fact.recorded((**start).clone()), exit: None }),
        Event::AgentExited(exit) => {
            if let Some(run) = runs.iter_mut().rfind(|run| run.start.id == exit.start) {
                run.exit = Some(fact.recorded((**exit).clone()));
            }
        }
        _ => {}
    }
}
