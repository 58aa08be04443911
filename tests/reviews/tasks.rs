//! Adding, listing, claiming and moving tasks.

use fairway_tests::{Sandbox, column};

use crate::CONFIG;

#[test]
fn init_keeps_a_config_and_no_other_command_makes_a_project() {
    let project = Sandbox::uninitialised();
    project.run("list").exits(3).says("fairway init");
    assert!(!project.root.join(".fairway").exists());
    project.configure(CONFIG);
    project.run("add T-1 --title x --role backend").exits(3).says("fairway init");
    project.all("init\nadd T-1 --title x --role backend\ninit");
    assert_eq!(project.read(".fairway/config.toml"), CONFIG);
    project.write("deep/below/file", "");
    project.run_in("deep/below", "list").ok().says("T-1");
}

#[test]
fn ready_work_comes_by_priority_then_sequence_and_respects_dependencies() {
    let project = Sandbox::with_config(CONFIG);
    project.all(
        "add A --title x --role backend --priority 2
        add B --title x --role backend --priority 1 --sequence 2
        add C --title x --role backend --priority 1 --sequence 1
        add D --title x --role backend --priority 0 --dependencies C
        add E --title x --role ops --parent A",
    );
    assert_eq!(column(&project.json("ready"), "id"), ["C", "B", "E"]);
    assert_eq!(column(&project.json("ready --as ops"), "id"), ["E"]);
    assert_eq!(column(&project.json("ready --in A"), "id"), ["E"]);
    project.run("claim D").exits(1).says("depends on unfinished work: C");
    project.ok("claim --next --as backend").says("claimed C");
    project.ok("set-status C done");
    assert_eq!(column(&project.json("ready --priority 1"), "id"), ["D", "B"]);
    assert_eq!(column(&project.json("list --status done"), "id"), ["C"]);
    assert_eq!(project.json("list").as_array().unwrap().len(), 5);
}

#[test]
fn a_claim_moves_only_by_a_recorded_take_over() {
    let project = Sandbox::with_config(CONFIG);
    project.all("add T-1 --title x --role backend\nFAIRWAY_SESSION_ID=first claim T-1");
    project.run("claim T-1 --as ops").exits(4).says("held by backend (first)");
    project.run("claim T-1 --as ops --take-over").exits(2).says("--reason");
    project.all("claim T-1 --as ops --take-over --reason 'it crashed'\nupdate T-1 --title y");
    assert_eq!(project.json("task-detail T-1")["task"]["owner"], "ops");
    project.ok("log T-1").says("taken over by ops: it crashed");
}

#[test]
fn configured_transitions_bind_claims_and_moves() {
    let project = Sandbox::with_config(
        "[states]\ntransitions = [['todo', 'blocked'], ['blocked', 'in_progress'], ['*', 'cancelled']]",
    );
    project.ok("add T-1 --title x --role backend");
    project.run("claim T-1").exits(1).says("from todo it can go to: blocked, cancelled");
    project.run("set-status T-1 blocked").exits(1).says("--reason");
    project.all("set-status T-1 blocked --reason 'no access'\nclaim T-1\nset-status T-1 cancelled");
}

#[test]
fn bad_input_names_its_cause_and_writes_nothing() {
    let project = Sandbox::with_config(&format!("[fairway]\ntask_id_pattern = '^T-[0-9]+$'\n{CONFIG}"));
    project.ok("add T-10 --title x --role backend");
    let (facts, long) = (project.facts(), project.write("long.txt", "x".repeat(256 * 1024 + 1)));
    let cases = [
        ("add 'T 2' --title x --role backend", 2, "not a valid task id"),
        ("add X-2 --title x --role backend", 1, "task_id_pattern"),
        ("add T-10 --title x --role backend", 4, "exists already"),
        ("add T-2 --title ' ' --role backend", 2, "no title"),
        ("add T-2 --title x --role frontend", 1, "use one of backend, ops, security"),
        ("add T-2 --title x --role backend --dependencies T-1", 3, "did you mean T-10?"),
        ("update T-10 --parent T-10", 1, "T-10 -> T-10"),
        ("set-status T-10 dnoe", 2, "did you mean done?"),
        ("record review T-10 --reviewer ops --verdict maybe", 2, "approve, changes, reject"),
        ("record notification T-10 --domain ops --state failed", 1, "--reason"),
        ("record evidence T-1 --command-text x --result pass", 3, "there is no task T-1"),
        ("review-waits list --at 03/04/2027", 2, "not an unambiguous time"),
        ("wait block --timeout 5", 2, "not a duration"),
        (&format!("update T-10 --notes @{}", long.display()), 2, "limit of 256 KiB"),
    ];
    for (line, code, cause) in cases {
        project.run(line).exits(code).says(cause);
        let failed = project.run(&format!("--json {line}")).exits(code);
        let error: serde_json::Value = serde_json::from_str(&failed.stderr).unwrap();
        assert!(
            failed.stdout.is_empty() && error["error"]["code"].is_string() && error["error"]["message"].is_string(),
            "{failed}"
        );
    }
    assert_eq!(project.facts(), facts);
}

