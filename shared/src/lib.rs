//! Fairway's facts, config and store, with every rule and projection.
//!
//! A fact flows one way. A command (a method of [`Writer`]) checks its rule and appends facts. The store folds facts
//! into a [`World`]. A projection (a method of [`View`]) is a pure function of that world, the config and the time.

#[macro_use]
pub mod text;

pub mod adopt;
pub mod advisory;
pub mod config;
pub mod coordinator;
pub mod doctor;
mod error;
pub mod facts;
pub mod failures;
pub mod git;
pub mod limits;
pub mod live;
pub mod memory;
mod names;
pub mod outputs;
pub mod project;
pub mod reports;
pub mod review;
pub mod sessions;
pub mod store;
mod summary;
pub mod tasks;
pub mod time;
pub mod usage;
pub mod waits;
pub mod wakes;
mod world;

pub use error::{Error, ErrorKind, Result};
pub use facts::{Caller, Event, Fact, Party, Recorded, Seq, Stamp, Subject};
pub use names::{Domain, MonitorId, Role, SessionId, Status, TaskId, TrackId};
pub use project::Project;
pub use store::{Reader, Scope, Writer};
pub use time::{Span, Time, When};
pub use world::{Snapshot, View, World};
