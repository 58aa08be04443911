//! How an agent was started, so that a wake resumes the same agent: its limits, model, provider, endpoint and home.
//!
//! No agent keeps its command line or its environment when it is resumed. They can name programs and hold keys, so they
//! are no fact: they go in a private file outside the repository, where a sandboxed agent cannot write.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::PathBuf;

use fairway_model::sessions::{Agent, Thread};
use fairway_model::{Time, text};
use serde::{Deserialize, Serialize};

use super::process::{AgentProcess, agent_above};
use crate::process::confinement;
use crate::state_folder;

const VARIABLES: [&str; 5] =
    ["FAIRWAY_SESSION_ID", "FAIRWAY_ROLE", "FAIRWAY_TRACK", "FAIRWAY_HOOK_TIMEOUT", "GEMINI_SANDBOX"];

/// What a variable decides for an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Decides {
    /// Where its settings and threads are.
    Home,
    /// Where its requests go.
    Endpoint,
    Model,
    /// Whose account it uses.
    Login,
}

fn decides(agent: Agent, name: &str) -> Option<Decides> {
    let ends_in = |endings: &str| agent.reads(name) && endings.split(' ').any(|ending| name.ends_with(ending));
    let is_proxy = matches!(&*name.to_uppercase(), "HTTP_PROXY" | "HTTPS_PROXY" | "ALL_PROXY" | "NO_PROXY");
    let picks_a_cloud = agent.reads(name) && name.contains("_USE_")
        || agent == Agent::Claude && matches!(name, "AWS_PROFILE" | "AWS_REGION" | "CLOUD_ML_REGION");
    if name == "HOME" || ends_in("_HOME _CONFIG_DIR _SETTINGS_PATH _DEFAULTS_PATH _APPLICATION_CREDENTIALS") {
        Some(Decides::Home)
    } else if is_proxy || picks_a_cloud || ends_in("_BASE_URL _OSS_PORT _REGION _LOCATION _PROJECT _PROJECT_ID") {
        Some(Decides::Endpoint)
    } else if ends_in("_MODEL _EFFORT_LEVEL _API_VERSION") {
        Some(Decides::Model)
    } else {
        ends_in("_KEY _TOKEN _HEADERS").then_some(Decides::Login)
    }
}

/// Whether a variable chooses some agent's home, endpoint or model.
pub fn steers_an_agent(name: &str) -> bool {
    Agent::ALL.iter().any(|&agent| decides(agent, name).is_some_and(|what| what != Decides::Login))
}

pub fn logs_an_agent_in(name: &str) -> bool {
    Agent::ALL.iter().any(|&agent| decides(agent, name) == Some(Decides::Login))
}

/// A flag's spellings, and how many values follow it at most.
type Flag = (&'static str, usize);

const MANY: usize = usize::MAX;

/// The flags that choose the model, or narrow what the agent may do. Codex keeps its sandbox and approvals by itself.
fn kept_flags(agent: Agent) -> &'static [Flag] {
    match agent {
        Agent::Claude => &[
            ("--disallowedTools --disallowed-tools --tools --mcp-config", MANY),
            ("--settings --setting-sources --agent --agents --plugin-dir --plugin-url", 1),
            ("--max-budget-usd --max-turns --model --fallback-model --effort", 1),
            ("--system-prompt --system-prompt-file --append-system-prompt --append-system-prompt-file", 1),
            ("--restricted --safe-mode --bare --strict-mcp-config --disable-slash-commands --no-chrome", 0),
        ],
        Agent::Codex => &[
            ("--config -c --disable --profile -p --model -m --local-provider", 1),
            ("--ignore-user-config --ignore-rules --oss", 0),
        ],
        Agent::Gemini => &[
            ("--policy --admin-policy --allowed-mcp-server-names --extensions -e", MANY),
            ("--approval-mode --model -m", 1),
            ("--sandbox -s", 0),
        ],
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// Each a flag and its values, as they were typed.
    pub limits: Vec<Vec<String>>,
    variables: BTreeMap<String, String>,
    /// A digest of each key that it had. With none, nothing is known of its model, endpoint or home.
    #[serde(default)]
    logins: Option<BTreeMap<String, String>>,
    namespaces: String,
    /// It answers one prompt and exits.
    #[serde(default)]
    pub headless: bool,
    /// With none, the process is not this thread's alone.
    pub pid: Option<u32>,
    /// Where the agent keeps the conversation.
    pub transcript: Option<PathBuf>,
    /// When a hook first ran for the thread. Its tokens count from then.
    pub first_seen: Option<Time>,
    /// The first and the last model that its hooks reported in this process. A person can switch.
    models: Option<(String, String)>,
}

/// What an agent tells its hooks of itself.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Reported {
    pub transcript_path: Option<PathBuf>,
    pub model: Option<String>,
}

