//! Wakes typed into a real tmux server of the test's own, where a stand-in draws an agent's input box.

use std::os::unix::net::UnixStream;

use fairway_tests::{Run, Sandbox, eventually, repository, require};

use crate::{REVIEWERS, Work, assert_has, target};

struct Terminal(Sandbox);

impl Terminal {
    /// Pane %0 runs the stand-in in `mode`, and is registered as the session of `backend`.
    fn with_agent(mode: &str) -> Option<Self> {
        require("tmux").and(require("node"))?;
        let mut sandbox = Sandbox::with_config(REVIEWERS);
        let folder = sandbox.root.clone();
        sandbox.set("TMUX", format!("{}/tmux,0,0", folder.display())).set("TMUX_TMPDIR", folder).set("LANG", "C.UTF-8");
        let terminal = Self(sandbox);
        terminal.start("agent", mode);
        terminal.register();
        terminal.0.approved("T-1");
        Some(terminal)
    }

    fn try_tmux(&self, arguments: &[&str]) -> Run {
        let mut command = self.0.program("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.root.join("tmux")).args(arguments);
        Run::new("tmux", &command.output().unwrap())
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        self.try_tmux(arguments).ok().stdout
    }

    fn shows(&self, text: &str) {
        eventually(text, || self.tmux(&["capture-pane", "-p"]).contains(text).then_some(()));
    }

    /// When the stand-in exits, a shell takes over its pane.
    fn start(&self, name: &str, mode: &str) {
        let script = r#"set -m; node "$0" "$1" "$2"; PS1='shell> ' exec sh -i"#;
        let stand_in = repository().join("tests/wakes/stand-in-agent.mjs");
        let arguments = ["new-session", "-d", "sh", "-c", script, stand_in.to_str().unwrap(), name, mode];
        self.tmux(&arguments);
        self.shows("❯");
    }

    fn register(&self) {
        self.0.ok("TMUX_PANE=%0 session upsert --id agent --role backend");
    }

    fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.root.join(name)).unwrap_or_default()
    }

    fn submitted(&self, name: &str) -> Vec<String> {
        let file = format!("{name}.submitted");
        eventually("a submitted line", || Some(self.file(&file)).filter(|text| text.ends_with('\n')))
            .lines()
            .map(Into::into)
            .collect()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.try_tmux(&["kill-server"]);
    }
}

#[test]
fn a_wake_is_submitted_once_as_one_line_even_if_the_first_enter_is_swallowed() {
    for mode in ["idle", "swallow"] {
        let Some(terminal) = Terminal::with_agent(mode) else { return };
        terminal.0.ok("wait wake --send");
        let submitted = terminal.submitted("agent");
        assert_eq!(submitted.len(), 1);
        assert!(submitted[0].starts_with("Review wait update for T-1: - ops: resolved Next action:"), "{submitted:?}");
        assert_eq!(terminal.file("agent.bytes").matches("Review wait update").count(), 1);
    }
}

#[test]
fn a_wake_that_enter_never_submits_is_unconfirmed_and_not_typed_again() {
    let Some(terminal) = Terminal::with_agent("deaf") else { return };
    terminal.0.ok("wait wake --send");
    assert_has(&terminal.0.wake_in("T-1", "sent")["reason"], "unconfirmed");
    terminal.0.ok("wait wake --send").says("no wake is due");
    assert_eq!(terminal.file("agent.bytes").matches("Review wait update").count(), 1);
}

#[test]
fn a_half_typed_line_and_copy_mode_are_left_alone_until_they_end() {
    let Some(terminal) = Terminal::with_agent("idle") else { return };
    let held_because = |reason: &str| {
        eventually(reason, || terminal.0.wake_in("T-1", "held")["reason"].to_string().contains(reason).then_some(()));
    };
    terminal.tmux(&["send-keys", "-l", "half typed"]);
    terminal.shows("half typed");
    let _watcher = terminal.0.watch();
    held_because("half-typed line");
    terminal.tmux(&["send-keys", "C-u", ";", "copy-mode"]);
    held_because("copy mode");
    let bytes = eventually("the key", || Some(terminal.file("agent.bytes")).filter(|bytes| bytes.contains('\x15')));
    assert_eq!(bytes, "half typed\x15");
    terminal.tmux(&["send-keys", "-X", "cancel"]);
    assert_eq!(terminal.submitted("agent").len(), 1);
}

#[test]
fn a_dialog_gets_no_byte() {
    let Some(terminal) = Terminal::with_agent("dialog") else { return };
    terminal.0.run("wait wake --send").exits(1).says("a dialog or an unknown screen");
    assert_has(&terminal.0.json("task-detail T-1")["notifications"][0]["state"], "notification_failed");
    terminal.tmux(&["send-keys", "-l", "x"]);
    assert_eq!(eventually("the key", || Some(terminal.file("agent.bytes")).filter(|bytes| !bytes.is_empty())), "x");
}

#[test]
fn the_shell_that_an_agent_left_behind_gets_no_byte() {
    let Some(terminal) = Terminal::with_agent("idle") else { return };
    terminal.tmux(&["send-keys", "C-d"]);
    terminal.shows("shell>");
    terminal.0.run("wait wake --send").exits(1).says("is running a shell");
    terminal.tmux(&["send-keys", "-l", "x"]);
    terminal.shows("shell> x");
}

#[test]
fn a_pane_id_that_a_new_server_reused_gets_nothing_until_its_session_registers_again() {
    let Some(terminal) = Terminal::with_agent("idle") else { return };
    terminal.tmux(&["kill-server"]);
    eventually("the server to let go of its socket", || UnixStream::connect(terminal.0.root.join("tmux")).err());
    terminal.start("successor", "idle");
    let _watcher = terminal.0.watch();
    assert_has(&terminal.0.wake_in("T-1", "notification_failed")["reason"], "no longer the pane that was registered");
    assert_eq!(terminal.file("successor.bytes"), "");
    terminal.register();
    assert_eq!(terminal.submitted("successor").len(), 1);
}

#[test]
fn a_pane_that_the_config_named_before_this_server_started_gets_nothing() {
    let Some(terminal) = Terminal::with_agent("idle") else { return };
    let config = [REVIEWERS, &target("frontend", "tmux", "%0", "")].concat();
    terminal.0.configure(&config);
    terminal.0.shell("touch -t 202001010000 .fairway/config.toml").ok();
    terminal.0.run("notify test frontend").exits(1).says("tmux has restarted since");
    assert_eq!(terminal.file("agent.bytes"), "");
    terminal.0.configure(&config);
    terminal.0.ok("notify test frontend");
}

#[test]
fn two_wakes_for_one_pane_under_two_names_are_typed_one_after_the_other() {
    let Some(terminal) = Terminal::with_agent("idle") else { return };
    let panes = [target("frontend", "tmux", "%0", ""), target("docs", "tmux", "agent", "")];
    terminal.0.configure(&[REVIEWERS, &panes.concat()].concat());
    terminal.0.run("notify test docs").exits(1).says("is not a pane id");
    terminal.0.in_review("T-2", "frontend");
    terminal.0.approve("T-2");
    let _watcher = terminal.0.watch();
    let lines = eventually("two lines", || Some(terminal.submitted("agent")).filter(|lines| lines.len() == 2));
    assert!(lines.iter().all(|line| line.matches("Review wait update").count() == 1), "{lines:?}");
}
