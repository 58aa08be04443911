//! What may follow the `?` of a Postgres URL. The driver passes over a parameter that it does not know, so a mistyped
//! `sslmode` would quietly turn verification off. Here each is honoured, known to change nothing, or refused.

use std::collections::HashMap;

use fairway_model::{Error, Result, text};
use url::Url;

/// The driver reads these as libpq does.
const FOR_THE_DRIVER: &str =
    "host hostaddr port dbname user password options application_name statement-cache-capacity";

/// Patience, pooling and tuning, which Fairway sets for itself: libpq's, Prisma's, and the tags that services add.
const PASSED_OVER: &str = "connect_timeout keepalives keepalives_idle keepalives_interval keepalives_count \
    tcp_user_timeout fallback_application_name client_encoding load_balance_hosts sslcompression sslpassword \
    pgbouncer connection_limit pool_timeout socket_timeout statement_cache_size max_connection_lifetime \
    max_idle_connection_lifetime pool_mode supa workaround uselibpqcompat";

const ANY: Option<&str> = None;
const NONE: Option<&str> = Some("");

/// A parameter, the variable that stands in for it, and the values that Fairway can honour.
const READ_HERE: &[(&str, Option<&str>, Option<&str>)] = &[
    ("sslmode", Some("PGSSLMODE"), Some("disable allow prefer require verify-ca verify-full no-verify")),
    ("sslrootcert", Some("PGSSLROOTCERT"), ANY),
    ("sslcert", Some("PGSSLCERT"), ANY),
    ("sslkey", Some("PGSSLKEY"), ANY),
    ("sslcertmode", Some("PGSSLCERTMODE"), Some("allow disable")),
    ("sslcrl", Some("PGSSLCRL"), ANY),
    ("sslcrldir", Some("PGSSLCRLDIR"), ANY),
    ("sslsni", Some("PGSSLSNI"), Some("1")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION"), Some("postgres direct")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION"), Some("TLSv1 TLSv1.1 TLSv1.2")),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION"), Some("TLSv1.3")),
    ("channel_binding", Some("PGCHANNELBINDING"), Some("disable prefer require")),
    ("gssencmode", Some("PGGSSENCMODE"), Some("disable prefer")),
    ("require_auth", Some("PGREQUIREAUTH"), NONE),
    ("requirepeer", Some("PGREQUIREPEER"), NONE),
    ("requiressl", Some("PGREQUIRESSL"), Some("0 1")),
    ("target_session_attrs", None, Some("any read-write primary")),
    ("ssl", None, Some("true")),
    ("sslaccept", None, Some("strict accept_invalid_certs")),
    ("schema", None, ANY),
];

/// Those that the driver is not given, from the URL or else from the environment.
pub(super) struct Parameters(HashMap<&'static str, String>);

impl Parameters {
    /// Leaves in `url` only what the driver reads.
    pub fn take_from(url: &mut Url) -> Result<Self> {
        // To libpq a `+` is no space, and a root certificate that is looked for under another name goes unchecked.
        let literal = |pair: &str| if pair.starts_with("options=") { pair.into() } else { pair.replace('+', "%2B") };
        let query = text::joined(url.query().unwrap_or_default().split('&').map(literal), "&");
        let pairs: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let names = READ_HERE.iter().map(|(name, ..)| *name);
        let honoured = || FOR_THE_DRIVER.split_whitespace().chain(names.clone());
        let known = || honoured().chain(PASSED_OVER.split_whitespace());
        if let Some((key, _)) = pairs.iter().find(|(key, _)| !known().any(|known| known == key)) {
            let hint = text::suggestion(key, known(), &format!("these work: {}", text::listed(honoured())));
            return Err(Error::usage("the Postgres URL has a parameter that Fairway cannot honour").hint(hint));
        }
        // Its file could name a port or an sslmode that the URL leaves out.
        if std::env::var_os("PGSERVICE").is_some_and(|service| !service.is_empty()) {
            return Err(Error::usage("Fairway cannot honour PGSERVICE")
                .hint("unset it for Fairway, and put that service's settings in the URL"));
        }
        let is_drivers = |key: &str| FOR_THE_DRIVER.split_whitespace().any(|name| name == key);
        url.query_pairs_mut().clear().extend_pairs(pairs.iter().filter(|(key, _)| is_drivers(key)));

        let mut given = HashMap::new();
        for &(name, variable, values) in READ_HERE {
            let in_url = pairs.iter().rfind(|(key, _)| key == name).map(|(_, value)| (name, value.clone()));
            let found = in_url.or_else(|| Some((variable?, std::env::var(variable?).ok()?)));
            let Some((source, value)) = found.filter(|(_, value)| !value.is_empty()) else { continue };
            if let Some(values) = values.filter(|all| !all.split(' ').any(|it| it.eq_ignore_ascii_case(&value))) {
                let hint = match values {
                    "" => "leave it out, and have sslmode=verify-full prove who the server is".into(),
                    _ => format!("these values work: {}", text::listed(values.split(' '))),
                };
                return Err(Error::usage(format!("Fairway cannot honour that value of {source}")).hint(hint));
            }
            given.insert(name, if values.is_some() { value.to_ascii_lowercase() } else { value });
        }
        // As for libpq, this is the URL's own `sslmode`, and so comes before the environment's.
        if given.contains_key("ssl") && !pairs.iter().any(|(key, _)| key == "sslmode") {
            given.insert("sslmode", "require".into());
        }
        Ok(Self(given))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.get(name) == Some(value)
    }
}
