//! An `[[external_notifiers]]` entry, joined with the variables that it names. Their values go no further than here.

use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use fairway_model::config::{Notifier, NotifierType};
use reqwest::Url;

use super::desktop::Desktop;
use super::email::{self, Email};
use super::ntfy::{self, Phone, Topic};
use super::program::Launcher;
use super::webhook::{self, Webhook};
use super::{Console, Message, Outcome, Step, Variables, chat, http, log};

/// A notifier as of one claim. The messages of that claim share its channel.
pub struct ClaimedNotifier {
    entry: Notifier,
    channel: OnceLock<Result<Channel, String>>,
}

impl ClaimedNotifier {
    pub fn new(entry: &Notifier) -> Self {
        Self { entry: entry.clone(), channel: OnceLock::new() }
    }

    pub fn channel(&self, launcher: &Launcher) -> Result<&Channel, String> {
        self.channel.get_or_init(|| Channel::open(&self.entry, launcher)).as_ref().map_err(Clone::clone)
    }
}

impl Deref for ClaimedNotifier {
    type Target = Notifier;

    fn deref(&self) -> &Notifier {
        &self.entry
    }
}

/// The channel holds secrets.
impl fmt::Debug for ClaimedNotifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entry.fmt(f)
    }
}

pub struct Channel(Kind);

enum Kind {
    Console,
    File(PathBuf),
    Webhook(Webhook),
    Slack(Url),
    Teams(Url),
    Email(Box<Email>),
    Desktop(Desktop),
    Ntfy(Topic),
}

impl Channel {
    /// The error says what to fix, and quotes no value.
    pub fn open(notifier: &Notifier, launcher: &Launcher) -> Result<Self, String> {
        let Notifier { name, target_env, token_env, secret_env, .. } = notifier;
        let variables = &launcher.variables;
        let url = || required(variables, target_env, http::parse_url);
        let kind = || {
            Ok(match notifier.kind {
                NotifierType::Noop => return Err("its type is noop; give it one that delivers".to_owned()),
                NotifierType::Log => {
                    read(variables, target_env, |path| Ok(launcher.root.join(path)))?.map_or(Kind::Console, Kind::File)
                }
                NotifierType::Webhook => Kind::Webhook(Webhook {
                    url: url()?,
                    bearer: read(variables, token_env, http::parse_token)?,
                    keys: read(variables, secret_env, webhook::parse_secrets)?.unwrap_or_default(),
                }),
                NotifierType::Slack => Kind::Slack(url()?),
                NotifierType::Teams => Kind::Teams(url()?),
                NotifierType::Desktop => Desktop::HERE.check(launcher).map(|()| Kind::Desktop(Desktop::HERE))?,
                NotifierType::Ntfy if target_env.is_none() => Kind::Ntfy(saved_phone()?),
                NotifierType::Ntfy => Kind::Ntfy(Topic {
                    url: required(variables, target_env, ntfy::parse_topic)?,
                    bearer: read(variables, token_env, http::parse_token)?,
                }),
                NotifierType::Email => {
                    let server = required(variables, target_env, email::parse_server)?;
                    Kind::Email(Email::new(server, notifier.from.as_deref(), &notifier.to)?.into())
                }
            })
        };
        kind().map(Self).map_err(|problem| format!("notifier {name} cannot send: {problem}"))
    }

    pub async fn send(
        &self,
        message: &Message,
        launcher: &Launcher,
        console: Console,
        timeout: Duration,
    ) -> Step<Outcome> {
        match &self.0 {
            Kind::Console => Ok(console.print(message)),
            Kind::File(path) => Ok(log::append(path, message)),
            Kind::Webhook(webhook) => webhook.send(message, timeout).await,
            Kind::Slack(url) => chat::slack(url, message, timeout).await,
            Kind::Teams(url) => chat::teams(url, message, timeout).await,
            Kind::Desktop(desktop) => Box::pin(desktop.show(launcher, message, timeout)).await,
            Kind::Ntfy(topic) => topic.publish(message, timeout).await,
            Kind::Email(email) => Box::pin(email.send(message, timeout)).await,
        }
    }
}

fn saved_phone() -> Result<Topic, String> {
    let problem = match Phone::saved().map(|phone| phone.map(|phone| phone.topic())) {
        Ok(Some(Ok(topic))) => return Ok(topic),
        Ok(None) => "this user has no phone yet".into(),
        Ok(Some(Err(form))) => format!("the saved phone lacks {form}"),
        Err(error) => format!("cannot read the saved phone: {error}"),
    };
    Err(format!("{problem}; run `fairway notify phone SERVER`"))
}

/// A parser's error says what the value should be.
type Parsed<T> = Result<T, &'static str>;

fn read<T>(
    variables: &Variables,
    name: &Option<String>,
    parse: impl Fn(&str) -> Parsed<T>,
) -> Result<Option<T>, String> {
    let Some(name) = name else { return Ok(None) };
    parse(&variables.secret(name)?).map(Some).map_err(|form| format!("{name} must be {form}"))
}

fn required<T>(variables: &Variables, name: &Option<String>, parse: impl Fn(&str) -> Parsed<T>) -> Result<T, String> {
    read(variables, name, parse)?.ok_or_else(|| "it has no target_env; name the variable that holds its URL".into())
}
