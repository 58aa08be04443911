//! Reading less never gives another answer than reading everything.

use std::collections::HashMap;

use fairway_append::Record;
use fairway_commands::sessions::{end_session, upsert_session};
use fairway_commands::waits::{WaitRequest, add_wait};
use fairway_model::sessions::{Agent, Focus, Park, SessionEdit, SessionEnd, SessionStatus, Thread};
use fairway_model::waits::{AddedWait, Condition};
use fairway_model::{Event, Party, SessionId, Span, Subject, TaskId};
use fairway_rules::explain::explain_why;
use fairway_rules::sessions::sessions_on;
use fairway_rules::waits::waits_of;
use fairway_rules::wakes::due_wakes;
use fairway_state::View;
use fairway_store::{Follower, Reader, Scope};
use fairway_tests::Story;

const CONFIG: &str = "[[provider_targets]]\ndomain = \"ops\"\ntarget = \"desk\"";
const TASKS: [&str; 4] = ["T-0", "T-1", "T-2", "T-3"];
/// Some begin with others, because roles are told apart by their place in the alphabet.
const ROLES: [&str; 5] = ["backend", "coordinator", "ops", "ops-2", "ops.x"];
const CONDITIONS: [Condition; 4] = [
    Condition::ReviewsComplete,
    Condition::ProviderSessionCompleted,
    Condition::ProviderSessionBlocked,
    Condition::ProviderSessionStale,
];

/// One thing that an agent might do. What the rules refuse is passed over.
fn step(story: &mut Story, random: &mut fastrand::Rng) {
    let task: TaskId = TASKS[random.usize(..TASKS.len())].parse().unwrap();
    let (role, number) = (ROLES[random.usize(..ROLES.len())], random.u8(..8));
    let session: SessionId = format!("s{number}").parse().unwrap();
    let writer = &mut story.by(&format!("{role}/{session}")).writer;
    let _ = match random.u8(..10) {
        0..3 => {
            let thread = (number < 6).then(|| Thread { provider: Agent::Codex, id: format!("t{number}"), cwd: None });
            let status = random.bool().then_some(SessionStatus::Blocked);
            let (role, task_id) = (role.parse().ok(), random.bool().then_some(task));
            upsert_session(writer, SessionEdit { role, task_id, thread, status, ..SessionEdit::default() }).map(drop)
        }
        3 => {
            let end = SessionEnd { status: SessionStatus::Ended, reason: None, exit_code: None };
            end_session(writer, &session, end).map(drop)
        }
        4 | 5 => {
            let focus =
                [Focus::Mine, Focus::Domain("ops".parse().unwrap()), Focus::Task(task.clone()), Focus::Task(task)];
            let (focus, listening_until) = (random.choice(focus).unwrap(), writer.now() + Span::hours(1));
            let park = Park { role: role.parse().ok(), listening_until, ..Park::asked(focus, false) };
            writer.write(|tx| tx.record(&session, Event::Parked(park.into()))).map(drop)
        }
        6 | 7 => {
            let mut wait = AddedWait::new(random.choice(CONDITIONS).unwrap(), Party::Session(session));
            wait.session_id = format!("s{}", random.u8(..8)).parse().ok().filter(|_| random.bool());
            add_wait(writer, WaitRequest { task_id: Some(task), deadline: None, wait }).map(drop)
        }
        _ => {
            let verdict = if random.bool() { "approve" } else { "changes" };
            story.review(task.as_str(), "ops", verdict);
            Ok(())
        }
    };
}

fn answers(view: View<'_>, subject: &Subject) -> String {
    let why = subject.task_id().map(|id| explain_why(view, view.task(id).unwrap()));
    let sessions: Vec<_> = subject.task_id().into_iter().flat_map(|id| sessions_on(view, id)).collect();
    format!("{:?}", (waits_of(view, subject), due_wakes(view, subject), why, sessions))
}

fn histories(mut check: impl FnMut(&mut Story, bool)) {
    for seed in 0..8 {
        let (mut story, mut random) = (Story::new(CONFIG), fastrand::Rng::with_seed(seed));
        for task in TASKS {
            story.in_review(task, "ops");
        }
        for number in 0..40 {
            step(&mut story, &mut random);
            check(&mut story, number == 0);
        }
    }
}

#[test]
fn one_task_is_projected_as_in_the_whole_project() {
    histories(|story, _| {
        let whole = story.snapshot();
        for task in TASKS.map(|task| task.parse::<TaskId>().unwrap()) {
            let narrow = story.writer.snapshot(Scope::Task(task.clone()), None).unwrap();
            let subject = Subject::Task(task);
            assert_eq!(answers(narrow.view(), &subject), answers(whole.view(), &subject));
        }
    });
}

#[test]
fn a_follower_reports_every_subject_whose_rows_changed() {
    let mut following = None;
    histories(|story, is_new| {
        if is_new {
            let mut reader = Reader::open(story.sandbox.project()).unwrap();
            reader.set_clock(story.clock.clone());
            following = Some((Follower::new(reader), HashMap::new()));
        }
        let (follower, rows) = following.as_mut().unwrap();
        for subject in follower.poll().unwrap().subjects {
            rows.insert(subject.clone(), waits_of(follower.view(), &subject));
        }
        let whole = story.snapshot();
        for subject in whole.world.subjects() {
            assert_eq!(rows.get(&subject).cloned().unwrap_or_default(), waits_of(whole.view(), &subject));
        }
    });
}
