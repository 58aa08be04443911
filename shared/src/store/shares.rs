//! Share links for the dashboard. Only a hash of each token is kept.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sql::{decode, encode, text};
use super::{Reader, Writer};
use crate::text::{digest, given, suggestion, too_large};
use crate::{Error, Result, Span, TaskId, Time, TrackId};

/// The dashboard reads every link with each poll.
const LABEL_BYTES: usize = 1024;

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

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NewShare {
    #[serde(flatten)]
    pub share: Share,
    pub token: String,
    pub url: String,
}

impl Reader {
    /// Every link, oldest first, beside its token's hash.
    pub fn shares(&mut self) -> Result<Vec<(String, Share)>> {
        let read = |row: &dyn super::sql::Row| Ok((row.text(0).to_owned(), decode::<Share>(row.text(1))?));
        let mut shares = self.connection.rows("SELECT token_hash, body FROM shares", &[], read)?;
        shares.sort_by_key(|(_, share)| share.created_at);
        Ok(shares)
    }
}

const PUT: &str = "INSERT INTO shares VALUES ($1, $2) ON CONFLICT (token_hash) DO UPDATE SET body = excluded.body";

impl Writer {
    pub fn create_share(
        &mut self,
        task_id: Option<TaskId>,
        track_id: Option<TrackId>,
        label: Option<String>,
        lifetime: Span,
    ) -> Result<NewShare> {
        if lifetime == Span::ZERO {
            return Err(Error::usage("a link that expires at once is of no use").hint("pass --expires 7d"));
        }
        if let Some(id) = &track_id {
            self.track_snapshot(id, None)?;
        }
        let label = given(label);
        if label.as_ref().is_some_and(|label| label.len() > LABEL_BYTES) {
            return Err(too_large("--label", LABEL_BYTES));
        }
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| Error::refused(format!("no randomness: {error}")))?;
        let token = hex::encode(secret);
        let (hash, config) = (Share::hash(&token), self.config());
        let share = self.write(|tx| {
            if let Some(id) = &task_id {
                tx.task(id)?;
            }
            let (id, created_at) = (hash[..12].to_owned(), tx.now);
            let share =
                Share { id, label, task_id, track_id, created_at, expires_at: created_at + lifetime, revoked_at: None };
            tx.reader.connection.execute(PUT, &[text(&hash), encode(&share).into()])?;
            Ok(share)
        })?;
        self.connection.hint_followers();
        let base = config.dashboard.public_url.clone().unwrap_or_else(|| format!("http://{}", config.dashboard.listen));
        Ok(NewShare { share, url: format!("{}/s/{token}", base.trim_end_matches('/')), token })
    }

    pub fn revoke_share(&mut self, id: &str) -> Result<Share> {
        let share = self.write(|tx| {
            let shares = tx.reader.shares()?;
            let (hash, mut share) = shares.iter().find(|(_, share)| share.id == id).cloned().ok_or_else(|| {
                let hint = suggestion(id, shares.iter().map(|(_, share)| &share.id), "see `fairway share list`");
                Error::not_found(format!("there is no share link {id}")).hint(hint)
            })?;
            share.revoked_at.get_or_insert(tx.now);
            tx.reader.connection.execute(PUT, &[hash.into(), encode(&share).into()])?;
            Ok(share)
        })?;
        self.connection.hint_followers();
        Ok(share)
    }
}
