//! `fairway`: parses a command line, calls the shared crate, and prints. It holds no rule and sends nothing.

mod commands;
mod context;
mod help;
mod input;
mod manual;
mod mcp;
mod output;
mod service;
mod setup;
mod siblings;

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser};

use context::Context;

/// The system of record for coding agents: it knows whose turn it is, and wakes whoever is parked.
#[derive(Parser)]
#[command(name = "fairway", version, max_term_width = 110)]
pub struct Cli {
    #[command(flatten)]
    globals: fairway_invocation::Invocation,
    #[command(subcommand)]
    command: Option<commands::Command>,
}

/// A title or a comment may start with a dash, as a list does. It has spaces, which a mistyped flag has not.
fn parse_as_text(error: clap::Error) -> Result<Cli, clap::Error> {
    let Some(ContextValue::String(flag)) = error.get(ContextKind::InvalidArg) else { return Err(error) };
    let is_text = |word: &str| {
        word.starts_with(flag.as_str()) && word.split('=').next().is_some_and(|it| it.contains(char::is_whitespace))
    };
    if error.kind() != ErrorKind::UnknownArgument || !std::env::args_os().any(|word| is_text(&word.to_string_lossy())) {
        return Err(error);
    }
    let with_dashes = |arg: clap::Arg| if arg.is_positional() { arg.allow_hyphen_values(true) } else { arg };
    let mut lenient = Cli::command();
    lenient.build();
    for name in ["add", "comment"] {
        lenient = lenient.mut_subcommand(name, |command| command.mut_args(with_dashes));
    }
    lenient.try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)).map_err(|_| error)
}

fn main() -> ExitCode {
    let Ok(Cli { globals, command }) = Cli::try_parse().or_else(parse_as_text).map_err(help::explain) else {
        return ExitCode::from(2);
    };
    let context = Context::new(globals);
    let outcome = match command {
        Some(command) => command.run(&context),
        None => commands::attention(&context),
    };
    outcome.unwrap_or_else(|error| context.fail(error))
}
