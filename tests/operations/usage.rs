use fairway_tests::{Sandbox, column};
use serde_json::{Value, json};

use crate::CONFIG;

const PRICES: &str = r#"
[[provider_model_prices]]
provider = "codex"
model = "big"
input_per_million = 2
cached_input_per_million = 0.5
output_per_million = 10
reasoning_per_million = 20

[[provider_model_prices]]
provider = "codex"
total_per_million = 1
"#;

fn project() -> Sandbox {
    let sandbox = Sandbox::with_config(&format!("{CONFIG}{PRICES}"));
    sandbox.all("add T-1 --title Work --role backend\nadd T-2 --title Work --role ops");
    sandbox
}

#[test]
fn each_way_of_counting_gives_the_tokens_and_cost_worked_out_on_paper() {
    let sandbox = project();
    let cases = [
        // 400,000 at 2, 600,000 at 0.5 and 100,000 at 10.
        (
            "--model BIG --input-tokens 1000000 --cached-input-tokens 600000 --output-tokens 100000",
            json!([1_100_000, 2.1]),
        ),
        (
            "--model big --uncached-input-tokens 400000 --cached-input-tokens 600000 --output-tokens 100000",
            json!([1_100_000, 2.1]),
        ),
        // Reasoning inside the output, and then beside it.
        ("--model big --input-tokens 0 --output-tokens 3000 --reasoning-tokens 1000", json!([3000, 0.04])),
        (
            "--model big --input-tokens 0 --output-tokens 3000 --reasoning-tokens 1000 --total-tokens 4000",
            json!([4000, 0.05]),
        ),
        ("--model small --started-token-snapshot 100 --completed-token-snapshot 600", json!([500, 0.0005])),
        ("--model big --total-tokens 500", json!([500, null])),
        ("--model big --input-tokens 500", json!([null, null])),
        ("--total-tokens 0", json!([0, 0.0])),
    ];
    for (place, (flags, _)) in cases.iter().enumerate() {
        sandbox.ok(&format!("record usage T-1 --provider Codex --phase {place} {flags}"));
    }
    for row in sandbox.json("usage report --by phase")["by"]["phase"].as_array().unwrap() {
        let (flags, expected) = &cases[row["key"].as_str().unwrap().parse::<usize>().unwrap()];
        assert_eq!(json!([row["total_tokens"], row["estimated_cost"]]), *expected, "{flags}");
    }
    let total = sandbox.json("usage report")["total"].clone();
    let figures =
        ["records", "total_tokens", "uncounted_records", "estimated_cost", "unpriced_records"].map(|key| &total[key]);
    assert_eq!(json!(figures), json!([8, 2_208_000, 1, 4.2905, 2]));
}

#[test]
fn unknown_is_never_zero() {
    let sandbox = project();
    sandbox.all("record usage T-1 --provider codex --total-tokens 700\nrecord usage T-2 --provider shell");
    let report = sandbox.json("usage report");
    assert_eq!(column(&report["by"]["role"], "key"), ["backend", "ops"]);
    assert_eq!(column(&report["by"]["model"], "key"), ["codex/unknown", "shell/unknown"]);
    assert_eq!(report["by"]["task"][1]["total_tokens"], Value::Null);
    sandbox.ok("usage report --format csv").says("task,T-2,1,unknown,unknown,unknown,unknown,unknown,1,unknown,1");
    sandbox.ok("usage report --task T-1").says("\t700\t0\t0.0007\t").never_says("T-2");
}

#[test]
fn contradictions_and_secrets_are_refused() {
    let sandbox = project();
    let facts = sandbox.facts();
    for (flags, code, words) in [
        ("--input-tokens -5", 2, "cannot be negative"),
        ("--input-tokens 1.5", 2, "whole number"),
        ("--input-tokens 5 --cached-input-tokens 6", 1, "--uncached-input-tokens"),
        ("--input-tokens 5 --output-tokens 5 --total-tokens 9", 1, "more than --total-tokens"),
        ("--started-token-snapshot 5 --completed-token-snapshot 4", 1, "is below"),
        ("--started-at 2026-01-02 --completed-at 2026-01-01", 1, "is before"),
        ("--elapsed-seconds NaN", 1, "zero or more"),
        ("--metadata API-Key=hunter2", 1, "names a secret"),
        ("--metadata system_prompt=hunter2", 1, "names a secret or content"),
        ("--metadata hunter2", 2, "a key and a value"),
    ] {
        sandbox
            .run(&format!("record usage T-1 --provider codex {flags}"))
            .exits(code)
            .says(words)
            .never_says("hunter2");
    }
    assert_eq!(sandbox.facts(), facts);
    sandbox.ok("record usage T-1 --provider codex --metadata prompt_tokens=5 --metadata run=nightly");
    sandbox.configure("[[provider_model_prices]]\nprovider = 'codex'\ninput_per_million = -1");
    sandbox.run("usage report").exits(1).says("config.toml:3").says("zero or more");
}