fn file_name(agent: Agent, thread: &str) -> String {
    text::digest(format!("{agent} {}", thread.to_lowercase()))
}

fn limits_among(agent: Agent, arguments: &[String]) -> Vec<Vec<String>> {
    let mut words = arguments.iter().take_while(|word| *word != "--").peekable();
    let mut limits = Vec::new();
    while let Some(word) = words.next() {
        // As in `--tools=Read` and `-cweb_search=disabled`.
        let name = if word.starts_with("--") { word.split('=').next() } else { word.get(..2) }.unwrap_or_default();
        let known = kept_flags(agent).iter().find(|(spellings, _)| spellings.split(' ').any(|one| one == name));
        let Some(&(_, most)) = known else { continue };
        // The one value of a flag can start with a dash, as a system prompt that is a list does.
        let is_long_flag = |value: &str| value.strip_prefix("--").is_some_and(|it| it.starts_with(char::is_alphabetic));
        let is_value = |value: &&String| if most == 1 { !is_long_flag(value) } else { !value.starts_with('-') };
        let most = if name == word { most } else { 0 };
        let mut limit = vec![word.clone()];
        limit.extend(std::iter::from_fn(|| words.next_if(is_value)).take(most).cloned());
        // macOS does not show an empty argument.
        limit.extend((most > 0 && limit.len() == 1).then(String::new));
        limits.push(limit);
    }
    limits
}

impl Launch {
    /// Notes how `thread`'s agent was started, if that agent is running this process.
    pub fn note(thread: &Thread, reported: &Reported) -> Option<Self> {
        let agent = thread.provider;
        let mut launch = Self::of_process(agent, &agent_above(agent)?);
        let before = Self::of(agent, &thread.id).ok().flatten().unwrap_or_default();
        launch.transcript = reported.transcript_path.clone().or(before.transcript.clone());
        launch.first_seen = before.first_seen.or_else(|| Some(Time::system()));
        let earlier = before.models.clone().filter(|_| before.pid == launch.pid);
        launch.models = match (earlier, reported.model.clone()) {
            (Some((first, _)), Some(last)) => Some((first, last)),
            (earlier, last) => earlier.or(last.clone().zip(last)),
        };
        // A thread on Codex's shared server has no command line of its own to name its model.
        if let Some((_, last)) = launch.models.as_ref().filter(|(first, last)| first != last || launch.pid.is_none()) {
            launch.limits.retain(|flag| !flag[0].starts_with("--model") && !flag[0].starts_with("-m"));
            launch.limits.push(vec![format!("--model={last}")]);
        }
        if launch != before {
            // In a sandbox this fails, and the watcher says what is missing when it matters.
            launch.save(thread).unwrap_or_default();
        }
        Some(launch)
    }

    fn of_process(agent: Agent, process: &AgentProcess) -> Self {
        let (mut variables, mut logins) = (BTreeMap::new(), BTreeMap::new());
        let folder = process.folder.clone().unwrap_or_default();
        for (name, value) in process.variables.iter().filter(|(_, value)| !value.is_empty()) {
            let (kept, value) = match decides(agent, name) {
                Some(Decides::Login) => (&mut logins, text::digest(value)),
                Some(Decides::Home) => (&mut variables, folder.join(value).display().to_string()),
                None if !VARIABLES.contains(&name.as_str()) => continue,
                Some(Decides::Endpoint | Decides::Model) | None => (&mut variables, value.clone()),
            };
            kept.insert(name.clone(), value);
        }
        Self {
            headless: process.is_headless(agent),
            pid: (!process.is_shared()).then_some(process.pid),
            transcript: None,
            first_seen: None,
            models: None,
            limits: limits_among(agent, &process.arguments),
            variables,
            logins: Some(logins),
            namespaces: confinement(),
        }
    }

