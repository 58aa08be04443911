//! The agents among this process's ancestors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fairway_model::sessions::Agent;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

pub const SHELLS: [&str; 13] =
    ["sh", "ash", "bash", "csh", "dash", "elvish", "fish", "ksh", "mksh", "nu", "pwsh", "tcsh", "zsh"];

pub(super) struct AgentProcess {
    pub pid: u32,
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
    pub folder: PathBuf,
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
        Some((pid, process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect()))
    })
}

/// The agent that runs this process, through shells alone.
pub(super) fn agent_above(agent: Agent) -> Option<AgentProcess> {
    let is_shell = |words: &[String]| words.first().is_some_and(|program| SHELLS.contains(&stem(program)));
    let (pid, words) = ancestors().find(|(_, words)| arguments_of(agent, words).is_some() || !is_shell(words))?;
    let arguments = arguments_of(agent, &words)?.to_vec();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted.with_cwd(UpdateKind::Always));
    let process = system.process(pid)?;
    let variables = process.environ().iter().filter_map(|entry| entry.to_str()?.split_once('='));
    Some(AgentProcess {
        pid: pid.as_u32(),
        arguments,
        variables: variables.map(|(name, value)| (name.into(), value.into())).collect(),
        folder: process.cwd().map(Into::into).unwrap_or_default(),
    })
}

/// The processes of every agent that this one runs inside, nearest first.
pub fn enclosing_agents() -> Vec<u32> {
    let is_agent = |words: &[String]| Agent::ALL.iter().any(|&agent| arguments_of(agent, words).is_some());
    ancestors().filter(|(_, words)| is_agent(words)).map(|(pid, _)| pid.as_u32()).collect()
}

impl AgentProcess {
    /// Whether it answers one prompt and exits.
    pub fn is_headless(&self, agent: Agent) -> bool {
        let has = |spellings: &str| {
            let mut names = self.arguments.iter().map(|word| word.split('=').next().unwrap_or_default());
            names.any(|name| spellings.split(' ').any(|one| one == name))
        };
        let input = std::fs::read_link(format!("/proc/{}/fd/0", self.pid));
        let is_piped = input
            .is_ok_and(|input| !["/dev/pts/", "/dev/tty"].iter().any(|name| input.to_string_lossy().starts_with(name)));
        match agent {
            Agent::Codex => has("exec e review"),
            Agent::Claude => has("-p --print"),
            Agent::Gemini => has("-p --prompt") || is_piped && !has("--acp --experimental-acp"),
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
