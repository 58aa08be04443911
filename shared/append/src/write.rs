//! A command checks its rule and appends its facts in one transaction, or does neither.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use fairway_database::{Ahead, Connected, Value, expect_version, refuse_newer, text};
use fairway_model::config::Config;
use fairway_model::tasks::Definition;
use fairway_model::{Caller, Error, ErrorKind, Event, Fact, Recorded, Result, Seq, Subject, TaskId, Time};
use fairway_state::{Task, View, World, rewords};
use fairway_store::{Derived, Reader, Scope};

use crate::fact_rows::{checked_body, fact_row};
use crate::{Writer, search_rows};

/// How many facts are held before they are sent to the database.
const PENDING: usize = 1024;

/// One write, and the world as it stands just before it. Recorded facts show in that world at once.
pub struct Transaction<'a> {
    pub reader: &'a mut Reader,
    pub caller: &'a Caller,
    pub config: Arc<Config>,
    pub now: Time,
    pub world: &'a mut World,
    command_digest: &'a str,
    pub(crate) spent_request: bool,
    pending: Vec<[Value; 5]>,
    /// Each subject written to, with what was derived from it before.
    pub touched: BTreeMap<Subject, Option<Derived>>,
    /// Each subject whose texts were written to, with its row in the search index.
    reworded: BTreeMap<Subject, Option<Seq>>,
    pub last: Option<Fact>,
}

impl Writer {
    /// Runs `command` as if no other writer were there. Its facts are committed durably if it succeeds, and not at all
    /// if it fails. It may be run several times, so it must change nothing but the transaction.
    pub fn write<T>(&mut self, command: impl Fn(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        match self.write_without_lock(&command)? {
            ControlFlow::Break(value) => Ok(value),
            ControlFlow::Continue(ahead) => self.write_afresh(ahead, command),
        }
    }

    /// For a command that can run only once, or is long. Every other writer waits for it.
    pub fn write_alone<T>(&mut self, command: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.write_afresh(None, command)
    }

    fn write_afresh<T>(
        &mut self,
        ahead: Option<Ahead>,
        command: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.write_on(&mut World::default(), ahead, |tx| {
            tx.world.head = tx.reader.head()?;
            tx.refuse_repeated_request()?;
            command(tx)
        })
    }

    /// For a command that may hold the lock for minutes. Unless it is to be kept, it is rolled back.
    pub fn write_at_length(
        &mut self,
        keep: bool,
        command: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<()> {
        self.connection().be_patient();
        let undo = Error::refused("this was a dry run");
        let written = self.write_alone(|tx| command(tx).and_then(|()| if keep { Ok(()) } else { Err(undo.clone()) }));
        written.or_else(|error| if error == undo { Ok(()) } else { Err(error) })
    }

    /// Runs `command` under the write lock. `ahead` is what it is likely to read.
    pub(crate) fn write_on<T>(
        &mut self,
        world: &mut World,
        mut ahead: Option<Ahead>,
        command: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        ahead.as_mut().map(expect_version).transpose()?;
        self.reader.connection().begin_write(ahead.as_ref())?;
        let mut tx = self.transaction(world, self.now());
        let result = refuse_newer(tx.reader.connection())
            .and_then(|()| command(&mut tx))
            .and_then(|value| tx.commit().map(|()| value));
        let spent_request = tx.spent_request;
        let value = result.inspect_err(|_| self.reader.connection().roll_back())?;
        self.follow_commit(spent_request);
        Ok(value)
    }

    pub(crate) fn transaction<'a>(&'a mut self, world: &'a mut World, now: Time) -> Transaction<'a> {
        Transaction {
            config: self.reader.config(),
            reader: &mut self.reader,
            caller: &self.caller,
            now,
            world,
            command_digest: &self.command_digest,
            spent_request: false,
            pending: Vec::new(),
            touched: BTreeMap::new(),
            reworded: BTreeMap::new(),
            last: None,
        }
    }

    pub(crate) fn follow_commit(&mut self, spent_request: bool) {
        // The command's later writes are part of the same request, and no repeat of it.
        self.caller.request_id.take_if(|_| spent_request);
        // A sandbox may forbid it. The next write from outside one makes up for that, and `doctor` tells.
        drop(self.update_backup());
    }
}

impl Transaction<'_> {
    pub fn view(&self) -> View<'_> {
        View::new(self.world, &self.config, self.now).read_in(&self.reader.project.cwd)
    }

