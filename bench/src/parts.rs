//! Runs each part in a process group of its own, so that one which hangs or panics costs no other its figures, and
//! none leaves a server behind.

use std::fs;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_current_process_group, kill_process_group, test_kill_process_group};

use crate::goals::{self, Goal};
use crate::{Result, Selection, contests, machine};

/// Seldom enough to cost the part that is being timed nothing.
const LOOK: Duration = Duration::from_millis(200);
const LOOKS_BEFORE_KILLING: usize = 10;

/// One part's share of the report.
pub struct Section {
    pub name: &'static str,
    pub text: String,
    /// Everything was measured.
    pub whole: bool,
}

/// Asks first, because a script may have a server of its own to stop.
fn end(group: Pid) {
    let _ = kill_process_group(group, Signal::TERM);
    for _ in (0..LOOKS_BEFORE_KILLING).take_while(|_| test_kill_process_group(group).is_ok()) {
        std::thread::sleep(LOOK);
    }
    let _ = kill_process_group(group, Signal::KILL);
}

pub fn run(name: &'static str, limit: Duration) -> Result<Section> {
    eprintln!("{name}");
    let (started, output) = (Instant::now(), tempfile::NamedTempFile::new()?);
    // Open to all, because nginx's workers and Postgres run as other users.
    let scratch =
        tempfile::Builder::new().permissions(std::os::unix::fs::PermissionsExt::from_mode(0o1777)).tempdir()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1)).args(["--alone", name]).env("TMPDIR", scratch.path());
    let mut child = command.stdin(Stdio::piped()).stdout(output.reopen()?).process_group(0).spawn()?;
    while child.try_wait()?.is_none() && started.elapsed() < limit {
        std::thread::sleep(LOOK);
    }
    let status = child.try_wait()?;
    end(Pid::from_child(&child));
    child.wait()?;
    crate::scratch::remove_files(scratch.path());
    let mut tables = fs::read_to_string(output.path())?;
    if goals::rows_in(&tables, name).next().is_none() && !status.is_some_and(|status| status.success()) {
        let why = status.map_or("it ran out of time".into(), |status| status.to_string());
        tables += &goals::tables(name, &[Goal::unmeasured("The whole part", why)]);
    }
    let text = format!("\n## `{name}`, in {} s\n{tables}", started.elapsed().as_secs());
    Ok(Section { name, text, whole: status.is_some_and(|status| status.success()) })
}

/// The child's side. Says whether everything was measured.
pub fn run_here(name: &str, selection: &Selection) -> Result<bool> {
    // The parent holds the other end, which closes however the parent dies.
    std::thread::spawn(|| {
        let _ = std::io::stdin().read_to_end(&mut Vec::new());
        let _ = kill_current_process_group(Signal::TERM);
    });
    machine::prepare()?;
    let (_, contest) = contests::ALL.iter().find(|(known, _)| *known == name).ok_or("there is no such part")?;
    let goals = contest(selection).unwrap_or_else(|error| vec![Goal::unmeasured("The whole part", error)]);
    print!("{}", goals::tables(name, &goals));
    Ok(goals.iter().all(Goal::is_measured))
}
