//! Creates and upgrades the tables.

use std::time::{Duration, Instant};

use fairway_database::{Access, CURRENT, Connection, LOCK_WAIT, not_current, version};
use fairway_model::{ErrorKind, Result};
use fairway_store::Project;

use crate::backup::draft_backup;
use crate::schema::migrate;
use crate::{audit, shelter, update_log_copy};

/// Like [`open_current`], and sees to it that git cannot remove the database.
pub(crate) fn open_kept(project: &mut Project, access: Access) -> Result<Connection> {
    shelter::move_in(project);
    let connection = open_current(project, access).map_err(|error| project.advise_restore(error))?;
    shelter::tend(project);
    Ok(connection)
}

/// Connects, and upgrades an older store first, also on behalf of a reader.
pub(crate) fn open_current(project: &Project, access: Access) -> Result<Connection> {
    let mut connection = Connection::open(&project.database, access)?;
    let found = match version(&mut connection) {
        Ok(0) if access != Access::Create => return Err(not_current(&project.database, 0)),
        Ok(version) => version,
        Err(error) => {
            if error.kind != ErrorKind::TryAgain {
                connection.close_untouched();
            }
            return Err(error);
        }
    };
    if access == Access::Read {
        return if found == CURRENT {
            Ok(connection)
        } else {
            open_current(project, Access::Write).map(|_| connection)
        };
    }
    // Every time, because a backup that was copied into place has no such log.
    if connection.is_sqlite() {
        use_write_ahead_log(&mut connection)?;
    }
    if found != CURRENT {
        upgrade(&mut Connection::open(&project.database, Access::Write)?, project)?;
        if found > 0 {
            drop(update_log_copy(&mut connection, project));
        }
    }
    Ok(connection)
}

/// SQLite does not wait for the lock that this needs, so racing first runs take turns here.
fn use_write_ahead_log(connection: &mut Connection) -> Result<()> {
    let started = Instant::now();
    loop {
        match connection.execute("PRAGMA journal_mode = WAL", &[]) {
            Err(error) if error.kind == ErrorKind::TryAgain && started.elapsed() < LOCK_WAIT => {
                std::thread::sleep(Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
}

fn upgrade(connection: &mut Connection, project: &Project) -> Result<()> {
    connection.be_patient();
    // The version is read again under the lock: another process may have got here first.
    connection.writing(|connection| match version(connection)? {
        CURRENT => Ok(()),
        0 => migrate(connection, 0, CURRENT),
        older => {
            let backup = draft_backup(connection, project, &format!("format-{older}"))?;
            migrate(connection, older, CURRENT)?;
            audit::derive(connection, true).and_then(|_| backup.finish()).map(drop)
        }
    })
}
