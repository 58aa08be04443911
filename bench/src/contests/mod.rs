//! The parts of the benchmark. Each makes what it needs, and declares its own goals.

mod adopt;
mod alertmanager;
mod distance;
mod forge;
mod git;
mod idle;
mod import;
mod large_repo;
mod latency;
mod nchan;
mod parked;
mod projects;
mod receiver;
mod rivals;
mod streams;
mod viewers;
mod wakes;
mod writers;

use crate::goals::Goal;
use crate::{Result, Selection, rows};

pub type Contest = fn(&Selection) -> Result<Vec<Goal>>;

/// By the names that `--parts` takes, in the order that they run.
pub const ALL: &[(&str, Contest)] = &[
    ("rivals", rivals::rivals),
    ("git", git::git),
    ("sizes", rows::sizes),
    ("shapes", rows::shapes),
    ("wakes", wakes::wakes),
    ("latency", latency::latency),
    ("streams", streams::streams),
    ("idle", idle::idle),
    ("projects", projects::projects),
    ("writers", writers::writers),
    ("distance", distance::distance),
    ("parked", parked::parked),
    ("adopt", adopt::adopt),
    ("import", import::import),
    ("forge", forge::forge),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|(name, _)| *name)
}

pub fn http() -> Result<reqwest::blocking::Client> {
    Ok(reqwest::blocking::Client::builder().no_proxy().build()?)
}
