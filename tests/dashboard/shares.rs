use fairway_tests::{Sandbox, column};

use crate::client::{Answer, Dashboard, Events, ROUTES, in_review, labels, project};

const THREAD: &str = "019e5f3a-7c11-7d42-9b0e-5a6f0c1d2e3f";

/// Records a private value in every place that can hold one. Each has `private` in it, or is the thread's id.
fn plant_secrets(sandbox: &Sandbox, id: &str) {
    let session = format!("FAIRWAY_SESSION_ID=private-session-{id}");
    sandbox.all(&format!(
        "{session} session upsert --role backend --task-id {id} --provider codex --thread {THREAD} --worktree /private/tree --transcript /private/log --poll-command 'private poll'
         {session} claim {id} --take-over --reason 'it was left in /private/tree/old'
         route review {id}
         {session} record evidence {id} --command-text 'run --host private-1' --result fail --artifact out/private.json
         record evidence {id} --command-text 'run --host private-1' --result fail
         record evidence {id} --command-text 'run --host private-1' --result fail
         record notification {id} --domain ops --state notification_failed --provider codex --target private-thread --reason 'private-thread is gone: see /private/log/1'
         checkpoint record {id} --summary 'asked thread {THREAD}' --artifact private.md
         record completion-handback {id} --to security --next-action Look --evidence private.txt
         record usage {id} --provider codex --model large --input-tokens 5 --external-session-id private-usage
         monitor start ci-{id} --task {id} --kind ci --command 'private watch' --process 'private process'
         live-window record {id} --phase packet_ready --command 'private deploy' --artifact private.out
         {session} wait add --task {id} --on review-notification-failed --provider codex --target private-waiter --suggested-command 'fairway private step'
         {session} wait add --task {id} --on ci-finished
         wait add --task {id} --on deploy-finished --reason 'private note'
         record review {id} --domain ops --reviewer private-person --verdict changes --reason 'see {THREAD}' --comment 'a.rs:1: see {THREAD}'
         comment {id} Seen --resolve 1"
    ));
}

#[test]
fn shared_viewers_see_no_accounts_addresses_paths_commands_or_watcher_warnings() {
    let sandbox = project("[[provider_targets]]\ndomain = \"ops\"\ntarget = \"private-target\"");
    in_review(&sandbox, "T-1");
    sandbox.ok("memory update --track auth --task T-1 --handoff-prompt-ref /private/prompts/a.md");
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    dashboard.share(&sandbox, "");
    let mut events = dashboard.events();
    plant_secrets(&sandbox, "T-1");
    sandbox.ok("memory update --track auth --from-checkpoints");
    sandbox.configure("broken = [");

    let root = sandbox.root.display().to_string();
    let secrets = ["private", THREAD, &root, "tester", "fairway ", "watcher is"];
    // The description of the API names commands, and holds nothing of the project.
    let pages = || ROUTES.iter().filter(|path| !["/api/v1", "/api/v1/openapi.json"].contains(path));
    let mut leaks = Vec::new();
    let mut search = |place: &str, text: &str| {
        let excerpt = |start: usize| {
            text[..start]
                .chars()
                .rev()
                .take(80)
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .chain(text[start..].chars().take(40))
                .collect::<String>()
        };
        leaks.extend(secrets.iter().filter_map(|secret| Some(format!("{place}: {}", excerpt(text.find(secret)?)))));
    };
    pages().for_each(|path| search(path, &dashboard.page(path).body));
    dashboard.page("/waits?q=private-session").says("No wait matches");
    sandbox.configure(crate::client::ROLES);
    sandbox.ok("set-status T-1 cancelled --reason Dropped");
    events.until("task.cancelled T-1").iter().for_each(|event| search(&event.name, &event.data.to_string()));
    pages().for_each(|path| search(path, &dashboard.page(path).body));
    assert_eq!(leaks, [""; 0]);

    Dashboard::start(&sandbox, "").page("/tasks/T-1").says("run --host private-1").says("out/private.json");
}

