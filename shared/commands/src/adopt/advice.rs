//! A recommendation that the Go Fairway stored as evidence.

use fairway_model::{Event, Result};
use fairway_rules::advisory::adopted_advice;

use super::row::Row;

pub(super) fn advice(row: &Row<'_>) -> Result<Event> {
    Ok(Event::Advice(adopted_advice(row.get("notes").unwrap_or_default())?.into()))
}
