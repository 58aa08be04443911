//! What the security page promises. The programs here only leave a file behind, and the addresses are our own.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use fairway_tests::{Sandbox, eventually};

use crate::rig::{DATABASE, Rig, add, names_in, on_sqlite, sandbox_with};
use crate::running::Dashboard;

/// Names a program or a destination in every key that can hold one.
const EAGER: &str = r#"
provider_targets = [
    { domain = "coordinator", type = "cli", target = "new", command = ["touch", "ran"] },
    { domain = "reviewer", type = "notifier", target = "hook" },
]
external_notifiers = [{ name = "hook", type = "webhook", mode = "send", target_env = "HOOK_URL", token_env = "SECRET" }]
monitors = [{ name = "probe", command = ["touch", "ran"], interval = "1s" }]
advisory_provider_adapters = [{ name = "model", provider = "ollama", type = "local_ollama", model = "m", endpoint_env = "HOOK_URL" }]
watcher = { escalate_to = "hook" }
coordinator = { notification_ack_timeout = "1ms" }
"#;

/// A listener at `HOOK_URL`. Connections wait in its queue, where they can be counted afterwards.
fn listen(sandbox: &mut Sandbox) -> TcpListener {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    sandbox.set("HOOK_URL", format!("http://{}/", listener.local_addr().unwrap())).set("SECRET", "s3cret");
    listener
}

/// Puts a command wherever a fact can hold one.
fn record_commands(sandbox: &Sandbox) {
    sandbox.all(
        "record evidence T-1 --command-text 'touch ran' --result fail --artifact '$(touch ran)'
         monitor start noted --task T-1 --command 'touch ran' --process 'touch ran' --success 'touch ran'
         session upsert --id s1 --role backend --task-id T-1 --poll-command 'touch ran' --provider touch --backend touch
         wait add --task T-1 --on manual --deadline 1ms --suggested-command 'touch ran' --action 'touch ran' --target touch
         live-window record T-1 --phase packet_ready --command 'touch ran'",
    );
}

