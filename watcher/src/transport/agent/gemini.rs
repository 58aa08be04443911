//! Gemini CLI: `--resume` for a session that has ended. An open one is reached through its pane or its AfterAgent hook.

use super::turn::{self, Ending, Events, Turn};
use super::{Thread, processes, unknown};
use crate::transport::program::Launcher;
use crate::transport::{Outcome, Step};

const EVENTS: Events =
    Events { id_key: "session_id", is_answer: |event| event["role"] == "assistant" || event["type"] == "tool_use" };

pub(super) async fn send(launcher: &Launcher, thread: &Thread<'_>, turn: Turn<'_>) -> Step<Option<Outcome>> {
    let resume = async {
        // Gemini neither locks a session nor lists the open ones, so any that runs in the folder may be this one.
        if processes::running(launcher, "gemini").await?.iter().any(|gemini| gemini.may_work_in(thread.folder)) {
            return Ok(None);
        }
        let mut command = launcher.command("gemini")?;
        // It does not record a session's mode, and the user's settings may name a wider one than the session had.
        command.args(["--resume", thread.id, "--output-format", "stream-json", "--approval-mode", "default"]);
        command.current_dir(thread.folder);
        Ok(Some(command))
    };
    Ok(match turn.run(&EVENTS, resume).await? {
        Ending::Settled(outcome) => Some(outcome),
        Ending::Open => None,
        Ending::Unanswered(output) if output.contains("Error resuming session") => Some(unknown(thread)),
        Ending::Unanswered(_) => Some(turn::unanswered(thread)),
    })
}
