//! It is on the trunk, and its dependencies are finished.

use fairway_tests::eventually;

use crate::{play, play_in, repo};

#[test]
fn the_next_step_is_to_merge_and_then_to_close() {
    play(
        r#"next() { fairway why A | sed -n 's/^next: *//p'; }
        begin A; put f 1; pass A; says 'git -C' merge-ready A; no 'not on main yet' set-status A done
        eval "$(next)"; says 'fairway set-status A done' merge-ready A; eval "$(next)"; says 'it is done' why A"#,
    );
}

#[test]
fn a_commit_that_rode_in_needs_a_review_of_what_arrived() {
    for how in ["merge A", "squash A", "at project; git merge -q bA"] {
        for after in ["true", "tidy A"] {
            play(&format!(
                r#"begin A; put f 1; pass A; approved=$(git rev-parse HEAD); put g 1; {how}; {after}
                for flag in '' --commit=$approved --commit=main --branch=main --base=main; do no 'approved commit' set-status A done $flag; done
                pass A; fairway set-status A done"#
            ));
        }
    }
}

#[test]
fn work_that_is_nowhere_does_not_close() {
    play("begin A; put f 1; pass A; tidy A; no 'no branch has' merge-ready A; no 'git branch bA' set-status A done");
    play("begin A; put f 1; pass A; squash A; git revert --no-edit HEAD; no 'reverted' set-status A done");
    play("begin A; echo 1 > f; no 'uncommitted' set-status A done");
    play("begin A; put f 1; tidy A; no 'cannot tell' set-status A done");
}

#[test]
fn work_that_was_changed_as_it_merged_closes_once_that_commit_is_approved() {
    play(
        "begin A; put f 1; pass A; put f 2; squash A; tidy A; no 'no branch has' set-status A done
        fairway route review A --commit main; no 'reviewer' set-status A done
        fairway record review A --verdict approve --as reviewer; fairway set-status A done",
    );
}

#[test]
fn a_task_with_no_changes_closes_however_the_trunk_moves() {
    play(
        "add N; fairway claim N; begin M --review-domains reviewer; pass M; at project
        begin A; put f 1; pass A; squash A; fairway set-status A done
        fairway set-status N done; at M; git merge -q main; fairway set-status M done",
    );
}

#[test]
fn the_gate_can_be_switched_off() {
    play("gate 'require_landed_before_done = false'; begin A; put f 1; pass A; fairway set-status A done");
}

#[test]
fn stacked_work_merges_after_its_base() {
    play(
        "begin A; put f 1; begin B; put f 2; fairway route review B --base bA
        fairway record review B --verdict approve --as reviewer; no 'is not on main yet' merge-ready B
        fairway merge-ready B --base bA; at A; pass A; squash A; at B; git rebase -q --onto main bA; fairway merge-ready B",
    );
    play(
        "begin A; put f 1; pass A; begin B; put g 1; pass B; merge B; tidy A
        fairway set-status A done; fairway set-status B done",
    );
}

#[test]
fn a_branch_that_goes_on_to_the_next_task_does_not_hold_the_last_one() {
    play(
        "begin A; put f 1; pass A; merge A; at A; put g 1; no 'approved commit' set-status A done
        add B; fairway claim B; fairway set-status A done",
    );
}

#[test]
fn dependencies_are_finished_however_the_task_was_started() {
    play(
        r#"add A; add B --dependencies A; fairway set-status B in_progress; no 'depends on unfinished' set-status B done
        no 'would drop' update B --dependencies=
        add C --dependencies A; task() { echo "- {id: $1, title: x, role: backend, status: done, dependencies: [$2]}"; }
        task C A > ../b.yaml; no 'depends on unfinished' import ../b.yaml --state-once
        task A >> ../b.yaml; fairway import ../b.yaml --state-once"#,
    );
}

