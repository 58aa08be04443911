//! Hands a command over to the binary that it belongs to, as git does.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use fairway_model::{Error, Result};

use crate::context::Outcome;

pub const WATCHER: &str = "fairway-watcher";
pub const DASHBOARD: &str = "fairway-dashboard";

// Whatever follows is the other binary's to parse, `--help` included.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Passed {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
    rest: Vec<OsString>,
}

/// Beside this binary, or else on the path.
pub fn find(name: &str) -> Result<PathBuf> {
    // On macOS it names the link that was run.
    let own = std::env::current_exe().and_then(|own| own.canonicalize());
    let beside = own.ok().map(|own| own.with_file_name(name)).filter(|path| path.is_file());
    beside.or_else(|| which::which(name).ok()).ok_or_else(|| {
        Error::not_found(format!("this command belongs to {name}, which is not installed")).hint(format!(
            "put it beside `fairway`, or run `cargo install --git URL {name}` with the URL of Fairway's repository"
        ))
    })
}

fn become_sibling(name: &str, arguments: Vec<OsString>) -> Outcome {
    let program = find(name)?;
    let error = std::process::Command::new(&program).args(arguments).exec();
    Err(Error::file("run", &program, &error))
}

pub fn watcher() -> Outcome {
    become_sibling(WATCHER, std::env::args_os().skip(1).collect())
}

pub fn dashboard() -> Outcome {
    if let Some(pointer) = crate::help::go_commands::pointer() {
        return Err(pointer);
    }
    let mut arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let is_value = |place: usize| {
        place > 0 && ["--config", "--db", "--as", "--request-id"].iter().any(|flag| arguments[place - 1] == *flag)
    };
    if let Some(place) = (0..arguments.len()).find(|&place| arguments[place] == "dashboard" && !is_value(place)) {
        arguments.remove(place);
    }
    become_sibling(DASHBOARD, arguments)
}
