//! The record outlives what git does to a work tree, and is restored after whatever does remove it.

use std::path::PathBuf;

use fairway_tests::{Background, Run, Sandbox, Signal, column, eventually};

use crate::last_release::shop;
use crate::rig::{DATABASE, Rig, add, backlog, names_in, on_sqlite};

/// What an agent may do to a checkout. The branch `release` is from before the project was made.
const ROUGH_HANDLING: [&str; 7] = [
    "git clean -qfdx",
    "git clean -qfdX",
    "echo draft > untracked; git stash -q --all",
    "git stash pop -q; rm untracked",
    "git switch -q release; git clean -qfd; fairway init",
    "git clean -qfdx; echo more > file; git add -A; git commit -qm more; test -z \"$(git ls-files .fairway)\"",
    "git switch -q main; git add -A; test -z \"$(git status --porcelain)\"",
];

const OLDER_BRANCH: &str = "git branch release $(git commit-tree -m older $(git mktree < /dev/null))";

fn repo() -> Option<Sandbox> {
    on_sqlite(&["git", "sqlite3"])?;
    let sandbox = Sandbox::empty();
    sandbox.shell(&format!("git init -qb main; fairway init; git add -A; git commit -qm start; {OLDER_BRANCH}")).ok();
    sandbox.add("T-1");
    Some(sandbox)
}

fn automatic_backups(sandbox: &Sandbox) -> PathBuf {
    let all = sandbox.root.join("../home/.local/state/fairway/backups");
    let [own] = names_in(&all).try_into().unwrap();
    all.join(own)
}

/// Runs the first command that a failure suggests.
fn follow_hint(sandbox: &Sandbox, failure: &Run) {
    sandbox.shell(failure.stderr.split_once("hint:").unwrap().1.split('`').nth(1).unwrap()).ok();
}

fn survives_rough_handling(sandbox: &Sandbox) {
    sandbox.ok("db backup");
    let (mut ids, backups) = (sandbox.ids(), sandbox.backups());
    for (number, script) in ROUGH_HANDLING.iter().enumerate() {
        sandbox.shell(script).ok();
        assert_eq!((sandbox.ids(), sandbox.backups()), (ids, backups.clone()), "after {script}");
        sandbox.add(&format!("AFTER-{number}"));
        ids = sandbox.ids();
    }
    assert_eq!(sandbox.sqlite(DATABASE, "SELECT max(seq) FROM facts"), sandbox.facts().to_string());
}

#[test]
fn a_new_project_survives_cleaning_stashing_and_an_older_branch() {
    let Some(sandbox) = repo() else { return };
    survives_rough_handling(&sandbox);
}

#[test]
fn so_does_one_of_the_last_release_from_its_first_command_on() {
    let Some(sandbox) = on_sqlite(&[]).and_then(|_| shop()) else { return };
    let first = (0..8).map(|number| if number % 2 == 0 { add(&format!("T-{number}")) } else { "list".into() });
    sandbox.together(first).into_iter().for_each(|run| drop(run.ok()));
    assert_eq!(sandbox.ids().len(), 15);
    sandbox.shell(OLDER_BRANCH).ok();
    survives_rough_handling(&sandbox);
    sandbox.ok("db check");
}

#[test]
fn so_do_a_config_that_was_never_committed_and_a_database_at_another_path() {
    let Some(_) = on_sqlite(&["git"]) else { return };
    let sandbox = Sandbox::empty();
    sandbox.configure("[fairway]\ndb_path = 'var/tasks.db'\n[gates]\nrequire_evidence_before_done = true");
    sandbox.shell("git init -q; fairway init; fairway add T-1 --title One --role backend; git clean -qfdx").ok();
    sandbox.run("set-status T-1 done").exits(1).says("evidence");
    sandbox.ok("init").says("its last copy is in use");
    assert_eq!(sandbox.shell("git add -A; git ls-files").ok().stdout, "");
}

#[test]
fn a_deleted_record_comes_back_whole_by_following_the_hints() {
    let Some(mut sandbox) = repo() else { return };
    // As under a sandbox that forbids the home folder. The next write makes up for it.
    sandbox.ok(&format!("HOME=/proc/nowhere {}", add("T-2")));
    sandbox.add("T-3");
    let log = sandbox.export();
    std::fs::rename(&sandbox.root, sandbox.root.with_file_name("renamed")).unwrap();
    sandbox.root.set_file_name("renamed");
    for loss in ["git clean -qffdx", "rm -r .fairway", "cd ..; mv renamed gone; git clone -q gone renamed"] {
        for line in ["list", "init"] {
            sandbox.shell(loss).ok();
            if loss.starts_with("rm") {
                sandbox.run("init").exits(1);
            }
            follow_hint(&sandbox, &sandbox.run(line).exits(if line == "init" { 1 } else { 3 }));
            assert_eq!(sandbox.export(), log, "after {loss}");
            sandbox.shell("rm -rf ../gone").ok();
        }
    }
}

