//! Which of a task's started agents are running, and whether one is its author.

use fairway_model::SessionId;

use super::{AgentRun, Task};

impl Task {
    pub fn running_agents(&self) -> impl Iterator<Item = &AgentRun> {
        self.runs.iter().filter(|run| run.exit.is_none())
    }

    /// The newest run of a session that was started for this task.
    pub fn run_of(&self, session: &SessionId) -> Option<&AgentRun> {
        self.runs.iter().rfind(|run| run.start.session_id == *session)
    }

    pub fn has_started_author(&self) -> bool {
        self.author_session.as_ref().is_some_and(|session| self.run_of(session).is_some())
    }
}
