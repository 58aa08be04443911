//! A view as one audience may see it. Rows are projected from the whole truth, then filtered and veiled.

use std::borrow::Cow;
use std::sync::OnceLock;

use fairway_shared::coordinator::PlanAction;
use fairway_shared::tasks::Task;
use fairway_shared::waits::Wait;
use fairway_shared::{Event, Fact, Subject, TaskId, TrackId, View, text};
use serde::Serialize;
use serde_json::Value;

use super::secrets::is_private_field;
use super::{Audience, HIDDEN, Secrets};

/// Fields that hold the id of a task, or several.
const TASK_FIELDS: [&str; 6] = ["task_id", "task_ids", "parent_id", "dependencies", "unmet_dependencies", "reset_task"];
const OTHER_TASK: &str = "[not shared]";
pub const BEYOND_SCOPE: &str = "it waits for work that this link does not cover";

#[derive(Clone, Copy)]
pub struct Lens<'a> {
    pub view: View<'a>,
    pub audience: &'a Audience,
    /// Those of `view`, found when first needed.
    secrets: &'a OnceLock<Secrets>,
}

impl<'a> Lens<'a> {
    pub fn new(view: View<'a>, audience: &'a Audience, secrets: &'a OnceLock<Secrets>) -> Self {
        Self { view, audience, secrets }
    }

    pub fn is_local(&self) -> bool {
        *self.audience == Audience::Local
    }

    pub fn sees(&self, id: &TaskId) -> bool {
        match self.audience {
            Audience::Local | Audience::Project => true,
            Audience::Task(own) => own == id,
            Audience::Track(track) => self.view.task(id).is_ok_and(|task| self.view.tracks_of(task).contains(track)),
        }
    }

    pub fn sees_track(&self, id: &TrackId) -> bool {
        !self.audience.is_scoped() || matches!(self.audience, Audience::Track(own) if own == id)
    }

    /// Advice is drawn from a task's neighbours too, and can rank or count them.
    pub fn sees_advice(&self) -> bool {
        !self.audience.is_scoped()
    }

    pub fn sees_subject(&self, subject: &Subject) -> bool {
        match subject {
            Subject::Task(id) => self.sees(id),
            Subject::Track(id) => self.sees_track(id),
            Subject::Party(_) | Subject::Project => !self.audience.is_scoped(),
        }
    }

    pub fn sees_wait(&self, wait: &Wait) -> bool {
        self.sees_subject(&wait.subject)
    }

    pub fn sees_action(&self, action: &PlanAction) -> bool {
        match (&action.wait, &action.task_id) {
            _ if !self.audience.is_scoped() => true,
            (Some(wait), _) => self.sees_wait(wait),
            (None, task) => task.as_ref().is_some_and(|id| self.sees(id)) && !action.spans_tasks(),
        }
    }

