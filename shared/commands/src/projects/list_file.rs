//! The list's file, held for one change. Comments and order survive it.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use fairway_model::{Error, Result};
use fairway_store::ProjectList;
use toml_edit::{DocumentMut, Item, Table, TableLike};

pub(super) struct ListFile {
    /// As it was found.
    pub list: ProjectList,
    document: DocumentMut,
    _lock: File,
}

impl ListFile {
    /// Waits for any other change to end. The lock is a file of its own, because saving replaces the list's.
    pub fn hold() -> Result<Self> {
        let folder = ProjectList::folder()?;
        let path = folder.join(".projects.lock");
        let locked =
            make_folder(&folder).and_then(|()| File::create(&path)).and_then(|file| file.lock().map(|()| file));
        let lock = locked.map_err(|error| Error::file("write", &path, &error))?;
        let source = ProjectList::source(&folder)?;
        let list = ProjectList::parse(&folder, &source)?;
        Ok(Self { list, document: source.parse().expect("it was just read as TOML"), _lock: lock })
    }

    pub fn projects(&mut self) -> &mut dyn TableLike {
        let mut heading = Table::new();
        heading.set_implicit(true);
        let projects = self.document.entry("projects").or_insert(Item::Table(heading));
        projects.as_table_like_mut().expect("it was just read as a table")
    }

    /// The key of the entry called `name`, as it is typed in the file. An entry with a mistake has one too.
    pub fn key_of(&mut self, name: &str) -> Option<String> {
        let mut keys = self.projects().iter().map(|(key, _)| key);
        keys.find(|key| key.trim().eq_ignore_ascii_case(name.trim())).map(Into::into)
    }

    /// The list as it would be saved.
    pub fn edited(&self) -> Result<ProjectList> {
        ProjectList::parse(&self.list.folder, &self.document.to_string())
    }

    pub fn save(self) -> Result<()> {
        write_private(&self.list.folder.join(ProjectList::FILE), &self.document.to_string())
    }
}

fn make_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// In one step, and for this user alone. A link to the file, as from a repo of settings, stays a link.
pub(super) fn write_private(path: &Path, content: &str) -> Result<()> {
    let write = || {
        let path = fs::canonicalize(path).unwrap_or(path.into());
        let folder = path.parent().expect("it is in the list's folder");
        make_folder(folder).and_then(|()| fairway_host::replace_private(&path, content))
    };
    write().map_err(|error: io::Error| Error::file("write", path, &error))
}
