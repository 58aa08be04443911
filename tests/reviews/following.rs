//! Following the log fact by fact gives what projecting afresh gives.

use std::collections::{BTreeMap, BTreeSet};

use fairway_shared::memory::MemoryRequest;
use fairway_shared::review::{Notification, NotificationState, ReviewRequest, RouteRequest, Verdict};
use fairway_shared::sessions::{SessionEdit, SessionEnd, SessionStatus};
use fairway_shared::store::Follower;
use fairway_shared::tasks::{ClaimRequest, Edit, StatusRequest};
use fairway_shared::waits::{
    AddedWait, Condition, HandbackRequest, Monitor, MonitorKind, MonitorOutcome, MonitorResult, Selection, Settled,
    WaitFilter, WaitRequest,
};
use fairway_shared::{Result, Scope, Subject, TaskId, Time, View, World};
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
        0 => writer.claim(ClaimRequest { id: Some(id), ..ClaimRequest::default() }).map(drop),
        1 | 2 => writer.route_review(&id, &routing).map(drop),
        3..=5 => {
            let verdict = pick(&[Verdict::Approve, Verdict::Approve, Verdict::Changes], second);
            writer
                .record_review(
                    &id,
                    ReviewRequest { reviewer: "r".into(), verdict, domain: Some(domain), reason: None, commit: None },
                )
                .map(drop)
        }
        6 => writer
            .record_notification(
                &id,
                Notification {
                    reason: Some("r".into()),
                    ..Notification::new(domain, pick(NotificationState::ALL, second))
                },
            )
            .map(drop),
        7 | 8 => {
            let status = pick(&["todo", "in_progress", "review", "blocked", "done", "cancelled"], first).into();
            writer
                .set_status(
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
            writer.update_task(&id, pick(&edits, second), Some("r".into())).map(drop)
        }
        10 => {
            let wait = AddedWait {
                track_id: Some(track),
                reason: Some("r".into()),
                ..AddedWait::new(pick(Condition::ALL, first), writer.caller.party())
            };
            writer.add_wait(WaitRequest { task_id: Some(id), deadline: None, wait }).map(drop)
        }
        11 if second % 3 == 0 => writer
            .end_session(&session, SessionEnd { status: SessionStatus::Ended, reason: None, exit_code: None })
            .map(drop),
        11 => writer
            .upsert_session(SessionEdit { id: Some(session), task_id: Some(id), ..SessionEdit::default() })
            .map(drop),
        12 if second % 2 == 0 => writer.start_monitor(&id, Monitor::new(monitor_id, MonitorKind::Ci)).map(drop),
        12 => writer
            .finish_monitor(MonitorResult {
                monitor_id,
                result: MonitorOutcome::Pass,
                artifact_path: None,
                duration_seconds: None,
                notes: None,
            })
            .map(drop),
        13 => {
            let delivery = Notification::new(domain, NotificationState::HandoffRecorded);
            writer
                .record_handback(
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
        14 => writer.change_memory(&track, MemoryRequest { tasks: vec![id], ..MemoryRequest::default() }).map(drop),
        15 => writer
            .settle_waits(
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
        task.into_iter().flat_map(|task| view.review_waits(task)).map(|row| serde_json::to_string(&row).unwrap());
    let waits = view.waits_of(subject).into_iter().filter(|wait| view.wait_matches(wait, &WaitFilter::default()));
    reviews
        .chain(waits.map(|wait| {
            serde_json::to_string(&fairway_shared::waits::Wait { last_checked_at: Time::default(), ..wait }).unwrap()
        }))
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
                follower.revisit(&subject, follower.view().next_deadline(&subject));
            }
            followed.retain(|_, rows| !rows.is_empty());
            let open = story.writer.snapshot(Scope::Open, None).unwrap();
            let world = World::replay(story.writer.facts_after(None, 0, i64::MAX).unwrap());
            let replayed = everything(&View { world: &world, ..open.view() });
            prop_assert_eq!(differences(&followed, &replayed), [""; 0], "the follower");
            prop_assert_eq!(differences(&everything(&open.view()), &replayed), [""; 0], "the fresh reader");
        }
    }
}
