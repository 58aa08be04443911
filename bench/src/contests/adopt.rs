//! Adopting a database of the Go Fairway, at each size.

use std::path::PathBuf;
use std::process::Command;

use crate::figures::Engine;
use crate::goals::{Bound, Goal, summed_up};
use crate::machine::peer;
use crate::process::{Server, time};
use crate::site::{Site, archive, saved};
use crate::{Result, Selection};

const SCHEMA: &str = include_str!("../../../tests/store/fixtures/go-schema.sql");
const ROWS: &str = include_str!("go-rows.sql");

fn go_database(scale: u32) -> Result<PathBuf> {
    let archive = archive(scale)?;
    saved(&format!("go-{scale}x-{:.8}.db", fairway_model::text::digest([SCHEMA, ROWS].concat())), |path| {
        let attach = format!("ATTACH '{}' AS ours;", archive.display().to_string().replace('\'', "''"));
        time(Command::new(peer("sqlite3")?).arg(path).arg([&attach, SCHEMA, ROWS].concat()), 0).map(drop)
    })
}

/// Seconds, and peak memory.
fn run(scale: u32) -> Result<(f64, f64)> {
    let (source, site) = (go_database(scale)?, Site::empty(Engine::Sqlite)?);
    Server::start(site.sandbox.command("db adopt").arg(source))?.run_to_end()
}

/// The largest size is held against the one before it.
pub fn adopt(selection: &Selection) -> Result<Vec<Goal>> {
    let &[.., small, large] = selection.sizes.as_slice() else { return Ok(Vec::new()) };
    let ((small_time, small_memory), (time, memory)) = (run(small)?, run(large)?);
    let times = f64::from(large) / f64::from(small);
    Ok(summed_up(
        &format!("`db adopt` at {large}x"),
        vec![
            Goal::new("time", time, "s").beside(
                format!("{times} times that at {small}x"),
                small_time * times,
                Bound::Within(1.5),
            ),
            Goal::new("memory", memory, "MiB").beside(format!("at {small}x"), small_memory, Bound::Within(1.5)),
        ],
    ))
}
