//! What trusting a config lets the watcher run and read.

use fairway_model::config::{Adapter, Config, Notifier, NotifierMode, Start};
use fairway_model::{Role, text};

/// Every variable that the config says holds a destination or a credential.
pub fn secret_variables(config: &Config) -> impl Iterator<Item = &String> {
    let of_notifiers = config.external_notifiers.iter().flat_map(Notifier::variables);
    let of_models = config.advisory_provider_adapters.iter().flat_map(Adapter::variables);
    of_notifiers.chain(of_models).chain(config.forge.iter().map(|forge| &forge.token_env))
}

/// Those that a running watcher cannot do without.
pub fn needed_variables(config: &Config) -> impl Iterator<Item = &String> {
    let sending = config.external_notifiers.iter().filter(|notifier| notifier.mode == NotifierMode::Send);
    sending.flat_map(Notifier::variables).chain(config.forge.iter().map(|forge| &forge.token_env))
}

fn describe_start(role: &Role, start: &Start) -> String {
    let runs = start.agent.map_or_else(|| format!("{:?}", start.command), |agent| agent.to_string());
    let lists = [
        ("model", start.model.as_slice()),
        ("args", &start.args),
        ("writable", &start.writable),
        ("hosts", &start.hosts),
    ];
    let given =
        lists.iter().filter(|(_, values)| !values.is_empty()).map(|(name, values)| format!(", {name} {values:?}"));
    format!("role {role} starts {runs}, {} at a time{}", start.max, given.collect::<String>())
}

/// Everything that is permitted, one line each.
pub fn permitted_by(config: &Config) -> Vec<String> {
    let notifiers = config.external_notifiers.iter().filter_map(|entry| {
        entry.variables().next()?;
        let mails =
            if entry.to.is_empty() { String::new() } else { format!(", and mails {}", text::listed(&entry.to)) };
        Some(format!("notifier {} reads {}{mails}", entry.name, text::listed(entry.variables())))
    });
    let targets = config.provider_targets.iter().filter(|entry| !entry.command.is_empty());
    let targets = targets.map(|entry| format!("the target for {} runs {:?}", entry.domain, entry.command));
    let monitors = config.monitors.iter().map(|entry| format!("monitor {} runs {:?}", entry.name, entry.command));
    let starts = config.starts().map(|(role, start)| describe_start(role, start));
    let forge = config.forge.iter().flat_map(|forge| {
        let token = forge.api().map(|api| format!("the forge at {api} gets {}", forge.token_env));
        let reviewers = forge.reviewers.iter();
        token.into_iter().chain(reviewers.map(|(name, it)| format!("{name} reviews there for {}", text::listed(&it.0))))
    });
    notifiers.chain(forge).chain(targets).chain(monitors).chain(starts).collect()
}
