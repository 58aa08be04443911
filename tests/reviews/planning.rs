//! Capturing tasks, and the order among them.

use fairway_tests::{Sandbox, column};

fn ready(project: &Sandbox, flags: &str) -> Vec<String> {
    column(&project.json(&format!("ready {flags}")), "id")
}

#[test]
fn racing_writers_each_get_an_id_of_their_own_that_fits_the_pattern() {
    let project = Sandbox::with_config("[fairway]\ntask_id_pattern = '^SHOP-[0-9]{3}$'");
    project.ok("add SHOP-002 --title Taken");
    let writers: Vec<_> = (0..8).map(|n| project.spawn(&format!("add 'Idea {n}' --json"))).collect();
    let mut ids: Vec<_> = writers.into_iter().map(|it| it.finish().ok().json()["id"].to_string()).collect();
    ids.sort();
    assert_eq!(ids, (3..=10).map(|n| format!("\"SHOP-{n:03}\"")).collect::<Vec<_>>());
}

#[test]
fn a_made_up_id_follows_the_last_of_many() {
    let project = Sandbox::new();
    project.write("b.yaml", (1..=1100).map(|n| format!("- {{id: T-{n}, title: x, role: ops}}\n")).collect::<String>());
    project.ok("import b.yaml");
    assert_eq!(project.ok("add Next").stdout, "added T-1101\n");
}

#[test]
fn a_task_without_a_role_goes_to_any_author_and_to_no_reviewer() {
    let project = Sandbox::new();
    project.ok("add 'Fix login' --review-domains reviewer,audit");
    for role in ["reviewer", "coordinator", "audit"] {
        assert!(ready(&project, &format!("--as {role}")).is_empty(), "{role}");
        project.run(&format!("claim --next --as {role}")).exits(3);
        project.run(&format!("wait block --ready --timeout 0s --as {role}")).exits(5);
    }
    project.ok("why T-1 --as ui").says("fairway claim T-1");
    project.ok("wait block --ready --timeout 0s --as ui").says("fairway claim T-1");
    assert_eq!(project.json("claim --next --as ui")["owner"], "ui");
    project.run("record review T-1 --verdict approve --domain reviewer --as ui").exits(1).says("is an author");
    project.ok("set-status T-1 todo --as ui");
    assert_eq!(ready(&project, "--as backend"), ["T-1"]);
}

#[test]
fn whoever_starts_or_routes_a_task_without_a_role_cannot_review_it() {
    for start in ["set-status T-1 in_progress", "route review T-1"] {
        let project = Sandbox::new();
        project.all(&format!("add 'Fix login' --review-domains reviewer\n{start} --as ui"));
        project.run("record review T-1 --verdict approve --domain reviewer --as ui").exits(1).says("is an author");
    }
}

#[test]
fn the_config_can_say_which_roles_are_authors() {
    let project = Sandbox::with_config(
        "roles = [{ name = 'audit', author = false }, { name = 'ops', author = true }]
        gates = { default_review_domains = ['ops'] }",
    );
    project.ok("add 'Fix login'");
    assert_eq!((ready(&project, "--as audit").len(), ready(&project, "--as ops").len()), (0, 1));
}

#[test]
fn a_profile_for_an_authoring_role_covers_a_task_that_the_role_took() {
    let project = Sandbox::with_config(
        "review_profiles = [{ name = 'ui', match_authoring_domains = ['ui'], required_review_domains = ['design'] }]",
    );
    project.all("add 'Fix login'\nclaim T-1 --as ui");
    project.run("done T-1").exits(1).says("design has not approved");
}

#[test]
fn a_grandchild_waits_for_what_the_epic_waits_for_and_the_epic_for_it() {
    let project = Sandbox::new();
    project.all(
        "add D --title x
        add E --title x --dependencies D
        add P --title x --parent E
        add C --title x --parent P",
    );
    let idle = project.spawn("wait block --ready --as ui --timeout 0s");
    idle.finish().ok().says("claim D");
    project.run("claim C").exits(1).says("depends on unfinished work: D");
    project.run("done C").exits(1).says("depends on unfinished work: D");
    for (finished, next) in [("D", "C"), ("C", "P"), ("P", "E")] {
        project.ok(&format!("done {finished}"));
        assert_eq!(ready(&project, ""), [next]);
    }
    project.ok("show E").says("1/1 done");
    project.ok("set-status P todo --reopen");
    project.run("claim E").exits(1).says("open children: P");
    project.run("done E").exits(1).says("open children: P");
    project.ok("update P --parent ''");
    assert_eq!(ready(&project, ""), ["E", "P"]);
}

