//! Checks that a config's values agree with each other.

use std::collections::HashSet;

use super::requirements::{Checked, require, variable_name};
use super::{NotifierMode, NotifierType, ProviderTarget, ReviewProfile, TargetType};
use crate::config::Config;
use crate::sessions::Agent;
use crate::{Error, Span, Status, text};

/// Each is described on every run, so their number is bounded.
const UNKNOWN_KEYS: usize = 50;

fn unique<'a>(section: &str, names: impl Iterator<Item = &'a str>) -> Checked {
    let mut seen = HashSet::new();
    for (index, name) in names.enumerate() {
        let key = || format!("{section}.{index}.name");
        require(!name.trim().is_empty(), key(), || format!("this [[{section}]] entry has no name"), "give it one")?;
        require(seen.insert(name), key(), || format!("[[{section}]] has \"{name}\" twice"), "rename or remove one")?;
    }
    Ok(())
}

/// Checks the config, and fills in the defaults that depend on other keys.
pub(super) fn settle(config: &mut Config) -> Checked {
    let mut unknown = config.remarks.iter().filter(|remark| !remark.go_only);
    if let Some(remark) = unknown.nth(UNKNOWN_KEYS) {
        let error = Error::refused(format!("it has more than {UNKNOWN_KEYS} unknown keys"));
        return Err((remark.key.clone(), error.hint("check that this file is a Fairway config")));
    }
    let on_a_server = is_server_address(&config.fairway.db_path.to_string_lossy());
    let hint = "set FAIRWAY_DB to it instead; a file in the repo must not choose a server or hold its password";
    require(!on_a_server, "fairway.db_path".into(), || "db_path is a server's address".into(), hint)?;
    states(config)?;
    respell(config);
    unique("roles", config.roles.iter().map(|role| role.name.as_str()))?;
    unique("checks", config.checks.iter().map(|check| check.name.as_str()))?;
    unique("review_profiles", config.review_profiles.iter().map(|profile| profile.name.as_str()))?;
    unique("workstream_profiles", config.workstream_profiles.iter().map(|profile| profile.name.as_str()))?;
    unique("external_notifiers", config.external_notifiers.iter().map(|notifier| notifier.name.as_str()))?;
    unique("monitors", config.monitors.iter().map(|monitor| monitor.name.as_str()))?;
    unique("advisory_provider_adapters", config.advisory_provider_adapters.iter().map(|entry| entry.name.as_str()))?;
    tasks(config)?;
    delivery(config)?;
    config.forge.iter().try_for_each(super::Forge::check)?;
    super::adapters::check_config(config)
}

/// A name in another letter case would otherwise be a domain of its own, which waives nothing and reaches nobody.
fn respell(config: &mut Config) {
    let known = Config {
        roles: config.roles.clone(),
        provider_targets: config.provider_targets.clone(),
        review_domain_aliases: config.review_domain_aliases.clone(),
        ..Config::default()
    };
    let in_profiles = config.review_profiles.iter_mut().flat_map(|profile| {
        let ReviewProfile {
            required_review_domains,
            waive_review_domains,
            defer_review_domains,
            inherit_review_domains,
            ..
        } = profile;
        [required_review_domains, waive_review_domains, defer_review_domains, inherit_review_domains]
            .into_iter()
            .flatten()
    });
    let in_notifiers = config.external_notifiers.iter_mut().flat_map(|notifier| &mut notifier.domains);
    for domain in config
        .provider_targets
        .iter_mut()
        .map(|target| &mut target.domain)
        .chain(in_profiles)
        .chain(in_notifiers)
        .chain(config.forge.iter_mut().flat_map(|forge| forge.reviewers.values_mut()).flat_map(|it| &mut it.0))
        .chain(&mut config.gates.default_review_domains)
    {
        *domain = known.spelled(domain.clone());
    }
    for role in config
        .review_routes
        .iter_mut()
        .map(|route| &mut route.reviewer)
        .chain(config.review_domain_aliases.values_mut())
    {
        *role = known.spelled(role.clone());
    }
    let aliases = std::mem::take(&mut config.review_domain_aliases).into_iter();
    config.review_domain_aliases = aliases.map(|(domain, role)| (known.spelled(domain), role)).collect();
    let kinds = &mut config.task_kinds;
    let allowed: Vec<_> = kinds.allowed.iter().map(|kind| (kind.as_str(), kind)).collect();
    if let Ok(kind) = text::pick("kind", &kinds.default, &allowed) {
        kinds.default = kind.clone();
    }
}

