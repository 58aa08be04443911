//! An `[[external_notifiers]]` entry, joined with the variables that it names. Their values go no further than here.

use std::env::{self, VarError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fairway_shared::config::{Notifier, NotifierType};
use reqwest::Url;

use super::email::{self, Email};
use super::webhook::{self, Webhook};
use super::{Console, Message, Outcome, Step, chat, http, log};

pub struct Channel(Kind);

enum Kind {
    Console,
    File(PathBuf),
    Webhook(Webhook),
    Slack(Url),
    Teams(Url),
    Email(Box<Email>),
}

impl Channel {
    /// The error says what to fix, and quotes no value.
    pub fn open(notifier: &Notifier, root: &Path) -> Result<Self, String> {
        let Notifier { name, target_env, token_env, secret_env, .. } = notifier;
        let url = || required(target_env, http::parse_url);
        let kind = || {
            Ok(match notifier.kind {
                NotifierType::Noop => return Err("its type is noop; give it one that delivers".to_owned()),
                NotifierType::Log => read(target_env, |path| Ok(root.join(path)))?.map_or(Kind::Console, Kind::File),
                NotifierType::Webhook => Kind::Webhook(Webhook {
                    url: url()?,
                    bearer: read(token_env, webhook::parse_token)?,
                    keys: read(secret_env, webhook::parse_secrets)?.unwrap_or_default(),
                }),
                NotifierType::Slack => Kind::Slack(url()?),
                NotifierType::Teams => Kind::Teams(url()?),
                NotifierType::Email => {
                    let server = required(target_env, email::parse_server)?;
                    Kind::Email(Email::new(server, notifier.from.as_deref(), &notifier.to)?.into())
                }
            })
        };
        kind().map(Self).map_err(|problem| format!("notifier {name} cannot send: {problem}"))
    }

    pub async fn send(&self, message: &Message, console: Console, timeout: Duration) -> Step<Outcome> {
        match &self.0 {
            Kind::Console => Ok(log::print(console, message)),
            Kind::File(path) => Ok(log::append(path, message)),
            Kind::Webhook(webhook) => webhook.send(message, timeout).await,
            Kind::Slack(url) => chat::slack(url, message, timeout).await,
            Kind::Teams(url) => chat::teams(url, message, timeout).await,
            Kind::Email(email) => Box::pin(email.send(message, timeout)).await,
        }
    }
}

/// A parser's error says what the value should be.
type Parsed<T> = Result<T, &'static str>;

fn read<T>(variable: &Option<String>, parse: impl Fn(&str) -> Parsed<T>) -> Result<Option<T>, String> {
    let Some(name) = variable else { return Ok(None) };
    match env::var(name).as_deref().map(str::trim) {
        Ok("") | Err(VarError::NotPresent) => Err(format!("{name} is not set; export it, then restart the watcher")),
        Err(VarError::NotUnicode(_)) => Err(format!("{name} must be UTF-8 text")),
        Ok(value) => parse(value).map(Some).map_err(|form| format!("{name} must be {form}")),
    }
}

fn required<T>(variable: &Option<String>, parse: impl Fn(&str) -> Parsed<T>) -> Result<T, String> {
    read(variable, parse)?.ok_or_else(|| "it has no target_env; name the variable that holds its URL".into())
}
