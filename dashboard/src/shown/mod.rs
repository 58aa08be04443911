//! What a share link may be shown: for each kind of row, a type that lists its fields.
//!
//! A field that is not listed here reaches no link, so a new one is private until someone adds it. Fairway's own
//! sentences and commands can quote accounts, addresses and other tasks, so none is copied: `wording` makes a link's
//! sentences from states and roles. Pages are made from these rows for local viewers too, and what only they get
//! comes through [`Lens::inside`].

mod comments;
mod graph;
mod live;
mod plan;
mod reports;
mod standing;
mod task;
mod team;
mod track;
mod wait;
mod wording;

use schemars::JsonSchema;
use serde::Serialize;

pub use comments::ThreadRow;
pub use graph::{GraphRow, NodeRow};
pub use live::{FailureRow, WindowRow};
pub use plan::WhyRow;
pub use standing::{Landing, PullRow};
pub use task::{EvidenceRow, FactRow, GateRow, TaskRow};
pub use team::{CostRow, RoleRow, SeatRow, StretchRow, TeamRow};
pub use track::{EntryRow, MemberRow, SessionRow, TrackRow};
pub use wait::ReviewWaitRow;

use crate::access::Lens;

/// A type that the API, the events or an export can give. Local viewers get it whole, and links get its `Row`.
pub trait Shown: Serialize + JsonSchema {
    type Row: Serialize + JsonSchema;

    fn row(&self, lens: Lens<'_>) -> Self::Row;
}

impl Lens<'_> {
    pub fn json(&self, value: &impl Shown) -> String {
        let json =
            if self.is_local() { serde_json::to_string(value) } else { serde_json::to_string(&value.row(*self)) };
        json.expect("rows are JSON")
    }

    pub fn value(&self, value: &impl Shown) -> serde_json::Value {
        let json = if self.is_local() { serde_json::to_value(value) } else { serde_json::to_value(value.row(*self)) };
        json.expect("rows are JSON")
    }
}
