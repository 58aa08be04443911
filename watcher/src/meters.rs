//! Counts the tokens that no hook has: those of an agent that was killed, or whose turn failed.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use fairway_model::sessions::Doing;
use fairway_model::{Result, Seq, SessionId, Span, Time};
use fairway_state::View;
use fairway_store::Follower;
use fairway_watching::{Growth, MeteredThread, Writer, is_due_mid_turn, write_followed};

/// A look takes the lengths of each session's files. It reads them, and the database, only if they have grown.
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// How long after its end an agent may still be writing.
const LAST_WORDS: Span = Span::seconds(60);

/// A session as it was when its records were last looked at.
struct Seen {
    /// A session that is registered again can have other records.
    registered: Seq,
    growth: Growth,
    looked: Time,
    /// Until then, a turn that is running is left to go on.
    next_count: Time,
}

#[derive(Default)]
pub struct Meters {
    looked: Option<Instant>,
    seen: HashMap<SessionId, Seen>,
}

impl Meters {
    pub fn look(&mut self, follower: &mut Follower<Writer>) -> Result<()> {
        if self.looked.is_some_and(|looked| looked.elapsed() < LOOK_EVERY) {
            return Ok(());
        }
        self.looked = Some(Instant::now());
        for (id, registered, is_mid_turn) in self.take_grown(follower.view(), &follower.store.caller.host) {
            let thread = MeteredThread::of(&mut follower.store, &id, None);
            let thread = follower.survive(thread)?;
            let next_count = thread.as_ref().map(MeteredThread::next_count).unwrap_or_default();
            let mut growth = Growth::of(thread.clone());
            if !is_mid_turn || next_count <= Time::system() {
                growth.any();
                let reading = thread.and_then(|thread| thread.read(false));
                // One that has lost a race is read again at the next look.
                if !reading.map_or(Ok(true), |reading| write_followed(follower, |tx| reading.record(tx)))? {
                    continue;
                }
            }
            self.seen.insert(id, Seen { registered, growth, looked: follower.view().now, next_count });
        }
        Ok(())
    }

    /// The sessions whose records may hold more, each with its registration and whether its turn is running.
    fn take_grown(&mut self, view: View<'_>, host: &str) -> Vec<(SessionId, Seq, bool)> {
        let (mut before, mut grown) = (std::mem::take(&mut self.seen), Vec::new());
        let here =
            view.sessions().filter(|(.., session)| session.thread.is_some() && session.host.as_deref() == Some(host));
        for (id, presence, _) in here {
            let left = presence.ended.as_ref().map(|end| end.created_at).or(presence.exited.map(|exit| exit.at));
            let is_mid_turn = presence.doing().is_some_and(Doing::is_mid_turn);
            let mut seen = before.remove(id).filter(|seen| seen.registered == presence.registered.seq);
            let is_due = match &mut seen {
                _ if is_mid_turn && !is_due_mid_turn(presence, view.now) => false,
                None => true,
                Some(seen) if is_mid_turn && Time::system() < seen.next_count => false,
                Some(seen) if left.is_some_and(|left| left + LAST_WORDS < seen.looked) => false,
                Some(seen) => {
                    seen.looked = view.now;
                    seen.growth.any()
                }
            };
            match is_due {
                true => grown.push((id.clone(), presence.registered.seq, is_mid_turn)),
                false => self.seen.extend(seen.map(|seen| (id.clone(), seen))),
            }
        }
        grown
    }
}
