//! Taking and dropping leases.

use fairway_database::{Connected, text};
use fairway_model::Result;
use fairway_store::Lease;

use crate::Transaction;

impl Transaction<'_> {
    /// Sets leases outright. The write lock is held, so reading them first is a safe way to claim.
    pub fn put_leases(&mut self, leases: &[Lease]) -> Result<()> {
        let on_conflict = "ON CONFLICT (name) \
                   DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at, note = excluded.note";
        let row = |lease: &Lease| {
            [text(&lease.name), text(&lease.holder), lease.expires_at.millis().into(), text(&lease.note)]
        };
        self.reader.connection().upsert("leases", on_conflict, leases.iter().map(row))
    }

    pub fn drop_leases(&mut self, names: impl IntoIterator<Item: ToString>) -> Result<()> {
        self.reader.connection().delete("leases", "name", names)
    }
}