#[test]
fn what_a_link_is_not_shown_stays_hidden_in_markdown_and_spoils_no_other_word() {
    let sandbox = project("");
    sandbox.all(
        "add T-1 --title Ours --role backend
         add T-9 --title Theirs --role ops
         add _T-8_ --title Theirs --role ops
         session upsert --id agent@box:1 --role backend --task-id T-1 --worktree '/srv/my tree'",
    );
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    dashboard.share(&sandbox, "--task T-1");
    for (typed, shown) in [
        ("T-9: pending", "?: pending"),
        ("_T-9_, ~~T-9~~ and _see T-9._", "<em>?</em>, <del>?</del> and <em>see ?.</em>"),
        ("_T-8_. Not T-1, T-90 or my_T-9", "?. Not T-1, T-90 or my_T-9"),
        ("_agent@box:1_ ~~agent@box:1~~", "<em>?</em> <del>?</del>"),
        ("_ROOT/foo_ file://ROOT/bar cc -IROOT ROOT:12", "<em>?</em> ? cc -? ?"),
        ("In /srv/my tree/a.rs, not /srv/my trees", "In ?, not /srv/my trees"),
        ("Use _ghp_0123456789abcdef now_", "Use <em>[redacted] now</em>"),
    ] {
        sandbox.ok(&format!("update T-1 --notes '{}'", typed.replace("ROOT", sandbox.root.to_str().unwrap())));
        dashboard.page("/tasks/T-1").says(&format!(r#"<p dir="auto">{}</p>"#, shown.replace('?', "‹not shared›")));
    }
}

/// `T-1` is in the track `auth`, and is tied to tasks outside it in every way that it can be.
fn entangled() -> Sandbox {
    let sandbox = project("");
    sandbox.all(
        "add OTHER-PARENT --title 'Other parent' --role ops
         add OTHER-DONE --title 'Other done' --role ops
         set-status OTHER-DONE done
         add OTHER-BEFORE --title 'Other before' --role ops
         add T-1 --title Ours --role backend --review-domains ops --parent OTHER-PARENT --dependencies OTHER-BEFORE,OTHER-DONE
         update T-1 --notes 'POST /api/v1/refunds follows OTHER-GONE, and (OTHER-REVIEW/ops).'
         add OTHER-GONE --title 'Other gone' --role ops
         set-status OTHER-GONE done
         checkpoint record T-1 --summary Begun --owner other-lane --state done
         add OTHER-AFTER --title 'Other after' --role ops --dependencies T-1
         memory update --track auth --task T-1 --current-objective Ship
         memory update --track other-track --task OTHER-BEFORE --current-objective 'Other objective'
         session upsert --id other-session --role ops --task-id OTHER-BEFORE
         live-window record OTHER-BEFORE --phase packet_ready
         advisory validate T-1 --action inspect_task --target-role ops --confidence 1 --rationale 'Other work is first' --cited-fact 'task:T-1 status=todo' --record-evidence",
    );
    in_review(&sandbox, "OTHER-REVIEW");
    sandbox
}

#[test]
fn a_scoped_link_reveals_nothing_of_other_tasks() {
    for scope in ["--task T-1", "--track auth"] {
        let sandbox = entangled();
        let mut dashboard = Dashboard::start(&sandbox, "--shared");
        dashboard.share(&sandbox, scope);
        let mut events = dashboard.events();
        let assert_sealed = |dashboard: &Dashboard| {
            for path in ROUTES {
                let closed = ["/agents", "/digest", "/reports", "/diagnostics", "/metrics"]
                    .iter()
                    .any(|start| path.starts_with(start));
                let status = if closed {
                    403
                } else if path == "/tracks/auth" && scope == "--task T-1" {
                    404
                } else {
                    200
                };
                dashboard.get(path).is(status).never_says("OTHER").never_says("Other ").never_says("other-");
            }
        };
        assert_sealed(&dashboard);
        dashboard.page("/tasks/T-1").says("POST /api/v1/refunds follows ‹not shared›, and (‹not shared›/ops).");
        dashboard.page("/tasks/T-1").says("it waits for work that this link does not cover");
        assert_eq!(dashboard.json("/api/v1/tasks/T-1")["task"]["dependencies"], serde_json::json!([]));
        assert_eq!(column(&dashboard.json("/api/v1/tasks"), "id"), ["T-1"]);
        dashboard.page("/api/v1/plan").never_says("depends on");
        assert_eq!(dashboard.json("/api/v1/plan")["summary"]["counts"], serde_json::json!({ "waiting": 1 }));
        dashboard.page("/board").says("1 task open");
        dashboard.page("/board?q=other").says("No task matches");
        for route in ["/tasks/", "/api/v1/tasks/", "/api/v1/waits?task=", "/api/v1/review-waits?task="] {
            let body = |id| {
                dashboard
                    .get(&format!("{route}{id}"))
                    .is(404)
                    .body
                    .split("</head>")
                    .last()
                    .unwrap()
                    .split("<main")
                    .last()
                    .unwrap()
                    .split("<time")
                    .next()
                    .unwrap()
                    .to_owned()
            };
            assert_eq!([body("OTHER-REVIEW"), body("OTHER-DONE")], [body("OTHER-REVIEWS"), body("OTHER-REVIEWS")]);
            dashboard.get(&format!("{route}OTHER-REVIEWS")).never_says("OTHER");
        }
        dashboard.get("/tracks/other-track").is(404);

        sandbox.all("set-status OTHER-BEFORE done\nset-status OTHER-REVIEW cancelled\nclaim T-1\nroute review T-1");
        assert_sealed(&dashboard);
        sandbox.ok("set-status T-1 cancelled");
        let seen = events.until("task.cancelled T-1");
        assert_eq!(labels(&seen, "task."), ["task.in_progress T-1", "task.review T-1", "task.cancelled T-1"]);
        assert!(!format!("{seen:?}").contains("OTHER"), "{seen:?}");
        assert_sealed(&dashboard);
    }
}

#[test]
fn a_track_link_follows_the_tracks_members() {
    let sandbox = entangled();
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    dashboard.share(&sandbox, "--track auth");
    sandbox.all("add T-2 --title Child --role ops --parent T-1\nset-status T-2 done --force --reason early");
    assert_eq!(column(&dashboard.json("/api/v1/tasks"), "id"), ["T-1", "T-2"]);
    dashboard.page("/tasks/T-2").says("Ours");
    sandbox.run("memory update --track auth --drop-task T-2").exits(1).says("because it is a part of T-1");
    sandbox.run("memory update --track auth --drop-task T-22").exits(3);
    sandbox.all("checkpoint record T-1 --summary Secret --owner auth\nmemory update --track auth --from-checkpoints");
    dashboard.page("/tracks/auth").says("Secret");
    sandbox.ok("memory update --track auth --drop-task T-1");
    dashboard.page("/tracks/auth").never_says("Secret");
    sandbox.ok("db check");
    dashboard.get("/tasks/T-1").is(404);
    dashboard.get("/tasks/T-2").is(404);
}

#[test]
fn a_link_sets_a_cookie_and_is_stored_only_as_a_hash() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "--shared");
    let link = sandbox.json("share create --label 'for the auditor' --expires 1h");
    let token = link["token"].as_str().unwrap();
    let opened = dashboard.get(&format!("/s/{token}")).is(303);
    assert_eq!(opened.header("location"), "../");
    let (cookie, attributes) = opened.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly; SameSite=Lax") && attributes.contains("Max-Age=608"), "{attributes}");
    Answer::of(dashboard.request("/").header("cookie", format!("theme=dark; {cookie}"))).is(200).says("Work on T-1");

    sandbox.ok("share list").says("for the auditor").says("the whole project").never_says(token);
    sandbox.ok("share list --json").never_says(token);
    for file in sandbox.root.join(".fairway").read_dir().unwrap() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap_or_default()).contains(token));
    }
    assert!(!dashboard.process.stderr().contains(token));
    Dashboard::start(&sandbox, "").get(&format!("/s/{token}")).is(404).says("--shared");
}

