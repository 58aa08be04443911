//! Being here, this also makes `cargo test` build the binary that the suites in `tests/` drive.

use std::process::Command;

fn help(words: &[String]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_fairway")).env_clear().args(words).arg("--help").output().unwrap();
    assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The names that a help text lists under any heading but those of flags and examples.
fn subcommands(help: &str, top: bool) -> Vec<String> {
    let listings = help
        .split("\n\n")
        .filter(|part| part.starts_with("Commands:") || top && !part.contains("  --") && part.contains(":\n"));
    let names =
        listings.flat_map(|part| part.lines().skip(1)).filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !name.is_empty() && *name != "help").map(Into::into).collect()
}

#[test]
fn every_command_has_help_with_an_example() {
    let (mut unvisited, mut commands, mut lacking) = (vec![Vec::new()], 0, Vec::new());
    while let Some(words) = unvisited.pop() {
        let help = help(&words);
        let below = subcommands(&help, words.is_empty());
        if below.is_empty() {
            commands += 1;
            lacking.extend((!help.contains("Example")).then(|| words.join(" ")));
        }
        unvisited.extend(below.into_iter().map(|name| [words.clone(), vec![name]].concat()));
    }
    assert!(commands > 60, "only {commands} commands were found");
    assert_eq!(lacking, [""; 0]);
}
