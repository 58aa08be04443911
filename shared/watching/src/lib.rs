//! All that the watcher may record. Nothing here gives a verdict of its own, claims or changes a status.

mod activity;
mod advice;

mod exits;
mod flight;
mod landings;
mod metering;
mod monitors;
mod notices;
mod offers;
mod permitted;
mod pull;
mod pull_requests;
mod sightings;
mod starts;
mod usage;
mod wakes;

pub use fairway_append::{Transaction, Writer, write_followed};

pub use activity::{record_activity, record_end_of_turn};
pub use advice::record_advice;

pub use exits::{Exit, end_as_stale, exits, note_exits};
pub use flight::is_watched_elsewhere;
pub use landings::Landings;
pub use metering::{Growth, Hearsay, MeteredThread, Reading, is_due_mid_turn, record_tokens};
pub use monitors::{finish_monitor, known_monitor, monitor_run};
pub use notices::{record_interrupted, record_notice};
pub use offers::make_offer;
pub use permitted::{needed_variables, permitted_by, secret_variables};
pub use pull::left_for_pull;
pub use pull_requests::{
    PullReading, PullRequests, last_from_the_forge, proposed_branch, record_outages, record_unchanged,
};
pub use starts::{Recruit, Started, confirm_errand, record_exit, record_start};
pub use usage::record_usage;
pub use wakes::{record_attempt, record_wake};
