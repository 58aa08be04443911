//! Outlasting a database that is locked or away.

use std::time::{Duration, Instant};

use fairway_model::{ErrorKind, Result};

const PAUSE: Duration = Duration::from_millis(250);

/// Repeats `attempt` while it ends in "try again" and `goes_on` says so, given the time that has passed.
pub fn persist<T>(goes_on: impl Fn(Duration) -> bool, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(error) if error.kind == ErrorKind::TryAgain && goes_on(started.elapsed()) => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
}
