//! Where a party is reached.

use std::fmt;

use fairway_model::config::{ProviderTarget, TargetType};
use fairway_model::sessions::{Agent, Pane, Registration, Thread};
use fairway_model::wakes::WakeAttempt;
use fairway_model::{Party, Role};
use fairway_state::{Contact, Task, View};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    pub provider: String,
    pub target: String,
    pub via: Via,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Via {
    /// The `[[external_notifiers]]` entry that the target names.
    Notifier,
    /// With the pane that it was last seen in.
    Thread(Thread, Option<Pane>),
    Pane(Pane),
    /// The program of a `[[provider_targets]]` entry.
    Cli(Vec<String>),
    /// An agent of this role is started to hear it.
    Start(Role),
    /// The watcher's own output, for a person who has no notifier.
    Output,
    /// Told by hand, or by `wait block`.
    Nothing,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reach {
    pub address: Address,
    /// The address is someone else's, so the party itself may never hear.
    pub stand_in: bool,
}

impl Address {
    pub fn has_transport(&self) -> bool {
        self.via != Via::Nothing
    }

    pub fn notifier(name: &str) -> Self {
        Self { provider: TargetType::Notifier.to_string(), target: name.into(), via: Via::Notifier }
    }

    pub fn output() -> Self {
        Self { provider: "watcher".into(), target: "output".into(), via: Via::Output }
    }

    pub fn start(role: &Role) -> Self {
        Self { provider: WakeAttempt::START.into(), target: role.to_string(), via: Via::Start(role.clone()) }
    }

    pub fn of_session(session: &Registration) -> Option<Self> {
        Self::at(session.thread.as_ref(), session.pane.as_ref())
    }

    fn of_contact(contact: Contact<'_>) -> Option<Self> {
        Self::at(contact.thread, contact.pane)
    }

    fn at(thread: Option<&Thread>, pane: Option<&Pane>) -> Option<Self> {
        let (provider, target, via) = match (thread, pane) {
            (Some(thread), pane) => (thread.provider.as_str(), &thread.id, Via::Thread(thread.clone(), pane.cloned())),
            (None, Some(pane)) => (TargetType::Tmux.as_str(), &pane.pane, Via::Pane(pane.clone())),
            (None, None) => return None,
        };
        Some(Self { provider: provider.into(), target: target.clone(), via })
    }
}

impl From<&ProviderTarget> for Address {
    fn from(entry: &ProviderTarget) -> Self {
        let (target, agent) =
            (entry.target.clone(), entry.provider.as_deref().and_then(|name| name.parse::<Agent>().ok()));
        let via = match (entry.kind, agent) {
            (TargetType::Notifier, _) => Via::Notifier,
            (TargetType::Thread, Some(provider)) => {
                Via::Thread(Thread { provider, id: target.clone(), cwd: None }, None)
            }
            (TargetType::Tmux, _) => Via::Pane(Pane { pane: target.clone(), ..Pane::default() }),
            (TargetType::Cli, _) if !entry.command.is_empty() => Via::Cli(entry.command.clone()),
            (TargetType::Generic | TargetType::Thread | TargetType::Cli, _) => Via::Nothing,
        };
        Self { provider: entry.provider.clone().unwrap_or_else(|| entry.kind.to_string()), target, via }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.provider, self.target)
    }
}

/// The address that belongs to the party itself.
pub fn own_address(view: View<'_>, party: &Party) -> Option<Address> {
    match party {
        Party::Session(_) => match view.contact(party) {
            // Only a start gives it a turn, or its role's limit would not hold.
            Contact { started_for: Some(_), role, .. } => start_address(view, role?),
            contact => Address::of_contact(contact).filter(|_| !contact.has_ended),
        },
        Party::Role(role) => {
            let is_an_agent = |address: &Address| matches!(address.via, Via::Thread(..) | Via::Pane(_) | Via::Cli(_));
            match standing_address(view, role) {
                Some(address) if is_an_agent(&address) => Some(address),
                other => start_address(view, role).or(other),
            }
        }
        Party::User(_) => None,
        Party::Escalation => addresses_of_person(view).into_iter().next(),
    }
}

fn start_address(view: View<'_>, role: &Role) -> Option<Address> {
    view.config.start_of(role).map(|_| Address::start(role))
}

