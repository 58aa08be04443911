//! Converts a database of the Go Fairway into facts: all of it in one transaction, or nothing.

mod advice;
mod profiles;
mod records;
mod row;
mod standing;
mod task;

pub use profiles::AffectedProfile;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use fairway_append::{
    GoDatabase, NEWEST_KNOWN, Problems, Progress, RawRow, Record, Table, Transaction, Writer, swap_database,
};
use fairway_database::is_go;
use fairway_model::adoption::Adoption;
use fairway_model::{
    Actor, Caller, Error, ErrorKind, Event, Fact, Origin, Result, Seq, SessionId, Subject, Time, limits,
};
use fairway_rules::wakes::news_of;
use fairway_store::{Project, Reader, Scope};
use profiles::Profiles;
use row::{Adjustments, Row};
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};
use standing::Citations;

use crate::tasks::check_references;

/// The actor of facts whose rows name nobody.
const ACTOR: &str = "go-fairway";

/// How many facts are held in memory before they are written out.
const HELD_FACTS: Seq = 4096;

#[derive(Debug, Clone, Default)]
pub struct AdoptOptions {
    /// Which of the file's projects. By default its only one, or the one named like ours.
    pub project: Option<String>,
    pub dry_run: bool,
    /// Adopt the rest when some rows are damaged.
    pub skip_damaged: bool,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct AdoptReport {
    pub project: String,
    pub schema_version: Option<i64>,
    pub dry_run: bool,
    /// Nothing was done, because it had been done before.
    pub already_adopted: bool,
    pub tasks: usize,
    pub facts: i64,
    /// Rows by table.
    pub adopted_rows: BTreeMap<String, i64>,
    /// Rows of tables that have no counterpart here. They stay in the original.
    pub unused_rows: BTreeMap<String, i64>,
    pub skipped: Problems,
    pub built_in_profiles: Vec<AffectedProfile>,
    pub warnings: Vec<String>,
    /// Where the original is now, if it was at the database's own path.
    pub original: Option<PathBuf>,
}

pub fn adopt(
    project: &Project,
    caller: Caller,
    file: &Path,
    options: &AdoptOptions,
    progress: Progress<'_>,
) -> Result<AdoptReport> {
    let in_place = project.database.is_file(file);
    if in_place
        && !is_go(file)
        && let Ok(mut reader) = Reader::open(project.clone())
        && let Some(Adoption { project, .. }) = adoptions(&mut reader)?.pop()
    {
        return Ok(AdoptReport { project, dry_run: options.dry_run, already_adopted: true, ..AdoptReport::default() });
    }
    let mut source = GoDatabase::open(file, options.project.as_deref(), &project.name())?;
    let mut fill = |target: &Project| {
        adopt_into(&mut Writer::create(target.clone(), caller.clone())?, &mut source, options, progress)
    };
    let has_no_store = || Reader::open(project.clone()).is_err_and(|error| error.kind == ErrorKind::NotFound);
    let report = if options.dry_run && (in_place || has_no_store()) {
        let scratch = tempfile::tempdir().map_err(|error| Error::file("write", &std::env::temp_dir(), &error))?;
        fill(&project.on_scratch_file(scratch.path().join("dry-run.db")))
    } else if in_place {
        let (report, kept) = swap_database(project, "go", fill)?;
        // Opening it shelters it, and has git ignore the original, which the Go Fairway's own list does not cover.
        let mut adopted = Writer::open(project.clone(), caller.clone())?;
        adopted.write_alone(|_| Ok(AdoptReport { original: Some(kept), ..report }))
    } else {
        fill(project)
    };
    report.map_err(|error| if error.hint.is_none() { error.hint("nothing was adopted") } else { error })
}

fn adoptions(reader: &mut Reader) -> Result<Vec<Adoption>> {
    let facts = reader.facts_after(Some(&Subject::Project), 0, i64::MAX)?.into_iter();
    Ok(facts
        .filter_map(|fact| if let Event::Adopted(adoption) = fact.event { Some(*adoption) } else { None })
        .collect())
}

fn belongs_to_a_task(table: Table) -> bool {
    !matches!(table, Table::AgentSessions | Table::TrackMemory)
}

/// Visits every row that is adopted, those of tasks first, and returns their digest.
fn each_row(source: &mut GoDatabase, visit: &mut dyn FnMut(RawRow) -> Result<()>) -> Result<String> {
    let mut digest = Sha256::new();
    for wanted in [belongs_to_a_task, |table| !belongs_to_a_task(table)] {
        source.each_row(wanted, &mut |row| {
            row.fields.iter().flat_map(|(name, value)| [name, "\0", value, "\0"]).for_each(|text| digest.update(text));
            visit(row)
        })?;
    }
    Ok(hex::encode(digest.finalize()))
}

fn adopt_into(
    writer: &mut Writer,
    source: &mut GoDatabase,
    options: &AdoptOptions,
    progress: Progress<'_>,
) -> Result<AdoptReport> {
    let [adopted_rows, unused_rows] = source.count_rows()?;
    let (project, schema_version) = (source.project.clone(), Some(source.version));
    let mut report = AdoptReport {
        project,
        schema_version,
        dry_run: options.dry_run,
        adopted_rows,
        unused_rows,
        ..AdoptReport::default()
    };
    if report.adopted_rows.get(&Table::TaskDefinitions.to_string()).is_some_and(|&tasks| tasks > limits::TASKS as i64) {
        return Err(limits::too_many_tasks());
    }
    writer.write_at_length(!options.dry_run, |tx| {
        let Some(earlier) = adoptions(tx.reader)?.into_iter().find(|earlier| earlier.project == source.project) else {
            return convert(tx, source, options, &mut report, progress);
        };
        report.already_adopted = earlier.digest == each_row(source, &mut |_| Ok(()))?;
        match report.already_adopted {
            true => Ok(()),
            false => Err(Error::refused(format!("\"{}\" was adopted before, and has changed since", source.project))
                .hint("nothing was changed; to take it as it is now, adopt it into a new database with --db")),
        }
    })?;
    Ok(report)
}

fn convert(
    tx: &mut Transaction<'_>,
    source: &mut GoDatabase,
    options: &AdoptOptions,
    report: &mut AdoptReport,
    progress: Progress<'_>,
) -> Result<()> {
    let (first, adjustments, profiles) = (tx.next_seq(), Adjustments::default(), Profiles::new(&tx.config));
    let (damage, citations, live_sessions) = Default::default();
    let mut converter = Converter { tx, profiles, damage, citations, live_sessions, released_at: first, tasks: 0 };
    source.check_schema(&mut converter.damage);
    let unreported = Adjustments::default();
    source.each_row(|table| !belongs_to_a_task(table), &mut |raw| {
        converter.look_ahead(&Row { raw, adjustments: &unreported });
        Ok(())
    })?;

    let (total, mut done, mut held) = (report.adopted_rows.values().sum(), 0, Vec::<Row<'_>>::new());
    let digest = each_row(source, &mut |raw| {
        done += 1;
        progress(done, total);
        if held.first().is_some_and(|row| row.raw.task != raw.task || !belongs_to_a_task(raw.table)) {
            converter.subject(&std::mem::take(&mut held))?;
        }
        held.push(Row { raw, adjustments: &adjustments });
        Ok(())
    })?;
    converter.subject(&held)?;
    drop(held);

    let Converter { tx, profiles, damage, tasks, .. } = converter;
    if !options.skip_damaged {
        let hint = "nothing was adopted; mend a copy with sqlite3, or pass --skip-damaged to adopt the rest";
        damage.refuse("some of it is damaged or half migrated").map_err(|error| error.hint(hint))?;
    }
    if source.version > NEWEST_KNOWN {
        report
            .warnings
            .push(format!("its version is {}, and what came after {NEWEST_KNOWN} was not read", source.version));
    }
    report.warnings.extend(adjustments.describe().chain(silence_old_news(tx, first)?));
    let adoption = Adoption { project: source.project.clone(), schema_version: source.version, digest };
    report.facts = tx.record(Subject::Project, Event::Adopted(adoption.into()))? + 1 - first;
    (report.tasks, report.skipped, report.built_in_profiles) = (tasks, damage, profiles.affected());
    Ok(())
}

/// Has what is news already, among the facts from `first` on, wake nobody. It stays in sight.
/// Returns a warning if the unfinished tasks refer to each other in a way that we would have refused.
fn silence_old_news(tx: &mut Transaction<'_>, first: Seq) -> Result<Option<String>> {
    tx.release_memory()?;
    tx.load(Scope::Open)?;
    let view = tx.view();
    let unfinished: Vec<_> = view.open_tasks().map(|task| task.definition.clone()).collect();
    let keys_of = |subject: &Subject| news_of(view, subject).into_iter().map(|news| news.key).collect::<Vec<_>>();
    let news: Vec<_> = view.world.subjects().map(|subject| (keys_of(&subject), subject)).collect();
    for (keys, subject) in news.into_iter().filter(|(keys, _)| !keys.is_empty()) {
        if !tx.reader.facts_after(Some(&subject), first - 1, 1)?.is_empty() {
            tx.append(Fact {
                seq: 0,
                at: tx.now,
                origin: Origin::bare(Actor::named(ACTOR)),
                subject,
                event: Event::Silenced { keys },
            })?;
        }
    }
    match check_references(tx, &unfinished.iter().map(|definition| &**definition).collect::<Vec<_>>(), false) {
        Err(error) if error.kind == ErrorKind::TryAgain => Err(error),
        checked => Ok(checked.err().map(|error| format!("{}; mend that with `fairway update`", error.message))),
    }
}

struct Converter<'c, 't> {
    tx: &'c mut Transaction<'t>,
    profiles: Profiles,
    damage: Problems,
    citations: Citations,
    live_sessions: HashSet<SessionId>,
    released_at: Seq,
    tasks: usize,
}

impl Converter<'_, '_> {
    /// The rows of one task, session or track.
    fn subject(&mut self, rows: &[Row<'_>]) -> Result<()> {
        match rows {
            [row] if row.table() == Table::AgentSessions => self.session(row)?,
            [row] if row.table() == Table::TrackMemory => self.track(row)?,
            _ => self.task(rows)?,
        }
        if self.tx.next_seq() - self.released_at >= HELD_FACTS {
            self.released_at = self.tx.next_seq();
            self.tx.release_memory()?;
        }
        Ok(())
    }

    fn damaged(&mut self, row: &Row<'_>, cause: impl Display) {
        self.damage.add(format_args!("{}: {cause}", row.place()));
    }

    /// What `read` makes of a row, unless it finds the row damaged.
    fn sound<T>(&mut self, row: &Row<'_>, read: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        read(self).inspect_err(|error| self.damaged(row, &error.message)).ok()
    }

    /// An actor is taken for a session only while that session lives, so that news for the others goes to their roles.
    fn fact(&self, subject: impl Into<Subject>, at: Time, actor: Option<&str>, event: Event) -> Fact {
        let session = actor.and_then(|actor| self.live_sessions.get(actor)).cloned();
        Fact {
            seq: 0,
            at,
            origin: Origin { actor: Actor::named(actor.unwrap_or(ACTOR)), role: None, session }.into(),
            subject: subject.into(),
            event,
        }
    }
}
