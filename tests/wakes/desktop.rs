//! The `desktop` notifier, against a real notification daemon on a bus and a display of its own.

use fairway_tests::{Background, Sandbox, eventually, require};
use serde_json::Value;

use crate::{Work, assert_has};

/// Starts a desktop, and puts the sandbox in its session.
fn log_in(sandbox: &mut Sandbox) -> Option<[Background; 3]> {
    let [bus, screen, daemon, _] = ["dbus-daemon", "Xvfb", "dunst", "notify-send"].map(require);
    let address = format!("unix:path={}/bus", sandbox.root.display());
    // The stock session config would start this machine's own services on demand.
    let allow_all =
        "<policy context='default'><allow send_destination='*'/><allow receive_sender='*'/><allow own='*'/></policy>";
    let config = sandbox.write("bus.conf", format!("<busconfig><listen>{address}</listen>{allow_all}</busconfig>"));
    let bus =
        Background::start(sandbox.program(bus?).args(["--nofork", "--print-address", "--config-file"]).arg(config));
    let screen =
        Background::start(sandbox.program(screen?).args(["-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix"]));
    bus.line_with("guid=");
    let display = eventually("a display", || screen.stdout().trim().parse::<u32>().ok());
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", address).set("DISPLAY", format!(":{display}"));
    let config = sandbox.write("dunstrc", "[global]\nmarkup = strip\nformat = \"%b\"\n");
    let daemon = Background::start(sandbox.program(daemon?).arg("-config").arg(config));
    eventually("the daemon", || (sandbox.shell("dunstctl count displayed").code == 0).then_some(()));
    Some([daemon, screen, bus])
}

fn on_screen(sandbox: &Sandbox) -> Vec<Value> {
    let history = sandbox.shell("dunstctl close-all; dunstctl history").ok();
    history.json()["data"][0].as_array().unwrap().clone()
}

#[test]
fn a_question_stays_on_the_desktop_as_the_text_that_was_written() {
    let mut sandbox = Sandbox::new();
    let Some(_session) = log_in(&mut sandbox) else { return };
    sandbox.ok("add T-1 --title=--help --role backend");
    sandbox.ok(r"wait add --task T-1 --on answer --reason 'Is <b>C:\new</b> &amp; „größer“?'");
    sandbox.ok("wait wake --send").says("shown on the desktop");
    let [shown] = &on_screen(&sandbox)[..] else { panic!("{:?}", on_screen(&sandbox)) };
    assert_eq!(shown["summary"]["data"], "Fairway: T-1: a question awaits an answer");
    assert_eq!((&shown["appname"]["data"], &shown["timeout"]["data"]), (&"Fairway".into(), &0.into()));
    let body = shown["body"]["data"].as_str().unwrap();
    assert_has(body, "Task: --help\nQuestion: Is &lt;b&gt;C:\\new&lt;/b&gt; &amp;amp; „größer“?\n");
    sandbox.ok("wait wake --send").says("no wake is due");
}

#[test]
fn with_no_desktop_the_wake_fails_and_says_what_to_do() {
    let (sandbox, Some(_)) = (Sandbox::new(), require("notify-send")) else { return };
    sandbox.all("add T-1 --title Work --role backend\nwait add --task T-1 --on answer --reason Why");
    sandbox.run("wait wake --send").exits(1);
    assert_has(&sandbox.wake_in("T-1", "notification_failed")["reason"], "fairway notify phone");
    sandbox.ok("PATH=/nowhere notify notifiers").says("notify-send is not installed");
}
