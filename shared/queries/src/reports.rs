//! What a report reads.

use fairway_rules::reports::Period;
use fairway_store::Scope;

pub fn scope_of(period: Period) -> Scope {
    Scope::Since(period.since)
}
