//! The programs and variables that the watcher may use: those that the config named when it started.
//!
//! Agents can write the config, and the watcher runs outside their sandbox. So an edit that adds or changes one
//! waits for a restart, and until then the entry of that name works as it did.

use std::collections::BTreeMap;
use std::sync::Arc;

use fairway_model::Role;
use fairway_model::config::{Config, Forge, MonitorProgram, Notifier, NotifierMode, Start};
use fairway_model::sessions::Agent;
use fairway_rules::reach::{Address, Via};
use fairway_store::Project;
use fairway_watching::secret_variables;

use crate::transport::program::Launcher;
use crate::transport::{Outcome, Step, Transport, Variables};

/// Addresses that nothing can be sent to, each with the cause.
pub type Faults = BTreeMap<String, String>;

pub struct Permits {
    at_start: Arc<Config>,
    /// What makes the watcher trust an edit.
    renewal: &'static str,
}

fn unmapped(problem: impl std::fmt::Display) -> Outcome {
    Outcome::Refused(format!("mapping_required: {problem}"))
}

impl Permits {
    pub fn new(at_start: Arc<Config>) -> Self {
        Self { at_start, renewal: "a restart of the watcher" }
    }

    /// Under `--all` the watch starts on the config that was added, so a restart trusts nothing new.
    pub fn of(project: &Project) -> Self {
        let permits = Self::new(project.config.clone());
        let listed = |_| "a person to run `fairway project add` again";
        Self { renewal: project.mount.as_ref().map_or(permits.renewal, listed), ..permits }
    }

    pub fn launcher(&self, project: &Project) -> Launcher {
        let adapters = &self.at_start.advisory_provider_adapters;
        let of_models = || adapters.iter().flat_map(|entry| entry.variables().map(move |name| (entry.kind, name)));
        let logins = Agent::ALL.iter().flat_map(|&agent| {
            let its_own = of_models().filter(move |(kind, name)| kind.as_str() == agent.as_str() || agent.reads(name));
            its_own.map(move |(_, name)| (agent, name.clone()))
        });
        Launcher {
            root: project.root.clone(),
            config: project.config_path.clone(),
            secrets: secret_variables(&self.at_start).cloned().collect(),
            variables: Variables::default(),
            logins: logins.collect(),
        }
    }

    /// It says where a token goes and whose word is a verdict, so no edit of it applies.
    pub fn forge(&self) -> Option<&Forge> {
        self.at_start.forge.as_ref()
    }

    fn allows_notifier(&self, edited: &Notifier) -> bool {
        // A variable is permitted only in its place, or a token could be sent to another notifier's address.
        let same = |known: &Notifier| {
            (known.kind, &known.from, &known.to) == (edited.kind, &edited.from, &edited.to)
                && (&known.target_env, &known.token_env, &known.secret_env)
                    == (&edited.target_env, &edited.token_env, &edited.secret_env)
        };
        edited.variables().next().is_none() || self.at_start.external_notifiers.iter().any(same)
    }

    fn allows_target(&self, command: &[String]) -> bool {
        self.at_start.provider_targets.iter().any(|entry| entry.command == command)
    }

    fn allows_monitor(&self, edited: &MonitorProgram) -> bool {
        self.at_start.monitors.iter().any(|known| known.command == edited.command)
    }

    /// With none, the entry is new.
    pub fn monitor<'a>(&'a self, edited: &'a MonitorProgram) -> Option<&'a MonitorProgram> {
        let before = || self.at_start.monitors.iter().find(|known| known.name == edited.name);
        if self.allows_monitor(edited) { Some(edited) } else { before() }
    }

    /// As it was at start-up. An edit can only take it away, or lower its `max`.
    pub fn start(&self, config: &Config, role: &Role) -> Option<Start> {
        let (before, edited) = (self.at_start.start_of(role)?, config.start_of(role)?);
        Some(Start { max: before.max.min(edited.max), ..before.clone() })
    }

