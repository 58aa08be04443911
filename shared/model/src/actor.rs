//! Who recorded a fact.

use std::fmt;
use std::sync::Arc;

use lean_string::LeanStr;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, SessionId};

/// A session's id, or else `user@host`. In an adopted fact, whatever name its row had.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Actor(LeanStr);

impl Actor {
    pub fn session(id: &SessionId) -> Self {
        Self(id.as_str().into())
    }

    pub fn account(user: &str, host: &str) -> Self {
        Self(format!("{user}@{host}").into())
    }

    pub fn named(name: &str) -> Self {
        Self(name.into())
    }

    /// Without its host.
    pub fn user(&self) -> &str {
        self.0.rsplit_once('@').map_or(self.0.as_str(), |(user, _)| user)
    }
}

impl std::ops::Deref for Actor {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Actor {
    fn as_ref(&self) -> &str {
        self
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

schema_as_text!(Actor);

/// Who recorded a fact, and as what. Many facts have the same, so they can share one.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Origin {
    /// The session id, or else `user@host`.
    pub actor: Actor,
    pub role: Option<Role>,
    pub session: Option<SessionId>,
}

impl Origin {
    /// With no role or session.
    pub fn bare(actor: Actor) -> Arc<Self> {
        Arc::new(Self { actor, role: None, session: None })
    }
}
