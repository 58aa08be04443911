use fairway_tests::{Sandbox, column};
use serde_json::{Value, json};

use crate::CONFIG;

const SETUP: &str = r#"
git init -qb main; git commit -qm start --allow-empty
add() { id=$1; shift; fairway add "$id" --title Work --role backend "$@"; }
start() { add "$@"; fairway claim "$1"; }
add READY; start ACTIVE; start DONE; fairway set-status DONE done
start BLOCKED; fairway set-status BLOCKED blocked --reason "no access"

start REVIEWS --review-domains ops,security,operator; fairway route review REVIEWS
fairway record notification REVIEWS --domain ops --state notification_delivered
fairway record notification REVIEWS --domain security --state failed --reason down
start HANDED; fairway record completion-handback HANDED --to ops --next-action deploy

fairway session upsert --id busy --role backend --task-id ACTIVE --pid $$
fairway session upsert --id unproven --role ops
fairway session upsert --id over --role backend --task-id BLOCKED --pid $$; fairway session end over

start LIVE; fairway live-window record LIVE --phase packet_ready --next-owner operator
start UNDECIDED; fairway check UNDECIDED -- true

git worktree add -qb work ../work; cd ../work; echo one > file; git add file; git commit -qm one
start DIRTY --review-domains ops; fairway route review DIRTY; fairway record review DIRTY --reviewer ops --verdict approve
echo two > file; fairway merge-ready DIRTY || true

for id in FLAKY-1 FLAKY-2; do
    add $id; fairway record evidence $id --command-text ./drill --result fail --notes "browser launch failed"
done
"#;

/// Each task that has this action, with who should take it.
fn with_action(plan: &Value, name: &str) -> Vec<String> {
    let actions = plan["actions"].as_array().unwrap().iter().filter(|action| action["action"] == name);
    actions
        .map(|action| format!("{} by {}", action["task_id"].as_str().unwrap(), action["actor"].as_str().unwrap()))
        .collect()
}

fn wait<'a>(plan: &'a Value, wanted: &str) -> [&'a str; 2] {
    let is_wanted = |action: &&Value| action["wait_id"].as_str().is_some_and(|id| id.starts_with(wanted));
    let wait = &plan["actions"].as_array().unwrap().iter().find(is_wanted).unwrap()["wait"];
    ["state", "delivery_status"].map(|key| wait[key].as_str().unwrap())
}

fn sessions(plan: &Value) -> Vec<String> {
    let ids = column(&plan["sessions"], "id").into_iter();
    let mut states: Vec<_> =
        ids.zip(column(&plan["sessions"], "state")).map(|(id, state)| format!("{id} {state}")).collect();
    states.sort();
    states
}

#[test]
fn the_plan_answers_all_seven_questions() {
    let Some(_) = fairway_tests::require("git") else { return };
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox.shell(SETUP).ok();
    let (now, later) = (sandbox.json("coordinator plan"), sandbox.json("coordinator plan --at +13h"));

    // Which tasks are active, blocked, stale, waiting, done or ready?
    let standing = [
        ("active", "ACTIVE"),
        ("blocked", "BLOCKED"),
        ("stale", "REVIEWS"),
        ("waiting", "LIVE"),
        ("done", "DONE"),
        ("ready", "READY"),
    ];
    for (list, task) in standing {
        assert!(now[list].as_array().unwrap().contains(&json!(task)), "{task} is not {list} in {now:#}");
    }

    // Which reviews or handbacks are missing, stale, delivered or failed?
    assert_eq!(wait(&now, "REVIEWS/operator"), ["pending", "missing_notification"]);
    assert_eq!(wait(&now, "REVIEWS/ops"), ["pending", "notification_delivered"]);
    assert_eq!(wait(&now, "REVIEWS/security"), ["notification_failed", "notification_failed"]);
    assert_eq!(wait(&later, "REVIEWS/ops"), ["stale", "notification_delivered"]);
    assert_eq!(wait(&later, "completion:"), ["stale", "handoff_recorded"]);

    // Which provider sessions are active, stale, complete or missing proof?
    let unproven_for_a_while = sandbox.json("coordinator plan --at +3h");
    assert_eq!(sessions(&unproven_for_a_while), ["busy working", "over complete", "unproven missing_proof"]);
    assert_eq!(sessions(&later)[0], "busy stale");

    // Which live-operation phase is waiting for the next actor?
    assert_eq!(with_action(&now, "advance_live_window"), ["LIVE by operator"]);
    assert_eq!(with_action(&later, "handle_missed_deadline"), ["LIVE by operator"]);
    sandbox.ok("coordinator plan").says("phase packet_ready waits for operator");

    // Which task has evidence but still needs an explicit status decision?
    assert_eq!(with_action(&now, "decide_status"), ["UNDECIDED by backend"]);

    // Which reviewed task is blocked only by a commit boundary?
    assert_eq!(with_action(&now, "commit_changes"), ["DIRTY by backend"]);
    assert_eq!(sandbox.json("audit failure-routing --task DIRTY")["findings"][0]["failure_class"], "commit_boundary");

    // Which repeated failure class should create a scoped follow-up?
    assert_eq!(with_action(&now, "create_follow_up"), ["FLAKY-2 by coordinator"]);
    sandbox.ok("coordinator plan").says("browser_surface has failed 2 times on FLAKY-2, FLAKY-1");
    sandbox.ok("audit failure-routing --apply FLAKY-2/browser_surface");
    assert!(with_action(&sandbox.json("coordinator plan"), "create_follow_up").is_empty());
}
