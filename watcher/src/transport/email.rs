//! Plain-text email over SMTP.

use std::time::Duration;

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use url::Url;

use super::http::is_local;
use super::{Message, Outcome, Step};

pub struct Email {
    server: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    to: Vec<Mailbox>,
}

pub fn parse_server(text: &str) -> Result<AsyncSmtpTransport<Tokio1Executor>, &'static str> {
    const FORM: &str = "a URL such as smtps://user:password@host, or smtp://host:587 for STARTTLS";
    let mut url = Url::parse(text).or(Err(FORM))?;
    // Left alone, smtp:// would send the password in the clear.
    let asked = url.query_pairs().find(|(key, _)| key == "tls").map(|(_, value)| value.into_owned());
    let tls = asked.unwrap_or(if is_local(&url) { "none" } else { "required" }.to_owned());
    url.set_query((url.scheme() == "smtp" && tls != "none").then(|| format!("tls={tls}")).as_deref());
    crate::install_tls();
    Ok(AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).or(Err(FORM))?.build())
}

impl Email {
    /// With no `from`, mail comes from its first recipient.
    pub fn new(server: AsyncSmtpTransport<Tokio1Executor>, from: Option<&str>, to: &[String]) -> Result<Self, String> {
        let parse = |address: &str| address.parse().map_err(|_| format!("{address:?} is not an email address"));
        let from = parse(from.or(to.first().map(String::as_str)).ok_or("it has no `to`; name a recipient")?)?;
        Ok(Self { server, from, to: to.iter().map(|address| parse(address)).collect::<Result<_, _>>()? })
    }

    pub async fn send(&self, message: &Message, timeout: Duration) -> Step<Outcome> {
        let link = message.link.as_ref().map(|link| format!("\n\n{link}")).unwrap_or_default();
        let email = (self.to.iter().cloned())
            .fold(lettre::Message::builder(), |email, to| email.to(to))
            .from(self.from.clone())
            .message_id(Some(format!("<{}@{}>", message.id, self.from.email.domain())))
            .subject(&message.subject)
            .header(ContentType::TEXT_PLAIN)
            .body(format!("{}{link}\n", message.text))
            .map_err(|error| Outcome::Refused(format!("cannot compose the email: {error}")))?;
        let reply = tokio::time::timeout(timeout, self.server.send(email)).await;
        let reply = reply.map_err(|_| Outcome::failed(format!("timed out: no reply within {timeout:?}")))?;
        // A server's own words may quote the account or the addresses, so only its code is kept.
        Ok(match reply.as_ref().map_err(|error| (error, error.status())) {
            Ok(reply) => Outcome::Accepted(format!("SMTP {}", reply.code())),
            Err((error, Some(code))) if error.is_permanent() => {
                Outcome::Refused(format!("SMTP {code}; check the account and the addresses"))
            }
            Err((_, Some(code))) => Outcome::failed(format!("SMTP {code}")),
            Err((error, None)) => Outcome::failed(format!("cannot reach the mail server: {error}")),
        })
    }
}
