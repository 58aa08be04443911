//! What agents and people ask for. Each command looks at the host, has a rule decide, and appends. None prints.

pub mod adopt;
pub mod budget;
pub mod doctor;
pub mod follow_ups;
pub mod listening;
pub mod live;
pub mod memory;
pub mod mute;
pub mod projects;
pub mod review;
pub mod sessions;
pub mod shares;
pub mod tasks;
pub mod waits;