fn states(config: &mut Config) -> Checked {
    let states = &mut config.states;
    for status in &mut states.allowed {
        *status =
            status.as_str().to_lowercase().replace("in-progress", Status::IN_PROGRESS).parse().expect("still a name");
    }
    for needed in [Status::TODO, Status::IN_PROGRESS] {
        require(
            states.has(needed),
            "states.allowed".into(),
            || format!("[states] allowed lacks \"{needed}\""),
            "add it",
        )?;
    }
    if states.terminal.is_empty() {
        states.terminal = [Status::DONE, Status::CANCELLED].iter().filter_map(|name| states.named(name).ok()).collect();
    }
    let named = |key: &str, typed: &str| states.named(typed).map_err(|error| (format!("states.{key}"), error));
    let terminal = states.terminal.iter().map(|status| named("terminal", status.as_str())).collect::<Result<_, _>>()?;
    let transitions = states.transitions.iter().map(|(from, to)| {
        let from = if from == "*" { from.clone() } else { named("transitions", from)?.to_string() };
        Ok((from, named("transitions", to.as_str())?))
    });
    (states.transitions, states.terminal) = (transitions.collect::<Result<_, _>>()?, terminal);
    let usable = !states.terminal.is_empty() && !states.terminal.iter().any(|status| status.is(Status::TODO));
    let message = || "[states] needs a terminal state other than todo".into();
    require(usable, "states.terminal".into(), message, "set terminal = [\"done\"]")
}

fn tasks(config: &Config) -> Checked {
    if let Some(Err(error)) = config.fairway.task_id_pattern.as_deref().map(regex_lite::Regex::new) {
        let error = Error::refused(format!("task_id_pattern is not a regular expression: {error}"));
        return Err(("fairway.task_id_pattern".into(), error));
    }
    let kinds = &config.task_kinds;
    let allowed = kinds.allowed.is_empty() || kinds.allowed.contains(&kinds.default);
    let message = || format!("the default kind \"{}\" is not in [task_kinds] allowed", kinds.default);
    require(allowed, "task_kinds.default".into(), message, "add it there, or choose another default")?;
    let priorities = &config.task_priorities;
    let ranked = |rank| priorities.levels.is_empty() || priorities.levels.iter().any(|level| level.rank == rank);
    let message = || "the default priority is not one of the levels".into();
    require(priorities.default.is_none_or(ranked), "task_priorities.default".into(), message, "use a level's rank")?;
    for (index, route) in config.review_routes.iter().enumerate() {
        config.check_role(&route.reviewer).map_err(|error| (format!("review_routes.{index}.reviewer"), error))?;
    }
    for (domain, role) in &config.review_domain_aliases {
        config.check_role(role).map_err(|error| (format!("review_domain_aliases.{domain}"), error))?;
    }
    Ok(())
}

