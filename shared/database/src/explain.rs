//! What is said when either engine fails: whether to try again, and what to do first.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use fairway_model::Error;

use crate::Location;

/// How long a write waits for another before it gives up with "try again".
pub const LOCK_WAIT: Duration = Duration::from_secs(10);

pub(crate) const CHECK: &str = "run `fairway db check`, and restore a backup if it finds damage";

pub(crate) const UNKNOWN_OUTCOME: &str = "the write may or may not have been recorded; look before you repeat it, \
                                          unless it had a --request-id, which makes repeating safe";

pub(crate) const NO_ROOM: &str = "nothing was written; make room on that disk, then run the command again";

pub(crate) fn allow_access(database: &Path) -> String {
    format!("allow this process to read and write {}", database.parent().unwrap_or(database).display())
}

pub(crate) fn busy(location: &Location) -> Error {
    Error::try_again(format!("{location} stayed locked for {}s", LOCK_WAIT.as_secs()))
        .hint("nothing was written; run the command again")
}

pub(crate) fn unreachable(location: &Location, cause: impl Display) -> Error {
    Error::try_again(format!("cannot reach {location}: {cause}")).hint("check that the database is up, then try again")
}

pub(crate) fn cut_off(location: &Location) -> Error {
    unreachable(location, "the connection was cut")
}

pub(crate) fn unusable(location: &Location, cause: impl Display) -> Error {
    Error::refused(format!("cannot use {location}: {cause}"))
}
