//! An agent's stand-in, which runs the command lines that setup writes.

use std::fs::File;

use fairway_tests::{Background, Run, Sandbox, eventually};
use serde_json::{Value, json};

use crate::project;

pub const SESSION: &str = "7d0f3c52-91aa-4b6e-8a55-0c2f6f1d9e44";

pub struct Agent {
    pub sandbox: Sandbox,
    hooks: Value,
    pub turn_end: &'static str,
}

impl Agent {
    pub fn new(name: &str) -> Self {
        let mut sandbox = project();
        sandbox.ok(&format!("setup {name}"));
        sandbox.set("FAIRWAY_ROLE", "backend");
        let (file, turn_end) = match name {
            "codex" => (".codex/hooks.json", "Stop"),
            "claude" => (".claude/settings.json", "Stop"),
            _ => (".gemini/settings.json", "AfterAgent"),
        };
        let hooks = serde_json::from_str::<Value>(&sandbox.read(file)).unwrap()["hooks"].take();
        Self { sandbox, hooks, turn_end }
    }

    /// Started, and with T-1 routed for review.
    pub fn waiting(name: &str) -> Self {
        let agent = Self::new(name);
        agent.hook("SessionStart").ok();
        agent.does("claim T-1");
        agent.does("route review T-1");
        agent
    }

    pub fn does(&self, line: &str) {
        self.sandbox.ok(&format!("FAIRWAY_SESSION_ID={SESSION} {line}"));
    }

    /// `variables` come before the hook's command line.
    pub fn start_hook_with(&self, variables: &str, event: &str, input: &str) -> Background {
        let line = self.hooks[event][0]["hooks"][0]["command"].as_str().unwrap();
        let input = File::open(self.sandbox.write(format!("../event-{}", fastrand::u64(..)), input)).unwrap();
        Background::start(self.sandbox.program("/bin/sh").args(["-c", &format!("{variables} {line}")]).stdin(input))
    }

    pub fn start_hook(&self, event: &str, input: &str) -> Background {
        self.start_hook_with("", event, input)
    }

    pub fn hook(&self, event: &str) -> Run {
        self.start_hook(event, &json!({ "session_id": SESSION }).to_string()).finish()
    }

    pub fn end_turn(&self, after_a_wake: bool) -> Background {
        self.start_hook(self.turn_end, &json!({ "session_id": SESSION, "stop_hook_active": after_a_wake }).to_string())
    }

    /// Waits until what `start` starts has parked.
    pub fn parking(&self, start: impl FnOnce() -> Background) -> Background {
        let parks = || self.sandbox.ok("log --limit 1000").stdout.matches("parked on").count();
        let (before, hook) = (parks(), start());
        eventually("the hook to park", || (parks() > before).then_some(()));
        hook
    }

    pub fn park(&self) -> Background {
        self.parking(|| self.end_turn(false))
    }

    pub fn session(&self) -> Value {
        self.sandbox.json("session status --all")[0].take()
    }
}
