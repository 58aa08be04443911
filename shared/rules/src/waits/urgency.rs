//! A wait's place in a list.

use std::fmt;
use std::str::FromStr;

use fairway_model::{Error, Result, Time, WaitId, text};

use super::{Wait, WaitKind, WaitState};

/// Most urgent first, then oldest first. As text it is a cursor, which holds its place whatever rows before it come and go.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Urgency(bool, WaitState, WaitKind, Time, WaitId);

impl Wait {
    pub fn urgency(&self) -> Urgency {
        // Whoever has a share link gets the cursor, and must not learn a session's id.
        let id = match &self.wait_id {
            WaitId::Session(id) => WaitId::Session(text::digest(id.as_str())[..12].parse().expect("it is a name")),
            id => id.clone(),
        };
        Urgency(self.settled, self.state, self.kind, self.since, id)
    }

    /// Whether it belongs on a page that starts after `cursor`.
    pub fn follows(&self, cursor: Option<&Urgency>) -> bool {
        cursor.is_none_or(|cursor| self.urgency() > *cursor)
    }
}

impl fmt::Display for Urgency {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(settled, state, kind, since, id) = self;
        write!(out, "{}.{state}.{kind}.{}.{id}", u8::from(*settled), since.millis())
    }
}

impl FromStr for Urgency {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let read = || {
            let [settled, state, kind, since, id] = typed.splitn(5, '.').collect::<Vec<_>>()[..] else { return None };
            let since = Time::from_millis(since.parse().ok()?);
            Some(Self(settled == "1", state.parse().ok()?, kind.parse().ok()?, since, id.parse().ok()?))
        };
        read().ok_or_else(|| {
            Error::usage("it is not a place in a list of waits").hint("use the one that the last page gave")
        })
    }
}
