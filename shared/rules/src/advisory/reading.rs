//! Reads an answer as models and people write it, and keeps going after a fault so that all are reported at once.

use std::fmt;
use std::str::FromStr;

use fairway_model::advisory::{Finding, Grounds, Job, Recommendation};
use fairway_model::text::credentials::MARK;
use fairway_model::{Error, TaskId, limits, text};
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;

use super::Redactor;

const LONGEST_TEXT: usize = 4000;

const LONGEST_LIST: usize = 50;

/// An answer as far as it could be read. Nothing in it has been checked against the facts yet.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub task_id: Option<TaskId>,
    pub(super) provider: Option<String>,
    pub job: Job,
    /// Whether there was a JSON object at all. If not, its missing parts are not worth listing.
    pub(super) legible: bool,
    pub(super) from_rules: bool,
    pub finding: Option<Finding>,
    pub grounds: Grounds,
    pub(super) issues: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl Draft {
    /// Reads a JSON object, bare or in one code fence. `job` is what was asked; without it the object says.
    pub fn read(source: &str, job: Option<Job>, redactor: &Redactor) -> Self {
        match entries(&redactor.without_known(source)) {
            Ok(entries) => Self::from_entries(entries, job, redactor),
            Err(issue) => Self { job: job.unwrap_or_default(), issues: vec![issue], ..Self::default() },
        }
    }

    fn from_entries(entries: Vec<(String, Value)>, asked: Option<Job>, redactor: &Redactor) -> Self {
        let mut fields = Fields { entries, redactor, known: Vec::new(), issues: Vec::new(), redacted: false };
        let named = fields.optional("job", Fields::word);
        let job = asked.or(named).unwrap_or_default();
        if named.is_some_and(|named| named != job) {
            fields.issues.push(format!("this does not answer the job {job}"));
        }
        let finding = fields.finding(job);
        let target_role = match job {
            Job::NextAction | Job::DraftHandoff => fields.required("target_role", Fields::word),
            _ => fields.optional("target_role", Fields::word),
        };
        let grounds = Grounds {
            target_role,
            confidence: fields.required("confidence", Fields::fraction).unwrap_or(0.0),
            requires_human: fields.optional("requires_human", Fields::switch).unwrap_or(false),
            rationale: fields.required("rationale", Fields::prose).unwrap_or_default(),
            risk_flags: fields.list("risk_flags", true, Fields::prose),
            cited_fairway_facts: fields.list("cited_fairway_facts", true, Fields::verbatim),
        };
        let (task_id, provider) = (fields.optional("task_id", Fields::id), fields.optional("provider", Fields::prose));
        fields.refuse_the_rest();
        let warnings = Vec::from_iter(fields.redacted.then(|| format!("text that looks like a secret became {MARK}")));
        let issues = fields.issues;
        Self { task_id, provider, job, legible: true, from_rules: false, finding, grounds, issues, warnings }
    }

    /// A retry may choose another action, but may not get the same one through by dropping the risks that it named.
    pub fn keep_risks_of(&mut self, earlier: &Recommendation) {
        let action = self.finding.as_ref().and_then(Finding::action);
        if self.grounds.risk_flags.is_empty() && action.is_some() && action == earlier.finding.action() {
            self.grounds.risk_flags.clone_from(&earlier.grounds.risk_flags);
        }
    }

    /// Why it could not be read, if it could not.
    pub fn illegible(&self) -> Option<&str> {
        self.issues.first().filter(|_| !self.legible).map(String::as_str)
    }
}

/// Keeps repeated keys, of which a map would silently take the last.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, Value)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn entries(source: &str) -> Result<Vec<(String, Value)>, String> {
    if source.len() > limits::TEXT_BYTES {
        return Err(text::too_large("the answer", limits::TEXT_BYTES).message);
    }
    let json = unwrapped(source);
    if !json.trim_start().starts_with('{') {
        return Err("line 1: this is not a JSON object; give one object and nothing else".into());
    }
    // Blank lines stand in for what was unwrapped, so that an error names the line of the source.
    let skipped = source.find(json).map_or(0, |start| source[..start].matches('\n').count());
    let json = "\n".repeat(skipped) + json;
    let mut parser = serde_json::Deserializer::from_str(&json);
    let read = parser.deserialize_map(Entries).and_then(|entries| parser.end().map(|()| entries));
    read.map_err(|error| format!("this is not one JSON object: {error}"))
}

/// Without the thinking that some local models print first, and without the fence that many put around JSON.
fn unwrapped(source: &str) -> &str {
    let thought = source.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let said = thought.map_or(source, |(_, said)| said);
    if said.trim_start().starts_with('{') {
        return said;
    }
    let fenced = said.split_once("```").and_then(|(_, rest)| rest.rsplit_once("```"));
    fenced.map_or(said, |(inside, _)| inside.trim_start_matches(|c: char| c.is_ascii_alphabetic()))
}

struct Fields<'a> {
    entries: Vec<(String, Value)>,
    redactor: &'a Redactor,
    known: Vec<&'static str>,
    issues: Vec<String>,
    redacted: bool,
}

/// Turns one value's text into its type, or says what is wrong with it.
type Read<'a, T> = fn(&mut Fields<'a>, &str) -> Result<T, String>;

