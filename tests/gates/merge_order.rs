//! Approved branches that conflict with each other.

use crate::play;

/// B and then A are approved, and change the same line. C changes another line of that file.
const THREE: &str = r#"
edit() { sed -i "$1s/.*/$2/" numbers; git commit -qam "$2"; }
news() { said=$(fairway wait block --task "$1" --as backend --timeout 10s); heard "$2"; }
quiet() { no "no news" wait block --task "$1" --as backend --timeout 0s; }
begin A; edit 1 a; at project; (export FAIRWAY_SESSION_ID=other; begin B); at B; edit 1 b; at project; begin C; edit 30 c; at project
pass B; pass A; pass C
news A "it conflicts with B, which was approved earlier and merges first"; quiet A
"#;

#[test]
fn the_first_approved_goes_first_and_its_landing_wakes_the_other_to_rebase_once() {
    play(&format!(
        r#"{THREE}
        [ "$(fairway coordinator plan | grep -c await_merge)" = 1 ]
        says "wait block --task A" merge-ready A; says "merge it into main" merge-ready B; says "merge it into main" merge-ready C
        merge B; news A "git -C $top/A rebase main bA"; fairway set-status B done; quiet A
        merge C; quiet A
        at A; git rebase -q -X theirs main; fairway route review A --as backend
        says "how they were resolved" packet review A
        fairway record review A --verdict approve --as reviewer; news A "merge it into main"
        merge A; fairway set-status A done"#
    ));
}

#[test]
fn when_the_first_drops_out_the_other_is_woken_to_merge_each_time() {
    play(&format!(
        r#"{THREE}
        at B; fairway check B -- test -e ../mended || true
        news A "merge it into main"; quiet A
        touch ../mended; fairway check B -- test -e ../mended
        at A; says "it conflicts with B" merge-ready A; quiet A
        fairway set-status B cancelled --reason unwanted
        news A "merge it into main"; says "merge it into main" merge-ready A; quiet A"#
    ));
}

#[test]
fn an_author_of_both_is_sent_to_merge_the_first_and_not_to_wait_for_itself() {
    play(
        r#"begin A; put numbers a; at project; begin B; put numbers b; pass A; pass B
        says "$ fairway merge-ready A" merge-ready B --as backend; says "fairway merge-ready A" why B --as backend"#,
    );
}

#[test]
fn the_wake_to_rebase_names_no_branch_and_a_conflict_leads_an_unmet_check() {
    play(
        r#"set_up "[[checks]]
name = 'unit'
command = 'true'"
        begin A; put numbers mine; pass A; at project; put numbers theirs
        tool merge_ready '{"id":"A"}' "git -C $top/A rebase main bA"
        says "Get the rebase command: fairway merge-ready A" wait wake
        case $said in *bA*) exit 9 ;; esac"#,
    );
}

#[test]
fn a_newly_approved_task_lets_one_that_is_running_its_checks_again_land_first() {
    play(
        r#"set_up "[[checks]]
name = 'unit'
command = 'true'"
        begin A; put a 1; fairway check A; pass A; at project; put x 1
        (export FAIRWAY_SESSION_ID=other; begin B); at B; put b 1; fairway check B
        at A; git rebase -q main; fairway check A; at project; put x 2
        at B; pass B; says "it waits for A, which was approved earlier" wait block --task B --as backend --timeout 10s
        at A; git rebase -q main; no "newer trunk" merge-ready A; says "it waits for A" merge-ready B
        says "merge it into main" why B --at 5m
        fairway check A; at project; git merge -q bA; fairway set-status A done
        says "git -C $top/B rebase main bB" wait block --task B --as backend --timeout 10s"#,
    );
}
