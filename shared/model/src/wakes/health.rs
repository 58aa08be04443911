//! Whether a watcher is running, as its heartbeats show.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Time;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct WatcherHealth {
    pub alive: bool,
    /// Whether a live watcher runs with `--send`.
    pub sending: bool,
    /// When the newest heartbeat runs, or ran, out.
    pub heartbeat_expires_at: Option<Time>,
    /// What live watchers want people to know, such as a config edit that waits for a restart.
    pub notes: Vec<String>,
    /// Why a live watcher cannot send to an address, for each such address in the config. `notes` say the same.
    #[serde(skip)]
    pub faults: BTreeMap<String, String>,
    /// With none, no live watcher has polled a forge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forge: Option<crate::forge::ForgeHealth>,
}
