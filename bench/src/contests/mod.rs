//! The measurements that need a set-up of their own, most of them beside a peer.

mod adopt;
mod alertmanager;
mod forge;
mod idle;
mod import;
mod latency;
mod nchan;
mod packet;
mod receiver;
mod streams;
mod taskwarrior;
mod viewers;
mod wakes;
mod writers;

pub use adopt::adopt;
pub use forge::forge;
pub use idle::idle;
pub use import::import;
pub use latency::latency;
pub use packet::packet;
pub use streams::streams;
pub use taskwarrior::taskwarrior;
pub use wakes::wakes;
pub use writers::writers;

use crate::goals::Goal;
use crate::{Result, Selection};

pub type Contest = fn(&Selection) -> Result<Vec<Goal>>;

pub fn http() -> Result<reqwest::blocking::Client> {
    Ok(reqwest::blocking::Client::builder().no_proxy().build()?)
}
