//! Whether each way of sending a wake works. The dashboard tries none: it goes by the config and the watcher's record.

use std::collections::{BTreeMap, HashMap};

use fairway_model::config::{Config, Notifier, NotifierMode, NotifierType};
use fairway_model::wakes::{WakeAttempt, WatcherHealth};
use fairway_model::{Time, text};
use fairway_rules::reach::{Address, Via, addresses_of_person};
use fairway_rules::wakes::{WakeRow, WakeState};
use fairway_state::View;

use super::badges::{Badge, FAILED, IDLE, STALE};

/// A provider and a target, which is all that the record has of an address.
type Place<'a> = (&'a str, &'a str);

pub struct Channel {
    pub provider: Option<String>,
    pub target: Option<String>,
    /// Who is reached through it.
    pub users: String,
    pub health: Health,
}

pub struct Health {
    pub state: Badge,
    /// It can quote an address or a receiver, so no link is shown it.
    pub detail: String,
    pub tried_at: Option<Time>,
    pub is_broken: bool,
}

pub struct Record<'a> {
    view: View<'a>,
    watcher: &'a WatcherHealth,
    /// Of those that went out or failed.
    newest: HashMap<Place<'a>, (Time, &'a WakeAttempt)>,
    /// The wakes that have failed there, and are still to go out.
    failing: BTreeMap<Place<'a>, Vec<&'a WakeRow>>,
}

fn place<'a>(provider: &'a Option<String>, target: &'a Option<String>) -> Option<Place<'a>> {
    provider.as_deref().zip(target.as_deref())
}

fn is_a_log(config: &Config, (provider, target): Place<'_>) -> bool {
    let output = Address::output();
    (provider, target) == (&output.provider, &output.target)
        || config.notifier(target).is_some_and(|notifier| notifier.kind == NotifierType::Log)
}

/// "Sent" would suggest that somebody may have heard of what was only logged.
pub fn outcome(config: &Config, attempt: &WakeAttempt) -> Badge {
    match place(&attempt.provider, &attempt.target).filter(|_| attempt.went_out()) {
        Some(place) if is_a_log(config, place) => Badge::logged(),
        _ if attempt.went_out() && attempt.stand_in => Badge::new(("idle", "sent"), "Sent to a stand-in"),
        _ => Badge::delivery(&attempt.state),
    }
}

pub fn state_of(config: &Config, wake: &WakeRow) -> Badge {
    let was_sent = matches!(wake.state, WakeState::Sent | WakeState::NotificationDelivered);
    match place(&wake.provider, &wake.target).filter(|_| was_sent) {
        Some(place) if is_a_log(config, place) => Badge::logged(),
        _ => Badge::wake(&wake.state),
    }
}

pub fn is_failing(wake: &WakeRow) -> bool {
    wake.state <= WakeState::Retrying
}

impl<'a> Record<'a> {
    pub fn new(view: View<'a>, watcher: &'a WatcherHealth, wakes: &'a [WakeRow]) -> Self {
        let mut attempts: Vec<_> =
            view.subjects().filter_map(|subject| view.mailbox(&subject)).flat_map(|mailbox| &mailbox.wakes).collect();
        attempts.retain(|attempt| attempt.went_out() || attempt.state.is_failure());
        attempts.sort_by_key(|attempt| attempt.id);
        let newest = attempts.into_iter().filter_map(|attempt| {
            Some((place(&attempt.provider, &attempt.target)?, (attempt.created_at, &*attempt.fact)))
        });
        let mut failing = BTreeMap::<_, Vec<_>>::new();
        for wake in wakes.iter().filter(|wake| is_failing(wake)) {
            place(&wake.provider, &wake.target)
                .into_iter()
                .for_each(|place| failing.entry(place).or_default().push(wake));
        }
        Self { view, watcher, newest: newest.collect(), failing }
    }

