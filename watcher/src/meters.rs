//! Counts the tokens that no hook has: those of an agent that was killed, or whose turn failed.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use fairway_model::sessions::Doing;
use fairway_model::{Result, Seq, SessionId, Span};
use fairway_store::Follower;
use fairway_watching::{Growth, MeteredThread, Writer, is_due_mid_turn, write_followed};

/// A look takes the lengths of each session's files. It reads them, and the database, only if they have grown.
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// How long after its end an agent may still be writing.
const LAST_WORDS: Span = Span::seconds(60);

/// A session as it was when its records were last read.
struct Seen {
    /// The facts that registered it, and that moved its meter.
    facts: (Seq, Option<Seq>),
    growth: Growth,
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
        let (view, host, mut before) = (follower.view(), &follower.store.caller.host, std::mem::take(&mut self.seen));
        let mut grown = Vec::new();
        for (id, presence, session) in view.sessions() {
            if session.thread.is_none() || session.host.as_ref() != Some(host) {
                continue;
            }
            let left = presence.ended.as_ref().map(|end| end.created_at).or(presence.exited.map(|exit| exit.at));
            let (facts, mut seen) =
                ((presence.registered.seq, presence.meter.as_ref().map(|it| it.id)), before.remove(id));
            let is_due = match &mut seen {
                _ if presence.doing().is_some_and(Doing::is_mid_turn) && !is_due_mid_turn(presence, view.now) => false,
                Some(seen) if seen.facts == facts => {
                    left.is_none_or(|left| view.now < left + LAST_WORDS) && seen.growth.any()
                }
                _ => true,
            };
            match is_due {
                true => grown.push((id.clone(), facts)),
                false => self.seen.extend(seen.map(|seen| (id.clone(), seen))),
            }
        }
        for (id, facts) in grown {
            let thread = MeteredThread::of(&mut follower.store, &id, None);
            let thread = follower.survive(thread)?;
            let mut growth = Growth::of(thread.clone());
            growth.any();
            let reading = thread.and_then(|thread| thread.read(false));
            // One that lost a race is read again at the next look.
            if reading.map_or(Ok(true), |reading| write_followed(follower, |tx| reading.record(tx)))? {
                self.seen.insert(id, Seen { facts, growth });
            }
        }
        Ok(())
    }
}
