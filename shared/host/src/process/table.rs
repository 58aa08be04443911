//! Whether a session's process still runs.

use fairway_model::sessions::PidOrigin;

use super::{Status, is_gone, system};
use crate::machine::machine_id;

/// The processes that this one can see.
pub struct ProcessTable {
    pub(super) here: PidOrigin,
    pub(super) status: fn(u32) -> Option<Status>,
}

impl ProcessTable {
    pub fn open() -> Self {
        let here = PidOrigin {
            machine: machine_id(),
            boot: system::boot(),
            namespace: system::pid_namespace(),
            started: None,
        };
        Self { here, status: system::status }
    }

    pub fn origin_of(&self, pid: u32) -> PidOrigin {
        let started = match (self.status)(pid) {
            Some(Status::Running { started }) => Some(started),
            Some(Status::Zombie) | None => None,
        };
        PidOrigin { started, ..self.here.clone() }
    }

    /// Whether a process of this host is in the same container as this one.
    pub fn can_see(&self, origin: &PidOrigin) -> bool {
        origin.namespace == self.here.namespace
    }

    /// Whether a process began under this running system, whatever name the host had then.
    pub fn began_here(&self, origin: &PidOrigin) -> bool {
        !origin.boot.is_empty() && origin.boot == self.here.boot && self.can_see(origin)
    }

    /// For a process of this host. One that cannot be seen from here is given the benefit of the doubt.
    pub fn has_exited(&self, pid: u32, origin: &PidOrigin) -> bool {
        if !self.can_see(origin) {
            return false;
        }
        if origin.boot != self.here.boot {
            // A sandbox can hide the boot, and another machine can have this one's name.
            let are_known = !origin.boot.is_empty() && !self.here.boot.is_empty() && origin.machine.is_some();
            return are_known && origin.machine == self.here.machine;
        }
        is_gone(pid)
            || (self.status)(pid).is_some_and(|status| match status {
                Status::Running { started } => origin.started.is_some_and(|known| known != started),
                Status::Zombie => true,
            })
    }
}
