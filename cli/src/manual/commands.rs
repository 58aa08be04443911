//! The commands of all three binaries.

use std::fmt::Write;

use clap::{Arg, Command, CommandFactory};
use fairway_model::{Result, text};

use super::{NOTICE, lasting, prose, sibling};
use crate::siblings;
use crate::siblings::{DASHBOARD, WATCHER};

pub struct Binaries {
    /// With the flags of the commands that it hands over.
    pub fairway: Command,
    pub watcher: Command,
    pub dashboard: Command,
}

impl Binaries {
    pub fn read() -> Result<Self> {
        let read = |name| Ok(sibling::read(&siblings::find(name)?, name, &[])?.version(env!("CARGO_PKG_VERSION")));
        let (watcher, dashboard): (Command, Command) = (read(WATCHER)?, read(DASHBOARD)?);
        let mut own = crate::Cli::command().disable_help_subcommand(true);
        own.build();
        let globals: Vec<_> = own.get_arguments().filter(|flag| flag.is_global_set()).cloned().collect();
        let renamed = watcher.find_subcommand("run").map(|run| run.clone().name("watch"));
        let handed_over =
            watcher.get_subcommands().cloned().chain(renamed).chain([dashboard.clone().name("dashboard")]);
        let fairway = merged(&own, Some(&Command::new("").subcommands(handed_over)), &globals);
        Ok(Self { fairway: fairway.args(globals).version(env!("CARGO_PKG_VERSION")), watcher, dashboard })
    }
}

fn is_listed(argument: &Arg, globals: &[Arg]) -> bool {
    let is_global = globals.iter().any(|global| global.get_long() == argument.get_long());
    !argument.is_hide_set() && !is_global && !matches!(argument.get_long(), Some("help" | "version"))
}

/// What is not hidden of `own`, filled in from the other binary's command of the same name.
fn merged(own: &Command, other: Option<&Command>, globals: &[Arg]) -> Command {
    let both = || std::iter::once(own).chain(other);
    let mut command = Command::new(lasting(own.get_name())).disable_help_subcommand(true);
    command = command.about(own.get_about().cloned().unwrap_or_default());
    if let Some(closing) = both().find_map(Command::get_after_help) {
        command = command.after_help(closing.clone());
    }
    for argument in both().flat_map(Command::get_arguments).filter(|argument| is_listed(argument, globals)) {
        if command.get_arguments().all(|known| form(known) != form(argument) && known.get_id() != argument.get_id()) {
            command = command.arg(described(argument));
        }
    }
    let parent = if own.has_subcommands() { Some(own) } else { other };
    for sub in parent
        .into_iter()
        .flat_map(Command::get_subcommands)
        .filter(|sub| !sub.is_hide_set() && sub.get_name() != "help")
    {
        command =
            command.subcommand(merged(sub, other.and_then(|other| other.find_subcommand(sub.get_name())), globals));
    }
    command
}

/// The argument as help shows it, without its ties to other arguments.
fn described(argument: &Arg) -> Arg {
    let mut plain =
        Arg::new(argument.get_id().clone()).action(argument.get_action().clone()).required(argument.is_required_set());
    plain = plain.help(argument.get_help().cloned().unwrap_or_default());
    plain = argument.get_long().into_iter().fold(plain, |plain, long| plain.long(lasting(long)));
    plain = argument.get_short().into_iter().fold(plain, Arg::short);
    if !argument.get_action().takes_values() {
        return plain;
    }
    let plain = plain.value_name(lasting(&value_name(argument))).value_parser(argument.get_value_parser().clone());
    plain.default_values(argument.get_default_values().iter().cloned()).last(argument.is_last_set())
}

fn value_name(argument: &Arg) -> String {
    argument
        .get_value_names()
        .and_then(<[_]>::first)
        .map_or_else(|| argument.get_id().as_str().to_uppercase(), ToString::to_string)
}

fn form(argument: &Arg) -> String {
    match (argument.get_long(), argument.get_action().takes_values()) {
        (Some(long), true) => format!("--{long} {}", value_name(argument)),
        (Some(long), false) => format!("--{long}"),
        (None, _) if argument.is_last_set() => format!("-- {}", value_name(argument)),
        (None, _) => value_name(argument),
    }
}

pub fn reference(fairway: &Command) -> String {
    let mut page = format!(
        "# Commands\n\n{NOTICE}\n\n`fairway` hands `watch`, `notify` and whatever else sends to `fairway-watcher` (where `watch` is `run`), and \
         `dashboard` to `fairway-dashboard`. `fairway COMMAND --help` has an example.\n\nThese flags work before or after any command:\n\n"
    );
    list_arguments(&mut page, fairway);
    fairway.get_subcommands().for_each(|command| describe(&mut page, "fairway", command));
    page
}

fn describe(page: &mut String, parents: &str, command: &Command) {
    let name = format!("{parents} {}", command.get_name());
    if command.has_subcommands() && command.get_arguments().next().is_none() {
        return command.get_subcommands().for_each(|sub| describe(page, &name, sub));
    }
    let needed = command.get_arguments().filter(|argument| argument.is_positional() || argument.is_required_set());
    let needed = needed.map(|argument| {
        if argument.is_required_set() { format!(" {}", form(argument)) } else { format!(" [{}]", form(argument)) }
    });
    let closing = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let notes = closing.split("Example").next().unwrap_or_default();
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    let about = prose(&format!("{}. {notes}", about.trim_end_matches('.')));
    let _ = write!(page, "\n### `{name}{}`\n\n{about}\n", text::joined(needed, ""));
    let mut flags = String::new();
    list_arguments(&mut flags, command);
    if !flags.is_empty() {
        *page += &format!("\n{flags}");
    }
    command.get_subcommands().for_each(|sub| describe(page, &name, sub));
}

/// Flags whose names say it all share one line.
fn list_arguments(page: &mut String, command: &Command) {
    let mut plain = Vec::new();
    for argument in command.get_arguments() {
        let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
        let choices = argument.get_possible_values();
        if argument.get_action().takes_values() && !choices.is_empty() {
            help += &format!(" [one of: {}]", text::listed(choices.iter().map(|choice| choice.get_name())));
        }
        if let Some(default) = argument.get_default_values().first().filter(|_| argument.get_action().takes_values()) {
            help += &format!(" [default: {}]", default.to_string_lossy());
        }
        if !help.is_empty() {
            let _ = writeln!(page, "- `{}`: {}", form(argument), prose(&help));
        } else if !argument.is_positional() && !argument.is_required_set() {
            plain.push(format!("`{}`", form(argument)));
        }
    }
    if !plain.is_empty() {
        let _ = writeln!(page, "- {}", text::listed(plain));
    }
}