    /// For look-ups that the write rests on. They do not see this transaction's own facts.
    pub fn reader(&mut self) -> &mut Reader {
        self.reader
    }

    /// Loads everything that projections of `scope` need.
    pub fn load(&mut self, scope: Scope) -> Result<()> {
        self.reader.load_scope(self.world, &scope, None)
    }

    /// Loads these subjects' own facts, and nothing that they refer to.
    pub fn load_subjects<'s>(&mut self, subjects: impl IntoIterator<Item = &'s Subject>) -> Result<()> {
        self.reader.load_facts(self.world, subjects, None)
    }

    /// A task that must exist, loaded with its parent, which its review policy can inherit from.
    pub fn task(&mut self, id: &TaskId) -> Result<Arc<Task>> {
        self.load_subjects([&id.into()])?;
        let task = self.world.tasks.get(id).cloned().ok_or_else(|| self.reader.no_such_task(id))?;
        self.load_subjects(task.parent_id.as_ref().map(Subject::from).as_ref())?;
        Ok(task)
    }

    pub fn load_statuses<'i>(&mut self, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<()> {
        self.reader.load_statuses(self.world, ids)
    }

    /// Loads what `View::holds` needs for the task.
    pub fn load_holds(&mut self, task: &Definition) -> Result<()> {
        self.reader.load_holds(self.world, [task])
    }

    /// The sequence number that the next fact will get.
    pub fn next_seq(&self) -> Seq {
        self.world.head + 1
    }

    fn send_facts(&mut self) -> Result<()> {
        self.reader.connection().insert("facts", self.pending.drain(..))
    }

    /// Writes out what is held and forgets the loaded world, so that a long transaction runs in bounded memory.
    pub fn release_memory(&mut self) -> Result<()> {
        self.flush()?;
        *self.world = World::at(self.world.head);
        Ok(())
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.send_facts()?;
        let (mut rows, mut relinked, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for (subject, before) in std::mem::take(&mut self.touched) {
            let Some(after) = Derived::of(self.world, &subject).filter(|after| Some(after) != before.as_ref()) else {
                continue;
            };
            rows.push(after.row(self.world, &subject));
            let linked_before = before.map(|before| before.links).unwrap_or_default();
            if linked_before != after.links {
                links.extend(after.link_rows(&subject));
                relinked.extend((!linked_before.is_empty()).then_some(subject));
            }
        }
        let (connection, reworded) = (self.reader.connection(), std::mem::take(&mut self.reworded));
        let words = search_rows::rows_of(self.world, reworded.keys());
        search_rows::replace(connection, reworded.into_values().flatten(), words)?;
        let on_conflict = "ON CONFLICT (subject) DO UPDATE SET live = excluded.live, \
                      replay_from = excluded.replay_from, status = excluded.status, updated_at = excluded.updated_at, \
                      task = excluded.task";
        connection.upsert("subjects", on_conflict, rows)?;
        connection.delete("links", "source", relinked)?;
        connection.insert("links", links)
    }

    /// Everything but the commit. Postgres holds a hint back until then.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.flush()?;
        if self.last.is_some() && !self.reader.connection().is_sqlite() {
            self.reader.connection().hint_followers();
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.finish()?;
        self.reader.connection().commit()?;
        if self.last.is_some() && self.reader.connection().is_sqlite() {
            self.reader.connection().hint_followers();
        }
        Ok(())
    }

    /// Notes that the caller's request was carried out. Recording a fact does that by itself.
    pub fn spend_request(&mut self) -> Result<()> {
        let Some(id) = self.caller.request_id.as_ref().filter(|_| !self.spent_request) else { return Ok(()) };
        self.spent_request = true;
        // Zero stands for a write that is no fact.
        let seq = if self.touched.is_empty() { 0 } else { self.world.head };
        let row = [text(fairway_model::text::digest(id)), seq.into(), text(self.command_digest)];
        self.reader.connection().execute("INSERT INTO requests VALUES ($1, $2, $3)", &row)
    }

    pub(crate) fn refuse_repeated_request(&mut self) -> Result<()> {
        let Some(id) = &self.caller.request_id else { return Ok(()) };
        let sql =
            "SELECT r.seq, r.command, f.subject FROM requests r LEFT JOIN facts f ON f.seq = r.seq WHERE r.id = $1";
        self.reader.connection().each(sql, &[text(fairway_model::text::digest(id))], &mut |row| {
            let id = fairway_model::text::excerpt(id, 128);
            let (seq, subject) = (row.int(0)?, row.optional_text(2)?);
            let fact = subject.map(|subject| format!(" as fact {seq} on {subject}"));
            Err(if row.text(1)? == self.command_digest {
                let fact = fact.map(|fact| format!(",{fact}")).unwrap_or_default();
                Error::new(ErrorKind::AlreadyRecorded, format!("request {id} was recorded before{fact}"))
            } else {
                Error::refused(format!(
                    "request {id} was another command, recorded{}",
                    fact.unwrap_or(" before".into())
                ))
                .hint("nothing was written; give each write an id of its own")
            })
        })
    }
}

