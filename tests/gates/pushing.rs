//! With `push_to_trunk`, work lands on the remote, and takes nothing else there.

use crate::play;

const PUSHES: &str = r#"git clone -q --bare . ../origin; git remote add origin "$top/origin"
set_up "[fairway]
push_to_trunk = true
[[checks]]
name = 'unit'
command = 'true'"
git push -qu origin main
published() { [ "$(git -C "$top/origin" ls-tree --name-only main | grep -x . | tr -d '\n')" = "$1" ]; }
"#;

#[test]
fn no_hint_publishes_a_commit_that_only_the_local_trunk_has() {
    for history in [
        "begin A; put a 1; pass A; at project; put x 1",
        "put x 1; begin A; put a 1; pass A",
        "begin A; put a 1; pass A; at project; put x 1; at A; git rebase -q main",
        "put x 1; begin A; put a 1; pass A; merge A",
    ] {
        play(&format!("{PUSHES}{history}; at A; obey A; published a; git show main:x"));
    }
}

#[test]
fn work_that_reached_only_the_local_trunk_is_pushed_before_it_closes() {
    for landing in ["merge A", "squash A", "at project; git merge -q bA", "fairway check A; squash A; tidy A"] {
        play(&format!(
            r#"{PUSHES}begin A; put a 1; pass A; {landing}
            no "not on the remote's main" set-status A done; obey A; published a"#
        ));
    }
}

#[test]
fn commits_made_on_the_local_trunk_are_pushed_only_if_they_are_alone_there() {
    let work = "add A; fairway claim A --as backend; put a 1; fairway check A; pass A";
    play(&format!("{PUSHES}{work}; obey A; published a"));
    play(&format!(
        "{PUSHES}put x 1; {work}; says 'cherry-pick its own commits' why A
        git switch -qc alone origin/main; git cherry-pick main; fairway route review A --branch alone --as backend
        obey A; published a"
    ));
}

#[test]
fn stacked_work_waits_until_its_base_is_on_the_remote() {
    play(&format!(
        "{PUSHES}begin A; put a 1; pass A; begin B; put b 1; fairway route review B --base bA --as backend
        fairway record review B --verdict approve --as reviewer; merge A; no 'stacked on A' merge-ready B
        obey A; obey B; published ab"
    ));
}

#[test]
fn a_part_that_reached_only_the_local_trunk_is_pushed_with_the_rest() {
    for history in [
        "at project; git merge -q bA; at A",
        "merge A; at A",
        "merge A; at A; git rebase -q main",
        "squash A; at A; git reset -q --hard main",
    ] {
        play(&format!(
            "{PUSHES}begin A; put a 1; pass A; {history}; put b 1; fairway check A; pass A; obey A; published ab"
        ));
    }
}

#[test]
fn nothing_lands_on_a_remote_that_was_never_seen() {
    play(&format!(
        "{PUSHES}begin A; put a 1; fairway check A; pass A; git update-ref -d refs/remotes/origin/main; merge A
        no 'never seen the trunk on a remote' done A; git fetch -q; at A; obey A; published a"
    ));
}
