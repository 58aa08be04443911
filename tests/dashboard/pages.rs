use fairway_tests::{Signal, column, eventually};

use crate::client::{Answer, Dashboard, ROUTES, import, in_review, project};

/// The markup of one group of `/`.
fn group(page: &Answer, name: &str) -> String {
    page.panel(name).into()
}

#[test]
fn attention_sorts_work_by_what_it_needs_and_never_says_told_without_proof() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "");
    dashboard.page("/").says("This project has no tasks yet").says("fairway add").never_says("No watcher");
    ["UNTOLD", "SENT", "TOLD", "FAILED", "APPROVED"].iter().for_each(|id| in_review(&sandbox, id));
    sandbox.all(
        "record notification SENT --domain ops --state sent
         record notification TOLD --domain ops --state notification_delivered
         record notification FAILED --domain ops --state notification_failed --reason refused
         record review APPROVED --reviewer ops --verdict approve
         add LOST --title Lost --role backend --review-domains legal
         set-status LOST review",
    );
    let page = dashboard.page("/").says("<title>(2) Attention");
    for (name, task, contact) in [
        ("person", "LOST", "No reviewer"),
        ("stuck", "FAILED", "Not delivered"),
        ("move", "UNTOLD", "Nobody has been told"),
        ("waiting", "SENT", "Sent, unconfirmed"),
        ("waiting", "TOLD", "Delivered"),
        ("merge", "APPROVED", "fairway set-status APPROVED done"),
    ] {
        let group = group(&page, name);
        let row = group
            .split("<li ")
            .find(|row| row.contains(&format!("tasks/{task}\"")))
            .unwrap_or_else(|| panic!("{task} is not in {name}"));
        assert!(row.contains(contact), "{row}");
        assert_eq!(row.contains("Delivered"), task == "TOLD", "{row}");
    }
}

#[test]
fn old_records_on_finished_work_never_bury_todays_blockers() {
    let sandbox = project("[coordinator]\nnotification_ack_timeout = \"1ms\"");
    sandbox.ok("add OLD --title Old --role backend");
    sandbox
        .shell(
            "for n in $(seq 15); do
           fairway record handoff OLD --to ops --payload look
           fairway checkpoint record OLD --summary waiting --state awaiting_input
           fairway record evidence OLD --command-text test --result fail --failure-class setup_gate
           fairway record completion-handback OLD --to ops --next-action look
         done",
        )
        .ok();
    let running = Dashboard::start(&sandbox, "");
    sandbox.ok("set-status OLD done --force --reason old");
    in_review(&sandbox, "TODAY");
    for dashboard in [running, Dashboard::start(&sandbox, "")] {
        dashboard.page("/").says("<title>(1) ").says("TODAY").never_says("OLD");
        ["/waits", "/live", "/diagnostics"].iter().for_each(|path| drop(dashboard.page(path).never_says("OLD")));
    }
}

#[test]
fn a_tasks_page_has_its_reasons_and_comments_whole_by_file_and_round() {
    let (sandbox, long) = (project(""), "word ".repeat(400));
    in_review(&sandbox, "T-1");
    sandbox.all(&format!(
        "record review T-1 --as ops --verdict changes --reason '{long}reason' --comment 'b.rs:9: {long}third'
         route review T-1
         record review T-1 --as ops --verdict changes --comment 'b.rs:1: fifth' --comment 'a.rs:5: second' --comment first
         comment T-1 fourth --reply 1 --as backend"
    ));
    let page = Dashboard::start(&sandbox, "").page("/tasks/T-1").never_says("Waiting on <b>ops");
    let comments = [page.panel("asked"), page.panel("comments")].concat();
    let texts = comments.split("</p>").filter_map(|part| part.rsplit_once("dir=\"auto\">")).map(|(_, text)| text);
    let (reason, third) = (format!("{long}reason"), format!("{long}third"));
    assert_eq!(texts.collect::<Vec<_>>(), ["first", "second", &third, "fourth", "fifth", &reason]);
}

