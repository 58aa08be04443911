//! `fairway service`, against stand-ins for the managers. Its files are read by systemd's and Python's own parsers.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fairway_tests::{Sandbox, binary, column, require};
use serde_json::{Value, json};

/// Each keeps a file in `running` for a service that runs, and runs none while `broken` is there.
const SYSTEMCTL: &str = r#"echo "$*" >> calls; shift; mkdir -p running
case $1 in
    restart) touch "running/$2" ;;
    stop) rm "running/$2" ;;
    show) if [ -e broken ]; then echo ActiveState=activating
        elif [ -f "running/$3" ]; then printf 'MainPID=7\nActiveState=active\n'; fi ;;
esac"#;
/// Like the real one, it still has a job just after `bootout`, and loads no job that it has.
const LAUNCHCTL: &str = r#"echo "$*" >> calls; mkdir -p running; job=running/${2##*/}
case $1 in
    bootstrap) job=running/$(basename "$3" .plist); [ ! -e "$job" ] && touch "$job" ;;
    bootout) [ -e "$job" ] && echo leaving > "$job" ;;
    print) case $2 in gui/*/*) ;; *) exit ;; esac
        [ -e "$job" ] || exit 113
        [ ! -s "$job" ] || rm "$job"
        [ -e broken ] || printf '\tstate = running\n\tpid = 7\n' ;;
esac"#;
const LOGINCTL: &str = r#"case $2 in
    enable-linger) [ ! -e broken ] && echo Linger=yes > linger ;;
    *) cat linger ;;
esac"#;
const MANAGERS: [(&str, &str); 2] = [("systemctl", SYSTEMCTL), ("launchctl", LAUNCHCTL)];

/// A listed project, on a path that has no real manager. `fairway` is a link in a folder called `installed_in`.
fn with_manager((program, script): (&str, &str), installed_in: &str) -> (Sandbox, PathBuf) {
    let mut sandbox = Sandbox::empty();
    sandbox.all("init\nproject add --name shop");
    sandbox.install(program, script).install("loginctl", LOGINCTL);
    // A folder inside a project must not reach the services' `PATH`.
    std::fs::rename(sandbox.programs(), sandbox.root.join("bin")).unwrap();
    let folder = sandbox.root.with_file_name(installed_in);
    std::fs::create_dir(&folder).unwrap();
    let tools = ["basename", "cat", "mkdir", "rm", "touch"].map(|name| which::which(name).unwrap());
    for program in tools.into_iter().chain([binary("fairway")]) {
        std::os::unix::fs::symlink(&program, folder.join(program.file_name().unwrap())).unwrap();
    }
    sandbox.set("PATH", format!("{}/bin:relative:{}", sandbox.root.display(), folder.display()));
    (sandbox, folder)
}

fn files(report: &Value) -> [PathBuf; 2] {
    [0, 1].map(|place| report["services"][place]["file"].as_str().unwrap().into())
}

#[test]
fn both_services_are_installed_restarted_and_removed() {
    for manager in MANAGERS {
        let (sandbox, _) = with_manager(manager, "prefix");
        let states = |code| column(&sandbox.run("service status --json").exits(code).json()["services"], "state");
        assert_eq!(states(1), ["not_installed"; 2]);
        sandbox.write("broken", "");
        let first = sandbox.run("service install").exits(1).says("see why");
        assert_eq!(
            first.stdout.contains("enable-linger") || first.stderr.contains("enable-linger"),
            manager.0 == "systemctl"
        );
        assert_eq!(states(1), ["failed"; 2]);
        std::fs::remove_file(sandbox.root.join("broken")).unwrap();

        let report = sandbox.json("service install");
        assert_eq!((&report["url"], &report["warnings"]), (&json!("http://127.0.0.1:7878"), &json!([])));
        assert_eq!(states(0), ["running"; 2]);
        let [watcher, dashboard] = files(&report);
        sandbox.write(&watcher, sandbox.read(&watcher).replace(env!("CARGO_PKG_VERSION"), "0.0.1"));
        sandbox.ok("service status").says("another version");

        sandbox.all("service remove\nservice remove");
        assert!(!watcher.exists() && !dashboard.exists());
        assert_eq!(sandbox.root.join("running").read_dir().unwrap().count(), 0);
    }
}

const SHELL: &str =
    "HTTPS_PROXY=http://kim:proxys-password@proxy ANTHROPIC_API_KEY=agents-key SLACK=hook FAIRWAY_ROLE=ops";
const ODD_NAME: &str = "100% $HOME <a&b> é";

#[test]
fn a_property_list_holds_odd_paths_as_they_are_and_no_key() {
    let Some(python) = require("python3") else { return };
    let (sandbox, folder) = with_manager(MANAGERS[1], &format!("{ODD_NAME} \"'\\"));
    let installed = sandbox.ok(&format!("PGSSLMODE=verify-full PGPASSWORD=hunter2 {SHELL} service install --json"));
    let installed = installed.says("do not get PGPASSWORD").says("get ANTHROPIC_API_KEY only if");
    let parse = |file: PathBuf| -> Value {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let script = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
        let output = std::process::Command::new(&python).args(["-c", script]).arg(file).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let [watcher, dashboard] = files(&installed.never_says("agents-key").json()).map(parse);
    assert_eq!(watcher["ProgramArguments"], json!([folder.join("fairway"), "watch", "--send", "--all"]));
    assert_eq!(dashboard["ProgramArguments"], json!([folder.join("fairway"), "dashboard", "--all"]));
    let mut expected = json!({
        "HOME": sandbox.root.with_file_name("home"),
        "PATH": format!("{}:/usr/local/bin:/usr/bin:/bin", folder.display()),
        "PGSSLMODE": "verify-full",
        "TZ": "UTC",
    });
    assert_eq!(dashboard["EnvironmentVariables"], expected);
    expected["HTTPS_PROXY"] = "http://kim:proxys-password@proxy".into();
    assert_eq!(watcher["EnvironmentVariables"], expected);
    assert_eq!([&watcher["KeepAlive"], &watcher["AbandonProcessGroup"]], [true; 2]);
    assert!(Path::new(watcher["StandardErrorPath"].as_str().unwrap()).parent().unwrap().is_dir());
}

#[test]
#[cfg(target_os = "linux")]
fn a_unit_holds_odd_paths_as_they_are_and_no_key() {
    let Some(analyze) = require("systemd-analyze") else { return };
    for name in [ODD_NAME.to_owned(), format!("{ODD_NAME} \"'\\")] {
        let (sandbox, folder) = with_manager(MANAGERS[0], &name);
        let [watcher, dashboard] = files(&sandbox.json(&format!("{SHELL} service install")));
        // It loads the unit by itself, and asks no running manager. Only its debugging output has the values.
        let parse = |file: &Path, level: &str| {
            let mut verify = sandbox.program(&analyze);
            verify.args(["--user", "--man=no", "verify"]).arg(file).env("XDG_RUNTIME_DIR", &sandbox.root);
            fairway_tests::Run::new("verify", &verify.env("SYSTEMD_LOG_LEVEL", level).output().unwrap()).ok()
        };
        let path = format!("Environment: PATH={}:/usr/local/bin:/usr/bin:/bin\n", folder.display());
        parse(&watcher, "debug").says(&path).says("KillMode: process").says("proxys-password").never_says("agents-key");
        parse(&dashboard, "debug").says(&path).never_says("proxys-password");
        parse(&watcher, "info").never_says("fairway-watcher.service");
    }
}

#[test]
fn a_unit_that_someone_wrote_is_left_alone() {
    let (sandbox, _) = with_manager(MANAGERS[0], "prefix");
    let unit = sandbox.write("../home/.config/systemd/user/fairway-watcher.service", "[Service]\n");
    assert_ne!(sandbox.run("service install").says("fairway project add").code, 0);
    sandbox.ok("service remove").says("is left alone");
    assert_eq!(sandbox.read(unit), "[Service]\n");
    assert!(!sandbox.read("calls").contains("fairway-"));
}

#[test]
fn with_no_manager_it_says_what_to_run_instead() {
    for (manager, cause) in [
        (("other", ""), "neither systemd nor launchd"),
        (("systemctl", "echo Failed to connect to bus >&2; exit 1"), "Failed to connect to bus"),
        (("launchctl", "exit 125"), "not logged in to the desktop"),
    ] {
        let (sandbox, _) = with_manager(manager, "prefix");
        assert_ne!(sandbox.run("service install").says(cause).says("fairway watch --send --all").code, 0);
        assert!(!sandbox.root.join("../home/.config/systemd").exists());
    }
}
