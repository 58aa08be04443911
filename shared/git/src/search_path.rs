//! The `PATH` by which Fairway finds programs, where no agent's file can take the place of one.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

/// A home folder can be a project, and its `~/.local/bin` is still the user's own.
fn is_in_a_project(folder: &Path) -> bool {
    static HOME: LazyLock<Option<std::path::PathBuf>> = LazyLock::new(|| std::env::home_dir()?.canonicalize().ok());
    let is_project = |above: &Path| above.join(".fairway").is_dir() && above.canonicalize().ok() != *HOME;
    let has_one_above = |folder: &Path| folder.ancestors().any(is_project);
    has_one_above(folder) || folder.canonicalize().is_ok_and(|real| real != folder && has_one_above(&real))
}

/// Agents write in a project, so its folders, such as `.venv/bin`, come last. Relative ones would lead into a worktree.
pub fn mend_path(path: &OsString) -> OsString {
    let absolute = std::env::split_paths(path).filter(|folder| folder.is_absolute());
    let (inside, outside): (Vec<_>, Vec<_>) = absolute.partition(|folder| is_in_a_project(folder));
    std::env::join_paths(outside.into_iter().chain(inside)).unwrap_or_default()
}

/// This process's own, if it needs mending.
pub(crate) fn mended_own_path() -> Option<&'static OsString> {
    static MENDED: LazyLock<Option<OsString>> = LazyLock::new(|| {
        let own = std::env::var_os("PATH")?;
        Some(mend_path(&own)).filter(|mended| *mended != own)
    });
    MENDED.as_ref()
}
