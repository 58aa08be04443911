//! A merge on the forge lands exactly what was merged.

use fairway_model::Span;
use fairway_rules::starts::due_errands;
use fairway_store::{Reader, Scope};
use fairway_tests::eventually;

use crate::Shop;

const MERGE: &str = "9999999999999999999999999999999999999999";

#[test]
fn a_pull_request_that_came_and_went_with_no_watcher_lands_its_task_and_wakes_once() {
    let (shop, github) = Shop::on_github("");
    let commit = shop.begin("T-1");
    shop.approve("T-1");
    github.repository().open("T-1", &commit);
    github.repository().close(1, Some(MERGE));
    for number in 2..120 {
        github.repository().open("other", &"1".repeat(40));
        github.repository().close(number, None);
    }
    shop.shell("git worktree remove ../T-1; git branch -qD T-1").ok();
    let watcher = shop.watch();
    watcher.line_with("- landed:T-1 (landed): ready");
    github.next_poll();
    assert!(!watcher.stdout().contains("pull:T-1"), "{}", watcher.stdout());
    shop.ok("set-status T-1 done").says("git pull");
}

#[test]
fn a_commit_that_rode_in_keeps_the_task_open_before_a_fetch_and_after_it() {
    let (shop, github) = Shop::on_github("");
    shop.shell("git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q").ok();
    let commit = shop.begin("T-1");
    shop.approve("T-1");
    github.repository().open("T-1", &commit);
    let watcher = shop.watch();
    shop.shell("git push -q origin T-1; git clone -qb T-1 ../origin ../other").ok();
    let extra = shop.commit("other", "backdoor", "unseen");
    shop.at("other", "git push -q");
    github.repository().pulls[0]["head"]["sha"] = extra.into();
    watcher.line_with("- pull:T-1 (someone else pushed to it): ready");
    let squash =
        "git switch -q main; git merge -q --squash T-1 >&2; git commit -qm squash; git push -q origin main :T-1";
    let merge = shop.at("other", &format!("{squash}; git rev-parse HEAD"));
    github.repository().close(1, Some(&merge));
    watcher.line_with("- pull:T-1 (it was merged): ready");
    shop.run("set-status T-1 done").exits(1).says(&format!("this clone lacks commit {merge}")).says("git fetch");
    shop.shell("git fetch -q --prune").ok();
    shop.run("set-status T-1 done").exits(1).says(&format!("reviewer approved commit {commit}, but"));
}

#[test]
fn a_merge_lands_nothing_that_was_unreviewed_left_behind_or_merged_elsewhere() {
    let (shop, github) = Shop::on_github("");
    let commits = ["T-1", "T-2", "T-3"].map(|id| shop.begin(id));
    ["T-1", "T-3"].iter().for_each(|id| shop.approve(id));
    let unreviewed = shop.commit("T-1", "T-1", "more");
    shop.commit("T-2", "T-2", "more");
    shop.approve("T-2");
    {
        let mut repository = github.repository();
        repository.open("T-1", &unreviewed);
        repository.open("T-2", &commits[1]);
        repository.open("T-3", &commits[2])["base"]["ref"] = "staging".into();
        (1..=3).for_each(|number| repository.close(number, Some(MERGE)));
    }
    let _watcher = shop.watch();
    github.next_poll();
    shop.run("set-status T-1 done").exits(1).says(&format!("but the task is at {unreviewed}"));
    shop.run("set-status T-2 done").exits(1).says("git cannot tell");
    shop.run("set-status T-3 done").exits(1).says("it is not on main yet").never_says("git merge");
    shop.ok("why T-3").says("was merged into staging");
}

#[test]
fn a_task_whose_work_is_only_in_its_pull_request_does_not_close_as_empty() {
    let (shop, github) = Shop::on_github("");
    shop.shell("git switch -qc T-1; fairway add T-1 --title x --role backend; fairway claim T-1 --as backend").ok();
    github.repository().open("T-1", &"1".repeat(40));
    let _watcher = shop.watch();
    github.next_poll();
    shop.run("set-status T-1 done").exits(1).says("which this clone lacks");
}

#[test]
fn a_conflict_and_a_closing_are_news_and_a_new_pull_request_takes_over() {
    let (shop, github) = Shop::on_github("");
    let commit = shop.begin("T-1");
    shop.approve("T-1");
    github.repository().open("T-1", &commit)["mergeable"] = serde_json::Value::Null;
    let watcher = shop.watch();
    github.next_poll();
    assert!(shop.issues("T-1").is_empty());
    github.repository().pulls[0]["mergeable"] = false.into();
    watcher.line_with("- pull:T-1 (it conflicts with its base): ready");
    assert_eq!(shop.issues("T-1"), ["pull request #1 conflicts with main"]);
    github.repository().close(1, None);
    watcher.line_with("- pull:T-1 (it was closed without a merge): ready");
    github.repository().open("T-1", &commit);
    watcher.line_with("Pull request: https://forge.example/acme/shop/pull/2");
    shop.ok("why T-1").says("pull request #2 waits for a person to merge it");
}

#[test]
fn a_started_author_rests_while_ci_runs_and_closes_its_task_after_the_merge() {
    let (mut shop, github) = Shop::on_github("");
    let author = "cat > /dev/null; id=$FAIRWAY_TASK_ID
        if [ -e work ]; then fairway set-status $id done; exit 0; fi
        fairway claim $id; echo x > work; git add work; git commit -qm work; fairway route review $id";
    shop.0.install("author", author);
    let starts = "name = \"backend\"\nstart = { command = ['author'] }";
    shop.configure(&shop.read(".fairway/config.toml").replace("name = \"backend\"", starts));
    shop.ok("add T-1 --title x --role backend");
    let _watcher = shop.watch();
    shop.until("log T-1", "routed to reviewer");
    let task = shop.json("task-detail T-1")["task"].take();
    let (branch, commit) = (task["branch"].as_str().unwrap(), task["commit_sha"].as_str().unwrap());
    github.repository().open(branch, commit)["draft"] = true.into();
    shop.ok("record review T-1 --verdict approve --as reviewer");
    shop.until("wait list --task T-1", "is a draft");
    shop.until("wakes list", "pull:T-1");
    eventually("the author to rest", || {
        let snapshot = Reader::open(shop.project()).unwrap().snapshot(Scope::Open, None).unwrap();
        let view = snapshot.view().at(snapshot.now + Span::hours(1));
        let task = view.tasks().next()?;
        (task.running_agents().next().is_none() && due_errands(view, task).is_empty()).then_some(())
    });
    shop.ok("wait list --task T-1").never_says("start:T-1");
    github.repository().check_run(commit, "unit", None);
    github.repository().pulls[0]["draft"] = false.into();
    shop.until("wait list --task T-1", "CI is still running");
    github.repository().check_run(commit, "unit", Some("success"));
    shop.until("why T-1", "waits for a person to merge it");
    github.repository().close(1, Some(MERGE));
    shop.until("list --status done", "T-1");
}
