//! `fairway project`, and the list that it keeps.

use std::os::unix::fs::PermissionsExt;

use fairway_tests::{Sandbox, column};

const HOOKED: &str = "[[external_notifiers]]\nname = 'hook'\ntype = 'webhook'\nmode = 'send'\ntarget_env = 'HOOK'\n";

fn user_with(folders: &str) -> Sandbox {
    let user = Sandbox::empty();
    user.shell(&format!("for name in {folders}; do mkdir -p \"$name\"; (cd \"$name\"; fairway init); done")).ok();
    user
}

fn names(user: &Sandbox) -> Vec<String> {
    column(&user.json("project list"), "name")
}

#[test]
fn projects_that_are_added_at_once_are_all_listed_under_names_of_their_own() {
    let user = user_with("a/shop b/shop c/shop 'My Café' 日本");
    let adds = ["a/shop", "b/shop", "c/shop", "'My Café'", "日本"].map(|it| user.spawn(&format!("project add {it}")));
    adds.into_iter().for_each(|add| drop(add.finish().ok()));
    assert_eq!(names(&user), ["my-caf", "project", "shop", "shop-2", "shop-3"]);
    for file in ["projects.toml", "env/shop.env"] {
        assert_eq!(user.settings(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    user.run("project add 日本 --name shop").exits(4).says("another project has the name shop");
    user.run("project add 日本 --name ../up").exits(2).says("cannot be a project's name");
    user.run("project remove shop-4").says("did you mean");
}

#[test]
fn a_worktree_stands_for_its_project_and_a_project_that_is_gone_never_for_the_one_above() {
    let user = Sandbox::empty();
    user.shell(
        "fairway init; mkdir shop; cd shop; git init -q; fairway init; git add .; git commit -qm start
         git worktree add -q ../branch; mkdir ../branch/src",
    )
    .ok();
    let added = user.json("project add branch/src");
    assert_eq!((&added["name"], added["path"].as_str()), (&"shop".into(), user.root.join("shop").to_str()));
    assert_eq!(user.json("project add shop")["is_new"], false);
    user.shell("rm -rf shop/.fairway shop/.git").ok();
    user.ok("project list").says("unavailable").says("there is no Fairway project at");
    user.ok("project remove shop");
    assert_eq!(names(&user), [""; 0]);
}

#[test]
fn a_list_that_was_edited_by_hand_keeps_its_comments_and_its_good_entries() {
    let user = user_with("shop docs api");
    let root = user.root.display();
    let typed = format!(
        "\u{feff}# Mine\n[projects.Shop]\npath = '{root}/shop/' # the big one\n\n[projects.docs]\nfolder = '{root}/docs'\n\
         [projects.again]\npath = '{root}/shop'\n[projects]\nodd = 'postgres://me:hunter2@db/odd'\n"
    );
    user.write(user.settings("projects.toml"), typed.replace('\n', "\r\n"));
    user.ok("project list")
        .says("projects.toml:5: unknown field `folder`")
        .says("already listed as shop")
        .never_says("hunter2");
    user.all("project add api\nproject remove docs\nproject add shop");
    assert_eq!(names(&user), ["api", "shop"]);
    let saved = user.read(user.settings("projects.toml"));
    assert!(saved.contains("# Mine") && saved.contains("[projects.again]"), "{saved}");

    user.write(user.settings("projects.toml"), "[projects.shop]\ndatabase = postgres://me:hunter2@db/shop\n");
    user.run("project add api").exits(1).says("projects.toml:2").never_says("hunter2");
    assert!(user.read(user.settings("projects.toml")).contains("hunter2"), "a broken list was written over");
}

#[test]
fn no_project_inherits_the_variables_or_the_database_of_another() {
    let user = user_with("a/shop b/shop c/shop");
    user.shell("fairway project add a/shop; echo TOKEN=hunter2 >> ~/.config/fairway/env/shop.env").ok();
    let variables = |added: serde_json::Value| user.read(added["variables_file"].as_str().unwrap());
    user.ok("project remove shop");
    assert!(!variables(user.json("project add b/shop")).contains("hunter2"));
    assert!(variables(user.json("project add a/shop --name first")).contains("hunter2"));
    assert!(variables(user.json("project add a/shop --name second")).contains("hunter2"));

    let anothers = format!("FAIRWAY_DB={}/a/shop/.fairway/state.db", user.root.display());
    user.run_in("c/shop", &format!("{anothers} project add")).exits(4).says("is the database of second");
    assert!(user.json(&format!("{anothers} project add c/shop"))["database"].as_str().unwrap().contains("/c/shop/"));

    user.write(user.settings("projects.toml"), "");
    user.run("project add b/shop --name second").exits(4).says("has left its variables");
}

#[test]
fn adding_says_what_it_trusts_and_doctor_says_what_is_still_to_do() {
    let user = Sandbox::empty();
    let shop = user.listed("shop", HOOKED);
    shop.ok("HOOK=https://example.com project add")
        .says("notifier hook reads HOOK")
        .says("HOOK is not set for this project");
    user.write(user.settings("env/shop.env"), "\u{feff}export HOOK='https://example.com/hunter2'\r\n");
    shop.run("doctor").says("listed as shop, and trusted").never_says("HOOK is not set").never_says("hunter2");
    shop.configure(&format!("{HOOKED}[[monitors]]\nname = 'ci'\ncommand = ['true']\n"));
    shop.run("doctor").says("not trusted yet: monitor ci runs");
    shop.run("FAIRWAY_SESSION_ID=s FAIRWAY_TASK_ID=T-1 project add").exits(1).says("leave that to a person");
    shop.run("doctor").says("not trusted yet");
}

#[test]
fn no_tool_of_the_mcp_server_changes_the_list() {
    let sources = fairway_tests::repository().join("cli/src/mcp").read_dir().unwrap();
    for source in sources.map(|file| file.unwrap().path()).filter(|path| path.is_file()) {
        assert!(!std::fs::read_to_string(&source).unwrap().contains("projects::"), "{}", source.display());
    }
}
