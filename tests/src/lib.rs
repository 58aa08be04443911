//! What every suite stands on: the real binaries in a scratch project, and the rules on a fake clock.

mod attempts;
mod background;
mod distance;
mod endpoints;
mod github;
mod listed;
mod pooler;
mod run;
mod sandbox;
mod story;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use attempts::{CALLERS, attempt};
pub use background::{Background, Signal};
pub use distance::{Distance, Traffic, server_address};
pub use endpoints::{closed_pipe, reserved_address};
pub use github::{Asked, GITHUB_TOKEN, GitHub, Refusal};
pub use pooler::Pooler;
pub use run::Run;
pub use sandbox::Sandbox;
pub use story::Story;

/// How long a test waits for something that should happen. Only a failing test ever waits it out.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// One of our binaries: in `FAIRWAY_BINARIES`, or else as Cargo built it beside the running test.
pub fn binary(name: &str) -> PathBuf {
    let built = || {
        let own = std::env::current_exe().unwrap();
        own.ancestors().skip(1).find(|folder| !folder.ends_with("deps")).unwrap().to_owned()
    };
    let path = std::env::var_os("FAIRWAY_BINARIES").map_or_else(built, PathBuf::from).join(name);
    assert!(path.is_file(), "{} is not built: run `cargo build --workspace`", path.display());
    path
}

/// The top of the repository.
pub fn repository() -> PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// A program from outside, on the path or where `tests/setup` puts it. Without it the test is skipped, except in CI.
pub fn require(program: &str) -> Option<PathBuf> {
    let ours = std::env::join_paths([repository().join(".tools/bin"), "/usr/sbin".into()]).ok();
    let found = which::which(program).or_else(|_| which::which_in(program, ours, ".")).ok();
    if found.is_none() {
        skip(program);
    }
    found
}

/// Says that a test needs `what` and is skipped. In CI it fails instead.
pub fn skip(what: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    assert!(std::env::var_os("CI").is_none(), "{test} needs {what}: run tests/setup");
    // Written directly, because the test runner hides what a passing test prints.
    std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("SKIPPED {test}: it needs {what}; run tests/setup\n").as_bytes(),
    )
    .unwrap();
}

/// Asks until `attempt` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep((started.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(200)));
    }
}

/// The value at `key` in each row of a JSON array, as text.
pub fn column(rows: &serde_json::Value, key: &str) -> Vec<String> {
    let text = |row: &serde_json::Value| row[key].as_str().map_or_else(|| row[key].to_string(), Into::into);
    rows.as_array().unwrap_or_else(|| panic!("not an array: {rows}")).iter().map(text).collect()
}
