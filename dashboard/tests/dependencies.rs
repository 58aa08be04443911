//! Being here, this also makes `cargo test` build the binary that the suites in `tests/` drive.
#![expect(clippy::disallowed_types, reason = "it asks Cargo, and is no part of the dashboard")]

use std::process::Command;

/// Each package that is built into `package`, with its features.
fn built_into(package: &str) -> Vec<(String, String)> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--frozen", "--edges=normal", "--prefix=none", "--format={p}|{f}", "--package", package]);
    let output = tree.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let entry = |line: &str| Some((line.split(' ').next()?.to_owned(), line.split_once('|')?.1.to_owned()));
    String::from_utf8(output.stdout).unwrap().lines().filter_map(entry).collect()
}

fn senders(package: &str) -> Vec<String> {
    let clients = ["fairway-watcher", "reqwest", "ureq", "curl", "isahc", "attohttpc", "minreq", "lettre", "mail-send"];
    let sends = |(name, features): &(String, String)| {
        clients.contains(&name.as_str())
            || name.starts_with("hyper") && features.split(',').any(|on| on.starts_with("client"))
    };
    built_into(package).into_iter().filter(sends).map(|(name, _)| name).collect()
}

#[test]
fn the_dashboard_links_nothing_that_sends() {
    assert_eq!(senders("fairway-dashboard"), [""; 0]);
    let watchers = senders("fairway-watcher");
    assert!(
        ["reqwest", "lettre", "hyper"].iter().all(|client| watchers.iter().any(|name| name == client)),
        "{watchers:?}"
    );
}
