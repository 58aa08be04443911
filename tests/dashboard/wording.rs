//! Pages say what is so, in words that mean one thing.

use fairway_tests::{Sandbox, column};

use crate::client::{Answer, Dashboard, in_review, project};

/// What a viewer can copy with a click.
fn commands(page: &Answer) -> Vec<String> {
    let marked = page.body.split("<span class=\"command\"><code>").skip(1);
    let plain = |markup: &str| markup.replace("<span>", "").replace("</span>", "").replace("&#34;", "\"");
    marked.map(|rest| plain(rest.split("</code>").next().unwrap())).collect()
}

#[test]
fn no_command_that_can_be_copied_records_what_did_not_happen() {
    let sandbox = project("");
    ["UNTOLD", "BLOCKED", "DRILL", "CI"].iter().for_each(|id| in_review(&sandbox, id));
    sandbox.all(
        "set-status BLOCKED blocked --reason 'No keys'
         record review DRILL --reviewer ops --verdict approve
         live-window record DRILL --phase packet_ready --command 'make failover'
         monitor start run --task CI --kind ci
         record completion-handback CI --to ops --next-action look
         memory update --track auth --task UNTOLD --task BLOCKED --task DRILL --task CI",
    );
    let dashboard = Dashboard::start(&sandbox, "");
    for path in ["/", "/waits", "/live", "/tracks/auth", "/digest", "/diagnostics"] {
        let commands = commands(&dashboard.page(path));
        let reports = ["record notification", "BLOCKED todo", "live-window record", "monitor finish", "make failover"];
        assert!(!commands.iter().any(|line| reports.iter().any(|it| line.contains(it))), "{path}: {commands:?}");
    }
    dashboard.page("/").says("first remove what blocks it");
}

#[test]
fn the_control_room_says_whether_an_operation_may_run_and_on_what_condition() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "");
    let after = |phase: &str| {
        sandbox.ok(&format!("live-window record T-1 --phase {phase}"));
        dashboard.page("/live")
    };
    after("packet_ready").says("Must not run").says("no standing approval from ops").never_says("May run");
    sandbox.ok("record review T-1 --reviewer ops --verdict approve");
    after("approvals_ready").says("Must not run").says("has yet to authorise");
    let condition = "only if lag is under 1 s";
    let authorised =
        format!("execution_authorized --authorized-by kim --authorization-state '{condition}' --command drill");
    assert_eq!(commands(&after(&authorised).says("May run, on a condition").says(condition)).last().unwrap(), "drill");
    dashboard.page("/").says("“Authorised”").never_says("execution_authorized");
    after("operator_running").says("May run, on a condition").says(condition).says("authorised by kim");
    sandbox.ok("record review T-1 --reviewer ops --verdict changes --reason no");
    dashboard.page("/live").says("Must not run").says("lapsed").never_says("May run");
}

#[test]
fn the_state_menu_has_the_words_of_the_rows_and_a_tile_counts_the_rows_with_its_word() {
    let sandbox = project("[coordinator]\nnotification_ack_timeout = '1ms'\nmemory_stale_after = '1ms'");
    ["LATE", "REDO", "NO"].iter().for_each(|id| in_review(&sandbox, id));
    sandbox.all(
        "memory update --track auth --current-objective Ship
         record review REDO --reviewer ops --verdict changes --reason more
         record review NO --reviewer ops --verdict reject --reason never",
    );
    let dashboard = Dashboard::start(&sandbox, "");
    let waits = |query: &str| column(&dashboard.json(&format!("/waits?format=json&{query}")), "wait_id");
    let rows = [
        ("overdue", "Overdue", "LATE/ops"),
        ("changes_asked", "Changes asked", "REDO/ops"),
        ("rejected", "Rejected", "NO/ops"),
        ("outdated", "Outdated", "memory:auth"),
    ];
    for (value, label, id) in rows {
        let page = dashboard.page(&format!("/waits?state={value}")).says(&format!("\"{value}\" selected>{label}<"));
        assert!(page.panel("waits").contains(&format!("</svg>{label}</span>")));
        assert_eq!(waits(&format!("state={value}")), [id]);
    }
    assert_eq!(waits("state=stale"), ["LATE/ops", "memory:auth"]);
    assert_eq!(waits("q=changes+asked+redo"), ["REDO/ops"]);
    let page = dashboard.page("/").says("3 open tasks</a>: 3 in review");
    assert_eq!(page.body.matches("</svg>Overdue</span>").count(), 1);
    assert!(page.panel("stuck").contains("\"count\">1<"));
    dashboard.page("/waits?task=NO").says("Only task <bdi>NO</bdi>");
}

#[test]
fn the_board_tells_what_can_start_from_what_is_held_and_says_why() {
    let sandbox = project("");
    sandbox.all(
        "add FREE --title x --role backend
         add HELD --title x --role backend --dependencies FREE
         add STOPPED --title x --role backend
         set-status STOPPED blocked --reason 'No keys'",
    );
    let dashboard = Dashboard::start(&sandbox, "");
    for path in ["/board", "/board?view=list"] {
        let page = dashboard.page(path);
        let card = |id| page.body.split("id=\"task-").find(|card| card.starts_with(id)).unwrap();
        assert!(card("FREE").contains("Can start") && card("STOPPED").contains("blocked: No keys"));
        assert!(card("HELD").contains("</svg>Held<") && card("HELD").contains("depends on FREE"));
    }
    assert_eq!(column(&dashboard.json("/board?q=can+start&format=json"), "id"), ["FREE"]);
}

