//! Agents that have no address, and ask for their news.

use fairway_tests::{Sandbox, column};

use crate::{REVIEWERS, Work};

#[test]
fn news_between_two_pulls_is_held_for_the_next_and_is_no_failure() {
    for caller in ["FAIRWAY_ROLE=backend", "FAIRWAY_ROLE=backend FAIRWAY_SESSION_ID=agent"] {
        let sandbox = Sandbox::with_config(REVIEWERS);
        for task in ["T-1", "T-2"] {
            sandbox.ok(&format!("add {task} --title Work --role backend --review-domains ops"));
            sandbox.all(&format!("{caller} claim {task}\nroute review {task}"));
        }
        sandbox.approve("T-1");
        sandbox.ok(&format!("{caller} wait block")).says("T-1");
        sandbox.approve("T-2");
        sandbox.ok("wait wake --send").says("waits for its next `fairway wait block`");
        assert_eq!(column(&sandbox.json("wakes list --task T-2"), "state"), ["held"]);
        sandbox.ok(&format!("{caller} wait block")).says("T-2");
        sandbox.ok("log").never_says("mapping_required");
    }
}

#[test]
fn news_for_one_that_has_long_stopped_asking_is_a_failure() {
    let sandbox = Sandbox::with_config(REVIEWERS);
    sandbox.approved("T-1");
    sandbox.ok("wait block --as backend");
    sandbox.approved("T-2");
    sandbox.configure(&format!("coordinator.notification_ack_timeout = '1ms'\n{REVIEWERS}"));
    sandbox.run("wait wake --send").exits(1).says("mapping_required");
}
