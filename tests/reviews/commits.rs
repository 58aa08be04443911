//! Approvals are for content, as real git shows it.

use fairway_tests::{Sandbox, require};

use crate::CONFIG;

/// T-1 is approved at the tip of branch `work`, in the worktree `../work`.
fn approved() -> Sandbox {
    let project = Sandbox::with_config(CONFIG);
    project
        .shell(
            "git init -qb main; seq 30 > numbers; git add .; git commit -qm start
        fairway add T-1 --title x --role backend --review-domains ops
        git worktree add -q ../work; cd ../work; fairway claim T-1
        sed -i s/^5$/five/ numbers; git commit -qam five; echo a > a; git add a; git commit -qm a
        fairway route review T-1; cd ../project; fairway record review T-1 --reviewer ops --verdict approve",
        )
        .ok();
    project
}

fn tip(project: &Sandbox, branch: &str) -> String {
    project.shell(&format!("git rev-parse {branch}")).ok().stdout.trim().into()
}

#[test]
fn a_commit_after_the_approval_fails_the_gates_and_both_are_named() {
    let Some(_) = require("git") else { return };
    let project = approved();
    let first = tip(&project, "work");
    project.shell("fairway merge-ready T-1; cd ../work; echo b > b; git add b; git commit -qm b").ok();
    for (folder, line) in [(".", "merge-ready T-1"), ("../work", "merge-ready T-1"), (".", "set-status T-1 done")] {
        project.run_in(folder, line).exits(1).says(&first).says(&tip(&project, "work"));
    }
    project.all("route review T-1\nrecord review T-1 --reviewer ops --verdict approve\nmerge-ready T-1");
}

#[test]
fn a_rebase_or_a_squash_keeps_the_approval() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project
        .shell(
            "sed -i '1i zero' numbers; git commit -qam zero; cd ../work; git rebase -q main; fairway merge-ready T-1
        git reset -q --soft main; git commit -qm squashed; fairway merge-ready T-1; fairway route review T-1",
        )
        .ok();
    assert_eq!(project.json("review-waits list")[0]["state"], "resolved");
}

#[test]
fn a_change_of_whitespace_is_other_content() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project.shell("cd ../work; echo '  a' > a; git commit -qa --amend -m a").ok();
    project.run("merge-ready T-1").exits(1);
}

#[test]
fn work_that_was_merged_closes_whether_or_not_its_branch_is_gone() {
    let Some(_) = require("git") else { return };
    for merge in [
        "git merge -q --no-ff -m merge work",
        "git merge -q --ff-only work",
        "git merge -q --squash work; git commit -qm squashed",
    ] {
        for tidy in ["true", "git worktree remove ../work; git branch -qD work"] {
            approved().shell(&format!("{merge}; {tidy}; fairway set-status T-1 done")).ok();
        }
        approved().shell(&format!("{merge}; fairway set-status T-1 done --commit HEAD")).ok();
    }
}

#[test]
fn a_commit_of_the_main_branch_that_lacks_the_work_closes_nothing() {
    let Some(_) = require("git") else { return };
    approved().run("set-status T-1 done --commit main").exits(1).says("not on main yet");
}

#[test]
fn uncommitted_files_in_the_tasks_worktree_stop_the_merge_and_reach_the_plan() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project.write("unrelated.txt", "in the main checkout");
    project.ok("merge-ready T-1");
    project.write("../work/forgotten.rs", "");
    project.run("merge-ready T-1").exits(1).says("uncommitted files: forgotten.rs");
    assert_eq!(project.json("coordinator plan")["actions"][0]["action"], "commit_changes");
}

#[test]
fn a_branch_cannot_loosen_its_own_gates() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project.write("../work/.fairway/config.toml", "[[review_profiles]]\nname = 'lax'\nmode = 'advisory'");
    project.ok("add T-2 --title x --role backend --review-domains ops");
    project.run_in("../work", "set-status T-2 done").exits(1);
}

#[test]
fn a_first_run_works_with_no_commit_on_master_and_without_git() {
    let Some(_) = require("git") else { return };
    let story = "fairway init; fairway add T-1 --title x --role backend --review-domains reviewer; fairway claim T-1; fairway route review T-1
        fairway record review T-1 --reviewer reviewer --verdict approve; fairway merge-ready T-1; fairway set-status T-1 done";
    let hide_git = "git init -q; PATH=${PATH%%:*}";
    for start in ["true", "git init -qb main", "git init -qb master; git commit -qm start --allow-empty", hide_git] {
        Sandbox::uninitialised().shell(&format!("{start}; {story}")).ok();
    }
}