#[test]
fn a_config_is_explained_by_line() {
    let project = Sandbox::new();
    project.configure("[gates]\nrequire_evidense_before_done = true\n[worktrees]\nroot = '../w'");
    project
        .ok("config validate")
        .says("line 2: unknown key gates.require_evidense_before_done; did you mean require_evidence_before_done")
        .says("worktrees is unused");
    project.ok("list").says("unknown key").never_says("worktrees");
    project.configure("[coordinator]\n\nnotification_ack_timeout = 'soon'");
    project.run("list").exits(1).says("config.toml:3").says("not a duration");
}

#[test]
fn an_empty_value_clears_any_field() {
    let project = Sandbox::with_config(CONFIG);
    project.ok("add A --title x --role backend");
    project.ok("add B --title x --role backend --priority 1 --sequence 2 --kind bug --parent A --notes n --tag t");
    let mut cleared = project.json("update B --priority '' --sequence '' --kind '' --parent '' --notes '' --tag ''");
    let bare = &project.json("task-detail A")["task"];
    ["id", "created_at", "updated_at"].iter().for_each(|key| cleared[key] = bare[key].clone());
    assert_eq!(&cleared, bare);
    project.run("update B --sequence soon").exits(2).says("--sequence");
}

#[test]
fn a_role_or_domain_in_other_letter_case_is_the_same_one() {
    let project = Sandbox::with_config(CONFIG);
    project.ok("add T-1 --title x --role backend --review-domains ops");
    assert_eq!(column(&project.json("ready --role Backend"), "id"), ["T-1"]);
    project.all("claim --next --as BACKEND\nroute review T-1 --reviewer OPS");
    assert_eq!(column(&project.json("list --role Backend"), "owner"), ["backend"]);
    project.ok("wait block --domain Ops --as Ops --timeout 1m").says("give_review");
    project.ok("record notification T-1 --domain Ops --state acknowledged");
    assert_eq!(column(&project.json("review-waits list"), "status"), ["review_acknowledged"]);
    project
        .all("record review T-1 --as ops --verdict approve\nrecord review T-1 --as ops --domain OPS --verdict reject");
    project.run("merge-ready T-1").exits(1).says("ops rejected the work");
}

#[test]
fn a_mistyped_role_does_not_pass_for_one_with_nothing_to_do() {
    let project = Sandbox::with_config(CONFIG);
    project.ok("ready --as bakend").says("did you mean backend?");
    project.ok("list --role bakend").says("did you mean backend?");
    project.run("wait block --domain securty --timeout 1ms").exits(5).says("did you mean security?");
    project.ok("ready --as backend").never_says("did you mean");
}

#[test]
fn the_go_fairways_flags_and_keys_are_taken() {
    let project = Sandbox::with_config("[worktrees]\nroot = 'x'\n[dashboard]\nread_only = true\nauto_open = true");
    let unused = ["line 1: worktrees", "line 4: dashboard.read_only", "line 5: dashboard.auto_open"];
    assert_eq!(
        project.json("config validate")["unused"],
        serde_json::json!(unused.map(|key| format!("{key} is unused")))
    );
    project.all(
        "init --refresh-agent-contract
        coordinator plan --monitor-handback-after 2h --allow-utility-monitor
        coordinator tick --completion-handback-wake --allow-utility-monitor --send --state sent --provider codex --target t",
    );
}
