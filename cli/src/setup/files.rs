//! The user's files in one checkout, and copies of them as they were before setup.

use std::fs;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use fairway_model::{Error, Result, limits, text};
use fairway_store::{Project, in_main_checkout};

/// Settings can hold credentials, so this folder is private and ignores itself.
const ORIGINALS: &str = ".fairway/originals";

pub struct Checkout {
    pub folder: PathBuf,
}

impl Checkout {
    /// The project's folder in the caller's own worktree, which is where an agent started there looks.
    pub fn of(project: &Project) -> Result<Self> {
        let own = project.cwd.ancestors().find(|folder| in_main_checkout(folder) == project.root);
        let folder = own.unwrap_or(&project.root);
        Ok(Self { folder: folder.canonicalize().map_err(|error| Error::file("read", folder, &error))? })
    }

    /// The file that `place` leads to, from the checkout. A link is written through, and never out of the checkout.
    pub fn resolve(&self, place: &str) -> Result<PathBuf> {
        let path = self.folder.join(place);
        let existing = path.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(&self.folder);
        let real = existing.canonicalize().map_err(|error| Error::file("follow", existing, &error))?;
        let real: PathBuf = real.iter().chain(path.iter().skip(existing.iter().count())).collect();
        real.strip_prefix(&self.folder).map(Path::to_owned).map_err(|_| {
            Error::refused(format!("{place} leads out of the project, to {}", real.display()))
                .hint("replace the link with a copy, so that setup changes this project alone")
        })
    }

    pub fn read(&self, file: &Path) -> Result<Option<String>> {
        let path = self.folder.join(file);
        if path.metadata().is_ok_and(|metadata| metadata.len() > limits::CONFIG_BYTES as u64) {
            return Err(text::too_large(file.display(), limits::CONFIG_BYTES));
        }
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|error| Error::file("read", &path, &error)),
        }
    }

    /// Replaces the file in one step, keeping its permissions. With no text, deletes it.
    pub fn write(&self, file: &Path, text: Option<&str>) -> Result<()> {
        let path = self.folder.join(file);
        let folder = path.parent().unwrap_or(&self.folder);
        let written = match text {
            Some(text) => fs::create_dir_all(folder).and_then(|()| fairway_host::replace_shared(&path, text)),
            // The folder goes too, if this emptied it.
            None => fs::remove_file(&path).map(|()| drop(fs::remove_dir(folder))),
        };
        written.map_err(|error| Error::file("write", &path, &error))
    }

    pub fn original(&self, file: &Path) -> Result<Option<String>> {
        self.read(&copy_of(file))
    }

    /// With no text, forgets the copy.
    pub fn keep_original(&self, file: &Path, text: Option<&str>) -> Result<()> {
        let (folder, ignore) = (self.folder.join(ORIGINALS), Path::new(ORIGINALS).join(".gitignore"));
        if text.is_some() {
            let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder);
            made.map_err(|error| Error::file("create", &folder, &error))?;
            self.write(&ignore, Some("*\n"))?;
        } else if self.original(file)?.is_none() {
            return Ok(());
        }
        self.write(&copy_of(file), text)?;
        if folder.read_dir().is_ok_and(|entries| entries.count() == 1) { self.write(&ignore, None) } else { Ok(()) }
    }
}

/// The suffix keeps an agent from reading the copy as instructions.
fn copy_of(file: &Path) -> PathBuf {
    Path::new(ORIGINALS).join(format!("{}.orig", file.to_string_lossy().replace('/', "%")))
}
