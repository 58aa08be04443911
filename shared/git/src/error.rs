//! Why git could not tell.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    NotInstalled,
    /// With the name that was asked for, if one was.
    NoTrunk(Option<String>),
    /// The history that would show it was never fetched.
    Shallow,
    /// The work and the trunk have no commit in common.
    Unrelated,
    /// A commit that was made in another clone, or has been pruned.
    Absent(String),
    Failed(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotInstalled => out.write_str("git is not installed"),
            Self::NoTrunk(Some(name)) => write!(out, "this clone has no branch {name}, which is the trunk"),
            Self::NoTrunk(None) => out.write_str("nothing says which branch is the trunk"),
            Self::Shallow => out.write_str("this clone is too shallow to compare the work with the trunk"),
            Self::Unrelated => out.write_str("the work shares no history with the trunk"),
            Self::Absent(commit) => write!(out, "this clone lacks commit {commit}"),
            Self::Failed(said) => write!(out, "git failed: {said}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}
