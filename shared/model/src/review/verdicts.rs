//! Requests for review, and their answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::git::Content;
use crate::{Domain, Role};

vocabulary! {
    pub enum Verdict("verdict") {
        Approve = "approve" | "approved",
        Changes = "changes" | "changes_requested",
        Reject = "reject" | "rejected",
    }
}

impl Verdict {
    /// What its reviewer did, to follow their name in a sentence.
    pub fn as_deed(self) -> &'static str {
        match self {
            Self::Approve => "approved",
            Self::Changes => "asked for changes",
            Self::Reject => "rejected the work",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub domain: Domain,
    pub reviewer: String,
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub content: Option<Content>,
    /// The role that recorded it for the reviewer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relayed_by: Option<crate::Role>,
    /// The review on the forge that the watcher recorded it from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<crate::forge::ForgeReview>,
}

impl Review {
    /// To follow the verdict in a sentence.
    pub fn relay(&self) -> String {
        let from_forge = || self.source.map(|source| format!(" (on pull request #{})", source.pull_request));
        self.relayed_by.as_ref().map(|role| format!(" (relayed by {role})")).or_else(from_forge).unwrap_or_default()
    }

    pub fn approves(&self) -> bool {
        self.verdict == Verdict::Approve
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Routing {
    #[serde(deserialize_with = "crate::lists::exact")]
    pub asks: Vec<Ask>,
    /// Domains that were not required before.
    pub added: Vec<Domain>,
    pub content: Option<Content>,
    pub branch: Option<String>,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ask {
    pub domain: Domain,
    /// The reviewer that the domain is handed to.
    pub reviewer: Option<Role>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DroppedDomains {
    pub domains: Vec<Domain>,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dismissal {
    pub domain: Domain,
    pub reviewer: String,
}
