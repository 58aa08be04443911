//! Reads a backlog, ours or another tracker's. Nothing here knows the config or the store.

mod backlog_md;
mod beads;
mod checklist;
mod entry;
mod fields;
mod github;
mod item;
mod json;
mod lines;
mod markdown;
mod own;
mod recognise;
mod remarks;
mod table;
mod task_master;
mod words;

use std::path::Path;

use fairway_model::{Error, Result, limits, text, vocabulary};

pub(super) use entry::{Entry, Said};
pub(super) use item::Item;
pub(super) use remarks::Remarks;
pub(super) use words::{Stage, rank_of};

vocabulary! {
    pub enum BacklogFormat("format") {
        Fairway = "fairway" | "yaml",
        Beads = "beads",
        TaskMaster = "taskmaster" | "task_master",
        BacklogMd = "backlog.md" | "backlog_md",
        Github = "github" | "gh",
        Csv = "csv" | "tsv",
        Checklist = "checklist" | "markdown",
    }
}

impl BacklogFormat {
    /// To follow "from".
    pub fn source(self) -> &'static str {
        match self {
            Self::Fairway => "a Fairway backlog",
            Self::Beads => "beads",
            Self::TaskMaster => "Task Master",
            Self::BacklogMd => "Backlog.md",
            Self::Github => "GitHub",
            Self::Csv => "a table",
            Self::Checklist => "a checklist",
        }
    }
}

/// What the file cannot say for itself.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    pub format: Option<BacklogFormat>,
    /// A table's headings, each with the usual heading for what it holds.
    pub columns: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Backlog {
    pub name: String,
    pub format: BacklogFormat,
    pub(super) tasks: Tasks,
    pub(super) remarks: Remarks,
}

#[derive(Debug)]
pub(super) enum Tasks {
    Ours(Vec<Entry>),
    Theirs(Vec<Item>),
}

impl Backlog {
    /// `path` is a file, `-`, or a folder that holds another tracker's backlog.
    pub fn read(path: &Path, reading: &Reading) -> Result<Self> {
        if !path.is_dir() {
            recognise::refuse_binary(path)?;
            return Self::parse_as(&text::read_file(path, limits::BACKLOG_BYTES)?, path, reading);
        }
        match recognise::in_folder(path, reading.format)? {
            (BacklogFormat::BacklogMd, folder) => Self::of(path, BacklogFormat::BacklogMd, |remarks| {
                backlog_md::read_folder(&folder, remarks).map(Tasks::Theirs)
            }),
            (format, file) => Self::read(&file, &Reading { format: Some(format), ..reading.clone() }),
        }
    }

    pub fn parse(source: &str, path: &Path) -> Result<Self> {
        Self::parse_as(source, path, &Reading::default())
    }

    fn parse_as(source: &str, path: &Path, reading: &Reading) -> Result<Self> {
        if source.trim().is_empty() {
            return Err(own::empty(path.display()));
        }
        let told = reading.format.or((!reading.columns.is_empty()).then_some(BacklogFormat::Csv));
        let format =
            told.map_or_else(|| recognise::format_of(source, path), Ok).map_err(|error| unread(error, path))?;
        Self::of(path, format, |remarks| match format {
            BacklogFormat::Fairway => own::read(source, remarks).map(Tasks::Ours),
            BacklogFormat::Beads => beads::read(source, remarks).map(Tasks::Theirs),
            BacklogFormat::TaskMaster => task_master::read(source, remarks).map(Tasks::Theirs),
            BacklogFormat::BacklogMd => backlog_md::read_one(source, remarks).map(Tasks::Theirs),
            BacklogFormat::Github => github::read(source, remarks).map(Tasks::Theirs),
            BacklogFormat::Csv => table::read(source, &reading.columns, remarks).map(Tasks::Theirs),
            BacklogFormat::Checklist => checklist::read(source, remarks).map(Tasks::Theirs),
        })
    }

    fn of(path: &Path, format: BacklogFormat, read: impl FnOnce(&mut Remarks) -> Result<Tasks>) -> Result<Self> {
        let mut remarks = Remarks::default();
        let tasks = read(&mut remarks).map_err(|error| unread(error, path))?;
        Ok(Self { name: path.display().to_string(), format, tasks, remarks })
    }
}

fn unread(error: Error, path: &Path) -> Error {
    let hint = error.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
    Error::refused(error.message).at(path.display()).hint(format!("nothing was imported{hint}"))
}