/// Appends any fact at all. It is a trait so that only a crate that depends on this one can: the watcher cannot.
pub trait Record {
    /// Appends a fact in the caller's name.
    fn record(&mut self, subject: impl Into<Subject>, event: Event) -> Result<Seq>;

    /// Appends what a decision gave.
    fn record_all(&mut self, subject: impl Into<Subject>, events: impl IntoIterator<Item = Event>) -> Result<()> {
        let subject = subject.into();
        events.into_iter().try_for_each(|event| self.record(subject.clone(), event).map(drop))
    }

    /// Appends a fact with a time and an actor of its own, as the next in the log.
    fn append(&mut self, fact: Fact) -> Result<Seq>;

    /// Records `payload` on a task that must exist, and returns it with its id.
    fn note<T: Clone>(&mut self, id: &TaskId, payload: T, event: fn(Box<T>) -> Event) -> Result<Recorded<T>>;
}

impl Record for Transaction<'_> {
    fn record(&mut self, subject: impl Into<Subject>, event: Event) -> Result<Seq> {
        let (seq, origin) = (self.next_seq(), self.caller.origin());
        self.append(Fact { seq, at: self.now, origin, subject: subject.into(), event })
    }

    fn append(&mut self, mut fact: Fact) -> Result<Seq> {
        fact.seq = self.next_seq();
        let body = checked_body(&fact)?;
        self.load_subjects([&fact.subject])?;
        if !self.touched.contains_key(&fact.subject) {
            let before = Derived::of(self.world, &fact.subject);
            self.touched.insert(fact.subject.clone(), before);
        }
        if rewords(&fact) {
            self.reworded.entry(fact.subject.clone()).or_insert_with(|| self.world.last_rewording(&fact.subject));
        }
        self.pending.push(fact_row(&fact, body));
        self.world.head = fact.seq;
        self.world.apply(fact.clone());
        self.world.note_heartbeat(&fact);
        self.spend_request()?;
        self.last = Some(fact);
        if self.pending.len() >= PENDING {
            self.send_facts()?;
        }
        Ok(self.world.head)
    }

    fn note<T: Clone>(&mut self, id: &TaskId, payload: T, event: fn(Box<T>) -> Event) -> Result<Recorded<T>> {
        self.task(id)?;
        let seq = self.record(id, event(payload.clone().into()))?;
        Ok(Recorded { id: seq, created_at: self.now, actor: self.caller.actor(), fact: payload })
    }
}
