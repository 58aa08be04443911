//! Backups. A backup is a SQLite file whichever engine it came from, so either engine can restore it.

use std::path::{Path, PathBuf};

use fairway_database::{Access, BATCH, Connected, Connection, Location, text, version};
use fairway_model::Result;
use fairway_store::{Project, Reader};
use schemars::JsonSchema;
use serde::Serialize;

use crate::drafts::{Draft, backup_path};
use crate::schema::migrate;
use crate::search_rows;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Saved {
    pub path: PathBuf,
    pub facts: i64,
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
        tables.iter().try_for_each(|table| match table.as_str() {
            "search" => search_rows::copy(from, copy),
            table if table.starts_with("search_") => Ok(()),
            table => copy_table(from, copy, table),
        })
    })
}

/// Rows that `to` has already are left as they are.
pub(crate) fn copy_table(from: &mut Connection, to: &mut Connection, table: &str) -> Result<()> {
    let (on_conflict, mut rows) = ("ON CONFLICT DO NOTHING", Vec::new());
    from.each(&format!("SELECT * FROM {table}"), &[], &mut |row| {
        rows.push(row.values()?);
        if rows.len() < BATCH { Ok(()) } else { to.upsert(table, on_conflict, rows.drain(..)) }
    })?;
    to.upsert(table, on_conflict, rows)
}
