//! Webhooks, signed as the Standard Webhooks specification describes.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use sha2::Sha256;

use super::{Message, Outcome, Step, http};

pub struct Webhook {
    pub url: Url,
    pub bearer: Option<HeaderValue>,
    /// More than one while a secret is being rotated.
    pub keys: Vec<Hmac<Sha256>>,
}

pub fn parse_secrets(secrets: &str) -> Result<Vec<Hmac<Sha256>>, &'static str> {
    let key = |secret: &str| {
        let bytes = BASE64_STANDARD.decode(secret.trim_start_matches("whsec_")).ok().filter(|key| !key.is_empty())?;
        Hmac::new_from_slice(&bytes).ok()
    };
    let keys: Option<_> = secrets.split_whitespace().map(key).collect();
    keys.ok_or("whsec_ and then base64, as `echo whsec_$(openssl rand -base64 32)` prints")
}

impl Webhook {
    pub async fn send(&self, message: &Message, timeout: Duration) -> Step<Outcome> {
        let (id, body) = (&message.id, message.event.as_bytes().to_vec());
        let timestamp = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let signatures: Vec<_> = self.keys.iter().map(|key| sign(key, id, timestamp, &body)).collect();
        let mut request =
            http::post_json(&self.url, body)?.header("webhook-id", id).header("webhook-timestamp", timestamp);
        if !signatures.is_empty() {
            request = request.header("webhook-signature", signatures.join(" "));
        }
        if let Some(bearer) = &self.bearer {
            request = request.header(AUTHORIZATION, bearer);
        }
        http::send(request, timeout).await.map(Outcome::Delivered)
    }
}

fn sign(key: &Hmac<Sha256>, id: &str, timestamp: u64, body: &[u8]) -> String {
    let mac = key.clone().chain_update(format!("{id}.{timestamp}.")).chain_update(body).finalize();
    format!("v1,{}", BASE64_STANDARD.encode(mac.into_bytes()))
}
