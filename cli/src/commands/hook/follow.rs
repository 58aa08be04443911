//! Claude Code runs no hook when a turn is interrupted or a prompt is answered, and none while it awaits its first turn.

use std::process::ExitCode;
use std::thread::sleep;
use std::time::Duration;

use fairway_host::TurnState;
use fairway_model::Result;
use fairway_model::sessions::Doing;

use super::Hook;
use crate::context::Outcome;

const GLANCE: Duration = Duration::from_millis(400);
/// The records lag a little behind the hooks, so a state counts once it has been seen this often in a row.
const GLANCES_TO_BE_SURE: usize = 4;

impl Hook<'_> {
    pub(super) fn follow(&self) -> Outcome {
        if !self.runs_in_background() {
            return Ok(ExitCode::SUCCESS);
        }
        let (is_first, records) = (self.event.hook_event_name.as_deref() == Some("SessionStart"), self.records());
        let (mut seen, mut glances, mut noted) = (None, 0, Doing::Working);
        while self.is_awaited() {
            sleep(GLANCE);
            let turn = records.as_ref().and_then(|records| records.turn());
            (glances, seen) = (if turn == seen { glances + 1 } else { 1 }, turn);
            match turn {
                _ if glances < GLANCES_TO_BE_SURE => {}
                _ if is_first && self.awaits_first_turn()? => return self.end_turn(TurnState::Finished),
                _ if is_first => break,
                Some(TurnState::Interrupted) if !self.is_listened_for()? => {
                    return self.end_turn(TurnState::Interrupted);
                }
                // A store that is away now must not end this, which the turn's end may still need.
                Some(turn) if turn.doing().is_mid_turn() => {
                    if turn.doing() != noted && self.note(turn.doing()).is_ok() {
                        noted = turn.doing();
                    }
                }
                _ => break,
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn awaits_first_turn(&self) -> Result<bool> {
        let Some(mut session) = self.known()? else { return Ok(false) };
        Ok(!session.presence()?.doing().is_some_and(Doing::is_mid_turn) && !self.is_listened_for()?)
    }

    /// Whether another hook of this process is listening, or the session is over.
    fn is_listened_for(&self) -> Result<bool> {
        let Some(mut session) = self.known()? else { return Ok(true) };
        let (presence, now) = (session.presence()?, session.writer.now());
        Ok(presence.current_parks().any(|park| park.id > presence.registered.seq && now < park.listening_until))
    }

    /// Only the transcript has the time at which a usage limit resets, and it is written a moment later.
    pub(super) fn reported_failure(&self) -> TurnState {
        if self.event.error.as_ref().is_none_or(|error| error != "rate_limit") {
            return TurnState::Failed;
        }
        let reset = self.records().and_then(|records| {
            let reset = || records.turn()?.resets_at().filter(|&reset| reset > fairway_model::Time::system());
            (0..GLANCES_TO_BE_SURE).find_map(|_| reset().or_else(|| (sleep(GLANCE), None).1))
        });
        TurnState::OutOfUsage(reset)
    }
}
