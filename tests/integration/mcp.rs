use fairway_tests::{Run, Sandbox, column, eventually, repository, require, skip};
use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::{ROLES, project};

const LIMIT: usize = 8000;
const APPROVE: &str = "record review T-1 --reviewer security --verdict approve";

fn routed() -> Sandbox {
    let sandbox = project();
    sandbox.all("claim T-1 --as backend \n route review T-1 --as backend");
    sandbox
}

fn wait_until_parked(sandbox: &Sandbox, before: i64) {
    eventually("the call to park", || (sandbox.facts() > before).then_some(()));
}

#[test]
fn the_official_client_drives_a_whole_review_round() {
    let Some(node) = require("node") else { return };
    if !repository().join("node_modules/@modelcontextprotocol/client").exists() {
        return skip("the MCP SDK");
    }
    let sandbox = project();
    let script = repository().join("tests/integration/review-round.mjs");
    Run::new("review-round.mjs", &sandbox.program(node).arg(script).output().unwrap()).ok();
    assert_eq!(column(&sandbox.json("task-detail T-1")["reviews"], "verdict"), ["changes", "approve"]);
}

#[test]
fn the_tool_list_is_small_and_plain() {
    let sandbox = Sandbox::empty();
    let mut client = Client::start(&sandbox, "mcp");
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    assert!(client.last_bytes < 12_000, "{} bytes", client.last_bytes);
    for tool in tools.as_array().unwrap() {
        assert!(tool["description"].as_str().unwrap().len() > 30, "{tool}");
        let arguments = tool["inputSchema"]["properties"].as_object().unwrap();
        assert!(arguments.values().all(|argument| argument["type"].is_string()), "{tool}");
    }
    let refusal = client.refusal("plan", json!({}));
    assert!(refusal.starts_with("not_found: no Fairway project"), "{refusal}");
}

#[test]
fn five_thousand_tasks_come_in_small_pages_and_a_claim_between_them_skips_none() {
    // The mistyped key makes commands warn, which must not reach standard output.
    let sandbox = Sandbox::with_config(&format!("mistyped = 1\n{ROLES}"));
    let task = |n| json!({ "id": format!("T-{n}"), "title": format!("\"課題\" {n}"), "role": "backend" });
    sandbox.write("backlog.json", json!({ "tasks": (1..=5000).map(task).collect::<Value>() }).to_string());
    sandbox.ok("import backlog.json");
    let mut client = Client::start(&sandbox, "mcp --as backend");

    let first = client.call("list_tasks", json!({ "status": "ready" }));
    assert!(client.last_bytes < LIMIT, "{} bytes", client.last_bytes);
    assert_eq!(first["total"], 5000);
    let shown = first["items"].as_array().unwrap().len();
    client.call("claim", json!({ "id": first["next_cursor"] }));
    let second = client.call("list_tasks", json!({ "status": "ready", "cursor": first["next_cursor"] }));
    assert_eq!(second["items"][0]["id"], format!("T-{}", shown + 1));

    let last = client.call("list_tasks", json!({ "cursor": "T-4998" }));
    assert_eq!(
        (column(&last["items"], "id"), &last["next_cursor"]),
        (vec!["T-4999".into(), "T-5000".into()], &Value::Null)
    );
    client.call("plan", json!({}));
    assert!(client.last_bytes < LIMIT, "{} bytes", client.last_bytes);
}

#[test]
fn long_text_is_cut_in_a_summary_and_whole_in_its_pages() {
    let (sandbox, notes) = (project(), "\"é\\\n🦀".repeat(4000) + "end");
    sandbox.write("notes", &notes);
    sandbox.ok("update T-1 --notes @notes");
    let mut client = Client::start(&sandbox, "mcp");
    let summary = client.call("show_task", json!({ "id": "T-1" }));
    assert!(client.last_bytes < LIMIT && summary["task"]["notes"].as_str().unwrap().ends_with("[cut]"));

    let (mut whole, mut cursor) = (String::new(), json!(""));
    while !cursor.is_null() {
        let mut page = client.call("show_task", json!({ "id": "T-1", "part": "notes", "cursor": cursor }));
        assert!(client.last_bytes < LIMIT, "{} bytes", client.last_bytes);
        whole.extend(page["items"].as_array().unwrap().iter().map(|piece| piece.as_str().unwrap()));
        cursor = page["next_cursor"].take();
    }
    assert_eq!(whole, notes);
}

