//! How an agent was started, so that a wake can resume it under the same limits.
//!
//! No agent keeps its command line's limits when it is resumed. They can name programs and hold keys, so they are no
//! fact: they go in a private file outside the repository, where a sandboxed agent cannot write.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use fairway_model::sessions::{Agent, Thread};
use fairway_model::text;
use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::process::link;

pub const SHELLS: [&str; 13] =
    ["sh", "ash", "bash", "csh", "dash", "elvish", "fish", "ksh", "mksh", "nu", "pwsh", "tcsh", "zsh"];

const VARIABLES: [&str; 5] =
    ["FAIRWAY_SESSION_ID", "FAIRWAY_ROLE", "FAIRWAY_TRACK", "FAIRWAY_HOOK_TIMEOUT", "GEMINI_SANDBOX"];

/// A flag's spellings, and how many values follow it at most.
type Flag = (&'static str, usize);

const MANY: usize = usize::MAX;

/// The flags that can narrow what the agent may do. Codex keeps its sandbox and approvals by itself.
fn limiting_flags(agent: Agent) -> &'static [Flag] {
    match agent {
        Agent::Claude => &[
            ("--disallowedTools --disallowed-tools --tools --mcp-config", MANY),
            ("--settings --setting-sources --agent --agents --plugin-dir --plugin-url", 1),
            ("--max-budget-usd --max-turns", 1),
            ("--restricted --safe-mode --bare --strict-mcp-config --disable-slash-commands --no-chrome", 0),
        ],
        Agent::Codex => &[("--config -c --disable --profile -p", 1), ("--ignore-user-config --ignore-rules", 0)],
        Agent::Gemini => &[
            ("--policy --admin-policy --allowed-mcp-server-names --extensions -e", MANY),
            ("--approval-mode", 1),
            ("--sandbox -s", 0),
        ],
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// Each a flag and its values, as they were typed.
    pub limits: Vec<Vec<String>>,
    pub variables: BTreeMap<String, String>,
    namespaces: String,
}

/// `$XDG_STATE_HOME/fairway/NAME`, private to the user.
pub fn state_folder(name: &str) -> io::Result<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state"))).ok_or(io::ErrorKind::NotFound)?;
    let folder = state.join("fairway").join(name);
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).map(|()| folder)
}

fn file_name(agent: Agent, thread: &str) -> String {
    text::digest(format!("{agent} {}", thread.to_lowercase()))
}

fn namespaces() -> String {
    link("/proc/self/ns/pid") + &link("/proc/self/ns/net")
}

struct AgentProcess {
    pid: u32,
    arguments: Vec<String>,
    variables: BTreeMap<String, String>,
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

/// The agent that runs this process, through shells alone.
fn agent_above(agent: Agent) -> Option<AgentProcess> {
    let (mut system, mut pid) = (System::new(), Pid::from_u32(std::os::unix::process::parent_id()));
    let wanted =
        ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
    loop {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid)?;
        let words: Vec<_> = process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect();
        if let Some(arguments) = arguments_of(agent, &words) {
            let variables = process.environ().iter().filter_map(|entry| entry.to_str()?.split_once('='));
            let variables = variables.filter(|(name, _)| VARIABLES.contains(name));
            return Some(AgentProcess {
                pid: pid.as_u32(),
                arguments: arguments.to_vec(),
                variables: variables.map(|(name, value)| (name.into(), value.into())).collect(),
            });
        }
        pid = process.parent().filter(|_| words.first().is_some_and(|program| SHELLS.contains(&stem(program))))?;
    }
}

fn limits_among(agent: Agent, arguments: &[String]) -> Vec<Vec<String>> {
    let mut words = arguments.iter().take_while(|word| *word != "--").peekable();
    let mut limits = Vec::new();
    while let Some(word) = words.next() {
        // As in `--tools=Read` and `-cweb_search=disabled`.
        let name = if word.starts_with("--") { word.split('=').next() } else { word.get(..2) }.unwrap_or_default();
        let known = limiting_flags(agent).iter().find(|(spellings, _)| spellings.split(' ').any(|one| one == name));
        let Some(&(_, most)) = known else { continue };
        let values = std::iter::from_fn(|| words.next_if(|value| !value.starts_with('-')));
        limits.push(std::iter::once(word).chain(values.take(if name == word { most } else { 0 })).cloned().collect());
    }
    limits
}

impl Launch {
    /// Notes how `thread`'s agent was started, if that agent is running this process.
    /// Gives its pid, unless it is Codex's shared server, which can restart under an open thread.
    pub fn note(thread: &Thread) -> Option<u32> {
        let AgentProcess { pid, arguments, variables } = agent_above(thread.provider)?;
        let launch = Self { limits: limits_among(thread.provider, &arguments), variables, namespaces: namespaces() };
        // In a sandbox this fails, and the watcher says what is missing when it matters.
        launch.save(thread).unwrap_or_default();
        arguments.iter().all(|word| word != "app-server").then_some(pid)
    }

    fn save(&self, thread: &Thread) -> io::Result<()> {
        let folder = state_folder("launches")?;
        let file = tempfile::NamedTempFile::new_in(&folder)?;
        serde_json::to_writer(&file, self)?;
        Ok(file.persist(folder.join(file_name(thread.provider, &thread.id))).map(drop)?)
    }

    pub fn of(agent: Agent, thread: &str) -> io::Result<Option<Self>> {
        match fs::read(state_folder("launches")?.join(file_name(agent, thread))) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => Ok(Some(serde_json::from_slice(&read?)?)),
        }
    }

    /// Whether it ran in a container or a sandbox that this process is not in.
    pub fn was_confined(&self) -> bool {
        self.namespaces != namespaces()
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

    #[test]
    fn limits_are_kept_as_typed_and_grants_and_prompts_are_not() {
        for (agent, line, kept) in [
            (Agent::Claude, "go --disallowedTools 'Bash(git *)' Edit -p", "--disallowedTools 'Bash(git *)' Edit"),
            (Agent::Claude, "--tools '' --allowedTools Bash --settings a.json go", "--tools '' --settings a.json"),
            (Agent::Claude, "--tools=Read go --restricted go -- --bare", "--tools=Read --restricted"),
            (
                Agent::Codex,
                "exec -ca=b go --disable shell_tool -s read-only -p tight",
                "-ca=b --disable shell_tool -p tight",
            ),
            (Agent::Gemini, "-s go --yolo --policy a b -p go", "-s --policy a b"),
        ] {
            assert_eq!(limits_among(agent, &shlex::split(line).unwrap()).concat(), shlex::split(kept).unwrap());
        }
    }
}
