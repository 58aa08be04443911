use std::fs::File;
use std::process::{Command, Stdio};

use fairway_model::sessions::PidOrigin;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::{ProcessTable, portable, system};

fn tables() -> [ProcessTable; 2] {
    let here = PidOrigin { machine: Some("this".into()), ..ProcessTable::open().here };
    [system::status, portable::status].map(|status| ProcessTable { here: here.clone(), status })
}

#[test]
fn only_a_process_that_could_be_seen_from_here_is_found_gone() {
    let (alive, dead) = (std::process::id(), i32::MAX.cast_unsigned());
    for table in tables() {
        let ours = table.origin_of(alive);
        let reused = PidOrigin { started: ours.started.map(|started| started - 1), ..ours.clone() };
        let contained = PidOrigin { namespace: "pid:[1]".into(), ..ours.clone() };
        let rebooted = PidOrigin { boot: "earlier".into(), ..ours.clone() };
        let namesake = PidOrigin { machine: Some("other".into()), ..rebooted.clone() };
        let sandboxed = PidOrigin { boot: String::new(), ..ours.clone() };
        let gone = [(dead, &ours), (alive, &reused), (alive, &rebooted)];
        assert_eq!(gone.map(|(pid, origin)| table.has_exited(pid, origin)), [true; 3]);
        let spared = [(alive, &ours), (dead, &contained), (dead, &namesake), (alive, &sandboxed)];
        assert_eq!(spared.map(|(pid, origin)| table.has_exited(pid, origin)), [false; 4]);
        assert_eq!([&ours, &contained, &rebooted].map(|origin| table.began_here(origin)), [true, false, false]);
    }
}

#[test]
fn a_process_has_exited_before_its_parent_asks() {
    for table in tables() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let origin = table.origin_of(child.id());
        assert!(!table.has_exited(child.id(), &origin));
        drop(child.stdin.take());
        waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT).unwrap();
        assert!(table.has_exited(child.id(), &origin));
        child.wait().unwrap();
    }
}

#[test]
fn the_input_and_the_open_files_of_a_process_are_found() {
    if Command::new(portable::LSOF).arg("-v").output().is_err() && std::env::var_os("CI").is_none() {
        return eprintln!("SKIPPED: it needs lsof; run tests/setup");
    }
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().canonicalize().unwrap().join("a log");
    let mut sleep = Command::new("sleep");
    let mut child = sleep.arg("60").stdin(Stdio::null()).stdout(File::create(&log).unwrap()).spawn().unwrap();
    let inputs = [system::input_of, portable::input_of].map(|input_of| input_of(child.id()));
    let files = [system::open_files, portable::open_files].map(|open_files| open_files(child.id()));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(inputs, [Some("/dev/null".into()), Some("/dev/null".into())]);
    assert_eq!(files.map(|files| files.unwrap().contains(&log)), [true; 2]);
    assert_eq!(portable::open_files(child.id()), None);
}

#[test]
fn a_command_line_keeps_its_empty_arguments_where_it_can_and_holds_no_variable() {
    let script = ["-c", "echo; read -r line", "--tools", "", "--model", "API_KEY=hunter2"];
    let mut child = Command::new("sh").args(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    let pid = sysinfo::Pid::from_u32(child.id());
    let table = super::inspect(sysinfo::ProcessesToUpdate::Some(&[pid]), sysinfo::ProcessRefreshKind::everything());
    let process = table.process(pid).unwrap();
    assert_eq!(portable::command_line(process)[3..], ["--tools", "--model"]);
    #[cfg(target_os = "linux")]
    assert_eq!(system::command_line(process)[1..], script);
    child.wait().unwrap();
}

#[test]
fn a_process_that_cannot_enter_a_sandbox_is_in_one() {
    let confined = ["true", "false", "/no/such/program"].map(|program| !portable::confinement_by(program).is_empty());
    assert_eq!(confined, [false, true, false]);
}

#[test]
#[cfg(target_os = "macos")]
fn seatbelts_sandboxes_do_not_nest() {
    let (program, strict) = ("/usr/bin/sandbox-exec", "(version 1)(allow default)(deny network*)");
    let nested = ["-p", strict, program, "-p", "(version 1)(allow default)", "/usr/bin/true"];
    assert_eq!(system::confinement(), "");
    assert!(!Command::new(program).args(nested).output().unwrap().status.success());
}
