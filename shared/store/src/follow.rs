//! Keeps a world of open work up to date, fact by fact, and says what must be projected again.

use std::collections::BTreeSet;
use std::time::Duration;

use fairway_database::{Ahead, Hints};
use fairway_model::config::Config;
use fairway_model::{Error, Fact, Result, Seq, Span, Subject, Time};
use fairway_state::{Changes, Reads, View, World};

use crate::load::nearby::{MOST_NEARBY, Reach, nearby};
use crate::load::statements;
use crate::readers::Readers;
use crate::{Reader, Scope};

const PAGE: i64 = 4096;

pub struct Follower<Store> {
    pub store: Store,
    /// Why the config on disk is not the one in use.
    pub config_error: Option<Error>,
    log: FollowedLog,
    config: std::sync::Arc<Config>,
    now: Time,
    cwd: std::path::PathBuf,
    readers: Readers,
    disconnected: bool,
}

struct FollowedLog {
    world: World,
    position: Position,
}

#[derive(Default)]
pub struct Position {
    scope: Scope,
    /// The fact at the world's head, read again with each poll to prove that the log is still the same.
    anchor: Option<Fact>,
    started: bool,
    reload: bool,
    /// How many subjects the last full load held.
    baseline: usize,
    /// The subjects with facts since the last poll.
    touched: BTreeSet<Subject>,
    look_back_to: Option<Seq>,
    changes: Changes,
}

impl<Store: AsMut<Reader>> Follower<Store> {
    /// Follows all open work.
    pub fn new(store: Store) -> Self {
        Self::of(store, Scope::Open)
    }

    /// Follows `scope`, and whatever gets a new fact.
    pub fn of(mut store: Store, scope: Scope) -> Self {
        store.as_mut().connection.brief = false;
        store.as_mut().connection.forget_read_ahead();
        let (config, now) = (store.as_mut().config(), store.as_mut().now());
        let log = FollowedLog { world: World::default(), position: Position { scope, ..Position::default() } };
        let cwd = store.as_mut().project.cwd.clone();
        Self { store, config_error: None, log, config, now, cwd, readers: Readers::default(), disconnected: false }
    }

    /// The world as of the last poll or write.
    pub fn view(&self) -> View<'_> {
        View::new(&self.log.world, &self.config, self.now).read_in(&self.cwd)
    }

    /// Takes up new facts and an edited config. At rest it costs one query. After an error, poll again: it reconnects.
    pub fn poll(&mut self) -> Result<Changes> {
        let reader = self.store.as_mut();
        let reloaded = reader.project.reload();
        self.log.position.reload |= reloaded == Ok(true);
        (self.config, self.config_error) = (reader.config(), reloaded.err());
        self.connect()?;
        let reader = self.store.as_mut();
        let FollowedLog { world, position } = &mut self.log;
        let caught_up = position.is_behind(reader, world).and_then(|behind| match behind {
            true => reader.consistently(|reader| position.catch_up(reader, world)),
            false => Ok(()),
        });
        self.survive(caught_up)?;
        self.advance_clock();
        Ok(self.take_changes())
    }

    /// Runs `project`, and has `subject` reported again once anything that it read has changed.
    pub fn project<T>(&mut self, subject: &Subject, project: impl FnOnce(View<'_>) -> T) -> T {
        let (projected, reads) = self.view().recording(project);
        self.watch(subject, &reads);
        projected
    }

    /// Has `subject` reported again once `reads` no longer hold. Each report must be followed by a new call.
    pub fn watch(&mut self, subject: &Subject, reads: &Reads) {
        self.readers.file(subject, reads);
    }

    /// Has `subject` reported again by `time`.
    pub fn revisit(&mut self, subject: &Subject, time: Time) {
        self.readers.revisit(subject, time);
    }

    /// Lends the world to `write`, which catches it up under the write lock, and gives the last fact that it appended.
    pub fn write_through<T>(
        &mut self,
        write: impl FnOnce(&mut Store, &mut World, &mut Position) -> Result<(T, Option<Fact>)>,
    ) -> Result<T> {
        self.connect()?;
        let written = write(&mut self.store, &mut self.log.world, &mut self.log.position);
        let (value, last) = self.survive(written)?;
        if last.is_some() {
            self.log.position.anchor = last;
        }
        self.advance_clock();
        Ok(value)
    }

    /// How long to sleep, unless a hint comes first.
    pub fn pause(&mut self) -> Duration {
        self.pause_within(Hints::POLL)
    }

    /// Like [`Self::pause`], for `longest` when nothing is due sooner.
    pub fn pause_within(&mut self, longest: Duration) -> Duration {
        let now = self.store.as_mut().now();
        self.readers.next_due().map_or(longest, |time| time.since(now).duration().min(longest))
    }

    /// Gives up the connection until the next poll or write, which carries on from here.
    pub fn hang_up(&mut self) {
        self.store.as_mut().connection.engine = None;
        self.disconnected = true;
    }

    /// Has the next poll hold and report each subject with a fact after `seq`, as if it had followed the log since.
    pub fn look_back_to(&mut self, seq: Seq) {
        (self.log.position.reload, self.log.position.look_back_to) = (true, Some(seq));
    }

    fn connect(&mut self) -> Result<()> {
        let reader = self.store.as_mut();
        if self.disconnected || reader.connection.was_replaced() {
            reader.reconnect()?;
            self.disconnected = false;
        }
        reader.connection.refresh_clock()
    }

    /// After a failure the world may hold half a change, so it is read afresh.
    pub fn survive<T>(&mut self, result: Result<T>) -> Result<T> {
        result.inspect_err(|_| (self.disconnected, self.log.position.reload) = (true, true))
    }

    fn advance_clock(&mut self) {
        let now = self.store.as_mut().now();
        // What was stale may be fresh again once the clock steps back.
        self.log.position.changes.everything |= now + Span::seconds(1) < self.now;
        self.now = now;
    }

    fn take_changes(&mut self) -> Changes {
        let FollowedLog { world, position } = &mut self.log;
        let next = Changes { since: world.head, ..Changes::default() };
        let mut changes = std::mem::replace(&mut position.changes, next);
        position.touched.clear();
        match world.take_changed().filter(|_| !changes.everything) {
            Some(changed) => changes.subjects = self.readers.take_outdated(changed, self.now),
            None => {
                (changes.everything, self.readers) = (true, Readers::default());
                changes.subjects = world.subjects().collect();
            }
        }
        changes
    }
}

