//! Listing sessions.

use fairway_model::{Error, Result, SessionId, Time, text};
use fairway_rules::sessions::{SessionRow, session_rows};
use fairway_store::{Reader, Scope};

pub fn no_such_session(reader: &mut Reader, id: &SessionId) -> Error {
    let known = reader.subjects_of_kind("session").unwrap_or_default();
    let names = known.iter().map(|subject| subject.to_string().split_off("session:".len()));
    Error::not_found(format!("there is no session {id}")).hint(text::suggestion(
        id.as_str(),
        names,
        "see `fairway session status --all`",
    ))
}

pub fn read_sessions(reader: &mut Reader, all: bool, at: Option<Time>) -> Result<Vec<SessionRow>> {
    let scope = if all { Scope::Subjects(reader.subjects_of_kind("session")?) } else { Scope::Open };
    Ok(session_rows(reader.snapshot(scope, at)?.view(), all))
}
