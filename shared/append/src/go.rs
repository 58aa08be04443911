//! Reads a database of the Go Fairway, at whatever version it stopped, and never writes to it.

use std::collections::BTreeMap;
use std::path::Path;

use fairway_database::{Access, Connection, Location, decode, text};
use fairway_model::text::{joined, listed};
use fairway_model::{Error, Result};

use crate::{Problems, audit};

/// The newest version whose tables are known.
pub const NEWEST_KNOWN: i64 = 18;

/// The tables that become facts. Within a task, rows arrive in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Table {
    TaskDefinitions,
    TaskState,
    TaskStateHistory,
    TaskHandoffs,
    TaskNotifications,
    TaskEvidence,
    TaskReviews,
    TaskCheckpoints,
    TaskWatchers,
    ProviderUsageEvents,
    AgentSessions,
    TrackMemory,
}

impl Table {
    /// The columns that adopting reads, by the version that brought them.
    fn columns(self) -> &'static [(i64, &'static str)] {
        match self {
            Self::TaskDefinitions => &[
                (1, "id parent_id kind title role notes acceptance_checks dependencies priority sequence created_at"),
                (3, "profile owning_domain owning_layer source_paths target_paths review_domains risk_level"),
                (7, "tags"),
            ],
            Self::TaskState => &[(1, "task_id status owner claimant branch completed_at review_status updated_at")],
            Self::TaskStateHistory => &[(1, "id task_id from_status to_status actor reason at")],
            Self::TaskHandoffs => &[(1, "id task_id from_role to_role payload created_at")],
            Self::TaskNotifications => &[(9, "id task_id handoff_id domain provider target state reason created_at")],
            Self::TaskEvidence => &[(1, "id task_id command_text result artifact_type notes created_at")],
            Self::TaskReviews => {
                &[(1, "id task_id reviewer verdict reviewed_commit_sha created_at"), (8, "review_domain")]
            }
            Self::TaskCheckpoints => &[(1, "id task_id state owner target_close_by summary created_at")],
            Self::TaskWatchers => &[(1, "id task_id status result started_at finished_at")],
            Self::ProviderUsageEvents => &[(5, "id provider task_id source confidence total_tokens created_at")],
            Self::AgentSessions => {
                &[(1, "id role task_id status started_at ended_at"), (4, "monitor_kind manual_until")]
            }
            Self::TrackMemory => &[(10, "track_id decisions source_review_ids updated_at"), (13, "owner disposition")],
        }
    }

    /// The column that names the task, in a table whose rows belong to one.
    fn task_column(self) -> Option<&'static str> {
        match self {
            Self::TaskDefinitions => Some("id"),
            Self::AgentSessions | Self::TrackMemory => None,
            _ => Some("task_id"),
        }
    }
}

/// A row, with every value as text. NULL and empty values are left out.
pub struct RawRow {
    pub table: Table,
    pub rowid: i64,
    pub task: String,
    pub fields: BTreeMap<String, String>,
}

