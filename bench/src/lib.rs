//! What the benchmark, the soak and the tests that count work have in common.

pub mod machine;
pub mod process;
pub mod stores;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