    /// The error is the outcome of every wake to `address`.
    pub fn transport(&self, config: &Config, address: Option<&Address>) -> Step<Transport> {
        let Some(address) = address else {
            return Err(unmapped("nobody can be reached; add a [[provider_targets]] entry for domain \"coordinator\""));
        };
        let name = &address.target;
        match &address.via {
            Via::Nothing => Err(unmapped(format_args!(
                "{address} has no transport; give its [[provider_targets]] entry a type that delivers"
            ))),
            Via::Thread(thread, pane) => Ok(Transport::Thread(thread.clone(), pane.clone())),
            Via::Start(role) if self.at_start.start_of(role).is_none() => {
                Err(Outcome::Held(self.has_changed(format_args!("start for {role}"))))
            }
            Via::Start(_) => Err(Outcome::Held("only `fairway watch --send` starts agents".into())),
            Via::Output => Ok(Transport::Output),
            Via::Pane(pane) => Ok(Transport::Pane(pane.clone())),
            Via::Cli(command) if self.allows_target(command) => Ok(Transport::Program(command.clone())),
            Via::Cli(_) => {
                let mut before = self.at_start.provider_targets.iter().filter(|entry| !entry.command.is_empty());
                let before = before.find(|entry| entry.target == *name).map(|entry| entry.command.clone());
                before.map(Transport::Program).ok_or_else(|| Outcome::Held(self.is_new("target", name)))
            }
            Via::Notifier => {
                let missing =
                    || unmapped(format_args!("there is no notifier {name}; add it to [[external_notifiers]]"));
                let edited = config.notifier(name).ok_or_else(missing)?;
                if edited.mode != NotifierMode::Send {
                    return Err(unmapped(format_args!("notifier {name} has mode {}; set it to send", edited.mode)));
                }
                let notifier = if self.allows_notifier(edited) { Some(edited) } else { self.at_start.notifier(name) };
                let notifier = notifier.ok_or_else(|| Outcome::Held(self.is_new("notifier", name)))?;
                Ok(Transport::notifier(notifier))
            }
        }
    }

    fn is_new(&self, what: &str, name: &str) -> String {
        format!("the config's {what} {name} names a new program or destination, which waits for {}", self.renewal)
    }

    fn has_changed(&self, what: impl std::fmt::Display) -> String {
        format!("the config's {what} has changed, which waits for {}", self.renewal)
    }

    /// The edits that wait for a restart, and what would make a wake or a monitor fail.
    pub fn problems(&self, config: &Config, launcher: &Launcher) -> (Vec<String>, Faults) {
        let (mut problems, mut faults) = (Vec::new(), Faults::new());
        if config.forge.is_some() && config.forge.as_ref() != self.forge() {
            problems.push(self.has_changed("[forge]"));
        }
        for notifier in config.external_notifiers.iter().filter(|notifier| !self.allows_notifier(notifier)) {
            problems.push(self.is_new("notifier", &notifier.name));
        }
        for entry in &config.provider_targets {
            problems.extend(
                (!entry.command.is_empty() && !self.allows_target(&entry.command))
                    .then(|| self.is_new("target", &entry.target)),
            );
        }
        for monitor in &config.monitors {
            let missing =
                || launcher.find(&monitor.command[0]).err().map(|why| format!("monitor {}: {why}", monitor.name));
            problems.extend(if self.allows_monitor(monitor) {
                missing()
            } else {
                Some(self.is_new("monitor", &monitor.name))
            });
        }
        for (role, start) in config.starts() {
            if self.start(config, role).as_ref() != Some(start) {
                problems.push(self.has_changed(format_args!("start for {role}")));
                continue;
            }
            for why in start.programs().into_iter().filter_map(|program| launcher.find(program).err()) {
                problems.push(format!("role {role}: {why}"));
                faults.insert(Address::start(role).to_string(), why);
            }
        }
        let targets = config.provider_targets.iter().map(Address::from).filter(Address::has_transport);
        for address in targets.chain(config.escalation_notifiers().map(|notifier| Address::notifier(&notifier.name))) {
            let checked = self.transport(config, Some(&address)).map_err(|outcome| outcome.detail().to_owned());
            let problem = checked.and_then(|transport| transport.check(launcher)).err();
            faults.extend(problem.clone().map(|problem| (address.to_string(), problem)));
            problems.extend(problem.filter(|problem| !problems.contains(problem)));
        }
        (problems, faults)
    }
}
