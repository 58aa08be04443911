//! The courier's queues, and the work that it does under the write lock.
//!
//! A queue holds only subjects. Their wakes are planned again as they are claimed, so none is sent from a stale plan.

mod preview;

use std::collections::BTreeMap;
use std::path::PathBuf;

use fairway_model::wakes::Outcome;
use fairway_model::{Party, Result, Span, Subject, Time};
use fairway_rules::reach::addresses_of_person;
use fairway_rules::wakes::Wake;
use fairway_state::{Changes, View};
use fairway_store::{Follower, WakeClaims};
use fairway_watching::{Transaction, Writer, is_watched_elsewhere, left_for_pull, record_wake};
use foldhash::HashSet;

use super::bundle::{Bundle, Destination, bundle};
use super::claims::{self, Turn};
use super::pauses::{Hold, Pauses};
use super::send_queue::SendQueue;
use super::survey_order::SurveyOrder;
use super::{Allowance, ClaimedMessage, Mode, Receipt, Report, Selection, Tick};
use crate::permits::Permits;
use crate::render;
use crate::transport::{Message, ReadBy, Step, Transport, http};

/// How many agents may be sent to at once. Each takes a process or two.
const AGENTS_AT_ONCE: usize = 64;
/// How often to look whether another watcher has let go.
const LOOK_AGAIN: Span = Span::seconds(2);

struct InFlight {
    destination: Destination,
    bundle: Bundle,
    text: String,
    described: WakeClaims,
    /// The wakes that only ride along, by their index in the bundle. A failure is not theirs.
    riders: HashSet<usize>,
}

/// What one transaction did, which counts only once it is committed.
#[derive(Default)]
pub struct Uncommitted {
    claimed: Vec<(InFlight, Transport, Message)>,
    /// For each message that had landed, whether its outcome was anything new.
    recorded: Vec<bool>,
    /// Messages that met their outcome without being sent.
    unsendable: Vec<(Report, bool)>,
    taken_by_others: Vec<Subject>,
}

pub struct Outbox {
    pub holder: String,
    pub mode: Mode,
    pub permits: Permits,
    pub closed: bool,
    root: PathBuf,
    selection: Selection,
    pauses: Pauses,
    pub survey_order: SurveyOrder,
    queues: BTreeMap<Destination, SendQueue>,
    in_flight: BTreeMap<u64, InFlight>,
    turns: HashSet<Turn>,
    landed: Vec<(InFlight, Option<Outcome>)>,
    tickets: u64,
}

fn turn_of(wake: &Wake) -> Turn {
    Turn::new(&wake.subject, wake.addressee())
}

/// Wakes that cannot be sent are recorded task by task.
fn read_by(transport: &Step<Transport>) -> ReadBy {
    transport.as_ref().map_or(ReadBy::Program, Transport::read_by)
}

