//! Collects facts as a story tells them, and appends them in order of time.

use fairway_append::{Record, Writer};
use fairway_model::{Actor, Fact, Origin, Result, Role, SessionId, Span, Subject, Time};
use serde_json::{Value, json};

pub struct Script {
    pub random: fastrand::Rng,
    /// When the next fact happens.
    pub clock: Time,
    role: Option<Role>,
    session: Option<SessionId>,
    facts: Vec<Fact>,
}

impl Script {
    pub fn new(seed: u64) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            clock: Time::default(),
            role: None,
            session: None,
            facts: Vec::new(),
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.random.seed(seed);
    }

    pub fn by(&mut self, role: &str, session: Option<&str>) -> &mut Self {
        (self.role, self.session) = (role.parse().ok(), session.and_then(|id| id.parse().ok()));
        self
    }

    /// Lets up to `minutes` pass.
    pub fn pause(&mut self, minutes: i64) -> &mut Self {
        self.clock = self.clock + Span::seconds(self.random.i64(1..=minutes * 60));
        self
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn pick<'a>(&mut self, words: &[&'a str]) -> &'a str {
        words[self.random.usize(..words.len())]
    }

    /// `subject`, `kind` and `data` are as `fairway db export` writes them.
    pub fn record(&mut self, subject: &str, kind: &str, data: Value) -> &mut Self {
        let mut event = json!({ "type": kind });
        event["data"] = data;
        let actor = self.session.as_ref().map_or_else(|| Actor::account("kim", "laptop"), Actor::session);
        self.facts.push(Fact {
            seq: 0,
            at: self.clock,
            origin: Origin { actor, role: self.role.clone(), session: self.session.clone() }.into(),
            subject: subject.parse().unwrap_or_else(|error| panic!("{subject}: {error}")),
            event: serde_json::from_value(event).unwrap_or_else(|error| panic!("{kind}: {error}")),
        });
        self
    }

    pub fn write(mut self, writer: &mut Writer) -> Result<()> {
        self.facts.sort_by_key(|fact| fact.at);
        writer.write_alone(|tx| {
            let subjects: Vec<Subject> = self.facts.iter().map(|fact| fact.subject.clone()).collect();
            tx.load_subjects(&subjects)?;
            self.facts.into_iter().try_for_each(|fact| tx.append(fact).map(drop))
        })
    }
}
