//! Notices the turns of this host that ended with no hook to say so: Codex's failures, and interruptions.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use fairway_host::{AgentRecords, Launch, TurnState};
use fairway_model::sessions::Agent;
use fairway_model::{Party, Result, Seq, SessionId, Time};
use fairway_store::Follower;
use fairway_watching::{Writer, record_end_of_turn, write_followed};

/// A look reads the end of each working agent's transcript, if that has changed, and nothing of the database.
const LOOK_EVERY: Duration = Duration::from_secs(2);

/// What a look found. It counts once the next finds the same, since a hook may be about to report it.
#[derive(Clone, Copy, PartialEq)]
struct Sight {
    activity: Seq,
    length: u64,
    state: Option<TurnState>,
}

#[derive(Default)]
pub struct Turns {
    looked: Option<Instant>,
    /// With when each was first found.
    sights: HashMap<SessionId, (Sight, Time)>,
}

impl Turns {
    /// Whether some agent is in a turn whose end it may have to notice.
    pub fn is_following(&self) -> bool {
        !self.sights.is_empty()
    }

    pub fn look(&mut self, follower: &mut Follower<Writer>) -> Result<()> {
        if self.looked.is_some_and(|looked| looked.elapsed() < LOOK_EVERY) {
            return Ok(());
        }
        self.looked = Some(Instant::now());
        let (view, host, before) = (follower.view(), &follower.store.caller.host, std::mem::take(&mut self.sights));
        let mut ended = Vec::new();
        for (id, presence, session) in view.sessions().filter(|(.., session)| session.host.as_ref() == Some(host)) {
            let activity = presence.activity.as_ref().filter(|activity| activity.doing.is_mid_turn());
            let Some((activity, thread)) = activity.zip(session.thread.as_ref()) else { continue };
            let Some(records) = AgentRecords::noted(thread.provider, &thread.id) else { continue };
            let (length, last) = (records.length(), before.get(id).filter(|(last, _)| last.activity == activity.id));
            // Claude Code's status is in a file of its own.
            let unchanged = last.filter(|(last, _)| last.length == length && thread.provider != Agent::Claude);
            let state = unchanged.map_or_else(|| records.turn(), |(last, _)| last.state);
            let sight = Sight { activity: activity.id, length, state };
            let since = last.filter(|(last, _)| *last == sight).map(|(_, since)| *since);
            self.sights.insert(id.clone(), (sight, since.unwrap_or(view.now)));
            let state = match state.zip(since) {
                // At a spent quota Gemini CLI opens a dialog, of which it records nothing.
                Some((TurnState::AwaitingModel, since)) if view.has_passed(view.config.response_due(since)) => {
                    TurnState::Failed
                }
                Some((state, _)) if !state.doing().is_mid_turn() => state,
                _ => continue,
            };
            let headless = Launch::of(thread.provider, &thread.id).ok().flatten().is_none_or(|launch| launch.headless);
            ended.push((id.clone(), activity.id, state, headless));
        }
        for (id, seen, state, headless) in ended {
            write_followed(follower, |tx| {
                let activity =
                    tx.view().presence(&Party::Session(id.clone())).and_then(|presence| presence.activity.as_ref());
                if activity.is_some_and(|activity| activity.id == seen) {
                    tracing::info!("session {id} is {}", state.doing());
                    record_end_of_turn(tx, &id, (state.doing(), state.resets_at()), headless)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
