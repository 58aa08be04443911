//! From an address to the way there.

use std::sync::Arc;

use fairway_model::config::{Notifier, NotifierType};
use fairway_model::sessions::{Pane, Thread};

use crate::transport::notifier::ClaimedNotifier;
use crate::transport::program::Launcher;
use crate::transport::{agent, tmux};

#[derive(Debug, Clone)]
pub enum Transport {
    Notifier(Arc<ClaimedNotifier>),
    /// With the pane that it was last seen in.
    Thread(Thread, Option<Pane>),
    Pane(Pane),
    Program(Vec<String>),
    /// The watcher's own.
    Output,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadBy {
    Agent,
    Person,
    /// It gets one message for each task, and many at once. The others get one message for everything.
    Program,
}

impl Transport {
    pub fn notifier(entry: &Notifier) -> Self {
        Self::Notifier(ClaimedNotifier::new(entry).into())
    }

    pub fn read_by(&self) -> ReadBy {
        match self {
            Self::Thread(..) | Self::Pane(_) | Self::Program(_) => ReadBy::Agent,
            Self::Output => ReadBy::Program,
            Self::Notifier(notifier) => match notifier.kind {
                NotifierType::Slack
                | NotifierType::Teams
                | NotifierType::Email
                | NotifierType::Desktop
                | NotifierType::Ntfy => ReadBy::Person,
                NotifierType::Noop | NotifierType::Log | NotifierType::Webhook => ReadBy::Program,
            },
        }
    }

    /// Whether its messages appear in the watcher's output.
    pub fn prints(&self) -> bool {
        match self {
            Self::Output => true,
            Self::Notifier(notifier) => notifier.kind == NotifierType::Log && notifier.target_env.is_none(),
            Self::Thread(..) | Self::Pane(_) | Self::Program(_) => false,
        }
    }

    /// What can be found wrong without sending anything.
    pub fn check(&self, launcher: &Launcher) -> Result<(), String> {
        match self {
            Self::Notifier(notifier) => notifier.channel(launcher).map(drop),
            Self::Thread(thread, _) => {
                agent::parse_id(&thread.id).and_then(|_| launcher.find(thread.provider.as_str())).map(drop)
            }
            Self::Output => Ok(()),
            Self::Pane(pane) => tmux::check_id(&pane.pane).and_then(|()| launcher.find("tmux")).map(drop),
            Self::Program(words) => words.iter().take(1).try_for_each(|program| launcher.find(program).map(drop)),
        }
    }
}
