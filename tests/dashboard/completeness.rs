//! Nothing is cut from a page without a way to the rest.

use fairway_tests::{Sandbox, column};

use crate::client::{Dashboard, import, in_review, project};

fn import_finished(sandbox: &Sandbox, count: usize) {
    let task = |n| serde_json::json!({ "id": format!("B-{n}"), "title": "Bulk", "role": "backend", "status": "done" });
    sandbox.write("bulk.json", serde_json::json!((1..=count).map(task).collect::<Vec<_>>()).to_string());
    sandbox.ok("import bulk.json --state-once");
}

#[test]
fn a_long_text_is_whole_on_its_own_page_and_opens_in_a_row() {
    let (sandbox, long) = (project(""), "word ".repeat(60));
    sandbox.all(&format!(
        "add T-1 --title x --role backend
         wait add --task T-1 --on answer --reason '{long}question'
         memory update --track auth --title '{long}title' --current-objective '{long}objective' --decision '{long}decision'
         live-window record T-1 --phase packet_ready --next-action '{long}action' --forbidden-action '{long}never'"
    ));
    let dashboard = Dashboard::start(&sandbox, "");
    let ends = [("/tracks/auth", "title objective decision"), ("/live", "action never"), ("/waits", "question")];
    for (path, ends) in ends {
        ends.split(' ').fold(dashboard.page(path), |page, end| page.says(&format!("{long}{end}")));
    }
    dashboard.page("/waits").says("<details class=\"folded\">");
}

#[test]
fn a_long_list_says_how_long_and_pages_through_the_rest() {
    let sandbox = project("");
    import(&sandbox, 10, "");
    let decisions: String = (1..=60).map(|n| format!(" --decision 'decision {n}.'")).collect();
    sandbox.ok(&format!("memory append --track auth{decisions}"));
    sandbox.shell("for n in $(seq 10); do fairway record usage B-$n --provider codex --total-tokens $n; done").ok();
    let dashboard = Dashboard::start(&sandbox, "");
    dashboard.page("/tracks/auth").says("25 of 60").says("?list=decision#decision").never_says("decision 35.");
    dashboard.page("/tracks/auth?list=decision").says("decision 11.").says("?list=decision&#38;page=2#decision");
    dashboard.page("/tracks/auth?list=decision&page=2").says("decision 1.");
    for (path, panel) in [("/reports?report=usage&", "by-task"), ("/digest?", "cost-by-task")] {
        assert!(dashboard.page(path).panel(panel).contains("8 of 10"));
        assert_eq!(dashboard.page(&format!("{path}list={panel}")).panel(panel).matches(">B-").count(), 10);
    }
}

#[test]
fn resolved_waits_include_those_of_finished_tasks_before_and_after_a_restart() {
    let sandbox = project("");
    ["OLD", "OPEN"].iter().for_each(|id| in_review(&sandbox, id));
    let running = Dashboard::start(&sandbox, "");
    sandbox.all("record review OLD --reviewer ops --verdict approve\nset-status OLD done");
    let listed = column(&sandbox.json("wait list --all"), "wait_id");
    assert!(listed.contains(&"OLD/ops".into()));
    for dashboard in [&running, &Dashboard::start(&sandbox, "")] {
        assert_eq!(dashboard.page("/waits?all=true").body.matches(" data-row ").count(), listed.len());
        assert_eq!(column(&dashboard.json("/waits?all=true&format=json"), "wait_id"), listed);
        dashboard.page("/waits").never_says("OLD");
    }

    import_finished(&sandbox, 200);
    running.page("/waits?all=true").never_says("Work on OLD").says("this page has the last 200");
    running.page("/waits?all=true&task=OLD").says("Work on OLD");
    running.page("/waits?all=true&format=csv").says("Work on OLD");
}

#[test]
fn a_roles_last_finished_task_is_found_behind_any_number_of_others() {
    let sandbox = project("");
    sandbox.all("add MINE --title x --role ops\nset-status MINE done");
    import_finished(&sandbox, 50);
    Dashboard::start(&sandbox, "").page("/board?role=ops").says("task-MINE").says("\"ops\" selected");
}

#[test]
fn waits_are_found_by_their_tasks_notes() {
    let sandbox = project("");
    ["T-1", "T-2"].iter().for_each(|id| in_review(&sandbox, id));
    sandbox.ok("update T-2 --notes 'Mind the quokka'");
    assert_eq!(column(&Dashboard::start(&sandbox, "").json("/waits?q=quokka&format=json"), "wait_id"), ["T-2/ops"]);
}