/// Opens a new link, and returns its id and its cookie.
fn open_link(sandbox: &Sandbox, dashboard: &Dashboard, flags: &str) -> (String, String) {
    let link = sandbox.json(&format!("share create {flags}"));
    let opened = dashboard.get(&format!("/s/{}", link["token"].as_str().unwrap())).is(303);
    (link["id"].as_str().unwrap().into(), opened.header("set-cookie").split(';').next().unwrap().into())
}

#[test]
fn the_links_in_one_browser_add_up_and_each_says_why_it_ended() {
    let (sandbox, elsewhere) = (project(""), project(""));
    ["T-1", "T-2", "T-3"].iter().for_each(|id| in_review(&sandbox, id));
    let dashboard = Dashboard::start(&sandbox, "--shared");
    let (first, one) = open_link(&sandbox, &dashboard, "--task T-1");
    let (second, two) = open_link(&sandbox, &dashboard, "--task T-2");
    let (_, foreign) = open_link(&elsewhere, &Dashboard::start(&elsewhere, "--shared"), "");
    let names: std::collections::BTreeSet<_> = [&one, &two, &foreign].map(|cookie| cookie.split('=').next()).into();
    assert_eq!(names.len(), 3);
    let request = |path| dashboard.request(path).header("cookie", format!("{foreign}; {one}; {two}"));
    assert_eq!(column(&Answer::of(request("/api/v1/tasks")).json(), "id"), ["T-1", "T-2"]);
    Answer::of(request("/tasks/T-3")).is(404);

    let mut events = Events::of(request("/events?refresh=true"));
    events.until("refresh");
    for id in ["T-1", "T-2"] {
        sandbox.ok(&format!("checkpoint record {id} --summary More"));
        events.until("refresh");
    }
    sandbox.ok(&format!("share revoke {first}"));
    Answer::of(request("/tasks/T-1")).is(401).says("this share link was revoked on").never_says("Work on T-1");
    Answer::of(request("/tasks/T-2")).is(200);
    sandbox.ok(&format!("share revoke {second}"));
    Answer::of(request("/")).is(401).says("this share link was revoked on");
}

