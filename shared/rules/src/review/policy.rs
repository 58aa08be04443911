//! Which reviews a task needs, after its profile has had its say.

use std::collections::BTreeSet;

use fairway_model::config::{Config, Enforcement, ReviewProfile};
use fairway_model::{Domain, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

const BY_DEFAULT: &str = "required of a task that changes files";
const THOUGH_EMPTY: &str = "required to confirm that the task needs no change";

vocabulary! {
    pub enum PolicyStatus("policy status") {
        Required = "required",
        Inherited = "inherited",
        Waived = "waived",
        Deferred = "deferred",
        /// Asked once, and no longer needed.
        Dropped = "dropped",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Requirement {
    pub domain: Domain,
    pub status: PolicyStatus,
    pub reason: String,
}

impl Requirement {
    fn is_default(&self) -> bool {
        [BY_DEFAULT, THOUGH_EMPTY].contains(&self.reason.as_str())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Policy {
    pub profile: Option<String>,
    pub mode: Enforcement,
    pub requirements: Vec<Requirement>,
}

impl Policy {
    pub fn blocks(&self) -> bool {
        self.mode == Enforcement::Blocking
    }

    pub fn required_domains(&self) -> impl Iterator<Item = &Domain> {
        self.requirements.iter().filter(|need| need.status == PolicyStatus::Required).map(|need| &need.domain)
    }

    pub fn blocking_domains(&self) -> Vec<Domain> {
        self.required_domains().filter(|_| self.blocks()).cloned().collect()
    }

    pub fn inherits(&self) -> bool {
        self.requirements.iter().any(|need| need.status == PolicyStatus::Inherited)
    }

    pub fn is_default(&self, domain: &Domain) -> bool {
        self.requirements.iter().any(|need| need.domain == *domain && need.is_default())
    }

    pub fn covers(&self, domain: &Domain) -> bool {
        self.requirements.iter().any(|need| need.domain == *domain)
    }
}

fn hits<'a>(wanted: &[String], values: impl IntoIterator<Item = &'a str>) -> bool {
    values.into_iter().any(|value| wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(value)))
}

fn matches(profile: &ReviewProfile, task: &Task) -> bool {
    let accepts = |wanted: &[String], value: Option<&str>| wanted.is_empty() || hits(wanted, value);
    accepts(&profile.match_kinds, Some(&task.kind))
        && accepts(&profile.match_risk_levels, task.risk_level.as_deref())
        && accepts(&profile.match_authoring_domains, Some(task.authoring_role().as_str()))
        && accepts(&profile.match_owning_domains, task.owning_domain.as_deref())
        && (profile.match_tags.is_empty() || hits(&profile.match_tags, task.tags.iter().map(String::as_str)))
        && (profile.match_paths.is_empty() || task.touches(&profile.match_paths))
}

fn may_inherit(profile: &ReviewProfile, task: &Task, domain: &Domain) -> bool {
    profile.inherit_from_parent
        && (profile.inherit_review_domains.is_empty() || profile.inherit_review_domains.contains(domain))
        && !hits(&profile.no_inheritance_kinds, [task.kind.as_str()])
        && !hits(&profile.no_inheritance_risk_levels, task.risk_level.as_deref())
        && !hits(&profile.no_inheritance_tags, task.tags.iter().map(String::as_str))
        && !task.touches(&profile.no_inheritance_paths)
}

/// The config with the gates that are committed on the trunk, if a branch may have loosened those in force.
pub fn trunk_config(view: View<'_>, task: &Task) -> Option<Config> {
    view.config.with_gate_sections(task.sighting()?.fact.trunk_rules.as_ref()?)
}

pub fn policy_of(view: View<'_>, task: &Task) -> Policy {
    let mut policy = policy_by_config(view, task);
    let trunks = trunk_config(view, task).map(|trunks| policy_by_config(view.under(&trunks), task));
    for domain in trunks.iter().flat_map(Policy::blocking_domains) {
        if !policy.blocking_domains().contains(&domain) {
            policy.requirements.retain(|need| need.domain != domain);
            let reason = "required by the config on the trunk".into();
            policy.requirements.push(Requirement { domain, status: PolicyStatus::Required, reason });
            policy.mode = Enforcement::Blocking;
        }
    }
    policy
}

/// Whether the task needs no review but the config's default.
pub(crate) fn has_only_defaults(view: View<'_>, task: &Task) -> bool {
    policy_of(view, task).requirements.iter().all(Requirement::is_default)
}

/// Work that was stashed, or committed in the wrong place, looks like none. So an agent's word for that is not enough.
/// A job that it does with no branch, such as answering a question, is not expected to change anything.
fn emptiness_needs_review(view: View<'_>, task: &Task) -> bool {
    let is_doubted = || task.is_an_agents() && !task.is_taken_up_on_the_trunk() && !view.is_finished(task);
    task.shows_no_changes() && (task.routed_content().is_some() || is_doubted())
}

fn policy_by_config(view: View<'_>, task: &Task) -> Policy {
    let profile = view.config.review_profiles.iter().find(|profile| matches(profile, task));
    let by_profile = profile.map_or(&[][..], |profile| &profile.required_review_domains);
    let mut domains: BTreeSet<_> =
        task.review_domains.iter().chain(&task.added_review_domains).chain(by_profile).collect();
    let by_default = domains.is_empty() && (!task.changed_paths().is_empty() || emptiness_needs_review(view, task));
    domains.extend(view.config.gates.default_review_domains.iter().filter(|_| by_default));
    let parent = task.parent_id.as_ref().and_then(|id| view.find_task(id));
    let requirement = |domain: &Domain| {
        let approving_parent = parent.filter(|parent| {
            parent.rounds.get(domain).is_some_and(|round| round.approval().is_some() && !round.criteria_changed)
        });
        let (status, reason) = match (profile, approving_parent) {
            (Some(profile), _) if profile.waive_review_domains.contains(domain) => {
                (PolicyStatus::Waived, format!("waived by profile {}", profile.name))
            }
            (Some(profile), _) if profile.defer_review_domains.contains(domain) => {
                (PolicyStatus::Deferred, format!("deferred by profile {}", profile.name))
            }
            (Some(profile), Some(parent)) if may_inherit(profile, task, domain) => {
                (PolicyStatus::Inherited, format!("inherited from the approval of {}", parent.id()))
            }
            _ if task.review_domains.contains(domain) => (PolicyStatus::Required, "required by the task".into()),
            (Some(profile), _) if by_profile.contains(domain) => {
                (PolicyStatus::Required, format!("required by profile {}", profile.name))
            }
            _ if by_default && task.shows_no_changes() => (PolicyStatus::Required, THOUGH_EMPTY.into()),
            _ if by_default => (PolicyStatus::Required, BY_DEFAULT.into()),
            _ => (PolicyStatus::Required, "added by routing".into()),
        };
        Requirement { domain: domain.clone(), status, reason }
    };
    Policy {
        profile: profile.map(|profile| profile.name.clone()),
        mode: profile.map(|profile| profile.mode).unwrap_or_default(),
        requirements: domains.into_iter().map(requirement).collect(),
    }
}
