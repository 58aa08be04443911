//! Other processes. Linux answers from `/proc`, and macOS through `portable`, which the tests also run on Linux.

#[cfg(any(test, not(target_os = "linux")))]
mod portable;
#[cfg(target_os = "linux")]
mod procfs;
mod table;
#[cfg(test)]
mod tests;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

#[cfg(not(target_os = "linux"))]
use self::portable as system;
#[cfg(target_os = "linux")]
use self::procfs as system;
pub(crate) use self::system::{command_line, confinement, input_of, open_files};
pub use self::table::ProcessTable;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    /// `started` is in the system's own unit, and does not move when the clock is set.
    Running { started: u64 },
    /// It has exited, and its parent has not asked yet.
    Zombie,
}

/// Sends no signal, and only asks whether one could be sent.
fn probe(pid: u32) -> rustix::io::Result<()> {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    rustix::process::test_kill_process(pid.ok_or(rustix::io::Errno::SRCH)?)
}

pub fn is_gone(pid: u32) -> bool {
    probe(pid) == Err(rustix::io::Errno::SRCH)
}

pub(crate) fn has_ended(pid: u32) -> bool {
    is_gone(pid) || system::status(pid) == Some(Status::Zombie)
}

pub(crate) fn inspect(processes: ProcessesToUpdate<'_>, wanted: ProcessRefreshKind) -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(processes, false, wanted.without_tasks());
    system
}
