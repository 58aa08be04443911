//! Which reviews a task needs, and who can be asked for them.

mod asks;
mod hearing;
mod lapses;
mod policy;
mod reviewers;
mod routes;

pub use asks::{RouteRequest, asks_for, nobody_can_be_asked, unroutable_among};
pub use hearing::{Hearing, hearing_of, is_unattended};
pub use lapses::lapse_of;
pub(crate) use policy::has_only_defaults;
pub use policy::{Policy, PolicyStatus, Requirement, policy_of, trunk_config};
pub use reviewers::{domain_named, domain_of_reviewer, refuse_self_review};
pub use routes::{Preflight, Route, Unroutable, preflight, route_for, route_of_domain};
