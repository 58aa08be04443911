//! The files beside a SQLite database.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Whether the database's main file may lack something that was committed.
pub fn has_log(database: &Path) -> bool {
    ["-wal", "-journal"].iter().any(|suffix| with_suffix(database, suffix).exists())
}

/// Makes an empty file that only its user can read, unless there is a file already.
pub fn create_private(path: &Path) -> std::io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}
