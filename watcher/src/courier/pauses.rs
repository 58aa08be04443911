//! Why a wake that is due should not go just now.
//!
//! Mutes and back-off are in the log. What is kept here can be lost: a new watcher then merely looks again sooner.

use fairway_model::wakes::{Outcome, RetryCause};
use fairway_model::{Span, Subject, Time};
use fairway_rules::reach::{Address, Via};
use fairway_rules::wakes::{Wake, is_being_pulled};
use fairway_state::View;
use foldhash::HashMap;

use super::Mode;

/// How long a party that is inside `wait block` has to get its news that way.
pub const PULL_FIRST: Span = Span::seconds(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    Muted,
    OverBudget,
    Pulled,
    /// The receiver named the time.
    Asked,
    /// It may still ride along in a message that goes to the same agent or person.
    Resting,
}

impl Hold {
    pub fn explain(self, until: Time) -> String {
        match self {
            Self::Muted => format!("muted until {until}"),
            Self::OverBudget => "a budget is spent; see `fairway budget`".into(),
            Self::Pulled => "its recipient is inside `wait block`".into(),
            Self::Asked => format!("the receiver asked for a pause until {until}"),
            Self::Resting => format!("the next try is at {until}"),
        }
    }
}

#[derive(Default)]
struct Pause {
    signature: String,
    address: Option<Address>,
    pulled_until: Option<Time>,
    resting_until: Option<Time>,
    looks: u32,
    seen: bool,
}

pub struct Pauses {
    mode: Mode,
    of_subject: HashMap<Subject, Vec<Pause>>,
    /// When the last pull runs out of its head start.
    pub pulls_end: Time,
}

impl Pause {
    fn is_of(&self, wake: &Wake) -> bool {
        self.signature == wake.signature && self.address.as_ref() == wake.address()
    }
}

impl Pauses {
    pub fn new(mode: Mode) -> Self {
        Self { mode, of_subject: HashMap::default(), pulls_end: Time::default() }
    }

    fn find(&self, wake: &Wake) -> Option<&Pause> {
        self.of_subject.get(&wake.subject)?.iter().find(|pause| pause.is_of(wake))
    }

    fn entry(&mut self, wake: &Wake) -> &mut Pause {
        let pauses = self.of_subject.entry(wake.subject.clone()).or_default();
        let place = pauses.iter().position(|pause| pause.is_of(wake)).unwrap_or_else(|| {
            let (signature, address) = (wake.signature.clone(), wake.address().cloned());
            pauses.push(Pause { signature, address, ..Pause::default() });
            pauses.len() - 1
        });
        &mut pauses[place]
    }

    /// Forgets what it knows of the subject's other wakes.
    pub fn keep_only(&mut self, subject: &Subject, wakes: &[Wake]) {
        if let Some(pauses) = self.of_subject.get_mut(subject) {
            pauses.retain(|pause| wakes.iter().any(|wake| pause.is_of(wake)));
            if pauses.is_empty() {
                self.of_subject.remove(subject);
            }
        }
    }

    /// Whether it is the first time that this is asked of any wake with the same news.
    pub fn is_first_sight_of(&mut self, wake: &Wake) -> bool {
        let mut pauses = self.of_subject.get(&wake.subject).into_iter().flatten();
        let seen = pauses.any(|pause| pause.seen && pause.signature == wake.signature);
        self.entry(wake).seen = true;
        !seen
    }

    pub fn has_rested(&self, wake: &Wake) -> bool {
        self.find(wake).is_some_and(|pause| pause.resting_until.is_some())
    }

    pub fn hold(&mut self, view: View<'_>, wake: &Wake) -> Option<(Hold, Time)> {
        // A listener's head start runs from when it could take the news.
        let is_due = !wake.is_over_budget && wake.retry.is_none_or(|retry| retry.at <= view.now);
        let pulled = (is_due && wake.repeats.is_none() && is_being_pulled(view, wake)).then(|| {
            let until = *self.entry(wake).pulled_until.get_or_insert(view.now + PULL_FIRST);
            self.pulls_end = self.pulls_end.max(until);
            until
        });
        let retry = |cause| wake.retry.filter(|retry| retry.cause == cause).map(|retry| retry.at);
        let back_off = retry(RetryCause::BackOff).filter(|_| self.mode == Mode::Watch);
        let holds = [
            (Hold::Muted, wake.held_until),
            (Hold::OverBudget, wake.is_over_budget.then(|| Time::from_millis(i64::MAX))),
            (Hold::Pulled, pulled),
            (Hold::Asked, retry(RetryCause::RetryAfter)),
            (Hold::Resting, back_off.max(self.find(wake).and_then(|pause| pause.resting_until))),
        ];
        holds.into_iter().find_map(|(hold, until)| Some((hold, until.filter(|&until| view.now < until)?)))
    }

    /// An obstacle that stays the same adds no fact, so the pause before the next look at it is kept here.
    pub fn rest_after(&mut self, wake: &Wake, outcome: &Outcome, recorded: bool, now: Time) {
        let (first, longest) = match outcome {
            Outcome::Accepted(_) | Outcome::Delivered(_) => return,
            _ if self.mode == Mode::Once => return self.retire(wake),
            Outcome::Failed { .. } if !recorded => (256, 3600),
            Outcome::Failed { .. } | Outcome::Interrupted => return,
            Outcome::Refused(_) => (300, 3600),
            // Looking at a pane is cheap; asking an agent's program is not.
            Outcome::Held(_) | Outcome::Obstructed(_) => match wake.address().map(|address| &address.via) {
                Some(Via::Pane(_)) => (1, 4),
                Some(Via::Thread(_, Some(_))) => (1, 10),
                _ => (1, 30),
            },
        };
        let pause = self.entry(wake);
        pause.resting_until = Some(now + Span::seconds(longest.min(first << pause.looks.min(12))));
        pause.looks += 1;
    }

    /// Holds a wake for as long as it stays the same.
    pub fn retire(&mut self, wake: &Wake) {
        self.entry(wake).resting_until = Some(Time::from_millis(i64::MAX));
    }
}
