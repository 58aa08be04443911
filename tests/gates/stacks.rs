//! Work that was routed with `--base` merges after that base.

use fairway_tests::eventually;

use crate::{play, play_in, repo};

/// B is approved on top of A, which has another author. It was checked as a whole before it was routed.
const STACKED: &str = r#"set_up "[[checks]]
name = 'unit'
command = 'true'"
news() { says "$1" wait block --task B --as backend --timeout 10s; }
quiet() { no "no news" wait block --task B --as backend --timeout 0s; }
(export FAIRWAY_SESSION_ID=other; begin A); at A; put a 1; put a 2
begin B; put b 1; fairway check B; fairway route review B --base bA --as backend
fairway record review B --verdict approve --as reviewer
"#;

#[test]
fn it_waits_for_a_base_that_is_unrouted_pending_or_rejected() {
    play(&format!(
        r#"{STACKED}
        for step in 'why A' 'route review A' 'record review A --verdict reject --reason no --as reviewer'; do
            fairway $step; no 'stacked on A, which is not on main yet' merge-ready B
            [ "$(hint B)" = 'fairway wait block --task B' ]
        done
        says 'pass: "unit"' packet review B; says "git -C $top/A merge" merge-ready B --base bA"#
    ));
}

#[test]
fn its_author_is_woken_and_can_finish_however_the_base_lands() {
    let (copy, more) = ("at project; put x 1; git cherry-pick main..bA", "at A; put a 3; squash A");
    for landing in
        ["merge A", "squash A", "squash A; tidy A", copy, more, "at A; git commit -q --amend -m new; merge A"]
    {
        play(&format!(
            r#"{STACKED}
            news 'stacked on A'; quiet; {landing}; at B
            news 'git rebase'; quiet; obey B; git show main:a main:b"#
        ));
    }
}

#[test]
fn the_watcher_wakes_its_author_without_naming_a_branch() {
    let project = repo();
    play_in(&project, &format!("{STACKED} news 'stacked on A'"));
    let _watcher = project.spawn("watch --send");
    play_in(&project, "merge A");
    let wakes = eventually("the wake", || Some(project.ok("log B --json").stdout).filter(|log| log.contains("turn ")));
    assert!(wakes.contains("approved:B"), "{wakes}");
    project.ok("wait wake").never_says("bA").never_says("bB");
}

#[test]
fn it_leaves_a_cancelled_base_behind() {
    play(&format!(
        r#"{STACKED}
        news 'stacked on A'; fairway set-status A cancelled --reason unwanted
        news 'git rebase --onto main'; no 'will not land' merge-ready B; obey B; at project; [ -e b ]; [ ! -e a ]"#
    ));
}

#[test]
fn routing_it_again_keeps_its_base_unless_another_is_named() {
    play(&format!(
        r#"{STACKED}
        put b 2; fairway check B; pass B; no 'stacked on A' merge-ready B
        fairway route review B --base main --as backend; no 'reviewer has not approved' merge-ready B
        fairway record review B --verdict approve --as reviewer; fairway merge-ready B"#
    ));
}

#[test]
fn an_author_of_both_is_sent_to_the_base() {
    play(
        r#"begin A; put a 1; begin B; put b 1; fairway route review B --base bA --as backend
        fairway record review B --verdict approve --as reviewer; [ "$(hint B)" = 'fairway why A' ]"#,
    );
}

#[test]
fn it_leaves_behind_a_base_that_was_taken_back() {
    play(&format!(
        r#"{STACKED}
        news 'stacked on A'; at A; fairway check A; git revert -n main..bA; git commit -qm undo
        fairway check A; fairway route review A; fairway record review A --verdict approve --as reviewer; fairway done A
        at B; news 'git rebase --onto main'; obey B; at project; [ -e b ]; [ ! -e a ]"#
    ));
}

#[test]
fn a_person_is_asked_about_a_base_that_no_unfinished_task_will_merge() {
    play(&format!(
        r#"{STACKED}
        news 'stacked on A'; fairway done A --force --reason elsewhere; news 'fairway set-status B blocked'"#
    ));
    play(
        r#"git switch -qc theirs; put a 1; git switch -q main; begin B; git merge -q theirs; put b 1
        fairway route review B --base theirs --as backend; fairway record review B --verdict approve --as reviewer
        [ "$(hint B)" = 'fairway set-status B blocked --reason WHY' ]
        at project; git merge -q theirs; at B; obey B"#,
    );
}

#[test]
fn its_own_earlier_commits_are_no_base_to_wait_for() {
    play(
        r#"begin A; put a 1; put b 1; fairway route review A --base HEAD~1 --as backend
        fairway record review A --verdict approve --as reviewer; no 'which would merge too' merge-ready A
        eval "$(hint A)"; no 'reviewer has not approved' merge-ready A
        fairway record review A --verdict approve --as reviewer; obey A"#,
    );
}

#[test]
fn a_base_that_waits_for_it_is_reviewed_with_it() {
    for waiting in ["fairway update A --add-dependency B", "fairway update B --parent A"] {
        play(&format!(
            r#"{STACKED}
            {waiting}; news 'which waits for it'; eval "$(hint B)"; no 'reviewer has not approved' merge-ready B
            fairway record review B --verdict approve --as reviewer; obey B; git show main:a main:b"#
        ));
    }
}

#[test]
fn a_person_is_told_of_a_base_on_which_nothing_happens() {
    let project = repo();
    play_in(
        &project,
        &format!("{STACKED} add C; fairway update A --add-dependency C; fairway update C --add-dependency B"),
    );
    project.ok("wait list").never_says("nothing has happened");
    let config = project.read(".fairway/config.toml");
    project.configure(&config.replace("[coordinator]\n", "[coordinator]\ncheckpoint_stale_after = '1s'\n"));
    project.spawn("watch --send").line_with("it is stacked on work that has stopped");
}
