//! Finds running agents that have no way to list their own open sessions.
//!
//! What cannot be seen counts as a yes: a late wake is better than a second writer.

use std::path::Path;

use fairway_model::sessions::Agent;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, UpdateKind};

use super::process::AgentProcess;
use crate::process::{has_ended, inspect, open_files};

/// Whether any of this user's processes of `agent` passes `test`.
fn any(agent: Agent, test: impl Fn(&AgentProcess) -> bool) -> bool {
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_user(UpdateKind::Always);
    let system = inspect(ProcessesToUpdate::All, wanted.with_cwd(UpdateKind::Always));
    let Some(own) = system.process(Pid::from_u32(std::process::id())) else { return true };
    let users = system.processes().values().filter(|process| process.user_id() == own.user_id());
    // Nothing can be seen of one that has just ended.
    users.filter_map(|process| AgentProcess::of(agent, process)).any(|it| test(&it) && !has_ended(it.pid))
}

fn works_in(process: &AgentProcess, folder: &Path) -> bool {
    process.folder.as_ref().zip(folder.canonicalize().ok()).is_none_or(|(theirs, ours)| *theirs == ours)
}

fn holds(process: &AgentProcess, thread: &str) -> bool {
    open_files(process.pid).is_none_or(|files| files.iter().any(|file| file.to_string_lossy().contains(thread)))
}

pub fn may_run_in(agent: Agent, folder: &Path) -> bool {
    any(agent, |process| works_in(process, folder))
}

/// Whether a process that answers one prompt and exits may be running `thread`.
pub fn may_run_headless(agent: Agent, thread: &str) -> bool {
    any(agent, |process| process.is_headless(agent) && holds(process, thread))
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_running_agent_holds_only_its_own_folder_and_thread() {
        let (ours, other) = (tempfile::TempDir::with_prefix("with space").unwrap(), tempfile::tempdir().unwrap());
        let [thread, another] = [(); 2].map(|()| format!("thread-{}", fastrand::u64(..)));
        let script = ours.path().join("codex");
        std::fs::write(&script, format!("exec 3> {thread}.jsonl; echo; read -r line")).unwrap();
        let mut codex = Command::new("sh");
        codex.arg(script).arg("exec").current_dir(&ours).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut codex = codex.spawn().unwrap();
        codex.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert!(may_run_in(Agent::Codex, ours.path()) && may_run_headless(Agent::Codex, &thread));
        // Only this process is judged, since a real one that is just ending would count as a yes.
        let is_ours = |process: &AgentProcess| process.pid == codex.id();
        assert!(!any(Agent::Gemini, is_ours));
        assert!(!any(Agent::Codex, |process| is_ours(process)
            && (works_in(process, other.path()) || holds(process, &another))));
        codex.wait().unwrap();
    }
}
