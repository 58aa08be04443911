//! One watcher for a list of projects.

use fairway_tests::{Sandbox, Signal, eventually};

use crate::receiver::Receiver;
use crate::{REVIEWERS, Work, assert_has, notifier, target, through};

/// Its wakes go to a receiver of its own, through variables of the same names as every other project's.
fn hooked(user: &Sandbox, name: &str) -> (Sandbox, Receiver) {
    let receiver = Receiver::start(&[]);
    user.set_variables(name, &format!("HOOK={}\nTOKEN=key-of-{name}\n", receiver.url));
    (user.listed(name, &through("webhook", "token_env = 'TOKEN'")), receiver)
}

#[track_caller]
fn assert_is_woken((project, receiver): &(Sandbox, Receiver), name: &str, task: &str) {
    let before = receiver.requests().len();
    project.approved(task);
    let request = receiver.at_least(before + 1).remove(before);
    assert_eq!(request.json()["data"]["task_id"], task);
    assert_eq!(request.headers["authorization"], format!("Bearer key-of-{name}"));
}

fn is_watched(user: &Sandbox, name: &str) -> bool {
    user.json("project list").as_array().unwrap().iter().any(|it| it["name"] == name && it["watched"] == true)
}

#[test]
fn one_watcher_serves_the_list_as_it_changes_and_no_project_holds_up_another() {
    let user = Sandbox::empty();
    let [shop, docs, stuck] = ["shop", "docs", "stuck"].map(|name| hooked(&user, name));
    let away = docs.0.root.with_file_name("away");
    std::fs::rename(&docs.0.root, &away).unwrap();
    stuck.0.make_config_hang();
    let watcher =
        user.spawn("FAIRWAY_DB=/nowhere FAIRWAY_CONFIG=/nowhere TOKEN=the-watchers watch --send --all --json");
    assert_has(watcher.line_with("there is no folder at"), "docs");
    assert_is_woken(&shop, "shop", "T-1");
    watcher.line_with(r#"{"project":"shop","task_id":"T-1""#);

    std::fs::rename(&away, &docs.0.root).unwrap();
    assert_is_woken(&docs, "docs", "T-2");
    let api = hooked(&user, "api");
    assert_is_woken(&api, "api", "T-3");

    user.all("project remove stuck\nproject remove shop");
    eventually("shop's watch to end", || watcher.stderr().contains("shop}: no longer watching").then_some(()));
    shop.0.approved("T-4");
    let list = user.read(user.settings("projects.toml"));
    user.write(user.settings("projects.toml"), format!("{list}[oops"));
    watcher.line_with("the last good list is still in use");
    assert_is_woken(&api, "api", "T-5");
    assert_eq!([&shop, &docs, &api].map(|(_, receiver)| receiver.requests().len()), [1, 1, 2]);
}

#[test]
fn a_projects_programs_and_agents_get_its_variables_and_no_secret_of_any_project() {
    let user = Sandbox::empty();
    let dump = "command = ['sh', '-c', 'env > \"$OUT/$0.new\"; mv \"$OUT/$0.new\" \"$OUT/$0\"', 'WHO']";
    let config = [
        &format!(
            "[[roles]]\nname = 'writer'\n[[roles]]\nname = 'worker'\nstart = {{ {} }}\n",
            dump.replace("WHO", "agent")
        ),
        REVIEWERS,
        &target("coordinator", "cli", "coordinator", &dump.replace("WHO", "program")),
        &notifier("own_hook", "webhook", ""),
    ];
    let shop = user.listed("shop", &config.concat());
    let _docs = user.listed("docs", &notifier("other_hook", "webhook", ""));
    let out = shop.root.display();
    user.set_variables("shop", &format!("OUT={out}\nOWN_HOOK=https://example.com/hunter2\nMODEL_KEY=of-shop"));
    user.set_variables("docs", "OTHER_HOOK=https://example.com/hunter2\nMODEL_KEY=hunter2\nDOCS_KEY=hunter2");
    let watcher = user.spawn(
        "OTHER_HOOK=hunter2 OWN_HOOK=hunter2 FAIRWAY_DB=hunter2 PGPASSWORD=hunter2 LANG=shared watch --send --all",
    );
    shop.in_review("T-1", "writer");
    shop.approve("T-1");
    shop.ok("add T-2 --title Work --role worker");
    for who in ["program", "agent"] {
        let environment = eventually(who, || std::fs::read_to_string(shop.root.join(who)).ok());
        assert!(!environment.contains("hunter2"), "{environment}");
        assert!(environment.contains("MODEL_KEY=of-shop") && environment.contains("LANG=shared"), "{environment}");
        let database = environment.lines().find_map(|line| line.strip_prefix("FAIRWAY_DB="));
        assert_eq!(database, shop.postgres_url());
    }
    watcher.signal(Signal::TERM);
    watcher.finish().ok().never_says("hunter2");
    assert!(!is_watched(&user, "shop") && !is_watched(&user, "docs"));
}

#[test]
fn a_program_that_the_config_gained_runs_only_once_the_project_is_added_again() {
    let user = Sandbox::empty();
    let shop = user.listed("shop", REVIEWERS);
    shop.configure(&[REVIEWERS, &target("coordinator", "cli", "coordinator", "command = ['touch', 'ran']")].concat());
    let _watcher = user.spawn("watch --send --all");
    shop.approved("T-1");
    assert_has(&shop.wake_in("T-1", "held")["reason"], "waits for a person to run `fairway project add` again");
    assert!(!shop.root.join("ran").exists());
    shop.ok("project add");
    eventually("the program to run", || shop.root.join("ran").exists().then_some(()));
}

#[test]
fn an_edit_that_is_not_trusted_takes_no_variable_from_another_project() {
    let user = Sandbox::empty();
    let shop = user.listed("shop", REVIEWERS);
    shop.configure(&notifier("editor", "webhook", ""));
    let _watcher = user.spawn("EDITOR=ed watch --send --all");
    eventually("the first watch", || is_watched(&user, "shop").then_some(()));
    let tell = "command = ['sh', '-c', 'echo $EDITOR > draft; mv draft told']";
    let docs = user.listed("docs", &[REVIEWERS, &target("coordinator", "cli", "coordinator", tell)].concat());
    docs.approved("T-1");
    assert_eq!(eventually("the program", || std::fs::read_to_string(docs.root.join("told")).ok()), "ed\n");
}

#[test]
fn a_notice_names_its_project_and_links_to_it_and_a_secret_never_comes_from_the_watchers_own_environment() {
    let (user, receiver) = (Sandbox::empty(), Receiver::start(&[]));
    let shop = user.listed("shop", &through("slack", ""));
    let list = user.read(user.settings("projects.toml"));
    user.write(user.settings("projects.toml"), list + "[dashboard]\npublic_url = 'https://example.com/fairway/'\n");
    let watcher = user.spawn(&format!("HOOK={} watch --send --all", receiver.url));
    shop.approved("T-1");
    assert_has(&shop.wake_in("T-1", "notification_failed")["reason"], "env/shop.env");
    assert_eq!(receiver.requests().len(), 0);

    user.set_variables("shop", &format!("HOOK={}", receiver.url));
    shop.ok("project add");
    watcher.line_with("no longer watching");
    shop.approved("T-2");
    let text = receiver.at_least(1)[0].json()["text"].take();
    assert_has(&text, "Fairway (shop): ");
    assert_has(&text, "https://example.com/fairway/p/shop/");
    shop.ok("notify test hook");
}
