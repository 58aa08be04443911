//! The `log` notifier. A line in a log is no proof that anyone read it, so it is never more than accepted.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::OFlags;

use super::{Message, Outcome};

/// How a log with no file of its own is printed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Console {
    #[default]
    Text,
    JsonLines,
    /// On stderr, because stdout holds one JSON document.
    Aside,
}

impl Console {
    pub fn print(self, message: &Message) -> Outcome {
        let written = match self {
            Self::Text => io::stdout().write_all(format!("{}\n\n", message.text).as_bytes()),
            Self::JsonLines => io::stdout().write_all(format!("{}\n", message.event).as_bytes()),
            Self::Aside => io::stderr().write_all(format!("{}\n\n", message.text).as_bytes()),
        };
        judge(written, "printed by the watcher")
    }
}

pub fn append(path: &Path, message: &Message) -> Outcome {
    // A pipe that nobody reads must fail, not hang.
    let without_blocking = OFlags::NONBLOCK.bits().cast_signed();
    let file = File::options().create(true).append(true).mode(0o600).custom_flags(without_blocking).open(path);
    judge(file.and_then(|mut file| file.write_all(format!("{}\n", message.event).as_bytes())), "appended to the log")
}

fn judge(written: io::Result<()>, done: &str) -> Outcome {
    match written {
        Ok(()) => Outcome::Accepted(done.into()),
        Err(error) => Outcome::failed(format!("cannot write the log: {error}")),
    }
}