#[test]
fn no_config_makes_a_read_command_a_hook_or_the_dashboard_run_or_send_anything() {
    let Some(mut sandbox) = sandbox_with(&["strace", "git"]) else { return };
    let listener = listen(&mut sandbox);
    sandbox.configure(EAGER);
    sandbox.shell("git init -qb work && git add . && git commit -qm first").ok();
    sandbox.all(&format!("{}\nclaim T-1\nroute review T-1\nmonitor start polled --task T-1 --using probe", add("T-1")));
    record_commands(&sandbox);
    // Routing would refuse a trunk that does not exist.
    sandbox.configure(&format!("{EAGER}fairway = {{ main_branch = \"--output=ran\" }}"));
    sandbox.shell("git commit -qam trunk").ok();

    let reads = "list; ready; task-detail T-1; why T-1; log; review-waits list; wait list; wait tick; coordinator plan; \
        coordinator status; coordinator preflight; coordinator tick; reconcile active --dry-run; session status; monitor status; \
        memory show; live-window control-room; delivery report; audit failure-routing; advisory adapters; notify notifiers; \
        wakes list; review-waits wake; wait wake; config validate; doctor; db check; merge-ready T-1";
    let mut script: String = reads.split("; ").map(|line| format!("fairway {line} || [ $? = 1 ]\n")).collect();
    for (event, name) in [("SessionStart", "start"), ("Stop", "stop")] {
        let input = format!(r#"{{"session_id":"thread-1","cwd":".","hook_event_name":"{event}"}}"#);
        script += &format!("echo '{input}' | fairway hook {name} claude\n");
    }
    sandbox.write("../reads.sh", script + "fairway\n");
    sandbox.shell("strace -f -qq -z --trace=execve -o ../programs sh -e ../reads.sh > /dev/null").ok();
    let programs = sandbox.read("../programs");
    let started =
        programs.lines().filter_map(|line| line.split_once("execve(\"")?.1.split('"').next()?.rsplit('/').next());
    let unexpected: Vec<_> =
        started.filter(|name| !name.starts_with("fairway") && !["sh", "git"].contains(name)).collect();
    assert!(unexpected.is_empty() && programs.matches("/sh\"").count() == 1, "{programs}");

    let dashboard = Dashboard::start(&mut sandbox.command("dashboard"));
    for path in ["/", "/waits", "/board", "/tasks/T-1", "/live", "/reports", "/diagnostics", "/api/v1/plan"] {
        assert_eq!(dashboard.get(path).status(), 200, "{path}");
    }
    assert!(listener.accept().is_err() && !names_in(&sandbox.root).iter().any(|name| name.starts_with("ran")));
}

#[test]
fn a_running_watcher_takes_up_no_program_or_variable_from_a_fact_or_an_edit() {
    let mut sandbox = Sandbox::new();
    let listener = listen(&mut sandbox);
    let (watcher, ran) = (sandbox.spawn("watch --send"), sandbox.root.join("ran"));
    watcher.line_with("watching");

    // News for ops still goes to the log, and shows that the watcher has been through all that came before it.
    let config = EAGER
        .replace(
            "    { domain = \"reviewer\"",
            "    { domain = \"ops\", type = \"notifier\", target = \"log\" },\n    { domain = \"reviewer\"",
        )
        .replace(
            "external_notifiers = [",
            "external_notifiers = [{ name = \"log\", type = \"log\", mode = \"send\" }, ",
        );
    sandbox.configure(&config);
    for name in ["target new", "notifier hook", "monitor probe"] {
        assert!(watcher.line_with(name).contains("waits for a restart"));
    }
    sandbox.all(&format!("{}\nclaim T-1\nroute review T-1\nmonitor start polled --task T-1 --using probe", add("T-1")));
    record_commands(&sandbox);
    for id in ["LATER-1", "LATER-2"] {
        sandbox.all(&format!(
            "add {id} --title Later --role ops\nwait add --task {id} --on manual --deadline 1ms --as ops"
        ));
        watcher.line_with(id);
    }
    watcher.signal(fairway_tests::Signal::TERM);
    watcher.finish().ok().never_says("s3cret");
    assert!(listener.accept().is_err() && !ran.exists());

    let restarted = sandbox.spawn("watch --send");
    assert!(restarted.line_with("notifier hook reads").contains("HOOK_URL, SECRET"));
    eventually("the program, now that it was listed", || ran.exists().then_some(()));
    eventually("the webhook, now that it was listed", || listener.accept().ok());
}

#[test]
fn files_with_data_are_private_whatever_the_umask() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    let script = "umask 0; rm .fairway/state.db*; fairway init; fairway add T-1 --title Private --role backend
        fairway db backup; fairway db backup saved.db; fairway db export saved.jsonl; fairway db restore saved.db --force
        fairway db import saved.jsonl --db copy.db; fairway list";
    sandbox.shell(script).ok();
    let files = sandbox.shell("find . -type f -size +0 ! -name config.toml ! -name .gitignore").ok().stdout;
    assert!(files.lines().count() >= 7, "{files}");
    for file in files.lines() {
        assert_eq!(sandbox.root.join(file).metadata().unwrap().permissions().mode() & 0o077, 0, "{file}");
    }
}

#[test]
fn a_link_that_came_with_the_repo_is_not_written_through() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    let precious = sandbox.write("../precious", "kept");
    std::os::unix::fs::symlink(&precious, sandbox.root.join(format!("{DATABASE}-hint"))).unwrap();
    sandbox.add("T-1");
    sandbox.configure("[fairway]\ndb_path = \"../precious\"");
    for line in ["init", "list", &add("T-2")] {
        sandbox.run(line).exits(1);
    }
    assert_eq!(sandbox.read("../precious"), "kept");
}

#[test]
fn a_recorded_command_loses_its_secrets_and_is_still_the_same_command() {
    let mut sandbox = Sandbox::new();
    sandbox.set("DEPLOY_TOKEN", "0123abcd").ok("add T-1 --title Work --role backend");
    let run =
        |password: &str| sandbox.run(&format!("check T-1 -- sh -c 'test -e mended' 0123abcd --password {password}"));
    run("hunter2").exits(1);
    sandbox.run("merge-ready T-1").exits(1).says("has not passed since").says("in place of each [redacted]");
    sandbox.write("mended", "");
    run("rotated").ok();
    sandbox.run("merge-ready T-1").never_says("has not passed since");
    sandbox.ok("record evidence T-1 --command-text 'psql postgres://a:hunter2@db' --result pass --notes 'as 0123abcd'");
    sandbox.ok("db export").says("postgres://a:[redacted]@db").never_says("hunter2").never_says("0123abcd");
}
