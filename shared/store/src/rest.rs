//! How long a follower may sleep when it is one of many in a process, and its project is quiet.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fairway_state::Changes;

/// What follows a fact without a hint, such as a merge or an edit of the config, mostly follows it soon.
const ALERT_FOR: Duration = Duration::from_secs(30);

pub struct Rest {
    period: Duration,
    stirred: Option<Instant>,
}

impl Rest {
    pub fn new(period: Duration) -> Self {
        Self { period, stirred: None }
    }

    pub fn note(&mut self, changes: &Changes) {
        if !changes.restarted && !changes.subjects.is_empty() {
            self.stirred = Some(Instant::now());
        }
    }

    /// With none, the project is not at rest. All followers wake together, so the processor is roused once for all.
    pub fn pause(&self) -> Option<Duration> {
        static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
        let into_period = Duration::from_micros((FIRST.elapsed().as_micros() % self.period.as_micros()) as u64);
        self.stirred.is_none_or(|stirred| stirred.elapsed() >= ALERT_FOR).then(|| self.period - into_period)
    }
}
