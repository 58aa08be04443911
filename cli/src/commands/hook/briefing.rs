//! What a session is told as it starts.

use fairway_host::variable;
use fairway_model::sessions::Agent;
use fairway_model::{NextStep, Result, TrackId, text};
use fairway_queries::read_briefing;
use fairway_rules::liveness::has_role;
use serde_json::json;

use super::{Hook, Session, say};

impl Hook<'_> {
    /// `event` is the agent's name for this hook.
    pub(super) fn brief(&self, Session { writer, id, registration }: &mut Session, event: &str) -> Result<()> {
        let wanted = variable("FAIRWAY_TRACK").unwrap_or_default();
        let wanted: Vec<TrackId> = text::lenient::split(&wanted).map(str::parse).collect::<Result<_>>()?;
        let interface = self.interface(&writer.project);
        let mut briefing = format!("This is Fairway session {id}, with role {}.\n", registration.role);
        if let Some(parent) = registration.parent.as_ref().filter(|_| !has_role(registration)) {
            briefing += &format!("It runs inside session {parent}, whose tasks and news are not this one's.\n");
        }
        if let Some(task) = &registration.task_id {
            briefing += &format!(
                "Its last task is {task}. To see where that stands: {}\n",
                interface.name(&NextStep::Why(task.clone()))
            );
        }
        if !registration.earlier_tasks.is_empty() {
            briefing += &format!("Before that it claimed {}.\n", text::abridged(&registration.earlier_tasks, 10));
        }
        if self.args.agent == Agent::Gemini {
            briefing += &format!(
                "A `fairway` command in the shell counts as this session's only with FAIRWAY_SESSION_ID={id} before it. The MCP tools always do.\n"
            );
        }
        briefing += &read_briefing(writer, registration.task_id.as_ref(), self.args.agent, interface, &wanted)?;
        say(&json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": briefing } }));
        Ok(())
    }
}
