//! Several providers, tried in order, and none at all.

use fairway_tests::{Sandbox, column};
use serde_json::json;

use crate::mock::Reply;
use crate::project::{CONFIG, Project, advice};

fn sure(confidence: f64) -> Reply {
    Reply::json(&advice(json!({"confidence": confidence})))
}

#[test]
fn an_invalid_unsure_or_missing_answer_goes_to_the_next_provider() {
    let project = Project::new();
    let prose = Reply::Says("Hm.".into());
    project.mock.script([prose.clone(), prose, sure(0.49), Reply::Raw(500, String::new()), sure(0.5)]);
    let result = project.json("advisory ask T-1 --provider ollama,llama,llama,hosted,rules-only --record-evidence");
    assert_eq!(
        column(&result["attempts"], "outcome"),
        ["invalid", "invalid", "low_confidence", "unavailable", "valid"]
    );
    assert_eq!(column(&project.advice_on("T-1").into(), "provider"), ["hosted"]);
}

#[test]
fn when_nobody_is_sure_it_needs_a_person() {
    let project = Project::new();
    project.mock.script([sure(0.2), sure(0.4)]);
    let result = project.run("advisory ask T-1 --provider ollama,hosted --record-evidence --json").exits(1).json();
    assert_eq!((&result["needs_person"], &result["ok"]), (&json!(true), &json!(false)));
    assert!(project.advice_on("T-1").is_empty());

    project.configure(&format!("advisory = {{ min_confidence = 0.3 }}\n{CONFIG}"));
    project.mock.script([sure(0.2), sure(0.4)]);
    project.ok("advisory ask T-1 --provider ollama,hosted").says("from hosted");
    project.mock.script([sure(0.2)]);
    project.ok("advisory ask T-1 --provider ollama").says("confidence is under 0.3");
}

#[test]
fn with_no_provider_configured_the_rules_answer() {
    let sandbox = Sandbox::new();
    sandbox.ok("add T-1 --title Work --role backend");
    let facts = sandbox.facts();
    assert_eq!(column(&sandbox.json("advisory adapters"), "name"), ["rules-only"]);
    sandbox
        .ok("advisory ask T-1")
        .says("valid advice on T-1 from rules-only: wake_provider for backend")
        .says("claim_task");
    assert_eq!(sandbox.facts(), facts);
}

#[test]
fn adapters_are_listed_without_their_addresses_or_keys() {
    let project = Project::new();
    let listed =
        project.ok("advisory adapters --json").never_says(&project.mock.url).never_says(crate::mock::KEY).json();
    assert_eq!(column(&listed, "name"), ["rules-only", "ollama", "llama", "hosted", "narrow", "shown", "hasty"]);
    assert_eq!(column(&listed, "trust")[1..4], ["low", "low", "high"]);
    project.ok("advisory adapters --include-disabled").says("off\tlocal_llamacpp\tdisabled");
}

#[test]
fn a_bad_adapter_is_refused_with_its_line() {
    let sandbox = Sandbox::new();
    for (line, cause) in [
        ("type = \"gpt\"", "unknown provider type"),
        ("allowed_actions = [\"merge\"]", "unknown action"),
        ("endpoint_env = \"https://models.example/v1\"", "name of an environment variable"),
        ("token_env = \"sk-abcdef\"", "name of an environment variable"),
        ("timeout = \"0s\"", "timeout is zero"),
    ] {
        sandbox.configure(&format!("[[advisory_provider_adapters]]\nname = \"a\"\n{line}\n"));
        sandbox.run("advisory adapters").exits(1).says("config.toml:3").says(cause).never_says("sk-abcdef");
    }
    sandbox.configure("[[advisory_provider_adapters]]\nname = \"rules-only\"\ntype = \"local_ollama\"\n");
    sandbox.run("advisory adapters").exits(1).says("must send nothing");
}