#[test]
fn a_blocked_parent_holds_the_children_that_have_not_started() {
    let project = Sandbox::new();
    project.all("add E --title x\nadd A --title x --parent E\nadd B --title x --parent E\nclaim A");
    project.ok("set-status E blocked --reason 'Legal is looking'");
    assert!(ready(&project, "").is_empty());
    project.run("claim B").exits(1).says("part of E, which is blocked");
    assert_eq!(project.json("why B")["reason"], "it waits for E: blocked: Legal is looking");
    project.all("done A\nset-status E todo");
    assert_eq!(ready(&project, ""), ["B"]);
}

#[test]
fn a_child_takes_its_parents_priority_unless_it_is_given_one() {
    let project = Sandbox::new();
    project.ok("add Epic --priority P1");
    assert_eq!(project.json("add Part --parent T-1")["priority"], 1);
    assert_eq!(project.json("add Polish --parent T-1 --priority p3")["priority"], 3);
}

#[test]
fn an_idle_author_hears_of_a_parent_when_its_last_child_finishes() {
    let project = Sandbox::new();
    project.all("add E --title x --role ui\nadd C --title x --role ops --parent E");
    let before = project.facts();
    let idle = project.spawn("wait block --ready --as ui");
    fairway_tests::eventually("the park", || (project.facts() > before).then_some(()));
    project.ok("done C");
    idle.finish().ok().says("fairway claim E");
}

#[test]
fn a_loop_through_a_parent_is_refused_and_one_that_a_reopening_makes_is_reported() {
    let project = Sandbox::new();
    project.all("add E --title x\nadd AFTER --title x --dependencies E\nadd C --title x --parent E");
    for change in [
        "add N --title x --parent E --dependencies E",
        "add N --title x --parent E --dependencies AFTER",
        "add N --title x --dependencies AFTER --blocks C",
        "add N --title x --parent E --blocks E",
        "update C --add-dependency AFTER",
        "update AFTER --parent E",
        "update E --add-dependency C",
    ] {
        project.run(change).exits(1).says("would wait on each other");
    }
    project.all("done C\nupdate C --add-dependency AFTER\nset-status C todo --reopen");
    assert_eq!(project.json("coordinator plan")["actions"][0]["action"], "break_deadlock");
}

#[test]
fn several_tasks_change_together_or_not_at_all() {
    let project = Sandbox::new();
    project.all("add A --title x\nadd B --title x --review-domains reviewer\nadd C --title x --dependencies A");
    let before = project.facts();
    project.run("update A NOPE --add-tag x").exits(3);
    project.run("update A,B --add-dependency C").exits(1);
    project.run("done A B").exits(1);
    assert_eq!(project.facts(), before);
    assert_eq!(column(&project.json("done C A"), "id"), ["A", "C"]);
}

#[test]
fn a_started_task_leaves_its_parents_dependency_behind_only_with_a_reason() {
    let project = Sandbox::new();
    project.all("add D --title x\nadd E --title x\nadd C --title x --parent E\nclaim C\nupdate E --add-dependency D");
    project.run("update C --parent ''").exits(1).says("dependency on D");
    project.ok("update C --parent '' --reason unrelated");
}

#[test]
fn no_open_task_is_put_below_a_cancelled_one() {
    let project = Sandbox::new();
    project.all("add Epic\nadd Loose\nadd Old\ncancel T-1 T-3 --reason 'Not wanted'");
    for line in ["add Part --parent T-1", "update T-2 --parent T-1"] {
        project.run(line).exits(1).says("T-1 was cancelled");
    }
    project.ok("update T-3 --parent T-1");
    assert_eq!(ready(&project, ""), ["T-2"]);
}

#[test]
fn a_title_or_a_comment_may_start_with_a_dash_and_a_mistyped_flag_is_neither() {
    let project = Sandbox::new();
    project.all("add '--force is ignored' --priority P1\ncomment T-1 '- renamed it' --path a.rs");
    project.ok("show T-1").says("T-1  --force is ignored").says("> - renamed it");
    let facts = project.facts();
    for line in ["add --bogus --notes '- a b'", "add '--bogus=a b'", "comment T-1 --bogus", "comment T-1 '- a' --bogus"]
    {
        project.run(line).exits(2);
    }
    assert_eq!(project.facts(), facts);
}

#[test]
fn another_trackers_command_names_ours() {
    let project = Sandbox::new();
    project.run("dep add T-1 T-2").exits(2).says("--add-dependency");
    project.run("--as ui delete T-1").exits(2).says("fairway cancel");
}
