//! The MCP tools, called on one running `fairway mcp`. A line is a tool, a bar, and its arguments. Words after a
//! comma tell two rows of one tool apart.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use super::{Session, Step, Store};
use crate::Result;
use crate::figures::Kind;
use crate::process::millis;

const READS: &str = r#"
    list_tasks | {}
    show_task | {"id": "{task}"}
    search | {"query": "probe"}
    why | {"id": "{task}"}
    review_packet | {"id": "{task}"}
    plan | {}
    list_waits | {}
    reconcile_sessions | {"dry_run": true}
    read_memory | {"track": "{track}"}"#;

const WRITES: &str = r#"
    add_task | {"id": "TOOL-{n}", "title": "Rate-limit logins", "role": "backend", "review_domains": ["coordinator"]}
    update_task | {"id": "TOOL-{n}", "add_tags": ["auth"]}
    claim | {"id": "TOOL-{n}"}
    record, a failure | {"id": "TOOL-{n}", "kind": "evidence", "text": "test: dirty worktree", "state": "fail"}
    add_follow_up | {"finding": "TOOL-{n}/commit_boundary", "id": "MEND-{n}"}
    set_status, cancelling | {"id": "MEND-{n}", "status": "cancelled", "reason": "Mended in place"}
    record | {"id": "TOOL-{n}", "kind": "evidence", "text": "test: dirty worktree", "state": "pass"}
    monitor | {"id": "tool-ci-{n}", "task": "TOOL-{n}"}
    monitor, finishing | {"id": "tool-ci-{n}", "result": "pass"}
    route_review | {"id": "TOOL-{n}"}
    nudge | {"id": "TOOL-{n}"}
    comment | {"id": "TOOL-{n}", "text": "Start at the login handler"}
    record_review | {"id": "TOOL-{n}", "verdict": "approve", "reviewer": "coordinator"}
    wait | {"task": "TOOL-{n}", "timeout": "10s"}
    ack_wait | {"wait_id": "approved:TOOL-{n}"}
    merge_ready | {"id": "TOOL-{n}"}
    set_status | {"id": "TOOL-{n}", "status": "done"}
    remember | {"track": "other", "objective": "Objective {n}"}"#;

fn steps(lines: &'static str) -> Vec<Step<(&'static str, &'static str)>> {
    let step = |(tool, arguments): (&'static str, &'static str)| Step {
        name: format!("MCP `{}`", tool.trim()),
        kind: Kind::Tool,
        work: (tool.split(',').next().unwrap_or(tool).trim(), arguments),
    };
    lines.lines().filter_map(|line| line.split_once('|')).map(step).collect()
}

struct Client {
    server: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    asked: u64,
}

impl Client {
    fn start(store: &Store) -> Result<Self> {
        let mut server = store.site.sandbox.command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, replies) = server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
        let mut client = Self { server, requests, replies: BufReader::new(replies), asked: 0 };
        let about = json!({ "name": "bench", "version": "1" });
        client
            .ask("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about }))?;
        client.send(json!({ "method": "notifications/initialized" })).map(|()| client)
    }

    fn end(mut self) -> Result<()> {
        drop(self.requests);
        Ok(self.server.wait().map(drop)?)
    }

    fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = "2.0".into();
        Ok(self.requests.write_all(format!("{message}\n").as_bytes())?)
    }

    /// Milliseconds until the answer.
    fn ask(&mut self, method: &str, params: Value) -> Result<f64> {
        self.asked += 1;
        let (mut line, started) = (String::new(), Instant::now());
        self.send(json!({ "id": self.asked, "method": method, "params": params }))?;
        self.replies.read_line(&mut line)?;
        let (took, reply) = (millis(started.elapsed()), serde_json::from_str::<Value>(&line)?);
        let answered = reply["result"].is_object() && reply["result"]["isError"] != true;
        if answered { Ok(took) } else { Err(format!("{params}: {reply}").into()) }
    }
}

impl Session<'_> {
    pub(super) fn tools(&mut self) -> Result<()> {
        let mut stores = self.each_store(Client::start)?;
        for (lines, linked) in [(READS, false), (WRITES, true)] {
            self.rounds(&mut stores, (&steps(lines), linked), |store, client, &(tool, arguments), number| {
                let arguments = store.fill(arguments, number);
                client.ask("tools/call", json!({ "name": tool, "arguments": arguments.parse::<Value>()? }))
            });
        }
        stores.into_iter().try_for_each(|(_, client)| client.end())
    }
}
