//! Puts another log in the place of the project's.

use crate::backup::draft_backup;
use crate::census::Census;
use crate::drafts::{Draft, create_database};
use crate::schema::withhold_from_data_api;
use crate::upgrade::open_current;
use crate::{audit, shelter, swap_database, update_log_copy};
use fairway_database::{Access, Connection, is_go, text};
use fairway_model::{Error, ErrorKind, Result};
use fairway_store::{Leased, Project};
use schemars::JsonSchema;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Restored {
    pub facts: i64,
    /// Where the data that was replaced has been kept.
    pub previous: Option<PathBuf>,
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
            connection.script(
                "DELETE FROM facts; DELETE FROM subjects; DELETE FROM links; DELETE FROM search; DELETE FROM requests",
            )?;
            connection.execute("DELETE FROM leases WHERE name = $1", &[text(Census::name_for(Census::HOLDER))])?;
            withhold_from_data_api(connection)?;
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
