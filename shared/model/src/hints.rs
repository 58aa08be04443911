//! Hints that name the next step.

use crate::{Error, Interface, NextStep, text};

impl Error {
    /// A hint in which each `{}` stands for the next of `steps`, so that every interface can say them in its own way.
    pub fn advise(self, hint: &str, steps: impl Into<Vec<NextStep>>) -> Self {
        let steps: Vec<NextStep> = steps.into();
        let quote = |step: &NextStep| match step.first() {
            Some(first) => format!("`{step}` (first {first})"),
            None => format!("`{step}`"),
        };
        let commands = steps.iter().map(quote).chain([String::new()]);
        let hint = hint.splitn(steps.len() + 1, "{}").zip(commands).map(|(words, command)| words.to_owned() + &command);
        let named = steps.iter().map(|step| (step.to_string(), Interface::Tools.name(step))).collect();
        Self { hint: Some(hint.collect()), steps: named, ..self }
    }

    /// Suggests the `candidates` that are close to what was `typed`. With none, it advises.
    pub fn suggest(
        self,
        typed: &str,
        candidates: impl IntoIterator<Item: AsRef<str>>,
        hint: &str,
        step: NextStep,
    ) -> Self {
        let advised = self.advise(hint, [step]);
        Self { hint: advised.hint.as_deref().map(|hint| text::suggestion(typed, candidates, hint)), ..advised }
    }
}
