//! Plain-text email over SMTP.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use fairway_model::text;
use futures_util::future::join_all;
use lettre::address::Envelope;
use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{Address, AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use url::Url;

use super::http::is_local;
use super::{Message, Outcome, Step};

/// Who already has each message that must be tried again for someone else. Forgetting costs them one duplicate.
static PARTLY_SENT: Mutex<BTreeMap<String, Vec<(Address, Outcome)>>> = Mutex::new(BTreeMap::new());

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
        let email = (self.to.iter().cloned())
            .fold(lettre::Message::builder(), |email, to| email.to(to))
            .from(self.from.clone())
            .message_id(Some(format!("<{}@{}>", message.id, self.from.email.domain())))
            .subject(&message.subject)
            .header(ContentType::TEXT_PLAIN)
            .body(message.text_with_link() + "\n")
            .map_err(|error| Outcome::Refused(format!("cannot compose the email: {error}")))?;
        let partly_sent = || PARTLY_SENT.lock().expect("nothing panics while it is held");
        let (bytes, mut outcomes) = (email.formatted(), partly_sent().remove(&message.id).unwrap_or_default());
        // An envelope each, because a client gives up on everyone when the server refuses one recipient.
        let rest = self.to.iter().map(|to| &to.email).filter(|to| outcomes.iter().all(|(done, _)| done != *to));
        let sent = join_all(rest.map(async |to| (to.clone(), self.send_to(to, &bytes, timeout).await))).await;
        outcomes.extend(sent);
        if let Some((_, failure)) = outcomes.iter().find(|(_, outcome)| matches!(outcome, Outcome::Failed { .. })) {
            let have_it: Vec<_> = outcomes.iter().filter(|(_, outcome)| outcome.went_out()).cloned().collect();
            partly_sent().extend((!have_it.is_empty()).then(|| (message.id.clone(), have_it)));
            return Err(failure.clone());
        }
        let (accepted, refused): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(|(_, outcome)| outcome.went_out());
        Ok(match (accepted.first(), refused.first()) {
            (Some((_, accepted)), Some((_, refusal))) => {
                let who = text::listed(refused.iter().map(|(to, _)| to));
                Outcome::Accepted(format!("{}, but not for {who}: {}", accepted.detail(), refusal.detail()))
            }
            (Some((_, only)), None) | (None, Some((_, only))) => only.clone(),
            (None, None) => unreachable!("an email with no recipient cannot be composed"),
        })
    }

    async fn send_to(&self, to: &Address, email: &[u8], timeout: Duration) -> Outcome {
        let envelope = Envelope::new(Some(self.from.email.clone()), vec![to.clone()]).expect("it has a recipient");
        let Ok(reply) = tokio::time::timeout(timeout, self.server.send_raw(&envelope, email)).await else {
            return Outcome::failed(format!("timed out: no reply within {timeout:?}"));
        };
        // A server's own words may quote the account, so only its code is kept.
        match reply.as_ref().map_err(|error| (error, error.status())) {
            Ok(reply) => Outcome::Accepted(format!("SMTP {}", reply.code())),
            Err((error, Some(code))) if error.is_permanent() => {
                Outcome::Refused(format!("SMTP {code}; check the account and the addresses"))
            }
            Err((_, Some(code))) => Outcome::failed(format!("SMTP {code}")),
            Err((error, None)) => Outcome::failed(format!("cannot reach the mail server: {error}")),
        }
    }
}
