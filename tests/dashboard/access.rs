use reqwest::Method;

use crate::client::{Answer, Dashboard, ROUTES, in_review, project};

#[test]
fn local_mode_refuses_a_foreign_host_and_a_forwarded_request_on_every_route() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    let dashboard = Dashboard::start(&sandbox, "");
    for path in ROUTES.into_iter().chain(["/events", "/nowhere"]) {
        for (name, value) in [("host", "attacker.example"), ("x-forwarded-for", "192.0.2.1")] {
            Answer::of(dashboard.request(path).header(name, value)).is(403).says("--shared").never_says("T-1");
        }
    }
    for host in ["localhost.attacker.example", "127.0.0.1.attacker.example:7878", "0.0.0.0", ""] {
        Answer::of(dashboard.request("/").header("host", host)).is(403);
    }
    for host in ["localhost", "LOCALHOST:9", "127.0.0.1:9", "[::1]:9"] {
        Answer::of(dashboard.request("/").header("host", host)).is(200);
    }
}

#[test]
fn only_get_and_head_exist_and_nothing_is_written() {
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    sandbox.ok("memory update --track auth --current-objective Ship");
    let (dashboard, facts) = (Dashboard::start(&sandbox, "--no-open --read-only --as ops"), sandbox.facts());
    for path in ROUTES {
        dashboard.page(path).never_says("method=\"post\"");
        assert_eq!(Answer::of(dashboard.method(Method::HEAD, path)).is(200).body, "");
    }
    for method in [Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::OPTIONS] {
        for path in ["/", "/api/v1/tasks/T-1", "/healthz", "/nowhere"] {
            assert_eq!(Answer::of(dashboard.method(method.clone(), path)).is(405).header("allow"), "GET, HEAD");
        }
    }
    assert_eq!(sandbox.facts(), facts);
}

#[test]
fn shared_mode_needs_a_link_for_everything_but_health_and_static_files() {
    let sandbox = project("[fairway]\nproject_name = \"skunkworks\"");
    in_review(&sandbox, "T-1");
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    for token in [None, Some("0".repeat(64))] {
        dashboard.token = token;
        for path in ROUTES.into_iter().chain(["/events", "/nowhere", "/s/nonsense", "/s/", "/static/../board"]) {
            dashboard.get(path).is(401).says("link").never_says("T-1").never_says("skunkworks");
        }
    }
    dashboard.page("/healthz");
    dashboard.page("/static/dashboard.css");
}

#[test]
fn answers_are_compressed_cached_and_confined() {
    let sandbox = project("");
    let dashboard = Dashboard::start(&sandbox, "");
    for page in [dashboard.page("/"), dashboard.get("/nowhere").is(404).says("Not found")] {
        assert!(page.header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));
        assert_eq!([page.header("cache-control"), page.header("referrer-policy")], ["no-store", "no-referrer"]);
    }
    let page = dashboard.page("/").body;
    let script = page.split("<script src=\".").nth(1).unwrap().split('"').next().unwrap();
    assert!(dashboard.page(script).header("cache-control").contains("immutable"));
    assert_eq!(dashboard.page("/static/dashboard.js?older").header("cache-control"), "no-cache");

    let encoding = |path| {
        dashboard
            .request(path)
            .header("accept-encoding", "gzip")
            .send()
            .unwrap()
            .headers()
            .get("content-encoding")
            .cloned()
    };
    assert_eq!(encoding("/").unwrap(), "gzip");
    assert_eq!(encoding("/events"), None);
}

#[test]
fn a_proxy_may_strip_the_prefix_or_leave_it_on() {
    let sandbox = project("[dashboard]\npublic_url = \"https://example.com/team/fairway/\"");
    in_review(&sandbox, "T-1");
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    let link = sandbox.json("share create --task T-1");
    let token = link["token"].as_str().unwrap();
    assert_eq!(link["url"], format!("https://example.com/team/fairway/s/{token}"));
    for prefix in ["", "/team/fairway"] {
        let opened = dashboard.get(&format!("{prefix}/s/{token}")).is(303);
        assert_eq!(opened.header("location"), "/team/fairway/tasks/T-1");
        assert!(
            opened.header("set-cookie").contains("; Path=/team/fairway/;")
                && opened.header("set-cookie").ends_with("; Secure")
        );
        dashboard.token = Some(token.into());
        dashboard.page(&format!("{prefix}/tasks/T-1")).says("href=\"../waits\"").never_says("href=\"/");
    }
}

