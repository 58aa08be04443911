//! Tells a call whether its answer reached the client, by watching the messages that pass.
//!
//! MCP has no acknowledgement, and a client ignores an answer that crossed its cancellation on the way. So an answer
//! counts as received once it is written and no cancellation follows within a moment.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientNotification, JsonRpcMessage, RequestId};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;

const MOMENT: Duration = Duration::from_millis(250);

#[derive(PartialEq)]
enum Signal {
    Written,
    Cancelled,
}

/// The receiving end is taken when the call starts.
type Channel = (Sender<Signal>, Option<Receiver<Signal>>);

#[derive(Clone, Default)]
pub struct Receipts(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Filled as requests are read, so that no cancellation can overtake its call.
    open: Mutex<HashMap<RequestId, Channel>>,
    /// Held from an answer until what depends on its receipt is recorded.
    handing_over: Mutex<()>,
}

pub struct Receipt {
    id: RequestId,
    signals: Receiver<Signal>,
    receipts: Receipts,
}

pub struct Watched<T> {
    transport: T,
    receipts: Receipts,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Receipts {
    pub fn watch<T>(&self, transport: T) -> Watched<T> {
        Watched { transport, receipts: self.clone() }
    }

    pub fn expect(&self, id: &RequestId) -> Receipt {
        let signals = locked(&self.0.open).get_mut(id).and_then(|(_, signals)| signals.take());
        Receipt { id: id.clone(), signals: signals.unwrap_or_else(|| channel().1), receipts: self.clone() }
    }

    /// Blocks until no answer is awaiting its receipt.
    pub fn settle(&self) {
        drop(locked(&self.0.handing_over));
    }

    fn signal(&self, id: &RequestId, signal: Signal) {
        if let Some((signals, _)) = locked(&self.0.open).get(id) {
            signals.send(signal).unwrap_or_default();
        }
    }
}

impl Receipt {
    /// Whether the call was cancelled, or its client has gone. Ask only before answering.
    pub fn is_abandoned(&self) -> bool {
        self.signals.try_recv() != Err(TryRecvError::Empty)
    }

    pub fn await_earlier_answers(&self) {
        self.receipts.settle();
    }

    /// Calls `answer`, and then `received` if the client got it.
    pub fn hand_over(&self, answer: impl FnOnce(), received: impl FnOnce()) {
        let _handing_over = locked(&self.receipts.0.handing_over);
        answer();
        if self.signals.recv() == Ok(Signal::Written) && self.signals.recv_timeout(MOMENT).is_err() {
            received();
        }
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        locked(&self.receipts.0.open).remove(&self.id);
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Watched<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(response.id.clone()),
            _ => None,
        };
        let (sending, receipts) = (self.transport.send(message), self.receipts.clone());
        async move {
            let sent = sending.await;
            if let Some(id) = answered {
                receipts.signal(&id, if sent.is_ok() { Signal::Written } else { Signal::Cancelled });
            }
            sent
        }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = self.transport.receive().await;
        match &message {
            None => locked(&self.receipts.0.open).clear(),
            Some(JsonRpcMessage::Request(request))
                if matches!(request.request, rmcp::model::ClientRequest::CallToolRequest(_)) =>
            {
                let (sender, signals) = channel();
                locked(&self.receipts.0.open).insert(request.id.clone(), (sender, Some(signals)));
            }
            Some(JsonRpcMessage::Notification(notice)) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.receipts.signal(id, Signal::Cancelled);
                }
            }
            Some(_) => {}
        }
        message
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        locked(&self.receipts.0.open).clear();
        self.transport.close().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether an answer counts as received after these signals, and then the end of the client's input.
    fn is_received(script: impl IntoIterator<Item = Signal>) -> bool {
        let ((sender, signals), mut received) = (channel(), false);
        let receipt = Receipt { id: RequestId::Number(1), signals, receipts: Receipts::default() };
        receipt
            .hand_over(move || script.into_iter().for_each(|signal| sender.send(signal).unwrap()), || received = true);
        received
    }

    #[test]
    fn an_answer_counts_only_if_it_was_written_and_no_cancellation_crossed_it() {
        assert!(is_received([Signal::Written]));
        assert!(!is_received([Signal::Written, Signal::Cancelled]));
        assert!(!is_received([Signal::Cancelled, Signal::Written]));
        assert!(!is_received([]));
    }
}
