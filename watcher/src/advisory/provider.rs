//! One question to one model, and what came back.

use std::time::Duration;

use askama::Template;
use fairway_model::advisory::{BlockedLabel, Job};
use fairway_model::config::Adapter;
use fairway_model::text;
use fairway_model::usage::{Confidence, Usage, UsageSource};
use fairway_rules::advisory::{Packet, inert_json};
use serde_json::Value;

pub struct Question<'a> {
    pub adapter: &'a Adapter,
    pub packet: &'a Packet,
    /// Why the last answer was rejected, when this is the retry.
    pub reasons: &'a [String],
}

#[derive(Template)]
#[template(path = "question.txt", escape = "none")]
struct Prompt<'a> {
    job: Job,
    labels: &'a str,
    packet: &'a str,
    keys: &'a str,
    reasons: Option<&'a str>,
}

impl Question<'_> {
    pub fn timeout(&self) -> Duration {
        self.adapter.timeout.duration()
    }

    pub fn prompt(&self) -> String {
        let reasons = self.reasons.iter().take(8).map(|reason| text::excerpt(reason, 240));
        let reasons = inert_json(&reasons.collect::<Vec<_>>());
        let prompt = Prompt {
            job: self.packet.job,
            labels: &text::listed(BlockedLabel::ALL),
            packet: &inert_json(self.packet),
            keys: &text::listed(self.packet.answer_keys()),
            reasons: Some(reasons.as_str()).filter(|_| !self.reasons.is_empty()),
        };
        prompt.render().expect("every value is text")
    }
}

pub enum Said {
    Text(String),
    /// It ran out of tokens.
    CutShort,
    Refusal,
}

impl Said {
    pub fn text(text: &Value) -> Self {
        Self::Text(text.as_str().unwrap_or_default().into())
    }
}

pub struct Reply {
    pub said: Said,
    pub usage: Usage,
}

/// `input` includes `cached`. What a provider does not report stays unknown.
pub fn tokens(input: Option<u64>, cached: Option<u64>, output: Option<u64>) -> Usage {
    let reported = input.is_some() || output.is_some();
    Usage {
        input_tokens: input,
        cached_input_tokens: cached.filter(|cached| Some(*cached) <= input),
        output_tokens: output,
        source: if reported { UsageSource::ProviderReported } else { UsageSource::Unknown },
        confidence: if reported { Confidence::Exact } else { Confidence::Unknown },
        ..Usage::default()
    }
}