/// Where a role is reached with no agent being started.
fn standing_address(view: View<'_>, role: &Role) -> Option<Address> {
    let newest = view.answering_for(role).and_then(|session| own_address(view, session));
    newest.or_else(|| view.config.target_for(role.as_str()).map(Address::from))
}

/// What needs a person goes to each of these. There is always one.
pub fn addresses_of_person(view: View<'_>) -> Vec<Address> {
    let notifiers: Vec<_> =
        view.config.escalation_notifiers().map(|notifier| Address::notifier(&notifier.name)).collect();
    if notifiers.is_empty() { vec![Address::output()] } else { notifiers }
}

pub fn role_of(view: View<'_>, party: &Party, task: Option<&Task>) -> Option<Role> {
    match party {
        Party::Role(role) => Some(role.clone()),
        Party::Session(_) => {
            let as_author = || task.filter(|task| task.author_party() == *party).map(|task| &task.owner);
            view.contact(party).role.or_else(as_author).cloned()
        }
        Party::User(_) | Party::Escalation => None,
    }
}

/// Its own address, else its role's, else the coordinator's, for whom the task's author can stand in.
pub fn reach_of(view: View<'_>, party: &Party, task: Option<&Task>) -> Option<Reach> {
    let direct = |party: &Party| {
        let contact = if let Party::Session(_) = party { view.contact(party) } else { Contact::default() };
        // An agent is started for a task, and never in the place of a session that may still be at work.
        let may_start = task.is_some() && (contact.has_ended || !matches!(party, Party::Session(_)));
        let by_role = || match role_of(view, party, task)? {
            role if may_start => own_address(view, &Party::Role(role)),
            role => standing_address(view, &role),
        };
        // A thread can be resumed after its session has ended.
        let resumed =
            || Address::of_contact(contact).filter(|_| contact.thread.is_some() && contact.started_for.is_none());
        match party {
            Party::Role(_) => by_role(),
            _ => own_address(view, party).or_else(by_role).or_else(resumed),
        }
    };
    let stand_in = || direct(&Party::coordinator()).or_else(|| direct(&task?.author_party()));
    match direct(party) {
        Some(address) if address.has_transport() || *party == Party::coordinator() => {
            Some(Reach { address, stand_in: false })
        }
        own => match stand_in().filter(|address| own.is_none() || address.has_transport()) {
            Some(address) => Some(Reach { address, stand_in: true }),
            None => own.map(|address| Reach { address, stand_in: false }),
        },
    }
}

/// What `--target` names. Without `provider`: the session or entry that has it, else the coordinator's kind of target.
pub fn address_named(view: View<'_>, provider: Option<&str>, target: &str) -> Address {
    let sessions = view.sessions().filter_map(|(id, _, session)| Some((Some(id), Address::of_session(session)?)));
    let entries = view.config.provider_targets.iter().map(|entry| (None, Address::from(entry)));
    let agent = provider.and_then(|name| name.parse::<Agent>().ok());
    let same_provider = |address: &Address| {
        provider.is_none_or(|name| name == address.provider)
            || agent.is_some() && address.provider.parse().ok() == agent
    };
    let mut known = sessions
        .chain(entries)
        .filter(|(id, address)| address.target == target || id.is_some_and(|id| id.as_str() == target));
    if let Some((_, address)) = known.find(|(_, address)| same_provider(address)) {
        return address;
    }
    let coordinator = view.config.target_for(Role::coordinator().as_str());
    let is_notifier = view.config.notifier(target).is_some();
    let (kind, provider) = match (provider, coordinator) {
        (Some(name), _) if agent.is_some() => (TargetType::Thread, Some(name)),
        (Some("tmux"), _) => (TargetType::Tmux, provider),
        _ if is_notifier => (TargetType::Notifier, provider),
        (Some(_), _) | (None, None) => (TargetType::Generic, provider),
        (None, Some(entry)) if matches!(entry.kind, TargetType::Thread | TargetType::Tmux) => {
            (entry.kind, entry.provider.as_deref())
        }
        // A notifier or a program has one destination, so the target can only be passed on to it as a label.
        (None, Some(entry)) => return entry.into(),
    };
    let domain = Role::coordinator().as_domain();
    Address::from(&ProviderTarget {
        domain,
        provider: provider.map(Into::into),
        kind,
        target: target.into(),
        command: Vec::new(),
    })
}

impl Address {
    pub fn is_on_one_host(&self) -> bool {
        matches!(self.via, Via::Thread(..) | Via::Pane(_))
    }
}
