//! A recommendation that the Go Fairway stored as evidence.

use super::row::Row;
use crate::advisory::Advice;
use crate::{Event, Result};

pub(super) fn advice(row: &Row<'_>) -> Result<Event> {
    Ok(Event::Advice(Advice::adopted(row.get("notes").unwrap_or_default())?.into()))
}
