//! Twenty tasks go from a backlog to merged and done, worked by the scripts in `scripts/`.
//!
//! The test starts the agents, the watcher and the dashboard, and then only looks on.

mod news;

use std::os::unix::process::CommandExt;

use fairway_store::Reader;
use fairway_tests::{Background, Sandbox, column, eventually, repository, require};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

/// An agent's loop, which is stopped together with the command that it is sleeping in.
struct Agent(Background);

impl Agent {
    fn start(sandbox: &Sandbox, role: &str, worktree: &str, script: &str) -> Self {
        let mut command = sandbox.program("sh");
        command.args(["../agents/agent.sh", role, &format!("../agents/{script}")]);
        Self(Background::start(command.current_dir(sandbox.root.join(worktree)).process_group(0)))
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_raw(self.0.pid().cast_signed()).unwrap(), Signal::KILL);
    }
}

fn project() -> Sandbox {
    let (sandbox, scripts) = (Sandbox::uninitialised(), repository().join("tests/story/scripts"));
    std::os::unix::fs::symlink(&scripts, sandbox.root.join("../agents")).unwrap();
    sandbox.configure(&std::fs::read_to_string(scripts.join("config.toml")).unwrap());
    sandbox.shell("sh ../agents/setup.sh").ok();
    sandbox
}

fn work_until_done(sandbox: &Sandbox) {
    let mut agents = [
        Agent::start(sandbox, "coordinator", ".", "orchestrator.sh"),
        Agent::start(sandbox, "backend", "../author", "author.sh"),
        Agent::start(sandbox, "quality", "../quality", "quality.sh"),
    ];
    let mut reader = Reader::open(sandbox.project()).unwrap();
    for count in 1..=20 {
        eventually(&format!("{count} tasks to be done"), || {
            assert!(agents.iter_mut().all(|agent| agent.0.is_running()), "an agent failed");
            let by_status = reader.count_by_status().unwrap();
            (by_status.get("done")? >= &count).then_some(())
        });
    }
}

fn verdicts(task: &Value) -> Vec<String> {
    let reviews = task["reviews"].as_array().unwrap().iter();
    let mut verdicts: Vec<_> = reviews
        .map(|review| ["domain", "reviewer", "verdict"].map(|key| review[key].as_str().unwrap()).join(" "))
        .collect();
    verdicts.sort();
    verdicts
}

#[test]
fn twenty_tasks_are_merged_and_done_with_nobody_polling() {
    let (Some(_), Some(_)) = (require("git"), require("jq")) else { return };
    let sandbox = project();
    let _watcher = sandbox.spawn("watch --send");
    let dashboard = sandbox.spawn("dashboard --shared --listen 127.0.0.1:0");
    let announcement = dashboard.line_with("http://");
    let address =
        announcement.split_whitespace().find(|word| word.starts_with("http://")).unwrap().trim_end_matches(['/', ',']);

    work_until_done(&sandbox);

    let task = |id: &str| sandbox.json(&format!("task-detail {id}"));
    for number in 1..=20 {
        assert!(sandbox.read(format!("T-{number}.txt")).starts_with(&format!("The work of T-{number}\n")));
    }

    // The author was given the reviewer's reason with the news, and the second round approved.
    assert!(sandbox.read("T-2.txt").contains("Add a changelog line"));
    assert_eq!(verdicts(&task("T-2")), ["quality quality approve", "quality quality changes"]);

    // T-5 waited for its silent reviewer while main moved on, so it was rebased, and kept both approvals.
    let silent = task("T-5");
    assert_eq!(verdicts(&silent), ["quality quality approve", "security quality approve"]);
    assert_ne!(silent["reviews"][0]["content"]["commit"], silent["task"]["commit_sha"]);

    // The watcher woke the security reviewer once for each request.
    let prompts = sandbox.read("../security-prompts");
    for id in ["T-1", "T-5", "T-9", "T-13", "T-17"] {
        assert_eq!(prompts.matches(&format!("fairway record review {id} ")).count(), 1, "{id} in {prompts}");
    }

    // The dead session was ended, and its task went to the author.
    assert_eq!(column(&sandbox.json("session status --all"), "state"), ["gone"]);
    assert_eq!(
        column(&task("T-4")["transitions"], "to_status"),
        ["in_progress", "todo", "in_progress", "review", "done"]
    );

    // The deploy ran once, inside its window.
    let window = sandbox.json("live-window status --task T-20");
    assert_eq!(column(&window[0]["steps"], "phase").len(), 6);
    assert_eq!(sandbox.read("../deployed"), "The work of T-20\n");

    let (plan, report) = (sandbox.json("coordinator plan"), sandbox.json("delivery report"));
    assert_eq!((&plan["ok"], &plan["actions"]), (&json!(true), &json!([])));
    assert_eq!((&report["summary"]["completed_tasks"], &report["overrides"]), (&json!(20), &json!([])));

    // A viewer sees the same through a link, and nothing without one.
    fairway_watcher::install_tls();
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let token = sandbox.json("share create")["token"].as_str().unwrap().to_owned();
    let get = |path: &str| client.get(format!("{address}{path}"));
    assert_eq!(get("/reports").send().unwrap().status(), 401);
    eventually("the dashboard to show every task as done", || {
        let tasks: Value = get("/api/v1/tasks?status=done").bearer_auth(&token).send().unwrap().json().unwrap();
        (tasks.as_array()?.len() == 20).then_some(())
    });
    assert!(get("/reports").bearer_auth(&token).send().unwrap().text().unwrap().contains("security"));
}
