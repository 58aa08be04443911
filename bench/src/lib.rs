//! Generated stores, for the benchmark and for the tests that count work.

pub mod stores;
