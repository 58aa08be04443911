//! All that a reviewer needs of one task, in a fixed number of bytes.

mod brief;
mod checks;
mod fitting;
mod packet;
mod text;

pub use brief::{Brief, brief_for};
pub use fitting::DEFAULT_BUDGET;
pub use packet::{ReviewPacket, SeenInGit, review_packet};
