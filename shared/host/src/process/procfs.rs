//! What Linux says of processes. Libraries give a start by the wall clock, which moves when the clock is set.

use std::fs;
use std::path::PathBuf;

use super::Status;

fn link(path: &str) -> String {
    fs::read_link(path).unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().into()
}

pub(super) fn pid_namespace() -> String {
    link("/proc/self/ns/pid")
}

/// It differs between processes that are not in the same container or sandbox.
pub(crate) fn confinement() -> String {
    pid_namespace() + &link("/proc/self/ns/net")
}

pub(super) fn status(pid: u32) -> Option<Status> {
    // A sandbox can have pids of its own, and its host's `/proc`.
    let is_ours = link("/proc/self") == std::process::id().to_string();
    let line = fs::read(format!("/proc/{pid}/stat")).ok().filter(|_| is_ours)?;
    let line = String::from_utf8_lossy(&line);
    let mut fields = line.rsplit_once(')')?.1.split_whitespace();
    Some(match fields.next()? {
        "Z" => Status::Zombie,
        _ => Status::Running { started: fields.nth(18)?.parse().ok()? },
    })
}

/// Read again, because `sysinfo` drops empty arguments, and `--tools ''` is a limit.
pub(crate) fn command_line(process: &sysinfo::Process) -> Vec<String> {
    let line = fs::read(format!("/proc/{}/cmdline", process.pid())).unwrap_or_default();
    String::from_utf8_lossy(&line).split_terminator('\0').map(Into::into).collect()
}

pub(crate) fn input_of(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/fd/0")).ok()
}

pub(crate) fn open_files(pid: u32) -> Option<Vec<PathBuf>> {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).ok()?;
    Some(files.flatten().flat_map(|file| file.path().read_link()).collect())
}
