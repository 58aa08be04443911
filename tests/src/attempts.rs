//! Whatever agents might try, chosen by dice, for property tests.

use fairway_append::{Record, Writer};
use fairway_commands::memory::{MemoryRequest, change_memory};
use fairway_commands::mute::mute;
use fairway_commands::review::{ReviewRequest, record_notification, record_review, route_review};
use fairway_commands::sessions::{end_session, upsert_session};
use fairway_commands::sessions::{leave, note_activity};
use fairway_commands::tasks::{ClaimRequest, StatusRequest, claim_task, set_status, update_task};
use fairway_commands::waits::{
    HandbackRequest, Selection, WaitRequest, add_wait, record_handback, record_monitor_result, settle_waits,
    start_monitor,
};
use fairway_model::review::{Notification, NotificationState, Verdict};
use fairway_model::sessions::{Agent, Doing, Focus, Park, ParkReason, Thread};
use fairway_model::sessions::{SessionEdit, SessionEnd, SessionStatus};
use fairway_model::waits::{AddedWait, Condition, Monitor, MonitorKind, MonitorOutcome, MonitorResult, Settled};
use fairway_model::wakes::Outcome;
use fairway_model::{Event, Party, SessionId, Span};
use fairway_model::{Result, Subject, TaskId};
use fairway_rules::review::RouteRequest;
use fairway_rules::tasks::Edit;
use fairway_rules::waits::WaitFilter;
use fairway_rules::wakes::due_wakes;
use fairway_store::Scope;
use fairway_watching::record_wake;

use crate::Story;

/// Some begin with others, because the index tells roles apart by their place in the alphabet.
pub const CALLERS: [&str; 7] = ["", "backend", "backend/s1", "ops/s2", "backend/s3", "ops-2/s4", "coordinator/s5"];

fn pick<T: Clone>(choices: &[T], dice: u8) -> T {
    choices[usize::from(dice) % choices.len()].clone()
}

