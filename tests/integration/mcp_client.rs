//! A bare MCP client, for what an SDK hides: sizes on the wire, and the order of messages.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};

use fairway_tests::{PATIENCE, Sandbox};
use serde_json::{Value, json};

pub struct Client {
    server: Child,
    lines: Receiver<String>,
    pub last_id: u64,
    /// The size of the last message.
    pub last_bytes: usize,
}

impl Client {
    pub fn start(sandbox: &Sandbox, line: &str) -> Self {
        Self::start_in(sandbox, &sandbox.root, line)
    }

    pub fn start_in(sandbox: &Sandbox, folder: &Path, line: &str) -> Self {
        let mut server =
            sandbox.command(line).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut client = Self { server, lines, last_id: 0, last_bytes: 0 };
        let about = json!({ "name": "test", "version": "1" });
        client
            .request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about }));
        client.write(&[json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })]);
        client
    }

    /// In one write, so that the server reads them together.
    pub fn write(&mut self, messages: &[Value]) {
        let lines: String = messages.iter().map(|message| format!("{message}\n")).collect();
        self.server.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
    }

    pub fn message(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params })
    }

    pub fn cancellation(&self) -> Value {
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": self.last_id } })
    }

    /// Whatever the server prints on the way must be protocol too.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let request = self.message(method, params);
        self.write(&[request]);
        loop {
            let line = self.lines.recv_timeout(PATIENCE).unwrap();
            let message: Value = serde_json::from_str(&line).unwrap_or_else(|error| panic!("{error}: {line}"));
            assert_eq!(message["jsonrpc"], "2.0");
            if message["id"] == self.last_id {
                self.last_bytes = line.len();
                return message;
            }
        }
    }

    pub fn text(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}")).into()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let answer: Value = serde_json::from_str(&self.text(tool, arguments)).unwrap();
        assert!(answer.get("error").is_none(), "{answer}");
        answer
    }

    /// The error's code and message.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        let answer: Value = serde_json::from_str(&self.text(tool, arguments)).unwrap();
        let field =
            |key: &str| answer["error"][key].as_str().unwrap_or_else(|| panic!("not refused: {answer}")).to_owned();
        format!("{}: {}", field("code"), field("message"))
    }

    /// Closes the server's input, which must end it.
    pub fn close(mut self) {
        self.server.stdin.take();
        assert!(fairway_tests::eventually("the server to exit", || self.server.try_wait().unwrap()).success());
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
