use fairway_tests::{Sandbox, column};
use serde_json::json;

use crate::CONFIG;

const REPORTS: [&str; 4] = ["delivery report", "automation candidates", "usage report", "coordinator report"];

#[test]
fn an_empty_period_gives_an_empty_report_in_every_format() {
    let sandbox = Sandbox::with_config(CONFIG);
    for report in REPORTS {
        let period = if report == "coordinator report" { "" } else { "--since 0s" };
        for format in ["text", "json", "markdown", "csv"] {
            sandbox.ok(&format!("{report} {period} --format {format}")).never_says("NaN").never_says("inf");
        }
    }
    let report = sandbox.json("delivery report");
    assert_eq!(report["summary"]["lead_time"], json!({ "count": 0, "median_seconds": null, "p90_seconds": null }));
    assert_eq!((&report["overhead"]["review_usefulness_ratio"], &report["rows"]), (&json!(null), &json!([])));
    assert!(sandbox.json("delivery report --since 1970-01-01")["series"].as_array().unwrap().len() <= 62);
    sandbox.run("delivery report --since 2999-01-01").exits(1).says("after its end");
    sandbox.run("delivery report --format csv --json").exits(2);
    sandbox.run("automation candidates --threshold 0").exits(2);
}

#[test]
fn reports_write_nothing_and_text_stays_text() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.ok("add T-1 --title '=1+1, \"a\" | <b>\n\u{1b}[2J [x](y)' --role backend");
    sandbox.ok("set-status T-1 done");
    let facts = sandbox.facts();
    for report in REPORTS {
        sandbox.ok(report).never_says("\u{1b}");
        let sheet = sandbox.ok(&format!("{report} --format csv")).stdout;
        csv::Reader::from_reader(sheet.as_bytes())
            .records()
            .for_each(|row| drop(row.expect("every row is as wide as the header")));
    }
    sandbox.ok("delivery report --format csv").says(r#""'=1+1, ""a"" | <b>"#);
    sandbox.ok("delivery report --format markdown").says(r#"| =1+1, "a" \| \<b\> "#).says(r"\[x\](y) |");
    assert_eq!(sandbox.facts(), facts);
}

#[test]
fn a_terminal_that_gives_no_width_gets_whole_rows() {
    let Some(script) = fairway_tests::require("script").filter(|_| cfg!(target_os = "linux")) else { return };
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.shell(&format!("{} -qec 'fairway delivery report' /dev/null", script.display())).ok().says("news to wake");
}

#[test]
fn work_repeated_across_tasks_is_an_automation_candidate() {
    let sandbox = Sandbox::with_config(CONFIG);
    for (task, commit) in [("T-1", "4f2a9c1"), ("T-2", "0be77d3"), ("T-3", "c0ffee1")] {
        sandbox.all(&format!(
            "add {task} --title Work --role backend
             record evidence {task} --command-text './smoke out/{task}.json {commit} T-10' --result pass --as ops
             record notification {task} --domain security --state sent"
        ));
    }
    sandbox.all("record handoff T-1 --to ops --payload go\nrecord handoff T-2 --to ops --payload go");
    let candidates = sandbox.json("automation candidates")["candidates"].clone();
    assert_eq!(column(&candidates, "pattern"), ["./smoke out/<task>.json <commit> T-10", "security:sent"]);
    assert_eq!(column(&candidates, "suggested_surface"), ["fairway_cli", "watcher"]);
    assert_eq!(column(&candidates, "likely_owner"), ["ops", "backend"]);
    assert_eq!(candidates[0]["recent_task_ids"], json!(["T-3", "T-2", "T-1"]));
    assert_eq!(
        sandbox.json("automation candidates --threshold 2")["candidates"][2]["suggested_surface"],
        "packet_template"
    );
    assert_eq!(sandbox.json("automation candidates --at +8d")["candidates"], json!([]));
}

#[test]
fn the_coordinator_report_gathers_what_has_gone_stale() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.all(
        "add T-1 --title Work --role backend --review-domains ops
         session upsert --id agent --role backend --task-id T-1 --pid 1
         route review T-1
         memory append --track auth --decision 'Use passkeys'",
    );
    let (now, later) = (sandbox.json("coordinator report"), sandbox.json("coordinator report --at +2d"));
    assert_eq!((&now["stale_sessions"], &now["stale_memory"]), (&json!([]), &json!([])));
    assert_eq!(column(&now["review_waits"], "state"), ["pending"]);
    assert_eq!(column(&later["stale_sessions"], "id"), ["agent"]);
    assert_eq!(column(&later["review_waits"], "state"), ["stale"]);
    assert_eq!(column(&later["stale_memory"], "track_id"), ["auth"]);
    assert_eq!(
        column(&later["next_actions"], "action"),
        column(&sandbox.json("coordinator plan --at +2d")["actions"], "action")
    );
}
