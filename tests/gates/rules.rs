//! Which reviews the changes need, under whose config.

use fairway_tests::Sandbox;

use crate::{play, play_in};

const GUARDED: &str = "begin A --review-domains reviewer; put src/keys/k.sql 1; pass A; no 'security' merge-ready A";

#[test]
fn one_matcher_takes_folders_files_and_globs() {
    for pattern in
        ["src", "./src/keys/", "/src/keys", "src/keys/**", "**/*.sql", "src/*", "**/keys", "src/keys/k.sql", "*.sql"]
    {
        play(&format!("guard '{pattern}'; {GUARDED}"));
    }
    play("guard src/key; begin A; put src/keys/k 1; pass A; fairway merge-ready A");
    play(
        "guard src/keys; put src/keys/k 1; begin A; git mv src/keys/k k; git commit -qm out; no 'security' merge-ready A",
    );
}

#[test]
fn a_task_that_changes_files_and_names_no_review_gets_the_default() {
    play("begin A; put f 1; at project; git merge -q bA; tidy A; no 'reviewer has not approved' set-status A done");
    play(
        "add A; fairway claim A; put f 1; no 'reviewer has not approved' set-status A done
        pass A; put f 2; no 'approved commit' set-status A done; pass A; put other 1; fairway set-status A done",
    );
}

#[test]
fn the_trunk_is_found_under_any_name() {
    for trunk in ["develop", "stable"] {
        let script = format!("git init -qb {trunk}; fairway init; guard src/keys; {GUARDED}");
        play_in(&Sandbox::uninitialised(), &script);
    }
    play("guard src/keys; git branch -m main line; begin A; put f 1; no 'main_branch' merge-ready A");
}

#[test]
fn paths_start_at_the_project_when_it_is_in_a_subfolder() {
    play_in(
        &Sandbox::uninitialised(),
        "git init -qb main; mkdir api; cd api; fairway init; guard src/keys; add A; git switch -qc work; fairway claim A
        put src/keys/k 1; no 'security' merge-ready A",
    );
}

#[test]
fn a_branch_is_held_to_the_trunks_gates_before_and_after_it_merges() {
    for loosen in ["s#src/keys#nowhere#", r"s#^\[coordinator\]#[fairway]\nmain_branch = \x27work\x27\n&#"] {
        play(&format!(
            "guard src/keys; add A --review-domains reviewer; fairway claim A; git switch -qc work
            sed -i '{loosen}' .fairway/config.toml; put src/keys/k 1; pass A; no 'security' merge-ready A
            git switch -q main; git merge -q work; no 'security' set-status A done"
        ));
    }
}

#[test]
fn a_branch_of_many_files_makes_a_small_fact_and_loses_no_rule() {
    let project = crate::repo();
    play_in(
        &project,
        "guard z; begin A; mkdir a; (cd a; seq 3000 | xargs touch); put z/k 1; says security route review A",
    );
    assert!(project.ok("log A --json").stdout.len() < 12_000);
}

#[test]
fn a_repos_first_commit_is_reviewed_like_any_other() {
    play_in(
        &Sandbox::uninitialised(),
        "git init -qb main; fairway init; add A; fairway claim A; put f 1; no 'reviewer has not approved' set-status A done
        fairway check A -- true; pass A; put f 2; no 'approved commit' set-status A done; pass A; fairway set-status A done",
    );
}

#[test]
fn naming_its_own_branch_as_the_trunk_lands_no_work() {
    play(
        r#"git switch -qc work; set_up "[fairway]
main_branch = 'work'"
        add A; fairway claim A --as backend; put f 1; no 'main_branch names work' set-status A done
        git checkout -q main .fairway; git commit -qm undo; pass A; no 'not on main yet' set-status A done
        git switch -q main; git merge -q work; fairway set-status A done"#,
    );
    play(
        r#"git switch -qc next; set_up "[fairway]
main_branch = 'next'"
        begin A; put f 1; pass A; merge A; fairway set-status A done
        git branch -f main next; add B; fairway claim B --as backend; put g 1; pass B; fairway set-status B done"#,
    );
}
