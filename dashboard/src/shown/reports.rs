//! The tables of a report.

use fairway_rules::reports::{Cell, Digest, Table};

use crate::access::Lens;

/// The columns of text that a link to the whole project gets. Every column of figures is shown.
const TEXT_COLUMNS: [&str; 12] = [
    "task",
    "title",
    "status",
    "role",
    "domain",
    "kind",
    "measure",
    "source",
    "name",
    "recent_tasks",
    "surface",
    "waiting_for",
];

impl Lens<'_> {
    /// A link gets no command, account or reason of a failure. The rows of the plan are shown as they are elsewhere.
    pub fn digest(&self, mut digest: Digest) -> Digest {
        digest.waiting_for_you.retain(|action| self.sees_action(action));
        if !self.is_local() {
            digest.failed.iter_mut().for_each(|row| row.detail.clear());
        }
        digest
    }

    pub fn table(&self, table: Table) -> Table {
        let is_text = |place: usize| table.rows.iter().any(|row| matches!(row[place], Cell::Text(_)));
        let listed =
            |place: &usize| self.is_local() || TEXT_COLUMNS.contains(&table.columns[*place]) || !is_text(*place);
        let places: Vec<_> = (0..table.columns.len()).filter(listed).collect();
        let cell = |cell: &Cell| match cell {
            Cell::Text(text) => Cell::Text(self.say(text)),
            figure => figure.clone(),
        };
        Table {
            name: table.name,
            columns: places.iter().map(|&place| table.columns[place]).collect(),
            rows: table.rows.iter().map(|row| places.iter().map(|&place| cell(&row[place])).collect()).collect(),
        }
    }
}
