//! Reads as much of the log as a question needs, and folds it into a world.

mod bulk;
pub(crate) mod nearby;
pub(crate) mod statements;

use std::collections::BTreeSet;

use fairway_database::Value;
use fairway_model::{Party, Result, Seq, Stamp, Subject, TaskId, Time};
use fairway_state::{Snapshot, World};

use crate::folding::fold;
use crate::holds::note_open_child;
use crate::index::{LIVE_WORK, below};
use crate::{Reader, Scope};

impl Reader {
    /// The world now, or with `at` the log replayed up to then, with the clock at then.
    pub fn snapshot(&mut self, scope: Scope, at: Option<Time>) -> Result<Snapshot> {
        let read = |reader: &mut Self| {
            let mut world = World::default();
            reader.load_scope(&mut world, &scope, at)?;
            world.head = reader.head()?;
            Ok(Snapshot {
                world,
                config: reader.config(),
                now: at.unwrap_or_else(|| reader.now()),
                cwd: reader.project.cwd.clone(),
            })
        };
        if at.is_none() && scope.is_narrow() { self.briefly(read) } else { self.consistently(read) }
    }

    /// The newest fact's sequence number.
    pub fn head(&mut self) -> Result<Seq> {
        self.connection.head()
    }

    pub fn subjects(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Subject>> {
        self.connection.rows(sql, values, |row| row.parsed(0))
    }

    fn present(&mut self) -> Result<Vec<Subject>> {
        self.subjects(&format!("SELECT subject FROM subjects WHERE live > 0 AND live > {LIVE_WORK}"), &[])
    }

    fn changed_since(&mut self, time: Time) -> Result<Vec<Subject>> {
        let changed = self.subjects("SELECT subject FROM facts WHERE at >= $1", &[time.millis().into()])?;
        Ok(BTreeSet::from_iter(changed).into_iter().collect())
    }

    fn open_subjects(&mut self) -> Result<Vec<Subject>> {
        let (mut subjects, statuses) =
            (self.subjects("SELECT subject FROM subjects WHERE live > 0", &[])?, self.open_statuses()?);
        self.connection.each_of(
            |among: &str| format!("SELECT subject FROM subjects WHERE status {among}"),
            statuses,
            &mut |row| row.parsed(0).map(|subject| subjects.push(subject)),
        )?;
        Ok(subjects)
    }

    pub fn load_scope(&mut self, world: &mut World, scope: &Scope, at: Option<Time>) -> Result<()> {
        let mut focus = match scope {
            Scope::Open => self.open_subjects()?,
            Scope::OpenAnd(subjects) => [self.open_subjects()?, subjects.clone()].concat(),
            Scope::Task(id) | Scope::TaskAlone(id) => vec![id.into()],
            Scope::Subjects(subjects) => subjects.clone(),
            Scope::Involving(wanted) => match self.subjects_involving(wanted)? {
                Some(subjects) => subjects,
                None => return self.load_scope(world, &Scope::Open, at),
            },
            Scope::Present => Vec::new(),
            Scope::Since(time) => [self.open_subjects()?, self.changed_since(*time)?].concat(),
            Scope::All => self.subjects("SELECT subject FROM subjects", &[])?,
        };
        let whole_project = matches!(scope, Scope::Open | Scope::OpenAnd(_) | Scope::Since(_) | Scope::All);
        if at.is_none() && scope.is_narrow() && !matches!(scope, Scope::TaskAlone(_)) {
            self.expect_projecting(&focus)?;
        }
        // What was open then is open now, or has changed since.
        let mut changed = at.map(|then| self.changed_since(then)).transpose()?.unwrap_or_default();
        if whole_project {
            focus.append(&mut changed);
        }
        if at.is_none() && matches!(scope, Scope::Subjects(_) | Scope::Since(_) | Scope::All) {
            // These can be asked about a track's closed waits.
            let tracks = focus.iter().filter(|subject| matches!(subject, Subject::Track(_)));
            self.load_facts(world, tracks, Some(Time::from_millis(i64::MAX)))?;
        }
        if let Scope::Since(time) = scope {
            world.usage_of_no_task = self.usage_of_no_task(*time, at)?;
        }
        self.load_facts(world, &focus, at)?;
        if let Scope::Task(id) | Scope::TaskAlone(id) = scope {
            let task = world.tasks.get(id).ok_or_else(|| self.no_such_task(id))?;
            if matches!(scope, Scope::TaskAlone(_)) {
                let parent = task.parent_id.as_ref().map(Subject::from);
                return self.load_facts(world, &parent, at);
            }
        }
        // A wait's own target may be any session's address.
        let mut waits = focus.iter().filter_map(|subject| world.mailbox(subject)).flat_map(|mailbox| &mailbox.added);
        let mut parties = match whole_project {
            true => Vec::new(),
            false if at.is_some() || *scope == Scope::Present || waits.any(|added| added.wait.target.is_some()) => {
                self.present()?
            }
            false => self.subjects(&statements::present_everywhere(), &[])?,
        };
        parties.extend(changed.into_iter().filter(|subject| subject.task_id().is_none()));
        let tasks: Vec<_> =
            focus.iter().filter(|subject| !whole_project && subject.task_id().is_some()).cloned().collect();
        self.load_references(world, focus, parties, at)?;
        // A task's sessions are shown with the waits that they are parked on, which may be another task's.
        let tied = tasks.iter().flat_map(|task| world.roster.around(task));
        let elsewhere = tied.flat_map(|party| world.parties[party].tasks()).map(Subject::from);
        let elsewhere = elsewhere.filter(|task| !world.loaded.contains(task)).collect();
        self.load_references(world, elsewhere, Vec::new(), at)
    }

    /// Folds in the subjects that the world does not hold yet.
    pub fn load_facts<'s>(
        &mut self,
        world: &mut World,
        subjects: impl IntoIterator<Item = &'s Subject>,
        at: Option<Time>,
    ) -> Result<()> {
        let missing: Vec<_> = subjects.into_iter().filter(|&subject| world.loaded.insert(subject.clone())).collect();
        if missing.is_empty() {
            return Ok(());
        }
        if at.is_none() {
            self.expect(missing.iter().copied())?;
        }
        let (whole, brief): (Vec<_>, Vec<_>) =
            missing.iter().partition(|subject| at.is_some() || subject.task_id().is_some());
        if self.is_most_of_the_store(whole.len())? {
            fold(world, whole.len(), |visit| self.scan_histories(&whole, at, visit))?;
        } else {
            self.fold_selected(world, &whole, |among| statements::whole_histories(among, at))?;
        }
        self.fold_selected(world, &brief, statements::facts_that_still_bear)?;

        let sessions = missing.iter().filter(|subject| matches!(subject, Subject::Party(Party::Session(_))));
        let sql = |among: &str| statements::last_seen(among, at);
        self.connection.each_of(sql, sessions, &mut |row| {
            if let Some(presence) = world.parties.get_mut(&row.parsed(0)?) {
                presence.last_seen =
                    presence.last_seen.max(Stamp { seq: row.int(1)?, at: Time::from_millis(row.int(2)?) });
            }
            Ok(())
        })
    }

