//! Lets the server number a write's facts, since other writers take numbers while the write is on its way.
//!
//! The write is drafted as if the log ended at a stand-in. Each number near that is then sent as a sum.

use fairway_model::Seq;

use super::Value;
use super::literals::literal;

/// The server's variable for the true end of the log.
pub(super) const TRUE_HEAD: &str = "fairway_head";

/// How many numbers share the stand-in's first twelve digits.
const RANGE: i64 = 1_000_000;
const LAST_DIGITS: usize = 6;

/// A number of eighteen digits. It is random and is never shown, so nobody's text holds it.
#[derive(Debug, Clone, Copy)]
pub struct StandIn {
    first_digits: i64,
}

enum Piece<'a> {
    Text(&'a str),
    /// So far after the end of the log. The index pads some numbers to nineteen digits.
    Number {
        after: i64,
        padded: bool,
    },
}

impl StandIn {
    pub fn new(random: u64) -> Self {
        Self { first_digits: 100_000_000_000 + (random % 900_000_000_000) as i64 }
    }

    pub fn head(self) -> Seq {
        self.first_digits * RANGE + RANGE / 2
    }

    fn after(self, number: i64) -> Option<i64> {
        (number / RANGE == self.first_digits).then(|| number - self.head())
    }

    fn pieces(self, text: &str) -> Vec<Piece<'_>> {
        let (first_digits, mut pieces, mut done) = (self.first_digits.to_string(), Vec::new(), 0);
        for (start, _) in text.match_indices(&first_digits) {
            let end = start + first_digits.len() + LAST_DIGITS;
            let after = text.get(start..end).and_then(|digits| self.after(digits.parse().ok()?));
            if let Some((after, before)) = after.zip(text.get(done..start)) {
                let unpadded = before.strip_suffix('0');
                pieces.push(Piece::Text(unpadded.unwrap_or(before)));
                pieces.push(Piece::Number { after, padded: unpadded.is_some() });
                done = end;
            }
        }
        pieces.push(Piece::Text(&text[done..]));
        pieces
    }

    /// What the server makes of `value` when the log ends at `head`.
    pub(super) fn resolved(self, value: &Value, head: Seq) -> Value {
        let piece = |piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Number { after, padded: true } => format!("{:019}", head + after),
            Piece::Number { after, padded: false } => (head + after).to_string(),
        };
        match value {
            Value::Int(number) => self.after(*number).map_or(*number, |after| head + after).into(),
            Value::Text(text) => {
                Value::Text(text.as_ref().map(|text| self.pieces(text).into_iter().map(piece).collect()))
            }
        }
    }

    pub(super) fn expression(self, value: &Value) -> String {
        let sum = |after: i64| format!("({TRUE_HEAD} + {after})");
        let piece = |piece| match piece {
            Piece::Text(text) => literal(&super::text(text)),
            Piece::Number { after, padded: true } => format!("lpad({}::TEXT, 19, '0')", sum(after)),
            Piece::Number { after, padded: false } => sum(after) + "::TEXT",
        };
        match value {
            Value::Int(number) => self.after(*number).map_or_else(|| literal(value), sum),
            Value::Text(None) => literal(value),
            Value::Text(Some(text)) => {
                format!("({})", fairway_model::text::joined(self.pieces(text).into_iter().map(piece), " || "))
            }
        }
    }
}
