//! Which of our crates each program is built from. Cargo holds these lines; this test keeps them from being moved.

use std::collections::BTreeSet;
use std::process::Command;

/// Our crates that `package` depends on, down to `depth`.
fn ours_under(package: &str, depth: u32) -> BTreeSet<String> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--frozen", "--edges=normal", "--prefix=none", &format!("--depth={depth}"), "--package"]);
    let output = tree.arg(format!("fairway-{package}")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let name = |line: &str| Some(line.strip_prefix("fairway-")?.split(' ').next()?.to_owned());
    String::from_utf8(output.stdout).unwrap().lines().skip(1).filter_map(name).collect()
}

fn names(list: &str) -> BTreeSet<String> {
    list.split(' ').map(Into::into).collect()
}

#[test]
fn the_dashboard_links_nothing_that_appends_or_starts_a_program() {
    assert_eq!(ours_under("dashboard", 9), names("database model queries rules state store"));
    assert!(!ours_under("dashboard", 1).contains("database"), "with that it could run SQL of its own");
}

#[test]
fn the_watcher_records_only_through_what_was_written_for_it() {
    assert!(!ours_under("watcher", 9).contains("commands"));
    let named = ours_under("watcher", 1);
    assert!(named.contains("watching") && named.is_disjoint(&names("append database")), "{named:?}");
}

#[test]
fn rules_know_no_store_and_the_store_knows_no_rule() {
    assert_eq!(ours_under("rules", 9), names("model state"));
    assert_eq!(ours_under("append", 9), names("database model state store"));
    assert!(ours_under("host", 9).is_disjoint(&names("database store")));
}
