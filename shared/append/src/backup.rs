//! Backups. A backup is a SQLite file whichever engine it came from, so either engine can restore it.

use std::fs::File;
use std::io::{BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use fairway_database::{Access, BATCH, Connected, Connection, Location, is_go, text, version};
use fairway_model::{Error, ErrorKind, Result};
use fairway_store::{Leased, Project, Reader};
use schemars::JsonSchema;
use serde::Serialize;

use crate::census::Census;
use crate::drafts::{Draft, backup_path, create_database};
use crate::log_copy::last_whole_line;
use crate::upgrade::{migrate, open_current};
use crate::{audit, import, shelter, swap_database, update_log_copy};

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

/// Saves the store as it stands at one instant. Writers carry on meanwhile.
pub fn back_up(reader: &mut Reader, path: Option<&Path>, overwrite: bool) -> Result<Saved> {
    let path = path.map_or_else(|| backup_path(&reader.project, "backup"), |path| Ok(path.into()))?;
    let draft = Draft::beside_database(&reader.project, &path, overwrite)?;
    reader.connection().be_patient();
    if reader.connection().is_sqlite() {
        reader.connection().execute("VACUUM INTO $1", &[text(draft.path().display())])?;
    } else {
        reader.consistently(|reader| copy_store(reader.connection(), draft.path()))?;
    }
    let facts = Connection::open(&Location::File(draft.path().into()), Access::Archive)?.head()?;
    draft.finish().map(|path| Saved { path, facts })
}

/// Saves what a transaction is about to change, in the format that it has.
pub(crate) fn draft_backup(connection: &mut Connection, project: &Project, occasion: &str) -> Result<Draft> {
    let draft = Draft::new(&backup_path(project, occasion)?, false)?;
    copy_store(connection, draft.path()).map(|()| draft)
}

fn copy_store(from: &mut Connection, path: &Path) -> Result<()> {
    let mut copy = Connection::open(&Location::File(path.into()), Access::Create)?;
    copy.writing(|copy| {
        migrate(copy, 0, version(from)?)?;
        let tables = fairway_database::tables(copy)?;
        tables.iter().try_for_each(|table| copy_table(from, copy, table))
    })
}

/// Rows that `to` has already are left as they are.
fn copy_table(from: &mut Connection, to: &mut Connection, table: &str) -> Result<()> {
    let (on_conflict, mut rows) = ("ON CONFLICT DO NOTHING", Vec::new());
    from.each(&format!("SELECT * FROM {table}"), &[], &mut |row| {
        rows.push(row.values()?);
        if rows.len() < BATCH { Ok(()) } else { to.upsert(table, on_conflict, rows.drain(..)) }
    })?;
    to.upsert(table, on_conflict, rows)
}

/// Makes the project's database hold what the backup does. Running processes notice, and carry on from there.
pub fn restore(project: &Project, backup: &Path, overwrite: bool) -> Result<Restored> {
    if project.database.is_file(backup) {
        return Err(Error::refused(format!("{} is the database itself", backup.display())).hint("name a backup"));
    }
    let unusable = |error: Error| error.hint("nothing was changed; name a file that `fairway db backup` wrote");
    let unreadable = |error| match project.newest_backup() {
        Some(newest) => {
            Error::file("read", backup, &error).hint(format!("the newest backup is {}", newest.path.display()))
        }
        None => unusable(Error::file("read", backup, &error)),
    };
    if let Some(log) = as_log(backup).map_err(unreadable)? {
        return import(project, &mut BufReader::new(log), backup, overwrite, &mut |_, _| {});
    }
    let mut from = Connection::open(&Location::File(backup.into()), Access::Archive).map_err(unusable)?;
    audit::file_damage(&mut from).refuse(&format!("{} is not a sound backup", backup.display())).map_err(unusable)?;
    if version(&mut from)? == 0 {
        return Err(unusable(Error::refused(format!("{} is not a Fairway backup", backup.display()))));
    }
    from.begin_read()?;
    replace_log(project, overwrite, &mut |to| {
        // The links that exist now stay as they are, so that a restore cannot undo a revocation.
        let mut tables = fairway_database::tables(&mut from)?;
        tables.retain(|table| ["facts", "requests", "shares"].contains(&table.as_str()));
        tables.iter().try_for_each(|table| copy_table(&mut from, to, table))
    })
}

/// The facts in `path` if it is JSON Lines, as an automatic backup is, without a last line that a crash cut short.
fn as_log(path: &Path) -> std::io::Result<Option<impl Read>> {
    let (file, mut first) = (File::open(path)?, [0]);
    if file.read_at(&mut first, 0)? == 0 || first != *b"{" {
        return Ok(None);
    }
    let (length, whole) = (file.metadata()?.len(), last_whole_line(&file)?.1);
    let mut rest = vec![0; (length - whole) as usize];
    file.read_exact_at(&mut rest, whole)?;
    let is_cut = serde_json::from_slice::<serde::de::IgnoredAny>(&rest).is_err();
    Ok(Some(file.take(if is_cut { whole } else { length })))
}

type Fill<'a> = &'a mut dyn FnMut(&mut Connection) -> Result<()>;

/// Empties the log and has `fill` write another, in one transaction. What was there is kept as a backup.
pub(crate) fn replace_log(project: &Project, overwrite: bool, fill: Fill<'_>) -> Result<Restored> {
    let restored = match project.database.file().filter(|path| !path.exists()) {
        // A restore that fails or is interrupted must leave no empty store, which would pass for the project's.
        Some(path) => create_database(project, path, |fresh| refill_new(fresh, fill)),
        None => replace_existing(project, overwrite, fill),
    }?;
    shelter::tend(project);
    let reopened = Connection::open(&project.database, Access::Read);
    drop(reopened.and_then(|mut connection| update_log_copy(&mut connection, project)));
    Ok(restored)
}

fn refill_new(fresh: &Project, fill: Fill<'_>) -> Result<Restored> {
    refill(open_current(fresh, Access::Create)?, fresh, false, fill)
}

fn replace_existing(project: &Project, overwrite: bool, fill: Fill<'_>) -> Result<Restored> {
    let opened = open_current(project, Access::Create).and_then(|mut connection| {
        audit::file_damage(&mut connection).refuse(&format!("{} is damaged", project.database)).map(|()| connection)
    });
    match (opened, project.database.file()) {
        (Ok(connection), _) => refill(connection, project, overwrite, fill),
        // No transaction can mend a file that is damaged, or of a newer format.
        (Err(error), Some(path)) if error.kind != ErrorKind::TryAgain && path.is_file() && !is_go(path) => {
            if !overwrite {
                return Err(error.hint("pass --force to set that file aside and start a new one"));
            }
            let (restored, previous) = swap_database(project, "unusable", |fresh| refill_new(fresh, fill))?;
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
            connection.execute("DELETE FROM leases WHERE name = $1", &[text(Census::name_for(Census::HOLDER))])?;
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
