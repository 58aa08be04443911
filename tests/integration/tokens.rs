//! Hooks and the watcher count what an agent's records have gained, once, against the task that it was for.

use std::io::Write;
use std::path::PathBuf;

use fairway_model::Time;
use fairway_tests::{Background, eventually};
use serde_json::{Value, json};

use crate::ROLES;
use crate::agent::{Agent, SESSION};

/// One session of Claude Code, whose transcript the test writes.
struct Thread<'a> {
    agent: &'a Agent,
    id: &'a str,
    role: &'a str,
}

impl<'a> Thread<'a> {
    fn start(agent: &'a Agent, id: &'a str, role: &'a str) -> Self {
        let thread = Self { agent, id, role };
        thread.hook("SessionStart");
        thread.hook("UserPromptSubmit");
        thread
    }

    fn transcript(&self) -> PathBuf {
        self.agent.sandbox.root.join(format!("../{}.jsonl", self.id))
    }

    /// An answer with this much output, which is later than all that came before it.
    fn answers(&self, output: u64) -> &Self {
        let before = Time::system();
        let at = eventually("the clock to move", || Some(Time::system()).filter(|now| *now > before));
        let message = json!({ "id": format!("{at}"), "model": "large", "content": "A secret", "usage": { "output_tokens": output } });
        let mut file = std::fs::File::options().append(true).create(true).open(self.transcript()).unwrap();
        writeln!(file, "{}", json!({ "type": "assistant", "timestamp": at, "message": message })).unwrap();
        self
    }

    fn does(&self, line: &str) -> &Self {
        self.agent.sandbox.ok(&format!("FAIRWAY_ROLE={} FAIRWAY_SESSION_ID={} {line}", self.role, self.id));
        self
    }

    fn start_hook(&self, event: &str, timeout: &str) -> Background {
        let input = json!({ "session_id": self.id, "transcript_path": self.transcript() }).to_string();
        self.agent.start_hook_with(
            &format!("export FAIRWAY_ROLE={} FAIRWAY_HOOK_TIMEOUT={timeout};", self.role),
            event,
            &input,
        )
    }

    fn hook(&self, event: &str) -> &Self {
        self.start_hook(event, "0s").finish().ok().never_says("Fairway:");
        self
    }
}

/// The output tokens of each group.
fn output_by(agent: &Agent, grouping: &str) -> Value {
    let report = agent.sandbox.json(&format!("usage report --by {grouping}"));
    let rows = report["by"][grouping].as_array().unwrap().iter();
    rows.map(|row| (row["key"].as_str().unwrap().to_owned(), row["output_tokens"].clone())).collect()
}

#[test]
fn each_call_goes_to_the_task_that_it_was_for() {
    let agent = Agent::new("claude");
    agent.sandbox.ok("add T-2 --title Work --role backend --review-domains security");
    let author = Thread::start(&agent, SESSION, "backend");
    // The calls that find a task, and those after its routing, are that task's. A task that it only adds gets none.
    author.answers(1).does("claim T-1").answers(2).does("add T-3 --title Later --role backend").answers(4);
    author
        .does("route review T-1")
        .answers(8)
        .does("claim T-2")
        .answers(10)
        .does("route review T-2")
        .answers(20)
        .hook("Stop");

    let reviewer = Thread::start(&agent, "reviewer", "security");
    reviewer.answers(100).does("record review T-1 --reviewer security --verdict approve");
    reviewer.answers(200).does("record review T-2 --reviewer security --verdict approve").answers(400).hook("Stop");
    // A person talks to it afterwards.
    reviewer.hook("UserPromptSubmit").answers(7000).hook("Stop").hook("SessionEnd");

    assert_eq!(output_by(&agent, "task"), json!({ "T-1": 115, "T-2": 630, "no task": 7000 }));
    assert_eq!(output_by(&agent, "role"), json!({ "backend": 45, "security": 7700 }));
    assert_eq!(output_by(&agent, "model"), json!({ "claude/large": 7745 }));
    agent.sandbox.ok("db export facts.jsonl");
    assert!(!agent.sandbox.read("facts.jsonl").contains("secret"));
    agent.sandbox.ok("db check");
}

#[test]
fn hooks_that_race_and_a_restore_count_nothing_twice_and_lose_nothing() {
    let agent = Agent::new("claude");
    let thread = Thread::start(&agent, SESSION, "backend");
    thread.does("claim T-1").answers(1).hook("Stop");
    agent.sandbox.ok("db export before.jsonl");
    for round in 1..=3 {
        thread.answers(10);
        let hooks: Vec<_> = (0..4).map(|_| thread.start_hook("UserPromptSubmit", "0s")).collect();
        thread.answers(100);
        hooks.into_iter().for_each(|hook| drop(hook.finish().ok()));
        thread.hook("Stop");
        assert_eq!(output_by(&agent, "task"), json!({ "T-1": 1 + round * 110 }));
    }
    agent.sandbox.ok("db import before.jsonl --force");
    thread.hook("Stop");
    assert_eq!(output_by(&agent, "task"), json!({ "T-1": 331 }));
}

#[test]
fn the_watcher_counts_what_a_reviewer_used_before_it_died_without_a_verdict() {
    let agent = Agent::waiting("claude");
    let reviewer = Thread::start(&agent, "reviewer", "security");
    reviewer.start_hook("Stop", "1h").finish().exits(2).says("T-1");
    reviewer.answers(50);
    agent.sandbox.ok("session end reviewer --status failed");
    let _watcher = agent.sandbox.spawn("watch --send");
    eventually("its tokens to be counted", || (output_by(&agent, "task") == json!({ "T-1": 50 })).then_some(()));
}

#[test]
fn the_turn_that_spends_a_budget_is_the_last_that_a_listening_hook_starts() {
    let agent = Agent::new("claude");
    agent.sandbox.configure(&format!("{ROLES}[budget]\ntask_tokens = 100\n"));
    let thread = Thread::start(&agent, SESSION, "backend");
    thread.does("claim T-1").does("route review T-1").answers(100);
    agent.sandbox.ok("FAIRWAY_ROLE=security record review T-1 --reviewer security --verdict changes --reason No");
    let mut hook = agent.parking(|| thread.start_hook("Stop", "1h"));
    // It has looked for news by the time that it counts a line which came late.
    thread.answers(1);
    eventually("the late line to be counted", || (output_by(&agent, "task") == json!({ "T-1": 101 })).then_some(()));
    assert!(hook.is_running());
    let asking = "FAIRWAY_SESSION_ID=other wait block --task T-1 --timeout 0s";
    agent.sandbox.run(asking).exits(5).says("budget is spent");
    agent.sandbox.ok("FAIRWAY_ROLE= budget renew --task T-1");
    hook.finish().exits(2).says("T-1");
}
