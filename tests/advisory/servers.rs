//! The HTTP providers, against a server that behaves and one that does not.

use fairway_tests::{column, reserved_address};
use serde_json::{Value, json};

use crate::mock::Reply;
use crate::project::{Project, advice};

const SERVERS: [&str; 3] = ["ollama", "llama", "hosted"];

fn valid() -> Reply {
    Reply::json(&advice(json!({})))
}

impl Project {
    /// Asks, and checks that nothing but a count of tokens was recorded.
    #[track_caller]
    fn fails(&self, provider: &str, replies: Vec<Reply>, code: i32, cause: &str) {
        let without_usage = || {
            let mut detail = self.json("task-detail T-1");
            detail["usage"] = Value::Null;
            detail["waits"].as_array_mut().unwrap().iter_mut().for_each(|wait| wait["last_checked_at"] = Value::Null);
            detail
        };
        let (before, asked) = (without_usage(), replies.len());
        self.mock.script(replies);
        self.run(&format!("advisory ask T-1 --provider {provider} --record-evidence"))
            .exits(code)
            .says(cause)
            .says("needs a person");
        assert!(self.mock.requests().len() <= asked);
        assert_eq!(without_usage(), before);
    }
}

#[test]
fn each_server_is_held_to_the_facts_and_actions_of_the_packet() {
    let project = Project::new();
    for provider in SERVERS {
        project.mock.script([valid()]);
        let result = project.json(&format!("advisory ask T-1 --provider {provider} --show-packet"));
        assert_eq!(result["recommendation"]["provider"], provider);
        let (request, packet) = (&project.mock.requests()[0], &result["packet"]);
        let schema = if provider == "ollama" {
            &request["format"]
        } else {
            &request["response_format"]["json_schema"]["schema"]
        };
        assert_eq!(schema["properties"]["action"]["enum"], packet["allowed_actions"]);
        assert_eq!(
            schema["properties"]["cited_fairway_facts"]["items"]["enum"],
            json!(column(&packet["facts"], "cite"))
        );
        assert!(project.mock.prompts()[0].contains(&packet.to_string()), "the packet shown is not the one sent");
    }
}

#[test]
fn usage_is_recorded_and_neither_prompt_nor_reply_is() {
    let project = Project::new();
    for provider in SERVERS {
        project.mock.script([Reply::Says("Certainly, a pleasure".into()), valid()]);
        project.ok(&format!("advisory ask T-1 --provider {provider}"));
    }
    let usage = &project.json("task-detail T-1")["usage"];
    assert_eq!(
        column(usage, "provider"),
        ["local_ollama", "local_ollama", "local_llamacpp", "local_llamacpp", "acme", "acme"]
    );
    assert_eq!(
        (column(usage, "input_tokens"), column(usage, "output_tokens")),
        (vec!["700".to_owned(); 6], vec!["60".to_owned(); 6])
    );
    assert_eq!((&usage[5]["model"], &usage[5]["cached_input_tokens"]), (&json!("large"), &json!(100)));
    project.ok("log --json").says("advisory").never_says("You advise").never_says("pleasure").never_says("One review");
}

#[test]
fn an_invalid_reply_gets_one_retry_with_the_reasons() {
    let project = Project::new();
    let invalid = Reply::json(&advice(json!({"action": "deploy", "cited_fairway_facts": ["task:T-1 status=done"]})));
    project.mock.script([invalid.clone(), valid()]);
    assert_eq!(column(&project.json("advisory ask T-1 --provider llama")["attempts"], "outcome"), ["invalid", "valid"]);
    let prompts = project.mock.prompts();
    assert!(
        !prompts[0].contains("rejected")
            && prompts[1].contains("unknown action")
            && prompts[1].contains("status is review")
    );

    project.mock.script([invalid.clone(), invalid, valid()]);
    project.run("advisory ask T-1 --provider llama").exits(1);
    assert_eq!(project.mock.requests().len(), 2);
}

