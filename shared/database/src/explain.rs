//! What is said when either engine fails: whether to try again, and what to do first.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use fairway_model::{Error, Result};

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

pub(crate) fn out_of_connections(location: &Location, cause: impl Display) -> Error {
    Error::try_again(format!("{location} is out of connections: {cause}"))
        .hint("try again in a moment; if it lasts, ask a person to close idle clients or to raise the server's limit")
}

pub(crate) fn cut_off(location: &Location) -> Error {
    unreachable(location, "the connection was cut")
}

pub(crate) fn unusable(location: &Location, cause: impl Display) -> Error {
    Error::refused(format!("cannot use {location}: {cause}"))
}

/// Fails if a record could not be read because of a type or a word that this version lacks. It is not damaged.
pub fn refuse_unknown_word(error: &serde_json::Error) -> Result<()> {
    let cause = error.to_string();
    let Some((word, _)) = cause.strip_prefix("unknown variant `").and_then(|rest| rest.split_once('`')) else {
        return Ok(());
    };
    let word = fairway_model::text::excerpt(word, 60);
    Err(Error::refused(format!("a newer Fairway wrote this log: this one does not know \"{word}\"")).hint(UPGRADE))
}

/// The hint of every error that only a newer Fairway can mend.
pub const UPGRADE: &str = "upgrade Fairway";
