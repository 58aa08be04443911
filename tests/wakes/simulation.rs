//! Seeded histories of the real planner, courier and store, with watchers that die at any step, receivers that fail,
//! and a model of its own for what is true. `FAIRWAY_HISTORIES` sets how many.

use std::collections::{BTreeMap, BTreeSet};

use fairway_commands::mute::mute;
use fairway_model::wakes::Outcome;
use fairway_model::{Span, Time};
use fairway_tests::Story;
use fairway_watcher::courier::{ClaimedMessage, Courier, Receipt};
use fastrand::Rng;

use crate::timeline::{courier, delivered, id, printed};
use crate::{REVIEWERS, target, through};

const STEPS: usize = 14;
const RESPONSE_WINDOW: Span = Span::hours(24);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Stale,
    Changes,
    Approved,
}

/// A task, a round, and what came of it.
type Cause = (String, u32, Kind);

struct Model {
    round: u32,
    asked: Time,
    verdict: Option<Kind>,
}

struct Watcher {
    courier: Courier,
    /// Sent, with an outcome that it has not heard yet.
    awaited: Vec<Receipt>,
}

struct History<'a> {
    story: &'a mut Story,
    rng: Rng,
    by_webhook: bool,
    tasks: BTreeMap<String, Model>,
    watchers: Vec<Watcher>,
    /// The id of each message in which a cause arrived.
    arrivals: BTreeMap<Cause, Vec<String>>,
    /// What got past a receiver that drops every id it has seen.
    heard: BTreeSet<Cause>,
    /// Whether anything happened that leaves a watcher unsure of a send.
    doubt: bool,
    log: Vec<String>,
}

/// Reads a prompt as an agent would.
fn causes_in(text: &str) -> Vec<(String, Kind)> {
    let kind = |line: &str| match line {
        _ if line.contains("stale") => Kind::Stale,
        _ if line.contains("changes") => Kind::Changes,
        _ => Kind::Approved,
    };
    let lines: Vec<_> = text.lines().collect();
    let lead = lines[0].strip_prefix("Review wait update for ").unwrap().trim_end_matches(':');
    let others = lines[2..].iter().filter_map(|line| line.strip_prefix("- ")?.split_once(": "));
    [(lead, lines[1])].into_iter().chain(others).map(|(task, line)| (task.to_owned(), kind(line))).collect()
}

