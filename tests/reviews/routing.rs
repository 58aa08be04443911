//! Who can be asked, known before anyone waits.

use fairway_tests::{Sandbox, column, require};

use crate::CONFIG;

#[test]
fn routing_names_every_unroutable_domain_and_records_nothing() {
    let project = Sandbox::with_config(CONFIG);
    project.all("add T-1 --title x --role backend --review-domains ops,product,compliance\nclaim T-1");
    let facts = project.facts();
    project
        .run("route review T-1")
        .exits(1)
        .says("error: T-1 needs review by compliance, product, and nobody can be asked\nhint: add a role");
    assert_eq!(project.facts(), facts);
    project.ok("set-status T-1 review").says("warning: T-1 needs review by compliance, product");
    assert_eq!(
        column(&project.json("review-waits list"), "action"),
        ["mapping_required", "deliver_notification", "mapping_required"]
    );
}

#[test]
fn preflight_names_every_unfinished_task_and_its_domain() {
    let profile = "[[review_profiles]]\nname = 'p'\nmatch_tags = ['legal']\nrequired_review_domains = ['compliance']";
    let project = Sandbox::with_config(&format!("{CONFIG}{profile}"));
    project.all(
        "add T-1 --title x --role backend --review-domains product,ops
        add T-2 --title x --role backend --tag legal
        add T-3 --title x --role backend --review-domains product
        set-status T-3 cancelled",
    );
    let report = project.run("coordinator preflight --json").exits(1).json();
    assert_eq!(
        report["unroutable"],
        serde_json::json!([{ "task_id": "T-1", "domain": "product" }, { "task_id": "T-2", "domain": "compliance" }])
    );
    project.configure(&format!("{CONFIG}[review_domain_aliases]\nproduct = 'ops'"));
    project.ok("coordinator preflight");
}

#[test]
fn a_domain_is_routed_by_its_target_then_its_alias_then_its_role() {
    let routes = "[review_domain_aliases]\nops = 'security'\nsecurity = 'ops'\n\
        [[provider_targets]]\ndomain = 'ops'\nprovider = 'manual'\ntarget = 'ops-queue'";
    let project = Sandbox::with_config(&format!("{CONFIG}{routes}"));
    project.all("add T-1 --title x --role ops --review-domains backend,ops,security\nclaim T-1");
    let waits = project.json("route review T-1")["review_waits"].clone();
    assert_eq!(column(&waits, "target_id"), ["backend", "ops-queue", "ops-queue"]);
}

#[test]
fn with_no_domain_the_branchs_changes_pick_the_reviewer() {
    let Some(_) = require("git") else { return };
    let routes = "[[review_routes]]\nmatch = 'deploy/*.yml'\nreviewer = 'ops'\n[[review_routes]]\nmatch = 'deploy/**'\nreviewer = 'security'";
    let project = Sandbox::with_config(&format!("{CONFIG}{routes}"));
    project
        .shell(
            "git init -qb main; git add .; git commit -qm start; git switch -qc work
        mkdir -p deploy/keys; echo 1 > deploy/keys/a.yml; git add .; git commit -qm keys
        fairway add T-1 --title x --role backend; fairway claim T-1; fairway route review T-1",
        )
        .ok();
    assert_eq!(column(&project.json("review-waits list"), "domain"), ["security"]);
    project.ok("route review T-1 --path deploy/app.yml");
    assert_eq!(column(&project.json("review-waits list"), "domain"), ["ops", "security"]);
    project.run("route review T-1 --path README.md").exits(1).says("no [[review_routes]] entry matches");
}

#[test]
fn routing_says_who_will_be_told_and_who_will_not() {
    let target = "[[provider_targets]]\ndomain = 'ops'\ntype = 'tmux'\ntarget = '%7'";
    let project = Sandbox::with_config(&format!("{CONFIG}{target}"));
    project.all("add T-1 --title x --role backend --review-domains ops,security\nclaim T-1");
    let routed = project
        .ok("route review T-1")
        .says("ops will be told by the watcher, at tmux %7")
        .says("nobody will tell security");
    routed.says("fairway record notification T-1 --domain security --state sent");
    assert_eq!(project.json("task-detail T-1")["task"]["status"], "review");
}

#[test]
fn the_author_reviews_under_neither_its_role_nor_its_session() {
    let project = Sandbox::with_config(CONFIG);
    project.all("add T-1 --title x --role backend --review-domains security\nFAIRWAY_SESSION_ID=s1 claim T-1 --as ops");
    for reviewer in ["ops", "OPS", "s1"] {
        project
            .run(&format!("record review T-1 --reviewer {reviewer} --domain security --verdict approve"))
            .exits(1)
            .says("is an author");
    }
    project.run("route review T-1 --reviewer ops").exits(1).says("is an author");
    project.ok("record review T-1 --reviewer security --verdict approve");
}
