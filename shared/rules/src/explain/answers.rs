//! What a person has answered about a task. Whoever takes the task over or reviews it must know that too.

use std::fmt;

use fairway_model::text::blockquote;
use fairway_state::Task;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Answer {
    pub question: String,
    pub answer: String,
}

/// Oldest first.
pub fn answers_on(task: &Task) -> Vec<Answer> {
    let answered =
        task.mailbox.added.iter().filter_map(|added| Some((&added.wait, added.answer.as_ref()?.text.clone()?)));
    answered.map(|(wait, answer)| Answer { question: wait.reason.clone().unwrap_or_default(), answer }).collect()
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Question:\n{}\nAnswer:\n{}", blockquote(&self.question, "  "), blockquote(&self.answer, "  "))
    }
}
