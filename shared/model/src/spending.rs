//! Tokens as they are counted from an agent's own records, and as they add up against a budget.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Seq, Span, TaskId, Time};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Tokens by how they are priced.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tokens {
    /// Neither read from a cache nor written to one.
    pub input: u64,
    pub cache_read: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour.
    #[serde(skip_serializing_if = "is_default")]
    pub cache_write_1h: u64,
    pub output: u64,
    /// The part of `output` that is reasoning.
    #[serde(skip_serializing_if = "is_default")]
    pub reasoning: u64,
}

impl Tokens {
    fn with(self, other: Self, join: fn(u64, u64) -> u64) -> Self {
        let (cache_write, output) = (join(self.cache_write, other.cache_write), join(self.output, other.output));
        Self {
            input: join(self.input, other.input),
            cache_read: join(self.cache_read, other.cache_read),
            cache_write,
            cache_write_1h: join(self.cache_write_1h, other.cache_write_1h).min(cache_write),
            output,
            reasoning: join(self.reasoning, other.reasoning).min(output),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        self.with(other, u64::saturating_add)
    }

    /// Of each kind, what this has more than `other`.
    pub fn beyond(self, other: Self) -> Self {
        self.with(other, u64::saturating_sub)
    }

    /// Of each kind, no more than `other` has.
    pub fn within(self, other: Self) -> Self {
        self.with(other, u64::min)
    }

    pub fn all_input(self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub fn total(self) -> u64 {
        self.all_input().saturating_add(self.output)
    }
}

impl std::iter::Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Self::plus)
    }
}

/// What one answer of a model used.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelCall {
    /// By the clock of the agent's host.
    pub at: Time,
    pub model: Option<String>,
    pub tokens: Tokens,
}

/// How far a thread's records have been counted. It is recorded with the counts, so that the two never disagree.
///
/// Each says all that there is to know, so only a thread's newest is read. Its times are by the agent's host.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Meter {
    /// Calls before this were made without Fairway.
    pub since: Time,
    pub read_at: Time,
    /// Only where the agent's sandbox keeps its hooks from noting that in a private file.
    #[serde(skip_serializing_if = "is_default")]
    pub transcript: Option<std::path::PathBuf>,
    /// By the name of each file. A subagent has a file of its own.
    pub places: BTreeMap<String, Place>,
    #[serde(skip_serializing_if = "is_default")]
    pub totals: RunningTotals,
    #[serde(skip_serializing_if = "is_default")]
    pub charge: Option<Charge>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Place {
    /// Where the first line that is not counted begins.
    pub offset: u64,
    /// A line from before this is a copy, or is counted already.
    pub at: Time,
    /// A digest of the last answer's id, and what it has counted for. An agent writes one answer several times.
    #[serde(skip_serializing_if = "is_default")]
    pub last: Option<(String, Tokens)>,
}

/// Claude Code writes no line for some calls, such as a compaction. They show only in the totals that it writes on exit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunningTotals {
    /// The last that it wrote, by model.
    pub stated: BTreeMap<String, Tokens>,
    /// What lines have shown since, by model.
    pub counted: BTreeMap<String, Tokens>,
    /// The next totals hold calls that are not this thread's to count.
    pub inherited: bool,
}

/// The task that a thread's tokens go to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Charge {
    pub task_id: TaskId,
    /// The agent's part is over, so only the rest of this turn goes to the task.
    pub is_over: bool,
}

/// Usage that has one price.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spend {
    pub provider: String,
    pub model: Option<String>,
    /// With none, only the total is known.
    pub tokens: Option<Tokens>,
    pub total: u64,
}

/// What counts against one budget.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spending {
    /// The fact from which it counts.
    pub since: Seq,
    pub spent: Vec<Spend>,
}

impl Spending {
    pub fn add(&mut self, spend: Spend) {
        let is_alike = |other: &&mut Spend| {
            (&other.provider, &other.model, other.tokens.is_some())
                == (&spend.provider, &spend.model, spend.tokens.is_some())
        };
        match self.spent.iter_mut().find(is_alike) {
            Some(sum) => {
                sum.tokens = sum.tokens.zip(spend.tokens).map(|(sum, more)| sum.plus(more));
                sum.total = sum.total.saturating_add(spend.total);
            }
            None => self.spent.push(spend),
        }
    }

    pub fn tokens(&self) -> u64 {
        self.spent.iter().map(|spend| spend.total).fold(0, u64::saturating_add)
    }
}

/// All usage of one day so far. It lets a budget be checked without reading the day's tasks.
///
/// Each says all that there is to know, so only the newest is read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DaySpending {
    pub start: Time,
    #[serde(flatten)]
    pub spending: Spending,
}

impl DaySpending {
    const LENGTH: Span = Span::hours(24);

    /// A day that starts in the hour of `time`, with nothing spent from the fact `since` on.
    ///
    /// It starts with the work, because any fixed hour is in the middle of someone's night, which would get two budgets.
    pub fn begin(time: Time, since: Seq) -> Self {
        let start = Time::from_millis(time.millis() - time.millis() % Span::hours(1).millis());
        Self { start, spending: Spending { since, spent: Vec::new() } }
    }

    pub fn end(&self) -> Time {
        self.start + Self::LENGTH
    }
}
