//! Reads another binary's commands back from its help, because `fairway` does not link the other two.

use std::path::Path;

use clap::{Arg, ArgAction, Command};
use fairway_model::{Error, Result};

use super::lasting;

/// `path` is the subcommand to read, with its parents.
pub fn read(program: &Path, name: &str, path: &[&str]) -> Result<Command> {
    let asked =
        std::process::Command::new(program).args(path).arg("-h").env("NO_COLOR", "1").env("COLUMNS", "100").output();
    let output = asked.map_err(|error| Error::file("run", program, &error))?;
    let help = String::from_utf8_lossy(&output.stdout);
    let no_help = || Error::refused(format!("`{} {} -h` printed no usage", program.display(), path.join(" ")));
    let (about, usage_and_rest) = help.split_once("Usage: ").ok_or_else(no_help)?;
    let (usage, rest) = usage_and_rest.split_once("\n\n").unwrap_or((usage_and_rest, ""));
    let mut command = Command::new(lasting(name)).about(about.trim().to_owned()).disable_help_subcommand(true);
    let mut closing = Vec::new();
    for section in rest.trim_end().split("\n\n") {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        if heading == "Commands:" {
            for (name, _) in entries(body).iter().filter(|(name, _)| name != "help") {
                command = command.subcommand(read(program, name, &[path, &[name]].concat())?);
            }
        } else if heading == "Arguments:" || heading.to_lowercase().ends_with("options:") {
            command = command.args(entries(body).iter().filter_map(|(form, help)| argument(form, help, usage)));
        } else {
            closing.push(section);
        }
    }
    Ok(if closing.is_empty() { command } else { command.after_help(closing.join("\n\n")) })
}

/// Each entry's form and its description, which can run on over more deeply indented lines.
fn entries(body: &str) -> Vec<(String, String)> {
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in body.lines() {
        match entries.last_mut() {
            Some((_, help)) if line.starts_with("       ") => *help = format!("{help} {}", line.trim()).trim().into(),
            _ => {
                let (form, help) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
                entries.push((form.into(), help.trim().into()));
            }
        }
    }
    entries
}

/// From a form such as `--listen <ADDR>` or `[ID]`. Clap adds `--help` and `--version` by itself.
fn argument(form: &str, help: &str, usage: &str) -> Option<Arg> {
    let long = form.split(' ').find_map(|word| word.strip_prefix("--"));
    let value = form
        .split(' ')
        .find(|word| word.starts_with(['<', '[']))
        .map(|word| word.trim_matches(['<', '>', '[', ']', '.']));
    let argument =
        Arg::new(lasting(long.or(value).filter(|id| !matches!(*id, "help" | "version"))?)).help(help.to_owned());
    let required = long.map_or(form.starts_with('<'), |_| usage.contains(&format!(" {form}")));
    let argument = long.into_iter().fold(argument.required(required), |argument, long| argument.long(lasting(long)));
    Some(match value {
        Some(value) => argument.value_name(lasting(value)),
        None => argument.action(ArgAction::SetTrue),
    })
}
