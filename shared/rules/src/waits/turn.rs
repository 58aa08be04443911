//! Whose turn it is.

use std::fmt;

use fairway_model::waits::MonitorKind;
use fairway_model::{MonitorId, Party, Role, SessionId, schema_as_text};

/// It prints as a bare name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    Of(Party),
    /// Nobody's, until the run finishes.
    Monitor(MonitorKind, MonitorId),
    /// Nobody's, until CI finishes.
    Forge,
}

impl Turn {
    pub fn is(&self, party: &Party) -> bool {
        matches!(self, Self::Of(own) if own == party)
    }

    pub fn is_role(&self, role: &Role) -> bool {
        matches!(self, Self::Of(Party::Role(own)) if own == role)
    }
}

impl From<Party> for Turn {
    fn from(party: Party) -> Self {
        Self::Of(party)
    }
}

impl From<Role> for Turn {
    fn from(role: Role) -> Self {
        Self::Of(Party::Role(role))
    }
}

impl From<SessionId> for Turn {
    fn from(session: SessionId) -> Self {
        Self::Of(Party::Session(session))
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Of(party) => f.pad(party.name()),
            Self::Forge => f.pad("CI"),
            Self::Monitor(kind, id) => write!(f, "{kind} monitor {id}"),
        }
    }
}

impl serde::Serialize for Turn {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

schema_as_text!(Turn);
