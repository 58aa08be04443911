//! Connections to SQLite and Postgres, on which one SQL text runs alike.
//!
//! Calls block. Rules stay plain functions that way, and the servers give the store a thread of its own.

mod connection;
mod explain;
mod files;
mod format;
mod hint;
mod location;
mod migrations;

pub use connection::{
    Access, Ahead, BATCH, ByKey, Changes, Column, Connected, Connection, Row, StandIn, Value, Visitor, decode,
    decode_fact, encode, parse_fact, slots, text,
};
pub use explain::{LOCK_WAIT, UPGRADE, refuse_unknown_word};
pub use files::{create_private, has_log, with_suffix};
pub use format::{expect_version, is_go, not_current, refuse_newer, require_current, tables, version};
pub use hint::Hints;
pub use location::{Location, Server};
pub use migrations::{CURRENT, MIGRATIONS};
