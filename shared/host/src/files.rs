//! Replaces a file in one step, so that no reader sees half of it. A link in its place is replaced, and not followed.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::NamedTempFile;

fn folder_of(path: &Path) -> io::Result<&Path> {
    Ok(path.parent().ok_or(io::ErrorKind::NotFound)?)
}

fn draft(path: &Path, content: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut draft = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder_of(path)?)?;
    draft.write_all(content)?;
    Ok(draft)
}

fn commit(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    File::open(folder_of(path)?)?.sync_all()
}

/// Durably, and for this user alone.
pub fn replace_private(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    commit(draft(path, content.as_ref(), 0o600)?, path)
}

/// Durably, with the permissions that it had.
pub fn replace_shared(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let draft = draft(path, content.as_ref(), 0o666)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    commit(draft, path)
}

/// For this user alone, without waiting for the disk: it is for what will be written again.
pub fn replace_note(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    Ok(draft(path, content.as_ref(), 0o600)?.persist(path).map(drop)?)
}
