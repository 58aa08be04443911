//! The JSON Schema of the answer to one packet, which offers only what the packet lists.
//!
//! It is flat, closed and all required, with no `$schema`: the common ground of the providers' strict modes.

use std::fmt::Display;

use fairway_model::advisory::{BlockedLabel, EvidenceOutcome, Job};
use serde_json::{Map, Value, json};

use super::Packet;

struct Shapes {
    /// Whether to limit lengths and numbers too, which hosted providers refuse.
    bounded: bool,
}

fn one_of<T: Display>(words: impl IntoIterator<Item = T>) -> Value {
    let mut words: Vec<_> = words.into_iter().map(|word| word.to_string()).collect();
    let mut seen = std::collections::HashSet::new();
    words.retain(|word| seen.insert(word.clone()));
    if words.is_empty() { json!({"type": "string"}) } else { json!({"type": "string", "enum": words}) }
}

impl Shapes {
    fn with(&self, mut shape: Value, key: &str, bound: impl Into<Value>) -> Value {
        if self.bounded {
            shape[key] = bound.into();
        }
        shape
    }

    fn prose(&self, characters: usize) -> Value {
        self.with(json!({"type": "string"}), "maxLength", characters)
    }

    fn list(&self, items: Value, most: usize) -> Value {
        self.with(json!({"type": "array", "items": items}), "maxItems", most)
    }

    fn some_of<T: Display>(&self, words: &Option<Vec<T>>) -> Value {
        self.list(one_of(words.iter().flatten()), words.iter().flatten().count())
    }

    /// In the order in which a model should think: facts, reasons, the finding, and how sure it is.
    fn properties(&self, packet: &Packet) -> Vec<(&'static str, Value)> {
        let choices = &packet.choices;
        let role = || ("target_role", one_of(choices.roles.iter().flatten()));
        let finding = match packet.job {
            Job::NextAction => vec![("action", one_of(choices.allowed_actions.iter().flatten())), role()],
            Job::ClassifyState => vec![("state", one_of(choices.states.iter().flatten()))],
            Job::SummarizeEvidence => vec![("outcome", one_of(EvidenceOutcome::ALL)), ("summary", self.prose(400))],
            Job::StaleSessions => vec![("stale_sessions", self.some_of(&choices.quiet_sessions))],
            Job::DraftHandoff => vec![role(), ("draft", self.prose(800))],
            Job::RankReady => vec![("ranked_tasks", self.some_of(&choices.ready_tasks))],
            Job::LabelBlocked => vec![("label", one_of(BlockedLabel::ALL))],
            Job::RefreshMemory => vec![
                ("track_id", one_of(&choices.track_id)),
                ("current_objective", self.prose(200)),
                ("blockers", self.list(self.prose(160), 4)),
                ("next_actions", self.list(self.prose(160), 4)),
            ],
        };
        let cited = self.list(one_of(packet.facts.iter().map(|fact| &fact.cite)), packet.facts.len());
        let mut properties = vec![
            ("task_id", one_of([&packet.task.id])),
            ("cited_fairway_facts", self.with(cited, "minItems", 1)),
            ("rationale", self.with(self.prose(240), "minLength", 1)),
        ];
        properties.extend(finding);
        properties.extend([
            ("risk_flags", self.list(self.prose(40), 3)),
            ("requires_human", json!({"type": "boolean"})),
            // Grammars cannot hold a fraction within bounds, but they can choose from a list.
            ("confidence", self.with(json!({"type": "number"}), "enum", vec![0.1, 0.3, 0.5, 0.7, 0.9])),
        ]);
        properties
    }

    fn schema(&self, packet: &Packet) -> Value {
        let properties: Map<_, _> =
            self.properties(packet).into_iter().map(|(key, shape)| (key.into(), shape)).collect();
        let required: Vec<_> = properties.keys().collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }
}

impl Packet {
    pub fn schema(&self) -> Value {
        Shapes { bounded: false }.schema(self)
    }

    /// For servers that turn the schema into a grammar. The bounds keep a small model from rambling until it is cut off.
    pub fn bounded_schema(&self) -> Value {
        Shapes { bounded: true }.schema(self)
    }

    pub fn answer_keys(&self) -> Vec<&'static str> {
        Shapes { bounded: false }.properties(self).into_iter().map(|(key, _)| key).collect()
    }
}
