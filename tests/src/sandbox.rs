//! A scratch project, in which programs run with an environment of their own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fairway_store::{Project, Reader};
use serde_json::Value;

use crate::{Background, Run, binary};

pub struct Sandbox {
    /// The project's folder. Its parent is scratch space too, for worktrees and the like.
    pub root: PathBuf,
    pub environment: BTreeMap<String, OsString>,
    /// The administrator's URL, and the database that was made for this project.
    postgres: Option<(String, String)>,
    _scratch: tempfile::TempDir,
}

fn administer(url: &str, sql: &str) -> Run {
    Run::new(sql, &Command::new("psql").args(["--no-psqlrc", "--quiet", "--command", sql, url]).output().unwrap())
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    /// An empty folder, with no project yet. Its database will be SQLite.
    pub fn empty() -> Self {
        // Random letters could spell a word that a test expects not to see.
        let name = format!("fairway-{}", fastrand::u64(..));
        let scratch = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let (root, home) = (top.join("project"), top.join("home"));
        [&root, &home].iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        let binaries = binary("fairway").parent().unwrap().to_owned();
        let path = std::env::join_paths(
            [binaries].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
        )
        .unwrap();
        let mut sandbox = Self { root, environment: BTreeMap::new(), postgres: None, _scratch: scratch };
        sandbox
            .set("PATH", path)
            .set("HOME", home)
            .set("USER", "tester")
            .set("TZ", "UTC")
            .set("GIT_CONFIG_NOSYSTEM", "1")
            .set("GIT_CEILING_DIRECTORIES", top);
        for who in ["AUTHOR", "COMMITTER"] {
            sandbox.set(&format!("GIT_{who}_NAME"), "Tester").set(&format!("GIT_{who}_EMAIL"), "tester@example.com");
        }
        sandbox
    }

    /// Like [`Sandbox::empty`], with a fresh Postgres database if `FAIRWAY_TEST_POSTGRES` names a server.
    pub fn uninitialised() -> Self {
        let mut sandbox = Self::empty();
        if let Ok(admin) = std::env::var("FAIRWAY_TEST_POSTGRES") {
            let name = format!("test_{:016x}", fastrand::u64(..));
            administer(&admin, &format!("CREATE DATABASE {name}")).ok();
            sandbox.set("FAIRWAY_DB", format!("{}/{name}", admin.rsplit_once('/').unwrap().0));
            sandbox.postgres = Some((admin, name));
        }
        sandbox
    }

    /// A project as `fairway init` makes it.
    pub fn new() -> Self {
        let sandbox = Self::uninitialised();
        sandbox.ok("init");
        sandbox
    }

    pub fn with_config(config: &str) -> Self {
        let sandbox = Self::uninitialised();
        sandbox.configure(config);
        sandbox.ok("init");
        sandbox
    }

    /// For every program that is started from now on.
    pub fn set(&mut self, variable: &str, value: impl Into<OsString>) -> &mut Self {
        self.environment.insert(variable.into(), value.into());
        self
    }

    pub fn postgres_url(&self) -> Option<&str> {
        self.postgres.as_ref().and_then(|_| self.environment["FAIRWAY_DB"].to_str())
    }

    /// Replaces the config in one step, as a careful editor does.
    pub fn configure(&self, config: &str) {
        std::fs::rename(self.write(".fairway/config.new", config), self.root.join(".fairway/config.toml")).unwrap();
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Puts a shell script at `bin/NAME`, and that folder first on the path.
    pub fn install(&mut self, name: &str, script: &str) -> &mut Self {
        // Written by another process: while a fork of this one has the file open for writing, it cannot be run.
        let write = r#"mkdir -p ../bin; cd ../bin; printf '#!/bin/sh\n%s\n' "$1" > "$0"; chmod +x "$0""#;
        Run::new(write, &self.program("sh").args(["-ec", write, name, script]).output().unwrap()).ok();
        self.set("PATH", format!("{}:{}", self.programs().display(), self.environment["PATH"].display()))
    }

    /// Where [`Sandbox::install`] puts scripts. Inside the project they would come last on the `PATH`.
    pub fn programs(&self) -> PathBuf {
        self.root.with_file_name("bin")
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn project(&self) -> Project {
        Project::find_from(&self.root, None, self.environment.get("FAIRWAY_DB").and_then(|url| url.to_str())).unwrap()
    }

    /// Any program, in the project's folder, with nothing of this process's environment.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// `fairway`, with `line` split as a shell would. Leading `NAME=value` words set variables.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap_or_else(|| panic!("unbalanced quotes in {line}"));
        let is_variable = |word: &&String| word.starts_with(|c: char| c.is_ascii_uppercase()) && word.contains('=');
        let variables: Vec<_> = words.iter().take_while(is_variable).filter_map(|word| word.split_once('=')).collect();
        let mut command = self.program(binary("fairway"));
        command.args(&words[variables.len()..]).envs(variables);
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.run_in(".", line)
    }

    pub fn run_in(&self, folder: impl AsRef<Path>, line: &str) -> Run {
        Run::new(line, &self.command(line).current_dir(self.root.join(folder)).output().unwrap())
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        self.run(line).ok()
    }

    /// Runs each line, all of which must succeed.
    #[track_caller]
    pub fn all(&self, lines: &str) {
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            self.ok(line);
        }
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.ok(&format!("{line} --json")).json()
    }

    pub fn spawn(&self, line: &str) -> Background {
        Background::start(&mut self.command(line))
    }

    /// A shell script, in which `fairway` is ours. It stops at the first failure.
    pub fn shell(&self, script: &str) -> Run {
        Run::new(script, &self.program("sh").args(["-ec", script]).output().unwrap())
    }

    /// How many facts the log holds.
    pub fn facts(&self) -> i64 {
        Reader::open(self.project()).unwrap().head().unwrap()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if let Some((admin, name)) = &self.postgres {
            administer(admin, &format!("DROP DATABASE {name} WITH (FORCE)"));
        }
    }
}
