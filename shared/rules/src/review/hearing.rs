//! How a reviewer hears of a request with nobody lifting a finger, if it does.

use fairway_model::sessions::{Focus, Park};
use fairway_model::{Domain, Party, Role, Time};
use fairway_state::View;

use crate::reach::{Address, Via, own_address};

#[derive(Debug, Clone, PartialEq)]
pub enum Hearing {
    /// It is asking for requests, until then.
    Listening(Time),
    Woken(Address),
    /// It has asked for news lately, so it is expected back until then.
    WhenItAsks(Option<Time>),
}

impl Hearing {
    /// It follows "will be told by".
    pub fn describe(&self, watcher_sends: bool) -> String {
        match self {
            Self::Listening(_) => "the wait that it is in".into(),
            Self::Woken(Address { via: Via::Start(_), .. }) => {
                format!(
                    "the watcher, which starts an agent for it{}",
                    if watcher_sends { "" } else { " once it is running" }
                )
            }
            Self::Woken(address) if watcher_sends => format!("the watcher, at {address}"),
            Self::Woken(address) => format!("the watcher, at {address}, once one is running"),
            Self::WhenItAsks(_) => "its next wait".into(),
        }
    }
}

/// With none, nobody is there to hear.
pub fn hearing_of(view: View<'_>, domain: &Domain, reviewer: &Role) -> Option<Hearing> {
    let wants_it = |park: &Park| match &park.focus {
        Focus::Domain(wanted) => wanted == domain || wanted.as_role() == *reviewer,
        Focus::Mine => park.role.as_ref() == Some(reviewer),
        Focus::Task(_) | Focus::Track(_) | Focus::Wait { .. } => false,
    };
    let parked_until = view
        .listeners_as([domain.as_role(), reviewer.clone()])
        .filter(|(_, park)| wants_it(park))
        .map(|(_, park)| park.listening_until)
        .max();
    if let Some(until) = parked_until.filter(|&until| !view.has_passed(until)) {
        return Some(Hearing::Listening(until));
    }
    let role = Party::Role(reviewer.clone());
    if let Some(address) = own_address(view, &role).filter(Address::has_transport) {
        return Some(Hearing::Woken(address));
    }
    let asked_until = parked_until.max(view.presence(&role).and_then(|presence| presence.asked_until))?;
    let expected_until = view.config.response_due(asked_until);
    (!view.has_passed(expected_until)).then_some(Hearing::WhenItAsks(expected_until))
}

/// Whether no agent of the role is listening, has asked for news lately, or can be woken.
pub fn is_unattended(view: View<'_>, role: &Role) -> bool {
    let is_deaf = |role: &Role| hearing_of(view, &role.as_domain(), role).is_none();
    if !role.is_anyone() {
        return is_deaf(role);
    }
    let played = view.parties().filter_map(|(_, presence)| presence.role()).filter(|role| **role != Role::agent());
    let configured = view.config.roles.iter().map(|role| &role.name);
    played.chain(configured).filter(|role| view.config.is_author(role)).all(is_deaf)
}
