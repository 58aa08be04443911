//! Whether the watcher has the programs and variables that it needs.

use std::collections::BTreeSet;

use fairway_host::{has_a_screen, local_caller, variable};
use fairway_model::config::{Adapter, Config, NotifierType};
use fairway_model::sessions::Agent;
use fairway_model::{Result, text};
use fairway_rules::reach::{Address, Via, own_address};
use fairway_state::View;
use fairway_store::{Equipment, Heartbeat, Reader};
use fairway_watching::needed_variables;

use super::Check;

/// Whether a program can be run from the project's root, with this `PATH` or else the caller's.
pub type Finder<'a> = &'a dyn Fn(&str, Option<&str>) -> bool;

/// The environment of this host's sending watcher. With none running, the caller's stands in.
pub(super) struct Environment<'a> {
    watchers: Option<Equipment>,
    finder: Finder<'a>,
}

impl<'a> Environment<'a> {
    pub fn of(reader: &mut Reader, finder: Finder<'a>) -> Result<Self> {
        let (host, now) = (format!("{}:", local_caller(None, None).host), reader.now());
        let beats = reader.leases::<Heartbeat>()?.into_iter();
        let here = beats.filter(|beat| beat.is_live(now) && beat.value.sending && beat.holder.starts_with(&host));
        Ok(Self { watchers: here.max_by_key(|beat| beat.expires_at).and_then(|beat| beat.value.equipment), finder })
    }

    /// A service that was started at boot knows of no screen, and still reaches the one that its user logs in to.
    pub fn has_a_desktop(&self) -> bool {
        let watcher_has_one = self.watchers.as_ref().is_some_and(|watchers| watchers.has_a_screen);
        (has_a_screen() || watcher_has_one) && self.has(NotifierType::DESKTOP_PROGRAM)
    }

    fn has(&self, program: &str) -> bool {
        (self.finder)(program, self.watchers.as_ref().map(|watchers| watchers.search_path.as_str()))
    }

    pub fn programs(&self, view: View<'_>) -> Vec<Check> {
        let config = view.config;
        let sessions = view.world.parties.keys().filter_map(|party| own_address(view, party));
        let addresses = config.provider_targets.iter().map(Address::from).chain(sessions);
        let to_wake = addresses.filter_map(|address| match address.via {
            Via::Thread(thread, _) => Some(thread.provider.to_string()),
            Via::Pane(_) => Some("tmux".into()),
            Via::Cli(command) => command.into_iter().next(),
            Via::Notifier | Via::Start(_) | Via::Output | Via::Nothing => None,
        });
        let to_poll = config.monitors.iter().filter_map(|monitor| monitor.command.first().cloned());
        let to_start = config.starts().flat_map(|(_, start)| start.programs()).map(String::from);
        let needed: BTreeSet<_> = to_wake.chain(to_start).chain(to_poll).collect();
        let missing = needed.iter().filter(|program| !self.has(program)).map(|program| {
            let remedy = match (self.finder)(program, None) {
                true => "this shell has it; restart the watcher from here, or run `fairway service install` again",
                false => "install it, or put it on the watcher's PATH",
            };
            Check::fail("programs", format!("the watcher needs {program}, which is not found"), remedy)
        });
        // Advice is asked for from a shell, and not by the running watcher.
        let kinds = adapters(config).map(|adapter| adapter.kind.to_string());
        let to_ask: BTreeSet<_> = kinds.filter(|kind| kind.parse::<Agent>().is_ok()).collect();
        let unaskable = to_ask.iter().filter(|program| !(self.finder)(program, None)).map(|program| {
            Check::fail("programs", format!("advice needs {program}, which is not found"), "install it")
        });
        Check::or_pass(missing.chain(unaskable).collect(), "programs", found(&(&needed | &to_ask)))
    }

    /// Only names are ever shown.
    pub fn variables(&self, config: &Config, is_watched: bool) -> Vec<Check> {
        // The forge has a check of its own.
        let is_forges = |name: &&String| config.forge.as_ref().is_some_and(|forge| forge.token_env == **name);
        let for_wakes: BTreeSet<_> = needed_variables(config).filter(|name| !is_forges(name)).cloned().collect();
        let needed = &for_wakes | &adapters(config).flat_map(Adapter::variables).cloned().collect();
        let problem = |name: &String| match self.watchers.as_ref().filter(|_| for_wakes.contains(name)) {
            Some(watchers) => watchers.unset.contains(name).then(|| {
                Check::fail("variables", format!("the running watcher lacks {name}"), "set it there, and restart that")
            }),
            // Credentials belong in the watcher's environment and not in an agent's, so their absence proves nothing.
            None => variable(name).is_none().then(|| {
                let remedy = match is_watched && for_wakes.contains(name) {
                    true => "run `fairway doctor` on the watcher's host",
                    false => "export it where the watcher will run",
                };
                Check::warn("variables", format!("{name} is not set here"), remedy)
            }),
        };
        Check::or_pass(needed.iter().filter_map(problem).collect(), "variables", found(&needed))
    }
}

fn adapters(config: &Config) -> impl Iterator<Item = &Adapter> {
    config.advisory_provider_adapters.iter().filter(|adapter| adapter.refuse_if_disabled().is_ok())
}

fn found(needed: &BTreeSet<String>) -> String {
    if needed.is_empty() { "none is needed".into() } else { format!("found {}", text::listed(needed)) }
}
