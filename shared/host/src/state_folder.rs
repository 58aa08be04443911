//! Where Fairway keeps what is no fact, outside every project.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

/// `$XDG_STATE_HOME/fairway/NAME`, private to the user.
pub fn state_folder(name: &str) -> io::Result<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state"))).ok_or(io::ErrorKind::NotFound)?;
    let folder = state.join("fairway").join(name);
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).map(|()| folder)
}
