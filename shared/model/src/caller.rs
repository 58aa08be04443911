//! Who is recording.

use std::sync::Arc;

use crate::{Actor, Error, Origin, Party, Result, Role, SessionId};

/// Who is recording. Identity is declared, not proven.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub role: Option<Role>,
    pub session: Option<SessionId>,
    pub user: String,
    pub host: String,
    /// Makes a write safe to repeat: a second one with this id records nothing.
    pub request_id: Option<String>,
}

impl Caller {
    pub fn origin(&self) -> Arc<Origin> {
        Arc::new(Origin { actor: self.actor(), role: self.role.clone(), session: self.session.clone() })
    }

    pub fn actor(&self) -> Actor {
        match &self.session {
            Some(session) => Actor::session(session),
            None => Actor::account(&self.user, &self.host),
        }
    }

    /// The caller's session, else its role, else its OS user.
    pub fn party(&self) -> Party {
        (self.session.clone().map(Party::Session))
            .or_else(|| self.role.clone().map(Party::Role))
            .unwrap_or_else(|| Party::User(self.user.as_str().into()))
    }

    /// Whether it gives a role or a session. A coordinator acts for a person who is there.
    pub fn is_an_agent(&self) -> bool {
        self.names().next().is_some() && self.role != Some(Role::coordinator())
    }

    /// Its role and its session.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.role.iter().map(Role::as_str).chain(self.session.iter().map(SessionId::as_str))
    }

    /// The reviewer that was named, else the caller's role.
    pub fn reviewer(&self, named: Option<String>) -> Result<String> {
        let reviewer = named.or_else(|| self.role.as_ref().map(ToString::to_string));
        reviewer.ok_or_else(|| Error::usage("a review needs a reviewer").hint("pass --reviewer, or --as"))
    }
}
