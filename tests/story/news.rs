//! What the story's agents rely on, one rule at a time.

use fairway_tests::{Sandbox, column};

const CONFIG: &str = "roles = [{ name = 'backend' }, { name = 'ops' }]";

fn actions(sandbox: &Sandbox, role: &str) -> Vec<String> {
    let run = sandbox.run(&format!("wait block --ready --timeout 0s --json --as {role}"));
    if run.code == 5 { Vec::new() } else { column(&run.ok().json(), "action") }
}

#[test]
fn an_idle_agent_sleeps_until_a_task_of_its_role_is_ready() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.all("add T-1 --title First --role ops\nadd T-2 --title Second --role backend --dependencies T-1");
    assert!(actions(&sandbox, "backend").is_empty());
    let idle = sandbox.spawn("wait block --ready --as backend");
    sandbox.ok("set-status T-1 done");
    idle.finish().ok().says("$ fairway claim T-2");
    assert_eq!(actions(&sandbox, "backend"), ["claim_task"], "it is offered until it is claimed");
    assert_eq!(column(&sandbox.json("coordinator plan")["actions"], "action"), ["claim_task"], "nobody is parked");
    sandbox.run("wait block --timeout 0s --as backend").exits(5);
}

#[test]
fn work_in_hand_comes_before_new_work_and_its_row_says_what_to_do() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.all(
        "add T-1 --title First --role backend --review-domains ops
         add T-2 --title Second --role backend
         claim T-1
         route review T-1 --commit c1",
    );
    let request = &sandbox.json("wait block --as ops")[0];
    assert_eq!([&request["action"], &request["commit_sha"]], ["give_review", "c1"]);
    sandbox.ok("record review T-1 --as ops --verdict changes --reason 'Rename it'");
    assert_eq!(
        sandbox.json("wait list")[0]["answer"],
        serde_json::Value::Null,
        "a row that can be pushed has no reason"
    );
    let verdict = &sandbox.json("wait block --ready --as backend")[0];
    assert_eq!([&verdict["outcome"], &verdict["answer"]], ["changes", "Rename it"]);
    assert_eq!(actions(&sandbox, "backend"), ["claim_task"]);
    sandbox.ok("record completion-handback T-1 --to ops --next-action 'Ship it' --as backend");
    sandbox.ok("wait block --as ops").says("act_on_handback").says("Ship it").never_says("has not been told");
}

#[test]
fn a_turn_in_a_live_window_is_told_once_to_whoever_asks_for_work() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.all(
        "add T-1 --title Deploy --role backend\nclaim T-1\nlive-window record T-1 --phase packet_ready --as backend",
    );
    assert!(actions(&sandbox, "backend").is_empty(), "it knows what it recorded");
    sandbox.ok("live-window record T-1 --phase approvals_ready --next-owner ops --as backend");
    assert_eq!(actions(&sandbox, "ops"), ["advance_live_window"]);
    assert!(actions(&sandbox, "ops").is_empty());
    sandbox.ok("live-window record T-1 --phase blocked");
    assert_eq!(sandbox.json("wait block live:T-1 --as ops")[0]["outcome"], "blocked");
}

#[test]
fn a_branch_that_is_checked_out_nowhere_can_be_judged_from_the_top_of_a_checkout() {
    let Some(_) = fairway_tests::require("git") else { return };
    let sandbox = Sandbox::with_config(CONFIG);
    let script = "git init -qb main; git commit -qm start --allow-empty; git switch -qc work
        echo work > file; git add file; git commit -qm work
        fairway add T-1 --title Work --role backend; fairway claim T-1; git switch -q main; touch unrelated";
    sandbox.shell(script).ok();
    sandbox.ok("merge-ready T-1").never_says("unrelated");
}
