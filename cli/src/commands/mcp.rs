use std::process::ExitCode;

use crate::context::{Context, Outcome};
use crate::mcp::{self, Client};

#[derive(clap::Args)]
#[command(
    after_help = "It speaks on standard input and output. `fairway setup` registers it with an agent.\n\nExample:\n  fairway mcp --as backend"
)]
pub struct Args {}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let (config, database) = (context.globals.config.clone(), context.globals.db.clone());
        mcp::serve(Client { config, database, caller: context.caller()?, thread: None }).map(|()| ExitCode::SUCCESS)
    }
}
