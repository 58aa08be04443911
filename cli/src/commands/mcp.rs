use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use fairway_model::Error;

use crate::context::{Context, Outcome};
use crate::mcp::{self, Client};

#[derive(clap::Args)]
#[command(
    after_help = "It speaks on standard input and output. `fairway setup` registers it with an agent.\n\nExample:\n  fairway mcp --as backend"
)]
pub struct Args {}

fn is_for_postgres(variable: &OsStr) -> bool {
    variable.to_str().is_some_and(|name| name.starts_with("PG") || name.starts_with("SSL_CERT_"))
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        // Gemini CLI's settings pass a variable that is not set as an empty one, which the driver would take for a value.
        let empty: Vec<_> =
            std::env::vars_os().filter(|(name, value)| is_for_postgres(name) && value.is_empty()).collect();
        if let (false, Ok(program)) = (empty.is_empty(), std::env::current_exe()) {
            let mut again = Command::new(&program);
            empty.iter().for_each(|(name, _)| _ = again.env_remove(name));
            return Err(Error::file("run", &program, &again.args(std::env::args_os().skip(1)).exec()));
        }
        // A role or session that cannot be read is reported now, and not at each call.
        context.caller()?;
        mcp::serve(Client { invocation: (**context).clone(), thread: None }).map(|()| ExitCode::SUCCESS)
    }
}
