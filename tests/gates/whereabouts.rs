//! The work is found from wherever a command runs.

use crate::play;

const ORIGIN: &str =
    "git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q; git clone -q ../origin ../other
    upstream() { (at other; put \"$@\"; git push -q); git fetch -q; }";

#[test]
fn a_server_in_the_main_checkout_finds_its_agents_worktree_or_asks_for_it() {
    play(
        r#"export FAIRWAY_ROLE=backend; add A; tool claim '{"id":"A"}' in_progress
        git worktree add -q -b fix-a ../A; (at A; put f 1)
        tool set_status '{"id":"A","status":"done"}' 'not on main yet'; tool route_review '{"id":"A"}' "$(git rev-parse fix-a)"
        add B; tool claim '{"id":"B"}' in_progress; git worktree add -q -b other ../B; (at B; put g 1)
        tool route_review '{"id":"B"}' 'may be on other'; tool set_status '{"id":"B","status":"done"}' 'may be on other'
        tool route_review '{"id":"B","branch":"other"}' "$(git rev-parse other)""#,
    );
}

#[test]
fn routing_from_another_tasks_worktree_routes_the_right_work() {
    play(r#"begin A; put f 1; at project; begin B; put g 1; says "$(git rev-parse bA)" route review A --as backend"#);
}

#[test]
fn the_upstream_is_the_trunk_when_it_is_ahead() {
    play(&format!(
        "{ORIGIN}; begin A; put f 1; pass A; upstream g 1; git rebase -q origin/main; fairway merge-ready A
        git push -q origin bA; (at other; git pull -q; git merge -q --squash origin/bA; git commit -qm pr; git push -q)
        no 'not on main yet' set-status A done; git fetch -q; fairway set-status A done
        at project; begin B; put h 1; pass B; upstream h 2; no 'conflicts with origin/main' merge-ready B"
    ));
}

#[test]
fn a_shallow_clone_that_cannot_tell_says_how_to_mend_that() {
    play(
        r#"put g 0; begin A; put f 1; pass A; at project; put g 1
        export FAIRWAY_CONFIG="$PWD/.fairway/config.toml"; git rev-parse main bA > .git/shallow
        no 'git fetch --unshallow' merge-ready A; rm .git/shallow; fairway merge-ready A"#,
    );
}

#[test]
fn gits_hooks_and_a_users_settings_change_no_answer() {
    play(
        r#"for setting in diff.noprefix=true diff.renames=copies status.showUntrackedFiles=no color.ui=always log.showSignature=true
        do git config --global "${setting%=*}" "${setting#*=}"; done
        begin A; put f 1; pass A; touch new; no 'uncommitted files: new' merge-ready A; rm new; at project
        printf '#!/bin/sh\nexec fairway merge-ready A\n' > .git/hooks/pre-merge-commit; chmod +x .git/hooks/pre-merge-commit
        merge A; fairway set-status A done"#,
    );
}

#[test]
fn an_agent_in_a_clone_of_its_own_is_judged_by_that_clone() {
    play(
        r#"git clone -q . ../clone; export FAIRWAY_CONFIG="$PWD/.fairway/config.toml"
        add A; at clone; git switch -qc work; fairway claim A; put f 1; pass A; fairway merge-ready A
        at project; no 'lacks commit' set-status A done; git fetch -q ../clone work; git merge -q FETCH_HEAD
        fairway set-status A done"#,
    );
}

#[test]
fn work_in_a_new_worktree_that_is_nobodys_leaves_a_task_without_a_branch_in_doubt() {
    for (flag, work) in [("-b other", "echo 1 > f"), ("--detach", "put f 1")] {
        play(&format!(
            "add A; fairway claim A; git worktree add -q {flag} ../x; (at x; {work})
            no 'its work may be on' set-status A done; fairway set-status A done --branch main"
        ));
    }
}

#[test]
fn a_branch_takes_the_place_of_a_routed_commit_that_git_has_thrown_away() {
    play(
        r#"forget() { git reflog expire --expire=now --all; git gc -q --prune=now; }
        begin A --review-domains reviewer; put f 1; pass A; echo 2 > f; git commit -qa --amend -m again; forget
        no 'route review A' merge-ready A; says "$(git rev-parse HEAD)" route review A --as backend
        GIT_COMMITTER_DATE=2001-01-01T00:00:00Z git commit -q --amend -m older; forget
        no 'its author must route the work again' merge-ready A; says "$(git rev-parse HEAD)" route review A --as backend
        fairway record review A --verdict approve --as reviewer; merge A; fairway done A"#,
    );
}

#[test]
fn an_old_copy_of_a_branch_does_not_stand_for_what_another_clone_routed() {
    play(
        r#"git clone -q . ../clone; export FAIRWAY_CONFIG="$PWD/.fairway/config.toml"
        add A; at clone; git switch -qc bA; fairway claim A; GIT_COMMITTER_DATE=2001-01-01T00:00:00Z put f 1
        git push -q origin bA; put g 1; pass A; squash A; no 'lacks commit' done A"#,
    );
}
