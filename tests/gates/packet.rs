//! What a reviewer is given, and what is said back.

use crate::{play, play_in, repo};

#[test]
fn the_diff_command_prints_what_was_routed_in_any_checkout() {
    play(
        r#"begin A; put mine 1; fairway route review A --as backend; put later 2
        at project; put theirs 3
        says "has moved on" packet review A
        [ "$($(fairway packet review A | sed -n 's/^Diff command: //p') --name-only)" = mine ]"#,
    );
}

#[test]
fn a_huge_task_fits_every_budget_and_keeps_its_failure_and_its_commands() {
    let project = repo();
    project.write("../long", "é\"\\\n".repeat(40_000));
    play_in(
        &project,
        r#"begin A --notes @../long; for n in $(seq 2500); do echo $n > "file $n"; done; git add -A; git commit -qm many
        for n in 1 2 3 4 5 6; do fairway record evidence A --command-text "lint $n" --result pass; done
        fairway record evidence A --command-text unit --result fail --notes @../long
        fairway route review A --as backend --reason @../long
        fairway record review A --verdict changes --as reviewer --comment @../long $(seq -f '--comment c%g' 300)
        cp ../long text; put again 1; fairway record evidence A --command-text unit --result fail; fairway route review A --as backend
        tool review_packet '{"id":"A"}' 'record_review'; [ "$(tail -n 1 ../answer | wc -c)" -lt 8000 ]
        tool comment '{"id":"A"}' 'next_cursor'; [ "$(tail -n 1 ../answer | wc -c)" -lt 8000 ]
        no "at least" packet review A --budget 100"#,
    );
    for (flags, budget) in [("", 8000), ("--json", 8000), ("--budget 2500", 2500), ("--budget 60000", 60_000)] {
        let packet =
            project.ok(&format!("packet review A {flags}")).says("of 2502 files").says("git diff").says("unit");
        assert!((budget * 3 / 4..=budget).contains(&packet.stdout.len()), "{} bytes for {budget}", packet.stdout.len());
    }
}

#[test]
fn a_check_on_other_content_is_not_shown_and_a_word_does_not_hide_a_failure() {
    let packet = play(
        r#"begin A; put f 1; fairway check A -- echo old; put f 2; fairway check A -- false || true
        fairway record evidence A --command-text false --result pass; fairway check A -- true
        fairway route review A --as backend; echo ===; fairway packet review A"#,
    );
    let packet = packet.stdout.split_once("===").unwrap().1;
    let checks: Vec<_> =
        packet.lines().filter(|line| line.starts_with("- fail") || line.starts_with("- pass")).collect();
    assert_eq!(checks, [r#"- fail: "false""#, r#"- pass: "true""#]);
}

#[test]
fn the_packet_runs_no_program_that_the_repo_names() {
    play(
        r#"begin A; put .gitattributes '* diff=own merge=own filter=own'; put numbers one; pass A
        at project; put numbers two; at A; git rebase -q -X theirs main; fairway route review A --as backend
        for key in diff.external diff.own.command diff.own.textconv merge.own.driver filter.own.clean core.fsmonitor core.pager
        do git config $key "touch $top/ran"; done
        tool review_packet '{"id":"A"}' 'had_conflicts'; [ ! -e "$top/ran" ]"#,
    );
}

#[test]
fn a_commit_that_git_has_lost_is_said_and_not_guessed() {
    play(
        r#"begin A; put f 1; fairway route review A --as backend; fairway record review A --verdict changes --reason no --as reviewer
        echo 2 > f; git commit -qa --amend -m again; git reflog expire --expire=now --all; git gc -q --prune=now
        fairway route review A --as backend --commit HEAD; says "review all of it" packet review A
        no "its reviews are by reviewer" packet review A --domain secruity
        says "Next: fairway why A" packet review A --as backend"#,
    );
}

#[test]
fn a_verdict_with_a_bad_comment_records_nothing_and_a_repeated_one_adds_no_comment() {
    play(
        r#"begin A; put src/f 1; fairway route review A --as backend
        no "cannot be empty" record review A --verdict changes --as reviewer --comment good --comment ' '
        says "has no open comments" comment A; says pending review-waits list --task A
        for twice in 1 2; do fairway record review A --verdict changes --as reviewer --comment "$PWD/src/f:1: Why?"; done
        says 'Comment 1 by reviewer on "src/f:1"' comment A; no "has no comment 2" comment A text --reply 2
        no "to fill in" comment A TEXT --reply 1; no "needs a file" comment A text --line 3; no "needs its text" comment A --reply 1
        says "have no reply: 1" route review A --as backend"#,
    );
}

#[test]
fn a_reason_is_the_next_step_until_the_author_has_acted_on_it() {
    play(
        r#"begin A; put f 1; fairway route review A --as backend; put f 2; no "has not approved" merge-ready A
        fairway record review A --verdict changes --reason "Use three" --as reviewer; fairway check A --as reviewer -- true
        says "fairway comment A" why A --as backend; says "> Use three" comment A --as backend; heard "first make the changes"
        put f 3; says "fairway route review A" why A --as backend"#,
    );
}

#[test]
fn a_wake_points_to_the_packet_or_the_comments_and_holds_none_of_their_text() {
    play(
        r#"sed -i "s/^type = \"generic\"/type = 'cli'\ncommand = ['true']/" .fairway/config.toml; git commit -qam config
        begin A; put f 1; fairway comment A planted --path planted; fairway route review A --as backend --reason planted
        says "1. Get the review packet: fairway packet review A --domain reviewer" wait wake; all=$said
        fairway record review A --verdict changes --as reviewer --comment "planted:1: planted"
        says "2. Read the review and its open comments: fairway comment A" wait wake
        case $all$said in *planted*) exit 9 ;; esac"#,
    );
}

#[test]
fn a_reply_opens_a_thread_again_and_an_approval_resolves_only_its_own_earlier_ones() {
    let project = repo();
    let states = |script: &str| {
        play_in(&project, script);
        fairway_tests::column(&project.json("task-detail A")["comments"], "state").join(" ")
    };
    let changes = "fairway record review A --verdict changes --as";
    let start =
        "begin A --review-domains reviewer; put f 1; fairway comment A early; fairway route review A --as backend";
    assert_eq!(
        states(&format!("{start}; {changes} reviewer --comment one; {changes} ops --comment two")),
        "open unanswered unanswered"
    );
    assert_eq!(states("fairway comment A Done --resolve 2 --as backend"), "open resolved unanswered");
    assert_eq!(states("fairway comment A 'Not so' --reply 4 --as reviewer"), "open unanswered unanswered");
    assert_eq!(
        states("fairway record review A --verdict approve --as reviewer --comment nit"),
        "open resolved unanswered unanswered"
    );
}

#[test]
fn reading_a_comments_place_loses_none_of_its_text() {
    play(
        r#"begin A; put f.rs 1; fairway route review A --as backend
        fairway record review A --verdict changes --as reviewer --comment 'f.rs:3-9: Move these' --comment 'localhost:8080 refuses'
        says 'on "f.rs:3"' comment A; heard '> f.rs:3-9: Move these'; heard '> localhost:8080 refuses'"#,
    );
}