    pub fn tasks(self) -> impl Iterator<Item = &'a Task> {
        self.view.tasks().filter(move |task| self.sees(task.id()))
    }

    pub fn open_tasks(self) -> impl Iterator<Item = &'a Task> {
        self.tasks().filter(move |task| !self.view.is_finished(task))
    }

    /// A value that only local viewers get.
    pub fn private<'t>(&self, value: &'t str) -> &'t str {
        if self.is_local() { value } else { HIDDEN }
    }

    /// Stored or derived text, fit to be shown.
    pub fn say(&self, text: impl AsRef<str>) -> String {
        text::printable(&self.veil(text.as_ref()))
    }

    /// Like [`Lens::say`], as one line of limited length.
    pub fn brief(&self, text: impl AsRef<str>) -> String {
        text::excerpt(&self.veil(text.as_ref()), 240)
    }

    fn veil<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_local() {
            return text.into();
        }
        let secrets = self.secrets.get_or_init(|| Secrets::of(self.view));
        if secrets.holds(text) {
            return HIDDEN.into();
        }
        let is_break = |c: char| c.is_whitespace() || "\"'`()[]{}<>,;=*|".contains(c);
        let piece = |piece: &str| match piece.parse::<TaskId>() {
            _ if secrets.holds(piece) => HIDDEN.to_owned(),
            Ok(id) if self.view.world.status_of(&id).is_some() && !self.sees(&id) => OTHER_TASK.to_owned(),
            Ok(_) | Err(_) => piece.to_owned(),
        };
        let word = |word: &str| match word {
            _ if word.starts_with("session:") => format!("session:{HIDDEN}"),
            _ if secrets.covers(word) => HIDDEN.to_owned(),
            _ => each_word(word, |c| "/:#@".contains(c), piece),
        };
        let veiled = each_word(text, is_break, word);
        // With their names gone, a list of dependencies would still count them.
        let counts_others = veiled.contains(OTHER_TASK) || self.audience.is_scoped() && veiled.ends_with(" more");
        if veiled.starts_with("it depends on ") && counts_others { BEYOND_SCOPE.into() } else { veiled.into() }
    }

    pub fn json(&self, value: &impl Serialize) -> String {
        if self.is_local() {
            serde_json::to_string(value).expect("rows are JSON")
        } else {
            self.value(value).to_string()
        }
    }

    pub fn value(&self, value: &impl Serialize) -> Value {
        let mut value = serde_json::to_value(value).expect("rows are JSON");
        if !self.is_local() {
            self.veil_value(&mut value);
        }
        value
    }

    /// A fact in one line. It is veiled before it is summed up, because a summary can quote any part of it.
    pub fn summary(&self, fact: &Fact) -> String {
        if self.is_local() {
            return self.brief(fact.summary());
        }
        match serde_json::from_value::<Fact>(self.value(fact)) {
            Ok(veiled) if self.sees_advice() || !matches!(veiled.event, Event::Advice(_)) => {
                self.brief(veiled.summary())
            }
            Ok(_) | Err(_) => fact.event.name().replace('_', " "),
        }
    }

    fn veil_value(&self, value: &mut Value) {
        let is_foreign = |id: &Value| id.as_str().and_then(|id| id.parse().ok()).is_some_and(|id| !self.sees(&id));
        match value {
            Value::String(text) => *text = self.veil(text).into_owned(),
            Value::Array(items) => {
                items.retain(|item| !is_foreign(&item["task_id"]));
                items.iter_mut().for_each(|item| self.veil_value(item));
            }
            Value::Object(fields) => {
                // In the plan `actor` is a role. Beside a time of recording, it is a session or an account.
                let is_record = fields.contains_key("created_at") || fields.contains_key("at");
                // What a transport said can quote any address or program.
                let is_delivery =
                    fields.contains_key("signature") || fields.get("automatic") == Some(&Value::Bool(true));
                let is_private_field = |name: &str| {
                    is_private_field(name) || is_record && name == "actor" || is_delivery && name == "reason"
                };
                for (name, field) in fields {
                    match field {
                        Value::String(text) if is_private_field(name) => *text = HIDDEN.into(),
                        Value::Array(items) if is_private_field(name) || name == "advice" && !self.sees_advice() => {
                            items.clear()
                        }
                        _ if is_private_field(name) => *field = Value::Null,
                        Value::Array(ids) if TASK_FIELDS.contains(&name.as_str()) => ids.retain(|id| !is_foreign(id)),
                        _ if TASK_FIELDS.contains(&name.as_str()) && is_foreign(field) => *field = Value::Null,
                        _ => self.veil_value(field),
                    }
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

/// Rewrites each word of `text`, keeping what is between words and the punctuation that ends a sentence.
fn each_word(text: &str, is_break: impl Fn(char) -> bool + Copy, rewrite: impl Fn(&str) -> String) -> String {
    let rewritten = text.split_inclusive(is_break).map(|part| {
        let word = part.trim_end_matches(|c| is_break(c) || ".:!?".contains(c));
        rewrite(word) + &part[word.len()..]
    });
    rewritten.collect()
}
