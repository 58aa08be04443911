//! One bounded POST, for webhooks, Slack, Teams, ntfy and models.
//!
//! The URL is a secret, and a receiver may echo it or a token, so no cause quotes the URL or the reply.

use std::error::Error;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use fairway_model::limits::REPLY_BYTES;
use fairway_model::text;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use url::Host;

use super::{Outcome, Step};

const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 3600);
/// For a receiver that asks us to slow down, and does not say for how long.
const UNNAMED_PAUSE: Duration = Duration::from_secs(5);

// Loading the system's certificates costs time and memory that plain HTTP, and a watcher at rest, need not pay.
static SECURE: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().build());
static PLAIN: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().tls_certs_only([]).build());
// A proxy from the environment would carry off this machine what was meant to stay on it.
static LOCAL: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().tls_certs_only([]).no_proxy().build());
static LOCAL_SECURE: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().no_proxy().build());

fn builder() -> reqwest::ClientBuilder {
    crate::install_tls();
    Client::builder()
        // It would copy every request, for a retry that only HTTP/2 makes.
        .retry(reqwest::retry::never())
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("fairway-watcher/", env!("CARGO_PKG_VERSION")))
}

pub fn parse_url(text: &str) -> Result<Url, &'static str> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or("an http:// or https:// URL")
}

pub fn parse_token(token: &str) -> Result<HeaderValue, &'static str> {
    let mut value = HeaderValue::try_from(format!("Bearer {token}")).or(Err("a token on one line"))?;
    value.set_sensitive(true);
    Ok(value)
}

/// What an HTTP 410 comes to.
pub fn gone() -> Outcome {
    Outcome::Refused("HTTP 410 Gone; the receiver wants no more, so give the notifier another URL".into())
}

/// Whether the receiver's answer to one message holds for those that would follow it.
pub fn stops_the_rest(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Failed { after: Some(_), .. })
        || matches!(outcome, Outcome::Refused(_)) && *outcome == gone()
}

/// Whether it is on this machine.
pub fn is_local(url: &Url) -> bool {
    // The URL parser leaves the host of an smtp URL as text. Servers are often told 0.0.0.0, and their clients with them.
    match url.host().map(|host| if let Host::Domain(name) = host { Host::parse(name) } else { Ok(host.to_owned()) }) {
        Some(Ok(Host::Domain(name))) => name == "localhost",
        Some(Ok(Host::Ipv4(address))) => address.is_loopback() || address.is_unspecified(),
        Some(Ok(Host::Ipv6(address))) => address.is_loopback() || address.is_unspecified(),
        Some(Err(_)) | None => false,
    }
}

pub fn post_json(url: &Url, body: Vec<u8>) -> Step<RequestBuilder> {
    post(url, "application/json", body)
}

pub fn client_for(url: &Url) -> Step<&'static Client> {
    let client = match (url.scheme() == "https", is_local(url)) {
        (true, true) => &LOCAL_SECURE,
        (true, false) => &SECURE,
        (false, true) => &LOCAL,
        (false, false) => &PLAIN,
    };
    client.as_ref().map_err(|error| Outcome::Refused(format!("no HTTP client: {}", root_cause(error))))
}

pub fn post(url: &Url, content_type: &'static str, body: Vec<u8>) -> Step<RequestBuilder> {
    Ok(client_for(url)?.post(url.clone()).header(CONTENT_TYPE, content_type).body(body))
}

/// A reply of any status.
pub struct Reply {
    pub status: StatusCode,
    after: Option<Duration>,
    body: Step<Vec<u8>>,
}

/// Sends the request, and reads its reply up to the limit.
pub async fn fetch(request: RequestBuilder, timeout: Duration) -> Step<Reply> {
    let failed = |error: reqwest::Error| {
        Outcome::failed(if error.is_timeout() {
            format!("timed out: no reply within {timeout:?}")
        } else {
            format!("cannot reach the receiver: {}", root_cause(&error.without_url()))
        })
    };
    let mut reply = request.timeout(timeout).send().await.map_err(failed)?;
    let (status, after) = (reply.status(), retry_after(reply.headers(), SystemTime::now()));
    let read = async {
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk().await.map_err(failed)? {
            body.extend_from_slice(&chunk);
            if body.len() > REPLY_BYTES {
                return Err(Outcome::Refused(text::too_large("the reply", REPLY_BYTES).message));
            }
        }
        Ok(body)
    };
    Ok(Reply { status, after, body: read.await })
}

/// Sends the request, and describes the reply if it was a success. Its body does not matter.
pub async fn send(request: RequestBuilder, timeout: Duration) -> Step<String> {
    let reply = fetch(request, timeout).await?;
    match reply.status {
        StatusCode::GONE => Err(gone()),
        StatusCode::TOO_MANY_REQUESTS => Reply { after: reply.after.or(Some(UNNAMED_PAUSE)), ..reply }.success(),
        _ => reply.success(),
    }
}

impl Reply {
    fn success(&self) -> Step<String> {
        let (status, answer) = (self.status, format!("HTTP {}", self.status));
        if status.is_success() {
            Ok(answer)
        } else if status.is_server_error()
            || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT)
        {
            Err(Outcome::Failed { cause: answer, after: self.after })
        } else if status.is_redirection() {
            Err(Outcome::Refused(format!("{answer}; redirects are not followed, so set the final URL")))
        } else {
            Err(Outcome::Refused(format!("{answer}; check the URL and its credentials")))
        }
    }

    /// The body of a success.
    pub fn whole_body(self) -> Step<Vec<u8>> {
        self.success().and(self.body)
    }
}

pub fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let seconds = value.parse().ok().map(Duration::from_secs);
    let pause = seconds.or_else(|| httpdate::parse_http_date(value).ok()?.duration_since(now).ok())?;
    Some(pause.min(LONGEST_RETRY_AFTER))
}

pub fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_is_capped() {
        let now = httpdate::parse_http_date("Fri, 01 Jan 2027 09:00:00 GMT").unwrap();
        let read = |value: &str| retry_after(&HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]), now);
        assert_eq!(read("7"), Some(Duration::from_secs(7)));
        assert_eq!(read("Fri, 01 Jan 2027 09:02:00 GMT"), Some(Duration::from_secs(120)));
        assert_eq!(read("18446744073709551615"), Some(LONGEST_RETRY_AFTER));
        assert_eq!(read("Fri, 01 Jan 2027 08:00:00 GMT"), None);
        assert_eq!(read("soon"), None);
    }
}