#[test]
fn a_retry_cannot_get_an_action_through_by_dropping_its_risk_flags() {
    let project = Project::new();
    let flagged = Reply::json(&advice(json!({"risk_flags": ["production"], "requires_human": true})));
    project.fails("llama", vec![flagged.clone(), valid()], 1, "has low trust");
    project.mock.script([flagged, Reply::json(&advice(json!({"action": "inspect_task"})))]);
    project.ok("advisory ask T-1 --provider llama");
}

#[test]
fn json_in_a_fence_or_after_thinking_is_read() {
    let (project, json) = (Project::new(), advice(json!({})));
    for reply in [
        format!("```json\n{json:#}\n```"),
        format!("Here it is:\n```\n{json}\n```\nEnjoy."),
        format!("<think>{{hm}}</think>\n{json}"),
    ] {
        project.mock.script([Reply::Says(reply)]);
        assert_eq!(project.json("advisory ask T-1 --provider ollama")["recommendation"]["action"], "wake_provider");
    }
}

#[test]
fn a_server_that_misbehaves_gives_a_clear_result_and_changes_nothing() {
    let project = Project::new();
    for provider in SERVERS {
        project.fails(provider, vec![Reply::Says("I would merge it.".into()); 2], 1, "not a JSON object");
        project.fails(provider, vec![Reply::CutShort; 2], 1, "cut short");
        project.fails(provider, vec![Reply::Raw(200, " ".repeat(3 << 20))], 1, "limit of 1 MiB");
        project.fails(provider, vec![Reply::Raw(200, "<html>Welcome</html>".into())], 1, "not a chat reply");
        project.fails(provider, vec![Reply::Raw(404, String::new())], 1, "has the model");
        project.fails(provider, vec![Reply::Raw(503, String::new())], 5, "HTTP 503");
    }
    project.fails("hosted", vec![Reply::Refuses], 1, "refused to answer");
    project.fails("hosted", vec![Reply::Raw(429, String::new())], 5, "HTTP 429");
    project.fails(
        "hosted",
        vec![Reply::Says(format!("{{\"rationale\":{}", "[".repeat(100_000))); 2],
        1,
        "recursion limit",
    );
    project.fails("hosted", vec![Reply::Says("{ ".repeat(200_000)); 2], 1, "limit of 256 KiB");
    project.fails("hasty", vec![Reply::Hangs], 5, "timed out");
}

#[test]
fn a_server_that_is_down_or_not_set_up_says_so() {
    let mut project = Project::new();
    let address = reserved_address().to_string();
    project
        .run(&format!("MODEL_URL=http://{address}/v1 advisory ask T-1 --provider hosted"))
        .exits(5)
        .says("cannot reach")
        .never_says(&address);
    project.run("MODEL_URL=ftp://models advisory ask T-1 --provider hosted").exits(1).says("http:// or https://");
    project
        .run("MODEL_KEY=wrong-key advisory ask T-1 --provider hosted")
        .exits(1)
        .says("HTTP 401")
        .never_says("wrong-key");
    project.sandbox.environment.remove("MODEL_KEY");
    project.fails("hosted", Vec::new(), 1, "MODEL_KEY is not set");
    project.fails("noop", Vec::new(), 1, "gives no advice");
}

#[test]
fn a_server_that_takes_no_schema_is_asked_without_one() {
    let project = Project::new();
    project.mock.script([Reply::Raw(400, "response_format is unavailable".into()), valid()]);
    project.ok("advisory ask T-1 --provider hosted");
    assert!(project.mock.requests()[1]["response_format"].is_null());
}

#[test]
fn a_model_on_this_machine_is_never_reached_through_a_proxy() {
    let (project, proxy) = (Project::new(), crate::mock::Mock::start());
    project.mock.script([valid()]);
    project.ok(&format!("HTTP_PROXY={} advisory ask T-1 --provider llama", proxy.url));
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_repeated_request_records_its_advice_once() {
    let project = Project::new();
    for _ in 0..2 {
        project.ask(&advice(json!({})), "--provider llama --record-evidence --request-id once").ok();
    }
    assert_eq!(project.advice_on("T-1").len(), 1);
}