/// One project of one database, as it stood when it was opened.
pub struct GoDatabase {
    connection: Connection,
    pub version: i64,
    pub project: String,
    /// Every table that has a `project_id`, with its columns.
    tables: BTreeMap<String, Vec<String>>,
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl GoDatabase {
    /// Opens `project`, or else the only project, or else the one named `usual`.
    pub fn open(path: &Path, project: Option<&str>, usual: &str) -> Result<Self> {
        path.metadata().map_err(|error| Error::file("read", path, &error))?;
        let unusable = |error: Error| error.hint("nothing was adopted; use a sound copy of the Go Fairway's state.db");
        let mut connection = Connection::open(&Location::File(path.into()), Access::Archive).map_err(unusable)?;
        connection.begin_read()?;
        let mut tables = BTreeMap::<String, Vec<String>>::new();
        let sql = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'";
        let listed = connection.each(sql, &[], &mut |row| {
            tables.entry(row.text(0)?.into()).or_default().push(row.text(1)?.into());
            Ok(())
        });
        listed.map_err(unusable)?;
        if !tables.contains_key("task_definitions") && !tables.contains_key("schema_migrations") {
            return Err(unusable(Error::refused(format!("{} is not a database of the Go Fairway", path.display()))));
        }
        let mut damage = audit::file_damage(&mut connection);
        if damage.count > 0 {
            damage = unreadable_tables(&mut connection, tables.keys()).unwrap_or(damage);
        }
        damage.refuse(&format!("{} is damaged", path.display())).map_err(unusable)?;
        let version = match tables.contains_key("schema_migrations") {
            true => connection.number("SELECT max(version) FROM schema_migrations", &[])?.unwrap_or(0),
            false => 0,
        };
        tables.retain(|_, columns| columns.iter().any(|column| column == "project_id"));
        let mut database = Self { connection, version, project: String::new(), tables };
        database.project = database.choose_project(project, usual).map_err(|error| error.at(path.display()))?;
        Ok(database)
    }

    fn choose_project(&mut self, asked: Option<&str>, usual: &str) -> Result<String> {
        let selects = self.present().map(|table| format!("SELECT DISTINCT project_id FROM {table}"));
        let sql = joined(selects.chain(["SELECT '' WHERE 0".into()]), " UNION ");
        let projects = self.connection.rows(&sql, &[], |row| Ok(row.text(0)?.to_owned()))?;
        let name = match (asked, projects.as_slice()) {
            (None, []) => return Ok(usual.into()),
            (None, [only]) => only,
            (asked, _) => asked.unwrap_or(usual),
        };
        if projects.iter().any(|project| project == name) {
            return Ok(name.into());
        }
        let hint = format!("pass --project with one of: {}", listed(&projects));
        Err(Error::not_found(format!("it has no project named \"{name}\"")).hint(hint))
    }

    fn present(&self) -> impl Iterator<Item = Table> {
        let all = <Table as strum::VariantArray>::VARIANTS.iter().copied();
        all.filter(|table| self.tables.contains_key(&table.to_string()))
    }

    /// Adds each table or column that the recorded version promises and the file lacks.
    pub fn check_schema(&self, problems: &mut Problems) {
        for table in <Table as strum::VariantArray>::VARIANTS {
            let columns = self.tables.get(&table.to_string());
            for (since, names) in table.columns().iter().filter(|(since, _)| *since <= self.version.max(1)) {
                let Some(columns) = columns else {
                    problems.add(format_args!("{table}: version {since} made this table, and it is missing"));
                    break;
                };
                let missing: Vec<_> = names.split(' ').filter(|name| !columns.iter().any(|has| has == name)).collect();
                if !missing.is_empty() {
                    problems.add(format_args!("{table}: it lacks {}, which version {since} added", listed(missing)));
                }
            }
        }
    }

    /// The project's rows in each table that has any: those that become facts, and those that do not.
    pub fn count_rows(&mut self) -> Result<[BTreeMap<String, i64>; 2]> {
        let used: Vec<_> = self.present().map(|table| table.to_string()).collect();
        let mut counts = [BTreeMap::new(), BTreeMap::new()];
        for table in self.tables.keys() {
            let sql = format!("SELECT count(*) FROM {} WHERE project_id = $1", quoted(table));
            let rows = self.connection.number(&sql, &[text(&self.project)])?.filter(|&rows| rows > 0);
            counts[usize::from(!used.contains(table))].extend(rows.map(|rows| (table.clone(), rows)));
        }
        Ok(counts)
    }

    /// Visits the rows of the tables that `wanted` picks, task by task, from the one that changed longest ago.
    /// SQLite sorts on disk, so this takes bounded memory whatever indexes the file has.
    pub fn each_row(&mut self, wanted: fn(Table) -> bool, visit: &mut dyn FnMut(RawRow) -> Result<()>) -> Result<()> {
        let tables: Vec<_> = self.present().filter(|&table| wanted(table)).collect();
        let has = |table: Table, name: &str| {
            self.tables.get(&table.to_string()).is_some_and(|all| all.iter().any(|has| has == name))
        };
        let selects = tables.iter().enumerate().map(|(place, &table)| {
            let columns = self.tables[&table.to_string()].iter().filter(|name| *name != "project_id");
            let pairs = columns.map(|name| format!("'{}', CAST({} AS TEXT)", name.replace('\'', "''"), quoted(name)));
            let task = table.task_column().filter(|name| has(table, name)).unwrap_or("''");
            format!(
                "SELECT {place} AS place, rowid AS number, coalesce(CAST({task} AS TEXT), '') AS task, \
                 json_object({}) AS fields FROM {table} WHERE project_id = $1",
                joined(pairs, ", ")
            )
        });
        let changed = match has(Table::TaskState, "updated_at") && has(Table::TaskState, "task_id") {
            true => "(SELECT updated_at FROM task_state WHERE project_id = $1 AND task_id = task), ",
            false => "",
        };
        if tables.is_empty() {
            return Ok(());
        }
        let sql = format!("SELECT * FROM ({}) ORDER BY {changed}task, place, number", joined(selects, " UNION ALL "));
        self.connection.each(&sql, &[text(&self.project)], &mut |row| {
            // Go strings need not be UTF-8.
            let fields: BTreeMap<String, Option<String>> = decode(&String::from_utf8_lossy(row.bytes(3)?))?;
            visit(RawRow {
                table: tables[row.int(0)? as usize],
                rowid: row.int(1)?,
                task: String::from_utf8_lossy(row.bytes(2)?).into(),
                fields: fields
                    .into_iter()
                    .filter_map(|(name, value)| Some((name, fairway_model::text::given(value)?)))
                    .collect(),
            })
        })
    }
}

/// Says where reading breaks off in each table, which tells more than a page number does.
fn unreadable_tables<'a>(connection: &mut Connection, tables: impl Iterator<Item = &'a String>) -> Option<Problems> {
    let mut problems = Problems::default();
    for table in tables {
        let mut rows = 0;
        let read = connection.each(&format!("SELECT * FROM {} NOT INDEXED", quoted(table)), &[], &mut |_| {
            rows += 1;
            Ok(())
        });
        if read.is_err() {
            problems.add(format_args!("{table}: unreadable after {}", fairway_model::text::counted(rows, "row")));
        }
    }
    (problems.count > 0).then_some(problems)
}
