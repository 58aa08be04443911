//! The watcher relays a mapped person's verdict, and nobody else's.

use fairway_model::Time;
use fairway_tests::GitHub;
use serde_json::json;

use crate::Shop;

const PEOPLE: &str = "reviewers = { pat = 'reviewer', Pat-Lee = 'reviewer', bot = 'reviewer', backend = 'reviewer', sam = ['design'] }\n";

fn review(github: &GitHub, account: &str, state: &str, commit: &str) -> usize {
    let body = format!("{state} by {account}");
    let review = json!({ "user": { "login": account }, "state": state, "commit_id": commit, "body": body, "submitted_at": Time::system() });
    github.repository().add("pulls/1/reviews", review)
}

fn in_review() -> (Shop, GitHub, String) {
    let (shop, github) = Shop::on_github(PEOPLE);
    let commit = shop.begin("T-1");
    github.repository().open("T-1", &commit);
    shop.route("T-1");
    (shop, github, commit)
}

#[test]
fn strangers_authors_drafts_and_other_commits_give_no_verdict() {
    let (shop, github, commit) = in_review();
    for account in ["stranger", "pat_lee", "bot", "backend", "sam"] {
        review(&github, account, "APPROVED", &commit);
    }
    review(&github, "stranger", "COMMENTED", &commit);
    review(&github, "pat", "APPROVED", &"1".repeat(40));
    review(&github, "pat", "PENDING", &commit);
    let _watcher = shop.watch();
    github.next_poll();
    assert!(shop.verdicts("T-1").is_empty());
    shop.ok("task-detail T-1").never_says("stranger");
    review(&github, "pat-lee", "APPROVED", &commit);
    github.next_poll();
    assert_eq!(shop.verdicts("T-1"), ["reviewer approve pat-lee"]);
}

#[test]
fn a_verdict_comes_once_with_its_comments_and_a_dismissal_asks_again() {
    let (shop, github, commit) = in_review();
    let id = review(&github, "pat", "CHANGES_REQUESTED", &commit);
    for (body, line) in [("Name it", json!(1)), (" ", json!(1)), ("Split this file", json!(null))] {
        let comment = json!({ "pull_request_review_id": id, "body": body, "path": "T-1", "original_line": line });
        github.repository().add("pulls/1/comments", comment);
    }
    shop.watch().line_with("changes requested");
    let _restarted = shop.watch();
    github.next_poll();
    github.next_poll();
    assert_eq!(shop.verdicts("T-1"), ["reviewer changes pat"]);
    let comments = shop.ok("comment T-1").says("T-1:1").says("Split this file").stdout;
    assert_eq!(comments.matches("Name it").count(), 1, "{comments}");

    review(&github, "pat", "APPROVED", &commit);
    github.next_poll();
    assert!(shop.issues("T-1").is_empty());
    github.repository().lists.get_mut("pulls/1/reviews").unwrap()[1]["state"] = "DISMISSED".into();
    github.next_poll();
    assert_eq!(shop.issues("T-1"), ["reviewer has not approved"]);
    assert_eq!(shop.json("review-waits list --task T-1")[0]["round"], 2);
}

#[test]
fn an_approval_waits_for_its_commit_to_be_routed_and_does_not_move_to_another() {
    let (shop, github, _) = in_review();
    let push = |line: &str| {
        let commit = shop.commit("T-1", "T-1", line);
        github.repository().pulls[0]["head"]["sha"] = commit.clone().into();
        commit
    };
    review(&github, "pat", "APPROVED", &push("second"));
    let _watcher = shop.watch();
    github.next_poll();
    assert!(shop.verdicts("T-1").is_empty());
    shop.route("T-1");
    github.next_poll();
    assert!(shop.issues("T-1").is_empty());

    let third = push("third");
    github.repository().lists.get_mut("pulls/1/reviews").unwrap()[0]["commit_id"] = third.into();
    shop.route("T-1");
    github.next_poll();
    assert_eq!(shop.issues("T-1"), ["reviewer has not approved"]);
}

#[test]
fn an_approval_that_is_read_late_answers_no_later_objection_or_criteria() {
    for later in
        ["record review T-1 --verdict changes --reason no --as reviewer", "update T-1 --acceptance 'It is fast'"]
    {
        let (shop, github, commit) = in_review();
        review(&github, "pat", "APPROVED", &commit);
        shop.ok(later);
        let _watcher = shop.watch();
        github.next_poll();
        assert!(!shop.verdicts("T-1").contains(&"reviewer approve pat".into()), "{later}");
    }
}

#[test]
fn a_domain_that_only_a_person_reviews_is_asked_for_with_the_link() {
    let (shop, github) = Shop::on_github(&format!("{PEOPLE}[coordinator]\nnotification_ack_timeout = '100ms'\n"));
    let commit = shop.begin("T-1");
    github.repository().open("T-1", &commit);
    let watcher = shop.watch();
    github.next_poll();
    shop.at("T-1", "fairway route review T-1 --domain design --as backend");
    watcher.line_with("T-1: the design review awaits you on its pull request");
    watcher.line_with("Pull request: https://forge.example/acme/shop/pull/1");
    review(&github, "sam", "APPROVED", &commit);
    github.next_poll();
    assert_eq!(shop.verdicts("T-1"), ["design approve sam"]);
}

#[test]
fn an_approval_of_a_stacked_pull_request_does_not_cover_what_it_is_stacked_on() {
    for (routing, verdicts) in [("", 0), ("--base below", 1)] {
        let (shop, github) = Shop::on_github(PEOPLE);
        shop.begin("T-1");
        shop.at("T-1", "git branch below");
        let commit = shop.commit("T-1", "above", "second");
        shop.at("T-1", &format!("fairway route review T-1 --as backend {routing}"));
        github.repository().open("T-1", &commit)["base"]["ref"] = "below".into();
        let _watcher = shop.watch();
        let approve = || {
            github.next_poll();
            review(&github, "pat", "APPROVED", &commit);
            github.next_poll();
        };
        approve();
        github.repository().pulls[0]["base"]["ref"] = "main".into();
        github.next_poll();
        assert_eq!(shop.verdicts("T-1").len(), verdicts, "{routing}");
        approve();
        assert_eq!(shop.verdicts("T-1").len(), verdicts + 1, "{routing}");
    }
}