#[test]
fn a_reason_that_someone_wrote_is_markdown_and_a_name_keeps_its_case() {
    let sandbox = project("[[roles]]\nname = 'ui'");
    sandbox.all(
        "add T-1 --title x --role ui
         set-status T-1 blocked --reason 'Run `make keys`, see https://example.com/keys'
         add T-2 --title x --role ui
         claim T-2 --as ui",
    );
    let dashboard = Dashboard::start(&sandbox, "");
    for path in ["/", "/board", "/digest"] {
        dashboard.page(path).says("<code>make keys</code>").says("href=\"https://example.com/keys\"");
    }
    dashboard.page("/diagnostics").says("<b>ui</b>").never_says("Ui");
}

#[test]
fn a_track_names_its_blocked_tasks_and_keeps_its_next_actions_in_order() {
    let sandbox = project("");
    sandbox.all(
        "add T-1 --title x --role backend
         set-status T-1 blocked --reason 'No keys'
         memory update --track auth --task T-1 --next-action 'step **one**' --next-action 'step two'
         memory append --track auth --next-action 'step three' --next-action 'step four'",
    );
    let dashboard = Dashboard::start(&sandbox, "");
    dashboard.page("/tracks").never_says("None").says("auth#next_action\">and 1 more");
    for path in ["/tracks", "/tracks/auth"] {
        let page = dashboard.page(path).says("blocked: No keys").body;
        assert!(["step <strong>one", "step two", "step three"].map(|step| page.find(step).unwrap()).is_sorted());
    }
}

#[test]
fn an_empty_project_gives_a_first_step_that_leads_to_a_review() {
    for sandbox in [Sandbox::new(), project("[fairway]\ntask_id_pattern = '^PAY-[0-9]+$'")] {
        let dashboard = Dashboard::start(&sandbox, "");
        let first =
            ["/", "/waits", "/board", "/reports", "/diagnostics"].map(|path| commands(&dashboard.page(path)).remove(0));
        assert!(first.iter().all(|command| *command == first[0]));
        sandbox.shell(&first[0]).ok();
        sandbox.shell(commands(&dashboard.page("/").never_says("no tasks yet")).last().unwrap()).ok();
        sandbox.ok(&format!("route review {}", column(&sandbox.json("list"), "id")[0]));
        assert_eq!(column(&dashboard.json("/api/v1/review-waits"), "state"), ["pending"]);
    }
}

#[test]
fn reports_have_units_axes_and_a_daily_series_in_a_file_named_for_it() {
    let sandbox = project(
        "[fairway]\nproject_name = 'My \"Shop\"'\ncurrency = 'EUR'\n[[provider_model_prices]]\nprovider = 'codex'\ntotal_per_million = 2.0",
    );
    in_review(&sandbox, "T-1");
    sandbox.ok("record usage T-1 --provider codex --total-tokens 1500000");
    let dashboard = Dashboard::start(&sandbox, "");
    dashboard.page("/digest").says("<b>3.00 EUR</b>");
    let page = dashboard.page("/reports?report=usage").says("<b>3.00 EUR</b>").says("\"number\">3.00 EUR<");
    let page = page.says("<small>2.0M</small><small>1.0M</small><small>0</small>").says("For each day, in UTC");
    assert_eq!(page.body.matches("<text ").count(), 2 * 8);
    dashboard.page("/reports").never_says("Usefulness").never_says("ews to wake").never_says("P90");

    for (since, days) in [("24h", 2), ("90d", 91)] {
        let sheet = dashboard.page(&format!("/reports?report=usage&since={since}&format=daily"));
        assert_eq!(sheet.body.lines().count(), 1 + days);
        sheet.says(",1,unknown,unknown,1500000,3,EUR,0");
    }
    dashboard.page("/reports?format=daily").says("day_utc,created,completed").says(",1,0");
    for (path, name) in [
        ("/reports?format=csv", "delivery-7d"),
        ("/reports?report=usage&since=30d&format=daily", "usage-by-day-30d"),
        ("/board?status=done&sort=id&format=csv", "tasks-status-done"),
        ("/waits?q=%22%0D%0Ax&format=json", "waits-q-x"),
    ] {
        let answer = dashboard.page(path);
        assert!(answer.header("content-disposition").contains(&format!("filename=\"my-shop-{name}-2")), "{path}");
    }
}

#[test]
fn a_long_duration_is_in_days_wherever_it_is_shown() {
    let spelled = |hours: f64| fairway_rules::reports::Cell::Seconds(hours * 3600.0).to_string();
    assert_eq!([47.5, 47.999, 50.0, 2688.0].map(spelled), ["47h30m", "2d", "2d2h", "112d"]);
}
