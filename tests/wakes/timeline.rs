//! The real courier beside a story, with the test in the place of every transport.

use std::ops::{Deref, DerefMut};

use fairway_model::wakes::Outcome;
use fairway_model::{Caller, TaskId};
use fairway_rules::wakes::{WakeFilter, WakeRow, list_wakes};
use fairway_tests::Story;
use fairway_watcher::courier::{ClaimedMessage, Courier, Mode, Receipt, Selection};
use fairway_watcher::transport::Transport;
use serde_json::Value;

pub struct Timeline {
    pub courier: Courier,
    /// What the watcher has printed for a person who has no notifier.
    pub printed: Vec<String>,
    story: Story,
}

pub fn courier(story: &Story) -> Courier {
    let mut writer = story.connect();
    writer.caller = Caller::default();
    Courier::new(writer, format!("test:{}", fastrand::u64(..)), Mode::Watch, Selection::default())
}

pub fn delivered() -> Outcome {
    Outcome::Delivered("HTTP 200 OK".into())
}

pub fn printed(outgoing: &ClaimedMessage) -> Receipt {
    Receipt { ticket: outgoing.ticket, outcome: Some(Outcome::Accepted("printed".into())) }
}

pub fn id(task: &str) -> TaskId {
    task.parse().unwrap()
}

pub fn event(outgoing: &ClaimedMessage) -> Value {
    serde_json::from_str(&outgoing.message.event).unwrap()
}

impl Timeline {
    /// Anything unanswered is stale after half an hour.
    pub fn new(config: &str) -> Self {
        let story = Story::new(&format!("coordinator.notification_ack_timeout = '30m'\n{config}"));
        Self { courier: courier(&story), printed: Vec::new(), story }
    }

    /// The watcher dies, and another starts.
    pub fn restart(&mut self) -> &mut Self {
        self.courier = courier(&self.story);
        self
    }

    /// Ticks until nothing more can be sent now. Every message that is not printed meets `outcome`.
    pub fn send(&mut self, outcome: &Outcome) -> Vec<ClaimedMessage> {
        let mut sent = Vec::new();
        loop {
            for outgoing in self.courier.tick().unwrap().claimed {
                if let Transport::Output = outgoing.transport {
                    self.courier.receive(printed(&outgoing));
                    self.printed.push(outgoing.message.text);
                } else {
                    self.courier.receive(Receipt { ticket: outgoing.ticket, outcome: Some(outcome.clone()) });
                    sent.push(outgoing);
                }
            }
            if !self.courier.pause().is_zero() {
                return sent;
            }
            assert!(sent.len() < 100_000, "it never stops sending");
        }
    }

    #[track_caller]
    pub fn one_meets(&mut self, outcome: &Outcome) -> ClaimedMessage {
        let mut sent = self.send(outcome);
        assert_eq!(sent.len(), 1, "{sent:#?}");
        sent.remove(0)
    }

    #[track_caller]
    pub fn one(&mut self) -> ClaimedMessage {
        self.one_meets(&delivered())
    }

    #[track_caller]
    pub fn text(&mut self) -> String {
        self.one().message.text
    }

    #[track_caller]
    pub fn silence(&mut self) {
        let sent = self.send(&delivered());
        assert!(sent.is_empty(), "{sent:#?}");
    }

    /// Less those that are printed.
    pub fn wakes(&mut self) -> Vec<WakeRow> {
        let rows = list_wakes(self.snapshot().view(), &WakeFilter::default());
        rows.into_iter().filter(|row| row.target.as_deref() != Some("output")).collect()
    }

    pub fn facts(&mut self) -> i64 {
        self.writer.head().unwrap()
    }
}

impl Deref for Timeline {
    type Target = Story;

    fn deref(&self) -> &Story {
        &self.story
    }
}

impl DerefMut for Timeline {
    fn deref_mut(&mut self) -> &mut Story {
        &mut self.story
    }
}