impl<'a> Fields<'a> {
    fn finding(&mut self, job: Job) -> Option<Finding> {
        Some(match job {
            Job::NextAction => Finding::NextAction { action: self.required("action", Self::word)? },
            Job::ClassifyState => Finding::ClassifyState { state: self.required("state", Self::word)? },
            Job::SummarizeEvidence => {
                let (outcome, summary) = (self.required("outcome", Self::word), self.required("summary", Self::prose));
                Finding::SummarizeEvidence { outcome: outcome?, summary: summary? }
            }
            Job::StaleSessions => {
                Finding::StaleSessions { stale_sessions: self.list("stale_sessions", true, Self::id) }
            }
            Job::DraftHandoff => Finding::DraftHandoff { draft: self.required("draft", Self::prose)? },
            Job::RankReady => Finding::RankReady { ranked_tasks: self.list("ranked_tasks", true, Self::id) },
            Job::LabelBlocked => Finding::LabelBlocked { label: self.required("label", Self::word)? },
            Job::RefreshMemory => {
                let track_id = self.required("track_id", Self::id);
                let objective = self.required("current_objective", Self::prose);
                let blockers = self.list("blockers", false, Self::prose);
                let next_actions = self.list("next_actions", false, Self::prose);
                Finding::RefreshMemory { track_id: track_id?, current_objective: objective?, blockers, next_actions }
            }
        })
    }

    fn take(&mut self, key: &'static str) -> Value {
        self.known.push(key);
        let is_key = |(typed, _): &mut (String, Value)| text::pick("key", typed, &[(key, ())]).is_ok();
        let mut found: Vec<_> = self.entries.extract_if(.., is_key).collect();
        if found.len() > 1 {
            self.issues.push(format!("{key} is given more than once"));
        }
        found.pop().map(|(_, value)| value).unwrap_or_default()
    }

    /// `None` for a blank value, and for one that was reported.
    fn single<T>(&mut self, key: &str, value: Value, read: Read<'a, T>) -> Option<T> {
        let read = match value {
            Value::Null => return None,
            Value::String(text) if text.trim().is_empty() => return None,
            Value::String(text) if text.chars().count() > LONGEST_TEXT => {
                Err(format!("this is longer than {LONGEST_TEXT} characters"))
            }
            Value::String(text) => read(self, text.trim()),
            Value::Bool(_) | Value::Number(_) => read(self, &value.to_string()),
            Value::Array(_) | Value::Object(_) => Err("this must be a single value".into()),
        };
        read.map_err(|cause| self.issues.push(format!("{key}: {cause}"))).ok()
    }

    fn optional<T>(&mut self, key: &'static str, read: Read<'a, T>) -> Option<T> {
        let value = self.take(key);
        self.single(key, value, read)
    }

    fn required<T>(&mut self, key: &'static str, read: Read<'a, T>) -> Option<T> {
        let reported = self.issues.len();
        let value = self.optional(key, read);
        if value.is_none() && self.issues.len() == reported {
            self.issues.push(format!("{key} is missing"));
        }
        value
    }

    /// With `commas`, one text may hold several values. Sentences have commas of their own.
    fn list<T: PartialEq>(&mut self, key: &'static str, commas: bool, read: Read<'a, T>) -> Vec<T> {
        let items = match self.take(key) {
            Value::Array(items) => items,
            Value::String(text) if commas => text::lenient::split(&text).map(Value::from).collect(),
            single => vec![single],
        };
        if items.len() > LONGEST_LIST {
            self.issues.push(format!("{key} has more than {LONGEST_LIST} entries"));
        }
        let mut list = Vec::new();
        for item in items.into_iter().take(LONGEST_LIST) {
            list.extend(self.single(key, item, read).filter(|item| !list.contains(item)));
        }
        list
    }

    /// A misspelt `risk_flags` must not read as no risk.
    fn refuse_the_rest(&mut self) {
        let keys = format!("the keys are {}", text::listed(&self.known));
        for (typed, _) in self.entries.iter().take(LONGEST_LIST) {
            let hint = text::suggestion(typed, &self.known, &keys);
            self.issues.push(format!("unknown key \"{}\"; {hint}", self.redactor.excerpt(typed, 60)));
        }
    }

    fn verbatim(&mut self, typed: &str) -> Result<String, String> {
        Ok(typed.into())
    }

    fn prose(&mut self, typed: &str) -> Result<String, String> {
        let clean = self.redactor.clean(typed);
        self.redacted |= clean.contains(MARK);
        Ok(text::printable(&clean))
    }

    fn word<T: FromStr<Err = Error>>(&mut self, typed: &str) -> Result<T, String> {
        self.redactor.clean(typed).parse().map_err(|error: Error| error.to_string())
    }

    /// An id may look random and be none the less real. The guard looks it up.
    fn id<T: FromStr<Err = Error>>(&mut self, typed: &str) -> Result<T, String> {
        typed.parse().or_else(|_| self.word(typed))
    }

    fn fraction(&mut self, typed: &str) -> Result<f64, String> {
        let number = typed.parse().ok().filter(|number| (0.0..=1.0).contains(number));
        number.ok_or_else(|| format!("{} is not a number from 0 to 1", self.redactor.excerpt(typed, 20)))
    }

    fn switch(&mut self, typed: &str) -> Result<bool, String> {
        let words = [("true", true), ("false", false), ("yes", true), ("no", false)];
        text::pick("value", typed, &words).map_err(|_| "this must be true or false".into())
    }
}
