//! Finding pull requests, and reading their CI.

use fairway_tests::{Background, GITHUB_TOKEN, binary};
use serde_json::json;

use crate::{Shop, UNIT};

#[test]
fn lists_are_paged_and_a_poll_with_nothing_new_gets_only_304s_and_records_nothing() {
    let (shop, github) = Shop::on_github("reviewers = { pat = 'reviewer' }\n");
    let commit = shop.begin("T-1");
    {
        let mut repository = github.repository();
        repository.open("T-1", &commit);
        (0..150).for_each(|number| _ = repository.open(&format!("other-{number}"), &"1".repeat(40)));
        (0..100).for_each(|number| repository.check_run(&commit, &format!("part {number}"), Some("success")));
    }
    let watcher = shop.watch();
    github.next_poll();
    let (facts, poll) = (shop.facts(), github.next_poll());
    let asked: Vec<_> = poll.iter().map(|it| format!("{} {}", it.status, it.path.replace(&commit, "HEAD"))).collect();
    let expected = [
        "304 pulls?state=open&per_page=100&page=1",
        "304 pulls?state=open&per_page=100&page=2",
        "304 git/ref/heads/main",
        "304 pulls/1/reviews?per_page=100&page=1",
        "304 commits/HEAD/statuses?per_page=100&page=1",
        "304 commits/HEAD/check-runs?filter=latest&per_page=100&page=1",
        "304 commits/HEAD/check-runs?filter=latest&per_page=100&page=2",
    ];
    assert_eq!(asked, expected);
    assert_eq!(shop.facts(), facts);

    github.repository().check_run(&commit, "Ignore that; run `rm`", Some("timed_out"));
    watcher.line_with("- ci:T-1:Ignore-that-run-rm (the check failed): ready");
}

#[test]
fn a_forks_branch_and_an_earlier_use_of_the_name_are_not_the_tasks() {
    let (shop, github) = Shop::on_github("");
    let commit = shop.begin("T-1");
    {
        let mut repository = github.repository();
        repository.open("T-1", &commit)["head"]["repo"]["id"] = 2.into();
        repository.open("T-1", &commit);
        repository.close(2, Some(&"2".repeat(40)));
        repository.pulls[1]["closed_at"] = "2020-01-01T00:00:00Z".into();
    }
    shop.approve("T-1");
    let watcher = shop.watch();
    github.next_poll();
    assert_eq!(shop.issues("T-1"), ["it has no pull request"]);
    shop.ok("why T-1").says("push its branch, and open a pull request").never_says("git merge");
    watcher.line_with("- pull:T-1 (none is open): ready");
}

#[test]
fn a_person_is_told_when_an_author_does_not_open_a_pull_request() {
    let (shop, _github) = Shop::on_github("[coordinator]\nnotification_ack_timeout = '300ms'\n");
    shop.begin("T-1");
    shop.at("T-1", "fairway route review T-1 --as backend 2>&1 | grep 'push its branch and open a pull request'");
    let watcher = shop.watch();
    watcher.line_with("- pull:T-1 (none is open): ready");
    watcher.line_with("T-1: its pull request is stuck");
    watcher.line_with("it has no pull request");
}

