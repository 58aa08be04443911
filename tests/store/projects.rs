//! Every folder of a repo leads to the one project that governs it.

use fairway_store::{Follower, Reader};
use fairway_tests::{Sandbox, column};

use crate::rig::{Rig, on_sqlite};

const STRICT: &str = "[fairway]\ntask_id_pattern = '^T-[0-9]+$'";

/// A repo with a committed config that refuses the id `loose`, and a branch `older` without it.
fn repo(folder: &str) -> Option<Sandbox> {
    on_sqlite(&["git"])?;
    let sandbox = Sandbox::empty();
    sandbox.write(format!("{folder}/.fairway/config.toml"), STRICT);
    sandbox
        .shell(
            "git config --global protocol.file.allow always
        git init -qb main; git commit -qm first --allow-empty; git branch older; git add -A; git commit -qm config",
        )
        .ok();
    Some(sandbox)
}

/// Each folder has the strict config, and sees what the others added.
#[track_caller]
fn assert_one_project(sandbox: &Sandbox, folders: &[&str]) {
    let ids = |folder| column(&sandbox.run_in(folder, "list --json").ok().json(), "id");
    let before = ids(&folders[0]).len();
    for (number, folder) in (before..).zip(folders) {
        sandbox.run_in(folder, "add loose --title Loose --role backend").says("task_id_pattern");
        sandbox.run_in(folder, &format!("add T-{number} --title Task --role backend")).ok();
    }
    folders.iter().for_each(|folder| assert_eq!(ids(folder).len(), before + folders.len(), "in {folder}"));
}

#[test]
fn the_worktrees_of_a_bare_clone_share_the_config_of_its_default_branch() {
    for bare in ["bare/.git", "bare/.bare", "bare/repo.git"] {
        let Some(sandbox) = repo(".") else { return };
        let worktrees = "git worktree add -q $OLDPWD/../main main; git worktree add -qb work $OLDPWD/../work; git worktree add -q $OLDPWD/../older older";
        sandbox.shell(&format!("git clone -q --bare . ../{bare}; cd ../{bare}; {worktrees}")).ok();
        sandbox.write("../work/.fairway/config.toml", "[fairway]");
        sandbox.run_in("../work", "init").ok();
        assert_one_project(&sandbox, &["../main", "../work", "../older"]);
        sandbox.shell("cd ../work; git worktree remove --force ../main").ok();
        assert_one_project(&sandbox, &["../work", "../older"]);
    }
}

#[test]
fn a_submodule_in_a_worktree_belongs_to_the_project_around_it() {
    let Some(sandbox) = repo(".") else { return };
    sandbox.shell("git init -q ../lib; git -C ../lib commit -qm lib --allow-empty; git submodule add -q ../lib lib; git commit -qm lib
        git worktree add -q ../work; git -C ../work submodule update -q --init; fairway init").ok();
    assert_one_project(&sandbox, &[".", "lib", "../work", "../work/lib"]);
}

#[test]
fn a_submodule_with_a_project_of_its_own_shares_it_with_its_worktrees() {
    let Some(sandbox) = repo(".") else { return };
    sandbox.shell("git init -q ../outer; cd ../outer; git submodule add -q ../project inner; cd inner; git worktree add -q ../../work; fairway init").ok();
    assert_one_project(&sandbox, &["../outer/inner", "../work"]);
}

#[test]
fn a_project_in_a_subfolder_is_found_on_a_branch_that_lacks_its_config() {
    let Some(sandbox) = repo("shop") else { return };
    sandbox
        .shell("git worktree add -q ../work; mkdir ../work/shop/deep; cd shop; fairway init; git switch -q older")
        .ok();
    assert_one_project(&sandbox, &["shop", "../work/shop", "../work/shop/deep"]);
    sandbox.run("list").exits(3);
}

#[test]
fn a_worktree_that_has_lost_its_main_checkout_says_how_to_find_it() {
    let Some(mut sandbox) = repo(".") else { return };
    sandbox.shell("fairway init; git worktree add -q ../work; mv ../project ../renamed").ok();
    sandbox.root.set_file_name("renamed");
    sandbox.add("T-0");
    let hints = ["list", "init"].map(|line| sandbox.run_in("../work", line).exits(3).stderr);
    assert_eq!(hints[0], hints[1]);
    sandbox.shell(hints[0].split('`').nth(1).unwrap()).ok();
    assert_one_project(&sandbox, &[".", "../work"]);
}

#[test]
fn so_does_one_whose_repo_keeps_its_git_folder_elsewhere() {
    let Some(sandbox) = repo(".") else { return };
    sandbox.shell("git init -q --separate-git-dir ../elsewhere; fairway init; git worktree add -q ../work").ok();
    sandbox.shell(sandbox.run_in("../work", "init").exits(3).stderr.split('`').nth(1).unwrap()).ok();
    assert_one_project(&sandbox, &[".", "../work"]);
}

#[test]
fn an_empty_git_folder_above_a_project_is_no_repo() {
    let sandbox = Sandbox::empty();
    sandbox.shell("mkdir .git inner; cd inner; fairway init; fairway add Work; rmdir ../.git").ok();
}

#[test]
fn a_follower_whose_project_has_moved_says_so_and_advises_no_fresh_start() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    let mut follower = Follower::new(Reader::open(sandbox.project()).unwrap());
    std::fs::rename(&sandbox.root, sandbox.root.with_file_name("moved")).unwrap();
    let error = follower.poll().map(drop).unwrap_err();
    assert!(error.message.starts_with("there is no folder at"), "{error}");
    assert_eq!(error.hint.as_deref(), Some("put it back"));
}
