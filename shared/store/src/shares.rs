//! Share links for the dashboard. Only a hash of each token is kept.

use fairway_database::Row;
use fairway_model::text::digest;
use fairway_model::{Result, TaskId, Time, TrackId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Reader;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Share {
    pub id: String,
    pub label: Option<String>,
    /// With neither a task nor a track, the link shows the whole project.
    pub task_id: Option<TaskId>,
    pub track_id: Option<TrackId>,
    pub created_at: Time,
    pub expires_at: Time,
    pub revoked_at: Option<Time>,
}

impl Share {
    /// What a token is stored and looked up as.
    pub fn hash(token: &str) -> String {
        digest(token)
    }

    /// What it shows, in words.
    pub fn covers(&self) -> String {
        let track = || self.track_id.as_ref().map(|id| format!("track {id}"));
        self.task_id
            .as_ref()
            .map(|id| format!("task {id}"))
            .or_else(track)
            .unwrap_or_else(|| "the whole project".into())
    }

    pub fn is_valid(&self, now: Time) -> bool {
        self.revoked_at.is_none() && now < self.expires_at
    }
}

impl Reader {
    /// Every link, oldest first, beside its token's hash.
    pub fn shares(&mut self) -> Result<Vec<(String, Share)>> {
        let read = |row: &dyn Row| Ok((row.text(0)?.to_owned(), row.json::<Share>(1)?));
        let mut shares = self.connection.rows("SELECT token_hash, body FROM shares", &[], read)?;
        shares.sort_by_key(|(_, share)| share.created_at);
        Ok(shares)
    }
}