#[test]
fn a_bad_start_says_why() {
    let sandbox = project("");
    sandbox.run("dashboard --listen nowhere").exits(2).says("127.0.0.1:7878");
    let running = sandbox.spawn("dashboard --listen 127.0.0.1:0");
    let address = running.line_with("Dashboard at http://127.0.0.1:").rsplit('/').next().unwrap().to_owned();
    sandbox.run(&format!("dashboard --listen {address} --json")).exits(4).says("{\"error\":{\"code\":\"conflict\"");
    sandbox.run("dashboard --listen 127.0.0.1:0 --db missing.db").exits(3).says("fairway init");
    assert!(!sandbox.root.join("missing.db").exists());
    running.signal(fairway_tests::Signal::TERM);
    running.finish().ok();
}

#[cfg(target_os = "linux")]
#[test]
fn another_user_of_the_machine_gets_only_metrics_unless_they_have_a_link() {
    use std::os::unix::process::CommandExt;
    let Some(curl) = fairway_tests::require("curl") else { return };
    if !rustix::process::geteuid().is_root() {
        return eprintln!("skipped: only root can be another user");
    }
    let sandbox = project("");
    in_review(&sandbox, "T-1");
    sandbox.ok("project add --name shop");
    let as_nobody = |dashboard: &Dashboard, path: &str, token: &str| {
        let mut curl = std::process::Command::new(&curl);
        curl.env_clear().current_dir("/").uid(65534).args(["-si", "--max-time", "20", "--oauth2-bearer", token]);
        let output = curl.arg(format!("http://{}{path}", dashboard.address())).output().unwrap();
        fairway_tests::Run::new(path, &output).ok()
    };
    let local = Dashboard::start(&sandbox, "");
    for path in ["/", "/api/v1/tasks", "/events"] {
        as_nobody(&local, path, "none").says(" 403 ").says("only the user who started it").never_says("T-1");
    }
    as_nobody(&local, "/metrics", "none").says(" 200 ").never_says("T-1");
    let all = Dashboard::start(&sandbox, "--all");
    for path in ["/", "/p/shop/board"] {
        as_nobody(&all, path, "none").says(" 403 ").never_says("T-1");
    }
    let link = sandbox.json("share create");
    as_nobody(&Dashboard::start(&sandbox, "--shared"), "/board", link["token"].as_str().unwrap()).says("T-1");
}

#[test]
fn a_link_is_shown_no_credential_that_someone_typed() {
    let sandbox = project("");
    let typed = "POST /api/v1/refunds fails with DB_PASSWORD=hunter2";
    sandbox.all(&format!(
        "add T-1 --title '{typed}' --notes '{typed}' --acceptance '{typed}' --role backend
         checkpoint record T-1 --summary '{typed}'
         comment T-1 '{typed}'
         wait add --task T-1 --on answer --reason '{typed}'
         set-status T-1 blocked --reason '{typed}'
         memory update --track auth --task T-1 --current-objective '{typed}' --blocker '{typed}'"
    ));
    let mut dashboard = Dashboard::start(&sandbox, "--shared");
    dashboard.share(&sandbox, "");
    for path in ROUTES.into_iter().chain(["/board?format=csv", "/waits?format=json"]) {
        dashboard.page(path).never_says("hunter2");
    }
    dashboard.page("/api/v1/tasks/T-1").says("POST /api/v1/refunds fails with DB_PASSWORD=[redacted]");
    Dashboard::start(&sandbox, "").page("/tasks/T-1").says("hunter2");
}
