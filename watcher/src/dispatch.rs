//! Carries claimed messages, off the thread that holds the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use fairway_model::config::Watcher;
use fairway_rules::liveness::is_deaf;
use fairway_state::View;
use foldhash::HashMap;
use tokio::sync::Semaphore;

use crate::courier::{CONNECTIONS, ClaimedMessage, Receipt};
use crate::transport::program::{self, Launcher};
use crate::transport::{Console, Message, Outcome, Step, Transport, agent, http, tmux};

/// A message that waits longer for a connection may no longer be true, so it is handed back.
const SHELF_LIFE: Duration = Duration::from_millis(250);
/// A timeout that is noticed this late means that the watcher was suspended.
const LATE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Carrier {
    pub launcher: Arc<Launcher>,
    pub console: Console,
    pub timeout: Duration,
    paste_delay: Duration,
    /// The recipient is between turns and not listening, so no hook of its own will take the message.
    is_deaf: bool,
}

impl Carrier {
    pub fn new(launcher: Arc<Launcher>, console: Console, settings: &Watcher) -> Self {
        Self {
            launcher,
            console,
            timeout: settings.send_timeout.duration(),
            paste_delay: settings.paste_delay.duration(),
            is_deaf: false,
        }
    }

    /// Knowing what the record says of the agent at the end of `transport`.
    pub fn towards(&self, view: View<'_>, transport: &Transport) -> Self {
        let is_deaf = matches!(transport, Transport::Thread(thread, None) if is_deaf(view, thread));
        Self { is_deaf, ..self.clone() }
    }

    pub async fn carry(&self, transport: &Transport, message: &Message) -> Outcome {
        self.try_to_carry(transport, message).await.unwrap_or_else(|outcome| outcome)
    }

    // The rarer transports are boxed, so that each of a burst's many webhooks does not carry room for them.
    async fn try_to_carry(&self, transport: &Transport, message: &Message) -> Step<Outcome> {
        let launcher = &*self.launcher;
        let type_into = |pane| Box::pin(tmux::send(launcher, pane, message, self.paste_delay));
        match transport {
            Transport::Notifier(notifier) => {
                let channel = notifier.channel(launcher).map_err(Outcome::Refused)?;
                let began = Instant::now();
                match channel.send(message, launcher, self.console, self.timeout).await {
                    // The time ran out on a watcher that was not running, which says nothing about the receiver.
                    Err(Outcome::Failed { after: None, .. }) if began.elapsed() > self.timeout + LATE => {
                        Ok(Outcome::Interrupted)
                    }
                    outcome => outcome,
                }
            }
            Transport::Output => Ok(self.console.print(message)),
            Transport::Pane(pane) => type_into(pane).await,
            Transport::Program(words) => {
                Box::pin(program::send(launcher.configured(words)?, message, self.timeout)).await
            }
            // The thread is asked first: once it has ended, its pane may hold another session of the same agent.
            Transport::Thread(thread, pane) => match (Box::pin(agent::send(launcher, thread, message)).await?, pane) {
                (Some(outcome), _) => Ok(outcome),
                (None, Some(pane)) => type_into(pane).await,
                (None, None) if self.is_deaf => Ok(Outcome::Obstructed(format!(
                    "{} session {} is idle outside tmux, and no hook is listening; type anything to it",
                    thread.provider, thread.id
                ))),
                (None, None) => Ok(Outcome::Held(format!(
                    "{} session {} is open, so only its hook or `fairway wait block` can take this",
                    thread.provider, thread.id
                ))),
            },
        }
    }
}

/// The connections that each notifier has free.
#[derive(Default)]
pub struct Connections(HashMap<String, Arc<Semaphore>>);

impl Connections {
    pub fn deliver(&mut self, carrier: Carrier, outgoing: ClaimedMessage) -> impl Future<Output = Receipt> + use<> {
        let fresh = || Arc::new(Semaphore::new(CONNECTIONS));
        let free = match &outgoing.transport {
            Transport::Notifier(notifier) => {
                let free = self.0.entry(notifier.name.clone()).or_insert_with(fresh);
                if free.is_closed() {
                    *free = fresh();
                }
                free.clone()
            }
            Transport::Thread(..) | Transport::Pane(_) | Transport::Program(_) | Transport::Output => fresh(),
        };
        async move {
            let outcome = match tokio::time::timeout(SHELF_LIFE, free.acquire()).await {
                Ok(Ok(_connection)) => {
                    let outcome = carrier.carry(&outgoing.transport, &outgoing.message).await;
                    if http::stops_the_rest(&outcome) {
                        // Those that wait for a connection are handed back.
                        free.close();
                    }
                    Some(outcome)
                }
                Ok(Err(_)) | Err(_) => None,
            };
            Receipt { ticket: outgoing.ticket, outcome }
        }
    }
}