fn delivery(config: &Config) -> Checked {
    let notifier = |key: String, name: &str| {
        let names = config.external_notifiers.iter().map(|notifier| &notifier.name);
        let hint = text::suggestion(name, names, "add an [[external_notifiers]] entry of that name");
        require(config.notifier(name).is_some(), key, || format!("there is no notifier \"{name}\""), &hint)
    };
    for name in &config.watcher.escalate_to {
        notifier("watcher.escalate_to".into(), name)?;
    }
    if let Some(address) = &config.dashboard.public_url {
        let web = url::Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        let message = || "public_url is not a web address".into();
        require(web, "dashboard.public_url".into(), message, "write it like https://example.com/fairway")?;
    }
    for (index, target) in config.provider_targets.iter().enumerate() {
        let key = |name: &str| format!("provider_targets.{index}.{name}");
        require(!target.target.trim().is_empty(), key("target"), || "the target is empty".into(), "name one")?;
    }
    for (index, notifier) in config.external_notifiers.iter().enumerate() {
        let key = |name: &str| format!("external_notifiers.{index}.{name}");
        let variables = [
            ("target_env", &notifier.target_env),
            ("token_env", &notifier.token_env),
            ("secret_env", &notifier.secret_env),
        ];
        for (name, variable) in variables {
            variable_name(key(name), variable.as_deref())?;
        }
        let needs_address = !matches!(
            notifier.kind,
            NotifierType::Log | NotifierType::Noop | NotifierType::Desktop | NotifierType::Ntfy
        );
        let addressed = notifier.mode != NotifierMode::Send || !needs_address || notifier.target_env.is_some();
        let message = || format!("notifier \"{}\" has nowhere to send", notifier.name);
        require(addressed, key("name"), message, "set target_env to the variable that holds its URL")?;
    }
    for (index, role) in config.roles.iter().enumerate() {
        role.start.iter().try_for_each(|start| start.check(&format!("roles.{index}.start")))?;
    }
    for (index, monitor) in config.monitors.iter().enumerate() {
        let key = |name: &str| format!("monitors.{index}.{name}");
        let message = || format!("monitor \"{}\" has no command", monitor.name);
        require(
            !monitor.command.is_empty(),
            key("command"),
            message,
            "write it like command = [\"gh\", \"pr\", \"checks\"]",
        )?;
        require(monitor.interval > Span::ZERO, key("interval"), || "the interval is zero".into(), "write it like 30s")?;
    }
    Ok(())
}

pub(super) fn advice(config: &Config) -> Vec<String> {
    let mut advice = Vec::new();
    if !config.states.has(Status::REVIEW) {
        advice.push(
            "[states] has no \"review\", so no task is ever review-ready and no wake gives closeout advice".into(),
        );
    }
    if config.target_for("coordinator").is_none() {
        advice.push(
            "no [[provider_targets]] entry has domain \"coordinator\", so its wakes go to each task's author".into(),
        );
    }
    for target in &config.provider_targets {
        let Some(problem) = target.fault(config) else { continue };
        advice.push(format!("the target for \"{}\" {problem}, so wakes to it will fail", target.domain));
    }
    for notifier in &config.external_notifiers {
        let (name, kind) = (&notifier.name, notifier.kind);
        let remedy = if kind == NotifierType::Teams { "; the flow must let \"Anyone\" trigger it" } else { "" };
        advice.extend(
            notifier
                .unused_keys()
                .map(|key| format!("notifier \"{name}\" sets {key}, which {kind} does not use{remedy}")),
        );
    }
    let started = config.starts().map(|(role, start)| (role, start.agent));
    advice.extend(super::budget::advice(&config.budget, &started.collect::<Vec<_>>(), &config.provider_model_prices));
    advice
}

impl ProviderTarget {
    /// Why wakes to it cannot work, as the end of a sentence.
    pub fn fault(&self, config: &Config) -> Option<&'static str> {
        let is_agent = self.provider.as_deref().is_some_and(|name| name.parse::<Agent>().is_ok());
        match (self.kind, config.notifier(&self.target)) {
            (TargetType::Notifier, None) => Some("names no [[external_notifiers]] entry"),
            (TargetType::Notifier, Some(notifier)) if notifier.mode != NotifierMode::Send => {
                Some("is a notifier whose mode is not \"send\"")
            }
            (TargetType::Cli, _) if self.command.is_empty() => Some("has no command"),
            (TargetType::Thread, _) if !is_agent => Some("is a thread whose provider is not codex, claude or gemini"),
            _ => None,
        }
    }
}

/// Whether `typed` was meant for a server, rightly or not. Taken for a path, it would be printed.
pub fn is_server_address(typed: &str) -> bool {
    let typed = typed.trim().to_lowercase();
    ["://", "password=", "dbname="].iter().any(|sign| typed.contains(sign))
        || ["postgres:", "postgresql:"].iter().any(|scheme| typed.starts_with(scheme))
}
