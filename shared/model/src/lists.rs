//! Reading the lists in stored facts.

use serde::{Deserialize, Deserializer};

/// A list with no spare room. Most hold one item, a `Vec` makes room for four, and a follower keeps every open task's.
pub(crate) fn exact<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let mut roomy = Vec::deserialize(deserializer)?;
    // An allocator may ignore a request to shrink.
    let mut exact = Vec::with_capacity(roomy.len());
    exact.append(&mut roomy);
    Ok(exact)
}