    fn fold_selected(&mut self, world: &mut World, subjects: &[&Subject], sql: impl Fn(&str) -> String) -> Result<()> {
        fold(world, subjects.len(), |visit| self.connection.each_of(sql, subjects, visit))
    }

    /// Loads what projecting `focus` needs besides its own facts, and `others` with it.
    pub(crate) fn load_references(
        &mut self,
        world: &mut World,
        focus: Vec<Subject>,
        others: Vec<Subject>,
        at: Option<Time>,
    ) -> Result<()> {
        let mut tasks: BTreeSet<_> = focus.iter().filter_map(Subject::task_id).cloned().collect();
        let mut others = BTreeSet::from_iter(others);
        for subject in &focus {
            if let Subject::Party(party) = subject {
                tasks.extend(world.parties.get(party).into_iter().flat_map(|presence| presence.tasks()).cloned());
                others.extend(world.parties.get(party).into_iter().flat_map(|presence| presence.parked_tracks()));
            }
        }
        let mut generation: Vec<Subject> = tasks.iter().map(Subject::from).collect();
        self.load_facts(world, &generation, at)?;
        let mut cited = Vec::new();
        for task in tasks.iter().filter_map(|id| world.tasks.get(id)) {
            generation.extend(task.remedies().map(Subject::Task));
            cited.extend(task.cited_by_advice().cloned().chain(task.rivals().map(Subject::from)));
        }
        tasks.extend(cited.iter().filter_map(Subject::task_id).cloned());
        generation.extend(cited);
        let mut lineage = BTreeSet::new();
        while !generation.is_empty() {
            self.load_facts(world, &generation, at)?;
            lineage.append(&mut generation.iter().cloned().collect());
            let parents =
                generation.iter().filter_map(|subject| world.tasks.get(subject.task_id()?)?.parent_id.as_ref());
            generation = parents.map(Subject::from).filter(|parent| !lineage.contains(parent)).collect();
        }
        for subject in focus.iter().filter(|subject| subject.task_id().is_none()).chain(&lineage) {
            others.extend(world.mailbox(subject).into_iter().flat_map(|mailbox| mailbox.references()));
        }
        let mut dependencies = BTreeSet::new();
        for task in tasks.iter().filter_map(|id| world.tasks.get(id)) {
            let starters = task.monitors.iter().map(|run| &run.starter).filter(|by| matches!(by, Party::Session(_)));
            others.extend(starters.cloned().map(Subject::Party).chain(task.author_session.iter().map(Subject::from)));
            // Whether a reviewer has been asking for news says whether anyone will hear a request.
            let unanswered = task.rounds.iter().filter(|(_, round)| round.clock().is_some() && round.verdict.is_none());
            let reviewers =
                unanswered.map(|(domain, round)| round.reviewer.clone().unwrap_or_else(|| domain.as_role()));
            others.extend(reviewers.map(|role| Subject::Party(Party::Role(role))));
        }
        let relatives = lineage.iter().filter_map(|subject| world.tasks.get(subject.task_id()?));
        dependencies.extend(relatives.flat_map(|task| &task.dependencies).cloned());
        let tracks = focus
            .iter()
            .filter_map(|subject| if let Subject::Track(id) = subject { world.tracks.get(id) } else { None });
        dependencies.extend(tracks.flat_map(|track| track.mentioned_tasks()).cloned());

        let sql = |among: &str| statements::referring(among, at);
        lineage.extend(focus.iter().filter(|subject| matches!(subject, Subject::Track(_))).cloned());
        let keys = lineage.iter().map(Subject::to_string).chain(tasks.iter().filter(|_| at.is_none()).map(below));
        let referred_to = self.is_most_of_the_store(lineage.len())?.then(|| self.referred_to()).transpose()?;
        let keys = keys.filter(|key| referred_to.as_ref().is_none_or(|known| known.contains(key)));
        self.connection.each_of(sql, keys, &mut |row| match row.optional_text(1)? {
            Some(_) => note_open_child(world, row),
            None => row.parsed(0).map(|source| others.extend([source])),
        })?;
        if at.is_some() {
            others.extend(dependencies.iter().map(Subject::from));
            let parents = tasks.iter().map(Subject::from);
            self.connection
                .each_of(statements::children, parents, &mut |row| row.parsed(0).map(|child| others.extend([child])))?;
        }
        self.load_facts(world, &others, at)?;
        if at.is_none() { self.load_statuses(world, &dependencies) } else { Ok(()) }
    }

    pub fn load_statuses<'i>(&mut self, world: &mut World, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<()> {
        let unknown: BTreeSet<_> =
            ids.into_iter().filter(|id| world.status_of(id).is_none()).map(Subject::from).collect();
        self.connection.each_of(statements::statuses, unknown, &mut |row| {
            if let Subject::Task(id) = row.parsed(0)? {
                world.statuses.insert(id, row.parsed(1)?);
            }
            Ok(())
        })
    }
}
