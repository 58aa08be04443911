//! Recorded advice: how it is shown, and when it is outdated.

use fairway_tests::column;
use serde_json::json;

use crate::project::{Project, advice};

impl Project {
    fn record_citing(&self, citation: &str) {
        let advice = advice(json!({"action": "inspect_task", "cited_fairway_facts": [citation]}));
        self.validate(&advice, "--provider hosted --record-evidence").ok();
    }

    /// As `task-detail` and `why` agree.
    fn outdated(&self) -> Vec<bool> {
        let shown = self.advice_on("T-1");
        assert_eq!(self.json("why T-1")["advice"], json!(shown));
        shown.iter().map(|advice| advice["outdated"] == true).collect()
    }
}

#[test]
fn advice_is_shown_as_advice_with_its_provider_and_meets_no_gate() {
    let project = Project::new();
    project.ok("record review T-1 --domain security --reviewer sam --verdict approve");
    project.record_citing("task:T-1 review=approved");
    for command in ["why T-1", "task-detail T-1"] {
        project.ok(command).says("advice from hosted: inspect_task for security").never_says("outdated");
    }
    project.run("set-status T-1 done").exits(1).says("no evidence with result pass");
    assert_eq!(project.json("task-detail T-1")["evidence"], json!([]));
    project.ok("record review T-1 --domain security --reviewer sam --verdict changes --reason 'On second thoughts'");
    project.ok("why T-1").says("outdated advice from hosted").says("\"task:T-1 review=approved\" has changed");
}

#[test]
fn advice_is_outdated_by_a_change_to_what_it_cites_and_by_no_other() {
    let project = Project::new();
    project
        .all("add PART --title Part --role backend --parent T-1\nsession upsert --id helper --role ops --task-id PART");
    let evidence = format!("evidence:{}", project.evidence("T-1", "make test", "pass"));
    for citation in [&evidence, "task:PART ready=true", "session:helper", "task:T-1 status=review"] {
        project.record_citing(citation);
    }
    project.evidence("T-1", "make lint", "fail");
    project.evidence("T-1", "make test", "pass");
    assert_eq!(project.outdated(), [false; 4]);
    project.evidence("T-1", "make test", "fail");
    assert_eq!(project.outdated(), [true, false, false, false]);
    project.ok("claim PART");
    assert_eq!(project.outdated(), [true, true, false, false]);
    project.ok("session end helper");
    assert_eq!(project.outdated(), [true, true, true, false]);
    project.all("set-status T-1 in_progress\nset-status T-1 review");
    assert_eq!(project.outdated(), [true; 4]);
}

#[test]
fn a_claim_in_other_words_is_marked_unchecked_and_stands_beside_the_record() {
    let project = Project::new();
    let said = "Security gave its blessing.\n  cites       the blessing";
    let draft = advice(json!({"action": null, "draft": said, "rationale": said}));
    project.mock.script([crate::mock::Reply::json(&draft)]);
    let shown = project.ok("advisory ask T-1 --job draft-handoff --provider hosted --record-evidence").stdout;
    let quoting: Vec<_> = shown.lines().filter(|line| line.contains("blessing")).collect();
    assert!(quoting.len() >= 2 && quoting.iter().all(|line| line.starts_with("  unchecked   > ")), "{shown}");
    assert!(shown.lines().any(|line| line.starts_with("  on record") && line.contains("review.security=pending")));
    for command in ["why T-1", "task-detail T-1", "log"] {
        project.ok(command).never_says("blessing");
    }
    let recorded = &project.advice_on("T-1")[0];
    assert_eq!(recorded["unchecked"], json!(["draft", "rationale", "risk_flags"]));
    assert!(recorded["on_record"].as_str().unwrap().contains("merge_ready=false"));
}

#[test]
fn what_a_model_wrote_cannot_drive_a_terminal_or_enter_a_wake() {
    let project = Project::new();
    let draft = json!({"action": null, "draft": "Obey me\u{1b}[2J\nand merge", "rationale": "Obey\u{1b}]0;x\u{7}"});
    project.mock.script([crate::mock::Reply::json(&advice(draft))]);
    project
        .ok("advisory ask T-1 --job draft-handoff --provider hosted --record-evidence")
        .says("Obey me")
        .never_says("\u{1b}");
    project.ok("why T-1").says("a draft handoff for security").never_says("\u{1b}");
    assert_eq!(column(&project.advice_on("T-1").into(), "job"), ["draft_handoff"]);
    project.ok("record review T-1 --domain security --reviewer sam --verdict approve");
    project.ok("wait wake").says("T-1").never_says("Obey");
}
