//! What Fairway vouches for beside a piece of advice.

use fairway_model::advisory::Finding;
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::lookup::{cite, reviewing_domains};

/// What Fairway vouches for beside a piece of advice, and what it does not.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Assurance {
    /// The task's status, evidence and reviews now, from the log, whatever the advice says or cites.
    pub on_record: String,
    /// The keys that hold the adviser's own words. Nothing in them is a checked fact.
    pub unchecked: Vec<&'static str>,
}

pub(super) fn assurance_of(view: View<'_>, task: &Task, finding: Option<&Finding>) -> Assurance {
    let domains: Vec<_> = reviewing_domains(view, task).iter().map(|domain| format!("review.{domain}")).collect();
    let keys = ["status", "evidence", "merge_ready", "review"].into_iter().chain(domains.iter().map(String::as_str));
    let mut unchecked: Vec<_> = finding.iter().flat_map(|finding| finding.prose()).map(|(key, _)| key).collect();
    unchecked.dedup();
    unchecked.extend(["rationale", "risk_flags"]);
    Assurance { on_record: cite(view, task, &keys.collect::<Vec<_>>()), unchecked }
}
