//! What a system with no `/proc` says of processes.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate};

use super::{Status, inspect, probe};

/// A hook's `PATH` need not have `/usr/sbin`.
pub(super) const LSOF: &str = if cfg!(target_os = "macos") { "/usr/sbin/lsof" } else { "lsof" };

#[cfg(target_os = "macos")]
pub(super) fn boot() -> String {
    use sysctl::Sysctl;
    sysctl::Ctl::new("kern.bootsessionuuid").and_then(|id| id.value_string()).unwrap_or_default()
}

/// Every process has the same pids.
#[cfg(target_os = "macos")]
pub(super) fn pid_namespace() -> String {
    String::new()
}

/// It differs between a process in a sandbox and one outside.
pub(crate) fn confinement() -> String {
    confinement_by("/usr/bin/sandbox-exec")
}

/// Seatbelt's sandboxes do not nest, so a process that cannot enter one is in one.
pub(super) fn confinement_by(sandbox_exec: &str) -> String {
    match Command::new(sandbox_exec).args(["-p", "(version 1)(allow default)", "/usr/bin/true"]).output() {
        Ok(entered) if entered.status.success() => String::new(),
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        Ok(_) | Err(_) => "seatbelt".into(),
    }
}

pub(super) fn status(pid: u32) -> Option<Status> {
    let id = Pid::from_u32(pid);
    let system = inspect(ProcessesToUpdate::Some(&[id]), ProcessRefreshKind::nothing());
    match system.process(id) {
        Some(process) if process.status() == ProcessStatus::Zombie => Some(Status::Zombie),
        // The start of another user's process is not told.
        Some(process) => Some(process.start_time()).filter(|&at| at > 0).map(|started| Status::Running { started }),
        // macOS describes no zombie, though one still takes a signal. A sandbox can hide a process too.
        None => (probe(pid).is_ok() && confinement().is_empty()).then_some(Status::Zombie),
    }
}

/// On macOS, `sysinfo` drops each empty argument, and adds a variable of the environment at the end in its place.
pub(crate) fn command_line(process: &sysinfo::Process) -> Vec<String> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let mut words: Vec<String> = process.cmd().iter().map(|word| word.to_string_lossy().into()).collect();
    while words.pop_if(|word| word.split_once('=').is_some_and(|(name, _)| is_name(name))).is_some() {}
    words
}

fn listed(pid: u32, descriptors: &str) -> Option<Vec<PathBuf>> {
    let mut lsof = Command::new(LSOF);
    lsof.args(["-n", "-P", "-w", "-F", "n", "-a", "-p", &pid.to_string(), "-d", descriptors]).stdin(Stdio::null());
    let output = lsof.output().ok().filter(|output| output.status.success())?;
    Some(
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .filter_map(|line| line.strip_prefix('n'))
            .map(Into::into)
            .collect(),
    )
}

pub(crate) fn input_of(pid: u32) -> Option<PathBuf> {
    listed(pid, "0")?.pop()
}

pub(crate) fn open_files(pid: u32) -> Option<Vec<PathBuf>> {
    listed(pid, "^cwd")
}
