//! Finds a project, reads as much of its log as a question needs, and follows it. Nothing here writes.

mod around;
mod folding;
mod follow;
mod holds;
mod index;
mod involving;
mod leases;
mod load;
mod lookups;
mod project;
mod projects;
mod reader;
mod readers;
mod rest;
mod scope;
mod search;
mod session_histories;
mod shares;
mod spending;

pub use fairway_database::{Hints, Location};

pub use follow::{Follower, Position};
pub use index::Derived;

pub use leases::{Equipment, Heartbeat, Lease, Leased, WATCHER_TERM, WakeClaims};
pub use lookups::TaskFilter;
pub use project::{CONFIG_PATH, Mount, Project, Site, current_folder, in_main_checkout, keeping};
pub use projects::{Entry, ListFollower, ProjectList, ProjectName};
pub use reader::Reader;
pub use rest::Rest;
pub use scope::{Involving, Scope};
pub use shares::Share;
