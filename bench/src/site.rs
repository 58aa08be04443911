//! A scratch project with a generated store, and the saved archives that it is made from.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fairway_append::Writer;
use fairway_bench::stores;
use fairway_model::Caller;
use fairway_tests::{Sandbox, binary, repository};

use crate::figures::Engine;
use crate::machine::peer;
use crate::process::{Server, time};
use crate::{Result, scratch};

pub struct Site {
    pub sandbox: Sandbox,
    serial: Cell<u32>,
}

/// A file under `target/`, which `make` writes unless an earlier run of the same generator did.
pub fn saved(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = repository().join("target/bench");
    let folder = cache.join(&stores::fingerprint()[..12]);
    if !folder.exists() && cache.exists() {
        fs::remove_dir_all(&cache)?;
    }
    fs::create_dir_all(&folder)?;
    let path = folder.join(name);
    if !path.exists() {
        eprintln!("        generating {name}, once");
        let scratch = tempfile::tempdir_in(&folder)?;
        make(&scratch.path().join(name))?;
        fs::rename(scratch.path().join(name), &path)?;
    }
    Ok(path)
}

pub fn archive(scale: u32) -> Result<PathBuf> {
    saved(&format!("archive-{scale}x.db"), |path| {
        let mut writer = stores::create(path.parent().ok_or("no folder")?, path.to_str())?;
        Ok(stores::archive(&mut writer, 0..scale)?)
    })
}

impl Site {
    /// A project with no facts.
    pub fn empty(engine: Engine) -> Result<Self> {
        let site = Self::without_store(engine);
        site.time("init").map(|_| site)
    }

    fn without_store(engine: Engine) -> Self {
        let sandbox = if engine == Engine::Postgres { Sandbox::uninitialised() } else { Sandbox::empty() };
        sandbox.configure(stores::CONFIG);
        Self { sandbox, serial: Cell::new(0) }
    }

    /// The open work and last two weeks of a 1x store, on `scale` times its older history.
    pub fn with_history(engine: Engine, scale: u32) -> Result<Self> {
        let (site, archive) = (Self::without_store(engine), archive(scale)?);
        match site.sandbox.postgres_url() {
            Some(url) => site.time("init").and_then(|_| copy_to_postgres(&archive, url))?,
            None => fs::copy(archive, site.database()).map(drop)?,
        }
        site.change(|writer| stores::present(writer, 0..1)).map(|()| site)
    }

    pub fn database(&self) -> PathBuf {
        self.sandbox.root.join(".fairway/state.db")
    }

    pub fn writer(&self) -> Result<Writer> {
        let caller = Caller { user: "kim".into(), host: "laptop".into(), ..Caller::default() };
        Ok(Writer::open(self.sandbox.project(), caller)?)
    }

    /// Writes in bulk, and lets the disk and the server catch up, so that what is timed next does not pay for it.
    pub fn change(&self, write: impl FnOnce(&mut Writer) -> fairway_model::Result<()>) -> Result<()> {
        write(&mut self.writer()?)?;
        // The automatic backup takes up what was written here, once.
        self.time("unmute")?;
        if let Some(url) = self.sandbox.postgres_url() {
            time(psql(url).args(["--command", "VACUUM ANALYZE", "--command", "CHECKPOINT"]), 0)?;
        }
        #[cfg(target_os = "linux")]
        rustix::fs::syncfs(fs::File::open(&self.sandbox.root)?)?;
        Ok(())
    }

    /// A number that this project has not used yet.
    pub fn serial(&self) -> u32 {
        self.serial.replace(self.serial.get() + 1)
    }

    pub fn time(&self, line: &str) -> Result<f64> {
        time(&mut self.sandbox.command(line), 0)
    }

    /// The running dashboard, and its URL.
    pub fn dashboard(&self) -> Result<(Server, String)> {
        let mut command = self.sandbox.program(binary("fairway-dashboard"));
        let mut server = Server::start(command.args(["--listen", "127.0.0.1:0", "--client-timeout", "10m"]))?;
        let line = server.line_with("http://")?;
        let url = line.split(' ').find(|word| word.starts_with("http://")).unwrap_or_default();
        Ok((server, url.trim_end_matches('/').to_owned()))
    }

    pub fn watcher(&self, arguments: &[&str]) -> Result<Server> {
        Server::start(self.sandbox.program(binary("fairway-watcher")).arg("run").args(arguments))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.sandbox.root.parent().into_iter().for_each(scratch::remove_files);
    }
}

fn psql(url: &str) -> Command {
    let mut command = Command::new("psql");
    command.args(["--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", url]);
    command
}

/// Several times as fast as `fairway db restore`, which checks every fact.
fn copy_to_postgres(archive: &Path, url: &str) -> Result<()> {
    // Postgres works out the search table's last column itself, and a copy leaves that one out.
    let tables = [("facts", "*"), ("subjects", "*"), ("links", "*"), ("search", "rowid, subject, title, body")];
    tables.iter().try_for_each(|(table, columns)| {
        let mut dump = Command::new(peer("sqlite3")?);
        dump.args(["-readonly", "-csv"]).arg(archive).arg(format!("SELECT {columns} FROM {table}"));
        let mut dump = dump.stdout(Stdio::piped()).spawn()?;
        let (rows, copy) = (dump.stdout.take().ok_or("no pipe")?, format!("COPY {table} FROM STDIN CSV"));
        let copied = time(psql(url).args(["--command", &copy]).stdin(rows), 0);
        if dump.wait()?.success() { copied.map(drop) } else { Err(format!("{table} could not be read").into()) }
    })
}
