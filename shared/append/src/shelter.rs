//! Keeps the record out of git's reach: `git clean` and `git stash --all` pass over it, and no branch stages it.
//!
//! A sandbox lets an agent write the work tree and not `.git`, so the record stays in the work tree. Each command
//! mends what git has removed since. A step that a sandbox forbids is left to the next command outside one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::Path;

use fairway_database::{Access, CURRENT, Connection, Location, text, version, with_suffix};
use fairway_model::{Error, Result};
use fairway_store::keeping::{SHELTER, kept_config, sheltered};
use fairway_store::{CONFIG_PATH, Project};

use crate::drafts::{Draft, SIDE_FILES, make_shelter, replace_if_different};

/// Moves a database that lies in the open into the shelter. One that cannot be moved now is used where it is.
pub(crate) fn move_in(project: &mut Project) {
    let in_the_open = |named: &&Path| project.database.file() == Some(named) && project.path_in_repo().is_some();
    let Some(named) = project.keeping.named.as_deref().filter(in_the_open) else { return };
    // Whoever finds it in the open takes turns here, so none of them opens it while it moves.
    let turn = File::open(named.parent().unwrap_or(named)).and_then(|folder| folder.lock().map(|()| folder));
    if turn.is_ok() && !named.is_symlink() && project.file_behind(named) == named {
        drop(copy_in(named));
    }
    project.database = Location::File(project.file_behind(named));
}

/// A copy, because SQLite finds a file's log by its name: one file open under two names would be corrupted.
fn copy_in(named: &Path) -> Result<()> {
    let (location, inside) = (Location::File(named.into()), sheltered(named));
    let mut source = Connection::open(&location, Access::Read)?;
    if version(&mut source)? == 0 {
        return Ok(());
    }
    let failed = |error| Error::file("move", named, &error);
    make_shelter(inside.parent().unwrap_or(&inside)).map_err(failed)?;
    Connection::open(&location, Access::Write)?.writing(|old| {
        let draft = Draft::new(&inside, false)?;
        source.execute("VACUUM INTO $1", &[text(draft.path().display())])?;
        draft.finish()?;
        // A process that is waiting for this lock must refuse to write to the file that is left behind.
        old.execute("INSERT INTO fairway_schema VALUES ($1)", &[(CURRENT + 1).into()])?;
        let link = with_suffix(named, "-link");
        drop(fs::remove_file(&link));
        make_link(named, &link).and_then(|()| fs::rename(&link, named)).map_err(failed)
    })?;
    SIDE_FILES.iter().chain(&["-hint"]).for_each(|suffix| drop(fs::remove_file(with_suffix(named, suffix))));
    Ok(())
}

fn make_link(named: &Path, at: &Path) -> io::Result<()> {
    symlink(Path::new(SHELTER).join(named.file_name().unwrap_or_default()), at)
}

/// Call it once the database has proved to be a Fairway store, so that a stranger's config names no other file.
pub(crate) fn tend(project: &Project) {
    let Some(repo) = &project.keeping.repo else { return };
    let mut patterns = vec![format!("**/.fairway/{SHELTER}/"), "**/.fairway/backups/".into()];
    if let Some((path, named)) = project.path_in_repo().zip(project.keeping.named.as_deref()) {
        let beside = |name| format!("**/{}/", Path::new(path).with_file_name(name).display());
        patterns.extend([format!("**/{path}"), format!("**/{path}[-.]*"), beside(SHELTER)]);
        if project.database.file() == Some(&sheltered(named)) {
            drop(make_shelter(&named.with_file_name(SHELTER)));
            // A stash may hold the link, and could not be applied over a new one.
            if !repo.join("logs/refs/stash").exists() {
                drop(make_link(named, named));
            }
        }
    }
    // Until they are excluded, a shelter makes `git add -A` fail on a branch that does not ignore it.
    drop(exclude(&repo.join("info/exclude"), patterns));
    if project.config_path.ends_with(CONFIG_PATH) && !project.keeping.config_is_stand_in {
        let kept = kept_config(&project.root);
        let keep = |()| replace_if_different(&kept, project.config_source.as_bytes());
        drop(make_shelter(kept.parent().unwrap_or(&kept)).and_then(keep));
    }
    if project.local_backups().join(".gitignore").exists() {
        drop(make_shelter(&project.local_backups()));
    }
}

/// Git's own list of ignored files holds on every branch, which a `.gitignore` does not.
fn exclude(list: &Path, mut patterns: Vec<String>) -> io::Result<()> {
    let listed = String::from_utf8_lossy(&fs::read(list).unwrap_or_default()).into_owned();
    patterns.sort();
    patterns.dedup();
    patterns.retain(|pattern| !listed.lines().any(|line| line == pattern));
    if patterns.is_empty() || list.is_symlink() {
        return Ok(());
    }
    drop(fs::create_dir(list.parent().unwrap_or(list)));
    let lines = format!("\n# Fairway's record\n{}\n", patterns.join("\n"));
    File::options().append(true).create(true).open(list)?.write_all(lines.as_bytes())
}