impl History<'_> {
    fn truth(&self, task: &str) -> Option<Cause> {
        let model = &self.tasks[task];
        let stale = (model.asked + RESPONSE_WINDOW <= self.story.clock.now()).then_some(Kind::Stale);
        model.verdict.or(stale).map(|kind| (task.into(), model.round, kind))
    }

    fn check(&self, holds: bool, claim: &str) {
        assert!(holds, "{claim}\n{}\n{:#?}", self.log.join("\n"), self.arrivals);
    }

    fn work(&mut self) {
        let task = self.tasks.keys().nth(self.rng.usize(..self.tasks.len())).unwrap().clone();
        let model = self.tasks.get_mut(&task).unwrap();
        match model.verdict {
            None => {
                let (word, kind) =
                    if self.rng.bool() { ("changes", Kind::Changes) } else { ("approve", Kind::Approved) };
                self.story.review(&task, "ops", word);
                model.verdict = Some(kind);
            }
            Some(Kind::Changes) => {
                self.story.route(&task);
                *model = Model { round: model.round + 1, asked: self.story.clock.now(), verdict: None };
            }
            Some(_) => {}
        }
        self.log.push(format!("{task} is in round {}, with {:?}", model.round, model.verdict));
    }

    fn send(&mut self, outgoing: &ClaimedMessage, faults: bool) -> Receipt {
        if outgoing.transport.prints() {
            return printed(outgoing);
        }
        let (message, ticket) = (&outgoing.message, outgoing.ticket);
        let (arrives, outcome) = match if faults { self.rng.u8(..10) } else { 9 } {
            0 => (false, None),
            1 => (false, Some(Outcome::failed("HTTP 503"))),
            2 => (false, Some(Outcome::Refused("HTTP 404".into()))),
            3 => (false, Some(Outcome::Held("busy".into()))),
            4 if self.by_webhook => (true, Some(Outcome::failed("timed out"))),
            _ => (true, Some(delivered())),
        };
        self.log.push(format!("  {} {:?}: arrives {arrives}, {outcome:?}", message.id, causes_in(&message.text)));
        self.doubt |= arrives && outcome != Some(delivered());
        let is_new = !self.arrivals.values().flatten().any(|id| *id == message.id);
        for (task, kind) in causes_in(&message.text) {
            let cause = self.truth(&task).filter(|cause| cause.2 == kind);
            self.check(cause.is_some(), "a wake was untrue when it was sent");
            if arrives {
                self.heard.extend(cause.clone().filter(|_| is_new));
                self.arrivals.entry(cause.unwrap()).or_default().push(message.id.clone());
            }
        }
        Receipt { ticket, outcome }
    }

    /// With `faults`, the watcher may die after its claim, after any send, or before it records.
    fn tick(&mut self, which: usize, faults: bool) {
        self.log.push(format!("watcher {which} ticks"));
        let watcher = &mut self.watchers[which];
        watcher.awaited.drain(..).for_each(|receipt| watcher.courier.receive(receipt));
        let claimed = watcher.courier.tick().unwrap().claimed;
        let dies_after = (faults && self.rng.u8(..4) == 0).then(|| self.rng.usize(..=claimed.len()));
        for outgoing in &claimed[..dies_after.unwrap_or(claimed.len())] {
            let receipt = self.send(outgoing, faults);
            self.watchers[which].awaited.push(receipt);
        }
        if dies_after.is_some() {
            let gone = std::mem::replace(&mut self.watchers[which], watcher_of(self.story));
            self.doubt |= gone.courier.in_flight() > 0;
            self.log.push(format!("watcher {which} stops"));
            if self.rng.u8(..3) == 0 {
                gone.courier.retire().unwrap();
            }
        }
    }

    fn pass(&mut self, span: &str) {
        self.story.after(span);
        self.doubt |= self.watchers.iter().any(|watcher| watcher.courier.in_flight() > 0);
        self.log.push(format!("{span} pass"));
    }

    fn play(&mut self) {
        for _ in 0..STEPS {
            match self.rng.u8(..12) {
                0..3 => self.work(),
                3 => self.pass("2s"),
                4 => self.pass("21s"),
                5 => self.pass("25h"),
                6 if self.by_webhook => {
                    let task = self.tasks.keys().next().unwrap();
                    mute(&mut self.story.writer, Some(id(task)), Span::seconds(20)).unwrap();
                    self.log.push(format!("{task} is muted"));
                }
                _ => {
                    let which = self.rng.usize(..self.watchers.len());
                    self.tick(which, true);
                }
            }
        }
        // The faults end, and every pause and claim runs out.
        for pause in ["0s", "2h"] {
            self.pass(pause);
            for which in 0..self.watchers.len() {
                self.tick(which, false);
                while self.watchers[which].courier.in_flight() > 0 || self.watchers[which].courier.pause().is_zero() {
                    self.tick(which, false);
                }
            }
        }
        let lost = self.tasks.keys().filter_map(|task| self.truth(task)).find(|cause| !self.heard.contains(cause));
        self.check(lost.is_none(), &format!("a wake was lost: {lost:?}"));
        self.check(self.arrivals.values().all(|ids| ids.iter().all(|id| *id == ids[0])), "a repeat had another id");
        self.check(self.doubt || self.arrivals.values().all(|ids| ids.len() == 1), "a wake was repeated for no reason");
    }
}

fn watcher_of(story: &Story) -> Watcher {
    Watcher { courier: courier(story), awaited: Vec::new() }
}

/// Plays every second seed from `first`, and says how many wakes arrived twice.
fn simulate(first: u64, config: &str) -> usize {
    let histories = std::env::var("FAIRWAY_HISTORIES").map_or(200, |count| count.parse().unwrap());
    let (mut story, mut repeats) = (Story::new(config), 0);
    for seed in (first..histories).step_by(2) {
        let mut rng = Rng::with_seed(seed);
        let names: Vec<_> = (0..rng.usize(1..=3)).map(|number| format!("H{seed}-{number}")).collect();
        let asked = story.clock.now();
        let tasks = names.iter().map(|task| (task.clone(), Model { round: 1, asked, verdict: None })).collect();
        names.iter().for_each(|task| _ = story.add(task, "ops").route(task));
        let watchers = (0..rng.usize(1..=3)).map(|_| watcher_of(&story)).collect();
        let (arrivals, heard, log) = (BTreeMap::new(), BTreeSet::new(), vec![format!("seed {seed}")]);
        let by_webhook = first == 0;
        let mut history =
            History { story: &mut story, rng, by_webhook, tasks, watchers, arrivals, heard, doubt: false, log };
        history.work();
        history.play();
        repeats += history.arrivals.values().filter(|ids| ids.len() > 1).count();
        drop(history);
        names.iter().for_each(|task| _ = story.set_status(task, "cancelled"));
    }
    repeats
}

#[test]
fn to_a_webhook_no_wake_is_lost_or_untrue_and_a_repeat_has_the_same_id() {
    assert!(simulate(0, &through("webhook", "")) > 0);
}

#[test]
fn to_an_agent_no_wake_is_lost_or_untrue_and_a_repeat_has_the_same_id() {
    assert!(simulate(1, &[REVIEWERS, &target("coordinator", "cli", "agent", "command = ['agent']")].concat()) > 0);
}
