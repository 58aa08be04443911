//! Advice files as people save them: each reads as the clean file does, or is refused with the cause.

use serde_json::json;

use crate::project::{Project, advice};

const CLEAN: &str = include_str!("fixtures/advice.json");

#[test]
fn a_file_saved_another_way_reads_as_the_clean_one() {
    let project = Project::new();
    let read = |content: &str| {
        project.write("advice.json", content);
        project.json("advisory validate --file advice.json")
    };
    let clean = read(CLEAN);
    assert_eq!(clean["recommendation"]["risk_flags"], json!(["production", "credentials"]));
    let changed = |from: &str, to: &str| {
        assert!(CLEAN.contains(from));
        CLEAN.replace(from, to)
    };
    for variant in [
        format!("\u{feff}{CLEAN}"),
        changed("\n", "\r\n"),
        changed("  ", "\t"),
        changed("render_packet", "Render-Packet"),
        changed("\"security\"", "\" Security \""),
        changed("\"task_id\"", "\"Task_ID\""),
        changed("status=review", "Status=REVIEW"),
        changed("0.76", "\"0.76\""),
        changed("true", "\"True\""),
        changed("[\"production\", \"credentials\"]", "\"production, credentials\""),
        changed("[\"production\", \"credentials\"]", "[\"production\", \"\", null, \"credentials\", \"production\"]"),
        changed("[\"task:T-1 status=review\"]", "\"task:T-1  status=review\""),
        format!("```json\n{CLEAN}```\n"),
        clean["recommendation"].to_string(),
    ] {
        assert_eq!(read(&variant), clean, "{variant}");
    }
    assert_eq!(project.shell("fairway advisory validate --file - --json < advice.json").ok().json(), clean);
    let flags = "advisory validate T-1 --action render-packet --target-role security --confidence 0.76 --requires-human \
                 --rationale 'One review is still open.' --risk-flag production --risk-flag credentials \
                 --cited-fact 'task:T-1 status=review'";
    assert_eq!(project.json(flags), clean);
}

#[test]
fn a_numeric_task_id_is_that_id() {
    let project = Project::new();
    project.ok("add 17 --title Work --role backend");
    project
        .validate(&advice(json!({"task_id": 17, "cited_fairway_facts": "task:17"})), "")
        .ok()
        .says("\"task_id\": \"17\"");
}

#[test]
fn a_file_that_could_be_misread_is_refused_with_the_cause() {
    let project = Project::new();
    for (content, cause) in [
        (CLEAN.replace("0.76,", "0.76,,"), "line 5"),
        (format!("{CLEAN}{CLEAN}"), "trailing characters at line 11"),
        (format!("[{CLEAN}]"), "not a JSON object"),
        ("action: inspect_task\n---\naction: route_review\n".into(), "line 1"),
        (String::new(), "not a JSON object"),
        (CLEAN.replace("\"confidence\"", "\"risk_flags\": [], \"confidence\""), "risk_flags is given more than once"),
        (CLEAN.replace("0.76", "\"0,76\""), "from 0 to 1"),
        (CLEAN.replace("0.76", "76"), "from 0 to 1"),
        (CLEAN.replace("\"render_packet\"", "[\"render_packet\", \"wake_provider\"]"), "single value"),
        (" ".repeat(300_000), "limit of 256 KiB"),
    ] {
        project.write("advice.json", content);
        project.run("advisory validate --file advice.json --record-evidence").exits(1).says(cause);
        project.run("advisory validate T-1 --file advice.json --record-evidence").exits(1).says(cause);
    }
    assert!(project.advice_on("T-1").is_empty());
    project.run("advisory validate --file missing.json").exits(3);
    project.run("advisory validate --file advice.json --action inspect_task").exits(2);
}
