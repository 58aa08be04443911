//! Indexed look-ups that need no folding.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use fairway_database::{BATCH, Value, decode_fact, slots, text};
use fairway_model::tasks::TaskRecord;
use fairway_model::{
    Error, Event, Fact, MonitorId, NextStep, Party, Result, Seq, SessionId, Status, Subject, TaskId, Time, TrackId,
};
use fairway_state::{Presence, World};

use crate::Reader;
use crate::index::{decode_task, process_name};
use crate::load::statements;

/// Which stored tasks to visit.
#[derive(Debug, Clone, Default)]
pub struct TaskFilter {
    /// With none, every status.
    pub statuses: Vec<Status>,
    /// Visit in order of id, starting after this one.
    pub after: Option<TaskId>,
    pub limit: Option<usize>,
}

impl Reader {
    /// Every status that a task has. It hops through the index, so it does not read finished tasks.
    pub fn statuses_in_use(&mut self) -> Result<Vec<Status>> {
        let sql = "WITH RECURSIVE used(status) AS (SELECT min(status) FROM subjects WHERE status IS NOT NULL \
                   UNION ALL SELECT (SELECT min(status) FROM subjects WHERE status > used.status) \
                   FROM used WHERE used.status IS NOT NULL) SELECT status FROM used WHERE status IS NOT NULL";
        self.connection.rows(sql, &[], |row| row.parsed(0))
    }

    pub fn open_statuses(&mut self) -> Result<Vec<Status>> {
        let config = self.config();
        Ok(self.statuses_in_use()?.into_iter().filter(|status| !config.states.is_terminal(status)).collect())
    }

    pub fn count_by_status(&mut self) -> Result<BTreeMap<Status, i64>> {
        let sql = "SELECT status, count(*) FROM subjects WHERE status IS NOT NULL GROUP BY status";
        Ok(self.connection.rows(sql, &[], |row| Ok((row.parsed(0)?, row.int(1)?)))?.into_iter().collect())
    }

    /// Visits tasks in order of id, holding one at a time.
    pub fn each_task(&mut self, filter: &TaskFilter, visit: &mut dyn FnMut(TaskRecord) -> Result<()>) -> Result<()> {
        let mut values: Vec<Value> = filter.statuses.iter().map(text).collect();
        let mut sql = match values.len() {
            0 => "SELECT task FROM subjects WHERE task IS NOT NULL".to_owned(),
            count => format!("SELECT task FROM subjects WHERE status IN ({})", slots(0, count)),
        };
        if filter.after.is_some() || values.is_empty() {
            values.push(format!("task:{}", filter.after.as_ref().map_or("", TaskId::as_str)).into());
            sql += &format!(" AND subject > ${}", values.len());
        }
        sql += &format!(" ORDER BY subject LIMIT {}", filter.limit.unwrap_or(usize::MAX).min(i64::MAX as usize));
        self.connection.each(&sql, &values, &mut |row| visit(decode_task(row.text(0)?)?))
    }

    pub fn task_records(&mut self, filter: &TaskFilter) -> Result<Vec<TaskRecord>> {
        let mut records = Vec::new();
        self.each_task(filter, &mut |record| {
            records.push(record);
            Ok(())
        })?;
        Ok(records)
    }