#[test]
fn an_import_closes_no_unmerged_branch_and_drops_no_gate_in_silence() {
    play(
        r#"echo '- {id: A, title: x, role: backend}' > ../b.yaml; fairway import ../b.yaml
        git switch -qc side; put f 1; git switch -q main
        echo '- {id: A, title: x, role: backend, status: done, branch: side}' > ../c.yaml
        no 'not on main yet' import ../c.yaml --state-once
        fairway update A --review-domains reviewer; says 'A (review_domains)' import ../b.yaml
        no 'review by reviewer' import ../b.yaml --replace; says 'review by reviewer' import ../b.yaml --replace --reason intended"#,
    );
}

#[test]
fn the_watcher_sees_work_land_and_wakes_its_author_to_close() {
    let project = repo();
    play_in(&project, "begin A; put f 1; pass A; fairway wait add --task A --on landed --as release");
    let _watcher = project.spawn("watch --send");
    let woken = |about: &str| {
        let log = project.ok("log A --json").stdout;
        log.contains(about).then_some(())
    };
    eventually("the wake about the approval", || woken("approved:A"));
    play_in(&project, "squash A; tidy A");
    eventually("the wake about the landing", || woken("landed:A"));
    project.ok("wait block --as release --timeout 0s").says("is on main");
    let plan = project.json("coordinator plan");
    assert!(plan["actions"].as_array().unwrap().iter().any(|action| action["action"] == "close_task"), "{plan}");
}

#[test]
fn tasks_that_land_in_one_merge_answer_for_their_own_parts() {
    let batch = "begin A; put f 1; pass A; at project; begin B; put g 1; pass B; at project; git switch -qc batch; squash A; squash B";
    let land = "git switch -q main; git merge -q --no-ff -m batch batch";
    play(&format!("{batch}; {land}; fairway set-status A done; fairway set-status B done"));
    play(&format!("{batch}; put h 1; {land}; no 'approved commit' set-status A done"));
}

#[test]
fn a_wait_for_the_landing_needs_no_watcher() {
    let project = repo();
    play_in(&project, "begin A; put f 1; pass A; fairway wait add --task A --on landed --as release");
    project.run("wait block --as release --timeout 0s").exits(5);
    let waiter = project.spawn("wait block --as release --timeout 1m");
    play_in(&project, "merge A");
    waiter.finish().ok().says("A is on main");
}

#[test]
fn the_watcher_runs_git_only_when_a_ref_has_moved() {
    let mut project = repo();
    play_in(&project, "begin A; put f 1; pass A");
    let git = fairway_tests::require("git").unwrap();
    project.install("git", &format!("echo \"$*\" >> \"$HOME/calls\"; exec {} \"$@\"", git.display()));
    let _watcher = project.spawn("watch --send");
    eventually("its first look", || project.root.join("../home/calls").exists().then_some(()));
    // Each answered question shows that the watcher has been round its loop again.
    let calls_after_a_round = |number: u32| {
        let id = project.json(&format!("wait add --on answer --reason q{number} --as backend"))["wait_id"].clone();
        eventually("a wake", || project.ok("wakes list --json").stdout.contains(&id.to_string()).then_some(()));
        project.read("../home/calls").lines().count()
    };
    let [_, settled] = [1, 2].map(calls_after_a_round);
    assert_eq!((3..6).map(calls_after_a_round).collect::<Vec<_>>(), [settled; 3]);
}

#[test]
fn a_commit_that_was_copied_in_from_a_deleted_branch_needs_a_review() {
    let written = "export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z; begin A; put f 1; pass A; at project; put x 1";
    for how in ["git cherry-pick main..bA", "git -C ../A rebase -q main; git reset -q --hard bA"] {
        play(&format!(
            "{written}; at A; put g 1; at project; {how}; tidy A
            no 'approved commit' set-status A done; pass A; fairway set-status A done"
        ));
    }
    play(&format!(
        "{written}; begin B; put g 1; put h 1; pass B; at project; git cherry-pick bA bB~1 bB; tidy A; tidy B
        fairway set-status A done; fairway set-status B done"
    ));
}
