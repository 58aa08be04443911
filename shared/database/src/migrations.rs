//! The formats that a store has had.

/// In order. A store's format is the number of these that it has had.
pub const MIGRATIONS: &[&str] = &[
    include_str!("../../../migrations/0001_fact_log.sql"),
    include_str!("../../../migrations/0002_beside_the_log.sql"),
    include_str!("../../../migrations/0003_more_facts.sql"),
    include_str!("../../../migrations/0004_search.sql"),
];

pub const CURRENT: i64 = MIGRATIONS.len() as i64;
