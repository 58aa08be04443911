//! Sessions: their states, heartbeats and repair.

use fairway_commands::sessions::upsert_session;
use fairway_model::sessions::SessionEdit;
use fairway_queries::read_sessions;
use fairway_tests::{Story, column};

use crate::waits::due;
use crate::{CONFIG, two_tasks};

#[test]
fn any_fact_under_a_session_is_its_heartbeat() {
    let mut story = Story::new(CONFIG);
    upsert_session(&mut story.add("T-1", "ops").by("backend/s1").writer, SessionEdit::default()).unwrap();
    let state = |story: &mut Story| read_sessions(&mut story.writer, false, None).unwrap()[0].state.as_str();
    assert_eq!(state(story.after("1h")), "working");
    assert_eq!(state(story.after("2h")), "missing_proof");
    assert_eq!(state(story.claim("T-1").after("11h").notify("T-1", "ops", "intent").after("11h")), "working");
    assert_eq!(state(story.by("ops").notify("T-1", "ops", "intent").after("1h")), "stale");
    assert_eq!(story.wait("session:s1").action.as_str(), "inspect_session");
}

#[test]
fn an_upsert_keeps_what_it_is_not_given() {
    let project = two_tasks();
    let first = project.json("session upsert --id s1 --role backend --task-id T-1 --lane a");
    let second = project.json("session upsert --id s1 --branch work");
    for key in ["role", "task_id", "lane", "started_at"] {
        assert_eq!(first[key], second[key]);
    }
    project.ok("session end s1");
    assert_eq!(project.json("session status"), serde_json::json!([]));
    assert_eq!(column(&project.json("session status --all"), "state"), ["complete"]);
}

#[test]
fn a_role_is_reached_through_its_live_session() {
    let project = two_tasks();
    project.all("CLAUDE_CODE_SESSION_ID=thread-1 session upsert --role backend\nrecord review T-1 --reviewer ops --verdict changes");
    assert_eq!(due(&project), ["role:backend at claude thread-1: changes_requested"]);
    project.ok("CLAUDE_CODE_SESSION_ID=thread-1 session end");
    assert_eq!(due(&project), ["role:backend at codex control-thread: changes_requested"]);
}

#[test]
fn registering_someone_else_does_not_give_them_your_address() {
    let project = two_tasks();
    let session =
        project.json("FAIRWAY_SESSION_ID=boss CODEX_THREAD_ID=boss-thread session upsert --id worker --role backend");
    assert!(session["thread"].is_null());
}

#[test]
fn reconciling_ends_sessions_whose_process_is_gone_and_reports_their_claims() {
    let project = two_tasks();
    project.ok(&format!("session upsert --id alive --role ops --pid {}", std::process::id()));
    project.shell("export FAIRWAY_SESSION_ID=dead; fairway session upsert --role backend --pid $$; fairway claim T-1 --take-over --reason mine").ok();
    assert_eq!(column(&project.json("session reconcile --dry-run"), "session_id"), ["dead"]);
    assert_eq!(column(&project.json("session status"), "id"), ["alive", "dead"]);
    let report = project.json("reconcile active");
    assert_eq!(
        (column(&report["findings"], "action"), column(&report["findings"], "task_id")),
        (vec!["take_over_claim".into()], vec!["T-1".into()])
    );
    assert_eq!(column(&project.json("session status --all"), "state"), ["working", "gone"]);
}

#[test]
fn a_renamed_host_still_finds_its_sessions_gone() {
    let (project, renamable) = (two_tasks(), "unshare --map-root-user --uts sh -ec");
    if project.shell(&format!("test -s /etc/machine-id; {renamable} true")).code != 0 {
        // A container has neither, and nothing that could be installed gives them.
        return eprintln!("SKIPPED: it needs a machine id, and the right to set a host name");
    }
    let rename = r#"register() { sh -c "fairway session upsert --id $1 --role ops --pid \$\$; true" > /dev/null; }
        rm -r ~/.local/state/fairway/hosts
        hostname home; register first
        hostname office; register second
        fairway session status --json > named.json
        rm -r ~/.local/state/fairway/hosts
        fairway session reconcile --json"#;
    let repairs = project.shell(&format!("{renamable} {}", shlex::try_quote(rename).unwrap())).ok().json();
    assert_eq!(column(&serde_json::from_str(&project.read("named.json")).unwrap(), "host"), ["home", "home"]);
    assert_eq!(column(&repairs, "session_id"), ["first", "second"]);
}
