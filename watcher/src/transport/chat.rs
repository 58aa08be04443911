//! Slack incoming webhooks and Teams workflows. What people and agents wrote stays plain text in both.

use std::time::Duration;

use reqwest::Url;
use serde_json::{Value, json};

use super::{Message, Outcome, Step, http};

const LINK_LABEL: &str = "Open the dashboard";

pub async fn slack(url: &Url, message: &Message, timeout: Duration) -> Step<Outcome> {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut text = format!("{}\n{}", escape(&message.subject), escape(&message.text));
    if let Some(link) = &message.link {
        text += &format!("\n{LINK_LABEL}: {}", escape(link));
    }
    let payload = json!({"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false});
    post(url, &payload, timeout).await.map(Outcome::Delivered)
}

pub async fn teams(url: &Url, message: &Message, timeout: Duration) -> Step<Outcome> {
    // A TextBlock would read its text as Markdown; a TextRun does not.
    let line = |text: &str, weight: &str| json!({"type": "RichTextBlock", "spacing": "None", "inlines": [{"type": "TextRun", "text": text, "weight": weight}]});
    let mut body = vec![line(&message.subject, "Bolder")];
    body.extend(message.text.lines().filter(|text| !text.is_empty()).map(|text| line(text, "Default")));
    let actions: Vec<_> =
        message.link.iter().map(|link| json!({"type": "Action.OpenUrl", "title": LINK_LABEL, "url": link})).collect();
    let payload = json!({"type": "message", "attachments": [{
        "contentType": "application/vnd.microsoft.card.adaptive",
        "content": {"type": "AdaptiveCard", "version": "1.4", "body": body, "actions": actions},
    }]});
    // The workflow answers before it posts, and can still fail afterwards.
    post(url, &payload, timeout).await.map(Outcome::Accepted)
}

async fn post(url: &Url, payload: &Value, timeout: Duration) -> Step<String> {
    http::send(http::post_json(url, payload.to_string().into_bytes())?, timeout).await
}
