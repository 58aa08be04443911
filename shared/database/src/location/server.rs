//! A Postgres server as its URL names it, and the attempts by which it is reached.

use std::io::ErrorKind;
use std::net::IpAddr;
use std::ops::Deref;
use std::path::Path;

use fairway_model::{Error, Result};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, PgConnection};
use url::{ParseError, Url};

use super::certificate_remedy;
use super::parameters::Parameters;
use super::tls::{Route, Tls};

/// What the server calls our connections.
pub(crate) const APPLICATION: &str = "fairway";

#[derive(Clone)]
pub struct Server {
    options: PgConnectOptions,
    tls: Tls,
    pub url_has_password: bool,
}

impl Server {
    pub(super) fn parse(typed: &str, cwd: &Path) -> Result<Self> {
        let malformed = || {
            Error::usage("the database must be a file's path or a valid Postgres URL").hint(
                "write it like postgres://user:password@host:5432/database, with any / ? # in the password percent-encoded",
            )
        };
        let mut url = match Url::parse(typed) {
            // Cloud SQL prints a user and no host, and names its socket in a parameter.
            Err(ParseError::EmptyHost) if typed.contains("host=") => {
                Url::parse(&typed.replacen("@/", "@localhost/", 1))
            }
            parsed => parsed,
        }
        .map_err(|_| malformed())?;
        // An @ further on means that a password ran over into the parts that are shown.
        let ran_over =
            url.path().contains('@') || url.fragment().is_some() || url.query_pairs().any(|(key, _)| key.contains('@'));
        if !matches!(url.scheme(), "postgres" | "postgresql") || !url.has_authority() || ran_over {
            return Err(malformed());
        }
        let parameters = Parameters::take_from(&mut url)?;
        let mut options = PgConnectOptions::from_url(&url).map_err(|_| malformed())?;
        if let Some(schema) = parameters.get("schema").filter(|schema| *schema != "public") {
            options = options.options([("search_path", format!("\"{}\"", schema.replace('"', "\"\"")))]);
        }
        let address = url.query_pairs().find(|(key, _)| key == "hostaddr").map(|(_, address)| address.into_owned());
        let address = address.or_else(|| std::env::var("PGHOSTADDR").ok().filter(|address| !address.is_empty()));
        let tls = Tls::of(&parameters, route_to(&options, address.as_deref()), cwd)?;
        // A stock PgBouncer refuses a client that sets the digits.
        let options = options.extra_float_digits(None).application_name(APPLICATION).disable_statement_logging();
        let url_has_password = url.password().is_some() || url.query_pairs().any(|(key, _)| key == "password");
        Ok(Self { options, tls, url_has_password })
    }

    /// The host, or the socket's folder, and the port.
    pub fn address(&self) -> String {
        let socket = self.get_socket().map(|folder| folder.to_string_lossy());
        format!("{}:{}", socket.unwrap_or(self.get_host().into()), self.get_port())
    }

    pub(crate) fn is_on_a_socket(&self) -> bool {
        route_to(self, None) == Route::Socket
    }

    pub(crate) async fn connect(&self) -> sqlx::Result<PgConnection> {
        self.reach(|options| async move { options.connect().await }).await
    }

    /// Calls `connect`, and where `sslmode` has a second choice and the first was turned down, calls it again.
    pub(crate) async fn reach<T, F: Future<Output = sqlx::Result<T>>>(
        &self,
        connect: impl Fn(PgConnectOptions) -> F,
    ) -> sqlx::Result<T> {
        let (first, second) = self.tls.attempts();
        let refusal = match connect(self.tls.applied(self.options.clone(), first)).await {
            Err(error) if allows_second_choice(&error) => error,
            outcome => return outcome,
        };
        let Some(second) = second else { return Err(refusal) };
        let outcome = connect(self.tls.applied(self.options.clone(), second)).await;
        outcome.map_err(|error| if allows_second_choice(&error) { refusal } else { error })
    }
}

impl Deref for Server {
    type Target = PgConnectOptions;

    fn deref(&self) -> &PgConnectOptions {
        &self.options
    }
}

/// With `hostaddr`, the host is only a name to verify.
fn route_to(options: &PgConnectOptions, hostaddr: Option<&str>) -> Route {
    if options.get_socket().is_some() || options.get_host().starts_with('/') {
        return Route::Socket;
    }
    let host = hostaddr.unwrap_or(options.get_host());
    let is_loopback = host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback());
    if is_loopback || host == "localhost" { Route::Loopback } else { Route::Network }
}

fn allows_second_choice(error: &sqlx::Error) -> bool {
    match error {
        // `psql` would have encrypted.
        _ if certificate_remedy(error).is_some() => false,
        sqlx::Error::Tls(_) => true,
        // How a certificate that does not verify arrives.
        sqlx::Error::Io(cause) => cause.kind() == ErrorKind::InvalidData,
        // No line of pg_hba.conf lets such a connection in.
        sqlx::Error::Database(cause) => cause.code().is_some_and(|code| code == "28000"),
        _ => false,
    }
}