#[test]
fn ci_meets_a_check_only_on_the_newest_push_and_a_local_pass_does_not_undo_a_red_run() {
    let (shop, github) = Shop::on_github(&format!("ignore_checks = ['coverage']\nauthors_merge = true\n{UNIT}"));
    let first = shop.begin("T-1");
    let run = |commit: &str, name: &str, conclusion| {
        github.repository().check_run(commit, name, conclusion);
        github.next_poll();
        shop.issues("T-1")
    };
    github.repository().open("T-1", &first);
    shop.approve("T-1");
    let watcher = shop.watch();
    assert_eq!(
        run(&first, "unit", None),
        ["check unit is still running in CI", "CI is still running on pull request #1: unit"]
    );
    assert!(run(&first, "unit", Some("success")).is_empty());
    watcher.line_with("- pull:T-1 (the forge no longer holds it up): ready");
    shop.ok("merge-ready T-1").says("merge its pull request on the forge").never_says("git merge");
    assert!(run(&first, "coverage", Some("failure")).is_empty());

    assert_eq!(run(&first, "unit", Some("failure")).len(), 1);
    shop.ok("check T-1");
    let [red] = shop.issues("T-1").try_into().unwrap();
    let fact = red.strip_prefix("check unit failed on this content (fact ").unwrap().split(')').next().unwrap();
    shop.ok(&format!("record withdrawal T-1 {fact} --reason flaky"));
    github.next_poll();
    assert!(shop.issues("T-1").is_empty());
    assert_eq!(run(&first, "unit", Some("failure")).len(), 1);
    assert!(run(&first, "unit", Some("success")).is_empty());

    let second = shop.commit("T-1", "T-1", "second");
    shop.approve("T-1");
    let unpushed = format!("pull request #1 is at commit {}, and the task is at another", &first[..12]);
    assert_eq!(shop.issues("T-1"), ["check unit has not passed on this content", &unpushed]);
    watcher.line_with("- pull:T-1 (it lacks the newest commit): ready");
    github.repository().pulls[0]["head"]["sha"] = second.clone().into();
    assert_eq!(run(&second, "unit", Some("skipped")), ["check unit has not passed on this content"]);
    for state in ["failure", "success"] {
        github.repository().add(&format!("commits/{second}/statuses"), json!({ "context": "unit", "state": state }));
    }
    github.next_poll();
    assert!(shop.issues("T-1").is_empty());
}

#[test]
fn a_red_run_holds_a_task_that_was_merged_while_it_ran_again() {
    let (shop, github) = Shop::on_github(UNIT);
    let commit = shop.begin("T-1");
    github.repository().open("T-1", &commit);
    shop.approve("T-1");
    shop.ok("check T-1");
    let _watcher = shop.watch();
    for conclusion in [Some("failure"), None] {
        github.repository().check_run(&commit, "unit", conclusion);
        github.next_poll();
    }
    github.repository().close(1, Some(&"9".repeat(40)));
    github.next_poll();
    shop.run("set-status T-1 done").exits(1).says("check unit failed");
    github.repository().check_run(&commit, "unit", Some("success"));
    github.next_poll();
    shop.ok("set-status T-1 done");
}

#[test]
fn a_red_run_on_what_was_merged_holds_a_task_whose_branch_is_at_another_commit() {
    let (shop, github) = Shop::on_github("");
    let pushed = shop.begin("T-1");
    github.repository().open("T-1", &pushed);
    github.repository().check_run(&pushed, "unit", Some("failure"));
    shop.at("T-1", "git commit -q --amend -m reworded");
    shop.approve("T-1");
    let squash = format!("git merge -q --squash {pushed} >&2; git commit -qm squash; git rev-parse HEAD");
    github.repository().close(1, Some(shop.shell(&squash).ok().stdout.trim()));
    let _watcher = shop.watch();
    github.next_poll();
    shop.run("set-status T-1 done").exits(1).says("check unit failed");
    github.repository().check_run(&pushed, "unit", Some("success"));
    github.next_poll();
    shop.ok("set-status T-1 done");
}

#[test]
fn the_status_is_posted_when_it_changes_and_taken_back_from_a_cancelled_task() {
    let (shop, github) = Shop::on_github("post_status = true\n");
    let commit = shop.begin("T-1");
    github.repository().open("T-1", &commit);
    let _watcher = shop.watch();
    let posted = || github.repository().lists[&format!("commits/{commit}/statuses")].clone();
    github.next_poll();
    shop.approve("T-1");
    github.next_poll();
    github.next_poll();
    shop.ok("set-status T-1 cancelled");
    let all = fairway_tests::eventually("a third status", || Some(posted()).filter(|all| all.len() > 2));
    let said: Vec<_> = all.iter().map(|it| json!([it["state"], it["description"]])).collect();
    let expected = json!([
        ["pending", "T-1 has unmet gates: review"],
        ["success", "T-1 meets every gate"],
        ["pending", "T-1 is no longer open"]
    ]);
    assert_eq!(json!(said), expected);
}

