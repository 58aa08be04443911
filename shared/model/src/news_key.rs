//! What tells one piece of news from every other.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result, Seq, WaitId, text};

/// Declares each occasion once, with its spelling, in which `{}` stands for a number.
macro_rules! occasions {
    ($($(#[$doc:meta])* $name:ident $({ $($field:ident: $kind:ty),+ })? = $spelling:literal,)+) => {
        /// What happened to a wait. `fact` is the fact that tells this time from any other.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Occasion {
            $($(#[$doc])* $name $({ $($field: $kind),+ })?,)+
        }

        impl fmt::Display for Occasion {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$name $({ $($field),+ })? => write!(f, $spelling $($(, $field)+)?),)+
                }
            }
        }

        impl Occasion {
            fn read(stored: &str) -> Option<Self> {
                let is_number = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
                let shape = || stored.split(' ').map(|word| if is_number(&word) { "{}" } else { word });
                let mut numbers = stored.split(' ').filter(is_number);
                $(if shape().eq($spelling.split(' ')) {
                    return Some(Self::$name $({ $($field: numbers.next()?.parse().ok()?),+ })?);
                })+
                None
            }
        }
    };
}

// A spelling is stored with each wake. One that changed would wake everyone again for old news.
occasions! {
    Requested { round: u32 } = "round {} request",
    Nudged { round: u32, fact: Seq } = "round {} nudge {}",
    ReviewStuck { round: u32, fact: Seq } = "round {} stuck {}",
    ReviewStale { round: u32, fact: Seq } = "round {} stale {}",
    ReviewFailed { round: u32, fact: Seq } = "round {} failed {}",
    ChangesRequested { round: u32, fact: Seq } = "round {} changes {}",
    ReviewResolved { round: u32 } = "round {} resolved",
    ReviewCancelled { round: u32 } = "round {} cancelled",
    /// An approval, or a monitor's result.
    Recorded { fact: Seq } = "{}",
    ReviewReady { approval: Seq, status: Seq } = "{} review-ready {}",
    /// Approved work no longer merges into the trunk.
    Conflicts { fact: Seq } = "conflicts {}",
    /// The approved work that had to merge first is out of the way.
    TurnToMerge { fact: Seq } = "turn {}",
    Ready = "ready",
    CameTrue { fact: Seq } = "ready {}",
    Failed = "failed",
    Stale { fact: Seq } = "stale {}",
    /// A condition can no longer come true.
    Impossible = "over",
    /// Its task finished before a condition came true.
    Overtaken { fact: Seq } = "over {}",
    Expired = "expired",
    Closed = "closed",
    Question = "question",
    AtPrompt { fact: Seq } = "prompt {}",
    TurnsFailing { fact: Seq } = "failing {}",
    /// `limit` stands for the limit that was reached.
    OverBudget { fact: Seq, limit: u32 } = "spent {} {}",
    Blocked { fact: Seq } = "blocked {}",
    AwaitingInput { fact: Seq } = "input {}",
    Phase { fact: Seq } = "phase {}",
    Missed { fact: Seq } = "missed {}",
    Finished { fact: Seq } = "finished {}",
}

/// The same for as long as the news is the same. A party that has been told a key is not told it again.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NewsKey {
    pub wait: WaitId,
    pub occasion: Occasion,
}

impl WaitId {
    pub fn key(&self, occasion: Occasion) -> NewsKey {
        NewsKey { wait: self.clone(), occasion }
    }
}

impl fmt::Display for NewsKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.wait, self.occasion)
    }
}

impl FromStr for NewsKey {
    type Err = Error;

    fn from_str(stored: &str) -> Result<Self> {
        let (wait, occasion) = stored.split_once(' ').unwrap_or_default();
        let unknown = || Error::refused(format!("\"{}\" is not a key of any news", text::excerpt(stored, 140)));
        Ok(Self { occasion: Occasion::read(occasion).ok_or_else(unknown)?, wait: wait.parse()? })
    }
}

serde_as_text!(NewsKey);
schema_as_text!(NewsKey);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_format_2_is_read_and_written_as_it_was() {
        let stored = "T-1/ops round 2 request, T-1/a:b round 1 stale 0, T-1/ops round 1 failed 7, \
            T-1/ops round 1 changes 7, T-1/ops round 1 resolved, T-1/ops round 1 cancelled, approved:T-1 7, \
            approved:T-1 7 review-ready 5, completion:7 ready, completion:7 failed, completion:7 stale 7, \
            wait:7 ready 0, wait:7 over, wait:7 over 9, wait:7 expired, wait:7 closed, wait:7 question, \
            live:T-1 phase 7, live:T-1 missed 7, monitor:ci:1 7, session:a@b:c stale 7, memory:a:b stale 7, \
            task:7 finished 7, task:T-1 ready";
        for key in stored.split(", ") {
            assert_eq!(key.parse::<NewsKey>().unwrap().to_string(), key);
        }
    }
}
