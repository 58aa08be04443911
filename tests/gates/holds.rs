//! What a person has stopped, been asked about or reopened does not go through on its approval.

use crate::play;

const ROUTED: &str = "begin A; put f 1; fairway route review A --as backend
approve() { fairway record review A --verdict approve --as reviewer; }
";

#[test]
fn a_blocked_task_does_not_merge_until_it_is_taken_up_again() {
    play(&format!(
        "{ROUTED}fairway set-status A blocked --reason 'do not ship'; approve; no 'it is blocked' merge-ready A
        heard 'remove what blocks it'; fairway set-status A todo; eval \"$(hint A)\"; says 'fairway route review A' why A
        fairway route review A --as backend; obey A; git show main:f"
    ));
}

#[test]
fn a_question_holds_the_merge_until_it_is_answered() {
    play(&format!(
        r#"{ROUTED}asked=$(fairway wait add --task A --on answer --reason 'May it?' --as backend | grep -om1 'wait:[0-9]*')
        approve; no 'a question awaits its answer' merge-ready A; heard "fairway wait block $asked"
        case $(hint A) in git*) exit 9 ;; esac
        fairway wait answer "$asked" Yes; fairway merge-ready A"#
    ));
}

#[test]
fn a_checkpoint_that_awaits_input_holds_the_merge() {
    let (ask, route) = (
        "FAIRWAY_SESSION_ID=s fairway checkpoint record A --state awaiting_input --summary 'May it?' --as backend",
        "fairway route review A --as backend",
    );
    let approve = "fairway record review A --verdict approve --as reviewer";
    let changes = "fairway record review A --verdict changes --reason more --as reviewer; put f 2";
    let hear = "fairway wait block --task A --as backend --timeout 10s";
    for steps in [
        &[route, ask, approve][..],
        &[ask, route, approve],
        &[ask, route, changes, route, approve],
        &[route, approve, hear, ask],
    ] {
        play(&format!(
            "begin A; put f 1; {}
            no 'it awaits input' merge-ready A --as backend; heard 'fairway wait block --task A'
            fairway why A --as backend | grep 'turn: *coordinator'; no 'no news' wait block --task A --as backend --timeout 0s
            fairway checkpoint record A --state active --summary Yes
            says approved wait block --task A --as backend --timeout 10s; obey A",
            steps.join("; ")
        ));
    }
}

#[test]
fn a_reopened_task_needs_a_new_review_whose_reviewer_reads_why() {
    for work in [":", "put f 2", "git switch -qc again main; put f 2"] {
        play(&format!(
            "{ROUTED}approve; obey A; fairway set-status A todo --reopen --reason 'still broken'
            says 'reopened: still broken' task-detail A; says 'finish the work' claim A --as backend
            no 'reviewer has not approved' done A --as backend; says 'finish the work' why A --as backend
            {work}; fairway route review A --as backend; says 'reopened: still broken' packet review A --as reviewer
            approve; obey A; git diff --quiet main HEAD"
        ));
    }
}

#[test]
fn a_task_that_was_cancelled_keeps_its_approval() {
    play(&format!(
        "{ROUTED}approve; fairway cancel A --reason later; fairway set-status A review --reopen; fairway merge-ready A"
    ));
}
