//! The one way in which the config names files.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};

use crate::{Error, Result};

/// A file, a folder or a glob. It matches what it names, and everything below that.
#[derive(Debug, Clone)]
pub struct PathPattern {
    text: String,
    /// Compiled when it is first needed, since most commands match nothing.
    glob: Option<(Glob, OnceLock<GlobMatcher>)>,
}

fn tidy(path: &str) -> &str {
    let path = path.trim().trim_start_matches("./").trim_start_matches('/').trim_end_matches('/');
    if path == "." { "" } else { path }
}

impl PathPattern {
    pub fn is_everything(&self) -> bool {
        tidy(&self.text).is_empty()
    }

    pub fn matches(&self, path: &str) -> bool {
        let (path, literal) = (tidy(path), tidy(&self.text).trim_end_matches("/**"));
        let glob = self.glob.as_ref().map(|(glob, matcher)| matcher.get_or_init(|| glob.compile_matcher()));
        let mut upwards = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
        self.is_everything() || upwards.any(|step| step == literal || glob.is_some_and(|glob| glob.is_match(step)))
    }

    /// For a path from the top of a repo, in which the project is at `folder`.
    pub fn matches_in(&self, folder: Option<&str>, path: &str) -> bool {
        let inside = folder.and_then(|folder| path.strip_prefix(folder)?.strip_prefix('/'));
        self.matches(path) || inside.is_some_and(|path| self.matches(path))
    }
}

impl FromStr for PathPattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let anywhere = if text.trim().trim_end_matches('/').contains('/') { "" } else { "**/" };
        let build = || GlobBuilder::new(&format!("{anywhere}{}", tidy(text))).literal_separator(true).build();
        let glob = text.contains(['*', '?', '[', '{']).then(build).transpose();
        let glob = glob.map_err(|error| Error::refused(format!("\"{text}\" is not a glob: {}", error.kind())))?;
        Ok(Self { text: text.into(), glob: glob.map(|glob| (glob, OnceLock::new())) })
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

serde_as_text!(PathPattern);
schema_as_text!(PathPattern);
