//! The agents' page, the dependency graph, and the top of a task's page.

use fairway_tests::{Sandbox, column};
use serde_json::json;

use crate::client::{Dashboard, in_review, project};

const SESSION: &str = "019e5f3a-7c11-7d42-9b0e-5a6f0c1d2e3f";

#[track_caller]
fn assert_has(markup: &str, words: &[&str]) {
    words.iter().for_each(|word| assert!(markup.contains(word), "{word:?} is not in:\n{markup}"));
}

#[test]
fn agents_are_named_by_role_and_a_role_with_work_and_nobody_is_shown() {
    let sandbox = project("[[provider_model_prices]]\nprovider = 'codex'\ntotal_per_million = 2.0");
    let dashboard = Dashboard::start(&sandbox, "");
    dashboard.page("/agents").says("No agent has worked in this period");
    let agent = format!("FAIRWAY_SESSION_ID={SESSION}");
    sandbox.all(&format!(
        "add T-1 --title 'First <u>' --role backend
         add T-2 --title Second --role ops
         {agent} session upsert --role backend --provider own-program --worktree /home/someone/own-tree
         {agent} claim T-1
         {agent} record usage T-1 --provider codex --total-tokens 1500000"
    ));
    let page = dashboard.page("/agents").never_says(SESSION).never_says("<u>");
    assert_has(page.panel("now"), &["1 agent is working. Work waits for ops, with nobody on it.", "3.00 USD"]);
    assert_has(&page.body, &["backend 1", "own-program · own-tree", "tasks/T-1", "Nobody on it", "tasks/T-2"]);
    assert_eq!(dashboard.json("/agents?format=json&role=backend")["roles"][0]["agents"][0]["session_id"], SESSION);
    dashboard.page("/agents?role=ops").never_says("backend 1");
    ["role=opps", "since=soon", "format=csv"]
        .iter()
        .for_each(|query| drop(dashboard.get(&format!("/agents?{query}")).is(400)));
    dashboard.page("/agents?since=0s").says("backend 1");

    sandbox.ok("claim T-2 --as ops");
    assert_has(dashboard.page("/agents").panel("now"), &["class=\"stale\"", "No agent is seen on T-2."]);

    let mut shared = Dashboard::start(&sandbox, "--shared");
    shared.share(&sandbox, "");
    for path in ["/agents", "/agents?format=json"] {
        shared.page(path).says("T-1").never_says(SESSION).never_says("own-").never_says("someone/");
    }
    shared.share(&sandbox, "--task T-1");
    shared.get("/agents").is(403).never_says("T-2");
}

/// `E` has `A`, then `B` and `C`, then the parent `P` of `D`. `E` itself waits for `OUT-2`, which waits for `OUT-1`.
fn epic() -> Sandbox {
    let sandbox = project("");
    let task = |id: &str, parent: Option<&str>, after: &[&str], status: &str| json!({ "id": id, "title": format!("Do {id}"), "role": "ops", "parent_id": parent, "dependencies": after, "status": status });
    let tasks = [
        task("OUT-1", None, &[], "todo"),
        task("OUT-2", None, &["OUT-1"], "todo"),
        task("E", None, &["OUT-2"], "todo"),
        task("A", Some("E"), &[], "done"),
        task("B", Some("E"), &["A"], "todo"),
        task("C", Some("E"), &["A"], "cancelled"),
        task("P", Some("E"), &["B", "C"], "todo"),
        task("D", Some("P"), &[], "todo"),
        task("ALONE", None, &[], "todo"),
    ];
    sandbox.write("epic.json", json!(tasks).to_string());
    sandbox.all("import epic.json --state-once\nmemory update --track auth --task B --task P --current-objective Ship");
    sandbox
}

#[test]
fn a_graph_follows_inherited_dependencies_and_counts_progress_as_the_tree_does() {
    let sandbox = epic();
    let dashboard = Dashboard::start(&sandbox, "");
    let graph = dashboard.json("/graph?epic=E&format=json");
    assert_eq!(graph["critical_path"], json!(["OUT-1", "OUT-2", "B", "D", "P"]));
    assert_eq!(
        (&graph["progress"], &graph["progress"]),
        (&sandbox.json("tree E")[0]["progress"], &json!({ "done": 1, "total": 3 }))
    );
    let page = dashboard.page("/graph?epic=E").says("1 of 3 done").says("Critical path: 5 tasks").never_says("ALONE");
    assert_eq!((page.body.matches("<foreignObject").count(), page.body.matches(" outside\"").count() > 0), (7, true));
    dashboard.page("/graph?epic=E&finished=hidden").never_says("node-A").says("task-A");

    let ids = |query: &str| {
        let mut ids = column(&dashboard.json(&format!("/graph?format=json&{query}"))["tasks"], "id");
        ids.sort();
        ids.join(" ")
    };
    assert_eq!(ids("task=OUT-1&depth=1"), "OUT-1 OUT-2");
    assert_eq!(ids("track=auth"), "B D OUT-1 OUT-2 P");
    assert_eq!(ids(""), "B D E OUT-1 OUT-2 P");
    dashboard.page("/tasks/E").says("href=\"../graph?epic=E\"");
    dashboard.page("/tasks/B").says("href=\"../graph?task=B\"");
    for (query, status) in [("epic=NONE", 404), ("track=none", 404), ("epic=E&task=B", 400), ("task=B&depth=0", 400)] {
        dashboard.get(&format!("/graph?{query}")).is(status);
    }
}

