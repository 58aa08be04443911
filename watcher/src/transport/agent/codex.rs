//! Codex: `exec resume` for a thread that has ended, `queue` for one that is open.
//!
//! Codex itself refuses a second writer, and restores the thread's folder and sandbox.

use super::turn::{self, Ending, Events, Turn};
use super::{QUICK, Thread, processes, unknown};
use crate::transport::program::{self, Launcher};
use crate::transport::{Outcome, Step};

const EVENTS: Events = Events {
    id_key: "thread_id",
    is_answer: |event| {
        event["type"] == "turn.completed" || event["item"]["type"].as_str().is_some_and(|kind| kind != "error")
    },
};

pub(super) async fn send(launcher: &Launcher, thread: &Thread<'_>, turn: Turn<'_>) -> Step<Outcome> {
    let prompt = turn.prompt;
    let resume = async {
        let mut command = launcher.command("codex")?;
        command.args(["exec", "resume", "--json", "--skip-git-repo-check", thread.id, "-"]);
        Ok(Some(command))
    };
    match turn.run(&EVENTS, resume).await? {
        Ending::Settled(outcome) => Ok(outcome),
        Ending::Open => queue(launcher, thread, prompt).await,
        Ending::Unanswered(output) if output.contains("already has an active writer") => {
            queue(launcher, thread, prompt).await
        }
        Ending::Unanswered(output) if output.contains("no rollout found") => Ok(unknown(thread)),
        Ending::Unanswered(_) => Ok(turn::unanswered(thread)),
    }
}

async fn queue(launcher: &Launcher, thread: &Thread<'_>, prompt: &str) -> Step<Outcome> {
    let id = thread.id;
    // `codex exec` exits at the end of its turn without reading its queue.
    let is_exec = |argument: &String| matches!(argument.as_str(), "exec" | "e");
    let running = processes::running(launcher, "codex").await?;
    if running.iter().any(|codex| codex.arguments.iter().any(is_exec) && codex.may_hold(id)) {
        return Ok(Outcome::Held(format!("thread {id} is in the middle of a turn")));
    }
    let mut command = launcher.command("codex")?;
    let queued =
        program::run(command.args(["queue", "--thread", id, &format!("--message={prompt}")]), "", QUICK).await?;
    Ok(if queued.status.success() {
        Outcome::Accepted(format!("queued for the open thread {id}"))
    } else {
        Outcome::failed(format!("thread {id} is open, and `codex queue` ended with {}", queued.status))
    })
}
