//! Which wakes share a message, and that message's id.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fairway_model::sessions::{Pane, Thread};
use fairway_model::wakes::NewsKind;
use fairway_model::{Party, text};
use fairway_rules::reach::{Address, Via};
use fairway_rules::waits::Action;
use fairway_rules::wakes::Wake;
use foldhash::HashSet;

use crate::transport::ReadBy;

/// An address, less whatever can differ between two ways of naming it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Destination(Option<(String, Via)>);

impl Destination {
    pub fn of(wake: &Wake) -> Self {
        Self(wake.address().map(|Address { target, via, .. }| {
            let via = match via {
                Via::Thread(thread, _) => Via::Thread(Thread { cwd: None, ..thread.clone() }, None),
                Via::Pane(pane) => Via::Pane(Pane { command: None, ..pane.clone() }),
                Via::Notifier | Via::Output | Via::Cli(_) | Via::Start(_) | Via::Nothing => via.clone(),
            };
            (target.clone(), via)
        }))
    }
}

pub struct Bundle {
    pub id: String,
    pub wakes: Vec<Wake>,
}

impl Bundle {
    /// The way of naming its destination that says the most.
    pub fn address(&self) -> Option<&Address> {
        self.wakes.iter().filter_map(Wake::address).max_by_key(|address| &address.via)
    }
}

/// Makes messages of wakes for one destination, repeats first. `withheld` are the ids of repeats that are not all here.
pub fn bundle(wakes: Vec<Wake>, read_by: ReadBy, withheld: &HashSet<String>) -> Vec<Bundle> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for wake in wakes {
        let by_task = read_by == ReadBy::Program;
        // An agent or a person cannot tell a duplicate, so only what was cut off mid-send is kept apart for them.
        let repeats = wake.repeats.as_ref().filter(|repeat| by_task || repeat.interrupted);
        let request = (wake.kind() == NewsKind::ReviewRequested).then(|| wake.news[0].key.clone());
        let apart = by_task.then(|| (wake.subject.clone(), request, wake.recipient == Party::Escalation));
        groups
            .entry((Reverse(repeats.map(|repeat| repeat.id.clone())), apart))
            .or_insert_with(|| Vec::with_capacity(1))
            .push(wake);
    }
    groups.into_values().map(|wakes| Bundle { id: id_of(&wakes, withheld), wakes }).collect()
}

fn id_of(wakes: &[Wake], withheld: &HashSet<String>) -> String {
    // Being told to go on does not make a retry another message, which would put its news in the thread twice.
    let is_news = |wake: &&Wake| wake.news.iter().any(|news| news.wait.action != Action::ResumeTurn);
    let has_news = wakes.iter().any(|wake| is_news(&wake));
    let wakes: Vec<_> = wakes.iter().filter(|wake| !has_news || is_news(wake)).collect();
    let repeated = wakes[0].repeats.as_ref().map(|repeat| &repeat.id).filter(|&id| {
        !withheld.contains(id) && wakes.iter().all(|wake| wake.repeats.as_ref().is_some_and(|repeat| repeat.id == *id))
    });
    match (repeated, &wakes[..]) {
        (Some(id), _) => id.clone(),
        (None, [only]) => only.signature.clone(),
        (None, _) => {
            let mut signatures: Vec<_> = wakes.iter().map(|wake| wake.signature.as_str()).collect();
            signatures.sort_unstable();
            text::digest(signatures.concat())[..signatures[0].len()].into()
        }
    }
}