#[test]
fn markup_stays_text_and_so_does_a_formula() {
    let sandbox = project("[fairway]\nproject_name = \"<u>name\"");
    sandbox.all(
        r#"add T-1 --title '=HYPERLINK("x")<u>' --role backend --review-domains ops --notes '</p><u>' --tag '<u>'
           claim T-1
           route review T-1
           record evidence T-1 --command-text '<u>' --result fail --notes '<u>' --artifact '"><u>'
           record review T-1 --reviewer '<u>' --domain ops --verdict changes --reason '<u>' --comment '</code><u>:1: </p><u>'
           comment T-1 '<u>' --resolve 1
           record usage T-1 --provider codex --model '<u>' --input-tokens 5
           live-window record T-1 --phase packet_ready --next-action '<u>' --command '<u>' --forbidden-action '<u>'
           wait add --task T-1 --on answer --reason '<u>'
           memory update --track auth --task T-1 --title '<u>' --blocker '<u>' --current-objective '<u>'"#,
    );
    let dashboard = Dashboard::start(&sandbox, "");
    for path in ROUTES.into_iter().chain([
        "/waits?q=%22%3E%3Cu%3E&actor=%3Cu%3E",
        "/board?kind=%22%3E%3Cu%3E",
        "/waits?state=%3Cu%3E",
    ]) {
        let page = dashboard.get(path);
        if page.header("content-type").starts_with("text/html") {
            page.says("&#60;u&#62;").never_says("<u>");
        }
    }
    for list in ["/waits", "/board"] {
        let sheet = dashboard.page(&format!("{list}?format=csv"));
        assert!(sheet.header("content-disposition").starts_with("attachment"));
        let row = csv::Reader::from_reader(sheet.body.as_bytes()).into_records().next().unwrap().unwrap();
        assert!(row.iter().any(|cell| cell == "'=HYPERLINK(\"x\")<u>"), "{row:?}");
    }
}

#[test]
fn lists_are_searched_filtered_sorted_paged_and_exported_by_their_address() {
    let sandbox = project("");
    import(&sandbox, 120, "");
    ["T-9", "T-10"].iter().for_each(|id| in_review(&sandbox, id));
    sandbox.all("add D-1 --title 'Ünïcode Search' --role ops\nset-status D-1 done\nrecord notification T-9 --domain ops --state failed --reason no");
    let dashboard = Dashboard::start(&sandbox, "");
    let ids = |query: &str| column(&dashboard.json(&format!("/board?format=json&{query}")), "id");
    assert_eq!(ids("status=review&sort=id"), ["T-9", "T-10"]);
    assert_eq!(ids("status=review&sort=-id"), ["T-10", "T-9"]);
    assert_eq!(ids("q=search+%C3%BCn%C3%AFcode"), ["D-1"]);
    assert_eq!((ids("role=ops"), ids("role=ops&status=finished")), (vec![], vec!["D-1".to_owned()]));
    assert_eq!(ids("status=todo&page=2").len(), 120);
    dashboard
        .page("/board?status=todo&sort=id&page=2")
        .says("51–100 of 120")
        .says("task-B-51\"")
        .never_says("task-B-50\"")
        .says("?status=todo&#38;sort=id&#38;page=3");
    dashboard.page("/board?status=todo&page=99").says("101–120 of 120");

    let waits = |query: &str| column(&dashboard.json(&format!("/waits?format=json&{query}")), "wait_id");
    assert_eq!(waits(""), column(&sandbox.json("wait list"), "wait_id"));
    assert_eq!(waits("state=Notification-Failed"), ["T-9/ops"]);
    assert_eq!(waits("q=work+t-10&domain=ops&kind="), ["T-10/ops"]);
    assert_eq!(waits("sort=-task"), ["T-10/ops", "T-9/ops"]);
}

#[test]
fn a_task_page_leads_with_why_and_shows_rounds_gates_and_advice() {
    let sandbox = project("[gates]\nrequire_evidence_before_done = true");
    in_review(&sandbox, "T-1");
    sandbox.all(
        "record review T-1 --reviewer ops --verdict changes --reason 'Add a test'
         route review T-1
         add T-2 --title Next --role ops --dependencies T-1
         advisory validate T-1 --action inspect_task --target-role ops --confidence 0.8 --rationale 'It is in review' --cited-fact 'task:T-1 status=review' --record-evidence",
    );
    let dashboard = Dashboard::start(&sandbox, "");
    let page =
        dashboard.page("/tasks/T-1").says("Add a test").says("it has no evidence with result pass").says("Needed by");
    let rounds = group(&page, "rounds");
    assert!(rounds.contains("round 1, ") && rounds.contains(": Changes") && rounds.contains("round 2, "), "{rounds}");
    assert!(group(&page, "advice").contains("It is in review") && !group(&page, "advice").contains("Outdated"));
    let why = sandbox.json("why T-2");
    let markup = dashboard.page("/tasks/T-2").says(why["reason"].as_str().unwrap()).body;
    assert!(
        markup
            .replace("<span>", "")
            .replace("</span>", "")
            .contains(why["next_step"].as_str().unwrap().rsplit(": ").next().unwrap())
    );
    sandbox.ok("set-status T-1 blocked --reason Later");
    assert!(group(&dashboard.page("/tasks/T-1"), "advice").contains("Outdated"));
}

