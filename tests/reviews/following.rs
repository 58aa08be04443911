//! Following the log fact by fact gives what projecting afresh gives.

use std::collections::{BTreeMap, BTreeSet};

use fairway_commands::memory::{MemoryRequest, change_memory};
use fairway_commands::review::{ReviewRequest, record_notification, record_review, route_review};
use fairway_commands::sessions::{end_session, upsert_session};
use fairway_commands::tasks::{ClaimRequest, StatusRequest, claim_task, set_status, update_task};
use fairway_commands::waits::{
    HandbackRequest, Selection, WaitRequest, add_wait, record_handback, record_monitor_result, settle_waits,
    start_monitor,
};
use fairway_model::review::{Notification, NotificationState, Verdict};
use fairway_model::sessions::{SessionEdit, SessionEnd, SessionStatus};
use fairway_model::waits::{AddedWait, Condition, Monitor, MonitorKind, MonitorOutcome, MonitorResult, Settled};
use fairway_model::{Result, Subject, TaskId, Time};
use fairway_rules::review::RouteRequest;
use fairway_rules::tasks::Edit;
use fairway_rules::waits::{Wait, WaitFilter, next_deadline, review_waits, wait_matches, waits_of};
use fairway_state::{View, World};
use fairway_store::{Follower, Scope};
use fairway_tests::Story;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::CONFIG;

const INHERITING: &str =
    "[sessions]\nstale_after = '45m'\n[[review_profiles]]\nname = 'all'\ninherit_from_parent = true";

fn pick<T: Clone>(choices: &[T], dice: u8) -> T {
    choices[usize::from(dice) % choices.len()].clone()
}

/// One thing that someone tries. Many are refused, which must leave no trace either.
pub fn attempt(story: &mut Story, [what, on, first, second]: [u8; 4]) -> Result<()> {
    let task = |dice| pick(&["A", "B", "C"], dice).parse::<TaskId>().unwrap();
    let (id, domain) = (task(on), pick(&["ops", "security", "product"], first).parse()?);
    let (session, monitor_id, track) = (pick(&["s1", "s2"], first).parse()?, format!("ci-{id}").parse()?, "k".parse()?);
    let writer = &mut story.by(pick(&["", "backend", "backend/s1", "ops/s2"], second / 8)).writer;
    let mut routing = RouteRequest::default();
    routing.revision.commit = Some(pick(&["aaa", "bbb"], second).into());
    match what % 17 {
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
        _ => {
            story.after(pick(&["10m", "31m", "25h"], first));
            Ok(())
        }
    }
}

/// What a list would show of one subject.
fn shown(view: &View<'_>, subject: &Subject) -> Vec<String> {
    let task = subject.task_id().and_then(|id| view.task(id).ok()).filter(|task| !view.is_finished(task));
    let reviews =
        task.into_iter().flat_map(|task| review_waits(*view, task)).map(|row| serde_json::to_string(&row).unwrap());
    let waits = waits_of(*view, subject).into_iter().filter(|wait| wait_matches(*view, wait, &WaitFilter::default()));
    reviews
        .chain(waits.map(|wait| serde_json::to_string(&Wait { last_checked_at: Time::default(), ..wait }).unwrap()))
        .collect()
}

fn everything(view: &View<'_>) -> BTreeMap<Subject, Vec<String>> {
    view.world
        .subjects()
        .map(|subject| (subject.clone(), shown(view, &subject)))
        .filter(|(_, rows)| !rows.is_empty())
        .collect()
}

/// The rows that only one side has.
fn differences(left: &BTreeMap<Subject, Vec<String>>, right: &BTreeMap<Subject, Vec<String>>) -> Vec<String> {
    let [left, right] = [left, right].map(|side| side.values().flatten().cloned().collect::<BTreeSet<_>>());
    left.symmetric_difference(&right).cloned().collect()
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn a_follower_a_fresh_reader_and_a_whole_replay_agree(steps in prop::collection::vec(any::<[u8; 4]>(), 60)) {
        let mut story = Story::new(&format!("{CONFIG}{INHERITING}"));
        story.add("A", "ops").add("B", "ops,security").add("C", "security");
        let (mut follower, mut followed) = (Follower::new(story.connect()), BTreeMap::new());
        for step in steps {
            let _ = attempt(&mut story, step);
            let changes = follower.poll().unwrap();
            if changes.everything {
                followed.clear();
            }
            for subject in changes.subjects {
                followed.insert(subject.clone(), shown(&follower.view(), &subject));
                follower.revisit(&subject, next_deadline(follower.view(), &subject));
            }
            followed.retain(|_, rows| !rows.is_empty());
            let open = story.writer.snapshot(Scope::Open, None).unwrap();
            let world = World::replay(story.writer.facts_after(None, 0, i64::MAX).unwrap());
            let replayed = everything(&View::new(&world, &open.config, open.now));
            prop_assert_eq!(differences(&followed, &replayed), [""; 0], "the follower");
            prop_assert_eq!(differences(&everything(&open.view()), &replayed), [""; 0], "the fresh reader");
        }
    }
}
