//! A page costs what it shows. These count rows and projections, which do not depend on the machine.

use fairway_tests::{Sandbox, column};
use serde_json::json;

use crate::client::{Dashboard, ROUTES, import, in_review, project};

fn cost(dashboard: &Dashboard, metric: &str, work: impl FnOnce()) -> f64 {
    let before = dashboard.metric(metric);
    work();
    dashboard.metric(metric) - before
}

fn rows_for(dashboard: &Dashboard, path: &str) -> f64 {
    cost(dashboard, "dashboard_rows_total", || drop(dashboard.page(path)))
}

fn finish(sandbox: &Sandbox, prefix: &str, role: &str, count: usize) {
    let task = |n| json!({ "id": format!("{prefix}-{n}"), "title": "Bulk", "role": role, "status": "done" });
    sandbox.write("done.json", json!((1..=count).map(task).collect::<Vec<_>>()).to_string());
    sandbox.ok("import done.json --state-once");
}

#[test]
fn a_fact_is_projected_once_for_every_page_and_other_tasks_are_not() {
    let sandbox = project("");
    import(&sandbox, 100, "");
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "");
    let projected = cost(&dashboard, "dashboard_projections_total", || {
        sandbox.ok("record evidence T-1 --command-text test --result pass");
        ROUTES.iter().for_each(|path| drop(dashboard.get(path)));
    });
    assert_eq!(projected, 1.0);
}

#[test]
fn a_report_reads_again_only_what_changed_and_is_still_the_cli_s() {
    let sandbox = project("");
    finish(&sandbox, "D", "ops", 200);
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "");
    assert!(rows_for(&dashboard, "/reports") > 400.0);
    sandbox
        .all("record usage D-5 --provider codex --total-tokens 70\nrecord usage T-1 --provider codex --total-tokens 5");
    let assert_true = || {
        let expected = sandbox.ok("usage report --since 7d --format csv").stdout;
        assert_eq!(dashboard.page("/reports?report=usage&format=csv").body, expected);
    };
    let rows = cost(&dashboard, "dashboard_rows_total", assert_true);
    assert!(rows < 40.0, "{rows} rows");
    sandbox.all("db backup before.bak\nrecord usage D-6 --provider codex --total-tokens 9");
    assert_true();
    sandbox.all("db restore before.bak --force\nrecord usage D-7 --provider codex --total-tokens 3");
    assert_true();
}

#[test]
fn finished_tasks_are_read_as_far_as_the_page_goes() {
    let sandbox = project("");
    sandbox.ok("add OPEN --title Open --role ops");
    finish(&sandbox, "NEEDLE", "security", 3);
    finish(&sandbox, "D", "ops", 120);
    let dashboard = Dashboard::start(&sandbox, "");
    let paths = ["/board?status=done", "/board?status=all", "/board?q=bulk", "/board?q=needle-2"];
    let short = paths.map(|path| rows_for(&dashboard, path));
    finish(&sandbox, "E", "ops", 400);
    assert_eq!(paths.map(|path| rows_for(&dashboard, path)), short);

    dashboard.page("/board?status=done").says("1–50 of 100 or more").says("page=2");
    dashboard.page("/board?status=done&page=11").says("501–523 of 523\n").says("task-NEEDLE-3");
    dashboard.page("/board?status=done&role=security").says("3 tasks<");
    dashboard.page("/board?q=nEEdle-2+bulk").says("1 task<");
    assert_eq!(column(&dashboard.json("/board?status=done&format=json"), "id").len(), 523);
}

#[test]
fn a_page_that_reads_history_asks_to_be_refreshed_less_often() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "");
    for (path, pace) in [("/", 200), ("/graph", 2_000), ("/agents", 5_000), ("/reports", 10_000)] {
        dashboard.page(path).says(&format!(r#"data-pace="{pace}""#));
    }
}
