//! Values that several commands take in the same way.

use std::path::Path;
use std::str::FromStr;

use fairway_model::git::Revision;
use fairway_model::{Error, ErrorKind, Result, TaskId, Time, When, limits, text};
use fairway_store::Reader;

/// A value parser for long text: `@FILE` reads a file, `-` standard input, and `@@` is a leading `@`.
pub fn long_text(typed: &str) -> Result<String> {
    let read = |path: &str| {
        text::read_file(Path::new(path), limits::TEXT_BYTES)
            .map(|text| text.replace("\r\n", "\n").trim_end().to_owned())
    };
    match typed.strip_prefix('@') {
        Some(literal) if literal.starts_with('@') => Ok(literal.into()),
        Some(path) => read(path).map_err(|error| match error.kind {
            ErrorKind::NotFound => error.hint("for text that starts with @, write @@"),
            _ => error,
        }),
        None if typed == "-" => read(typed),
        None => Ok(typed.into()),
    }
}

/// A value parser for a time that has been, so that `2h` means two hours ago.
pub fn in_the_past(typed: &str) -> Result<When> {
    typed.parse().map(|when| if let When::In(span) = when { When::Ago(span) } else { when })
}

/// Each id once, in the order typed.
pub fn distinct(mut ids: Vec<TaskId>) -> Vec<TaskId> {
    let mut seen = std::collections::HashSet::new();
    ids.retain(|id| seen.insert(id.clone()));
    ids
}

/// A value parser for a count.
pub fn count<T: FromStr>(typed: &str) -> Result<T> {
    let problem = if typed.trim().starts_with('-') { "cannot be negative" } else { "must be a whole number in range" };
    typed.trim().parse().map_err(|_| Error::usage(format!("a count {problem}")))
}

/// The values of a flag that can be repeated and can hold commas. `None` if it was not given.
pub fn listed<T: FromStr<Err: std::fmt::Display>>(typed: Option<Vec<String>>) -> Result<Option<Vec<T>>> {
    let parse = |item: &str| item.parse().map_err(|error| Error::usage(format!("{error}")));
    typed.map(|values| values.iter().flat_map(|value| text::lenient::split(value)).map(parse).collect()).transpose()
}

/// The value of a flag that an empty text clears. `None` if it was not given.
pub fn clearable<T: FromStr<Err: std::fmt::Display>>(flag: &str, typed: Option<String>) -> Result<Option<Option<T>>> {
    let parse = |typed: String| typed.trim().parse().map_err(|error| Error::usage(format!("{flag}: {error}")));
    typed.map(|typed| text::given(Some(typed)).map(parse).transpose()).transpose()
}

#[derive(Clone, Copy, Default, clap::Args)]
pub struct At {
    /// Answer as of another time: 2027-03-01T14:00:00Z, +2h or -1d
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    at: Option<When>,
}

impl At {
    pub fn resolve(self, reader: &Reader) -> Option<Time> {
        self.at.map(|when| when.resolve(reader.now()))
    }
}

#[derive(clap::Args)]
pub struct RevisionFlags {
    /// The commit [default: the tip of the task's branch]
    #[arg(long)]
    commit: Option<String>,
    /// The task's branch [default: where its author claimed or routed it]
    #[arg(long)]
    branch: Option<String>,
    /// The branch that it merges into [default: main_branch]
    #[arg(long)]
    base: Option<String>,
}

impl From<RevisionFlags> for Revision {
    fn from(RevisionFlags { commit, branch, base }: RevisionFlags) -> Self {
        Self { commit: text::given(commit), branch: text::given(branch), base: text::given(base) }
    }
}
