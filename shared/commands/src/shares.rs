//! Making and revoking share links.

use fairway_append::Writer;
use fairway_database::{Connected, encode, text};
use fairway_model::text::{given, suggestion, too_large};
use fairway_model::{Error, Result, Span, TaskId, TrackId};
use fairway_queries::track_snapshot;
use fairway_store::{ProjectList, Share};
use schemars::JsonSchema;
use serde::Serialize;

/// The dashboard reads every link with each poll.
const LABEL_BYTES: usize = 1024;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NewShare {
    #[serde(flatten)]
    pub share: Share,
    pub token: String,
    pub url: String,
}

const PUT: &str = "INSERT INTO shares VALUES ($1, $2) ON CONFLICT (token_hash) DO UPDATE SET body = excluded.body";

pub fn create_share(
    writer: &mut Writer,
    task_id: Option<TaskId>,
    track_id: Option<TrackId>,
    label: Option<String>,
    lifetime: Span,
) -> Result<NewShare> {
    if lifetime == Span::ZERO {
        return Err(Error::usage("a link that expires at once is of no use").hint("pass --expires 7d"));
    }
    if let Some(id) = &track_id {
        track_snapshot(writer, id, None)?;
    }
    let label = given(label);
    if label.as_ref().is_some_and(|label| label.len() > LABEL_BYTES) {
        return Err(too_large("--label", LABEL_BYTES));
    }
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| Error::refused(format!("no randomness: {error}")))?;
    let token = hex::encode(secret);
    let (hash, config) = (Share::hash(&token), writer.config());
    let share = writer.write(|tx| {
        let (label, task_id, track_id) = (label.clone(), task_id.clone(), track_id.clone());
        if let Some(id) = &task_id {
            tx.task(id)?;
        }
        let (id, created_at) = (hash[..12].to_owned(), tx.now);
        let share =
            Share { id, label, task_id, track_id, created_at, expires_at: created_at + lifetime, revoked_at: None };
        tx.reader.connection().execute(PUT, &[text(&hash), encode(&share).into()])?;
        tx.spend_request().map(|()| share)
    })?;
    writer.connection().hint_followers();
    let own = || config.dashboard.public_url.clone().unwrap_or_else(|| format!("http://{}", config.dashboard.listen));
    let listed = |list: ProjectList| Some(list.address_of(list.entry_of(&writer.project)?, Some(&writer.project)));
    let base = ProjectList::read().ok().and_then(listed).unwrap_or_else(own);
    Ok(NewShare { share, url: format!("{}/s/{token}", base.trim_end_matches('/')), token })
}

pub fn revoke_share(writer: &mut Writer, id: &str) -> Result<Share> {
    let share = writer.write(|tx| {
        let shares = tx.reader.shares()?;
        let (hash, mut share) = shares.iter().find(|(_, share)| share.id == id).cloned().ok_or_else(|| {
            let hint = suggestion(id, shares.iter().map(|(_, share)| &share.id), "see `fairway share list`");
            Error::not_found(format!("there is no share link {id}")).hint(hint)
        })?;
        share.revoked_at.get_or_insert(tx.now);
        tx.reader.connection().execute(PUT, &[hash.into(), encode(&share).into()])?;
        tx.spend_request().map(|()| share)
    })?;
    writer.connection().hint_followers();
    Ok(share)
}
