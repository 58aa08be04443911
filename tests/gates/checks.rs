//! Its checks passed on this content.

use crate::play;

const NEEDED: &str = "gate 'require_evidence_before_done = true'; begin A";

#[test]
fn a_pass_is_for_the_files_that_it_ran_on() {
    play(&format!(
        "{NEEDED}; echo 1 > f; sed -i s/^3$/three/ numbers; fairway check A -- true; git add -A; git commit -qm f; pass A
        fairway merge-ready A
        at project; sed -i s/^30$/thirty/ numbers; git commit -qam thirty; at A; git rebase -q main; fairway merge-ready A
        put f 2; pass A; no 'other content' merge-ready A
        echo 3 > f; fairway check A -- true; git checkout -q f; no 'other content' merge-ready A
        says 'changed while it ran' check A -- sh -c 'echo 4 > f'; git checkout -q f; no 'other content' merge-ready A
        at project; says 'does not count' check A -- true; no 'other content' merge-ready A
        merge A; tidy A; no 'other content' set-status A done; fairway check A -- true; fairway set-status A done"
    ));
}

#[test]
fn typed_evidence_is_for_the_work_as_it_was_then() {
    play(&format!(
        "{NEEDED}; echo 1 > f; at project; fairway record evidence A --command-text make --result pass
        at A; put f 1; pass A; fairway merge-ready A; put f 2; pass A; no 'other content' merge-ready A"
    ));
}

#[test]
fn a_red_check_blocks_until_it_passes_or_is_withdrawn() {
    play(
        r#"begin A; put f 1; pass A; fairway check A -- test -e ../ok || :; fairway check A -- true
        no 'test -e ../ok' merge-ready A
        fairway record evidence A --command-text 'test -e ../ok' --result pass; no 'failed' merge-ready A
        at project; put g 1; at A; git rebase -q main; no 'failed' merge-ready A
        touch ../ok; fairway check A -- test -e ../ok; fairway merge-ready A
        fairway check A -- no-such-program || :; fairway merge-ready A
        at project; fairway check A -- false || :; fairway merge-ready A
        at A; red=$(fairway check A --json -- false | sed -n 's/^ *"id": \([0-9]*\).*/\1/p'); merge A
        no 'failed' set-status A done; no 'reason' record withdrawal A "$red" --reason ' '
        fairway record withdrawal A "$red" --reason 'wrong command'; fairway set-status A done"#,
    );
}

#[test]
fn a_red_ci_run_blocks_the_content_that_it_ran_on() {
    play(
        "ci() { fairway monitor start $1 --task A --kind ci; fairway monitor finish $1 --result $2; }
        begin A; put f 1; pass A; ci lint fail; ci e2e pass; no 'lint' merge-ready A
        ci lint pass; fairway merge-ready A
        fairway monitor start late --task A --kind ci; put f 2; pass A; fairway monitor finish late --result fail
        fairway merge-ready A",
    );
}

#[test]
fn declared_checks_are_met_only_by_running_them() {
    play(
        r#"set_up '[[checks]]
name = "unit"
command = "grep -q good f"
[[checks]]
name = "sql"
command = ["test", "-s", "db/a.sql"]
match_paths = ["**/*.sql"]'
        begin A; put f bad; pass A; fairway record evidence A --command-text 'grep -q good f' --result pass
        no 'fairway check A' merge-ready A; no 'fail' check A
        put f good; pass A; at project; fairway check A; fairway merge-ready A
        at A; put db/a.sql 1; pass A; fairway check A -- grep -q good f; no 'check sql has not passed' merge-ready A
        cd db; fairway check A; fairway merge-ready A"#,
    );
}

#[test]
fn notes_that_deny_a_sign_off_are_not_one() {
    play(
        r#"set_up '[[workstream_profiles]]
name = "all"
gates = [{ name = "owner", owner_signoff_required = true }]'
        add A; fairway claim A; note() { fairway record evidence A --command-text x --result pass --notes "$1"; }
        for notes in 'no sign-off yet' 'signoff pending' "hasn't signed off" 'Awaiting sign-off' 'sign-off?' 'signoff: false'
        do note "$notes"; no 'gate owner' set-status A done; done
        note 'No errors. Signed off by the owner'; fairway set-status A done"#,
    );
}

#[test]
fn a_run_outside_the_repo_is_not_of_the_work_and_one_in_a_submodule_is() {
    play(&format!(
        r#"git init -qb main ../lib; (at lib; put l 1); {NEEDED}; git -c protocol.file.allow=always submodule -q add ../lib lib
        put f 1; pass A; export FAIRWAY_CONFIG="$top/project/.fairway/config.toml"
        at lib; says 'does not count' check A -- true; no 'other content' merge-ready A
        at A/lib; echo 2 > l; says 'does not count' check A -- true; no 'lib/l' merge-ready A
        git checkout -q l; fairway check A -- true; fairway merge-ready A"#
    ));
}

#[test]
fn changing_the_kind_of_a_started_task_drops_no_gate_in_silence() {
    play(
        r#"set_up '[[workstream_profiles]]
name = "release"
task_kinds = ["release"]
gates = [{ name = "smoke" }]'
        add A --kind release; fairway claim A; no 'gate smoke' update A --kind task
        fairway update A --kind task --reason mistyped; says mistyped task-detail A"#,
    );
}

#[test]
fn a_declared_check_can_be_met_after_any_landing() {
    let resolved = "at project; put f 2; git merge -q -X theirs -m merge bA; pass A";
    for landing in ["merge A", "squash A", "put g 1; merge A; pass A", resolved, "merge A; tidy A; begin B; put h 1"] {
        play(&format!(
            "set_up \"[[checks]]\nname = 'unit'\ncommand = 'test -e f'\"; begin A; put f 1; pass A; {landing}
            no 'fairway check A' set-status A done; fairway check A; fairway set-status A done"
        ));
    }
    play("begin A; put f 1; pass A; merge A; at A; fairway check A -- false || :; no 'failed' set-status A done");
}

/// Passes with the file `a` or the file `b`, and not with both.
const NOT_BOTH: &str = r#"set_up "[[checks]]
name = 'unit'
command = '! test -e a -a -e b'"
begin A; put a 1; fairway check A; pass A"#;

#[test]
fn a_clean_rebase_keeps_the_approval_and_needs_the_checks_again() {
    play(&format!(
        r#"{NOT_BOTH}; next() {{ echo "$said" | sed -n 's/^next: *//p'; }}
        at project; put b 1; at A; says 'git rebase main bA' why A; eval "$(next)"
        no 'newer trunk' merge-ready A; no 'unit fail' check A
        at project; git rm -q b; put c 1; at A; git rebase -q main
        says 'merge --ff-only' check A; heard 'then: fairway why A'; eval "$(next)"; fairway set-status A done"#
    ));
}

#[test]
fn work_that_merged_into_a_newer_trunk_closes_only_once_its_checks_pass_there() {
    for landing in ["merge A", "squash A", "git cherry-pick bA"] {
        play(&format!(
            "{NOT_BOTH}; at project; put b 1; {landing}; no 'not passed on the trunk' set-status A done
            at A; no 'unit fail' check A; no 'unit failed' set-status A done
            at project; git rm -q b; git commit -qm mend; fairway check A; fairway set-status A done"
        ));
    }
    play(&format!("{NOT_BOTH}; squash A; fairway set-status A done"));
}
