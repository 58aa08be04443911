use std::net::TcpStream;
use std::path::Path;

use fairway_tests::{Sandbox, Signal};

#[test]
fn the_demo_plays_its_story_on_the_real_servers_and_leaves_nothing_behind() {
    let mut outside = Sandbox::empty();
    outside.set("FAIRWAY_DB", "mine.db").set("FAIRWAY_SESSION_ID", "mine");
    let demo = outside.spawn("demo");
    let value = |label| demo.line_with(label).split_whitespace().last().unwrap().to_owned();
    let (url, project) = (value("dashboard:"), value("project:"));
    // Only news that stays true: a watcher that is slow rightly skips what has passed.
    for news in ["approved:PAY-4 approved", "PAY-3/legal review_failed", "PAY-2/ops review_stale", "That is the story"]
    {
        demo.line_with(news);
    }
    let address = url.trim_start_matches("http://").trim_end_matches('/');
    assert!(
        outside
            .run_in(&project, "--db .fairway/state.db review-waits list --task PAY-4")
            .ok()
            .stdout
            .contains("round 2")
    );
    TcpStream::connect(address).unwrap();
    demo.signal(Signal::INT);
    // Both servers share its output, which ends only when they have.
    demo.finish().ok();
    assert!(!Path::new(&project).exists());
    assert_eq!(outside.root.read_dir().unwrap().count(), 0);
}

#[test]
fn the_demo_stops_by_itself_when_told_how_long_to_run() {
    assert!(Sandbox::empty().json("demo --for 1s")["url"].as_str().unwrap().starts_with("http://127.0.0.1:"));
}
