//! The git layer against real git.

mod histories;
mod hostile;
mod landings;

use std::path::PathBuf;
use std::process::Command;

use fairway_git::{Change, Checkout, Repo, Trail, Work};

/// `repo` is on `main`, and `work` is its worktree on branch `work`.
pub struct Site(tempfile::TempDir);

impl Site {
    pub fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.run(
            "git init -qb main repo; cd repo; seq 60 | sed s/^/a/ > a; seq 60 | sed s/^/b/ > b; git add .
            git commit -qm start; git worktree add -q ../work",
        );
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn attempt(&self, script: &str) -> Result<String, String> {
        let save = "save() { echo \"$2\" > \"$1\"; git add -A; git commit -qm \"$1 $2\"; }";
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{save}\n{script}")]).current_dir(self.0.path()).env_clear();
        shell.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.0.path()).env("GIT_EDITOR", "true");
        for who in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{who}_NAME"), "t").env(format!("GIT_{who}_EMAIL"), "t@example.invalid");
        }
        let output = shell.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        self.attempt(script).unwrap_or_else(|said| panic!("{script}\n{said}"))
    }

    pub fn repo(&self) -> Repo {
        Repo::open(Checkout::around(&self.path("repo")).unwrap(), None).unwrap()
    }

    pub fn work(&self, seen: Option<&Change>, start: Option<&str>) -> Option<Work> {
        self.repo().follow(Trail { branch: Some("work"), tip: None, seen, start }).unwrap()
    }
}

impl Default for Site {
    fn default() -> Self {
        Self::new()
    }
}
