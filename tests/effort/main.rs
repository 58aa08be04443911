//! Guards speed by counting statements, rows and bytes, which do not depend on the machine or its load.

mod growth;
mod leftovers;
mod outages;
mod shortcuts;
