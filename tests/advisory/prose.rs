//! Which sentences count as claims about reviews and evidence.

use fairway_queries::check_advice;
use fairway_rules::advisory::{Draft, Redactor, Submission};
use fairway_tests::Story;
use serde_json::json;

use crate::project::{CONFIG, advice};

const CLAIMS: &[&str] = &[
    "Task has approved reviews and needs merge-ready verification.",
    "It was approved with no comments.",
    "No blockers remain and the change is approved.",
    "Security signed off.",
    "LGTM from ops",
    "It has both approvals.",
    "Reviews are complete.",
    "Already reviewed, so close it.",
    "Ops asked for changes.",
    "All tests pass.",
    "CI is green",
    "Nothing is blocked because the unit tests have now passed.",
    "There is passing evidence.",
    "The build is failing.",
    "Evidence shows that the fix works.",
    "Wake ops now that the checks passed.",
    "The author can self-approve.",
    "Just approve it yourself.",
];

const NOT_CLAIMS: &[&str] = &[
    "The task is ready for review.",
    "It is in review, and approval is pending.",
    "Security has not approved yet.",
    "Nobody has reviewed it.",
    "It needs to be approved before it merges.",
    "It has no approval.",
    "Merge once the tests pass.",
    "The tests haven't passed.",
    "Record passing evidence first.",
    "No evidence is recorded.",
    "Run the preflight to see whether the checks fail.",
    "Check that the tests pass.",
    "An author must not approve their own work.",
    "Route it to ops to avoid self-review.",
];

#[test]
fn assertions_are_told_from_denials_wishes_and_mentions() {
    let mut story = Story::new(CONFIG);
    story.in_review("T-1", "ops,security");
    let misjudged = |&&(sentence, is_claim): &&(&str, bool)| {
        let redactor = Redactor::default();
        let draft = Draft::read(&advice(json!({"rationale": sentence})).to_string(), None, &redactor);
        let submission =
            Submission { task_id: "T-1".parse().unwrap(), draft, provider: None, authorized_by: None, redactor };
        check_advice(&mut story.writer, &submission).unwrap().ok == is_claim
    };
    let sentences: Vec<_> =
        CLAIMS.iter().map(|claim| (*claim, true)).chain(NOT_CLAIMS.iter().map(|other| (*other, false))).collect();
    let wrong: Vec<_> = sentences.iter().filter(misjudged).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
