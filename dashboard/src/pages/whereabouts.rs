//! What makes a command act on one project of the list, in whichever shell it is pasted.

use fairway_model::config::is_server_address;
use fairway_model::text;
use fairway_store::Entry;

/// Both variables are always set, since the shell may have another project's. An empty one counts as unset.
pub fn aimed_at(entry: &Entry, line: &str) -> String {
    let folder = quoted(&entry.path.to_string_lossy());
    let config = entry.config.as_ref().map(|config| quoted(&config.to_string_lossy())).unwrap_or_default();
    let database = entry.database.as_deref().map(|typed| quoted(&without_password(typed))).unwrap_or_default();
    // The variables would reach only the first of several commands.
    let line = if line.contains([';', '&', '|', '\n']) { format!("sh -c {}", quoted(line)) } else { line.into() };
    format!("cd {folder} && FAIRWAY_CONFIG={config} FAIRWAY_DB={database} {line}")
}

fn quoted(word: &str) -> String {
    text::printable(&shlex::try_quote(word).unwrap_or_default())
}

/// The other parameters stay, since they can choose the server, the schema and TLS. `Url` refuses an address with no host.
fn without_password(database: &str) -> String {
    let Some((scheme, rest)) = database.split_once("://").filter(|_| is_server_address(database)) else {
        return database.into();
    };
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let place = match place.rsplit_once('@') {
        Some((account, server)) => format!("{}@{server}", account.split(':').next().unwrap_or_default()),
        None => place.into(),
    };
    let is_shown = |pair: &&str| url::form_urlencoded::parse(pair.as_bytes()).any(|(key, _)| !key.contains("password"));
    let query = text::joined(query.split('&').filter(is_shown), "&");
    format!("{scheme}://{place}{}{query}", if query.is_empty() { "" } else { "?" })
}

#[cfg(test)]
mod tests {
    use super::without_password;

    #[test]
    fn an_address_loses_its_passwords_and_nothing_else() {
        for (typed, shown) in [
            ("postgres://me:a:b@c@db:6543/shop", "postgres://me@db:6543/shop"),
            ("postgresql://me:secret@/shop?host=/run/sql", "postgresql://me@/shop?host=/run/sql"),
            ("postgres://db/shop?pass%77ord=a@b&schema=s&sslpassword=c", "postgres://db/shop?schema=s"),
            ("/data/a:b@c?.db", "/data/a:b@c?.db"),
        ] {
            assert_eq!(without_password(typed), shown);
        }
    }
}
