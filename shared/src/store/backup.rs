//! Backups. A backup is a SQLite file whichever engine it came from, so either engine can restore it.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::census::CENSUS;
use super::connection::{Access, Connection};
use super::files::{self, Draft};
use super::sql::{BATCH, text};
use super::{Location, Reader, audit, schema};
use crate::{Error, ErrorKind, Project, Result};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Saved {
    pub path: PathBuf,
    pub facts: i64,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Restored {
    pub facts: i64,
    /// Where the data that was replaced has been kept.
    pub previous: Option<PathBuf>,
}

impl Reader {
    /// Saves the store as it stands at one instant. Writers carry on meanwhile.
    pub fn back_up(&mut self, path: Option<&Path>, overwrite: bool) -> Result<Saved> {
        let path = path.map_or_else(|| files::backup_path(&self.project, "backup"), |path| Ok(path.into()))?;
        let draft = Draft::beside_database(&self.project, &path, overwrite)?;
        self.connection.be_patient();
        if self.connection.is_sqlite() {
            self.connection.execute("VACUUM INTO $1", &[text(draft.path().display())])?;
        } else {
            self.consistently(|reader| copy_store(&mut reader.connection, draft.path()))?;
        }
        let facts = Connection::open(&Location::File(draft.path().into()), Access::Archive)?.head()?;
        draft.finish().map(|path| Saved { path, facts })
    }
}

/// Saves what a transaction is about to change, in the format that it has.
pub(super) fn draft_backup(connection: &mut Connection, project: &Project, occasion: &str) -> Result<Draft> {
    let draft = Draft::new(&files::backup_path(project, occasion)?, false)?;
    copy_store(connection, draft.path()).map(|()| draft)
}

fn copy_store(from: &mut Connection, path: &Path) -> Result<()> {
    let mut copy = Connection::open(&Location::File(path.into()), Access::Create)?;
    copy.writing(|copy| {
        schema::migrate(copy, 0, schema::version(from)?)?;
        let tables = schema::tables(copy)?;
        tables.iter().try_for_each(|table| copy_table(from, copy, table))
    })
}

/// Rows that `to` has already are left as they are.
fn copy_table(from: &mut Connection, to: &mut Connection, table: &str) -> Result<()> {
    let (insert, mut rows) = (format!("INSERT INTO {table} VALUES {{rows}} ON CONFLICT DO NOTHING"), Vec::new());
    from.each(&format!("SELECT * FROM {table}"), &[], &mut |row| {
        rows.push(row.values());
        if rows.len() < BATCH { Ok(()) } else { to.insert(&insert, rows.drain(..)) }
    })?;
    to.insert(&insert, rows)
}

/// Makes the project's database hold what the backup does. Running processes notice, and carry on from there.
pub fn restore(project: &Project, backup: &Path, overwrite: bool) -> Result<Restored> {
    if project.database.is_file(backup) {
        return Err(Error::refused(format!("{} is the database itself", backup.display())).hint("name a backup"));
    }
    let unusable = |error: Error| error.hint("nothing was changed; name a file that `fairway db backup` wrote");
    backup.metadata().map_err(|error| unusable(Error::file("read", backup, &error)))?;
    let mut from = Connection::open(&Location::File(backup.into()), Access::Archive).map_err(unusable)?;
    audit::file_damage(&mut from).refuse(&format!("{} is not a sound backup", backup.display())).map_err(unusable)?;
    if schema::version(&mut from)? == 0 {
        return Err(unusable(Error::refused(format!("{} is not a Fairway backup", backup.display()))));
    }
    from.begin_read()?;
    replace_log(project, overwrite, &mut |to| {
        // The links that exist now stay as they are, so that a restore cannot undo a revocation.
        let mut tables = schema::tables(&mut from)?;
        tables.retain(|table| ["facts", "requests", "shares"].contains(&table.as_str()));
        tables.iter().try_for_each(|table| copy_table(&mut from, to, table))
    })
}

type Fill<'a> = &'a mut dyn FnMut(&mut Connection) -> Result<()>;

/// Empties the log and has `fill` write another, in one transaction. What was there is kept as a backup.
pub(super) fn replace_log(project: &Project, overwrite: bool, fill: Fill<'_>) -> Result<Restored> {
    let opened = schema::open_current(project, Access::Create).and_then(|mut connection| {
        audit::file_damage(&mut connection).refuse(&format!("{} is damaged", project.database)).map(|()| connection)
    });
    match (opened, project.database.file()) {
        (Ok(connection), _) => refill(connection, project, overwrite, fill),
        // No transaction can mend a file that is damaged, or of a newer format.
        (Err(error), Some(path)) if error.kind != ErrorKind::TryAgain && path.is_file() && !schema::is_go(path) => {
            if !overwrite {
                return Err(error.hint("pass --force to set that file aside and start a new one"));
            }
            let build = |fresh: &Project| refill(schema::open_current(fresh, Access::Create)?, fresh, false, fill);
            let (restored, previous) = files::swap_database(project, "unusable", build)?;
            Ok(Restored { previous: Some(previous), ..restored })
        }
        (Err(error), _) => Err(error),
    }
}

fn refill(mut connection: Connection, project: &Project, overwrite: bool, fill: Fill<'_>) -> Result<Restored> {
    connection.be_patient();
    connection
        .writing(|connection| {
            let previous = match connection.head()? {
                0 => None,
                _ if overwrite => Some(draft_backup(connection, project, "before-restore")?),
                facts => {
                    return Err(Error::refused(format!("{} holds {facts} facts already", project.database))
                        .hint("pass --force to replace them; they are backed up first"));
                }
            };
            connection.script("DELETE FROM facts; DELETE FROM subjects; DELETE FROM links; DELETE FROM requests")?;
            connection.execute("DELETE FROM leases WHERE name = $1", &[text(CENSUS)])?;
            fill(connection)?;
            let audit = audit::derive(connection, true)?;
            audit
                .damage
                .refuse("these facts are not a whole log")
                .map_err(|error| error.hint("nothing was changed"))?;
            Ok(Restored { facts: audit.facts, previous: previous.map(Draft::finish).transpose()? })
        })
        .inspect(|_| connection.hint_followers())
}
