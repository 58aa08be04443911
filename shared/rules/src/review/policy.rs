//! Which reviews a task needs, after its profile has had its say.

use std::collections::BTreeSet;

use fairway_model::config::{Enforcement, ReviewProfile};
use fairway_model::{Domain, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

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

    pub fn covers(&self, domain: &Domain) -> bool {
        self.requirements.iter().any(|need| need.domain == *domain)
    }
}

fn hits<'a>(wanted: &[String], values: impl IntoIterator<Item = &'a str>) -> bool {
    values.into_iter().any(|value| wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(value)))
}

fn touches(task: &Task, folders: &[String]) -> bool {
    let tidy = |path: &'_ str| path.trim_start_matches("./").trim_end_matches("/**").trim_end_matches('/').to_owned();
    !folders.is_empty()
        && task
            .source_paths
            .iter()
            .chain(&task.target_paths)
            .chain(task.changed_paths())
            .any(|path| folders.iter().any(|folder| std::path::Path::new(&tidy(path)).starts_with(tidy(folder))))
}

fn matches(profile: &ReviewProfile, task: &Task) -> bool {
    let accepts = |wanted: &[String], value: Option<&str>| wanted.is_empty() || hits(wanted, value);
    accepts(&profile.match_kinds, Some(&task.kind))
        && accepts(&profile.match_risk_levels, task.risk_level.as_deref())
        && accepts(&profile.match_authoring_domains, Some(task.role.as_str()))
        && accepts(&profile.match_owning_domains, task.owning_domain.as_deref())
        && (profile.match_tags.is_empty() || hits(&profile.match_tags, task.tags.iter().map(String::as_str)))
        && (profile.match_paths.is_empty() || touches(task, &profile.match_paths))
}

fn may_inherit(profile: &ReviewProfile, task: &Task, domain: &Domain) -> bool {
    profile.inherit_from_parent
        && (profile.inherit_review_domains.is_empty() || profile.inherit_review_domains.contains(domain))
        && !hits(&profile.no_inheritance_kinds, [task.kind.as_str()])
        && !hits(&profile.no_inheritance_risk_levels, task.risk_level.as_deref())
        && !hits(&profile.no_inheritance_tags, task.tags.iter().map(String::as_str))
        && !touches(task, &profile.no_inheritance_paths)
}

pub fn policy_of(view: View<'_>, task: &Task) -> Policy {
    let profile = view.config.review_profiles.iter().find(|profile| matches(profile, task));
    let by_profile = profile.map_or(&[][..], |profile| &profile.required_review_domains);
    let domains: BTreeSet<_> = task.review_domains.iter().chain(&task.added_review_domains).chain(by_profile).collect();
    let parent = task.parent_id.as_ref().and_then(|id| view.world.tasks.get(id));
    let requirement = |domain: &Domain| {
        let approving_parent =
            parent.filter(|parent| parent.rounds.get(domain).is_some_and(|round| round.approval().is_some()));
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
