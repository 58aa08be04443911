//! Where a database is. Nothing here, not even an error, ever shows a password.

use std::fmt;
use std::net::IpAddr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use fairway_model::config::is_server_address;
use fairway_model::{Error, Result, text};
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

/// The driver passes over any other, so a mistyped `sslmode` would quietly turn verification off.
const PARAMETERS: &str = "sslmode sslrootcert sslcert sslkey host hostaddr port dbname user password options \
                          application_name statement-cache-capacity";

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

impl Location {
    pub fn parse(typed: &str, cwd: &Path) -> Result<Self> {
        let malformed = || {
            Error::usage("the database must be a file's path or a valid Postgres URL").hint(
                "write it like postgres://user:password@host:5432/database, with any / ? # in the password percent-encoded",
            )
        };
        if !is_server_address(typed) {
            return Ok(Self::File(cwd.join(typed)));
        }
        let url = url::Url::parse(typed).map_err(|_| malformed())?;
        // An @ further on means that a password ran over into the parts that are shown.
        let ran_over =
            url.path().contains('@') || url.fragment().is_some() || url.query_pairs().any(|(key, _)| key.contains('@'));
        if !matches!(url.scheme(), "postgres" | "postgresql") || !url.has_authority() || ran_over {
            return Err(malformed());
        }
        let known = || PARAMETERS.split_whitespace();
        if let Some((key, _)) = url.query_pairs().find(|(key, _)| !known().any(|known| known == key)) {
            let hint = text::suggestion(&key, known(), &format!("these work: {}", text::listed(known())));
            return Err(Error::usage("the Postgres URL has a parameter that Fairway cannot honour").hint(hint));
        }
        let options = PgConnectOptions::from_url(&url).map_err(|_| malformed())?;
        // Postgres's own default would hand the password and the log to whoever answers, encrypted or not.
        let chosen = url.query_pairs().any(|(key, _)| key == "sslmode")
            || std::env::var("PGSSLMODE").is_ok_and(|mode| mode.parse::<PgSslMode>().is_ok());
        let options = if chosen || is_local(&options) { options } else { options.ssl_mode(PgSslMode::VerifyFull) };
        Ok(Self::Postgres(options.into()))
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

fn is_local(options: &PgConnectOptions) -> bool {
    let host = options.get_host();
    let is_loopback = host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback());
    is_loopback || host == "localhost" || host.starts_with('/') || options.get_socket().is_some()
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Postgres(options) => {
                let (user, database) = (options.get_username(), options.get_database().unwrap_or_default());
                write!(f, "postgres://{user}@{}:{}/{database}", options.get_host(), options.get_port())
            }
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
