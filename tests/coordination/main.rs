//! Waits, sessions, the coordinator and track memory.

mod blocking;
mod conditions;
mod handbacks;
mod memory;
mod plan;
mod sessions;
mod waits;

use fairway_tests::Sandbox;

const CONFIG: &str = r#"
[coordinator]
notification_ack_timeout = "48h"
[[roles]]
name = "backend"
[[roles]]
name = "ops"
[[roles]]
name = "security"
[[provider_targets]]
domain = "coordinator"
type = "thread"
provider = "codex"
target = "control-thread"
"#;

/// T-1 and T-2 are claimed by `backend`, and need a review by `ops`.
fn two_tasks() -> Sandbox {
    let project = Sandbox::with_config(CONFIG);
    for id in ["T-1", "T-2"] {
        project.all(&format!("add {id} --title 'Work on {id}' --role backend --review-domains ops\nclaim {id}"));
    }
    project
}

/// One row of `wait list`, settled or not, with further flags such as `--at`.
#[track_caller]
fn wait_row(project: &Sandbox, wait_id: &str, flags: &str) -> serde_json::Value {
    let rows = project.json(&format!("wait list --all {flags}"));
    rows.as_array()
        .unwrap()
        .iter()
        .find(|row| row["wait_id"] == wait_id)
        .unwrap_or_else(|| panic!("no {wait_id} in {rows:#}"))
        .clone()
}

#[track_caller]
fn add_wait(project: &Sandbox, flags: &str) -> String {
    project.json(&format!("wait add {flags}"))["wait_id"].as_str().unwrap().into()
}
