//! One dashboard for a list of projects.

use fairway_tests::{Sandbox, column, eventually};
use serde_json::json;

use crate::client::{Answer, Dashboard, Events, ROLES, in_review};

fn asking(user: &Sandbox, name: &str) -> Sandbox {
    let project = user.listed(name, ROLES);
    project.ok(&format!("add T-1 --title 'Work in {name}' --role backend"));
    project.ok(&format!("wait add --task T-1 --on answer --reason 'May {name} ship?'"));
    project
}

#[test]
fn one_inbox_shows_every_project_and_follows_the_list() {
    let user = Sandbox::empty();
    let dashboard = Dashboard::start(&user, "--all");
    dashboard.page("/").says("No project is on your list yet");
    let [shop, _docs, _api] = ["shop", "docs", "api"].map(|name| asking(&user, name));
    let inbox = eventually("three projects", || Some(dashboard.page("/")).filter(|it| it.body.contains("<title>(4)")));
    let inbox = inbox.says("May shop ship?").says("May api ship?").says(r#"href="p/docs/tasks/T-1""#);
    inbox.says("No wake-up is sent for");
    dashboard
        .page("/p/docs/tasks/T-1")
        .says("Work in docs")
        .never_says("Work in shop")
        .says(r#"href="../../../p/shop/""#);
    assert_eq!(dashboard.get("/p/docs?only=person").is(303).header("location"), "./docs/?only=person");
    // The question, and the watcher that is not running.
    assert_eq!(dashboard.metrics().sample(r#"plan_actions{project="api",class="needs_person"}"#), 2.0);
    assert_eq!(dashboard.metrics().body.matches("# TYPE fairway_waits ").count(), 1);

    let (mut all, mut own) = (dashboard.events(), Events::of(dashboard.request("/p/shop/events")));
    assert_eq!(all.next().unwrap().data, json!({}));
    shop.ok("add T-2 --title More --role backend");
    assert!(all.any(|event| event.data["projects"].as_array().is_some_and(|names| names.contains(&json!("shop")))));
    user.ok("project remove shop");
    assert!(all.any(|event| event.data == json!({})));
    assert!(own.all(|event| event.data["id"] == "T-2"), "the stream of a removed project must end");
    dashboard.get("/p/shop/").is(404).says("no project of this name is on your list");
    dashboard.page("/").never_says("shop").says("May docs ship?");

    for path in ["/", "/metrics", "/healthz", "/events", "/p/docs/", "/p/shop/"] {
        Answer::of(dashboard.request(path).header("host", "example.com")).is(403).never_says("docs");
    }
    user.run("dashboard --all --db other.db").exits(2).says("takes no --config or --db");
}

#[test]
fn the_inbox_the_first_page_and_the_digest_agree_on_what_waits_for_a_person() {
    let user = Sandbox::empty();
    let shop = user.listed("shop", ROLES);
    shop.all(
        "add ASKS --title Work --role backend
         claim ASKS
         checkpoint record ASKS --state awaiting_input --summary 'Which currency?'
         add STOPPED --title Work --role backend
         set-status STOPPED blocked --reason 'No keys'
         add FREE --title Work --role backend",
    );
    assert_eq!(column(&shop.json("digest")["waiting_for_you"], "task_id"), ["ASKS", "STOPPED"]);
    let dashboard = Dashboard::start(&user, "--all");
    // The inbox also counts its banner about the watcher.
    for (path, title) in [("/p/shop/", "<title>(2) "), ("/", "<title>(3) ")] {
        let page = dashboard.page(path).says(title).never_says("Nothing needs").never_says("FREE");
        assert!(page.panel("person").contains("Which currency?") && page.panel("blocked").contains("No keys"));
    }
}

#[test]
fn a_command_from_the_inbox_reaches_its_own_project_from_a_shell_that_is_set_up_for_another() {
    let (user, other) = (Sandbox::empty(), Sandbox::empty());
    other.all("init\nadd T-1 --title Other --role backend\nset-status T-1 blocked --reason Waits");
    let projects = [("plain", ""), ("stored", "--db 'my own.db'"), ("configured", "--config own/fairway.toml")];
    for (name, flags) in projects {
        user.write(format!("{name}/own/fairway.toml"), ROLES);
        user.shell(&format!(
            "cd {name}; fairway init; fairway {flags} init; fairway {flags} project add --name {name}
             fairway {flags} add T-1 --title Work --role backend; fairway {flags} set-status T-1 blocked --reason Waits"
        ))
        .ok();
    }
    let dashboard = Dashboard::start(&user, "--all");
    let inbox = eventually("three projects", || Some(dashboard.page("/")).filter(|it| it.body.contains("<title>(4)")));
    let elsewhere = "export FAIRWAY_DB=$PWD/.fairway/state.db FAIRWAY_CONFIG=$PWD/.fairway/config.toml";
    for markup in inbox.panel("blocked").split("<samp>").skip(1) {
        let markup = markup.split("</samp>").next().unwrap();
        let entities = [("<span>", ""), ("</span>", ""), ("&#39;", "'"), ("&#34;", "\""), ("&#38;", "&")];
        let line = entities.iter().fold(markup.to_owned(), |line, (from, to)| line.replace(from, to));
        other.shell(&format!("{elsewhere}\n{line}")).ok();
    }
    for (name, flags) in projects {
        assert_eq!(
            column(&user.run_in(name, &format!("{flags} list --json")).ok().json(), "status"),
            ["todo"],
            "{name}"
        );
    }
    assert_eq!(column(&other.json("list"), "status"), ["blocked"]);
}

#[test]
fn a_project_that_is_missing_broken_or_hung_disturbs_no_other_and_recovers() {
    let user = Sandbox::empty();
    let [shop, gone, broken, hung] = ["shop", "gone", "broken", "hung"].map(|name| asking(&user, name));
    let away = gone.root.with_file_name("away");
    std::fs::rename(&gone.root, &away).unwrap();
    broken.configure("[oops");
    let dashboard = Dashboard::start(&user, "--all");
    dashboard.page("/p/hung/");
    hung.make_config_hang();

    dashboard.get("/p/gone/board").is(503).says("there is no folder at");
    assert_eq!(dashboard.get("/p/broken/api/v1/tasks").is(503).json()["error"]["code"], "refused");
    in_review(&shop, "T-2");
    dashboard.page("/p/shop/waits").says("Work on T-2");
    dashboard.page("/").says("cannot read broken, gone").says("May shop ship?").never_says("May gone ship?");
    let health = dashboard.json("/healthz");
    assert_eq!(
        [&health["ok"], &health["projects"]["shop"], &health["projects"]["gone"]],
        [&json!(true), &json!("ok"), &json!("away")]
    );
    assert_eq!(dashboard.metrics().sample(r#"database_up{project="gone"}"#), 0.0);

    std::fs::rename(&away, &gone.root).unwrap();
    broken.configure(ROLES);
    for name in ["gone", "broken"] {
        eventually(name, || (dashboard.get(&format!("/p/{name}/")).status == 200).then_some(()));
    }
    dashboard.page("/").says("May gone ship?").never_says("cannot read broken");
}

#[test]
fn a_share_link_opens_one_project_and_tells_nothing_of_the_others() {
    let user = Sandbox::empty();
    let [shop, _merger, broken] = ["shop", "merger", "layoffs"].map(|name| asking(&user, name));
    broken.configure("[oops");
    let list = user.read(user.settings("projects.toml"));
    user.write(user.settings("projects.toml"), list + "[dashboard]\npublic_url = 'https://example.com/fairway'\n");
    let mut dashboard = Dashboard::start(&user, "--all --shared");
    let link = shop.json("share create");
    let (url, token) = (link["url"].as_str().unwrap(), link["token"].as_str().unwrap());
    assert_eq!(url, format!("https://example.com/fairway/p/shop/s/{token}"));
    for path in [format!("/fairway/p/shop/s/{token}"), format!("/p/shop/s/{token}")] {
        let opened = dashboard.get(&path).is(303);
        assert_eq!(opened.header("location"), "/fairway/p/shop/");
        assert!(opened.header("set-cookie").contains("Path=/fairway/p/shop/;"), "{}", opened.header("set-cookie"));
    }

    dashboard.token = Some(token.into());
    for path in ["", "board", "diagnostics", "metrics", "tasks/T-9"] {
        dashboard.get(&format!("/p/shop/{path}")).never_says("merger").never_says("layoffs").never_says("All projects");
    }
    dashboard.page("/p/shop/").says("Work in shop");
    for path in ["/", "/events", "/metrics"] {
        dashboard.get(path).is(401).never_says("merger").never_says("shop");
    }
    assert_eq!(dashboard.json("/healthz"), json!({ "ok": true }));
    let timeless = |answer: Answer| answer.body.replace(|c: char| c.is_ascii_digit(), "");
    for path in ["", "healthz", "events", "api/v1/tasks", "static/icon.svg", &format!("s/{token}")] {
        let [listed, unreadable, unknown] =
            ["merger", "layoffs", "nothing"].map(|name| timeless(dashboard.get(&format!("/p/{name}/{path}")).is(401)));
        assert!(listed == unknown && unreadable == unknown, "{listed}\n{unreadable}\n{unknown}");
    }

    let mut alone = Dashboard::start(&shop, "--shared");
    alone.get(&format!("/p/shop/s/{token}")).is(303);
    alone.token = dashboard.token.clone();
    alone.get("/p/merger/").is(404);
    shop.ok(&format!("share revoke {}", link["id"].as_str().unwrap()));
    dashboard.get("/p/shop/").is(401).says("was revoked");
}
