//! The watcher: its rules on a fake clock, and its binary against real receivers, tmux and a mail server.

mod attention;
mod budgets;
mod desktop;
mod escalation;
mod exits;
mod failed_turns;
mod hosts;
mod launches;
mod monitors;
mod notify;
mod nudges;
mod offers;
mod pacing;
mod panes;
mod people;
mod phones;
mod programs;
mod projects;
mod prompts;
mod pulls;
mod receiver;
mod requests;
mod restarts;
mod retries;
mod simulation;
mod starts;
mod threads;
mod timeline;
mod tls;
mod webhooks;
mod workers;
mod workplaces;

use fairway_tests::{Background, Sandbox, eventually};
use serde_json::Value;

/// `ops` and `qa` can be asked for reviews, and are told by hand.
const REVIEWERS: &str = r#"
[[provider_targets]]
domain = "ops"
target = "ops"
[[provider_targets]]
domain = "qa"
target = "qa"
"#;

/// A notifier that reads its destination from the variable of its own name in capitals, with `keys` of its own.
fn notifier(name: &str, kind: &str, keys: &str) -> String {
    let variable = name.to_uppercase();
    format!(
        "[[external_notifiers]]\nname = '{name}'\ntype = '{kind}'\nmode = 'send'\ntarget_env = '{variable}'\n{keys}\n"
    )
}

fn target(domain: &str, kind: &str, target: &str, keys: &str) -> String {
    format!("[[provider_targets]]\ndomain = '{domain}'\ntype = '{kind}'\ntarget = '{target}'\n{keys}\n")
}

/// The coordinator, and so everyone, is reached through the notifier `hook`.
fn through(kind: &str, keys: &str) -> String {
    [REVIEWERS, &target("coordinator", "notifier", "hook", ""), &notifier("hook", kind, keys)].concat()
}

trait Work {
    fn in_review(&self, task: &str, role: &str);
    fn approve(&self, task: &str);
    /// Makes one wake due, for the task's author.
    fn approved(&self, task: &str);
    fn watch(&self) -> Background;
    /// Waits until the task's newest wake is in `state`, and gives its row.
    fn wake_in(&self, task: &str, state: &str) -> Value;
}

impl Work for Sandbox {
    fn in_review(&self, task: &str, role: &str) {
        self.all(&format!(
            "add {task} --title 'Work on {task}' --role {role} --review-domains ops\nclaim {task}\nroute review {task}"
        ));
    }

    fn approve(&self, task: &str) {
        self.ok(&format!("record review {task} --reviewer ops --verdict approve"));
    }

    fn approved(&self, task: &str) {
        self.in_review(task, "backend");
        self.approve(task);
    }

    fn watch(&self) -> Background {
        let watcher = self.spawn("watch --send");
        watcher.line_with("sending wakes");
        watcher
    }

    #[track_caller]
    fn wake_in(&self, task: &str, state: &str) -> Value {
        eventually(&format!("a wake of {task} to be {state}"), || {
            Some(self.json(&format!("wakes list --task {task}"))[0].take()).filter(|row| row["state"] == state)
        })
    }
}

#[track_caller]
fn assert_has(text: impl ToString, words: &str) {
    assert!(text.to_string().contains(words), "expected {words:?} in {}", text.to_string());
}
