//! The git checkout around a folder. It is read from git's files, so that no program is run.

use std::fs;
use std::path::{Path, PathBuf};

use fairway_model::{Error, Result};

pub struct Checkout {
    pub top: PathBuf,
    /// The git folder that all of the repo's worktrees share.
    pub common: PathBuf,
    /// Where they keep their project: the main checkout, or beside or in a bare repo.
    pub home: PathBuf,
}

impl Checkout {
    /// Fails for a worktree whose main checkout cannot be told, which must not pass for a project of its own.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        // Like git, it passes over an empty `.git`, such as a sandbox leaves where it mounted one.
        let is_top = |top: &&Path| top.join(".git/HEAD").exists() || top.join(".git").is_file();
        let Some(top) = folder.ancestors().find(is_top) else { return Ok(None) };
        let own = |common| Ok(Some(Self { top: top.into(), common, home: top.into() }));
        let Some(private) = named_in(&top.join(".git"), "gitdir:") else { return own(top.join(".git")) };
        let Some(common) = named_in(&private.join("commondir"), "").and_then(|path| path.canonicalize().ok()) else {
            return match private.parent() {
                Some(parent) if parent.ends_with("worktrees") => Err(cut_off(top, &private)),
                _ if is_bare(&private) => Ok(Some(Self { top: top.into(), home: private.clone(), common: private })),
                _ => own(private),
            };
        };
        let home = match (core_setting(&common, "worktree"), common.parent()) {
            (Some(main), _) => common.join(main).canonicalize().map_err(|_| cut_off(top, &private))?,
            (None, Some(main)) if common.ends_with(".git") => main.into(),
            _ if is_bare(&common) || common.join(".fairway").exists() => common.clone(),
            _ => {
                return Err(Error::not_found(format!("git does not record the main checkout of {}", top.display()))
                    .hint("in the main checkout, run `git config core.worktree \"$PWD\"`"));
            }
        };
        Ok(Some(Self { top: top.into(), common, home }))
    }

    /// In a bare repo, the worktree that has the default branch checked out stands in for a main checkout.
    pub fn trunk_worktree(&self) -> Option<PathBuf> {
        let head = |folder: &Path| fs::read(folder.join("HEAD")).ok();
        let trunk = is_bare(&self.common).then(|| head(&self.common))??;
        let mut worktrees = fs::read_dir(self.common.join("worktrees")).ok()?.flatten().map(|entry| entry.path());
        let private = worktrees.find(|private| head(private).as_ref() == Some(&trunk))?;
        named_in(&private.join("gitdir"), "")?.parent()?.canonicalize().ok()
    }
}

/// The folder of the main checkout that corresponds to `folder`.
pub fn in_main_checkout(folder: &Path) -> PathBuf {
    let checkout = Checkout::around(folder).ok().flatten();
    let mapped = checkout.and_then(|checkout| Some(checkout.home.join(folder.strip_prefix(checkout.top).ok()?)));
    mapped.unwrap_or_else(|| folder.into())
}

fn cut_off(worktree: &Path, private: &Path) -> Error {
    let path = worktree.to_string_lossy();
    Error::not_found(format!("{path} is a worktree of a repo that is no longer at {}", private.display())).hint(
        format!(
            "if the main checkout was moved, run `git worktree repair {}` there",
            shlex::try_quote(&path).unwrap_or_default()
        ),
    )
}

/// The path that `file` holds after `label`. A relative one starts at the file's folder.
fn named_in(file: &Path, label: &str) -> Option<PathBuf> {
    Some(file.parent()?.join(fs::read_to_string(file).ok()?.strip_prefix(label)?.trim()))
}

fn is_bare(git_folder: &Path) -> bool {
    core_setting(git_folder, "bare").is_some_and(|value| value == "true")
}

/// One of the `[core]` keys that git itself writes for a repo.
fn core_setting(git_folder: &Path, key: &str) -> Option<String> {
    ["config.worktree", "config"].into_iter().find_map(|name| {
        let config = fs::read_to_string(git_folder.join(name)).ok()?;
        let core =
            config.split("[core]").skip(1).flat_map(|rest| rest.lines().take_while(|line| !line.starts_with('[')));
        let (_, value) = core.filter_map(|line| line.split_once('=')).filter(|(name, _)| name.trim() == key).last()?;
        Some(value.trim().trim_matches('"').into())
    })
}