impl Outbox {
    pub fn new(holder: String, mode: Mode, selection: Selection, permits: Permits, root: PathBuf) -> Self {
        let (survey_order, queues, in_flight, turns, landed) = Default::default();
        let pauses = Pauses::new(mode);
        Self {
            holder,
            mode,
            permits,
            root,
            closed: false,
            selection,
            pauses,
            survey_order,
            queues,
            in_flight,
            turns,
            landed,
            tickets: 0,
        }
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    pub fn is_empty(&self) -> bool {
        self.queues.is_empty() && self.in_flight.is_empty() && self.landed.is_empty() && self.survey_order.is_empty()
    }

    pub fn awaits_pull(&self, now: Time) -> bool {
        now < self.pauses.pulls_end
    }

    pub fn forget_pauses(&mut self) {
        self.pauses = Pauses::new(self.mode);
        self.queues.values_mut().for_each(SendQueue::reopen);
    }

    /// The destinations that have something to send, and room for it.
    fn open_destinations(&self, now: Time) -> impl Iterator<Item = &Destination> {
        let is_agent = |queue: &SendQueue| queue.read_by == ReadBy::Agent;
        let busy_agents = self.queues.values().filter(|queue| is_agent(queue) && queue.is_sending()).count();
        let mut agents = busy_agents..AGENTS_AT_ONCE;
        // One message must say everything, so it waits until everything is known.
        let complete = move |queue: &SendQueue| {
            let gathering = self.mode == Mode::Watch && queue.is_gathering(now);
            queue.read_by == ReadBy::Program || !self.survey_order.is_behind() && !gathering
        };
        let open = self.queues.iter().filter(move |(_, queue)| !self.closed && queue.is_open(now) && complete(queue));
        open.filter(move |(_, queue)| !is_agent(queue) || agents.next().is_some()).map(|(destination, _)| destination)
    }

    pub fn has_work(&self, now: Time) -> bool {
        !self.landed.is_empty() || self.open_destinations(now).next().is_some()
    }

    /// Queues the wakes that are due, and has each subject reported again when its next may be.
    pub fn survey(&mut self, follower: &mut Follower<Writer>, changes: &Changes) -> Vec<Report> {
        let mut rehearsed = Vec::new();
        let subjects = match self.mode.sends() {
            true => {
                let busy = self.has_work(follower.view().now);
                self.survey_order.next(changes, busy)
            }
            false => changes.subjects.iter().cloned().collect(),
        };
        for subject in subjects {
            let view = follower.view();
            let ((wakes, holds), mut reads) = view.recording(|view| {
                let wakes = self.selection.plan(view, &subject);
                self.pauses.keep_only(&subject, &wakes);
                let holds: Vec<_> = wakes.iter().map(|wake| self.pauses.hold(view, wake)).collect();
                (wakes, holds)
            });
            let mut queued = false;
            for (wake, hold) in wakes.iter().zip(holds) {
                hold.into_iter().for_each(|(_, until)| reads.until(until));
                if !self.mode.sends() {
                    if hold.is_none() {
                        self.pauses.retire(wake);
                        rehearsed.push(wake.clone());
                    }
                } else if !self.turns.contains(&turn_of(wake)) {
                    if self.is_to_be_shown(view, wake, hold.map(|(hold, _)| hold)) {
                        rehearsed.push(wake.clone());
                    }
                    let queue = self.queue_for(view, wake);
                    if hold.is_none() {
                        queue.push(wake);
                        queued = true;
                    } else if queue.read_by != ReadBy::Program {
                        queue.held.insert(subject.clone());
                    }
                }
            }
            follower.watch(&subject, &reads);
            if queued {
                self.survey_order.keep(subject, wakes, reads);
            }
        }
        let now = follower.view().now;
        self.queues.retain(|_, queue| !queue.is_idle(now));
        self.preview(follower.view(), rehearsed)
    }

    /// What needs a person appears in the watcher's output at once, whatever becomes of its notifiers.
    fn is_to_be_shown(&mut self, view: View<'_>, wake: &Wake, hold: Option<Hold>) -> bool {
        let prints = |to| self.permits.transport(view.config, Some(&to)).is_ok_and(|transport| transport.prints());
        self.mode == Mode::Watch
            && wake.recipient == Party::Escalation
            && hold != Some(Hold::Muted)
            && !addresses_of_person(view).into_iter().any(prints)
            && self.pauses.is_first_sight_of(wake)
    }

    fn queue_for(&mut self, view: View<'_>, wake: &Wake) -> &mut SendQueue {
        let read_by = || read_by(&self.permits.transport(view.config, wake.address()));
        self.queues.entry(Destination::of(wake)).or_insert_with(|| SendQueue::new(wake.address().cloned(), read_by()))
    }

    pub fn land(&mut self, Receipt { ticket, outcome }: Receipt, now: Time) {
        let Some(claimed) = self.in_flight.remove(&ticket) else { return };
        for wake in &claimed.bundle.wakes {
            self.turns.remove(&turn_of(wake));
        }
        if let Some(queue) = self.queues.get_mut(&claimed.destination) {
            queue.land(outcome.as_ref(), now);
        }
        self.landed.push((claimed, outcome));
    }

    /// After a restore, the keys of what is in flight could come to name other news.
    pub fn forget_flights(&mut self) {
        (self.queues, self.in_flight, self.turns, self.landed) = Default::default();
    }

    pub fn abandon(&mut self, now: Time) {
        self.closed = true;
        while let Some(&ticket) = self.in_flight.keys().next() {
            self.land(Receipt { ticket, outcome: Some(Outcome::Interrupted) }, now);
        }
    }

    /// Records what has landed, then claims what there is room for.
    pub fn work(&mut self, tx: &mut Transaction<'_>, renewing: bool) -> Result<Uncommitted> {
        let mut uncommitted = Uncommitted::default();
        if !self.mode.sends() {
            return Ok(uncommitted);
        }

        for (InFlight { bundle, riders, .. }, outcome) in &self.landed {
            if let Some(Outcome::Failed { after: Some(pause), .. }) = outcome
                && let Ok(Transport::Notifier(notifier)) = self.permits.transport(&tx.config, bundle.address())
            {
                Allowance::of(tx, &notifier)?.pause(tx, Span::from_millis(pause.as_millis() as i64))?;
            }

            let recorded = outcome.as_ref().map(|outcome| record(tx, &mut self.pauses, bundle, riders, outcome));
            uncommitted.recorded.push(recorded.transpose()?.unwrap_or(false));
        }
        let destinations: Vec<_> = self.open_destinations(tx.now).cloned().collect();
        if renewing || !destinations.is_empty() {
            let others = claims::of_others(tx, &self.holder)?;

            let mut taken = HashSet::default();
            destinations
                .iter()
                .try_for_each(|destination| self.claim(tx, destination, &others, &mut taken, &mut uncommitted))?;
        }
        let claimed = self.in_flight.values().chain(uncommitted.claimed.iter().map(|(claimed, ..)| claimed));
        let described: WakeClaims = claimed.map(|claimed| &claimed.described).collect();
        if !described.is_empty() || !self.landed.is_empty() {
            claims::put(tx, &self.holder, described)?;
        }
        Ok(uncommitted)
    }

    /// `others` are the turns that other watchers hold, and `taken` those claimed in this transaction.
    fn claim(
        &mut self,
        tx: &mut Transaction<'_>,
        destination: &Destination,
        others: &HashSet<Turn>,
        taken: &mut HashSet<Turn>,
        uncommitted: &mut Uncommitted,
    ) -> Result<()> {
        let Some(queue) = self.queues.get_mut(destination) else { return Ok(()) };
        if let Some(address) = &queue.address
            && is_watched_elsewhere(tx, address)?
        {
            uncommitted.taken_by_others.extend(queue.take(1));
            return Ok(());
        }
        let transport = self.permits.transport(&tx.config, queue.address.as_ref());
        queue.read_by = read_by(&transport);
        let transport = transport.and_then(|open| if queue.is_gone(tx.now) { Err(http::gone()) } else { Ok(open) });
        let mut allowance = match &transport {
            Ok(Transport::Notifier(notifier)) => Some(Allowance::of(tx, notifier)?),
            _ => None,
        };
        let room = if transport.is_ok() { queue.room(tx.now) } else { SendQueue::WIDEST };
        let room = room.min(allowance.as_ref().map_or(usize::MAX, Allowance::left));
        // What comes for a person meanwhile is folded into the next message.
        let paced = self.mode == Mode::Watch && queue.read_by == ReadBy::Person;
        let next_turn = |allowance: &Allowance| allowance.next_even_turn().filter(|_| paced);
        let room = if allowance.as_ref().and_then(next_turn).is_some_and(|turn| tx.now < turn) { 0 } else { room };
        let by_task = queue.read_by == ReadBy::Program;
        let subjects = queue.take(room);

        let view = tx.view();
        let (mut wakes, mut resting, mut withheld) = (Vec::new(), HashSet::default(), HashSet::default());
        let plan =
            |subject| self.survey_order.take_plan(view, subject).unwrap_or_else(|| self.selection.plan(view, subject));
        let planned = subjects.iter().flat_map(plan);
        for wake in planned.filter(|wake| Destination::of(wake) == *destination) {
            let (turn, hold) = (turn_of(&wake), self.pauses.hold(view, &wake).map(|(hold, _)| hold));
            if others.contains(&turn) {
                uncommitted.taken_by_others.push(wake.subject.clone());
            }
            let busy = others.contains(&turn) || self.turns.contains(&turn);
            if hold.is_some() && !by_task {
                queue.held.insert(wake.subject.clone());
            }
            if busy || hold.is_some_and(|hold| hold != Hold::Resting) {
                withheld.extend(wake.repeats.map(|repeat| repeat.id));
            } else {
                resting.extend(hold.map(|_| wake.signature.clone()));
                wakes.push(wake);
            }
        }

        let mut sent = 0;
        for bundle in bundle(wakes, queue.read_by, &withheld) {
            let rests = |&index: &usize| resting.contains(&bundle.wakes[index].signature);
            let riders: HashSet<_> = (0..bundle.wakes.len()).filter(rests).collect();
            if riders.len() == bundle.wakes.len() || bundle.wakes.iter().any(|wake| taken.contains(&turn_of(wake))) {
                // The rest of an agent's message must not wait for a turn that is taken at another destination.
                let free = bundle.wakes.iter().filter(|wake| !taken.contains(&turn_of(wake)));
                free.filter(|wake| !resting.contains(&wake.signature)).for_each(|wake| queue.push(wake));
                continue;
            }
            if sent == room {
                bundle.wakes.iter().for_each(|wake| queue.push(wake));
                continue;
            }
            let message = render::message(tx.view(), &self.root, queue.read_by, bundle.id.clone(), &bundle.wakes);
            let transport = match queue.read_by {
                ReadBy::Agent => self.permits.transport(&tx.config, bundle.address()),
                ReadBy::Person | ReadBy::Program => transport.clone(),
            };
            match transport {
                Ok(transport) => {
                    sent += 1;
                    taken.extend(bundle.wakes.iter().map(turn_of));
                    let (text, described) = (message.text.clone(), claims::describe(tx.view(), &bundle));
                    uncommitted.claimed.push((
                        InFlight { destination: destination.clone(), bundle, text, described, riders },
                        transport,
                        message,
                    ));
                }
                Err(outcome) => {
                    let outcome = left_for_pull(tx, &bundle.wakes)?.unwrap_or(outcome);
                    let is_new = record(tx, &mut self.pauses, &bundle, &riders, &outcome)?;
                    let report =
                        Report { id: bundle.id, text: message.text, wakes: bundle.wakes, outcome: Some(outcome) };
                    uncommitted.unsendable.push((report, is_new));
                }
            }
        }
        if let Some(allowance) = &mut allowance {
            allowance.spend(tx, sent)?;
            queue.closed_until = allowance.reopens_at().max(next_turn(allowance)).unwrap_or_default();
        }
        Ok(())
    }

    pub fn commit(&mut self, uncommitted: Uncommitted, follower: &mut Follower<Writer>, tick: &mut Tick) {
        let now = follower.view().now;
        uncommitted.taken_by_others.iter().for_each(|subject| follower.revisit(subject, now + LOOK_AGAIN));
        let landed = self.landed.drain(..).map(|(InFlight { bundle, text, .. }, outcome)| Report {
            id: bundle.id,
            text,
            wakes: bundle.wakes,
            outcome,
        });
        for (report, is_new) in landed.zip(uncommitted.recorded).chain(uncommitted.unsendable) {
            for wake in &report.wakes {
                if report.outcome.as_ref().is_some_and(Outcome::went_out) {
                    // Its new fact has it reported.
                    self.survey_order.was_told(wake.subject.clone());
                } else {
                    follower.revisit(&wake.subject, now);
                }
            }
            if is_new || self.mode == Mode::Once && report.outcome.is_some() {
                tick.reports.push(report);
            }
        }
        for (claimed, transport, message) in uncommitted.claimed {
            self.tickets += 1;
            self.turns.extend(claimed.bundle.wakes.iter().map(turn_of));
            self.queues.get_mut(&claimed.destination).into_iter().for_each(|queue| queue.depart(now));
            self.in_flight.insert(self.tickets, claimed);
            tick.claimed.push(ClaimedMessage { ticket: self.tickets, transport, message });
        }
    }
}

/// Says whether the outcome was anything new.
fn record(
    tx: &mut Transaction<'_>,
    pauses: &mut Pauses,
    bundle: &Bundle,
    riders: &HashSet<usize>,
    outcome: &Outcome,
) -> Result<bool> {
    let concerns_all = outcome.went_out() || *outcome == Outcome::Interrupted;
    let mut is_new = false;
    for (_, wake) in bundle.wakes.iter().enumerate().filter(|(index, _)| concerns_all || !riders.contains(index)) {
        let recorded = record_wake(tx, wake, &bundle.id, outcome)?;
        is_new |= recorded;
        pauses.rest_after(wake, outcome, recorded, tx.now);
    }
    Ok(is_new)
}
