//! A recommendation that the Go Fairway stored as evidence.

use super::row::Row;
use crate::advisory::Advice;
use crate::{Event, Result};

pub(super) fn advice(row: &Row<'_>) -> Result<Event> {
    let fields = row.decoded("notes", row.get("notes").unwrap_or_default())?;
    Ok(Event::Advice(Advice { provider: fields.text("provider").unwrap_or_default() }.into()))
}
