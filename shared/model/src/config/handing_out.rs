//! Whom a ready task is handed to.

use super::{Config, TargetType};
use crate::tasks::{Definition, TaskRecord};
use crate::{Domain, Role, Status};

impl Config {
    /// Whether `role` writes code, as the config says, or else because it neither coordinates nor is named as a reviewer.
    pub fn is_author(&self, role: &Role) -> bool {
        if let Some(declared) = self.role(role.as_str()).and_then(|entry| entry.author) {
            return declared;
        }
        let is = |name: &str| name.eq_ignore_ascii_case(role.as_str());
        // A generic target wakes nobody, so it is there only for reviews to be asked of.
        let asked = self.provider_targets.iter().filter(|target| target.kind == TargetType::Generic);
        let domains = (self.gates.default_review_domains.iter())
            .chain(self.review_profiles.iter().flat_map(|profile| &profile.required_review_domains))
            .chain(asked.map(|target| &target.domain));
        let reviewers = self.review_domain_aliases.values().chain(self.review_routes.iter().map(|it| &it.reviewer));
        !domains.map(Domain::as_str).chain(reviewers.map(Role::as_str)).chain(["coordinator", "reviewer"]).any(is)
    }

    /// Whether work leaves this clone to reach the trunk.
    pub fn authors_push(&self) -> bool {
        self.fairway.push_to_trunk || self.forge.is_some()
    }

    /// Whether `task` is work for `role`. A task with no role is for every author that does not have to review it.
    pub fn hands_to(&self, task: &Definition, role: &Role) -> bool {
        let reviews_it =
            || task.review_domains.iter().any(|domain| domain.as_str().eq_ignore_ascii_case(role.as_str()));
        task.role == *role || task.role.is_anyone() && self.is_author(role) && !reviews_it()
    }

    /// Whether a list of `role`'s tasks has this one: it is the role's own, held by it, or waiting to be handed to it.
    pub fn lists_under(&self, task: &TaskRecord, role: &Role) -> bool {
        task.role == *role || task.owner == *role || task.status.is(Status::TODO) && self.hands_to(task, role)
    }
}
