//! Someone else reviewed it, and whoever closes it may.

use crate::play;

#[test]
fn the_authors_session_and_role_give_no_verdict_under_any_name() {
    play(
        r#"export FAIRWAY_SESSION_ID=one; begin A; put f 1; fairway route review A
        no 'is an author of A' record review A --verdict approve --as reviewer
        tool record_review '{"id":"A","verdict":"approve","reviewer":"reviewer"}' 'is an author of A'
        unset FAIRWAY_SESSION_ID
        no 'is an author of A' record review A --verdict approve --reviewer alice --domain reviewer --as Backend
        no 'fairway wait block --task A' record review A --verdict approve --reviewer backend
        fairway set-status A todo; fairway update A --role frontend
        no 'is an author of A' record review A --verdict approve --reviewer reviewer --as backend
        FAIRWAY_SESSION_ID=two fairway claim A; export FAIRWAY_SESSION_ID=one
        no 'is an author of A' record review A --verdict approve --as reviewer"#,
    );
}

#[test]
fn a_session_that_started_without_a_claim_is_an_author_too() {
    play(
        "add A --review-domains reviewer; export FAIRWAY_SESSION_ID=one; fairway set-status A in_progress
        no 'is an author of A' record review A --verdict approve --as reviewer",
    );
}

#[test]
fn a_verdict_that_a_third_party_records_is_shown_as_relayed() {
    let run = play(
        "begin A; put f 1; fairway route review A
        says 'relayed by coordinator' record review A --verdict approve --reviewer reviewer --as coordinator
        says 'relayed by coordinator' task-detail A; says 'relayed by coordinator' merge-ready A
        fairway record review A --verdict approve --as reviewer > /dev/null; echo ===; fairway merge-ready A",
    );
    assert!(!run.stdout.split("===").nth(1).unwrap().contains("relayed"));
}

#[test]
fn a_session_that_lost_its_claim_is_told_so() {
    for loss in [
        "FAIRWAY_SESSION_ID=two fairway claim A --take-over --reason stuck",
        "fairway set-status A todo --as coordinator",
    ] {
        play(&format!(
            "add A; FAIRWAY_SESSION_ID=one fairway claim A; {loss}; export FAIRWAY_SESSION_ID=one
            for line in 'set-status A done' 'set-status A review' 'route review A --reviewer reviewer' 'set-status A blocked --reason x'
            do no 'you no longer hold A' $line; done"
        ));
    }
    play(
        "add A; export FAIRWAY_SESSION_ID=one; fairway claim A; fairway set-status A todo; fairway set-status A cancelled",
    );
}

#[test]
fn no_refusal_names_a_way_round_its_gate() {
    let run = play(
        "begin A --review-domains reviewer; put f 1; fairway check A -- false || :
        for line in 'set-status A done' 'merge-ready A' 'update A --review-domains=' 'record review A --verdict approve --as backend'
        do fairway $line 2>&1 || :; done",
    );
    for way in ["--force", "--reason", "another reviewer", "withdraw", "--result pass"] {
        assert!(!run.stdout.contains(way), "{way} in {run}");
    }
}

#[test]
fn an_approval_is_for_the_criteria_that_it_was_given_on() {
    play(
        "begin A --acceptance one; put f 1; pass A; fairway update A --title other; fairway merge-ready A
        fairway update A --acceptance all; no 'acceptance criteria' merge-ready A; says 'fairway route review A' why A
        fairway update A --acceptance one; fairway merge-ready A; fairway update A --acceptance all
        fairway route review A; says 'A/reviewer' wait block --domain reviewer --as reviewer --timeout 0s
        fairway record review A --verdict approve --as reviewer; fairway merge-ready A",
    );
}

#[test]
fn a_verdict_with_no_reason_and_a_second_request_for_the_same_content_get_a_warning() {
    play(
        "begin A; put f 1; fairway route review A --reason 'start at the parser'
        says 'start at the parser' task-detail A; says 'start at the parser' wait block --domain reviewer --as reviewer
        says 'gives no reason' record review A --verdict changes --as reviewer
        says 'has not changed since' route review A",
    );
}

#[test]
fn cancelling_anothers_task_needs_a_reason_which_its_holder_and_dependants_see() {
    play(
        "add A; add B --dependencies A; FAIRWAY_SESSION_ID=one fairway claim A
        no 'needs a reason' set-status A cancelled --as frontend
        says 'B' set-status A cancelled --as frontend --reason 'plans changed'
        says 'plans changed' why A; says 'A was cancelled' why B; says 'A (cancelled)' task-detail B
        export FAIRWAY_SESSION_ID=one; says 'cancelled' wait block --timeout 0s; no 'plans changed' route review A",
    );
}

#[test]
fn a_released_task_takes_its_new_role() {
    let project = crate::repo();
    crate::play_in(&project, "add A; fairway claim A; fairway set-status A todo; fairway update A --role frontend");
    assert_eq!(project.json("task-detail A")["task"]["owner"], "frontend");
}

#[test]
fn no_author_or_agent_forces_a_task_and_its_red_check_has_not_recovered() {
    play(
        "begin A; put f 1; fairway check A -- false || :
        no 'fairway set-status A blocked' done A --force --reason stuck --as backend
        (export FAIRWAY_SESSION_ID=two; no 'ask a person' done A --force --reason stuck --as reviewer)
        FAIRWAY_SESSION_ID=three fairway done A --force --reason outage --as coordinator
        says 'A  failed' digest",
    );
}

#[test]
fn whoever_routes_new_changes_cannot_approve_them() {
    play(
        r#"begin A; put f 1; fairway route review A --as backend; put f 2
        no 'leave it to its author' route review A --as reviewer
        FAIRWAY_SESSION_ID=two fairway set-status A in_progress --as reviewer
        FAIRWAY_SESSION_ID=two fairway set-status A review --as reviewer; says 'someone else must be asked' why A
        approve="record review A --verdict approve --domain reviewer --commit $(git rev-parse HEAD)"
        fairway route review A --as backend; no 'cannot approve them' $approve --as reviewer
        no 'cannot approve them' $approve --reviewer reviewer --as coordinator
        (export FAIRWAY_SESSION_ID=two; no 'cannot approve them' $approve --as security)
        fairway $approve --reviewer alice; fairway merge-ready A"#,
    );
}

#[test]
fn routing_an_authors_changes_bars_nobody_from_the_verdict() {
    for (route, verdict) in [
        ("fairway route review A --as coordinator", "--reviewer reviewer --as coordinator"),
        ("fairway route review A", "--reviewer reviewer"),
        ("fairway check A --as backend -- true; fairway route review A --as reviewer", "--as reviewer"),
    ] {
        play(&format!("begin A; put f 1; {route}; fairway record review A --verdict approve {verdict}"));
    }
}

#[test]
fn an_agent_cannot_acknowledge_its_question_away() {
    play(
        r#"begin A; export FAIRWAY_ROLE=backend
        ask() { fairway wait add --task A --on answer --reason "$1" | grep -o 'wait:[0-9]*' | head -n 1; }
        asked=$(ask 'Drop it?'); no "fairway wait block $asked" wait ack "$asked"
        tool ack_wait "{\"wait_id\":\"$asked\"}" 'has no answer yet'; says 'awaits an answer' list
        (unset FAIRWAY_ROLE; fairway wait answer "$asked" No)
        says A list; case $said in *'awaits an answer'*) exit 9 ;; esac
        fairway wait ack "$asked"; fairway wait cancel "$(ask 'Keep it?')""#,
    );
}
