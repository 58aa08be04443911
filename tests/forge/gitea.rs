use fairway_tests::{column, eventually};
use reqwest::Method;
use serde_json::json;

use crate::gitea_server::Gitea;
use crate::{Shop, UNIT};

#[test]
fn two_tasks_go_through_two_rounds_ci_a_persons_approval_and_a_squash_merge() {
    let Some(gitea) = Gitea::start() else { return };
    let forge = format!(
        "{UNIT}[forge]\ntype = 'gitea'\nurl = '{}'\nrepository = 'bot/shop'\ninterval = '300ms'\npost_status = true\n\
         reviewers = {{ Pat = 'reviewer', bot = 'reviewer' }}\n",
        gitea.url
    );
    let (shop, bot, pat) = (Shop::new(&forge, &gitea.bot), &gitea.bot, &gitea.pat);
    let status = |commit: &str, name: &str, state: &str| {
        gitea.post(bot, &format!("statuses/{commit}"), json!({ "context": name, "state": state }));
    };
    let ours = |commit: &str, wanted: &str| {
        eventually(wanted, || {
            let newest = gitea.get(&format!("commits/{commit}/statuses?sort=leastindex"));
            let ours = newest.as_array()?.iter().find(|it| it["context"] == "fairway/merge-ready")?;
            (format!("{}: {}", ours["status"].as_str()?, ours["description"].as_str()?) == wanted).then_some(())
        })
    };
    let review = |number: usize, commit: &str, event: &str, comments| {
        let body = json!({ "event": event, "commit_id": commit, "body": format!("{event} from a phone"), "comments": comments });
        gitea.post(pat, &format!("pulls/{number}/reviews"), body)["id"].clone()
    };
    let tasks = [(1, "T-1"), (2, "T-2")];

    // T-3 edits the line that T-1 will, and its pull request makes the list longer than a page.
    let first = ["T-1", "T-2", "T-3"].map(|id| shop.begin(id));
    shop.commit("T-3", "numbers", "three");
    shop.shell(&format!("git remote add origin {}; git push -q origin main T-1 T-2 T-3", gitea.remote())).ok();
    let watcher = shop.watch();
    for id in ["T-1", "T-2", "T-3"] {
        gitea.post(bot, "pulls", json!({ "head": id, "base": "main", "title": id }));
    }
    let protection =
        json!({ "rule_name": "main", "enable_status_check": true, "status_check_contexts": ["fairway/merge-ready"] });
    gitea.post(bot, "branch_protections", protection);

    // Round one: CI is red, and the person asks for changes.
    for (number, id) in tasks {
        shop.route(id);
        status(&first[number - 1], "unit", "failure");
        ["lint", "docs", "size"].iter().for_each(|name| status(&first[number - 1], name, "success"));
        let comments = json!([{ "path": id, "new_position": 1, "body": "Say more here" }]);
        review(number, &first[number - 1], "REQUEST_CHANGES", comments);
    }
    for (number, id) in tasks {
        watcher.line_with(&format!("- ci:{id}:unit (the check failed): ready"));
        shop.until(&format!("task-detail {id}"), "Say more here");
        shop.ok(&format!("why {id}")).says(&format!("#{number}, open  {}/bot/shop/pulls/{number}", gitea.url));
        shop.run(&format!("merge-ready {id}")).exits(1).says("check unit failed on this content");
        assert_eq!(shop.verdicts(id), ["reviewer changes pat"]);
    }
    shop.ok("comment T-1").says("T-1:1");
    shop.run("doctor").says("the watcher reads bot/shop");

    // Round two. A late pass on the first push counts for nothing.
    let second = [shop.commit("T-1", "numbers", "one"), shop.commit("T-2", "T-2", "second")];
    shop.shell("git push -q origin T-1 T-2").ok();
    let mut approvals = Vec::new();
    for (number, id) in tasks {
        shop.route(id);
        status(&first[number - 1], "unit", "success");
        approvals.push(review(number, &second[number - 1], "APPROVED", json!([])));
    }
    for (number, id) in tasks {
        ours(&second[number - 1], &format!("pending: {id} has unmet gates: check"));
        assert_eq!(shop.issues(id), ["check unit has not passed on this content"]);
        assert_eq!(shop.verdicts(id), ["reviewer changes pat", "reviewer approve pat"]);
    }
    let squash = json!({ "Do": "squash", "delete_branch_after_merge": true });
    eventually("a refusal", || {
        let refusal = gitea.ask(pat, Method::POST, "pulls/1/merge", squash.clone()).unwrap_err();
        refusal.contains("status checks").then_some(())
    });
    for (number, id) in tasks {
        status(&second[number - 1], "unit", "success");
        ours(&second[number - 1], &format!("success: {id} meets every gate"));
        watcher.line_with(&format!("{id}: its pull request meets every gate, and awaits your merge"));
    }

    gitea.post(pat, &format!("pulls/2/reviews/{}/dismissals", approvals[1]), json!({ "message": "Too soon" }));
    ours(&second[1], "pending: T-2 has unmet gates: review");
    review(2, &second[1], "APPROVED", json!([]));

    for (number, id) in tasks {
        shop.run(&format!("set-status {id} done")).exits(1).never_says("git merge");
        gitea.post(pat, &format!("pulls/{number}/merge"), squash.clone());
        watcher.line_with(&format!("- landed:{id} (landed): ready"));
        let merge = gitea.get(&format!("pulls/{number}"))["merge_commit_sha"].as_str().unwrap().to_owned();
        shop.shell(&format!("git cat-file -e {merge}")).exits(1);
        shop.at(id, &format!("fairway set-status {id} done --as backend"));
        assert_eq!(shop.json(&format!("task-detail {id}"))["task"]["commit_sha"], merge);
    }

    watcher.line_with("- pull:T-3 (it conflicts with its base): ready");
    gitea.ask(pat, Method::PATCH, "pulls/3", json!({ "state": "closed" })).unwrap();
    watcher.line_with("- pull:T-3 (it was closed without a merge): ready");
    assert_eq!(column(&shop.json("list --status done"), "id"), ["T-1", "T-2"]);
    let said = watcher.stdout() + &watcher.stderr();
    for never in [bot.as_str(), "from a phone", "Say more"] {
        assert!(!said.contains(never), "{never} is in {said}");
    }

    // With no watcher there, more is merged than was approved, and the branch is put back. Gitea then names that.
    drop(watcher);
    gitea.ask(bot, Method::DELETE, "branch_protections/main", json!({})).unwrap();
    let approved = shop.begin("T-4");
    shop.approve("T-4");
    shop.commit("T-4", "T-4", "unreviewed");
    shop.at("T-4", "git push -q origin T-4");
    gitea.post(bot, "pulls", json!({ "head": "T-4", "base": "main", "title": "T-4" }));
    gitea.post(pat, "pulls/4/merge", json!({ "Do": "squash" }));
    shop.at("T-4", "git reset -q --hard HEAD~; git push -qf origin T-4");
    assert_eq!(gitea.get("pulls/4")["head"]["sha"], approved);
    shop.watch().line_with("- pull:T-4 (it was merged): ready");
    shop.run("set-status T-4 done").exits(1).says("git cannot tell");
}
