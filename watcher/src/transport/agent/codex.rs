//! Codex: `exec resume` for a thread that has ended, `queue` for one that is open.
//!
//! Codex itself refuses a second writer, and restores the thread's folder and sandbox.

use fairway_host::{AgentRecords, TurnState, may_run_headless};

use super::turn::{self, Ending, Events, Turn};
use super::{QUICK, Thread, as_launched, may_be_running, unknown};
use crate::transport::program::{self, Launcher};
use crate::transport::{Outcome, Step};

const EVENTS: Events = Events {
    id_key: "thread_id",
    is_answer: |event| {
        event["type"] == "turn.completed" || event["item"]["type"].as_str().is_some_and(|kind| kind != "error")
    },
    keeps_prompt: |event| event["type"] == "turn.failed",
};
/// The thread has these as they were last set, which may be narrower than at its start.
const KEPT_KEYS: [&str; 4] = ["sandbox_mode", "default_permissions", "approval_policy", "approvals_reviewer"];

pub(super) async fn send(launcher: &Launcher, thread: &Thread<'_>, turn: Turn<'_>) -> Step<Option<Outcome>> {
    let prompt = turn.prompt;
    let resume = async {
        let (mut command, mut limits) = as_launched(launcher, thread)?;
        limits.retain(|limit| !KEPT_KEYS.iter().any(|key| limit.concat().contains(key)));
        command.arg("exec").args(limits.concat()).args(["resume", "--json", "--skip-git-repo-check", thread.id, "-"]);
        Ok(Some(command))
    };
    match turn.run(&EVENTS, resume).await? {
        Ending::Settled(outcome) => Ok(Some(outcome)),
        Ending::Open => queue(launcher, thread, prompt).await,
        Ending::Unanswered(output) if output.contains("already has an active writer") => {
            queue(launcher, thread, prompt).await
        }
        Ending::Unanswered(output) if output.contains("no rollout found") => Ok(Some(unknown(thread))),
        Ending::Unanswered(_) => Ok(Some(turn::unanswered(thread))),
    }
}

/// With no outcome, the queue is paused, as it is from an interruption until someone types.
async fn queue(launcher: &Launcher, thread: &Thread<'_>, prompt: &str) -> Step<Option<Outcome>> {
    let id = thread.id;
    // `codex exec` exits at the end of its turn without reading its queue.
    let (agent, held) = (thread.agent, id.to_owned());
    if may_be_running(move || may_run_headless(agent, &held)).await {
        return Ok(Some(Outcome::Held(format!("thread {id} is in the middle of a turn"))));
    }
    let records = AgentRecords::find(thread.agent, id, &thread.launch.clone().unwrap_or_default(), None);
    if records.and_then(|records| records.turn()) == Some(TurnState::Interrupted) {
        return Ok(None);
    }
    let mut command = thread.program(launcher)?;
    let queued =
        program::run(command.args(["queue", "--thread", id, &format!("--message={prompt}")]), "", QUICK).await?;
    Ok(Some(if queued.status.success() {
        Outcome::Accepted(format!("queued for the open thread {id}"))
    } else {
        Outcome::failed(format!("thread {id} is open, and `codex queue` ended with {}", queued.status))
    }))
}
