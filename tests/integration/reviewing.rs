//! Two rounds of review through the tools, by agents that do only what each `next_step` says.

use fairway_tests::Sandbox;
use serde_json::{Value, json};

use crate::mcp_client::Client;

/// Calls the answer's `next_step`, which must name `tool`, with its blanks filled in.
#[track_caller]
fn follow(client: &mut Client, answer: &Value, tool: &str, blanks: Value) -> Value {
    assert_eq!(answer["next_step"]["tool"], tool, "{answer}");
    let mut arguments = answer["next_step"]["arguments"].clone();
    arguments.as_object_mut().unwrap().extend(blanks.as_object().cloned().unwrap());
    client.call(tool, arguments)
}

#[test]
fn each_answer_leads_from_the_packet_through_the_comments_to_the_next_round() {
    let sandbox = Sandbox::empty();
    sandbox
        .configure("roles = [{ name = 'backend' }, { name = 'ops' }]\nchecks = [{ name = 'unit', command = 'true' }]");
    let start = "git init -qb main; fairway init; git add -A; git commit -qm start; git switch -qc work
        fairway add T --title Work --role backend --review-domains ops; fairway claim T --as backend
        echo one > f; git add -A; git commit -qm one; fairway route review T --as backend";
    sandbox.shell(start).ok();
    let [mut author, mut reviewer] =
        ["backend", "ops"].map(|role| Client::start(&sandbox, &format!("mcp --as {role}")));

    let request = reviewer.call("wait", json!({}));
    assert_eq!(
        request["items"][0]["next_step"]["do_first"],
        r#"review the work, starting from the Fairway tool review_packet with {"id":"T","domain":"ops"}"#
    );
    let packet = reviewer.call("review_packet", json!({ "id": "T" }));
    sandbox.shell(packet["diff_command"].as_str().unwrap()).ok().says("+one");
    let long = "é".repeat(9000);
    let comments = json!([{ "path": "f", "line": 1, "text": "Two" }, { "text": long, "path": "", "line": 0 }]);
    let verdict =
        follow(&mut reviewer, &packet, "record_review", json!({ "verdict": "changes", "comments": comments }));
    assert_eq!((&verdict["comments"], &verdict["warnings"]), (&json!([1, 2]), &Value::Null));

    let news = author.call("wait", json!({}));
    let first = follow(&mut author, &news["items"][0], "comment", json!({}));
    let pages = std::iter::successors(Some(first.clone()), |page| {
        Some(author.call("comment", json!({ "id": "T", "cursor": page["next_cursor"].as_str()? })))
    });
    assert_eq!(pages.map(|page| page["items"].to_string().matches('é').count()).sum::<usize>(), 9000);
    sandbox.shell("echo two > f").ok();
    let second = follow(&mut author, &first, "comment", json!({ "text": "Mended" }));
    assert_eq!(second["next_comment"][0]["id"], 2);
    let answered = follow(&mut author, &second, "comment", json!({ "text": "No" }));
    assert_eq!(answered["next_step"], json!({ "do_first": "commit your changes", "shell": "fairway check T" }));
    sandbox.shell("git commit -qam two; fairway check T").ok();
    let why = author.call("why", json!({ "id": "T" }));
    follow(&mut author, &why, "route_review", json!({}));

    let packet = reviewer.call("review_packet", json!({ "id": "T" }));
    assert!(packet["last_look"]["since"]["patch"].as_str().unwrap().ends_with("-one\n+two\n"));
    assert_eq!((&packet["round"], &packet["comments"][0]["replies"][0]["text"]), (&json!(2), &json!("Mended")));
    follow(&mut reviewer, &packet, "record_review", json!({ "verdict": "approve" }));
    assert_eq!(author.call("comment", json!({ "id": "T" }))["total"], 0);
}
