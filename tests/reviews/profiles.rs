//! Review profiles: required, inherited, waived and deferred domains.

use fairway_rules::tasks::Edit;
use fairway_rules::wakes::due_wakes;
use fairway_tests::{Sandbox, Story, column, require};

use crate::CONFIG;
use crate::rows::row;

const PROFILES: &str = r#"
[[review_profiles]]
name = "prototype"
mode = "advisory"
match_tags = ["prototype"]
[[review_profiles]]
name = "slice"
match_tags = ["slice"]
required_review_domains = ["security"]
waive_review_domains = ["product"]
defer_review_domains = ["compliance"]
inherit_from_parent = true
inherit_review_domains = ["ops"]
no_inheritance_risk_levels = ["high"]
"#;

fn tagged(tag: &str) -> Edit {
    Edit { tags: Some(vec![tag.into()]), ..Edit::default() }
}

fn slice_of_an_approved_parent(risk_level: Option<&str>) -> Story {
    let mut story = Story::new(&format!("{CONFIG}{PROFILES}"));
    story.in_review("P", "ops,security").review("P", "ops", "approve").review("P", "security", "approve");
    let edit = Edit { parent_id: Some("P".parse().ok()), risk_level: risk_level.map(Into::into), ..tagged("slice") };
    story.add_with("T-1", "ops,product,compliance", edit).claim("T-1").route("T-1");
    story
}

#[test]
fn only_required_domains_block_and_the_others_stay_visible() {
    let mut story = slice_of_an_approved_parent(None);
    let rows = ["compliance", "ops", "product", "security"].map(|domain| row(&mut story, &format!("T-1/{domain}")));
    assert_eq!(
        rows,
        ["cancelled deferred_review", "resolved none", "resolved none", "pending deliver_notification blocking"]
    );
    assert_eq!(
        column(&story.sandbox.json("review-waits list --task T-1"), "policy_status"),
        ["deferred", "inherited", "waived", "required"]
    );
    story.sandbox.run("merge-ready T-1").exits(1);
    assert_eq!(story.review("T-1", "security", "approve").wait("approved:T-1").action.as_str(), "run_merge_ready");
    story.sandbox.all("merge-ready T-1\nset-status T-1 done");
}

#[test]
fn inheritance_ends_with_the_parents_approval_and_never_covers_excluded_risk() {
    let pending = "pending deliver_notification blocking";
    assert_eq!(row(&mut slice_of_an_approved_parent(Some("high")), "T-1/ops"), pending);
    assert_eq!(row(slice_of_an_approved_parent(None).review("P", "ops", "changes"), "T-1/ops"), pending);
}

#[test]
fn under_an_advisory_profile_nothing_blocks_or_wakes() {
    let mut story = Story::new(&format!("{CONFIG}{PROFILES}"));
    story.add_with("T-1", "ops", tagged("prototype")).claim("T-1").route("T-1").at("12:00");
    assert_eq!(row(&mut story, "T-1/ops"), "stale deliver_notification");
    assert_eq!(due_wakes(story.snapshot().view(), &"task:T-1".parse().unwrap()), []);
    story.sandbox.ok("merge-ready T-1").says("ops has not approved");
    story.sandbox.ok("set-status T-1 done");
}

#[test]
fn a_path_rule_sees_what_the_branch_has_committed() {
    let Some(_) = require("git") else { return };
    let profile = "[[review_profiles]]\nname = 'keys'\nmatch_paths = ['keys']\nrequired_review_domains = ['security']";
    let project = Sandbox::with_config(&format!("{CONFIG}{profile}"));
    project
        .shell(
            "git init -qb main; git add .; git commit -qm start; git switch -qc work
        fairway add T-1 --title x --role backend; fairway claim T-1
        mkdir keys keys-old; echo 1 > keys-old/a; git add .; git commit -qm near; fairway merge-ready T-1
        echo 1 > keys/a; git add .; git commit -qm keys",
        )
        .ok();
    project.run("set-status T-1 done").exits(1).says("security has not approved");
}

#[test]
fn retagging_a_started_task_out_of_a_review_needs_a_reason() {
    let project = Sandbox::with_config(&format!("{CONFIG}{PROFILES}"));
    project.all("add T-1 --title x --role backend --review-domains ops\nclaim T-1");
    project.run("update T-1 --tag prototype").exits(1).says("would drop its required review");
}
