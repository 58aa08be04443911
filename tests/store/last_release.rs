//! A whole project as version 0.1.0 left it. `fixtures/shop/make` says what is in it.

use fairway_tests::{Sandbox, column};
use serde_json::Value;

use crate::rig::{DATABASE, Rig, fixture, sandbox_with};

const TABLES: [&str; 6] = ["facts", "subjects", "links", "requests", "leases", "shares"];

/// On Postgres too, the store has format 2 and the rows that 0.1.0 wrote.
pub fn shop() -> Option<Sandbox> {
    sandbox_with(&["sqlite3", "git"])?;
    let sandbox = Sandbox::uninitialised();
    let (bundle, store) = (fixture("shop/repo.bundle"), fixture("shop/state.db"));
    let clone = format!("git init -qb empty; git fetch -q '{}' '*:*'; git switch -q main", bundle.display());
    sandbox.shell(&clone).ok();
    let copy = if sandbox.postgres_url().is_some() { "../old.db" } else { DATABASE };
    std::fs::copy(store, sandbox.root.join(copy)).unwrap();
    if sandbox.postgres_url().is_some() {
        let mut script = fairway_database::MIGRATIONS[..2].concat().replace(" TEXT", " TEXT COLLATE \"C\"");
        script +=
            "CREATE TABLE fairway_schema (version BIGINT PRIMARY KEY); INSERT INTO fairway_schema VALUES (1), (2);";
        script
            .extend(TABLES.map(|table| sandbox.sqlite(copy, &format!(".mode insert {table}\nSELECT * FROM {table};"))));
        sandbox.write("../old.sql", script);
        sandbox.shell("psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 --file ../old.sql \"$FAIRWAY_DB\"").ok();
    }
    Some(sandbox)
}

fn recorded(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture("shop").join(name)).unwrap()).unwrap()
}

#[test]
fn it_opens_whole_and_every_task_stands_as_it_did() {
    let Some(sandbox) = shop() else { return };
    let facts = || sandbox.sql("SELECT body FROM facts ORDER BY seq");
    let before = facts();
    let (tasks, expected) = (sandbox.json("list"), recorded("tasks.json"));
    assert_eq!(column(&tasks, "id"), column(&expected, "id"));
    for (task, expected) in tasks.as_array().unwrap().iter().zip(expected.as_array().unwrap()) {
        expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(task[key], *value, "{key} of {task}"));
        sandbox.all(&format!("task-detail {0}\nwhy {0}", task["id"].as_str().unwrap()));
    }
    sandbox.all("db check\nmemory packet --track checkout\ndelivery report");
    assert_eq!(facts(), before);
    assert_eq!(sandbox.sql("SELECT max(version) FROM fairway_schema"), fairway_database::CURRENT.to_string());
    assert_eq!(column(&sandbox.json("share list"), "task_id"), ["ASKED"]);
    let plan = sandbox.json("coordinator plan");
    let actions = column(&plan["actions"], "task_id");
    assert!(
        !["SQUASHED", "UNMERGED", "UNREVIEWED", "DROPPED"].iter().any(|id| actions.contains(&(*id).into())),
        "{plan}"
    );
    sandbox
        .ok("record usage MERGED --provider codex --model large --input-tokens 1200 --request-id usage-1")
        .says("recorded before");
}

#[test]
fn news_that_was_told_stays_told_and_the_rest_goes_out_once() {
    let Some(sandbox) = shop() else { return };
    let to_agents = |wakes: &Value| -> Vec<_> {
        let wakes = wakes.as_array().unwrap().iter().filter(|wake| wake["recipient"] != "escalation");
        wakes.map(|wake| [&wake["task_id"], &wake["recipient"], &wake["kind"]].map(Value::clone)).collect()
    };
    assert_eq!(to_agents(&sandbox.json("wakes list --pending")), to_agents(&recorded("wakes.json")));
    sandbox.ok("coordinator tick --wakes --send --task UNTOLD");
    assert_eq!(to_agents(&sandbox.json("wakes list --pending")).len(), 0);
}

#[test]
fn an_approval_that_it_recorded_holds_for_that_content_alone() {
    let Some(sandbox) = shop() else { return };
    sandbox.shell("git switch -q work-UNTOLD; fairway merge-ready UNTOLD").ok();
    sandbox.shell("echo more >> UNTOLD.txt; git commit -qam More").ok();
    sandbox.run("merge-ready UNTOLD").exits(1);
    sandbox.shell("git switch -q work-APPROVED; fairway merge-ready APPROVED").ok();
    sandbox.shell("git switch -q main; git merge -q --no-ff -m Merge work-APPROVED").ok();
    sandbox.all("set-status APPROVED done --as backend\nclaim LATER --as backend");
}
