//! A fact's place in the log.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Actor, Time};

/// A fact's place in the log. It alone decides order, and it is the id by which the fact is cited.
pub type Seq = i64;

/// Where and when a fact stands in the log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub seq: Seq,
    pub at: Time,
}

/// A fact's payload beside its id, time and actor: how lists of evidence, reviews and the like are shown.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Recorded{T}")]
pub struct Recorded<T> {
    pub id: Seq,
    pub created_at: Time,
    pub actor: Actor,
    #[serde(flatten)]
    pub fact: T,
}

impl<T> Recorded<T> {
    pub fn stamp(&self) -> Stamp {
        Stamp { seq: self.id, at: self.created_at }
    }
}

impl<T: Clone> Recorded<&T> {
    pub fn cloned(self) -> Recorded<T> {
        Recorded { id: self.id, created_at: self.created_at, actor: self.actor, fact: self.fact.clone() }
    }
}

impl<T> std::ops::Deref for Recorded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.fact
    }
}
