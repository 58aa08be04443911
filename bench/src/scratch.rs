//! Empties scratch folders that hold many files.

use std::fs;
use std::path::{Path, PathBuf};

const THREADS: usize = 40;
const FEWEST_FOR_A_THREAD: usize = 100;

fn list(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        // A link to a folder is not followed.
        match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => list(&entry.path(), files),
            false => files.push(entry.path()),
        }
    }
}

/// Removes the files, and leaves the folders to their owner. A disk that is mounted with `discard` takes milliseconds
/// over each file, so removing a few checkouts one file at a time would take longer than the whole benchmark.
pub fn remove_files(folder: &Path) {
    let mut files = Vec::new();
    list(folder, &mut files);
    std::thread::scope(|scope| {
        for share in files.chunks(files.len().div_ceil(THREADS).max(FEWEST_FOR_A_THREAD)) {
            scope.spawn(|| share.iter().for_each(|file| drop(fs::remove_file(file))));
        }
    });
}