impl Position {
    /// Has the next poll report these subjects.
    pub fn touch(&mut self, subjects: impl IntoIterator<Item = Subject>) {
        self.touched.extend(subjects);
    }

    fn anchor_seq(&self) -> Seq {
        self.anchor.as_ref().map_or(0, |fact| fact.seq)
    }

    fn is_behind(&self, reader: &mut Reader, world: &World) -> Result<bool> {
        if !self.started || self.reload || world.head != self.anchor_seq() {
            return Ok(true);
        }
        Ok(reader.facts_after(None, world.head - 1, 2)? != self.anchor.as_slice())
    }

    /// What catching up is likely to read.
    pub fn ahead(&self) -> Result<Ahead> {
        if !self.started {
            return Ok(Ahead::default());
        }
        let fresh = format!("SELECT subject FROM facts WHERE seq > $1 ORDER BY seq LIMIT {}", 2 * MOST_NEARBY);
        let mut ahead = nearby(&fresh, &[self.anchor_seq().into()], Reach::Referring)?;
        let (sql, values) = statements::facts_after(None, self.anchor_seq() - 1, PAGE);
        ahead.ask(&sql, &values).map(|()| ahead)
    }

    pub fn catch_up(&mut self, reader: &mut Reader, world: &mut World) -> Result<()> {
        let mut facts = match self.started {
            true => reader.facts_after(None, self.anchor_seq() - 1, PAGE)?,
            false => Vec::new(),
        };
        if !self.started || self.anchor.as_ref().is_some_and(|anchor| facts.first() != Some(anchor)) {
            self.touched.clear();
            self.load_afresh(reader, world)?;
            (self.started, self.changes.restarted, self.changes.since) = (true, true, world.head);
            return Ok(());
        }
        let (mut fresh, mut is_full) = (BTreeSet::new(), facts.len() as i64 == PAGE);
        facts.drain(..usize::from(self.anchor.is_some()));
        while let Some(last) = facts.last().cloned() {
            for fact in facts {
                fresh.insert(fact.subject.clone());

                world.note_heartbeat(&fact);

                if !self.reload && world.loaded.contains(&fact.subject) {
                    world.apply(fact);
                }
            }
            facts = if is_full { reader.facts_after(None, last.seq, PAGE)? } else { Vec::new() };
            is_full = facts.len() as i64 == PAGE;
            self.anchor = Some(last);
        }
        self.touched.extend(fresh.iter().cloned());
        // Finished work is dropped by reading afresh once it outweighs the rest, so memory stays flat.
        if self.reload || world.loaded.len() > 2 * self.baseline + 512 {
            return self.load_afresh(reader, world);
        }
        world.head = self.anchor_seq();
        reader.load_facts(world, &fresh, None)?;
        // A session's end leaves its news to its role, with no fact on the tasks.
        let has_ended = |subject: &Subject| matches!(subject, Subject::Party(party) if world.parties.get(party).is_some_and(|presence| presence.ended.is_some()));
        if matches!(self.scope, Scope::Involving(_)) && fresh.iter().any(has_ended) {
            reader.load_scope(world, &self.scope, None)?;
        }
        reader.load_references(world, fresh.into_iter().collect(), Vec::new(), None)
    }

    fn load_afresh(&mut self, reader: &mut Reader, world: &mut World) -> Result<()> {
        (self.reload, *world) = (true, World::at(reader.head()?));
        reader.load_scope(world, &self.scope, None)?;
        self.baseline = world.loaded.len();
        if let Some(seq) = self.look_back_to {
            self.touched.extend(reader.subjects("SELECT subject FROM facts WHERE seq > $1", &[seq.into()])?);
        }
        // What finished since the last poll must still be reported.
        reader.load_facts(world, &self.touched, None)?;
        reader.load_references(world, self.touched.iter().cloned().collect(), Vec::new(), None)?;
        self.anchor = reader.fact(world.head)?;
        (self.reload, self.look_back_to, self.changes.everything) = (false, None, true);
        Ok(())
    }
}