#[test]
fn a_links_graph_stops_at_its_scope() {
    let sandbox = epic();
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    dashboard.share(&sandbox, "--track auth");
    for query in ["", "track=auth", "task=B&depth=20", "epic=P"] {
        let graph = dashboard.json(&format!("/graph?format=json&{query}"));
        assert_eq!(graph["critical_path"][0], "B");
        for text in [graph.to_string(), dashboard.page(&format!("/graph?{query}")).body] {
            assert!(
                !["OUT-", "Do E", "Do A", "tasks/A", "epic=E", "\"E\"", "\"A\""].iter().any(|it| text.contains(it)),
                "{text}"
            );
        }
    }
    for query in ["epic=E", "task=OUT-1", "task=NONE"] {
        dashboard.get(&format!("/graph?{query}")).is(404).says("there is no such task");
    }
}

#[test]
fn a_graph_past_its_limit_says_so_and_lists_the_rest() {
    let sandbox = project("");
    let child = |n: usize| json!({ "id": format!("T-{n}"), "title": "Part", "role": "ops", "parent_id": "E", "dependencies": Vec::from_iter((n > 318).then(|| format!("T-{}", n - 1))) });
    let tasks = [json!({ "id": "E", "title": "All", "role": "ops" })].into_iter().chain((1..=320).map(child));
    sandbox.write("epic.json", json!(Vec::from_iter(tasks)).to_string());
    sandbox.ok("import epic.json");
    let dashboard = Dashboard::start(&sandbox, "");
    dashboard.page("/graph?epic=E").says("Only 300 of 320 are drawn").says("node-T-320").never_says("node-T-317");
    dashboard.page("/graph?epic=E&page=7").says("task-T-317").says("301–320 of 320");
}

#[test]
fn a_tasks_page_opens_with_what_the_reviewer_asked_for_and_how_it_stands() {
    let (sandbox, long) = (project(""), "word ".repeat(100));
    in_review(&sandbox, "T-1");
    sandbox.all(&format!(
        "update T-1 --title '{long}title' --acceptance '{long}criterion' --notes 'Call `retry()` <script>'
         checkpoint record T-1 --summary '{long}checkpoint'
         record evidence T-1 --command-text 'make test' --result fail
         record review T-1 --as ops --verdict changes --reason '{long}**reason**' --comment 'a.rs:5: open' --comment settled
         comment T-1 Done --resolve 2"
    ));
    let dashboard = Dashboard::start(&sandbox, "");
    let page = dashboard.page("/tasks/T-1").never_says("<script>").never_says("Waiting on <b>ops");
    let place = |id: &str| page.body.find(&format!("<section id=\"{id}\"")).unwrap();
    assert!(["asked", "standing", "why", "comments"].map(place).is_sorted());
    assert_has(page.panel("asked"), &["word <strong>reason</strong>", "a.rs", ">open<"]);
    assert!(!page.panel("asked").contains("settled"));
    assert_has(page.panel("standing"), &["Changes asked", "Failed", "<code>make test</code>", "Not known"]);
    assert_has(&page.body, &["word title</bdi></h1>", "word criterion", "word checkpoint", "<code>retry()</code>"]);

    sandbox.all(
        "record evidence T-1 --command-text 'make test' --result pass\ncomment T-1 Done --resolve 1\nroute review T-1",
    );
    let page = dashboard.page("/tasks/T-1");
    assert_has(page.panel("asked"), &["sent back for review since"]);
    assert_has(page.panel("standing"), &["Passed", "reported, not run by Fairway"]);
    sandbox.ok("record review T-1 --as ops --verdict approve");
    assert_has(dashboard.page("/tasks/T-1").never_says("id=\"asked\"").panel("standing"), &["Approved"]);
    sandbox.ok("update T-1 --acceptance Another");
    assert_has(dashboard.page("/tasks/T-1").panel("standing"), &["Changed since approval"]);
}
