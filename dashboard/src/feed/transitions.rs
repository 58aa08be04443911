//! Finds the changes of state that events mark, by comparing rows with what they last were.

use std::collections::HashMap;

use fairway_model::review::Verdict;
use fairway_model::tasks::TaskRecord;
use fairway_model::{Domain, Seq, Status, Subject, Time, WaitId};
use fairway_rules::coordinator::Agenda;
use fairway_rules::waits::{ReviewWait, ReviewWaitState, Wait, WaitKind, WaitState, review_waits};
use fairway_state::{Changes, Task, View};

use crate::access::Lens;

/// How many of one task's writes are stepped through when several land between two polls.
const MOST_STEPS: usize = 64;

pub enum Row {
    Task(TaskRecord),
    Review(Box<ReviewWait>),
    Wait(Box<Wait>),
}

pub struct Transition {
    pub subject: Subject,
    pub row: Row,
    /// The write that made it, which orders the events of one poll.
    seq: Seq,
}

impl Transition {
    pub fn json(&self, lens: Lens<'_>) -> String {
        match &self.row {
            Row::Task(task) => lens.json(task),
            Row::Review(wait) => lens.json(&**wait),
            Row::Wait(wait) => lens.json(&**wait),
        }
    }

    pub fn name(&self) -> String {
        match &self.row {
            Row::Task(task) => format!("task.{}", task.status),
            Row::Review(wait) => format!("review_wait.{}", wait.state),
            Row::Wait(wait) => format!("wait.{}", wait.state),
        }
    }
}

/// A new round, or another verdict, is news even where the state's name stays the same.
type ReviewState = (Domain, ReviewWaitState, u32, Option<Verdict>);

#[derive(Default)]
struct Known {
    status: Option<Status>,
    reviews: Vec<ReviewState>,
    /// Each wait's state, and whether it was settled.
    waits: HashMap<WaitId, (WaitState, bool)>,
}

impl Known {
    /// Takes up `task` as it stands, and returns the rows that changed.
    fn advance_task(&mut self, view: View<'_>, task: &Task) -> Vec<Row> {
        let moved = self.status.replace(task.status.clone()).as_ref() != Some(&task.status);
        let state_of = |wait: &ReviewWait| (wait.domain.clone(), wait.state, wait.round, wait.verdict);
        let reviews = review_waits(view, task);
        let before = std::mem::replace(&mut self.reviews, reviews.iter().map(state_of).collect());
        let changed = reviews.into_iter().filter(|wait| !before.contains(&state_of(wait)));
        moved
            .then(|| Row::Task(task.record.clone()))
            .into_iter()
            .chain(changed.map(|wait| Row::Review(wait.into())))
            .collect()
    }

    fn advance_waits(&mut self, waits: &[Wait], previous_poll: Time) -> Vec<Row> {
        let states = waits.iter().map(|wait| (wait.wait_id.clone(), (wait.state, wait.settled))).collect();
        let before = std::mem::replace(&mut self.waits, states);
        let changed = waits.iter().filter(|wait| match before.get(&wait.wait_id) {
            Some(&(state, settled)) => settled != wait.settled || !settled && state != wait.state,
            // One that is settled when first seen is history, unless it came and went since the last poll.
            None if wait.settled => {
                wait.created_at >= previous_poll
                    && !matches!(wait.kind, WaitKind::ProviderSession | WaitKind::TrackMemory)
            }
            None => true,
        });
        changed.map(|wait| Row::Wait(wait.clone().into())).collect()
    }
}

/// The last state of every row of open work.
#[derive(Default)]
pub struct States(HashMap<Subject, Known>);

impl States {
    /// Returns what changed, in order.
    pub fn advance(
        &mut self,
        view: View<'_>,
        agenda: &Agenda,
        changes: &Changes,
        previous_poll: Time,
    ) -> Vec<Transition> {
        let mut transitions = Vec::new();
        if changes.everything {
            self.0.retain(|subject, _| !changes.restarted && changes.subjects.contains(subject));
        }
        for subject in &changes.subjects {
            let mut note = |seq, rows: Vec<Row>| {
                let news = rows.into_iter().filter(|_| !changes.restarted);
                transitions.extend(news.map(|row| Transition { subject: subject.clone(), row, seq }));
            };
            let (known, mut seq) = (self.0.entry(subject.clone()).or_default(), Seq::MAX);
            if let Some(task) = subject.task_id().and_then(|id| view.task(id).ok()) {
                // A finished task that was not being followed has a past all the same.
                if known.status.is_none()
                    && !changes.restarted
                    && let Some(earlier) = task.as_of(changes.since)
                {
                    known.advance_task(view.at(previous_poll), &earlier);
                }
                let fresh = &task.facts[task.facts.partition_point(|fact| fact.seq <= changes.since)..];
                // The facts of one write share their time, and the states in the middle of a write never were.
                let writes = fresh.windows(2).filter(|pair| pair[0].at != pair[1].at).map(|pair| &pair[0]);
                for write in writes.take(MOST_STEPS) {
                    let then = view.at(write.at);
                    note(
                        write.seq,
                        task.as_of(write.seq).map_or_else(Vec::new, |task| known.advance_task(then, &task)),
                    );
                }
                seq = fresh.last().map_or(seq, |fact| fact.seq);
                note(seq, known.advance_task(view, task));
            }
            let waits = agenda.entry(subject).map_or(&[][..], |entry| &entry.waits);
            note(seq, known.advance_waits(waits, previous_poll));
        }
        transitions.sort_by_key(|transition| transition.seq);
        transitions
    }
}
