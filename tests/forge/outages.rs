//! A forge that fails loses nothing, and shows.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fairway_tests::{Refusal, eventually};

use crate::Shop;

#[test]
fn an_outage_shows_tells_a_person_once_and_loses_nothing() {
    let (shop, github) = Shop::on_github("alert_after = '200ms'\n");
    let commit = shop.begin("T-1");
    shop.approve("T-1");
    github.repository().open("T-1", &commit);
    let watcher = shop.watch();
    github.next_poll();
    github.repository().refusal = Some(Refusal { status: 503, ..Refusal::default() });
    watcher.line_with("T-1: its pull request cannot be read from the forge");
    shop.until("doctor", "acme/shop has been failing since");
    shop.run("merge-ready T-1").exits(1).says("the forge cannot be read").says("HTTP 503");
    github.repository().check_run(&commit, "lint", Some("failure"));
    github.next_poll();
    github.repository().refusal = None;
    watcher.line_with("- ci:T-1:lint (the check failed): ready");
    shop.until("doctor", "the watcher reads acme/shop");
    assert_eq!(shop.issues("T-1").len(), 1);
    assert_eq!(watcher.stdout().matches("cannot be read from the forge.").count(), 1, "{}", watcher.stdout());
}

#[test]
fn nothing_is_asked_until_a_rate_limit_is_over() {
    let (shop, github) = Shop::on_github("");
    let commit = shop.begin("T-1");
    github.repository().open("T-1", &commit);
    let _watcher = shop.watch();
    let reset = || (SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 2).to_string();
    let primary = || vec![("x-ratelimit-remaining", "0".into()), ("x-ratelimit-reset", reset())];
    let secondary = || vec![("retry-after", "1".into())];
    for (status, headers) in [(403, &primary as &dyn Fn() -> Vec<_>), (429, &secondary), (403, &secondary)] {
        github.next_poll();
        let from = github.repository().asked.len();
        github.repository().refusal =
            Some(Refusal { status, headers: headers(), of: "statuses", once: true, message: "" });
        let pause = eventually("the request after the refusal", || {
            let asked = &github.repository().asked[from..];
            asked.windows(2).find(|pair| pair[0].status == status).map(|pair| pair[1].at - pair[0].at)
        });
        assert!(pause >= Duration::from_secs(1), "after a {status}, it asked again in {pause:?}");
    }
    let message = "You have exceeded a secondary rate limit.";
    github.repository().refusal = Some(Refusal { status: 403, message, ..Refusal::default() });
    shop.until("doctor", "HTTP 403; the token's rate limit is used up");
}

#[test]
fn a_missing_token_or_permission_is_named_and_other_tasks_go_on() {
    let (shop, github) = Shop::on_github("reviewers = { pat = 'reviewer' }\n");
    for id in ["T-1", "T-2"] {
        let commit = shop.begin(id);
        github.repository().open(id, &commit);
    }
    let without = shop.spawn("FAIRWAY_FORGE_TOKEN= watch --send");
    shop.until("doctor", "FAIRWAY_FORGE_TOKEN is not set; export it");
    without.signal(fairway_tests::Signal::TERM);
    without.finish();
    assert!(github.repository().asked.is_empty());

    github.repository().refusal = Some(Refusal { status: 403, of: "pulls/1/reviews", ..Refusal::default() });
    let _watcher = shop.watch();
    shop.until("doctor", "the token lacks the permission for GET pulls/1/reviews");
    shop.ok("why T-2").says("#2, open");
}

#[test]
fn nothing_stays_green_once_no_watcher_reads_the_forge() {
    let (shop, github) = Shop::on_github("post_status = true\n");
    let commit = shop.begin("T-1");
    shop.approve("T-1");
    github.repository().open("T-1", &commit);
    let is_posted = |state: &str| {
        let all = github.repository().lists.get(&format!("commits/{commit}/statuses"))?.clone();
        (all.last()?["state"] == state).then_some(())
    };
    let watcher = shop.watch();
    eventually("the green status", || is_posted("success"));
    watcher.signal(fairway_tests::Signal::TERM);
    watcher.finish();
    assert!(is_posted("pending").is_some());
    shop.run("merge-ready T-1").exits(1).says("no watcher is running");
    shop.ok("why T-1").says("no watcher is running");

    let _watcher = shop.watch();
    eventually("the green status again", || is_posted("success"));
    shop.ok("merge-ready T-1");
}