#[test]
fn a_refusal_advises_tools_and_no_command() {
    let sandbox = project();
    sandbox.ok("claim T-1 --as backend");
    let mut client = Client::start(&sandbox, "mcp --as backend");
    for (tool, arguments, advised) in [
        ("set_status", json!({ "id": "T-1", "status": "done" }), "route_review"),
        ("record_review", json!({ "id": "T-1", "verdict": "approve", "domain": "security" }), "route_review"),
        ("nudge", json!({ "id": "T-1" }), "tool why"),
    ] {
        let refusal = client.text(tool, arguments);
        assert!(
            refusal.contains("hint") && refusal.contains(advised) && !refusal.contains("fairway "),
            "{tool}: {refusal}"
        );
    }
}

#[test]
fn no_tool_gets_past_a_missing_review() {
    let sandbox = routed();
    let mut client = Client::start(&sandbox, "mcp --as backend");
    assert!(client.refusal("set_status", json!({ "id": "T-1", "status": "done" })).contains("security"));
    let forced = json!({ "id": "T-1", "status": "done", "force": true, "reason": "trust me" });
    assert!(client.refusal("set_status", forced).contains("unknown field `force`"));
    let own = json!({ "id": "T-1", "verdict": "approve", "domain": "security" });
    assert!(client.refusal("record_review", own).contains("is an author"));
    client.call("record", json!({ "id": "T-1", "kind": "notification", "to": "security", "state": "review_recorded", "text": "approved" }));
    assert!(client.refusal("set_status", json!({ "id": "T-1", "status": "Done" })).contains("security"));
    assert_eq!(sandbox.json("task-detail T-1")["task"]["status"], "review");
}

#[test]
fn bad_arguments_are_named_and_record_nothing() {
    let sandbox = project();
    let (mut client, before) = (Client::start(&sandbox, "mcp"), sandbox.facts());
    for (tool, arguments, expected) in [
        ("why", json!({}), "usage: missing field `id`"),
        ("why", json!({ "id": 7 }), "usage: id: "),
        ("why", json!({ "id": "T-9" }), "not_found: there is no task T-9"),
        ("list_tasks", json!({ "cursor": "T-9" }), "is not a cursor"),
        ("plan", json!({ "cursor": "-1" }), "is not a cursor"),
        ("record", json!({ "id": "T-1", "kind": "evidence", "text": "make" }), "needs `state`"),
        (
            "record",
            json!({ "id": "T-1", "kind": "handoff", "text": "yours", "to": "security", "artifact": "a" }),
            "takes no `artifact`",
        ),
        ("record", json!({ "id": "T-1", "kind": "checkpoint", "text": "x".repeat(300_000) }), "256 KiB"),
        ("wait", json!({ "task": "T-1", "domain": "security" }), "only one of"),
        ("wait", json!({ "on": "sunrise" }), "unknown condition"),
    ] {
        let refusal = client.refusal(tool, arguments);
        assert!(refusal.contains(expected), "{refusal}");
    }
    assert_eq!(client.request("tools/call", json!({ "name": "approve_all" }))["error"]["code"], -32602);
    assert_eq!(sandbox.facts(), before);
}

#[test]
fn an_added_task_keeps_its_dependencies_and_reviews() {
    let sandbox = project();
    let mut client = Client::start(&sandbox, "mcp");
    let task = json!({ "id": "T-2", "title": "Next", "role": "backend", "dependencies": ["T-1"], "review_domains": "security" });
    client.call("add_task", task);
    let mut worker = Client::start(&sandbox, "mcp --as backend");
    assert_eq!(column(&worker.call("wait", json!({ "ready": true }))["items"], "task_id"), ["T-1"]);
    assert!(client.refusal("claim", json!({ "id": "T-2" })).contains("depends on unfinished work: T-1"));
    assert!(client.refusal("set_status", json!({ "id": "T-2", "status": "done" })).contains("security"));
}

