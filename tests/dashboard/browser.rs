//! Runs the suites in `tests/browser`, which drive Chromium and Firefox from Node.

use std::process::Command;

use fairway_tests::{Run, binary, repository, require, skip};

fn run(suite: &str, programs: &[&str]) {
    if programs.iter().any(|program| require(program).is_none()) {
        return;
    }
    let Some(node) = require("node") else { return };
    if !repository().join("node_modules/playwright-core").exists() {
        return skip("the npm packages");
    }
    let mut command = Command::new(node);
    command
        .args(["--test", "--test-reporter=spec", "--test-timeout=900000", suite])
        .current_dir(repository().join("tests/browser"));
    command.env("FAIRWAY_BINARIES", binary("fairway-dashboard").parent().unwrap());
    Run::new(suite, &command.output().unwrap()).ok();
}

#[test]
fn open_pages_follow_changes_through_stalls_proxies_and_revocations() {
    run("live.test.mjs", &["chromium", "nginx", "openssl"]);
}

#[test]
fn every_page_is_accessible_and_fits() {
    run("pages.test.mjs", &["chromium", "faketime"]);
}

#[test]
fn the_pages_of_many_projects_share_one_stream() {
    run("projects.test.mjs", &["chromium"]);
}

#[test]
fn open_pages_follow_changes_in_firefox() {
    run("firefox.test.mjs", &["firefox-esr"]);
}
