//! A topic on an ntfy server, to which a phone subscribes. The server's reply does not say that a phone has it.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use fairway_host::state_folder;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use serde::{Deserialize, Serialize};

use super::{Message, Outcome, Step, http};

/// A longer body is turned into an attachment, or refused.
const BODY_BYTES: usize = 4000;

pub struct Topic {
    pub url: Url,
    pub bearer: Option<HeaderValue>,
}

pub fn parse_topic(text: &str) -> Result<Url, &'static str> {
    let is_name = |name: &str| {
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
    };
    let url = http::parse_url(text.trim_end_matches('/')).ok();
    url.filter(|url| url.path().rsplit('/').next().is_some_and(is_name))
        .ok_or("the URL of a topic, such as https://ntfy.example.com/TOPIC")
}

impl Topic {
    pub async fn publish(&self, message: &Message, timeout: Duration) -> Step<Outcome> {
        let mut url = self.url.clone();
        // A header can hold only ASCII. High priority is what sounds on a phone that is lying idle.
        let fields = [("title", message.subject.as_str()), ("priority", "high")];
        url.query_pairs_mut().extend_pairs(fields).extend_pairs(message.link.iter().map(|link| ("click", link)));
        let kept = &message.text[..message.text.floor_char_boundary(BODY_BYTES)];
        let body = if kept.len() < message.text.len() { format!("{kept}…") } else { kept.into() };
        let mut request = http::post(&url, "text/plain; charset=utf-8", body.into_bytes())?;
        if let Some(bearer) = &self.bearer {
            request = request.header(AUTHORIZATION, bearer);
        }
        http::send(request, timeout).await.map(Outcome::Accepted)
    }
}

/// The topic that `notify phone` saved. Whoever knows it can read it, so it is kept out of the project.
#[derive(Serialize, Deserialize)]
pub struct Phone {
    pub url: String,
    pub token: Option<String>,
}

impl Phone {
    pub fn path() -> io::Result<PathBuf> {
        state_folder("phone").map(|folder| folder.join("topic.json"))
    }

    pub fn saved() -> io::Result<Option<Self>> {
        match Self::path().and_then(std::fs::read) {
            // The parser's own message could quote the file.
            Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|_| io::ErrorKind::InvalidData.into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn save(&self) -> io::Result<()> {
        fairway_host::replace_private(&Self::path()?, serde_json::to_vec(self)?)
    }

    pub fn topic(&self) -> Result<Topic, &'static str> {
        let bearer = self.token.as_deref().map(http::parse_token).transpose()?;
        Ok(Topic { url: parse_topic(&self.url)?, bearer })
    }
}