#[test]
fn a_squashed_or_rebased_merge_is_found_behind_later_work_on_the_main_branch() {
    let Some(_) = require("git") else { return };
    let other = |name| format!("echo x > {name}; git add {name}; git commit -qm {name}");
    for merge in ["git merge -q --squash work; git commit -qm squashed", "git cherry-pick main..work"] {
        let (before, after) = (other("before"), other("after"));
        let project = approved();
        project.shell(&format!("{before}; {merge}; {after}; sed -i s/five/5/ numbers; git commit -qam again")).ok();
        project.shell("git -C ../work reset -q --hard main; fairway set-status T-1 done").ok();
    }
    let project = approved();
    project.shell(&format!("git cherry-pick work~1; {}", other("after"))).ok();
    project.run("set-status T-1 done --commit main").exits(1).says("not on main yet");
}

#[test]
fn a_branch_that_is_behind_may_merge_unless_it_conflicts() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project.shell("sed -i s/^20$/twenty/ numbers; git commit -qam twenty").ok();
    project.ok("merge-ready T-1").says("main has moved on");
    project.shell("sed -i s/^5$/V/ numbers; git commit -qam clash").ok();
    project.run("merge-ready T-1").exits(1).says("it conflicts with main").says("work rebase main work");
    assert_eq!(project.json("coordinator plan")["actions"][0]["action"], "resolve_merge_blockers");
    project.ok("route review T-1").says("resolving that will need a new review");
    project
        .shell("git merge -q -X theirs -m merged work; fairway set-status T-1 done")
        .exits(1)
        .says(&tip(&project, "main"));
    project.all("route review T-1\nrecord review T-1 --reviewer ops --verdict approve\nset-status T-1 done");
}

#[test]
fn routing_names_the_uncommitted_files_that_the_review_will_miss() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project.ok("route review T-1").never_says("uncommitted");
    project.write("../work/forgotten.rs", "");
    for line in ["route review T-1", "set-status T-1 review"] {
        project.ok(line).says("does not cover uncommitted files: forgotten.rs");
    }
}

#[test]
fn an_orchestrator_on_the_main_branch_sees_the_work_of_an_author_whose_head_is_detached() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project
        .shell(
            "fairway add T-2 --title x --role backend --review-domains ops
        git worktree add -q --detach ../loose; cd ../loose; fairway claim T-2
        echo b > b; git add b; git commit -qm b; fairway route review T-2; cd ../project
        fairway record review T-2 --reviewer ops --verdict approve; fairway route review T-2; fairway merge-ready T-2",
        )
        .ok();
    project.write("../loose/b", "more");
    project.run("merge-ready T-2").exits(1).says("uncommitted files: b");
    let later = project.shell("cd ../loose; git commit -qam more; git rev-parse HEAD").ok().stdout;
    project.run("merge-ready T-2").exits(1).says(later.trim());
    project.all("route review T-2\nrecord review T-2 --reviewer ops --verdict approve");
    project.shell(&format!("git merge -q --squash {later} git commit -qm merged")).ok();
    assert_eq!(project.json("set-status T-2 done")["commit_sha"], tip(&project, "main"));
}

#[test]
fn renaming_a_branch_hides_no_later_commit() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project.shell("cd ../work; git branch -m renamed; fairway merge-ready T-1; echo b > a; git commit -qam b").ok();
    project.run("merge-ready T-1").exits(1).says(&tip(&project, "renamed"));
}

#[test]
fn a_stacked_branch_that_is_routed_with_its_base_keeps_its_approval_when_the_base_merges() {
    let Some(_) = require("git") else { return };
    approved()
        .shell(
            "fairway add T-2 --title x --role backend --review-domains ops
        git worktree add -q ../upper -b upper work; cd ../upper; fairway claim T-2
        echo b > b; git add b; git commit -qm b; fairway route review T-2 --base work
        fairway record review T-2 --reviewer ops --verdict approve
        cd ../project; git merge -q --squash work; git commit -qm squashed
        cd ../upper; git rebase -q --onto main work; fairway merge-ready T-2",
        )
        .ok();
}

#[test]
fn routing_for_an_author_whose_branch_is_unknown_says_what_was_routed() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project.all("add T-2 --title x --role backend --review-domains ops\nclaim T-2");
    project.ok("route review T-2 --as security").says("route again with --branch");
    project.ok("route review T-2 --as security --branch work").never_says("route again");
}

#[test]
fn a_clone_that_has_only_fetched_the_branch_sees_a_later_commit() {
    let Some(_) = require("git") else { return };
    let project = approved();
    project.shell("git clone -q . ../clone; cp -r .fairway ../clone; cd ../clone; fairway merge-ready T-1").ok();
    project.shell("cd ../work; echo b > a; git commit -qam b; git -C ../clone fetch -q").ok();
    project.run_in("../clone", "merge-ready T-1").exits(1).says(&tip(&project, "work"));
}
