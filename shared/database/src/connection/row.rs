//! Reads a row's columns by their types. Any other type than the one asked for is an error.

use std::str::FromStr;

use fairway_model::{Error, Fact, Result};

use super::{Value, decode, decode_fact, text};
use crate::explain::CHECK;

pub enum Cell<'a> {
    Null,
    Int(i64),
    /// SQLite does not check that text is UTF-8.
    Text(&'a [u8]),
    /// Of a type that we never store.
    Other,
}

pub trait Row {
    fn cell(&self, column: usize) -> Cell<'_>;
    fn width(&self) -> usize;

    fn optional_int(&self, column: usize) -> Result<Option<i64>> {
        match self.cell(column) {
            Cell::Null => Ok(None),
            Cell::Int(number) => Ok(Some(number)),
            Cell::Text(_) | Cell::Other => Err(mismatch(column, "a whole number")),
        }
    }

    fn int(&self, column: usize) -> Result<i64> {
        self.optional_int(column)?.ok_or_else(|| mismatch(column, "a whole number"))
    }

    fn bytes(&self, column: usize) -> Result<&[u8]> {
        match self.cell(column) {
            Cell::Text(bytes) => Ok(bytes),
            Cell::Null | Cell::Int(_) | Cell::Other => Err(mismatch(column, "text")),
        }
    }

    fn text(&self, column: usize) -> Result<&str> {
        str::from_utf8(self.bytes(column)?).map_err(|_| mismatch(column, "UTF-8 text"))
    }

    fn optional_text(&self, column: usize) -> Result<Option<&str>> {
        match self.cell(column) {
            Cell::Null => Ok(None),
            _ => self.text(column).map(Some),
        }
    }

    fn value(&self, column: usize) -> Result<Value> {
        match self.cell(column) {
            Cell::Int(number) => Ok(Value::Int(number)),
            _ => Ok(self.optional_text(column)?.map_or(Value::Text(None), text)),
        }
    }

    fn values(&self) -> Result<Vec<Value>> {
        (0..self.width()).map(|column| self.value(column)).collect()
    }
}

impl dyn Row + '_ {
    pub fn parsed<T: FromStr<Err = Error>>(&self, column: usize) -> Result<T> {
        self.text(column)?.parse()
    }

    pub fn json<'a, T: serde::Deserialize<'a>>(&'a self, column: usize) -> Result<T> {
        decode(self.text(column)?)
    }

    pub fn fact(&self, column: usize) -> Result<Fact> {
        decode_fact(self.text(column)?)
    }
}

fn mismatch(column: usize, expected: &str) -> Error {
    Error::refused(format!("the database holds a row whose column {} is not {expected}", column + 1)).hint(CHECK)
}

pub type Visitor<'a> = &'a mut dyn FnMut(&dyn Row) -> Result<()>;
