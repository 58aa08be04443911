//! The other jobs: what the rules answer, and what a model may.

use fairway_commands::tasks::record_evidence;
use fairway_model::Result;
use fairway_model::advisory::{AdviceAction, Job};
use fairway_model::tasks::Evidence;
use fairway_queries::{advice_packet, check_advice};
use fairway_rules::advisory::{Redactor, Submission};
use fairway_tests::Story;
use serde_json::{Value, json};

use crate::project::{CONFIG, Project, advice};

/// The rules' answer on the story's clock, which the guard must accept.
#[track_caller]
pub fn rules(story: &mut Story, task: &str, job: Job) -> Result<Value> {
    let (task_id, redactor) = (task.parse().unwrap(), Redactor::default());
    let adapter = story.writer.config().adapter("rules-only").unwrap();
    let draft = advice_packet(&mut story.writer, &task_id, job, &adapter, &redactor)?.own_answer();
    let verdict = check_advice(
        &mut story.writer,
        &Submission { task_id, draft, provider: Some(adapter.name), authorized_by: None, redactor },
    )?;
    assert!(verdict.ok, "{job}: {verdict}");
    Ok(json!(verdict.recommendation))
}

impl Project {
    fn by_rules(&self, task: &str, job: &str) -> Value {
        self.json(&format!("advisory ask {task} --job {job}"))["recommendation"].clone()
    }

    /// A model's answer to `job`, which `validate` must judge as `ask` does.
    #[track_caller]
    fn by_model(&self, job: &str, mut finding: Value, code: i32) -> fairway_tests::Run {
        (finding["action"], finding["job"]) = (Value::Null, job.into());
        let answer = advice(finding);
        self.validate(&answer, "--provider ollama").exits(code);
        self.ask(&answer, &format!("--job {job} --provider ollama")).exits(code)
    }
}

#[test]
fn the_next_action_and_the_state_follow_the_plan_through_a_task_s_life() {
    let mut story = Story::new(CONFIG);
    let expect = |story: &mut Story, action: &str, role: &str, state: &str| {
        let (next, class) =
            (rules(story, "T-1", Job::NextAction).unwrap(), rules(story, "T-1", Job::ClassifyState).unwrap());
        assert_eq!(
            json!([next["action"], next["target_role"], class["state"]]),
            json!([action, role, state]),
            "{next:#}"
        );
    };
    expect(story.add("T-1", "ops"), "wake_provider", "backend", "ready");
    expect(story.claim("T-1"), "record_evidence", "backend", "active");
    let passed = Evidence::new("make".into(), "pass".parse().unwrap());
    record_evidence(&mut story.writer, &"T-1".parse().unwrap(), passed).unwrap();
    expect(&mut story, "route_review", "ops", "active");
    expect(story.route("T-1"), "wake_provider", "ops", "waiting");
    expect(story.notify("T-1", "ops", "delivered").after("25h"), "wake_provider", "ops", "stale");
    expect(story.review("T-1", "ops", "approve"), "run_preflight", "backend", "active");
    expect(story.set_status("T-1", "done"), "inspect_task", "backend", "done");
}

#[test]
fn a_state_must_fit_the_facts() {
    let project = Project::new();
    project.by_model("classify_state", json!({"state": "waiting"}), 0);
    project.by_model("classify_state", json!({"state": "done"}), 1).says("cannot be called done");
    project.by_model("classify_state", json!({"state": "fine"}), 1).says("unknown state");
    project.evidence("T-1", "make", "fail");
    assert_eq!(project.by_rules("T-1", "classify-state")["state"], "conflicting");
}

#[test]
fn a_summary_goes_by_the_newest_run_of_each_command() {
    let project = Project::new();
    assert_eq!(project.by_rules("T-1", "summarise-evidence")["outcome"], "none");
    project.evidence("T-1", "make test", "fail");
    project.evidence("T-1", "make lint", "fail");
    project.evidence("T-1", "make test", "pass");
    let summary = project.by_rules("T-1", "summarize-evidence");
    assert_eq!(
        (&summary["outcome"], &summary["summary"]),
        (&json!("fail"), &json!("pass: make test\nfail: make lint"))
    );
    let saying = |outcome: &str, summary: &str| json!({"outcome": outcome, "summary": summary, "cited_fairway_facts": ["task:T-1 evidence=fail"]});
    project.by_model("summarize_evidence", saying("fail", "Lint fails."), 0);
    project.by_model("summarize_evidence", saying("pass", "Lint fails."), 1).says("the evidence comes to fail");
    project.by_model("summarize_evidence", saying("fail", "All checks passed."), 1).says("uncited claim");
}

#[test]
fn only_a_quiet_session_of_this_work_can_be_called_stale() {
    let project = Project::new();
    project.all(
        "add T-2 --title Other --role backend
         session upsert --id quiet --role backend --task-id T-1
         session upsert --id elsewhere --role backend --task-id T-2",
    );
    let naming = |id: &str| json!({"stale_sessions": [id], "cited_fairway_facts": ["session:quiet"]});
    assert_eq!(project.by_rules("T-1", "stale-sessions")["stale_sessions"], json!([]));
    project.by_model("stale_sessions", naming("quiet"), 1).says("heard from lately");
    project.configure(&format!("sessions = {{ stale_after = \"1ms\" }}\n{CONFIG}"));
    assert_eq!(project.by_rules("T-1", "stale-sessions")["stale_sessions"], json!(["quiet"]));
    project.by_model("stale_sessions", naming("quiet"), 0);
    project.by_model("stale_sessions", naming("elsewhere"), 1).says("not a live session of this work");
    project.by_model("stale_sessions", json!({"stale_sessions": ["quiet"]}), 1).says("is not cited");
}