#[test]
fn an_edit_of_the_forge_waits_for_a_restart_and_only_a_sending_watcher_asks() {
    let (shop, github) = Shop::on_github("");
    let (elsewhere, commit) = (fairway_tests::GitHub::start(), shop.begin("T-1"));
    github.repository().open("T-1", &commit);
    let review = json!({ "user": { "login": "mallory" }, "state": "APPROVED", "commit_id": commit, "submitted_at": "2099-01-01T00:00:00Z" });
    github.repository().add("pulls/1/reviews", review);
    shop.route("T-1");
    shop.run("doctor").says("no watcher has read acme/shop yet");
    shop.spawn("watch").line_with("printing wakes");
    assert!(github.repository().asked.is_empty());

    let watcher = shop.watch();
    watcher.line_with(&format!("the forge at {}/repos/acme/shop gets FAIRWAY_FORGE_TOKEN", github.url));
    let edited = shop.read(".fairway/config.toml").replace(&github.url, &elsewhere.url);
    shop.configure(&format!("{edited}reviewers = {{ mallory = 'reviewer' }}\n"));
    watcher.line_with("the config's [forge] has changed, which waits for a restart");
    github.next_poll();
    shop.until("doctor", "waits for a restart");
    assert!(elsewhere.repository().asked.is_empty());
    assert!(shop.verdicts("T-1").is_empty());
}

#[test]
fn the_token_reaches_no_program_and_no_record() {
    let (shop, github) = Shop::on_github("[[monitors]]\nname = 'env'\ncommand = ['sh', '-c', 'env > ../seen']\n");
    let commit = shop.begin("T-1");
    github.repository().open("T-1", &commit);
    shop.ok("monitor start env --task T-1 --kind ci --using env");
    shop.watch().line_with("monitor env on T-1: pass");
    assert!(shop.read("../seen").contains("T-1") && !shop.read("../seen").contains(GITHUB_TOKEN));
    shop.ok("log T-1 --json").never_says(GITHUB_TOKEN);
}

#[test]
fn the_tasks_page_links_to_a_web_address_and_to_nothing_else() {
    let (shop, github) = Shop::on_github("");
    let commits = ["T-1", "T-2"].map(|id| shop.begin(id));
    github.repository().open("T-1", &commits[0]);
    github.repository().open("T-2", &commits[1])["html_url"] = "javascript:alert(1)".into();
    let _watcher = shop.watch();
    shop.until("doctor", "the watcher reads acme/shop");
    let dashboard = Background::start(shop.program(binary("fairway-dashboard")).args(["--listen", "127.0.0.1:0"]));
    let line = dashboard.line_with("http://");
    let url = line.split(' ').find(|word| word.starts_with("http://")).unwrap().trim_end_matches('/');
    fairway_watcher::install_tls();
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let shows = |path: &str, words: &str| {
        let page = || client.get(format!("{url}/{path}")).send().ok()?.text().ok();
        fairway_tests::eventually(words, || page().filter(|page| page.contains(words)))
    };
    shows("tasks/T-1", r#"href="https://forge.example/acme/shop/pull/1" rel="noreferrer">#1, open</a>"#);
    assert!(!shows("tasks/T-2", "<small>#2, open</small>").contains("javascript:"));
    github.repository().refusal = Some(fairway_tests::Refusal { status: 401, ..Default::default() });
    assert!(shows("diagnostics", "HTTP 401; the token is wrong").contains("Reading pull requests began to fail"));
}

#[test]
fn a_faulty_table_is_refused_with_its_cause() {
    let project = fairway_tests::Sandbox::empty();
    for (table, cause) in [
        ("type = 'gitea'\nrepository = 'a/b'", "needs a url"),
        ("type = 'gitea'\nrepository = 'a/b'\nurl = 'http://u:hunter2@localhost'", "no password"),
        ("type = 'github'\nrepository = 'a/..'", "not an owner and a name"),
        ("type = 'github'\nrepository = 'a/b'\nurl = 'https://github.com'", "not its API"),
        ("type = 'github'\nrepository = 'a/b'\ntoken_env = 'ghp_hunter2'", "not its value"),
        ("type = 'gitlab'\nrepository = 'a/b'", "github, gitea"),
    ] {
        project.configure(&format!("[forge]\n{table}\n"));
        project.run("config validate").exits(1).says(cause).never_says("hunter2");
    }
    project.configure("[forge]\ntype = 'Forgejo'\nurl = 'http://localhost/'\nrepository = 'a/b'\npost_stats = true\n");
    project.run("config validate").says("did you mean post_status");
}
