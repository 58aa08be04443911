//! An agent's process, and those among this one's ancestors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fairway_model::sessions::Agent;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::process::{command_line, input_of, inspect};

pub const SHELLS: [&str; 13] =
    ["sh", "ash", "bash", "csh", "dash", "elvish", "fish", "ksh", "mksh", "nu", "pwsh", "tcsh", "zsh"];

pub(super) struct AgentProcess {
    pub pid: u32,
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
    pub folder: Option<PathBuf>,
}

pub(super) fn is_terminal(file: &Path) -> bool {
    ["/dev/pts/", "/dev/tty"].iter().any(|name| file.to_string_lossy().starts_with(name))
}

/// A login shell's name starts with a dash.
fn stem(program: &str) -> &str {
    Path::new(program).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default().trim_start_matches('-')
}

/// What follows the agent's program, if `words` run it. Something that is merely named after it has other limits.
fn arguments_of(agent: Agent, words: &[String]) -> Option<&[String]> {
    let place = match stem(words.first()?) {
        "node" | "bun" => 1 + words[1..].iter().position(|word| !word.starts_with('-'))?,
        runner => usize::from(SHELLS.contains(&runner)),
    };
    let installed_in: &[&str] = match agent {
        Agent::Claude => &["/claude/versions/", "/@anthropic-ai/claude-"],
        Agent::Codex => &[],
        Agent::Gemini => &["/@google/gemini-cli/"],
    };
    let program = words.get(place)?;
    let is_agent = stem(program) == agent.as_str() || installed_in.iter().any(|folder| program.contains(folder));
    is_agent.then(|| &words[place + 1..])
}

/// Each ancestor's id and command line, nearest first.
fn ancestors() -> impl Iterator<Item = (Pid, Vec<String>)> {
    let (mut system, mut next) = (System::new(), Some(Pid::from_u32(std::os::unix::process::parent_id())));
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    std::iter::from_fn(move || {
        let pid = next?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid)?;
        next = process.parent();
        Some((pid, command_line(process)))
    })
}

/// The agent that runs this process, through shells alone.
pub(super) fn agent_above(agent: Agent) -> Option<AgentProcess> {
    let is_shell = |words: &[String]| words.first().is_some_and(|program| SHELLS.contains(&stem(program)));
    let (pid, _) = ancestors().find(|(_, words)| arguments_of(agent, words).is_some() || !is_shell(words))?;
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
    AgentProcess::of(agent, inspect(ProcessesToUpdate::Some(&[pid]), wanted.with_cwd(UpdateKind::Always)).process(pid)?)
}

/// The processes of every agent that this one runs inside, nearest first.
pub fn enclosing_agents() -> Vec<u32> {
    let is_agent = |words: &[String]| Agent::ALL.iter().any(|&agent| arguments_of(agent, words).is_some());
    ancestors().filter(|(_, words)| is_agent(words)).map(|(pid, _)| pid.as_u32()).collect()
}

impl AgentProcess {
    /// With none, `process` is not that agent.
    pub fn of(agent: Agent, process: &Process) -> Option<Self> {
        let variables = process.environ().iter().filter_map(|entry| entry.to_str()?.split_once('='));
        Some(Self {
            pid: process.pid().as_u32(),
            arguments: arguments_of(agent, &command_line(process))?.to_vec(),
            variables: variables.map(|(name, value)| (name.into(), value.into())).collect(),
            folder: process.cwd().map(Into::into),
        })
    }

    /// Whether it answers one prompt and exits.
    pub fn is_headless(&self, agent: Agent) -> bool {
        let has = |spellings: &str| {
            let mut names = self.arguments.iter().map(|word| word.split('=').next().unwrap_or_default());
            names.any(|name| spellings.split(' ').any(|one| one == name))
        };
        let is_piped = || input_of(self.pid).is_some_and(|input| !is_terminal(&input));
        match agent {
            Agent::Codex => has("exec e review"),
            Agent::Claude => has("-p --print"),
            Agent::Gemini => has("-p --prompt") || is_piped() && !has("--acp --experimental-acp"),
        }
    }

    /// Codex's shared server can restart under an open thread, so its end says nothing of the thread's.
    pub fn is_shared(&self) -> bool {
        self.arguments.iter().any(|word| word == "app-server")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_told_from_what_only_mentions_it() {
        for (line, is_agent) in [
            ("claude -p", true),
            ("/home/ada/.local/share/claude/versions/2.1.358 -p", true),
            ("node --no-warnings /lib/@anthropic-ai/claude-code/cli.js -p", true),
            ("sh bin/claude -p", true),
            ("bash -c 'ls bin/claude' -p", false),
            ("node .claude/hooks/start.js -p", false),
            ("bash", false),
        ] {
            let words = shlex::split(line).unwrap();
            assert_eq!(arguments_of(Agent::Claude, &words), is_agent.then_some(&["-p".to_owned()][..]), "{line}");
        }
    }
}
