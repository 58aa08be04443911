//! Claude Code: `-p --resume` for a session that has ended. An open one is reached through its pane or its Stop hook.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tokio::process::Command;

use super::turn::{self, Ending, Events, Turn};
use super::{QUICK, Thread, as_launched, unknown};
use crate::transport::program::{self, Launcher};
use crate::transport::{Outcome, Step};

const EVENTS: Events = Events {
    id_key: "session_id",
    // An API error is printed as an assistant message too.
    is_answer: |event| event["type"] == "assistant" && event["error"].is_null(),
    keeps_prompt: |event| event["type"] == "assistant",
};

/// The fields that we read from a transcript's lines and from `claude agents --json`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    permission_mode: Option<String>,
}

pub(super) async fn send(launcher: &Launcher, thread: &Thread<'_>, turn: Turn<'_>) -> Step<Option<Outcome>> {
    Ok(match turn.run(&EVENTS, resume(launcher, thread)).await? {
        Ending::Settled(outcome) => Some(outcome),
        Ending::Open => None,
        Ending::Unanswered(_) => Some(turn::unanswered(thread)),
    })
}

async fn resume(launcher: &Launcher, thread: &Thread<'_>) -> Step<Option<Command>> {
    let listed = program::run(thread.program(launcher)?.args(["agents", "--json"]), "", QUICK).await?;
    let open: Vec<Session> = serde_json::from_str(&listed.stdout)
        .map_err(|_| Outcome::failed("cannot tell whether the session is open: `claude agents --json` gave no list"))?;
    if open.iter().any(|session| session.session_id.as_deref() == Some(thread.id)) {
        return Ok(None);
    }

    let (home, id) = (thread.home(), thread.id.to_owned());
    let session =
        tokio::task::spawn_blocking(move || last_state(&home, &id)).await.ok().flatten().ok_or(unknown(thread))?;
    let (mut command, limits) = as_launched(launcher, thread)?;
    command.args(["-p", "--resume", thread.id, "--output-format", "stream-json", "--verbose"]);
    command.args(limits.concat()).args(["--permission-prompts", "none"]);
    // A resumed session forgets its mode: one that was only planning would be free to act.
    match session.permission_mode.as_deref() {
        Some(mode @ ("plan" | "acceptEdits" | "auto" | "dontAsk")) => command.args(["--permission-mode", mode]),
        // The watcher never passes this one on; the user's own settings decide.
        Some("bypassPermissions") => &mut command,
        _ => command.args(["--permission-mode", "manual"]),
    };
    // Claude runs the hooks of whatever folder it starts in, so the folder is its own record's, not a fact's.
    command.current_dir(session.cwd.ok_or(unknown(thread))?);
    Ok(Some(command))
}

/// The folder in which the session started, and the permission mode in which it last ran.
fn last_state(home: &Path, id: &str) -> Option<Session> {
    let projects = home.join("projects").read_dir().ok()?;
    let transcript =
        projects.flatten().find_map(|project| File::open(project.path().join(format!("{id}.jsonl"))).ok())?;
    let lines = BufReader::new(transcript).lines().map_while(Result::ok).flat_map(|line| serde_json::from_str(&line));
    lines.reduce(|known: Session, line| Session {
        cwd: known.cwd.or(line.cwd),
        permission_mode: line.permission_mode.or(known.permission_mode),
        ..known
    })
}