/// One thing that someone tries, on the tasks A, B and C. Many are refused, which must leave no trace either.
pub fn attempt(story: &mut Story, [what, on, first, second]: [u8; 4]) -> Result<()> {
    let task = |dice| pick(&["A", "B", "C"], dice).parse::<TaskId>().unwrap();
    let (id, domain) = (task(on), pick(&["ops", "security", "product"], first).parse()?);
    let (session, monitor_id, track): (SessionId, _, _) =
        (pick(&["s1", "s2", "s3"], first).parse()?, format!("ci-{id}").parse()?, "k".parse()?);
    let writer = &mut story.by(pick(&CALLERS, second / 8)).writer;
    let mut routing = RouteRequest::default();
    routing.revision.commit = Some(pick(&["aaa", "bbb"], second).into());
    match what % 28 {
        0 => claim_task(writer, ClaimRequest { id: Some(id), ..ClaimRequest::default() }).map(drop),
        1 | 2 => route_review(writer, &id, &routing).map(drop),
        3..=5 => {
            let verdict = pick(&[Verdict::Approve, Verdict::Approve, Verdict::Changes], second);
            record_review(
                writer,
                &id,
                ReviewRequest { reviewer: "r".into(), verdict, domain: Some(domain), reason: None, commit: None },
            )
            .map(drop)
        }
        6 => record_notification(
            writer,
            &id,
            Notification {
                reason: Some("r".into()),
                ..Notification::new(domain, pick(NotificationState::ALL, second))
            },
        )
        .map(drop),
        7 | 8 => {
            let status = pick(&["todo", "in_progress", "review", "blocked", "done", "cancelled"], first).into();
            set_status(
                writer,
                &id,
                StatusRequest {
                    status,
                    reason: Some("r".into()),
                    reopen: true,
                    force: true,
                    ..StatusRequest::default()
                },
            )
            .map(drop)
        }
        9 => {
            let edits = [
                Edit { review_domains: Some(vec![domain]), ..Edit::default() },
                Edit { parent_id: Some(Some(task(first))), ..Edit::default() },
                Edit { dependencies: Some(vec![task(first)]), ..Edit::default() },
            ];
            update_task(writer, &id, pick(&edits, second), Some("r".into())).map(drop)
        }
        10 => {
            let wait = AddedWait {
                track_id: Some(track),
                reason: Some("r".into()),
                ..AddedWait::new(pick(Condition::ALL, first), writer.caller.party())
            };
            add_wait(writer, WaitRequest { task_id: Some(id), deadline: None, wait }).map(drop)
        }
        11 if second % 3 == 0 => {
            end_session(writer, &session, SessionEnd { status: SessionStatus::Ended, reason: None, exit_code: None })
                .map(drop)
        }
        11 => upsert_session(writer, SessionEdit { id: Some(session), task_id: Some(id), ..SessionEdit::default() })
            .map(drop),
        12 if second % 2 == 0 => start_monitor(writer, &id, Monitor::new(monitor_id, MonitorKind::Ci)).map(drop),
        12 => record_monitor_result(
            writer,
            MonitorResult {
                monitor_id,
                result: MonitorOutcome::Pass,
                artifact_path: None,
                duration_seconds: None,
                notes: None,
            },
        )
        .map(drop),
        13 => {
            let delivery = Notification::new(domain, NotificationState::HandoffRecorded);
            record_handback(
                writer,
                &id,
                HandbackRequest {
                    next_action: "n".into(),
                    completion_state: None,
                    evidence_paths: Vec::new(),
                    approval_boundary: None,
                    delivery,
                },
            )
            .map(drop)
        }
        14 => change_memory(writer, &track, MemoryRequest { tasks: vec![id], ..MemoryRequest::default() }).map(drop),
        15 => settle_waits(
            writer,
            Selection::Matching(WaitFilter { task: Some(id), ..WaitFilter::default() }),
            Settled::Acknowledged,
            None,
        )
        .map(drop),
        16..=18 => park(
            writer,
            pick(&[Focus::Mine, Focus::Mine, Focus::Domain(domain), Focus::Task(id), Focus::Track(track)], first),
            on,
        ),
        19 | 20 => {
            let own = writer.caller.session.clone().unwrap_or(session);
            let thread = (first % 4 > 0).then(|| Thread { provider: Agent::Codex, id: format!("t-{own}"), cwd: None });
            upsert_session(writer, SessionEdit { id: Some(own), thread, ..SessionEdit::default() }).map(drop)
        }
        21 => note_activity(writer, &session, pick(Doing::ALL, on), None),
        22 => leave(writer, &session, on % 4 == 0),
        23 => mute(writer, (first % 2 == 0).then_some(id), Span::seconds(900)).map(drop),
        24 => wait_on_a_track(writer, first % 2 == 0),
        25 => send_wakes(writer),
        _ => {
            story.after(pick(&["10m", "31m", "25h"], first));
            Ok(())
        }
    }
}

fn park(writer: &mut Writer, focus: Focus, dice: u8) -> Result<()> {
    let reason =
        if focus == Focus::Mine { pick(&[ParkReason::Asked, ParkReason::Idle], dice) } else { ParkReason::Asked };
    let (role, listening_until) = (writer.caller.role.clone(), writer.now() + Span::seconds(600));
    let park = Park { role, listening_until, reason, takes_work: reason == ParkReason::Idle, focus };
    writer.write(|tx| tx.record(Subject::Party(tx.caller.party()), Event::Parked(park.clone().into()))).map(drop)
}

fn wait_on_a_track(writer: &mut Writer, cancel: bool) -> Result<()> {
    let wait = AddedWait {
        track_id: Some("k".parse()?),
        ..AddedWait::new(Condition::TrackMemoryStale, writer.caller.party())
    };
    let added = add_wait(writer, WaitRequest { task_id: None, deadline: None, wait })?;
    let only = Selection::Ids(vec![added.wait_id.to_string()]);
    if cancel { settle_waits(writer, only, Settled::Cancelled, None).map(drop) } else { Ok(()) }
}

/// As a watcher would, where every wake arrives.
fn send_wakes(writer: &mut Writer) -> Result<()> {
    writer.caller.session = None;
    writer.write(|tx| {
        tx.load(Scope::Open)?;
        let wakes: Vec<_> = tx.view().subjects().flat_map(|subject| due_wakes(tx.view(), &subject)).collect();
        let sent = Outcome::Delivered("it arrived".into());
        let mut reachable = wakes.iter().filter(|wake| wake.recipient != Party::Escalation && wake.reach.is_some());
        reachable.try_for_each(|wake| record_wake(tx, wake, &wake.signature, &sent).map(drop))
    })
}
