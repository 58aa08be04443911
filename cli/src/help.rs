//! The top-level help, grouped by job, and what is said when a command line does not parse.

pub mod go_commands;

use std::fmt::Write;

use anstyle::Style;
use clap::CommandFactory;
use clap::error::ErrorKind;
use fairway_model::{Error, text};

use crate::Cli;

const GROUPS: &[(&str, &str)] = &[
    (
        "Every day",
        "status ready claim check route nudge packet record comment wait why merge-ready done set-status coordinator",
    ),
    ("Tasks", "add update cancel import list tree search task-detail review-waits checkpoint log"),
    ("Agents and their memory", "session monitor memory reconcile advisory mcp"),
    ("Wakes and the dashboard", "watch wakes notify mute unmute dashboard share"),
    ("Live operations and reports", "digest live-window audit delivery automation usage budget"),
];
const THE_REST: &str = "Setting up";

/// The command with its subcommands listed by job. Only help needs that, so parsing does without.
pub fn grouped() -> clap::Command {
    let (command, bold) = (Cli::command(), Style::new().bold());
    let grouped = |name: &str| GROUPS.iter().any(|(_, names)| names.split(' ').any(|listed| listed == name));
    let rest = command.get_subcommands().filter(|sub| !sub.is_hide_set() && !grouped(sub.get_name()));
    let rest = text::joined(rest.map(clap::Command::get_name), " ");
    let mut listing = String::new();
    for (heading, names) in GROUPS.iter().copied().chain([(THE_REST, rest.as_str())]) {
        let _ = writeln!(listing, "{}{heading}:{bold:#}", bold.underline());
        for sub in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
            let _ = writeln!(listing, "  {bold}{:<13}{bold:#} {}", sub.get_name(), about(sub));
        }
        listing.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{}Options:{bold:#}\n{{options}}{{after-help}}",
        bold.underline()
    );
    command
        .help_template(template)
        .after_help("With no command, it shows what needs attention. `fairway COMMAND --help` has an example.")
}

fn about(command: &clap::Command) -> String {
    let aliases = command.get_visible_aliases().map(|alias| format!(" (also `{alias}`)"));
    command.get_about().unwrap_or_default().to_string() + &aliases.collect::<String>()
}

/// Prints help or a usage error. It exits by itself for help.
pub fn explain(error: clap::Error) {
    let json = std::env::args_os().any(|argument| argument == "--json");
    if let Some(pointer) = go_commands::pointer() {
        crate::output::fail(&pointer, json);
        return;
    }
    match error.kind() {
        ErrorKind::DisplayHelp => grouped().try_get_matches().err().unwrap_or(error).exit(),
        ErrorKind::DisplayVersion => error.exit(),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand if json => {
            crate::output::fail(&Error::usage("this command needs a subcommand").hint("see --help"), true);
        }
        _ if json => {
            let rendered = error.to_string();
            let (message, rest) = rendered.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&rendered, ""));
            let tip = rest.lines().find_map(|line| line.trim().strip_prefix("tip: "));
            crate::output::fail(&Error::usage(message.trim()).hint(tip.unwrap_or("see --help")), true);
        }
        // It quotes what was typed, which can hold control characters.
        _ => anstream::eprintln!("{}", text::printable(&error.to_string())),
    }
}