#[test]
fn the_control_room_and_the_reports_show_what_the_cli_does() {
    let sandbox = project("");
    ["T-1", "T-2"].iter().for_each(|id| in_review(&sandbox, id));
    sandbox.all(
        "live-window record T-1 --phase packet_ready --target-close-by 2h --artifact drill.json --forbidden-action 'dropping tables'
         live-window retry-budget record T-1 --meaningful-failures 2 --budget 2
         record review T-2 --reviewer ops --verdict approve
         record usage T-2 --provider codex --model unpriced --input-tokens 1200 --output-tokens 34
         set-status T-2 done",
    );
    let dashboard = Dashboard::start(&sandbox, "");
    let (window, page) = (
        &sandbox.json("live-window control-room")[0],
        dashboard.page("/live").says("dropping tables").says("No retries left"),
    );
    for item in ["next_actor", "deadline", "next_action", "evidence_path", "missed_deadline_action"] {
        assert!(page.body.contains(window[item].as_str().unwrap()), "{item}");
    }
    dashboard.page("/reports").says("Completed</span><b>1</b>").says("1 completed</title>");
    dashboard
        .page("/reports?report=usage")
        .says("Tokens</span><b>1234</b>")
        .says("Estimated cost</span><b>unknown</b>");
    assert_eq!(
        dashboard.page("/reports?report=usage&format=csv").body,
        sandbox.ok("usage report --since 7d --format csv").stdout
    );
}

#[test]
fn the_digest_follows_a_spent_budget_and_keeps_commands_from_a_link() {
    let sandbox = project("[budget]\nday_tokens = 1000");
    ["T-1", "T-2"].iter().for_each(|id| in_review(&sandbox, id));
    sandbox.all(
        "record review T-2 --reviewer ops --verdict approve
         set-status T-2 done
         record evidence T-1 --command-text '<b>make drill</b>' --result fail",
    );
    let (dashboard, mut shared) = (Dashboard::start(&sandbox, ""), Dashboard::start(&sandbox, "--shared"));
    shared.share(&sandbox, "");
    dashboard.page("/digest").says("Landed</span><b>1</b>").says("approved by ops").says("&#60;b&#62;make drill");
    sandbox.ok("record usage T-2 --provider codex --total-tokens 1234");
    eventually("the stop", || dashboard.page("/digest").body.contains("fairway budget renew").then_some(()));
    dashboard.page("/digest").says("Tokens</span><b>1234</b>").says("1234 of 1000 tokens");
    let page = shared.page("/digest").says("Still failing</span><b>1</b>").body;
    assert!(!page.contains("make drill") && !page.contains("fairway budget"), "{page}");
}

#[test]
fn a_watcher_that_is_missing_or_dry_is_a_banner() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "");
    let shows = |words: &str, wanted| {
        eventually(words, || (dashboard.page("/board").body.contains(words) == wanted).then_some(()))
    };
    shows("No watcher is running", true);
    let _dry = sandbox.spawn("watch");
    shows("The watcher runs without --send", true);
    let sending = sandbox.spawn("watch --send");
    shows("banner-watcher", false);
    assert_eq!(dashboard.metric("watcher_sending"), 1.0);
    sending.signal(Signal::TERM);
    shows("banner-watcher", true);
}

#[test]
fn a_monitor_that_failed_is_not_shown_as_ready() {
    let sandbox = project("");
    sandbox.all(
        "add T-1 --title One --role ops\nmonitor start run --task T-1 --kind ci\nmonitor finish run --result fail",
    );
    let row = group(&Dashboard::start(&sandbox, "").page("/"), "move");
    assert!(row.contains("Failed</span>") && row.contains("ci monitor run") && !row.contains("Ready"), "{row}");
}

#[test]
fn a_task_is_ready_to_merge_only_when_its_gates_are_met() {
    let sandbox = project("[gates]\nrequire_evidence_before_done = true");
    sandbox.all("add HELD --title x --role backend\nadd FREE --title x --role backend\ncheck FREE -- true");
    sandbox.all("set-status HELD review\nset-status FREE review");
    let dashboard = Dashboard::start(&sandbox, "");
    let page = dashboard.page("/");
    assert!(group(&page, "merge").contains("FREE") && !group(&page, "merge").contains("HELD"));
    assert!(group(&page, "move").contains("fairway check HELD"));
    dashboard.page("/tasks/HELD").says("it has no evidence with result pass");
}

#[test]
fn the_board_searches_as_the_command_does() {
    let sandbox = fairway_tests::Sandbox::new();
    sandbox.all(
        "add 'Export the ledger'
        add 'Pay out' --notes 'Needs the ledgers'
        comment T-2 'The quokka is off'
        memory append --track money --decision 'One ledger for each shop'
        done T-1",
    );
    let ids = |dashboard: &Dashboard, words: &str| {
        fairway_tests::column(&dashboard.json(&format!("/board?q={words}&format=json")), "id")
    };
    let dashboard = Dashboard::start(&sandbox, "");
    assert_eq!(
        (ids(&dashboard, "ledger"), ids(&dashboard, "quokka")),
        (vec!["T-1".into(), "T-2".into()], vec!["T-2".into()])
    );
    dashboard.page("/board?q=ledger").says("Also in the memory of");
}
