//! Names. They hold no spaces or shell syntax, so they are safe in a command, a URL and a wake prompt.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;

use lean_string::LeanStr;

use crate::{Error, Result, text};

fn checked<'a>(what: &str, typed: &'a str, longest: usize, punctuation: &str) -> Result<&'a str> {
    let name = typed.trim();
    let well_formed = name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && name.len() <= longest
        && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c));
    if well_formed {
        return Ok(name);
    }
    Err(Error::usage(format!("\"{}\" is not a valid {what}", text::excerpt(typed, 60))).hint(format!(
        "use up to {longest} letters, digits and {}, starting with a letter or digit",
        text::joined(punctuation.chars(), " ")
    )))
}

macro_rules! name {
    ($(#[$meta:meta])* $name:ident, $what:literal, $longest:literal, $punctuation:literal) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(LeanStr);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(typed: &str) -> Result<Self> {
                checked($what, typed, $longest, $punctuation).map(|name| Self(name.into()))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        serde_as_text!($name, as_str);
        schema_as_text!($name);
    };
}

name!(TaskId, "task id", 128, "-_.");

name!(TrackId, "track id", 128, "-_.:");

name!(SessionId, "session id", 128, "-_.:@");

name!(MonitorId, "monitor id", 128, "-_.:");

name!(CheckName, "name of a check", 64, "-_");

name!(Role, "role", 64, "-_.:@/");

name!(
    /// A kind of review that a task can need. Often named after the role that gives it.
    Domain, "review domain", 64, "-_.:@/"
);

name!(
    /// A task's state. The set is configured, and five names have a meaning of their own.
    Status, "status", 64, "-_"
);

impl Role {
    pub fn coordinator() -> Self {
        Self("coordinator".into())
    }

    /// Of a session that parks without ever naming one.
    pub fn agent() -> Self {
        Self("agent".into())
    }

    /// Of a task that was given none, which any author may take. No session plays it.
    pub fn anyone() -> Self {
        Self("anyone".into())
    }

    pub fn is_anyone(&self) -> bool {
        self.0 == "anyone"
    }

    pub fn as_domain(&self) -> Domain {
        Domain(self.0.clone())
    }
}

impl Domain {
    pub fn as_role(&self) -> Role {
        Role(self.0.clone())
    }
}

impl Status {
    pub const TODO: &str = "todo";

    pub const IN_PROGRESS: &str = "in_progress";

    pub const REVIEW: &str = "review";

    pub const BLOCKED: &str = "blocked";

    pub const DONE: &str = "done";

    pub const CANCELLED: &str = "cancelled";

    pub fn known(name: &'static str) -> Self {
        Self(name.into())
    }

    pub fn is(&self, name: &str) -> bool {
        &*self.0 == name
    }
}
