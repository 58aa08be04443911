//! A write to Postgres that holds no lock while it decides, or while anything crosses the network.
//!
//! The command is run on a draft, whose reads the server checks as it appends. Only the server knows which numbers the
//! facts will get. So the command is run again on the same answers: on a stand-in for the end of the log, which gives
//! the rows to send, and afterwards on the true end, which gives the result.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use fairway_database::{Ahead, Changes, Connected, StandIn};
use fairway_model::{Error, ErrorKind, Result, Seq, Subject, Time};
use fairway_state::World;

use crate::{Transaction, Writer};

/// A writer that loses so many races in a row queues for the lock, so none starves.
const TRIES: u32 = 5;

/// The pause after a lost race follows how long the race took, unless that was spent waiting for an import.
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Each run but the last has read something new. The second is nearly always the last.
const MOST_RUNS: usize = 4;

type Command<'c, T> = &'c dyn Fn(&mut Transaction<'_>) -> Result<T>;

enum Try<T> {
    Done(T),
    Lost,
    Impossible,
}

/// One run of a command on the draft.
struct Run<T> {
    result: Result<T>,
    changes: Changes,
    /// The end of the log before it.
    head: Seq,
    facts: i64,
    now: Time,
    /// By the server's clock, whichever clock `now` is by.
    began: Time,
    spent_request: bool,
}

impl Writer {
    /// Breaks with the command's value. Otherwise it needs the lock, and this gives what it is likely to read.
    pub(crate) fn write_without_lock<T>(&mut self, command: Command<'_, T>) -> Result<ControlFlow<T, Option<Ahead>>> {
        if !self.connection().can_draft() {
            return Ok(ControlFlow::Continue(None));
        }
        self.reader.caller = Some(Subject::Party(self.caller.party()));
        let mut read = None;
        for lost in 0..TRIES {
            let started = Instant::now();
            self.connection().begin_draft(read.as_ref())?;
            let tried = self.try_draft(command);
            read = Some(self.connection().end_draft());
            match tried? {
                Try::Done(value) => return Ok(ControlFlow::Break(value)),
                Try::Impossible => break,
                // Losers that came back together would meet again.
                Try::Lost => {
                    self.sleep(started.elapsed().min(LONGEST_PAUSE).mul_f64(fastrand::f64() * f64::from(lost)))
                }
            }
        }
        Ok(ControlFlow::Continue(read))
    }

    fn try_draft<T>(&mut self, command: Command<'_, T>) -> Result<Try<T>> {
        let Some(decided) = self.decide(command)? else { return Ok(Try::Impossible) };
        if decided.result.is_err() || decided.changes.is_empty() {
            return if self.connection().draft_is_consistent()? {
                decided.result.map(Try::Done)
            } else {
                Ok(Try::Lost)
            };
        }
        self.connection().seal_draft();
        let stand_in = StandIn::new(fastrand::u64(..));
        // This fails for a command that looks a number up, or hashes one, or that does not run the same twice.
        let can_be_renumbered =
            |run: &Run<T>| run.result.is_ok() && run.changes.resolve_to(stand_in, decided.head, &decided.changes);
        let Some(sent) = self.run_again(command, stand_in.head(), decided.now)?.filter(can_be_renumbered) else {
            return Ok(Try::Impossible);
        };
        let then = self.expected_after_a_write()?;
        let Some(end) = self.connection().commit_draft(&sent.changes, stand_in, decided.began, then.as_ref())? else {
            return Ok(Try::Lost);
        };
        let (head, spent_request) = (end - decided.facts, decided.spent_request);
        let run = if head == decided.head { Some(decided) } else { self.run_again(command, head, decided.now)? };
        self.follow_commit(spent_request);
        let recorded = || Error::new(ErrorKind::AlreadyRecorded, format!("it was recorded, up to fact {end}"));
        run.and_then(|run| run.result.ok()).map(Try::Done).ok_or_else(recorded)
    }

    /// Runs the command until it has asked the server nothing, so that no fact that it read is later than its own.
    fn decide<T>(&mut self, command: Command<'_, T>) -> Result<Option<Run<T>>> {
        for runs in 0..MOST_RUNS {
            let (round_trips, head, now) = (self.connection().round_trips, self.connection().head_seen(), self.now());
            let run = if runs == 0 { self.run(command, head, now) } else { self.run_again(command, head, now) }?;
            self.connection().refresh_clock()?;
            if run.is_none() || self.connection().round_trips == round_trips {
                return Ok(run);
            }
        }
        Ok(None)
    }

    /// The database does no work for what it has answered already.
    fn run_again<T>(&mut self, command: Command<'_, T>, head: Seq, now: Time) -> Result<Option<Run<T>>> {
        let effort = self.effort();
        self.run(command, head, now).inspect(|_| self.connection().effort = effort)
    }

    /// With none, the command needs a transaction: it reads what it has written, or reads too much.
    fn run<T>(&mut self, command: Command<'_, T>, head: Seq, now: Time) -> Result<Option<Run<T>>> {
        let (mut world, began) = (World::at(head), self.connection().now());
        let mut tx = self.transaction(&mut world, now);
        let round_trips = tx.reader.connection().round_trips;
        let mut result = tx.refuse_repeated_request().and_then(|()| command(&mut tx));
        // A run that has asked the server is repeated, so its rows would go unused.
        if tx.reader.connection().round_trips == round_trips {
            result = result.and_then(|value| tx.finish().map(|()| value));
        }
        let (facts, spent_request) = (tx.world.head - head, tx.spent_request);
        Ok(self.connection().take_changes()?.map(|changes| Run {
            result,
            changes,
            head,
            facts,
            now,
            began,
            spent_request,
        }))
    }
}