    /// Those of `ids` that exist.
    pub fn records_of<'i>(&mut self, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<Vec<TaskRecord>> {
        let mut records = Vec::new();
        let subjects = ids.into_iter().map(Subject::from);
        self.connection.each_of(statements::records, subjects, &mut |row| {
            decode_task(row.text(0)?).map(|record| records.push(record))
        })?;
        Ok(records)
    }

    /// A world that knows only the statuses of `ids`.
    pub fn statuses_of<'i>(&mut self, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<World> {
        let mut world = World::default();
        self.load_statuses(&mut world, ids)?;
        Ok(world)
    }

    /// The most recently finished tasks, newest first.
    pub fn recently_finished(&mut self, limit: usize) -> Result<Vec<TaskRecord>> {
        let mut records: Vec<TaskRecord> = Vec::new();
        for status in &self.config().states.terminal {
            let sql = "SELECT task FROM subjects WHERE status = $1 ORDER BY updated_at DESC LIMIT $2";
            records.extend(
                self.connection.rows(sql, &[text(status), (limit as i64).into()], |row| decode_task(row.text(0)?))?,
            );
        }
        records.sort_by_key(|record| std::cmp::Reverse(record.updated_at));
        records.truncate(limit);
        Ok(records)
    }

    /// Visits up to `limit` tasks of one status that have changed since then, the last to change first.
    pub fn each_latest_task(
        &mut self,
        status: &Status,
        since: Time,
        limit: usize,
        visit: &mut dyn FnMut(TaskRecord),
    ) -> Result<()> {
        let values = [text(status), since.millis().into(), (limit.min(i64::MAX as usize) as i64).into()];
        let sql = "SELECT task FROM subjects WHERE status = $1 AND updated_at >= $2 \
                   ORDER BY updated_at DESC, subject DESC LIMIT $3";
        self.connection.each(sql, &values, &mut |row| decode_task(row.text(0)?).map(&mut *visit))
    }

    pub fn is_empty(&mut self) -> Result<bool> {
        Ok(self.statuses_in_use()?.is_empty())
    }

    fn referring(&mut self, kind: &str, target: String) -> Result<Vec<TaskId>> {
        let sql = "SELECT source FROM links WHERE target = $1 AND kind = $2 ORDER BY source";
        let sources = self.subjects(sql, &[target.into(), text(kind)])?;
        Ok(sources.iter().filter_map(Subject::task_id).cloned().collect())
    }

    pub fn children(&mut self, id: &TaskId) -> Result<Vec<TaskId>> {
        let mut children = Vec::new();
        self.connection.each_of(statements::children, [Subject::from(id)], &mut |row| {
            row.parsed::<Subject>(0).map(|child| children.extend(child.task_id().cloned()))
        })?;
        children.sort_by(|one, other| one.as_str().cmp(other.as_str()));
        Ok(children)
    }

    pub fn dependents(&mut self, id: &TaskId) -> Result<Vec<TaskId>> {
        self.referring("dependency", Subject::from(id).to_string())
    }

    pub fn tasks_with_monitor(&mut self, id: &MonitorId) -> Result<Vec<TaskId>> {
        self.referring("monitor", id.to_string())
    }

    /// The tasks with a wait or a checkpoint that names the track.
    pub fn tasks_naming_track(&mut self, id: &TrackId) -> Result<Vec<TaskId>> {
        self.referring("track", id.to_string())
    }

    /// The unfinished tasks that a track lists or that name it, and those below such a task.
    pub fn open_members(&mut self, id: &TrackId) -> Result<Vec<Subject>> {
        let sql = "WITH RECURSIVE members(subject) AS (SELECT target FROM links WHERE source = $1 AND kind = 'about' \
                   UNION SELECT source FROM links WHERE target = $2 AND kind = 'track' \
                   UNION SELECT source FROM links JOIN members ON target = subject WHERE kind = 'parent') \
                   SELECT subject, (SELECT status FROM subjects s WHERE s.subject = members.subject) FROM members";
        self.unfinished(sql, &[text(Subject::from(id)), text(id)])
    }

    /// The unfinished tasks that depend on this one.
    pub fn open_dependants(&mut self, id: &TaskId) -> Result<Vec<TaskId>> {
        let sql = "SELECT substr(source, 6), status FROM links JOIN subjects ON subject = source \
                   WHERE target = $1 AND kind = 'dependency' ORDER BY source";
        self.unfinished(sql, &[text(Subject::from(id))])
    }

    /// `sql` selects a task and its status.
    fn unfinished<T: FromStr<Err = Error>>(&mut self, sql: &str, values: &[Value]) -> Result<Vec<T>> {
        let (config, mut open) = (self.config(), Vec::new());
        self.connection.each(sql, values, &mut |row| {
            // A track may list a task that does not exist.
            if row
                .optional_text(1)?
                .map(str::parse)
                .transpose()?
                .is_some_and(|status| !config.states.is_terminal(&status))
            {
                open.push(row.parsed(0)?);
            }
            Ok(())
        })?;
        Ok(open)
    }

    /// The tracks whose memory someone keeps, the last refreshed first.
    pub fn kept_tracks(&mut self) -> Result<Vec<TrackId>> {
        let sql = "SELECT substr(subject, 7) FROM subjects WHERE live > 0 AND live = 1 AND status IS NULL \
                   AND updated_at > 0 ORDER BY updated_at DESC, subject";
        self.connection.rows(sql, &[], |row| row.parsed(0))
    }

    /// The parent and dependency edges that can be reached from `ids`.
    pub fn edges_from<'i>(&mut self, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<Vec<(TaskId, TaskId)>> {
        let sql = |among: &str| {
            format!(
                "WITH RECURSIVE reached(subject) AS (SELECT subject FROM subjects WHERE subject {among} \
                   UNION SELECT target FROM links JOIN reached ON source = subject WHERE kind IN ('parent', 'dependency')) \
                   SELECT substr(source, 6), substr(target, 6) FROM reached JOIN links ON source = subject \
                   WHERE kind IN ('parent', 'dependency')"
            )
        };
        let mut edges = Vec::new();
        self.connection.each_of(sql, ids.into_iter().map(Subject::from), &mut |row| {
            edges.push((row.parsed(0)?, row.parsed(1)?));
            Ok(())
        })?;
        Ok(edges)
    }

    /// Every task below one of `ids`, through parents.
    pub fn descendants_of<'i>(&mut self, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<Vec<TaskId>> {
        let sql = |among: &str| {
            format!(
                "WITH RECURSIVE below(subject) AS (SELECT source FROM links WHERE target {among} AND kind = 'parent' \
                   UNION SELECT source FROM links JOIN below ON target = subject WHERE kind = 'parent') \
                   SELECT substr(subject, 6) FROM below"
            )
        };
        let mut below = Vec::new();
        self.connection
            .each_of(sql, ids.into_iter().map(Subject::from), &mut |row| row.parsed(0).map(|id| below.push(id)))?;
        Ok(below)
    }

    /// Every track or every session, given `"track"` or `"session"`.
    pub fn subjects_of_kind(&mut self, kind: &str) -> Result<Vec<Subject>> {
        self.subjects(
            "SELECT subject FROM subjects WHERE task IS NULL AND subject LIKE $1",
            &[format!("{kind}:%").into()],
        )
    }

    /// The live session that this host's process `pid` registered last. One process has several after a `/clear`.
    pub fn session_of_process(&mut self, host: &str, pid: u32) -> Result<Option<SessionId>> {
        let sql = "SELECT source FROM links WHERE target = $1 AND kind = 'process'";
        let (sessions, mut world) = (self.subjects(sql, &[process_name(host, pid).into()])?, World::default());
        self.load_facts(&mut world, &sessions, None)?;
        Ok(match world.parties.iter().max_by_key(|(_, presence)| presence.registered) {
            Some((Party::Session(id), _)) => Some(id.clone()),
            _ => None,
        })
    }

    /// One party's own facts, folded.
    pub fn presence(&mut self, party: &Party) -> Result<Option<Presence>> {
        let mut world = World::default();
        self.load_facts(&mut world, [&Subject::Party(party.clone())], None)?;
        Ok(world.parties.remove(party))
    }

    pub fn fact(&mut self, seq: Seq) -> Result<Option<Fact>> {
        Ok(self.facts_after(None, seq.saturating_sub(1), 1)?.pop().filter(|fact| fact.seq == seq))
    }

    /// The place in the log after which there are `count` facts at most, of one subject or of all.
    pub fn seq_before_newest(&mut self, subject: Option<&Subject>, count: u32) -> Result<Seq> {
        let about = if subject.is_some() { "WHERE subject = $2" } else { "" };
        let values: Vec<Value> = [i64::from(count).into()].into_iter().chain(subject.map(text)).collect();
        let sql = format!("SELECT seq FROM facts {about} ORDER BY seq DESC LIMIT 1 OFFSET $1");
        Ok(self.connection.number(&sql, &values)?.unwrap_or(0))
    }

    /// The place in the log before the first fact from that time on.
    pub fn seq_before_time(&mut self, time: Time) -> Result<Seq> {
        // `+ 0` keeps the engines from walking the log from its start.
        let first = self.connection.number("SELECT min(seq + 0) FROM facts WHERE at >= $1", &[time.millis().into()])?;
        first.map_or_else(|| self.head(), |first| Ok(first - 1))
    }

    /// For each of these facts that defines a task again, the fact that defined it before.
    pub fn earlier_definitions(&mut self, facts: &[Fact]) -> Result<BTreeMap<Seq, Fact>> {
        let defining = facts.iter().filter(|fact| matches!(fact.event, Event::Defined(_)));
        let (numbers, mut earlier): (Vec<Value>, _) = (defining.map(|fact| fact.seq.into()).collect(), BTreeMap::new());
        for batch in numbers.chunks(BATCH) {
            let sql = format!(
                "SELECT seq, (SELECT body FROM facts e WHERE e.subject = f.subject AND e.seq < f.seq \
                 AND e.body LIKE '%\"type\":\"defined\"%' ORDER BY e.seq DESC LIMIT 1) FROM facts f WHERE seq IN ({})",
                slots(0, batch.len())
            );
            self.connection.each(&sql, batch, &mut |row| {
                if let Some(body) = row.optional_text(1)? {
                    earlier.insert(row.int(0)?, decode_fact(body)?);
                }
                Ok(())
            })?;
        }
        Ok(earlier)
    }

    /// How a person would know the session: by its role and its worktree.
    pub fn label_of(&mut self, id: &SessionId) -> Option<String> {
        Some(self.presence(&Party::Session(id.clone())).ok()??.session?.label(id))
    }

    /// Up to `limit` facts after `seq`, of one subject or of all.
    pub fn facts_after(&mut self, subject: Option<&Subject>, seq: Seq, limit: i64) -> Result<Vec<Fact>> {
        let (sql, values) = statements::facts_after(subject, seq, limit);
        self.connection.rows(&sql, &values, |row| row.fact(0))
    }

    /// The error for an unknown task, with the ids that are nearest to it.
    pub fn no_such_task(&mut self, id: &TaskId) -> Error {
        // The latest in each status, and the id's neighbours in the alphabet. Each is a short walk along an index.
        let latest = self.statuses_in_use().unwrap_or_default().into_iter();
        let latest = latest.map(|status| ("status = $1 ORDER BY updated_at DESC LIMIT 200", text(status)));
        let neighbours = [
            "subject >= $1 AND subject < 'task;' ORDER BY subject LIMIT 50",
            "subject < $1 AND subject > 'task:' ORDER BY subject DESC LIMIT 50",
        ];
        let mut known = BTreeSet::new();
        for (which, value) in latest.chain(neighbours.map(|which| (which, text(Subject::from(id))))) {
            let sql = format!("SELECT substr(subject, 6) FROM subjects WHERE {which}");
            known.extend(self.connection.rows(&sql, &[value], |row| Ok(row.text(0)?.to_owned())).unwrap_or_default());
        }
        if known.iter().any(|known| known == id.as_str()) {
            return Error::not_found(format!("task {id} did not exist yet at that time"));
        }
        Error::not_found(format!("there is no task {id}")).suggest(id.as_str(), known, "see {}", NextStep::ListTasks)
    }
}
