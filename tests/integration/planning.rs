//! Planning over MCP.

use fairway_tests::{Sandbox, column};
use serde_json::json;

use crate::mcp_client::Client;

const UUID: &str = "0f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f0";

#[test]
fn a_coordinator_replans_with_tools_alone() {
    let sandbox = Sandbox::new();
    let mut lead = Client::start(&sandbox, "mcp --as coordinator");
    let epic = lead.call("add_task", json!({ "title": "Gift cards", "priority": 1 }))["id"].take();
    let criteria = ["Never below zero, even in a race"];
    lead.call("add_task", json!({ "title": "Balances", "parent": epic, "acceptance": criteria, "priority": "P0" }));
    lead.call("add_task", json!({ "title": "Redeem", "parent": epic, "tags": [] }));
    let changed = lead.call("update_task", json!({ "id": "T-3", "add_dependencies": ["T-2"], "acceptance": [] }));
    assert_eq!(changed["updated"][0]["stopped_by"], json!(["depends on T-2"]));
    lead.call("update_task", json!({ "id": "T-2,T-3", "add_tags": "cards", "role": "ui" }));
    assert_eq!(sandbox.json("show T-2")["task"]["acceptance_checks"], json!(criteria));
    assert_eq!(column(&lead.call("search", json!({ "query": "races" }))["items"], "id"), ["T-2"]);
    assert_eq!(lead.call("list_tasks", json!({ "parent": epic }))["items"][0]["progress"], "0/2 done");

    sandbox.ok("claim T-2 --as ui");
    let take_over = json!({ "id": "T-2", "take_over": true, "reason": "ui is needed elsewhere", "role": "backend" });
    assert!(Client::start(&sandbox, "mcp --as backend").refusal("claim", take_over.clone()).contains("abandoned"));
    lead.call("claim", take_over);
    assert_eq!(sandbox.json("show T-2")["task"]["owner"], "backend");
    lead.call("update_task", json!({ "id": "T-3", "parent": "none", "remove_dependencies": "T-2" }));
    assert_eq!(column(&sandbox.json("ready"), "id"), ["T-3"]);
    lead.call("set_status", json!({ "id": "T-1,T-2", "status": "cancelled", "reason": "out of scope" }));
    assert_eq!(column(&sandbox.json("list --status open"), "id"), ["T-3"]);
}

#[test]
fn an_author_cannot_edit_a_gate_away() {
    let sandbox = Sandbox::with_config(
        "review_profiles = [{ name = 'risky', match_tags = ['risky'], required_review_domains = ['audit'] }]",
    );
    sandbox.all("add 'Pay out' --tag risky --review-domains ops\nclaim T-1 --as ui");
    let (mut author, before) = (Client::start(&sandbox, "mcp --as ui"), sandbox.facts());
    author.refusal("update_task", json!({ "id": "T-1", "review_domains": ["friend"], "reason": "quicker" }));
    author.refusal("update_task", json!({ "id": "T-1", "remove_tags": ["risky"], "reason": "quicker" }));
    assert_eq!(sandbox.facts(), before);
}

#[test]
fn a_task_leads_with_its_failed_check_and_names_its_agent_by_role_and_worktree() {
    let sandbox = Sandbox::new();
    sandbox.all(&format!("add 'Fix login'\nsession upsert --id {UUID} --role ui --worktree /work/login"));
    sandbox.shell(&format!("FAIRWAY_SESSION_ID={UUID} fairway claim T-1 --as ui")).ok();
    sandbox.run("check T-1 -- false").exits(1);
    let mut client = Client::start(&sandbox, "mcp");
    let shown = client.text("show_task", json!({ "id": "T-1" }));
    assert!(shown.starts_with("{\"stopped_by\":[\"`false` failed"), "{shown}");
    let answers = ["why", "claim"].map(|tool| client.text(tool, json!({ "id": "T-1" })));
    let printed = ["status", "show T-1", "why T-1", "log T-1"].map(|line| sandbox.ok(line).stdout);
    for text in [shown].iter().chain(&answers).chain(&printed) {
        assert!(text.contains("ui in login #e1f0") && !text.contains(UUID), "{text}");
    }
    sandbox.ok("session status").says(UUID);
}

#[test]
fn long_matches_come_in_small_pages() {
    let sandbox = Sandbox::new();
    let task =
        |n| json!({ "id": format!("T-{n}"), "title": "\"課題\" ".repeat(99), "notes": "\"語\" word ".repeat(99) });
    sandbox.write("backlog.json", json!((1..=40).map(task).collect::<Vec<_>>()).to_string());
    sandbox.ok("import backlog.json");
    let (mut client, mut cursor, mut found) = (Client::start(&sandbox, "mcp"), json!("0"), Vec::new());
    while !cursor.is_null() {
        let mut page = client.call("search", json!({ "query": "word", "cursor": cursor }));
        assert!(client.last_bytes < 8000, "{} bytes", client.last_bytes);
        found.extend(column(&page["items"], "id"));
        cursor = page["next_cursor"].take();
    }
    assert_eq!(found, (1..=40).rev().map(|n| format!("T-{n}")).collect::<Vec<_>>());
}
