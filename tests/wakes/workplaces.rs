//! What a started agent leaves in its worktree neither loses work, nor reaches outside that folder.

use std::path::PathBuf;

use fairway_tests::{Sandbox, eventually};

/// Gives what the author's `second` turn prints, and the folder that is `$NOTES`.
///
/// The project is a folder within its repo, and the watcher's path begins with the current folder.
fn after_two_turns(first: &str, second: &str) -> (String, PathBuf, Sandbox) {
    let mut project = Sandbox::uninitialised();
    let notes = project.root.with_file_name("notes");
    let turns = format!(
        "if mkdir $NOTES/begun; then fairway claim T-1; {first}\n\
         else ({second}) > $NOTES/draft; fairway set-status T-1 cancelled --as coordinator; mv $NOTES/draft $NOTES/said; fi"
    );
    let path = format!(".:{}/.venv/bin:{}", project.root.display(), project.shell("echo $PATH").stdout.trim());
    let above_the_repo = project.root.ancestors().nth(2).unwrap().to_owned();
    let environment = project.root.join(".venv/bin");
    project
        .set("VENV", environment)
        .set("NOTES", &notes)
        .set("PATH", path)
        .set("GIT_CEILING_DIRECTORIES", above_the_repo);
    project.configure(&format!("[[roles]]\nname = 'backend'\nstart.command = ['sh', '-c', {turns:?}]"));
    project
        .shell("mkdir -p $NOTES .venv/bin; git init -qb main ..; echo one > kept; fairway init; git add .; git commit -qm Start")
        .ok();
    project.ok("add T-1 --title Work --role backend");
    let _watcher = project.spawn("watch --send");
    (eventually("the second turn", || std::fs::read_to_string(notes.join("said")).ok()), notes, project)
}

#[test]
fn edits_outlast_the_loss_of_the_index() {
    let first = "echo two >> kept; rm $(git rev-parse --git-path index)";
    assert_eq!(after_two_turns(first, "cat kept; git status --short").0, "one\ntwo\n M kept\n");
}

#[test]
fn a_link_in_place_of_the_projects_folder_does_not_lead_the_next_agent_out() {
    let first = "own=$PWD; cd ..; mv $own moved; ln -s $NOTES $own";
    let (folder, ..) = after_two_turns(first, "pwd -P");
    assert!(folder.ends_with("/T-1\n"), "{folder}");
}

#[test]
fn a_program_that_an_agent_wrote_is_run_by_neither_the_watcher_nor_the_next_agents_hooks() {
    let first = r#"printf '#!/bin/sh\n: > %s/ran\n' $NOTES > git; chmod +x git; cp git ..; cp git fairway; cp git fairway $VENV"#;
    let (found, notes, _project) = after_two_turns(first, "command -v fairway");
    assert_eq!(PathBuf::from(found.trim()), fairway_tests::binary("fairway"));
    assert!(!notes.join("ran").exists());
}

#[test]
fn the_ignored_files_of_a_finished_task_outlast_its_worktree_and_its_caches_do_not() {
    let first = "printf 'out/\\n*.env\\n' > .gitignore; git add .; git commit -qm ignore; mkdir -p out/built new
        echo report > out/report; echo key > new/local.env; echo tag > out/built/CACHEDIR.TAG";
    let (top, _notes, project) = after_two_turns(first, "git rev-parse --show-toplevel");
    let _watcher = project.spawn("watch --send");
    eventually("the worktree's removal", || (!PathBuf::from(top.trim()).exists()).then_some(()));
    let shelf = top.trim().replace("/worktrees/", "/leftovers/");
    let kept = project.shell(&format!("find '{shelf}' -type f -exec cat {{}} + | sort")).ok();
    assert_eq!(kept.stdout, "key\nreport\n");
}
