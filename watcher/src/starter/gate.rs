//! A process that exists before its start is recorded, and becomes the agent only afterwards.
//!
//! So the record has the pid of every agent that runs, whenever the watcher dies. The gate waits for the lock on a
//! private file, in which the watcher leaves its orders. If the watcher lets go without writing any, the gate exits.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use fairway_host::ProcessTable;
use fairway_rules::starts::Exited;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use crate::transport::program::{self, Launcher};

const TMUX_SESSION: &str = "fairway";
const TMUX_PATIENCE: Duration = Duration::from_secs(5);
/// How often to look whether an agent that is tmux's child has exited.
const GLANCE: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub folder: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    pub prompt: String,
    pub log: PathBuf,
    /// What shows the output in the gate's terminal, and adds it to the log.
    pub narrator: Option<PathBuf>,
    /// The agent's temporary folder, which lasts as long as these orders are kept.
    #[serde(skip)]
    pub _scratch: Option<tempfile::TempDir>,
}

pub struct Gate {
    pub pid: u32,
    orders: File,
    /// With none, it is tmux's.
    child: Option<Child>,
}

/// A gate that has its orders.
pub struct Running {
    pid: u32,
    child: Option<Child>,
}

fn locked_file(folder: &Path) -> io::Result<(File, PathBuf)> {
    let (file, path) = tempfile::Builder::new().prefix(".orders-").tempfile_in(folder)?.keep()?;
    file.lock().map(|()| (file, path))
}

impl Gate {
    /// `watcher` is this program, and `folder` is private to the user.
    pub fn open(watcher: &Path, folder: &Path) -> Result<Self, String> {
        let opened = locked_file(folder).and_then(|(orders, path)| {
            let mut command = Command::new(watcher);
            command.arg("gate").arg(path).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            // In a group of its own, it is spared the watcher's Ctrl-C.
            let child = command.process_group(0).spawn()?;
            Ok(Self { pid: child.id(), orders, child: Some(child) })
        });
        opened.map_err(|error| format!("cannot start {}: {error}", watcher.display()))
    }

    pub fn open_in_tmux(
        watcher: &Path,
        folder: &Path,
        window: &str,
        launcher: &Launcher,
        runtime: &Handle,
    ) -> Result<Self, String> {
        let (orders, path) =
            locked_file(folder).map_err(|error| format!("cannot use {}: {error}", folder.display()))?;
        let in_session = format!("={TMUX_SESSION}:");
        let ways = [["new-window", "-t", &in_session], ["new-session", "-s", TMUX_SESSION]];
        let mut why = String::from("tmux opened no window");
        // The session may be there or not, and another watcher may be making it.
        for way in ways.iter().cycle().take(3) {
            let ran = runtime.block_on(async {
                let mut tmux = launcher.command("tmux")?;
                tmux.args(way)
                    .args(["-d", "-n", window, "-P", "-F", "#{pane_pid}", "--"])
                    .arg(watcher)
                    .arg("gate")
                    .arg(&path);
                program::run(&mut tmux, "", TMUX_PATIENCE).await
            });
            match ran.map(|finished| finished.stdout.trim().parse()) {
                Ok(Ok(pid)) => return Ok(Self { pid, orders, child: None }),
                Ok(Err(_)) => {}
                Err(outcome) => {
                    why = outcome.detail().into();
                    break;
                }
            }
        }
        fs::remove_file(path).unwrap_or_default();
        Err(why)
    }

    /// With no orders, the gate exits.
    pub fn release(mut self, orders: Option<&Orders>) -> Running {
        if let Some(orders) = orders {
            // Orders that are not whole cannot be read, so the gate exits, and that is seen like any other exit.
            self.orders.write_all(&serde_json::to_vec(orders).unwrap_or_default()).unwrap_or_default();
        }
        Running { pid: self.pid, child: self.child }
    }
}

impl Running {
    /// Ends whatever the process leaves behind, which could be the agent itself behind a wrapper that was killed.
    pub fn wait(self) -> Exited {
        let exited = match self.child.and_then(|mut child| child.wait().ok()) {
            Some(status) => Exited::WithCode(status.code().unwrap_or(128 + status.signal().unwrap_or(0)).into()),
            None => {
                let table = ProcessTable::open();
                let origin = table.origin_of(self.pid);
                while !table.has_exited(self.pid, &origin) {
                    std::thread::sleep(GLANCE);
                }
                Exited::Unseen
            }
        };
        if let Some(group) = Pid::from_raw(self.pid.cast_signed()) {
            // It fails only when they have all gone already.
            let _ = kill_process_group(group, Signal::KILL);
        }
        exited
    }
}

/// The gate's own side. It returns only if it has not become the agent.
pub fn pass_gate(path: &Path) -> io::Result<()> {
    let (mut file, mut written) = (File::open(path)?, Vec::new());
    // The orders hold the agent's keys, so the file must not outlast this process.
    fs::remove_file(path)?;
    file.lock()?;
    file.read_to_end(&mut written)?;
    let orders: Orders = serde_json::from_slice(&written)?;

    let mut prompt = tempfile::tempfile()?;
    prompt.write_all(orders.prompt.as_bytes())?;
    prompt.rewind()?;
    let mut output = File::options().create(true).append(true).open(&orders.log)?;
    if let Some(watcher) = &orders.narrator {
        let (reader, writer) = io::pipe()?;
        Command::new(watcher).arg("narrate").stdin(reader).stderr(output).spawn()?;
        output = std::os::fd::OwnedFd::from(writer).into();
    }
    writeln!(output, "{}\n", orders.prompt)?;
    let mut agent = Command::new(&orders.program);
    agent.args(orders.arguments).current_dir(orders.folder).env_clear().envs(orders.environment);
    let error = agent.stdin(prompt).stdout(output.try_clone()?).stderr(output.try_clone()?).exec();
    writeln!(output, "cannot run {}: {error}", orders.program.display())?;
    Err(error)
}