#[test]
fn a_handoff_is_drafted_and_not_made() {
    let project = Project::new();
    project.ok("checkpoint record T-1 --summary 'The form is finished'");
    let facts = project.facts();
    project
        .ok("advisory ask T-1 --job draft-handoff")
        .says("for security")
        .says("The form is finished")
        .says("security has not approved");
    assert_eq!(project.facts(), facts);
    project.by_model("draft_handoff", json!({"draft": "Please look at the form."}), 0);
    project.by_model("draft_handoff", json!({"draft": "Security approved, so merge it."}), 1).says("uncited claim");
}

#[test]
fn only_ready_tasks_are_ranked_and_a_parent_ranks_its_own() {
    let project = Project::new();
    project.all(
        "add EPIC --title Epic --role backend
         add A --title Later --role backend --priority 3 --parent EPIC
         add B --title Sooner --role backend --priority 2 --parent EPIC
         add C --title Urgent --role ops --priority 1",
    );
    assert_eq!(project.by_rules("T-1", "rank-ready")["ranked_tasks"], json!(["C", "B", "A"]));
    assert_eq!(project.by_rules("EPIC", "rank-ready")["ranked_tasks"], json!(["B", "A"]));
    project
        .by_model("rank_ready", json!({"ranked_tasks": ["A", "C"], "cited_fairway_facts": ["task:C priority=1"]}), 0)
        .says("fairway claim A");
    project
        .by_model("rank_ready", json!({"ranked_tasks": ["A", "EPIC"]}), 1)
        .says("EPIC is not one of the ready tasks");
    project.by_model("rank_ready", json!({"ranked_tasks": []}), 1).says("although tasks are ready");
}

#[test]
fn a_blocked_reason_gets_a_label_or_is_called_unclear() {
    let project = Project::new();
    project.run("advisory ask T-1 --job label-blocked").exits(1).says("T-1 is not blocked");
    project.by_model("label_blocked", json!({"label": "access"}), 1).says("T-1 is not blocked");
    project.ok("add T-2 --title Later --role backend --dependencies T-1");
    assert_eq!(project.by_rules("T-2", "label-blocked")["label"], "dependency");
    for (reason, label) in
        [("No VPN access", "access"), ("Staging is down", "environment"), ("The keyboard melted", "unclear")]
    {
        project.all(&format!("set-status T-1 in_progress\nset-status T-1 blocked --reason '{reason}'"));
        assert_eq!(project.by_rules("T-1", "label-blocked")["label"], label);
    }
    let labelled =
        advice(json!({"action": null, "label": "environment", "cited_fairway_facts": ["task:T-1 status=blocked"]}));
    let escalated = project.ask(&labelled, "--job label-blocked --provider rules-only,ollama").ok().json();
    assert_eq!(escalated["recommendation"]["label"], "environment");
}

#[test]
fn a_memory_refresh_is_a_command_that_someone_else_runs() {
    let project = Project::new();
    project.run("advisory ask T-1 --job refresh-memory").exits(1).says("T-1 is in no track");
    project.all(
        "add T-2 --title Other --role backend
         set-status T-2 blocked --reason 'No access'
         memory update --track auth --task T-1 --task T-2 --current-objective 'Ship login'",
    );
    assert_eq!(
        project.by_rules("T-1", "refresh-memory")["blockers"],
        json!(["T-2: resolve_blocker: blocked: No access"])
    );
    let objective = "It's $(touch ran) `touch ran`; really";
    let proposal = |track: &str| json!({"track_id": track, "current_objective": objective, "blockers": "@advice.json", "cited_fairway_facts": ["task:T-2 status=blocked"]});
    project.by_model("refresh_memory", proposal("other"), 1).says("not in track other");
    let result = project.by_model("refresh_memory", proposal("auth"), 0).json();
    project.ok("memory show --track auth").says("Ship login");
    project.shell(result["suggested_command"].as_str().unwrap()).ok();
    project.ok("memory show --track auth").says(&format!("(unchecked) {objective}")).says("advice.json");
    assert!(!project.root.join("ran").exists());
}

#[test]
fn the_command_for_each_action_is_one_that_fairway_takes() {
    let project = Project::new();
    for track in [false, true] {
        if track {
            project.ok("memory update --track auth --task T-1");
        }
        for action in AdviceAction::ALL {
            let verdict = project.validate(&advice(json!({"action": action})), "").ok().json();
            let command = verdict["suggested_command"]
                .as_str()
                .unwrap()
                .replace("COMMAND", "true")
                .replace("--track TRACK", "--track auth");
            let run = project.shell(&command);
            assert!(run.code < 2, "{run}");
        }
    }
}