#[test]
fn punctuation_after_a_link_is_not_part_of_it() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "--shared");
    let token = sandbox.json("share create --task T-1")["token"].as_str().unwrap().to_owned();
    for (ending, root) in [(".", "../"), (").", "../"), ("%3E", "../"), ("/", "../../")] {
        assert_eq!(
            dashboard.get(&format!("/s/{token}{ending}")).is(303).header("location"),
            format!("{root}tasks/T-1")
        );
    }
    dashboard.get(&format!("/s/{}", &token[..60])).is(401).says("not known here");
}

#[test]
fn a_links_page_is_refreshed_when_its_dependency_finishes_or_its_track_changes() {
    let sandbox = entangled();
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    for (scope, change) in [
        ("--task T-1", "set-status OTHER-BEFORE cancelled"),
        ("--track auth", "memory update --track auth --current-objective Land"),
        ("--track auth", "memory update --track auth --drop-task T-1"),
    ] {
        dashboard.share(&sandbox, scope);
        let mut events = Events::of(dashboard.request("/events?refresh=true"));
        events.until("refresh");
        sandbox.ok(change);
        events.until("refresh");
    }
}

#[test]
fn revoking_a_link_ends_its_streams_and_no_other() {
    let sandbox = project("");
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    dashboard.share(&sandbox, "");
    let mut kept = dashboard.events();
    let id = dashboard.share(&sandbox, "");
    let revoked = dashboard.events();
    sandbox.all(&format!("share revoke {id}\nadd T-1 --title One --role ops"));
    dashboard.get("/api/v1/tasks").is(401).says("revoked");
    assert_eq!(labels(&revoked.collect::<Vec<_>>(), ""), ["closed"]);
    kept.until("task.todo T-1");
    sandbox.ok("share list").says("revoked");
}

#[test]
fn a_link_that_expires_ends_its_streams() {
    let sandbox = project("");
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    // On a slow machine a short link can expire before its stream is open.
    let mut attempts = (1..8).map(|power| {
        dashboard.share(&sandbox, &format!("--expires {}s", 1 << power));
        dashboard.get("/events")
    });
    attempts.find(|stream| stream.status == 200).unwrap().says("event: closed");
    dashboard.get("/").is(401).says("this share link expired on");
}

#[test]
fn a_link_to_nothing_is_refused() {
    let sandbox = entangled();
    sandbox.run("share create --task T-11").exits(3).says("did you mean T-1");
    sandbox.run("share create --track autth").exits(3).says("did you mean auth");
    sandbox.run("share create --task T-1 --track auth").exits(2);
    sandbox.run("share create --expires 0s").exits(2);
    sandbox.run("share create --expires -1d").exits(2).says("not a duration");
    sandbox.run("share revoke 123").exits(3).says("fairway share list");
    assert_eq!(sandbox.json("share list"), serde_json::json!([]));
}
