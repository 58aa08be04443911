//! A task that shows no changes may have misplaced them.

use crate::play;

const CHECK: &str = r#"set_up "[[checks]]
name = 'unit'
command = '! grep -qs BAD f'"; export FAIRWAY_ROLE=backend"#;

#[test]
fn an_agents_task_whose_work_is_misplaced_does_not_close_on_its_word() {
    for misplace in
        ["(at project; put f 1)", "git switch -qc other; put f 1; git switch -q bA", "echo 1 > f; git stash -uq"]
    {
        play(&format!(
            "begin A; {misplace}
            no 'reviewer has not approved closing it with no changes' done A --as backend
            no 'commit it on its branch' merge-ready A; says 'commit it on its branch' why A --as backend"
        ));
    }
}

#[test]
fn a_task_that_needs_no_change_closes_once_its_reviewer_agrees_and_has_not_landed() {
    play(
        "begin A; fairway route review A --as backend; says 'it changes no file' packet review A --as reviewer
        fairway record review A --verdict approve --as reviewer; fairway done A --as backend
        says 'Landed: nothing' digest; heard 'Closed with no changes: 1'; heard 'changes no file, approved by reviewer'",
    );
}

#[test]
fn a_persons_task_with_no_changes_needs_no_review() {
    play(
        "add A; fairway done A; add B; fairway claim B; fairway done B
        begin C; fairway set-status C todo; fairway done C",
    );
}

#[test]
fn nor_does_a_job_that_an_agent_takes_up_with_no_branch() {
    play("add A; fairway claim A --as backend; fairway done A --as backend");
    play("add A; fairway claim A --as backend; put f 1; no 'reviewer has not approved' done A --as backend");
    play(
        "begin A; fairway check A -- true; fairway set-status A todo --as backend; at project
        fairway claim A --as backend; no 'closing it with no changes' done A --as backend",
    );
}

#[test]
fn a_review_of_no_changes_neither_covers_later_ones_nor_hides_their_route() {
    play(
        r#"set_up "[[review_routes]]
match = 'keys'
reviewer = 'security'"
        begin A; pass A; put keys 1; no 'but the task is at' merge-ready A; says 'A/security' route review A --as backend"#,
    );
}

#[test]
fn routing_with_nothing_committed_says_to_commit() {
    play(
        r#"begin A; echo 1 > f; no 'commit or remove' route review A --as backend
        tool route_review '{"id":"A"}' 'commit or remove'
        at project; add B; git worktree add -q -b bB ../B; at B; fairway claim B
        no 'commit the work on its branch' route review B"#,
    );
}

#[test]
fn work_that_its_author_takes_back_leaves_a_task_with_no_changes() {
    let refuse = "fairway record review A --verdict changes --reason 'not needed' --as reviewer";
    for undo in
        [format!("{refuse}; git revert -n HEAD; git commit -qm undo"), format!("{refuse}; git reset -q --hard main")]
            .into_iter()
            .chain(["git revert -n HEAD; git commit -qm undo".into()])
    {
        play(&format!(
            r#"{CHECK}; begin A; put f 1; fairway route review A; {undo}
            says 'unit pass' check A; case $said in *'does not have'*|*'fairway check A'*) exit 9 ;; esac
            no 'reviewer' done A; says 'no committed changes' route review A
            case $said in *'has not changed'*) exit 9 ;; esac
            fairway record review A --verdict approve --as reviewer --commit "$(git rev-parse main)"; fairway done A"#
        ));
    }
}

#[test]
fn no_check_is_advised_for_work_that_is_lost() {
    play(&format!(
        "{CHECK}; begin A; put f 1; fairway route review A; git reset -q --hard main
        says 'fairway merge-ready A' route review A; no 'git branch' merge-ready A"
    ));
}

#[test]
fn a_red_check_on_uncommitted_files_says_to_mend_the_cause() {
    for before in [":", "put f 1; fairway check A"] {
        play(&format!("{CHECK}; begin A; {before}; echo BAD > f; no 'first mend the cause' check A"));
    }
}

#[test]
fn an_agent_gets_round_the_review_by_no_detour() {
    for (detour, step) in [
        ("begin A; fairway set-status A todo --as backend", "fairway claim A"),
        ("add A", "fairway claim A"),
        ("add A; fairway set-status A blocked --reason x; fairway set-status A in_progress --as backend", "--reviewer"),
        ("add A; fairway claim A", "--reviewer"),
    ] {
        play(&format!(
            "{detour}; no 'only after a review' done A --as backend; heard '{step}'
            (export FAIRWAY_SESSION_ID=s; no 'only after a review' done A)
            fairway route review A --reviewer reviewer --as backend
            fairway record review A --verdict approve --as reviewer; fairway done A --as backend"
        ));
    }
}

#[test]
fn an_import_is_no_detour_either() {
    play(
        r#"add A; printf 'tasks:\n- id: A\n  title: A\n  status: done\n' > "$top/a.yaml"
        no 'only after a review' import "$top/a.yaml" --state-once --as backend
        fairway import "$top/a.yaml" --state-once; says 'it is done' why A"#,
    );
}
