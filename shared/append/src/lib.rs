//! Everything that writes to a database: appending, upgrading, backing up and restoring.

mod audit;
mod backup;
mod census;
mod drafts;
mod export;
mod fact_rows;
mod following;
mod go;
mod leases;
mod log_copy;
mod replace;
mod restore;
mod schema;
mod search_rows;
mod shelter;
mod unlocked;
mod upgrade;
mod write;
mod writer;

pub use audit::{Audit, Problems, check};
pub use backup::{Saved, back_up};
pub use drafts::{abandon_drafts, swap_database};
pub use export::{export, export_to_file, import};
pub use following::write_followed;
pub use go::{GoDatabase, NEWEST_KNOWN, RawRow, Table};
use log_copy::update_log_copy;
pub use replace::Restored;
pub use restore::restore;
pub use write::{Record, Transaction};
pub use writer::{Progress, Writer, open_upgraded};
