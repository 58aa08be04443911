//! The automatic backup: a copy of the log outside the work tree, which each write brings up to date.
//!
//! Appending costs what the write itself recorded, so no timer or daemon is needed, and the copy is never hours old.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use fairway_database::Connection;
use fairway_model::{Error, Result, Seq, Time};
use fairway_store::Project;
use fairway_store::keeping::{KEPT_CONFIG, LOG_COPY, ORIGIN};
use serde::Deserialize;

use crate::drafts::replace_if_different;

/// How many copies of logs that a restore or a fresh start replaced are kept.
const REPLACED_KEPT: usize = 5;
/// How long the backups of a project that is gone are kept.
const ABANDONED_AFTER: Duration = Duration::from_secs(90 * 24 * 3600);
/// How many milliseconds to wait for another process that is copying. The next write copies what this one leaves.
const TURN_WAIT: usize = 100;
const WRITTEN_AT_ONCE: usize = 120 << 10;

/// Where the automatic backup is, once it holds every fact. `None` if this database has none.
pub(crate) fn update_log_copy(connection: &mut Connection, project: &Project) -> Result<Option<PathBuf>> {
    let (Some(folder), Some(named)) = (&project.keeping.backups, &project.keeping.named) else { return Ok(None) };
    let path = folder.join(LOG_COPY);
    let failed = |error| Error::file("write", &path, &error);
    let is_new = !folder.exists();
    let _turn = take_turn(folder).map_err(failed)?;
    if !append_new_facts(connection, &path)? {
        let replaced = format!("{}-replaced.jsonl", Time::system().utc().format("%Y%m%dT%H%M%S%.3fZ"));
        fs::rename(&path, folder.join(replaced)).and_then(|()| prune_replaced(folder)).map_err(failed)?;
        append_new_facts(connection, &path)?;
    }
    replace_if_different(&folder.join(ORIGIN), named.as_os_str().as_encoded_bytes()).map_err(failed)?;
    if !project.keeping.config_is_stand_in {
        replace_if_different(&folder.join(KEPT_CONFIG), project.config_source.as_bytes()).map_err(failed)?;
    }
    if is_new {
        prune_abandoned(folder.parent().unwrap_or(folder));
    }
    Ok(Some(path))
}

fn take_turn(folder: &Path) -> io::Result<File> {
    let turn = File::open(folder)
        .or_else(|_| DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| File::open(folder)))?;
    for _ in 0..TURN_WAIT {
        match turn.try_lock() {
            Err(fs::TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            locked => return locked.map(|()| turn).map_err(Into::into),
        }
    }
    Err(io::ErrorKind::WouldBlock.into())
}

/// False if the copy's last fact is not in the log, which is another one then.
fn append_new_facts(connection: &mut Connection, path: &Path) -> Result<bool> {
    #[derive(Deserialize)]
    struct Numbered {
        seq: Seq,
    }
    let failed = |error| Error::file("write", path, &error);
    let file = File::options().read(true).append(true).create(true).mode(0o600).open(path).map_err(failed)?;
    let (last, whole) = last_whole_line(&file).map_err(failed)?;
    if whole < file.metadata().map_err(failed)?.len() {
        file.set_len(whole).map_err(failed)?;
    }
    let from = match serde_json::from_slice(&last) {
        _ if whole == 0 => 0,
        Ok(Numbered { seq }) => seq,
        Err(_) => return Ok(false),
    };
    let (mut out, mut continues) = (BufWriter::with_capacity(WRITTEN_AT_ONCE, file), from == 0);
    connection.each("SELECT seq, body FROM facts WHERE seq >= $1 ORDER BY seq", &[from.into()], &mut |row| {
        match row.int(0)? == from {
            true => continues = row.bytes(1)? == last,
            false if continues => {
                [row.bytes(1)?, b"\n"].iter().try_for_each(|part| out.write_all(part)).map_err(failed)?
            }
            false => {}
        }
        Ok(())
    })?;
    out.flush().map_err(failed)?;
    // A write that is no fact may have ended a share link, which a backup from before it would bring back.
    drop(out.get_ref().set_modified(SystemTime::now()));
    Ok(continues)
}

/// The last line that has its end, and where that is. A writer that died can leave part of another behind it.
pub(crate) fn last_whole_line(file: &File) -> io::Result<(Vec<u8>, u64)> {
    let (length, mut reach) = (file.metadata()?.len(), 4096);
    loop {
        let start = length.saturating_sub(reach);
        let mut tail = vec![0; (length - start) as usize];
        file.read_exact_at(&mut tail, start)?;
        let mut ends = tail.iter().enumerate().rev().filter(|(_, byte)| **byte == b'\n').map(|(place, _)| place);
        match (ends.next(), ends.next()) {
            (Some(end), before) if before.is_some() || start == 0 => {
                return Ok((tail[before.map_or(0, |before| before + 1)..end].into(), start + end as u64 + 1));
            }
            (None, _) if start == 0 => return Ok((Vec::new(), 0)),
            _ => reach *= 8,
        }
    }
}

fn prune_replaced(folder: &Path) -> io::Result<()> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut replaced: Vec<_> = paths.filter(|path| path.to_string_lossy().ends_with("-replaced.jsonl")).collect();
    replaced.sort();
    replaced.iter().rev().skip(REPLACED_KEPT).try_for_each(fs::remove_file)
}

fn prune_abandoned(all: &Path) {
    for folder in fs::read_dir(all).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let age = folder.join(LOG_COPY).metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
        let is_gone = |origin: String| Path::new(&origin).ancestors().nth(2).is_some_and(|project| !project.exists());
        if age > Some(ABANDONED_AFTER) && fs::read_to_string(folder.join(ORIGIN)).is_ok_and(is_gone) {
            drop(fs::remove_dir_all(folder));
        }
    }
}
