//! Between two turns: the hook parks its session, and wakes it when there is news.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use fairway_commands::listening::{Admission, let_wakes_land, park_as};
use fairway_commands::sessions::{WAKES_IN_A_ROW, count_idle_wakes, idle_wakes, note_activity};
use fairway_host::{AgentRecords, Interruptions, Keyboard, TurnState};
use fairway_model::sessions::{Agent, Doing};
use fairway_model::{Error, Party, Result, Span};
use fairway_rules::decisions::sessions::park_between_turns;
use fairway_store::Scope;
use fairway_watching::{Growth, MeteredThread};

use super::prompt::wake_prompt;
use super::{Hook, Moment, Session};
use crate::context::Outcome;

const WAKE: u8 = 10;
/// How soon an agent that has gone, or a person who types, is noticed. News is noticed at once.
const GLANCE: Duration = Duration::from_secs(1);

impl Hook<'_> {
    pub(super) fn listen(&self, turn: TurnState) -> Outcome {
        let interruptions = self.records().map(AgentRecords::interruptions);
        let admission = Admission::to_park(self.context.database().as_deref());
        // The others can run after the session's end, and must not undo that.
        let session = if self.args.moment == Moment::Stop { Some(self.attending()?) } else { self.known()? };
        let Some(mut session) = session else { return Ok(ExitCode::SUCCESS) };
        // Before it parks, so that the turn which spends a budget is the last.
        self.count_tokens(&mut session.writer, &session.id)?;
        let_wakes_land(&mut session.writer)?;
        let counts = self.event.stop_hook_active && turn == TurnState::Finished;
        let idle_wakes = if counts { idle_wakes(&mut session.writer, &session.id)? } else { 0 };
        // A resumed session is as much out of usage as it was.
        let keeps_failure =
            self.args.moment == Moment::Follow && session.presence()?.doing().is_some_and(Doing::is_failure);
        if !keeps_failure {
            note_activity(&mut session.writer, &session.id, turn.doing(), turn.resets_at())?;
        }
        let snapshot = session.writer.snapshot(Scope::of_party(Party::Session(session.id.clone())), None)?;
        let Some(park) = park_between_turns(snapshot.view(), &session.id, self.is_headless()) else {
            return Ok(ExitCode::SUCCESS);
        };
        drop(snapshot);
        let patience = if idle_wakes < WAKES_IN_A_ROW { self.patience(&mut session, turn)? } else { Span::ZERO };
        let (Session { mut writer, id, .. }, takes_work) = (session, park.takes_work);
        let interface = self.interface(&writer.project);
        let mut growth = Growth::of(MeteredThread::of(&mut writer, &id, self.own_transcript())?);
        let mut listener = park_as(writer, park, patience)?.admitted(admission);
        if patience == Span::ZERO {
            return Ok(ExitCode::SUCCESS);
        }

        let launch = self.launch.as_ref().filter(|launch| !launch.headless);
        let mut keyboard = launch.and_then(|launch| Keyboard::watch(self.args.agent, &self.event.session_id, launch));
        let mut checked = 0;
        let news = loop {
            let news = listener.wait(GLANCE)?;
            // Claude Code writes a turn's last lines after this hook has begun, and a subagent can work on.
            if growth.any() {
                self.count_tokens(listener.writer(), &id).unwrap_or_default();
            }
            if !self.is_awaited() || !listener.is_parked() {
                return Ok(ExitCode::SUCCESS);
            }
            if interruptions.as_ref().is_some_and(Interruptions::any)
                || keyboard.as_mut().is_some_and(Keyboard::was_used)
            {
                return listener.stop_listening().map(|()| ExitCode::SUCCESS);
            }
            if !news.is_empty() {
                break news;
            }
            let head = listener.view().head();
            if listener.has_timed_out() || !takes_work && head != checked && !listener.is_kept_waiting() {
                return Ok(ExitCode::SUCCESS);
            }
            checked = head;
        };
        let prompt = wake_prompt(interface, &news, idle_wakes + 1 == WAKES_IN_A_ROW);
        std::io::stderr()
            .write_all(prompt.as_bytes())
            .map_err(|error| Error::file("write", "the wake".as_ref(), &error))?;
        // Without this record the next hook would find the same news, so without it the agent is not woken.
        listener.confirm(&news)?;
        note_activity(listener.writer(), &id, Doing::Working, None).unwrap_or_default();
        count_idle_wakes(listener.writer(), &id, idle_wakes + 1).unwrap_or_default();
        Ok(ExitCode::from(WAKE))
    }

    /// How long to listen. It ends before the timeout that setup gave the hook.
    fn patience(&self, session: &mut Session, turn: TurnState) -> Result<Span> {
        let watcher_can_reach = match self.args.agent {
            Agent::Codex => true,
            Agent::Gemini => session.registration.pane.is_some(),
            Agent::Claude => false,
        };
        self.shortened(if self.runs_in_background() {
            Span::hours(7 * 24)
        } else if watcher_can_reach && session.writer.watcher_health()?.sending {
            // The hook holds the turn open, so it gives way to a watcher.
            Span::ZERO
        } else if !self.is_headless() {
            self.args.hold
        } else if turn.doing().is_failure() {
            // Whoever started it must see it fail.
            Span::ZERO
        } else {
            self.args.hold.min(Span::hours(1))
        })
    }
}
