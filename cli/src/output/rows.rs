//! Rows that several commands show.

use fairway_model::Time;
use fairway_model::config::Config;
use fairway_model::tasks::TaskRecord;
use fairway_rules::coordinator::PlanAction;
use fairway_rules::tasks::priority_label;
use fairway_rules::waits::{Action, ReviewWait, Wait};

use super::{Screen, or_dash};

impl Screen {
    /// Each task with what stops it.
    pub fn tasks<'t>(
        &mut self,
        tasks: impl ExactSizeIterator<Item = (&'t TaskRecord, &'t [String])> + Clone,
        config: &Config,
        when_empty: &str,
    ) {
        if tasks.len() == 0 {
            return self.nothing(when_empty);
        }
        let header = ["id", "role", "status", "title", "priority", "stopped by"];
        let columns = header.len() - usize::from(tasks.clone().all(|(_, stops)| stops.is_empty()));
        let row = |(task, stops): (&TaskRecord, &[String])| {
            let priority = or_dash(task.priority.map(|rank| priority_label(rank, config)));
            let (id, owner, status) = (task.id.to_string(), task.owner.to_string(), task.status.to_string());
            [id, owner, status, task.title.clone(), priority, stops.join("; ")].into_iter().take(columns)
        };
        self.table(&header[..columns], tasks.map(row));
    }

    pub fn review_wait(&mut self, wait: &ReviewWait, now: Time) {
        let blocking = if wait.blocking { ", blocking" } else { "" };
        let due = wait
            .expected_response_at
            .filter(|_| wait.is_open())
            .map(|due| format!(", due {}", due.relative_to(now)))
            .unwrap_or_default();
        self.state(
            &wait.wait_id,
            wait.state.as_str(),
            format_args!("{} (round {}{blocking}{due}): {}", wait.action, wait.round, wait.reason),
        );
        self.step(wait.suggested_command.as_ref());
    }

    pub fn wait(&mut self, wait: &Wait, now: Time) {
        let task = wait
            .task_id
            .as_ref()
            .filter(|id| !wait.wait_id.to_string().contains(id.as_str()))
            .map(|id| format!(" on {id}"))
            .unwrap_or_default();
        let turn = if wait.settled { String::new() } else { format!("{} by {} ", wait.action, wait.next_actor) };
        self.state(
            format_args!("{}{task}", wait.wait_id),
            wait.state.as_str(),
            format_args!("{turn}(for {}): {}", now.since(wait.since).rough(), wait.reason),
        );
        self.optional("  note", wait.question.as_ref().filter(|_| wait.action == Action::GiveReview));
        self.optional("  answer", wait.answer.as_ref());
        self.step(wait.suggested_command.as_ref());
    }

    pub fn action(&mut self, action: &PlanAction, now: Time) {
        let task = action.task_id.as_ref().map(ToString::to_string);
        let about = match (action.wait_id.as_ref().map(ToString::to_string), task) {
            (Some(wait), Some(task)) if !wait.contains(&task) => format!("{wait} on {task}"),
            (wait, task) => {
                wait.or(task).or(action.session_id.as_ref().map(ToString::to_string)).unwrap_or("project".into())
            }
        };
        let detail = format!(
            "{} by {} (for {}): {}",
            action.action,
            action.actor,
            now.since(action.since).rough(),
            action.reason
        );
        self.state(about, action.classification.as_str(), detail);
        self.step(action.suggested_command.as_ref());
    }
}