    /// Those of the config, and any agent's own that is failing. The broken ones come first.
    pub fn channels(&self) -> Vec<Channel> {
        let config = self.view.config;
        let mut users = BTreeMap::<Address, Vec<String>>::new();
        let named = config.provider_targets.iter().map(|entry| (Address::from(entry), entry.domain.to_string()));
        let started = config.starts().map(|(role, _)| (Address::start(role), role.to_string()));
        let of_people = addresses_of_person(self.view).into_iter().map(|address| (address, "people".into()));
        named.chain(started).chain(of_people).for_each(|(address, user)| users.entry(address).or_default().push(user));
        for Notifier { name, .. } in &config.external_notifiers {
            if !users.keys().any(|address| address.via == Via::Notifier && address.target == *name) {
                users.insert(Address::notifier(name), vec!["nobody in the config".into()]);
            }
        }
        let channel = |(provider, target): Place<'_>, users, health| Channel {
            provider: Some(provider.into()),
            target: Some(target.into()),
            users,
            health,
        };
        let configured =
            users.iter().map(|(to, users)| channel((&to.provider, &to.target), text::listed(users), self.health(to)));
        let is_listed = |place: &Place<'_>| users.keys().any(|to| (to.provider.as_str(), to.target.as_str()) == *place);
        let others = self
            .failing
            .iter()
            .filter(|(place, _)| !is_listed(place))
            .filter_map(|(&place, _)| Some(channel(place, "an agent".into(), self.failure(place)?)));
        let mut channels: Vec<_> = configured.chain(others).collect();
        channels.sort_by_key(|channel| !channel.health.is_broken);
        channels
    }

    pub fn health(&self, address: &Address) -> Health {
        let (config, place) = (self.view.config, (address.provider.as_str(), address.target.as_str()));
        let newest = self.newest.get(&place);
        let health = |state, detail: &str, is_broken| Health {
            state,
            detail: detail.into(),
            tried_at: newest.map(|(at, _)| *at),
            is_broken,
        };
        let notifier = config.notifier(&address.target).filter(|_| address.via == Via::Notifier);
        if let Some(Notifier { mode, .. }) = notifier.filter(|notifier| notifier.mode != NotifierMode::Send) {
            let label = if *mode == NotifierMode::DryRun { "Dry run" } else { "Turned off" };
            let is_needed = self.is_named(address);
            let remedy = "It sends nothing until its mode is \"send\" in the config.";
            return health(Badge::new(if is_needed { FAILED } else { IDLE }, label), remedy, is_needed);
        }
        let entry = config.provider_targets.iter().find(|&entry| Address::from(entry) == *address);
        let mistake =
            entry.and_then(|entry| entry.fault(config)).map(|fault| format!("Its entry in the config {fault}."));
        if let Some(cause) = mistake.as_ref().or(self.watcher.faults.get(&address.to_string())) {
            return health(Badge::new(FAILED, "Cannot send"), cause, true);
        }
        if !address.has_transport() {
            let detail = "Its agents have to be running and waiting, or be told by hand.";
            return health(Badge::new(("idle", "silent"), "Sends no wake-ups"), detail, false);
        }
        if let Some(failure) = self.failure(place) {
            return failure;
        }
        match newest {
            _ if !self.watcher.sending => health(Badge::new(STALE, "No watcher sends"), "", false),
            _ if is_a_log(config, place) => {
                health(Badge::logged(), "Nobody hears of it without reading the log.", false)
            }
            Some((_, attempt)) => {
                health(Badge::delivery(&attempt.state), attempt.reason.as_deref().unwrap_or(""), false)
            }
            None => health(Badge::new(IDLE, "Not tried yet"), "No wake-up about open work has gone this way.", false),
        }
    }

    /// Whether what needs a person gets further than a log.
    pub fn reaches_people(&self) -> bool {
        addresses_of_person(self.view).iter().any(|to| !is_a_log(self.view.config, (&to.provider, &to.target)))
    }

    fn is_named(&self, address: &Address) -> bool {
        let targets = self.view.config.provider_targets.iter().map(Address::from);
        targets.chain(addresses_of_person(self.view)).any(|named| named == *address)
    }

    /// A channel is failing while a wake is stuck in it, or until one goes out after the last that failed.
    fn failure(&self, place: Place<'_>) -> Option<Health> {
        let (newest, stuck) = (self.newest.get(&place), self.failing.get(&place).map_or(&[][..], Vec::as_slice));
        let last_failed = newest.map(|(_, attempt)| attempt).filter(|attempt| !attempt.went_out());
        let cause = last_failed.map(|attempt| &attempt.reason).or(stuck.first().map(|wake| &wake.reason))?;
        let label = match stuck.len() {
            0 => "Last wake-up failed".into(),
            count => format!("{} failing", text::counted(count, "wake-up")),
        };
        Some(Health {
            state: Badge::new(FAILED, label),
            detail: cause.clone().unwrap_or_default(),
            tried_at: newest.map(|(at, _)| *at),
            is_broken: true,
        })
    }
}
