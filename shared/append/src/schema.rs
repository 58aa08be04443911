//! Makes and migrates the tables.

use fairway_database::{Connection, MIGRATIONS};
use fairway_model::Result;
use fairway_model::text::joined;

pub(crate) fn migrate(connection: &mut Connection, from: i64, to: i64) -> Result<()> {
    // Only a key declared INTEGER is SQLite's row id, which spares the log a second index.
    // Postgres would sort text by a language's rules, where SQLite and we go by bytes.
    let (written, meant) = match connection.is_sqlite() {
        true => ("BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY"),
        false => (" TEXT", " TEXT COLLATE \"C\""),
    };
    if from == 0 {
        connection.script("CREATE TABLE IF NOT EXISTS fairway_schema (version BIGINT PRIMARY KEY)")?;
    }
    for (number, migration) in (1..=to).zip(MIGRATIONS).skip(from as usize) {
        connection.script(&statements_for(connection, migration).replace(written, meant))?;
        connection.execute("INSERT INTO fairway_schema VALUES ($1)", &[number.into()])?;
    }
    withhold_from_data_api(connection)
}

/// Supabase grants each new table to the roles that its public HTTP API acts as.
pub(crate) fn withhold_from_data_api(connection: &mut Connection) -> Result<()> {
    if connection.is_sqlite() {
        return Ok(());
    }
    // By name, because the schema may hold another program's tables too.
    let made = MIGRATIONS.iter().flat_map(|sql| sql.lines()).filter_map(|line| line.strip_prefix("CREATE TABLE "));
    let tables = joined(made.filter_map(|rest| rest.split(' ').next()).chain(["fairway_schema"]), ", ");
    connection.script(&format!(
        "DO $$ DECLARE api name; BEGIN \
         FOR api IN SELECT rolname FROM pg_roles WHERE rolname IN ('anon', 'authenticated') AND rolname <> current_user \
         LOOP EXECUTE format('REVOKE ALL ON {tables} FROM %I', api); END LOOP; END $$"
    ))
}

/// A migration may end with a part for each engine.
fn statements_for(connection: &Connection, migration: &str) -> String {
    let (engine, mut parts) =
        (if connection.is_sqlite() { "SQLite" } else { "Postgres" }, migration.split("-- Only on "));
    parts.next().into_iter().chain(parts.filter_map(|part| part.strip_prefix(engine))).collect()
}
