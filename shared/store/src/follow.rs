//! Keeps a world of open work up to date, fact by fact, and says what must be projected again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use fairway_database::Hints;
use fairway_model::config::Config;
use fairway_model::{Error, Event, Fact, Result, Seq, Span, Subject, TaskId, Time};
use fairway_state::{Changes, Task, Tie, View, World};

use crate::{Reader, Scope};

const PAGE: i64 = 4096;

pub struct Follower<Store> {
    pub store: Store,
    /// Why the config on disk is not the one in use.
    pub config_error: Option<Error>,
    log: FollowedLog,
    config: std::sync::Arc<Config>,
    now: Time,
    due: BTreeSet<(Time, Subject)>,
    due_at: HashMap<Subject, Time>,
    disconnected: bool,
}

#[derive(Default)]
struct FollowedLog {
    world: World,
    position: Position,
}

#[derive(Default)]
pub struct Position {
    /// The fact at the world's head, read again with each poll to prove that the log is still the same.
    anchor: Option<Fact>,
    started: bool,
    reload: bool,
    /// How many subjects the last full load held.
    baseline: usize,
    touched: BTreeSet<Subject>,
    changes: Changes,
}

impl<Store: AsMut<Reader>> Follower<Store> {
    pub fn new(mut store: Store) -> Self {
        let (config, now) = (store.as_mut().config(), store.as_mut().now());
        let (due, due_at) = Default::default();
        Self { store, config_error: None, log: FollowedLog::default(), config, now, due, due_at, disconnected: false }
    }

    /// The world as of the last poll or write.
    pub fn view(&self) -> View<'_> {
        View::new(&self.log.world, &self.config, self.now)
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

    /// Has `subject` reported again at `time`, in place of any earlier request: its next deadline.
    pub fn revisit(&mut self, subject: &Subject, time: Option<Time>) {
        if let Some(before) = self.due_at.remove(subject) {
            self.due.remove(&(before, subject.clone()));
        }
        if let Some(time) = time {
            self.due_at.insert(subject.clone(), time);
            self.due.insert((time, subject.clone()));
        }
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
        let now = self.store.as_mut().now();
        self.due.first().map_or(Hints::POLL, |(time, _)| time.since(now).duration().min(Hints::POLL))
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
        let touched = std::mem::take(&mut position.touched);
        if changes.everything {
            changes.subjects = world.subjects().collect();
            (self.due, self.due_at) = Default::default();
        } else if !touched.is_empty() {
            changes.subjects = affected(world, touched, changes.since);
        }
        while let Some((_, subject)) = self.due.first().filter(|(time, _)| *time <= self.now).cloned() {
            self.revisit(&subject, None);
            changes.subjects.insert(subject);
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
        let mut fresh = BTreeSet::new();
        facts.drain(..usize::from(self.anchor.is_some()));
        while let Some(last) = facts.last().cloned() {
            for fact in facts {
                fresh.insert(fact.subject.clone());
                self.changes.everything |= reaches_every_task(&fact);
                world.note_heartbeat(&fact);
                self.touched.extend(fact.session.iter().map(Subject::from));
                if !self.reload && world.loaded.contains(&fact.subject) {
                    world.apply(fact);
                }
            }
            facts = reader.facts_after(None, last.seq, PAGE)?;
            self.anchor = Some(last);
        }
        self.touched.extend(fresh.iter().cloned());
        // Finished work is dropped by reading afresh once it outweighs the rest, so memory stays flat.
        if self.reload || world.loaded.len() > 2 * self.baseline + 512 {
            return self.load_afresh(reader, world);
        }
        world.head = self.anchor_seq();
        reader.load_facts(world, &fresh, None)?;
        reader.load_references(world, fresh.into_iter().collect(), Vec::new(), None)
    }

    fn load_afresh(&mut self, reader: &mut Reader, world: &mut World) -> Result<()> {
        (self.reload, *world) = (true, World::at(reader.head()?));
        reader.load_scope(world, &Scope::Open, None)?;
        self.baseline = world.loaded.len();
        // What finished since the last poll must still be reported.
        reader.load_facts(world, &self.touched, None)?;
        reader.load_references(world, self.touched.iter().cloned().collect(), Vec::new(), None)?;
        self.anchor = reader.fact(world.head)?;
        (self.reload, self.changes.everything) = (false, true);
        Ok(())
    }
}

/// Facts that change who is reached where, or what is in a track.
fn reaches_every_task(fact: &Fact) -> bool {
    matches!(
        fact.event,
        Event::SessionRegistered(_)
            | Event::SessionEnded(_)
            | Event::Parked(_)
            | Event::Memory(_)
            | Event::Muted { .. }
    )
}

fn affected(world: &World, touched: BTreeSet<Subject>, since: Seq) -> BTreeSet<Subject> {
    let config = Config::default();
    let view = View::new(world, &config, Time::default());
    // That someone was told of a task changes no other, so a burst of wakes is spared the search for relatives.
    let only_told = |id: &&TaskId| {
        let facts = world.tasks.get(*id).into_iter().flat_map(|task| task.facts.iter().rev());
        facts.take_while(|fact| fact.seq > since).all(|fact| matches!(fact.event, Event::Wake(_)))
    };
    let ids: HashSet<_> = touched.iter().filter_map(Subject::task_id).filter(|id| !only_told(id)).collect();
    let party_or_track = touched.iter().any(|subject| subject.task_id().is_none());
    let watches_touched = |task: &Task| {
        let mut sessions = view.sessions_attached(task.id()).map(|(id, ..)| Subject::from(id));
        task.mailbox.references().any(|subject| touched.contains(&subject))
            || sessions.any(|session| touched.contains(&session))
    };
    let tasks = view.tasks().take_while(|_| party_or_track || !ids.is_empty()).filter(|task| {
        view.lineage(task).skip(1).any(|relative| ids.contains(relative.id()))
            || task.dependencies.iter().any(|id| ids.contains(id))
            || party_or_track && !task.mailbox.added.is_empty() && watches_touched(task)
    });
    let tied = touched.iter().flat_map(|subject| world.roster.with(&Tie::About(subject.clone())));
    let parties = tied.filter(|party| world.parties[party].can_be_news()).cloned().map(Subject::Party);
    let tracks = world.tracks.keys().map(Subject::from);
    tasks.map(|task| task.id().into()).chain(parties).chain(tracks).chain(touched.iter().cloned()).collect()
}
