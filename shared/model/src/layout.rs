//! Where a project lies.

use std::path::PathBuf;
use std::sync::Arc;

use crate::config::Config;

/// What is needed to find a project's repo, and to tell its own files from its work.
#[derive(Debug, Clone)]
pub struct Layout {
    pub root: PathBuf,
    /// Where the caller is.
    pub cwd: PathBuf,
    pub config_path: PathBuf,
    pub config_source: Arc<str>,
    pub config: Arc<Config>,
    pub database_file: Option<PathBuf>,
}
