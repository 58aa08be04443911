//! Restoring a backup of either kind.

use crate::backup::copy_table;
use crate::log_copy::last_whole_line;
use crate::replace::{Restored, replace_log};
use crate::{audit, import};
use fairway_database::{Access, Connection, Location, Row, encode, text, version};
use fairway_model::{Error, Result, Time};
use fairway_store::{Project, Share};
use std::fs::File;
use std::io::{BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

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
        let tables = fairway_database::tables(&mut from)?;
        tables.iter().try_for_each(|table| match table.as_str() {
            "facts" | "requests" => copy_table(&mut from, to, table),
            "shares" => copy_links_as_revoked(&mut from, to),
            _ => Ok(()),
        })
    })
}

/// A link that the database still has stays as it is. Any other may have been revoked since the backup.
fn copy_links_as_revoked(from: &mut Connection, to: &mut Connection) -> Result<()> {
    let revoked = |row: &dyn Row| {
        let mut share: Share = row.json(1)?;
        share.revoked_at.get_or_insert_with(Time::system);
        Ok([text(row.text(0)?), encode(&share).into()])
    };
    to.upsert("shares", "ON CONFLICT DO NOTHING", from.rows("SELECT token_hash, body FROM shares", &[], revoked)?)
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