    /// What to set, or with no value to remove, so that a program which inherits `own` is this agent again.
    ///
    /// Keys are not kept, so the agent gets those of `own`. It gets only the ones that it had, since another would
    /// bill another account, and a key that differs only if that belongs to the same endpoint.
    pub fn changes_to(&self, agent: Agent, own: &BTreeMap<String, String>) -> Vec<(String, Option<String>)> {
        let endpoint = |variables: &BTreeMap<String, String>| {
            let mut variables = variables.clone();
            variables.retain(|name, _| agent.reads(name) && decides(agent, name) == Some(Decides::Endpoint));
            variables
        };
        let same_endpoint = endpoint(own) == endpoint(&self.variables);
        let is_foreign = |name: &str, value: &String| match (&self.logins, decides(agent, name)) {
            (None, _) | (_, None) => false,
            (Some(had), Some(Decides::Login)) => {
                !had.get(name).is_some_and(|digest| same_endpoint || *digest == text::digest(value))
            }
            (Some(_), Some(Decides::Home | Decides::Endpoint | Decides::Model)) => !self.variables.contains_key(name),
        };
        let removed = own.iter().filter(|(name, value)| is_foreign(name, value)).map(|(name, _)| (name.clone(), None));
        removed.chain(self.variables.iter().map(|(name, value)| (name.clone(), Some(value.clone())))).collect()
    }

    /// The folder of its settings and threads.
    pub fn home(&self, agent: Agent) -> PathBuf {
        let variable = |name: &str| match self.logins {
            Some(_) => self.variables.get(name).map(PathBuf::from),
            None => std::env::var_os(name).map(PathBuf::from),
        };
        let user = variable("HOME").or_else(std::env::home_dir).unwrap_or_default();
        match agent {
            Agent::Codex => variable("CODEX_HOME").unwrap_or_else(|| user.join(".codex")),
            Agent::Claude => variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| user.join(".claude")),
            Agent::Gemini => variable("GEMINI_CLI_HOME").unwrap_or(user).join(".gemini"),
        }
    }

    fn save(&self, thread: &Thread) -> io::Result<()> {
        let path = state_folder("launches")?.join(file_name(thread.provider, &thread.id));
        crate::replace_note(&path, serde_json::to_vec(self)?)
    }

    pub fn of(agent: Agent, thread: &str) -> io::Result<Option<Self>> {
        match fs::read(state_folder("launches")?.join(file_name(agent, thread))) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => Ok(Some(serde_json::from_slice(&read?)?)),
        }
    }

    /// Whether it ran in a container or a sandbox that this process is not in.
    pub fn was_confined(&self) -> bool {
        self.namespaces != confinement()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_kept_as_typed_and_grants_and_prompts_are_not() {
        for (agent, line, kept) in [
            (Agent::Claude, "go --disallowedTools 'Bash(git *)' Edit -p", "--disallowedTools 'Bash(git *)' Edit"),
            (Agent::Claude, "--tools '' --allowedTools Bash --settings a.json go", "--tools '' --settings a.json"),
            (Agent::Claude, "--tools --setting-sources --model m", "--tools '' --setting-sources '' --model m"),
            (Agent::Claude, "--tools=Read go --restricted go -- --bare", "--tools=Read --restricted"),
            (
                Agent::Codex,
                "exec -ca=b go --disable shell_tool -s read-only -p tight",
                "-ca=b --disable shell_tool -p tight",
            ),
            (Agent::Gemini, "-s go --yolo --policy a b -p go", "-s --policy a b"),
            (Agent::Claude, "--append-system-prompt '- Be brief' go", "--append-system-prompt '- Be brief'"),
        ] {
            assert_eq!(limits_among(agent, &shlex::split(line).unwrap()).concat(), shlex::split(kept).unwrap());
        }
    }
}
