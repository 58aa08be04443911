//! Importing the backlogs of other trackers.

mod again;
mod formats;
mod shapes;

use std::path::PathBuf;

use fairway_tests::{Sandbox, repository};
use serde_json::Value;

/// One of each format.
const SAMPLES: [&str; 9] = [
    "issues.jsonl",
    "tasks.json",
    "backlog",
    "issues.json",
    "jira.csv",
    "linear.csv",
    "project.tsv",
    "sheet.csv",
    "TODO.md",
];

fn sample(name: &str) -> PathBuf {
    repository().join("tests/imports/fixtures").join(name)
}

/// A project with a copy of the sample in it.
fn beside(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    assert!(sandbox.program("cp").arg("-R").arg(sample(name)).arg(name).status().unwrap().success());
    sandbox
}

fn tasks(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json("list").as_array().unwrap().clone()
}

fn task(sandbox: &Sandbox, id: &str) -> Value {
    tasks(sandbox).into_iter().find(|task| task["id"] == id).unwrap_or_else(|| panic!("there is no {id}"))
}

fn rewrite(sandbox: &Sandbox, name: &str, from: &str, to: &str) {
    let text = sandbox.read(name);
    assert!(text.contains(from), "{from}");
    sandbox.write(name, text.replace(from, to));
}
