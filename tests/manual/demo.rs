use std::net::TcpStream;
use std::path::Path;

use fairway_tests::{Background, Sandbox, Signal, eventually, require};
use rustix::process::{Pid, test_kill_process};

fn last_word(demo: &Background, label: &str) -> String {
    demo.line_with(label).split_whitespace().last().unwrap().to_owned()
}

#[test]
fn the_demo_plays_its_story_on_the_real_servers_and_leaves_nothing_behind() {
    let Some(_) = require("git") else { return };
    let mut outside = Sandbox::empty();
    outside.set("FAIRWAY_DB", "mine.db").set("FAIRWAY_SESSION_ID", "mine");
    let demo = outside.spawn("demo --step 0s");
    let (url, project) = (last_word(&demo, "watch at:"), last_word(&demo, "project:"));
    demo.line_with("Question: May we rotate the key");
    outside.shell(&demo.line_with("fairway.sh wait answer")).ok();
    demo.line_with("PAY-3   backend   has landed it on main");

    // The captions are the agents' word. The record must bear them out.
    let log = |task| outside.shell(&format!("sh {project}/fairway.sh log {task}")).ok();
    log("PAY-1").says("is started as reviewer").says("changes for security").says("in reply to 2").says("to done");
    log("SHOP-1").says("evidence, fail").says("to done");
    outside.shell(&format!("git -C {project} show main:src/PAY-1.sh")).ok().says("AES-256-GCM");
    TcpStream::connect(url.trim_start_matches("http://").trim_end_matches("/agents")).unwrap();

    demo.signal(Signal::INT);
    demo.finish().ok().never_says("get nowhere");
    assert!(!Path::new(&project).parent().unwrap().exists());
    for folder in [&outside.root, Path::new(&outside.environment["HOME"])] {
        assert_eq!(folder.read_dir().unwrap().count(), 0);
    }
}

#[test]
fn agents_in_the_middle_of_their_work_end_with_the_demo() {
    let Some(_) = require("git") else { return };
    let outside = Sandbox::empty();
    let demo = outside.spawn("demo --step 1h");
    demo.line_with("SHOP-1  frontend  starts");
    let sessions = outside.run_in(last_word(&demo, "project:"), "session status --json").ok().json();
    let pid = |session: &serde_json::Value| Pid::from_raw(session["pid"].as_i64()?.try_into().ok()?);
    let agents: Vec<_> = sessions.as_array().unwrap().iter().filter_map(pid).collect();
    assert!(agents.iter().any(|&agent| test_kill_process(agent).is_ok()));

    demo.signal(Signal::INT);
    demo.finish().ok();
    // Where nothing reaps an orphan, a process that has ended stays listed, as a zombie.
    let has_ended = |agent: &Pid| {
        let state = outside.shell(&format!("ps -o stat= -p {}", agent.as_raw_nonzero())).stdout;
        test_kill_process(*agent).is_err() || state.trim_start().starts_with('Z')
    };
    eventually("the agents to end", || agents.iter().all(has_ended).then_some(()));
}

#[test]
fn the_demo_stops_by_itself_when_told_how_long_to_run() {
    let Some(_) = require("git") else { return };
    assert!(Sandbox::empty().json("demo --for 1s")["url"].as_str().unwrap().starts_with("http://127.0.0.1:"));
}
