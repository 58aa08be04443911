//! The digest of a night, and the idle time in it.

use fairway_model::spending::Tokens;
use fairway_model::usage::Usage;
use fairway_rules::tasks::Edit;
use fairway_tests::Story;
use fairway_watching::record_usage;
use serde_json::json;

use crate::{CONFIG, Operations, id};

const PRICES: &str = r#"
[budget]
task_cost = 5
day_cost = 50

[[provider_model_prices]]
provider = "claude"
input_per_million = 2
cached_input_per_million = 0.2
cache_write_per_million = 2.5
cache_write_1h_per_million = 4
output_per_million = 10
"#;

fn uses(story: &mut Story, task: &str, role: &str, tokens: Tokens) {
    let usage =
        Usage { provider: "claude".into(), model: Some("large".into()), role: role.parse().ok(), ..tokens.into() };
    record_usage(&mut story.writer, &id(task), usage).unwrap();
}

/// The digest's period is from 10:00 to 16:00.
fn night() -> Story {
    let mut story = Story::new(&format!("{CONFIG}{PRICES}"));
    story.at("06:00").add("OLD", "").claim("OLD").set_status("OLD", "done");
    story.at("07:00").add("ASKS", "").claim("ASKS").set_status("ASKS", "blocked");
    let after = |dependency| Edit { dependencies: Some(vec![id(dependency)]), ..Edit::default() };
    story.at("08:00").add_with("A", "ops,security", after("OLD")).add_with("B", "ops", after("A"));
    story.add_with("HELD", "", after("ASKS")).add("DROPPED", "").claim("DROPPED");
    // A lies for 10 minutes of the period.
    story.at("10:10").claim("A").evidence("A", "make test", "fail", "").evidence("A", "make test", "fail", "");
    story.at("11:00").evidence("A", "make test", "pass", "").route("A");
    // Its reviewers take 5 and 30 minutes to pick it up, and its author 15 after the last verdict.
    story.at("11:05").notify("A", "ops", "review_acknowledged").at("11:20").review("A", "ops", "approve");
    story.at("11:30").review("A", "security", "approve").at("11:45").set_status("A", "done");
    // 0.2 of input, 0.2 of reads, 0.5 and 0.4 of writes, and 1 of output.
    let parts = [100_000, 1_000_000, 300_000, 100_000, 100_000];
    let [input, cache_read, cache_write, cache_write_1h, output] = parts;
    uses(&mut story, "A", "backend", Tokens { input, cache_read, cache_write, cache_write_1h, output, reasoning: 0 });
    uses(&mut story, "A", "ops", Tokens { output: 20_000, ..Tokens::default() });
    // B lies for 20 minutes from then. Its reviewer takes an hour, and nobody acts on the verdict for the last two.
    story.at("12:05").claim("B").set_status("DROPPED", "cancelled");
    story.at("13:00").route("B").evidence("B", "make lint", "fail", "").at("14:00").review("B", "ops", "reject");
    uses(&mut story, "B", "backend", Tokens { output: 600_000, ..Tokens::default() });
    story.at("17:00").set_status("B", "cancelled");
    story
}

fn period() -> String {
    format!("--since {} --at {}", Story::time("10:00"), Story::time("16:00"))
}

#[test]
fn a_digest_says_what_landed_waits_failed_and_cost() {
    let sandbox = night().sandbox;
    insta::assert_snapshot!(sandbox.ok(&format!("digest {}", period())).stdout);
    insta::assert_snapshot!("as_markdown", sandbox.ok(&format!("digest {} --format markdown", period())).stdout);
    let (digest, usage) =
        (sandbox.json(&format!("digest {}", period())), sandbox.json(&format!("usage report {}", period())));
    assert_eq!((&digest["cost"]["total"], &digest["cost"]["by_task"]), (&usage["total"], &usage["by"]["task"]));
    assert_eq!(digest["landed"][0]["estimated_cost"], 2.5);
    sandbox.ok("digest").says("no watcher is starting or waking agents");
}

#[test]
fn idle_time_equals_that_worked_out_on_paper() {
    let sandbox = night().sandbox;
    let report = sandbox.json(&format!("delivery report {}", period()));
    let figures = |row: &serde_json::Value| {
        let minutes = |key: &str| row[key].as_f64().unwrap() / 60.0;
        json!([row["waiting_for"], row["count"], row["open"], minutes("total_seconds"), minutes("longest_seconds")])
    };
    assert_eq!(
        json!(report["idle"].as_array().unwrap().iter().map(figures).collect::<Vec<_>>()),
        json!([["claim", 2, 0, 30.0, 20.0], ["reviewer", 3, 0, 95.0, 60.0], ["author", 2, 1, 135.0, 120.0]])
    );
    // A's two reviewers were awaited at once.
    assert_eq!(report["summary"]["total_idle_seconds"], (30.0 + 90.0 + 135.0) * 60.0);
    assert_eq!(sandbox.json(&format!("digest {}", period()))["idle"], report["idle"]);
}

#[test]
fn an_empty_project_has_a_digest_of_nothing() {
    let sandbox = Story::new(CONFIG).sandbox;
    insta::assert_snapshot!(sandbox.ok(&format!("digest {}", period())).stdout);
}
