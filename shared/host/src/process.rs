//! Whether a session's process still runs.

use std::fs;

use fairway_model::sessions::PidOrigin;
use fairway_model::text;

/// The processes that this one can see.
pub struct ProcessTable {
    here: PidOrigin,
    /// A sandbox can have pids of its own, and its host's `/proc`.
    proc_is_ours: bool,
}

pub(crate) fn link(path: &str) -> String {
    fs::read_link(path).unwrap_or_default().to_string_lossy().into_owned()
}

pub fn is_gone(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    pid.is_none_or(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

impl ProcessTable {
    pub fn open() -> Self {
        let read = |path| text::given(fs::read_to_string(path).ok()).map(|id| id.trim().to_owned());
        let here = PidOrigin {
            machine: read("/etc/machine-id").map(|id| text::digest(format!("fairway {id}"))[..16].into()),
            boot: read("/proc/sys/kernel/random/boot_id").unwrap_or_default(),
            namespace: link("/proc/self/ns/pid"),
            started: None,
        };
        Self { here, proc_is_ours: link("/proc/self") == std::process::id().to_string() }
    }

    /// Whether it is a zombie, and when it started.
    fn status(&self, pid: u32) -> Option<(bool, u64)> {
        let line = fs::read(format!("/proc/{pid}/stat")).ok().filter(|_| self.proc_is_ours)?;
        let line = String::from_utf8_lossy(&line);
        let mut fields = line.rsplit_once(')')?.1.split_whitespace();
        Some((fields.next()? == "Z", fields.nth(18)?.parse().ok()?))
    }

    pub fn origin_of(&self, pid: u32) -> PidOrigin {
        PidOrigin { started: self.status(pid).map(|(_, started)| started), ..self.here.clone() }
    }

    /// Whether a process of this host is in the same container as this one.
    pub fn can_see(&self, origin: &PidOrigin) -> bool {
        origin.namespace == self.here.namespace
    }

    /// For a process of this host. One that cannot be seen from here is given the benefit of the doubt.
    pub fn has_exited(&self, pid: u32, origin: &PidOrigin) -> bool {
        if origin.namespace != self.here.namespace {
            return false;
        }
        if origin.boot != self.here.boot {
            // Otherwise it could be another machine of the same name.
            return origin.machine.is_some() && origin.machine == self.here.machine;
        }
        let is_another = |started| origin.started.is_some_and(|known| known != started);
        is_gone(pid) || self.status(pid).is_some_and(|(zombie, started)| zombie || is_another(started))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_that_could_be_seen_from_here_is_found_gone() {
        let (mut table, alive, dead) = (ProcessTable::open(), std::process::id(), i32::MAX.cast_unsigned());
        table.here.machine = Some("this".into());
        let ours = table.origin_of(alive);
        let reused = PidOrigin { started: ours.started.map(|started| started - 1), ..ours.clone() };
        let contained = PidOrigin { namespace: "pid:[1]".into(), ..ours.clone() };
        let rebooted = PidOrigin { boot: "earlier".into(), ..ours.clone() };
        let namesake = PidOrigin { machine: Some("other".into()), ..rebooted.clone() };
        let cases = [(alive, &ours), (dead, &ours), (alive, &reused), (dead, &contained), (alive, &rebooted)];
        assert_eq!(cases.map(|(pid, origin)| table.has_exited(pid, origin)), [false, true, true, false, true]);
        assert!(!table.has_exited(dead, &namesake));
    }
}
