//! Alertmanager, sending each alert to a webhook at once and by itself.

use std::time::Instant;

use fairway_tests::Sandbox;
use serde_json::{Value, json};

use super::http;
use crate::Result;
use crate::machine::peer;
use crate::process::{Server, free_port, until};

pub struct Alertmanager {
    pub server: Server,
    url: String,
    _sandbox: Sandbox,
}

impl Alertmanager {
    pub fn start(webhook: &str) -> Result<Self> {
        let (sandbox, address) = (Sandbox::empty(), format!("127.0.0.1:{}", free_port()?));
        let config = json!({
            "route": { "receiver": "hook", "group_by": ["task"], "group_wait": "0s" },
            "receivers": [{ "name": "hook", "webhook_configs": [{ "url": webhook }] }],
        });
        sandbox.write("config.yml", config.to_string());
        let mut command = sandbox.program(peer("prometheus-alertmanager")?);
        command.args(["--config.file=config.yml", "--storage.path=data", "--cluster.listen-address="]);
        let server = Server::start(command.arg(format!("--web.listen-address={address}")))?;
        let (url, client) = (format!("http://{address}"), http()?);
        until("Alertmanager", || Ok(client.get(format!("{url}/-/ready")).send().ok()))?;
        Ok(Self { server, url, _sandbox: sandbox })
    }

    /// Posts the alerts, and says when it began to.
    pub fn raise(&self, count: usize) -> Result<Instant> {
        let alert = |number| json!({ "labels": { "alertname": "ReviewStale", "task": format!("STALE-{number}") } });
        let body = (0..count).map(alert).collect::<Value>().to_string();
        let request = http()?.post(format!("{}/api/v2/alerts", self.url)).header("content-type", "application/json");
        let started = Instant::now();
        request.body(body).send()?.error_for_status()?;
        Ok(started)
    }
}
