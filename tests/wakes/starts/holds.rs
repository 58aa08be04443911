//! What a started agent may not undo, and who is told when an author stops half way.

use super::*;

fn note(night: &mut Night, state: CheckpointState) {
    let checkpoint =
        Checkpoint { state, summary: "Half way".into(), owner: None, target_close_by: None, artifact_path: None };
    record_checkpoint(&mut night.writer, &id("T-1"), checkpoint).unwrap();
}

#[test]
fn a_person_is_told_once_of_work_that_an_idle_agent_has_put_down() {
    for config in [TEAM, ""] {
        let mut night = Night::new(config);
        night.works("backend/mine").by("backend/mine").add("T-1", "").claim("T-1");
        night.idles("backend/mine");
        assert_eq!(night.wait("119m").told(), "");
        assert_has(night.wait("1m").told(), "first tell its agent to go on");
        assert_eq!(night.wait("3h").expect(&[]).told(), "");
    }
}

#[test]
fn a_person_is_told_of_an_author_that_stops_after_a_verdict_or_waits_for_itself() {
    for (verdict, stop) in [
        ("changes", "idle"),
        ("approve", "idle"),
        ("changes", "end"),
        ("approve", "end"),
        ("", "wait"),
        ("approve", "landed"),
    ] {
        let mut night = Night::new("[[roles]]\nname = 'backend'\n[[roles]]\nname = 'ops'");
        night.works("backend/mine").by("backend/mine").add("T-1", "ops").claim("T-1");
        if !verdict.is_empty() {
            night.route("T-1").by("ops").review("T-1", "ops", verdict);
            night.idles("backend/mine").send(&delivered());
            night.wait("1m").works("backend/mine").by("backend/mine");
            note(&mut night, CheckpointState::Active);
        }
        match stop {
            "idle" => _ = night.idles("backend/mine"),
            "landed" => {
                let wait = AddedWait::new(Condition::Landed, night.writer.caller.party());
                let request = WaitRequest { task_id: Some(id("T-1")), deadline: "12h".parse().ok(), wait };
                add_wait(&mut night.writer, request).unwrap();
                night.idles("backend/mine");
            }
            "end" => {
                let end = SessionEnd { status: SessionStatus::Ended, reason: None, exit_code: None };
                fairway_commands::sessions::end_session(&mut night.writer, &"mine".parse().unwrap(), end).unwrap();
            }
            _ => {
                let park = Park::asked(Focus::Task(id("T-1")), false);
                drop(park_as(night.by("backend/mine").connect(), park, Span::seconds(1)).unwrap());
                night.idles("backend/mine");
            }
        }
        assert_has(night.wait("2h").told(), "its agent has stopped in the middle of it");
        assert_eq!(night.wait("3h").told(), "", "{verdict} {stop}");
    }
}

#[test]
fn a_started_author_that_waits_for_its_own_unrouted_work_is_started_again() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).be("T-1", "backend");
    let writer = &mut night.claim("T-1").writer;
    let wait = AddedWait::new(Condition::Landed, writer.caller.party());
    add_wait(writer, WaitRequest { task_id: Some(id("T-1")), deadline: "12h".parse().ok(), wait }).unwrap();
    night.exit("T-1", "backend", 0);
    night.wait("1m").expect(&["T-1 backend author"]);
}

#[test]
fn a_started_agent_cancels_only_a_task_that_it_added() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).be("T-1", "backend");
    night.claim("T-1").by("").add("T-0", "ops");
    night.be("T-1", "backend");
    for task in ["T-0", "T-1"] {
        let request = StatusRequest { status: "cancelled".into(), reason: Some("hard".into()), ..Default::default() };
        assert_has(set_status(&mut night.writer, &id(task), request).unwrap_err().to_string(), "cannot cancel it");
    }
    night.add("T-2", "ops").set_status("T-2", "cancelled");
}

#[test]
fn a_verdict_starts_no_author_on_a_blocked_task() {
    for (verdict, is_its_own) in [("approve", false), ("changes", false), ("approve", true), ("changes", true)] {
        let mut night = Night::new(TEAM);
        night.add("T-1", "ops");
        night.expect(&["T-1 backend author"]).write_and_route("T-1").expect(&["T-1 ops reviewer"]);
        night.by(if is_its_own { "backend" } else { "" }).set_status("T-1", "blocked");
        night.be("T-1", "ops");
        assert_has(night.give("T-1", verdict).expect(&[]).told(), "blocked");
        night.wait("1h").expect(&[]).by("").set_status("T-1", "todo");
        night.expect(&["T-1 backend author"]);
    }
}

#[test]
fn a_started_agent_lifts_its_own_block_and_no_other() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).be("T-1", "backend");
    night.claim("T-1").set_status("T-1", "blocked").claim("T-1").by("").set_status("T-1", "blocked");
    night.be("T-1", "backend");
    for status in ["todo", "in_progress", "review"] {
        let request = StatusRequest { status: status.into(), ..Default::default() };
        assert_has(set_status(&mut night.writer, &id("T-1"), request).unwrap_err().to_string(), "a person unblocks it");
    }
    let refusal = claim_task(&mut night.writer, ClaimRequest { id: Some(id("T-1")), ..Default::default() });
    assert_has(refusal.unwrap_err().to_string(), "a person unblocks it");
}

#[test]
fn a_started_agent_does_not_answer_its_own_call_for_input() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).be("T-1", "backend");
    night.claim("T-1");
    note(&mut night, CheckpointState::AwaitingInput);
    note(&mut night, CheckpointState::Active);
    night.route("T-1");
    night.exit("T-1", "backend", 0);
    assert_has(night.expect(&["T-1 ops reviewer"]).told(), "awaits input");
    night.be("T-1", "ops");
    note(&mut night, CheckpointState::Review);
    night.give("T-1", "approve").wait("1h").expect(&[]).by("");
    note(&mut night, CheckpointState::Active);
    night.expect(&["T-1 backend author"]);
}
