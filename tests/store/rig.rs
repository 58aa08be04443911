//! Ways to reach behind the binaries' backs: into the database, and into their system calls.

use std::path::{Path, PathBuf};
use std::process::Command;

use fairway_tests::{Background, Run, Sandbox, binary, column, repository, require};

pub const DATABASE: &str = ".fairway/state.db";

pub fn fixture(name: &str) -> PathBuf {
    repository().join("tests/store/fixtures").join(name)
}

/// The names in a folder, in order. None if there is no folder.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A backlog of `count` tasks whose ids start with `prefix`.
pub fn backlog(prefix: &str, count: usize) -> String {
    (1..=count).map(|number| format!("- {{id: {prefix}-{number}, title: Task {number}, role: backend}}\n")).collect()
}

pub trait Rig {
    /// Runs SQL with the engine's own shell, and returns what it printed.
    fn sql(&self, sql: &str) -> String;
    fn sqlite(&self, file: &str, sql: &str) -> String;
    fn add(&self, id: &str);
    fn ids(&self) -> Vec<String>;
    fn export(&self) -> String;
    fn backups(&self) -> Vec<String>;
    /// Starts all the commands before it waits for any.
    fn together(&self, lines: impl IntoIterator<Item = String>) -> Vec<Run>;
    /// `fairway`, started by another program such as `strace`.
    fn under(&self, wrapper: &[&str], line: &str) -> Command;
    fn run_under(&self, wrapper: &[&str], line: &str) -> Run;
    /// Runs `line`, with `fault` in the place of its calls to `call`. It is written as strace's `inject` is.
    fn with_fault(&self, call: &str, fault: &str, line: &str) -> Run;
}

impl Rig for Sandbox {
    #[track_caller]
    fn sql(&self, sql: &str) -> String {
        let Some(url) = self.postgres_url() else { return self.sqlite(DATABASE, sql) };
        let mut psql = self.program("psql");
        psql.args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command", sql, url]);
        Run::new(sql, &psql.output().unwrap()).ok().stdout.trim().into()
    }

    #[track_caller]
    fn sqlite(&self, file: &str, sql: &str) -> String {
        let script = std::fs::File::open(self.write("../script.sql", format!(".timeout 60000\n{sql}"))).unwrap();
        let output = self.program("sqlite3").args(["-bail", file]).stdin(script).output().unwrap();
        Run::new(sql, &output).ok().stdout.trim().into()
    }

    #[track_caller]
    fn add(&self, id: &str) {
        self.ok(&add(id));
    }

    #[track_caller]
    fn ids(&self) -> Vec<String> {
        let mut ids = column(&self.json("list"), "id");
        ids.sort();
        ids
    }

    #[track_caller]
    fn export(&self) -> String {
        self.ok("db export").stdout
    }

    fn backups(&self) -> Vec<String> {
        names_in(&self.root.join(".fairway/backups")).into_iter().filter(|name| !name.starts_with('.')).collect()
    }

    fn together(&self, lines: impl IntoIterator<Item = String>) -> Vec<Run> {
        let started: Vec<_> = lines.into_iter().map(|line| self.spawn(&line)).collect();
        started.into_iter().map(Background::finish).collect()
    }

    fn under(&self, wrapper: &[&str], line: &str) -> Command {
        let mut command = self.program(wrapper[0]);
        command.args(&wrapper[1..]).arg(binary("fairway")).args(shlex::split(line).unwrap());
        command
    }

    fn run_under(&self, wrapper: &[&str], line: &str) -> Run {
        Run::new(line, &self.under(wrapper, line).output().unwrap())
    }

    fn with_fault(&self, call: &str, fault: &str, line: &str) -> Run {
        let (trace, inject) = (format!("--trace={call}"), format!("--inject={call}:{fault}"));
        self.run_under(&["strace", "-f", "-qq", "-o", "/dev/null", &trace, &inject], line)
    }
}

pub fn add(id: &str) -> String {
    format!("add {id} --title 'Work on {id}' --role backend --review-domains reviewer")
}

/// A project for a test that needs these programs.
pub fn sandbox_with(programs: &[&str]) -> Option<Sandbox> {
    programs.iter().all(|program| require(program).is_some()).then(Sandbox::new)
}

/// A project for a test that is about database files. The run on SQLite covers it.
pub fn on_sqlite(programs: &[&str]) -> Option<Sandbox> {
    std::env::var_os("FAIRWAY_TEST_POSTGRES").is_none().then(|| sandbox_with(programs))?
}

/// A project for a test that is about servers. The run on Postgres covers it.
pub fn on_postgres(programs: &[&str]) -> Option<Sandbox> {
    std::env::var_os("FAIRWAY_TEST_POSTGRES").and_then(|_| sandbox_with(programs))
}

/// A Postgres server for one test alone, to restart or to reconfigure.
pub struct Server {
    pub url: String,
    pub folder: PathBuf,
    script: std::process::Child,
}

impl Server {
    pub fn start(environment: &[(&str, &str)]) -> Self {
        use std::io::BufRead;
        use std::process::Stdio;
        let mut script = Command::new(repository().join("tests/with-postgres"));
        script.args(["sh", "-c", "echo $FAIRWAY_TEST_POSTGRES; dirname $FAIRWAY_TEST_PG_CTL; exec cat"]);
        let mut script =
            script.envs(environment.iter().copied()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = std::io::BufReader::new(script.stdout.take().unwrap()).lines().map(Result::unwrap);
        Self { url: lines.next().expect("the server starts"), folder: lines.next().unwrap().into(), script }
    }

    pub fn control(&self, arguments: &str) {
        assert!(Command::new(self.folder.join("pg_ctl")).args(arguments.split(' ')).status().unwrap().success());
    }

    pub fn project(&self) -> Sandbox {
        let mut sandbox = Sandbox::empty();
        sandbox.set("FAIRWAY_DB", &self.url).ok("init");
        sandbox
    }
}

impl Drop for Server {
    /// The script stops the server once its input closes, which waiting does.
    fn drop(&mut self) {
        let _ = self.script.wait();
    }
}
