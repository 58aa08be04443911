//! Follows the tutorial as a reader would, and compares what each command prints with what the page shows.

use std::os::unix::fs::symlink;

use fairway_tests::{Sandbox, binary, require};

use crate::examples::blocks;
use crate::reader::Reader;

/// All that the tutorial needs of the machine. No agent of the machine's is on the path.
const PROGRAMS: [&str; 9] = ["sh", "git", "cat", "grep", "sed", "seq", "tail", "mkdir", "mv"];
/// Each is stood in for by a program that does nothing: a desktop, and an agent for `setup team` to find.
const PRETENDED: [&str; 5] = ["notify-send", "osascript", "claude", "bwrap", "socat"];

fn newcomer() -> Option<Sandbox> {
    let mut sandbox = Sandbox::empty();
    let bin = sandbox.root.clone();
    for program in PROGRAMS {
        symlink(require(program)?, bin.join(program)).unwrap();
    }
    for program in PRETENDED {
        symlink(require("true")?, bin.join(program)).unwrap();
    }
    sandbox.root = std::path::Path::new(&sandbox.environment["HOME"]).join("greet");
    std::fs::create_dir(&sandbox.root).unwrap();
    let path = std::env::join_paths([binary("fairway").parent().unwrap(), &bin]).unwrap();
    sandbox.set("PATH", path).set("USER", "you").set("DISPLAY", ":none");
    Some(sandbox)
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    let Some(sandbox) = newcomer() else { return };
    Reader::new(&sandbox).follow("docs/tutorial.md");
    sandbox.ok("doctor").says("found bwrap, claude");
}

#[test]
fn the_readme_leaves_a_team_that_lacks_only_its_watcher() {
    let Some(sandbox) = newcomer() else { return };
    let steps = blocks("README.md", "sh").into_iter().find(|block| block.starts_with("fairway init")).unwrap();
    sandbox.shell(&format!("git init -qb main\n{steps}")).ok();
    let checks = sandbox.json("doctor")["checks"].take();
    let findings = checks.as_array().unwrap().iter().filter(|check| check["status"] != "pass");
    assert_eq!(findings.map(|check| &check["name"]).collect::<Vec<_>>(), ["watcher"], "{checks:#}");
}
