//! Where a database is. Nothing here, not even an error, ever shows a password.

mod certificates;
mod parameters;
mod server;
mod tls;

use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use fairway_model::Result;
use fairway_model::config::is_server_address;

pub(crate) use certificates::certificate_remedy;
pub(crate) use server::APPLICATION;
pub use server::Server;

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    Postgres(Box<Server>),
}

impl Location {
    pub fn parse(typed: &str, cwd: &Path) -> Result<Self> {
        match is_server_address(typed) {
            true => Server::parse(typed, cwd).map(|server| Self::Postgres(server.into())),
            false => Ok(Self::File(cwd.join(typed))),
        }
    }

    pub fn server(&self) -> Option<&Server> {
        match self {
            Self::File(_) => None,
            Self::Postgres(server) => Some(server),
        }
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Postgres(_) => None,
        }
    }

    /// Which file the path leads to now, to notice one that was swapped under an open connection.
    pub(crate) fn identity(&self) -> Option<(u64, u64)> {
        self.file()?.metadata().ok().map(|file| (file.dev(), file.ino()))
    }

    /// Whether this is the file at `path`, by whatever name.
    pub fn is_file(&self, path: &Path) -> bool {
        self.identity().is_some_and(|identity| Self::File(path.into()).identity() == Some(identity))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Postgres(server) => {
                let (user, database) = (server.get_username(), server.get_database().unwrap_or_default());
                write!(f, "postgres://{user}@{}/{database}", server.address())
            }
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