#[test]
fn a_flood_of_news_is_given_in_parts_and_none_twice() {
    let sandbox = project();
    (0..40)
        .for_each(|n| drop(sandbox.ok(&format!("wait add --as backend --on task_unblocked --task T-1 --reason {n}"))));
    let (mut client, mut told) = (Client::start(&sandbox, "mcp --as backend"), Vec::new());
    while told.len() < 40 {
        let answer = client.call("wait", json!({}));
        assert!(client.last_bytes < LIMIT, "{} bytes", client.last_bytes);
        told.extend(column(&answer["items"], "wait_id"));
        assert_eq!(answer["left_for_next_call"], 40 - told.len());
    }
    assert_eq!(std::collections::BTreeSet::from_iter(told).len(), 40);
}

#[test]
fn news_is_given_once() {
    let sandbox = routed();
    sandbox.ok(APPROVE);
    let mut client = Client::start(&sandbox, "mcp --as backend");
    assert_eq!(column(&client.call("wait", json!({}))["items"], "news"), ["approved"]);
    assert_eq!(client.call("wait", json!({ "timeout": "0s" }))["timed_out"], true);
    sandbox.run("wait block --as backend --timeout 0s").exits(5);
    assert_eq!(client.call("ack_wait", json!({ "wait_id": "approved:T-1" }))["state"], "acknowledged");
}

#[test]
fn a_cancelled_call_loses_no_news_whenever_the_cancellation_comes() {
    let sandbox = routed();
    let mut client = Client::start(&sandbox, "mcp --as backend");
    let (wait, before) = (json!({ "name": "wait", "arguments": {} }), sandbox.facts());

    let call = client.message("tools/call", wait.clone());
    client.write(&[call]);
    wait_until_parked(&sandbox, before);
    client.write(&[client.cancellation()]);
    client.request("ping", json!({}));
    sandbox.ok(APPROVE);

    let call = client.message("tools/call", wait);
    client.write(&[call, client.cancellation()]);
    client.close();
    sandbox.ok("wait block --as backend --timeout 0s").says("T-1");
}

#[test]
fn a_client_that_has_gone_takes_no_news_with_it() {
    let sandbox = routed();
    let (mut client, before) = (Client::start(&sandbox, "mcp --as backend"), sandbox.facts());
    let call = client.message("tools/call", json!({ "name": "wait", "arguments": {} }));
    client.write(&[call]);
    wait_until_parked(&sandbox, before);
    client.close();
    sandbox.ok(APPROVE);
    sandbox.ok("wait block --as backend --timeout 0s").says("T-1");
}

#[test]
fn a_question_asked_through_wait_comes_back_with_its_answer() {
    let sandbox = project();
    let mut client = Client::start(&sandbox, "mcp --as backend");
    let ask = json!({ "task": "T-1", "question": "Which port?", "timeout": "0s" });
    assert_eq!(client.call("wait", ask.clone())["timed_out"], true);
    let id = column(&client.call("list_waits", json!({}))["items"], "wait_id").remove(0);
    sandbox.ok(&format!("wait answer {id} 8080"));
    assert_eq!(client.call("wait", ask)["items"][0]["answer"], "8080");
}

#[test]
fn what_is_remembered_is_in_the_packet() {
    let sandbox = project();
    let mut client = Client::start(&sandbox, "mcp");
    client.call("remember", json!({ "track": "auth", "objective": "Ship login", "blocker": "No keys", "task": "T-1" }));
    client.call("remember", json!({ "track": "auth", "decision": "Use passkeys", "retire": "No keys" }));
    assert_eq!(column(&client.call("read_memory", json!({}))["items"], "track_id"), ["auth"]);
    let packet = client.text("read_memory", json!({ "track": "auth" }));
    assert!(
        packet.contains("Ship login") && packet.contains("Use passkeys") && !packet.contains("No keys"),
        "{packet}"
    );
}

#[test]
fn a_call_counts_as_the_session_that_made_it() {
    let sandbox = project();
    let mut client = Client::start(&sandbox, "mcp");
    for (session, pid) in [("before-clear", std::process::id()), ("after-clear", std::process::id()), ("other", 1)] {
        sandbox.ok(&format!("session upsert --id {session} --role backend --pid {pid}"));
    }
    assert_eq!(client.call("claim", json!({ "id": "T-1" }))["claimant"], "after-clear");
    let arguments = json!({ "id": "T-1", "kind": "checkpoint", "text": "begun" });
    client.request("tools/call", json!({ "name": "record", "arguments": arguments, "_meta": { "threadId": "other" } }));
    assert_eq!(column(&sandbox.json("task-detail T-1")["checkpoints"], "actor"), ["other"]);
}
