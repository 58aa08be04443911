//! How a connection is protected. Each parameter means what it means to libpq. What the driver cannot do is made up
//! for with more verification, or refused.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fairway_model::{Error, Result};
use sqlx::postgres::PgSslMode::{Allow, Disable, Prefer, Require, VerifyCa, VerifyFull};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::parameters::Parameters;

const _: () = assert!(webpki_roots::TLS_SERVER_ROOTS.is_empty(), "build with the workspace's patch: see no-roots/");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Socket,
    Loopback,
    Network,
}

#[derive(Clone)]
pub(super) struct Tls {
    mode: PgSslMode,
    /// The only authorities to trust. With none, `verify-full` trusts the system's.
    authorities: Option<PathBuf>,
    /// The client's certificate and its key.
    identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    pub fn of(parameters: &Parameters, route: Route, cwd: &Path) -> Result<Self> {
        let mode = mode_of(parameters, route)?;
        if matches!(mode, Disable) {
            return Ok(Self { mode, authorities: None, identity: None });
        }
        let file = |name: &str, usual: &str| match parameters.get(name) {
            Some(named) => Some(cwd.join(named)),
            None => std::env::home_dir().map(|home| home.join(".postgresql").join(usual)),
        };
        let wanted = file("sslrootcert", "root.crt").filter(|_| !parameters.is("sslrootcert", "system"));
        let is_named = wanted.is_some() && parameters.get("sslrootcert").is_some();
        let authorities = wanted.clone().filter(|file| file.exists());
        // Without the host's name, a public authority proves nothing: it signs for anyone.
        if authorities.is_none() && (matches!(mode, VerifyCa) || matches!(mode, VerifyFull) && is_named) {
            let wanted = wanted.unwrap_or_else(|| "~/.postgresql/root.crt".into());
            return Err(Error::refused(format!("the root certificate {} does not exist", wanted.display())).hint(
                "name the server's authority with sslrootcert=FILE, or for a public one, use sslmode=verify-full&sslrootcert=system",
            ));
        }
        let revokes = parameters.get("sslcrldir").is_some() || file("sslcrl", "root.crl").is_some_and(|it| it.exists());
        if revokes && authorities.is_some() {
            return Err(Error::refused("Fairway cannot check a list of revoked certificates")
                .hint("to connect without that check, leave out sslcrl and sslcrldir, and ~/.postgresql/root.crl"));
        }
        let certificate =
            file("sslcert", "postgresql.crt").filter(|file| file.exists() && !parameters.is("sslcertmode", "disable"));
        let key = file("sslkey", "postgresql.key").unwrap_or_default();
        let identity = certificate.map(|certificate| check_key(&key).map(|()| (certificate, key))).transpose()?;
        Ok(Self { mode, authorities, identity })
    }

    /// The driver's mode for the first attempt, and for a second if the server turns that down.
    pub fn attempts(&self) -> (PgSslMode, Option<PgSslMode>) {
        let encrypted = if self.authorities.is_some() { VerifyCa } else { Require };
        match self.mode {
            Allow => (Disable, Some(encrypted)),
            // The driver's own `prefer` needs no second connection to a server that has no TLS.
            Prefer => (if self.authorities.is_some() { VerifyCa } else { Prefer }, Some(Disable)),
            Require => (encrypted, None),
            Disable | VerifyCa | VerifyFull => (self.mode, None),
        }
    }

    pub fn applied(&self, mut options: PgConnectOptions, mode: PgSslMode) -> PgConnectOptions {
        if let Some((certificate, key)) = &self.identity {
            options = options.ssl_client_cert(certificate).ssl_client_key(key);
        }
        match (&self.authorities, mode) {
            (Some(file), _) => options.ssl_root_cert(file),
            (None, VerifyFull) => options.ssl_root_cert_from_pem(system_authorities().into()),
            (None, _) => options,
        }
        .ssl_mode(mode)
    }
}

fn mode_of(parameters: &Parameters, route: Route) -> Result<PgSslMode> {
    let asked = match parameters.get("sslmode") {
        Some("no-verify") => Some(Require),
        Some(mode) => mode.parse().ok(),
        None => parameters.is("requiressl", "1").then_some(Require),
    };
    if parameters.is("sslrootcert", "system") && !matches!(asked, None | Some(VerifyFull)) {
        return Err(Error::usage("sslrootcert=system proves nothing under a weaker sslmode than verify-full")
            .hint("use sslmode=verify-full"));
    }
    if parameters.is("sslnegotiation", "direct") && matches!(asked, Some(Disable | Allow | Prefer)) {
        return Err(Error::usage("sslnegotiation=direct needs TLS").hint("use sslmode=require, or a stronger mode"));
    }
    // The driver cannot bind a channel. That would stop a go-between, and so does verifying the server in full.
    let binds = parameters.is("channel_binding", "require");
    if binds && (matches!(asked, Some(Disable)) || route == Route::Socket) {
        return Err(Error::usage("channel_binding=require needs TLS")
            .hint("connect over TCP without sslmode=disable, or leave channel_binding out"));
    }
    let verifies = binds || parameters.is("sslrootcert", "system") || parameters.is("sslaccept", "strict");
    Ok(match (route, asked) {
        (Route::Socket, _) | (_, Some(Disable)) => Disable,
        _ if verifies => VerifyFull,
        (_, Some(asked)) => asked,
        (Route::Loopback, None) if parameters.is("sslnegotiation", "direct") => Require,
        (Route::Loopback, None) => Prefer,
        // Postgres's own default would hand the password and the log to whoever answers, encrypted or not.
        (Route::Network, None) => VerifyFull,
    })
}

fn check_key(key: &Path) -> Result<()> {
    let unreadable = |error: std::io::Error| {
        Error::file("read the client certificate's key", key, &error)
            .hint("name the key with sslkey; the server's authority goes in sslrootcert, and not in sslcert")
    };
    let (file, shown) = (key.metadata().map_err(unreadable)?, key.display());
    // A key that root owns may be shared with a group.
    if file.mode() & if file.uid() == 0 { 0o037 } else { 0o077 } != 0 {
        return Err(
            Error::refused(format!("other users can read the key {shown}")).hint("give it mode 600 with `chmod`")
        );
    }
    if String::from_utf8_lossy(&std::fs::read(key).map_err(unreadable)?).contains("ENCRYPTED") {
        return Err(Error::refused(format!("Fairway cannot use the key {shown}, which has a passphrase"))
            .hint("save a copy that has none with `openssl pkey`, and name that with sslkey"));
    }
    Ok(())
}

/// As PEM, less those that the driver cannot parse: it would refuse them all for one.
fn system_authorities() -> &'static str {
    static PEM: OnceLock<String> = OnceLock::new();
    PEM.get_or_init(|| {
        let (mut store, found) = (rustls::RootCertStore::empty(), rustls_native_certs::load_native_certs().certs);
        let usable = found.into_iter().filter(|certificate| store.add(certificate.clone()).is_ok());
        let encoded = usable.map(|certificate| BASE64_STANDARD.encode(certificate));
        encoded.map(|body| format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n")).collect()
    })
}
