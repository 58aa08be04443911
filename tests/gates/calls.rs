//! How often git is asked, which is what a command costs in a large repo.

use crate::{play, play_in, repo};

/// Runs `script`, and gives what git was asked to do by the `fairway` command that follows.
fn calls(script: &str, command: &str) -> Vec<String> {
    let mut project = repo();
    let git = which::which("git").unwrap();
    project.write(".git/info/exclude", "/bin\n");
    project.install("git", &format!(r#"echo "$*" >> "$HOME/calls"; exec {} "$@""#, git.display()));
    play_in(&project, &format!("{script}; : > \"$HOME/calls\"; fairway {command}"));
    project.read("../home/calls").lines().map(Into::into).collect()
}

fn surveys(calls: &[String]) -> usize {
    calls.iter().filter(|call| call.contains(" status ")).count()
}

#[test]
fn a_check_looks_at_the_files_once_before_and_once_after() {
    let calls = calls("begin T-1; put a 1; at project; put b 1; at T-1", "check T-1 -- true");
    assert_eq!(surveys(&calls), 2, "{calls:#?}");
    assert!(calls.len() <= 12, "{calls:#?}");
}

#[test]
fn other_tasks_worktrees_cost_a_task_without_a_branch_nothing() {
    let begun = "add T-0; fairway claim T-0 --as backend";
    let others = "for n in 1 2 3; do begin T-$n; put a $n; at project; done";
    let (alone, beside_others) = (calls(begun, "why T-0"), calls(&format!("{begun}; {others}"), "why T-0"));
    assert_eq!(surveys(&beside_others), 1, "{beside_others:#?}");
    // The one more reads the times of all branches.
    assert!(beside_others.len() <= alone.len() + 1, "{beside_others:#?}");
}

#[test]
fn a_second_check_runs_on_the_files_that_the_first_left() {
    play(
        r#"set_up "[[checks]]
name = 'edit'
command = ['sh', '-c', 'echo more >> numbers']
[[checks]]
name = 'read'
command = ['true']"
        begin T-1; put a 1; says "files changed while it ran" check T-1
        [ "$(echo "$said" | grep -c 'files changed while it ran')" = 1 ]; heard "it ran on uncommitted files""#,
    );
}