#[test]
fn a_failed_restore_leaves_the_database_missing_and_the_hint_revives_no_link() {
    let Some(sandbox) = repo() else { return };
    let link = sandbox.json("share create");
    sandbox.all(&format!("db backup\nshare revoke {}", link["id"].as_str().unwrap()));
    sandbox.shell("rm .fairway/.record/state.db").ok();
    sandbox.write("../wrong.jsonl", "{}\n");
    sandbox.run("db restore ../wrong.jsonl").exits(1);
    follow_hint(&sandbox, &sandbox.run("list").exits(3));
    assert_eq!((sandbox.ids().len(), sandbox.json("share list")), (1, serde_json::json!([])));
}

#[test]
fn a_damaged_record_comes_back_and_so_does_a_config_that_was_deleted_with_it() {
    let Some(sandbox) = repo() else { return };
    let config = sandbox.read(".fairway/config.toml") + "# Edited, and never committed.\n";
    sandbox.configure(&config);
    sandbox.add("T-2");
    sandbox.write(DATABASE, "Not a database. ".repeat(999));
    follow_hint(&sandbox, &sandbox.run("list").exits(1));
    sandbox.shell("rm -r .fairway").ok();
    follow_hint(&sandbox, &sandbox.run("init").exits(1));
    assert_eq!((sandbox.ids().len(), sandbox.read(".fairway/config.toml")), (2, config));
}

#[test]
fn an_agent_that_cannot_write_the_git_folder_or_its_home_still_records() {
    let Some(sandbox) = on_sqlite(&["setpriv"]).and_then(|_| shop()) else { return };
    // Root would pass over the folders' modes.
    let is_root = rustix::process::geteuid().is_root();
    let confined: &[&str] = if is_root { &["setpriv", "--bounding-set=-dac_override"] } else { &["env"] };
    sandbox.shell("chmod -R a-w .git ../home").ok();
    assert_eq!(sandbox.run_under(confined, &add("T-1")).ok().stderr, "");
    assert_eq!(names_in(&sandbox.root.join("../home")), [""; 0]);
    sandbox.shell("chmod -R u+w .git ../home; git clean -qfdx").ok();
    assert!(sandbox.ids().contains(&"T-1".into()));
}

#[test]
fn starting_afresh_is_asked_for_and_only_the_newest_replaced_logs_are_kept() {
    let Some(sandbox) = repo() else { return };
    for number in 2..9 {
        sandbox.shell("git clean -qffdx; fairway init --empty").ok();
        sandbox.add(&format!("T-{number}"));
    }
    let folder = automatic_backups(&sandbox);
    let replaced: Vec<_> = names_in(&folder).into_iter().filter(|name| name.ends_with("-replaced.jsonl")).collect();
    assert_eq!(replaced.len(), 5);
    sandbox.ok(&format!("db restore {} --force", folder.join(&replaced[4]).display()));
    assert_eq!(sandbox.ids(), ["T-7"]);
}

#[test]
fn a_backup_that_a_crash_cut_short_is_restored_and_continued() {
    let Some(sandbox) = repo() else { return };
    let copy = automatic_backups(&sandbox).join("log.jsonl").display().to_string();
    let cut = format!(r#"printf '{{"seq":2,"at' >> {copy}"#);
    sandbox.shell(&format!("{cut}; fairway db restore {copy} --db ../other.db")).ok();
    assert_eq!(column(&sandbox.json("list --db ../other.db"), "id"), ["T-1"]);
    sandbox.add("T-2");
    assert_eq!(sandbox.read(&copy), sandbox.export().split_once('\n').unwrap().1);
}

#[test]
fn a_file_in_the_place_of_the_link_does_not_replace_the_record() {
    let Some(sandbox) = repo() else { return };
    sandbox.ok("db backup ../old.db");
    sandbox.add("T-2");
    sandbox.shell(&format!("mv ../old.db {DATABASE}")).ok();
    sandbox.ok("list").says("T-2").says("state.db is not used");
}

#[test]
fn a_link_can_be_revoked_while_the_config_is_broken() {
    let Some(in_git) = repo() else { return };
    for sandbox in [in_git, Sandbox::with_config("[fairway]\ndb_path = 'elsewhere.db'")] {
        let id = sandbox.json("share create")["id"].as_str().unwrap().to_owned();
        sandbox.configure(&format!("[oops\n{}", sandbox.read(".fairway/config.toml")));
        sandbox.run("list").exits(1);
        sandbox.all(&format!("share revoke {id}\ndb backup"));
        sandbox.ok("share list").says("revoked");
    }
}

#[test]
fn an_interrupted_backup_or_export_leaves_nothing() {
    let Some(sandbox) = on_sqlite(&["strace"]) else { return };
    sandbox.write("../backlog.yaml", backlog("T", 50));
    sandbox.ok("import ../backlog.yaml");
    for line in ["db backup out", "db export out"] {
        // Syncing is the last step before the file gets its name.
        let slow = ["strace", "-D", "-qq", "-o", "/dev/null", "--trace=fsync", "--inject=fsync:delay_enter=2s"];
        let saving = Background::start(&mut sandbox.under(&slow, line));
        eventually("the draft", || (names_in(&sandbox.root).len() > 1).then_some(()));
        saving.signal(Signal::INT);
        saving.finish();
        assert_eq!(names_in(&sandbox.root).into_iter().filter(|name| name != "out").collect::<Vec<_>>(), [".fairway"]);
    }
}
