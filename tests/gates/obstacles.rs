//! The suggested git command works from where its reader is, and in the state that the checkouts are in.

use crate::play;

const CHECKED: &str = r#"set_up "[[checks]]
name = 'unit'
command = 'true'"
begin A; put f 1; fairway check A; pass A; at project
"#;

#[test]
fn a_rebase_names_the_worktree_only_to_a_reader_outside_it() {
    play(&format!(
        r#"{CHECKED}put g 1; at A; mkdir deep; cd deep; [ "$(hint A)" = 'git rebase main bA' ]
        at project; says "git -C $top/A rebase main bA" wait block --task A --as backend --timeout 10s; obey A"#
    ));
}

#[test]
fn uncommitted_work_is_shown_in_its_own_worktree() {
    play(&format!(
        r#"{CHECKED}touch ../A/left; [ "$(hint A)" = "git -C $top/A status" ]; at A; [ "$(hint A)" = 'git status' ]"#
    ));
}

#[test]
fn a_rebase_or_merge_that_stopped_on_a_conflict_is_to_be_continued() {
    for verb in ["rebase", "merge", "cherry-pick"] {
        play(&format!(
            r#"{CHECKED}put f 2; at A; git {verb} main || true; next='git -c core.editor=true {verb} --continue'
            says "$next" why A; heard 'resolve each conflict'; no "$next" merge-ready A; says "$next" check A
            echo 3 > f; git add f; at project; eval "$(hint A)"; at A; git show HEAD:f | grep -x 3; [ "$(git branch --show-current)" = bA ]"#
        ));
    }
    play("put f 0; git switch -qc bA; add A; fairway claim A; put f 1; git switch -q main; put f 2; git rebase main bA || true
        says 'git -c core.editor=true rebase --continue' why A");
}

#[test]
fn uncommitted_files_that_the_merge_would_overwrite_are_named() {
    play(&format!(
        r#"{CHECKED}echo mine >> numbers; fairway merge-ready A
        echo mine > f; no 'uncommitted files in the checkout of main: f' merge-ready A; says 'ask a person' why A
        rm f; obey A"#
    ));
}
