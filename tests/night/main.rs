//! A short night, with a script in the place of each agent. `make night` plays a whole one with the real CLIs.

use std::process::Command;

use fairway_tests::{Run, binary, repository, require};

/// An odd seed lands its work by a push, and an even one in the main checkout.
fn play(seed: &str) {
    let (Some(node), Some(_)) = (require("node"), require("git")) else { return };
    let mut command = Command::new(node);
    command.arg(repository().join("tests/night/night.mjs")).args(["--stand-ins", "--tasks", "7", seed]);
    command.env("FAIRWAY_BIN_DIR", binary("fairway-watcher").parent().unwrap());
    Run::new("the night", &command.output().unwrap()).ok().says("ok: tasks done: 7 of 7");
}

#[test]
fn a_team_that_pushes_finishes_its_backlog_through_every_kind_of_trouble() {
    play("1");
}

#[test]
fn a_team_that_merges_in_the_main_checkout_finishes_its_backlog_through_every_kind_of_trouble() {
    play("2");
}
