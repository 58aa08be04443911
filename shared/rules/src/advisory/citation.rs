//! The form of a citation: `kind:id`, then any number of `key=value`.

use std::fmt;
use std::str::FromStr;

use fairway_model::{Error, Result, Seq, Subject, TaskId, text, vocabulary};

vocabulary! {
    pub enum FactKind("kind of fact") {
        Evidence = "evidence",
        Review = "review",
        Checkpoint = "checkpoint",
        Handoff = "handoff",
        Notification = "notification",
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    /// A task, a session or a track.
    Subject(Subject),
    Fact(FactKind, Seq),
    /// `evidence:T-1`: the task's newest fact of that kind.
    Newest(FactKind, TaskId),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Citation {
    pub target: Target,
    pub values: Vec<(String, String)>,
}

impl FromStr for Citation {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let malformed =
            || Error::usage("it is not a citation").hint("write it like task:T-1 status=review, or evidence:42");
        let (kind, rest) = typed.split_once(':').ok_or_else(malformed)?;
        let mut words = rest.split_whitespace();
        let (kind, id) = (kind.trim().to_lowercase(), words.next().ok_or_else(malformed)?);
        let target = match (kind.as_str(), kind.parse(), id.parse()) {
            ("task" | "session" | "track", ..) => {
                Target::Subject(format!("{kind}:{id}").parse().map_err(|_| malformed())?)
            }
            (_, Ok(kind), Ok(seq)) => Target::Fact(kind, seq),
            (_, Ok(kind), Err(_)) => Target::Newest(kind, id.parse().map_err(|_| malformed())?),
            (_, Err(_), _) => {
                let kinds = format!("cite a task, session, track, {}", text::listed(FactKind::ALL));
                return Err(Error::usage("it is no kind of fact").hint(kinds));
            }
        };
        let pair = |word: &str| word.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned()));
        Ok(Self { target, values: words.map(pair).collect::<Option<_>>().ok_or_else(malformed)? })
    }
}

impl fmt::Display for Citation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            Target::Subject(subject) => write!(f, "{subject}"),
            Target::Fact(kind, seq) => write!(f, "{kind}:{seq}"),
            Target::Newest(kind, task) => write!(f, "{kind}:{task}"),
        }?;
        self.values.iter().try_for_each(|(key, value)| write!(f, " {key}={value}"))
    }
}

/// Whether two spellings say the same, as `Approve` and `approved` do.
pub(super) fn same_word(a: &str, b: &str) -> bool {
    let plain = |word: &str| match word.to_lowercase().replace(['-', ' '], "_").as_str() {
        "approved" => "approve".into(),
        "rejected" => "reject".into(),
        "changes_requested" => "changes".into(),
        "passed" => "pass".into(),
        "failed" => "fail".into(),
        "risk" => "risk_level".into(),
        other => other.to_owned(),
    };
    plain(a) == plain(b)
}
