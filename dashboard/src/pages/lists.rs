//! Pages with several lists. Each list shows its first rows, and `list=NAME` in the address pages through all of one.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::Result;

use crate::query::Query;
use crate::tables::Table;

pub struct Lists {
    table: Table,
    chosen: String,
}

pub struct List<Row> {
    pub rows: Vec<Row>,
    pub total: usize,
    pub rest: Rest,
}

/// The footer that leads to the rows which are not shown.
#[derive(Template)]
#[template(path = "parts/rest.html")]
pub struct Rest {
    table: Table,
    name: String,
    /// With none, the list is paged.
    shown: Option<usize>,
}

impl HtmlSafe for Rest {}

impl Lists {
    pub const PARAMETERS: [&str; 2] = ["list", "page"];

    pub fn new(query: &Query) -> Result<Self> {
        Ok(Self { chosen: query.text("list").into(), table: Table::new(query.clone())? })
    }

    /// The list that is paged when the address names none.
    pub fn or(self, name: &str) -> Self {
        if self.chosen.is_empty() { Self { chosen: name.into(), ..self } } else { self }
    }

    /// `name` is also the id of the list's panel.
    pub fn cut<Row>(&self, name: &str, rows: impl IntoIterator<Item = Row>, most: usize) -> List<Row> {
        let mut rows = Vec::from_iter(rows);
        let mut table = self.table.clone();
        (table.total, table.anchor) = (rows.len(), format!("#{name}"));
        let is_paged = self.chosen == name;
        match is_paged {
            true => rows = table.cut(rows),
            false => rows.truncate(most),
        }
        let shown = (!is_paged).then_some(rows.len());
        List { rows, total: table.total, rest: Rest { table, name: name.into(), shown } }
    }
}

impl<Row> List<Row> {
    pub fn map<Shown>(self, show: impl FnMut(Row) -> Shown) -> List<Shown> {
        List { rows: self.rows.into_iter().map(show).collect(), total: self.total, rest: self.rest }
    }
}
