//! Taking and dropping leases.

use fairway_database::{Connected, text};
use fairway_model::Result;
use fairway_store::{Lease, Leased};

use crate::Transaction;

impl Transaction<'_> {
    /// Sets a lease outright. A write holds only if its reads do, so reading it first is a safe way to claim.
    pub fn put_lease<T: Leased>(&mut self, lease: &Lease<T>) -> Result<()> {
        let on_conflict = "ON CONFLICT (name) \
                   DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at, note = excluded.note";
        let (name, note) = (T::name_for(&lease.holder), lease.value.to_note());
        let row = [text(&name), text(&lease.holder), lease.expires_at.millis().into(), note.into()];
        self.reader.connection().upsert("leases", on_conflict, [row])
    }

    pub fn drop_leases<'h, T: Leased>(&mut self, holders: impl IntoIterator<Item = &'h str>) -> Result<()> {
        self.reader.connection().delete("leases", "name", holders.into_iter().map(T::name_for))
    }
}
