//! `fairway`: parses a command line, calls the shared crate, and prints. It holds no rule and sends nothing.

mod commands;
mod context;
mod help;
mod input;
mod manual;
mod mcp;
mod output;
mod setup;
mod siblings;

use std::process::ExitCode;

use clap::Parser;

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

fn main() -> ExitCode {
    let Ok(Cli { globals, command }) = Cli::try_parse().map_err(help::explain) else { return ExitCode::from(2) };
    let context = Context::new(globals);
    let outcome = match command {
        Some(command) => command.run(&context),
        None => commands::attention(&context),
    };
    outcome.unwrap_or_else(|error| context.fail(error))
}
