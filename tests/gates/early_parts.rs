//! Work that reached the trunk before it was approved is reviewed with the rest.

use crate::play;

const SHOWN: &str = r#"shown() { eval "$(fairway packet review A --as reviewer | sed -n 's/^.*Diff command[^a-z]*\(git .*[0-9a-f]\).*/\1/p')"; }
"#;
const WAYS_IN: [&str; 4] = [
    "at project; git merge -q bA; at A",
    "merge A; at A",
    "merge A; put other OTHER; at A; git rebase -q main",
    "squash A; at A; git reset -q --hard main",
];

#[test]
fn the_reviewer_is_shown_a_part_that_was_merged_early() {
    let refused = "fairway route review A; fairway record review A --verdict changes --reason no --as reviewer";
    for before in ["fairway check A -- true", refused] {
        for way_in in WAYS_IN {
            play(&format!(
                "{SHOWN}begin A; put a BAD; {before}; {way_in}; put b 1; fairway route review A --as backend
                says 'reached main unapproved' packet review A --as reviewer
                said=$(shown); heard +BAD; heard +1; case $said in *OTHER*) exit 9 ;; esac
                fairway record review A --verdict approve --as reviewer; obey A"
            ));
        }
    }
}

#[test]
fn so_is_one_that_nothing_saw() {
    for way_in in WAYS_IN {
        for rest in [":", "merge A; at A"] {
            play(&format!(
                "{SHOWN}begin A; put a BAD; put a2 WORSE; {way_in}; put b 1; {rest}; fairway route review A --as backend
                said=$(shown); heard +BAD; heard +WORSE; heard +1"
            ));
        }
    }
}

#[test]
fn its_files_call_for_their_reviewers() {
    play(
        "guard keys; begin A; put keys/k 1; merge A; at A; put b 1; fairway route review A --as backend
        fairway why A; no 'security has not approved' merge-ready A",
    );
}

#[test]
fn a_part_that_was_approved_is_not_shown_again() {
    for way_in in WAYS_IN {
        play(&format!(
            "{SHOWN}begin A; put a OLD; put a2 OLD; pass A; {way_in}; put b 1; fairway route review A --as backend
            said=$(shown); heard +1; case $said in *OLD*) exit 9 ;; esac"
        ));
    }
    play(&format!(
        "{SHOWN}begin B; put o OLD; pass B; at project; begin A; git merge -q bB; fairway why A; merge B; at A; put b 1
        fairway route review A --as backend; said=$(shown); heard +1; case $said in *OLD*) exit 9 ;; esac"
    ));
}

#[test]
fn commits_that_its_base_left_out_of_the_review_do_not_close_by_merging() {
    for way_in in ["at project; git merge -q bA", "merge A", "squash A"] {
        play(&format!(
            "{SHOWN}begin A; put a BAD; put b 1; fairway route review A --base HEAD~1 --as backend
            fairway record review A --verdict approve --as reviewer; {way_in}; no 'reviewer approved' done A --as backend
            fairway route review A --as backend; said=$(shown); heard +BAD
            fairway record review A --verdict approve --as reviewer; obey A"
        ));
    }
}

#[test]
fn what_the_branch_takes_back_after_a_copy_landed_must_leave_the_trunk_too() {
    let work = "begin A; put bad BAD; sed -i 's/^30$/BAD/' numbers; git commit -qam bad; put good 1";
    let undo = "git rm -q bad; seq 40 > numbers; git commit -qam fix";
    let copies = ["at project; put x 1; git cherry-pick main..bA; at A", "squash A; at A", "pass A; squash A; at A"];
    let endings = [
        (":", "-BAD"),
        ("git rm -q good; git commit -qm all", "-BAD"),
        // Its reviewer approved files that have nothing bad in them.
        ("put more 1; put most 1; pass A; merge A; at A", "b/most"),
    ];
    for (copy, (ending, seen)) in copies.into_iter().flat_map(|copy| endings.map(|ending| (copy, ending))) {
        play(&format!(
            "{SHOWN}{work}; {copy}; {undo}; {ending}; no 'not on main yet' done A --as backend
            fairway route review A --as backend; said=$(shown); heard {seen}
            fairway record review A --verdict approve --as reviewer; no 'git rebase --onto main' done A --as backend
            obey A; at project; [ -z \"$(git grep BAD main)\" ]"
        ));
    }
}

#[test]
fn a_squash_whose_files_others_edit_has_still_landed() {
    play(
        "begin A; put f 1; sed -i 's/^5$/five/' numbers; git commit -qam five; put f 2; pass A
        at project; sed -i 's/^30$/thirty/' numbers; git commit -qam thirty; squash A; put f 3; fairway done A",
    );
}

#[test]
fn a_refused_file_that_stays_on_the_trunk_keeps_the_task_open() {
    let refused = "fairway route review A; fairway record review A --verdict changes --reason no --as reviewer";
    let edit = |line: u32| format!("sed -i 's/^{line}$/new/' numbers; git commit -qam line");
    let beside = format!(
        "{}; put bad BAD; at project; put x 1; git cherry-pick main..bA; at A; {refused}
        at project; {}; at A; git rm -q bad; git commit -qm fix; pass A",
        edit(2),
        edit(3)
    );
    let amended = format!(
        "echo BAD > bad; put good 1; squash A; at A; {refused}; git rm -q bad; git commit -q --amend --no-edit
        put more 1; pass A; git rebase -q main; at project; git merge -q bA; at A"
    );
    for history in [beside, amended] {
        play(&format!(
            "begin A; {history}; no 'earlier version than the approved one of: bad' done A --as backend
            git reset -q --hard main; git rm -q bad; git commit -qm again; pass A; obey A; at project; [ ! -e bad ]"
        ));
    }
}
