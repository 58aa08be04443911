//! What agents leave behind them, in weeks of work, costs nothing to read past.

use fairway_append::{Record, Writer};
use fairway_commands::listening::park_as;
use fairway_commands::sessions::{end_session, note_activity, upsert_session};
use fairway_commands::waits::{Selection, WaitRequest, add_wait, settle_waits};
use fairway_model::sessions::{Doing, Focus, Park, SessionEdit, SessionEnd, SessionStatus};
use fairway_model::waits::{AddedWait, Condition, Settled};
use fairway_model::{Event, SessionId, Span};
use fairway_queries::read_plan;
use fairway_rules::coordinator::{Agenda, PlanOptions};
use fairway_rules::waits::{WaitFilter, list_waits};
use fairway_rules::wakes::due_wakes;
use fairway_state::ENDED_SESSIONS_KEPT;
use fairway_store::{Follower, Scope};
use fairway_tests::Story;

const CONFIG: &str =
    "provider_targets = [{ domain = 'coordinator', target = 'desk' }, { domain = 'ops', target = 'desk' }]";

/// The plan must read as many rows after `leave` has run many times as after it has run a few.
#[track_caller]
fn assert_flat(story: &mut Story, mut leave: impl FnMut(&mut Story, usize)) {
    let few = ENDED_SESSIONS_KEPT + 1;
    let mut rows_after = |times: std::ops::Range<usize>| {
        times.for_each(|number| leave(story, number));
        let before = story.writer.effort().1;
        read_plan(&mut story.writer, PlanOptions::default(), None).unwrap();
        story.writer.effort().1 - before
    };
    assert_eq!(rows_after(0..few), rows_after(few..4 * few));
    assert!(fairway_append::check(&mut story.writer).unwrap().ok);
}

fn wait_in_vain(story: &mut Story, task: &str) {
    let mut writer = story.connect();
    writer.caller = story.writer.caller.clone();
    park_as(writer, Park::asked(Focus::Task(task.parse().unwrap()), false), Span::ZERO).unwrap();
}

fn park(writer: &mut Writer, session: &SessionId, focus: Focus) {
    let park = Park { role: writer.caller.role.clone(), listening_until: writer.now(), ..Park::asked(focus, false) };
    writer.write(|tx| tx.record(session, Event::Parked(park.clone().into()))).unwrap();
}

#[test]
fn finished_tasks_that_were_once_waited_on() {
    for (closer, wakes) in [("backend", 0), ("coordinator", 1)] {
        let mut story = Story::new(CONFIG);
        assert_flat(&mut story, |story, number| {
            let task = format!("T-{number}");
            wait_in_vain(story.add(&task, "").by("backend"), &task);
            story.by(closer).set_status(&task, "cancelled");
        });
        let open = story.writer.snapshot(Scope::Open, None).unwrap();
        let due = open.view().subjects().flat_map(|subject| due_wakes(open.view(), &subject));
        assert_eq!(due.count(), wakes, "only the last is still news, and not to the one who closed it");
    }
}

#[test]
fn ended_sessions_on_an_open_task() {
    let mut story = Story::new(CONFIG);
    assert_flat(story.add("T", ""), |story, number| {
        let (id, writer) = (format!("s{number}").parse::<SessionId>().unwrap(), &mut story.by("backend").writer);
        upsert_session(
            writer,
            SessionEdit { id: Some(id.clone()), task_id: "T".parse().ok(), ..SessionEdit::default() },
        )
        .unwrap();
        end_session(writer, &id, SessionEnd { status: SessionStatus::Ended, reason: None, exit_code: None }).unwrap();
    });
}

#[test]
fn one_sessions_turns_and_parks() {
    let (mut story, id) = (Story::new(CONFIG), "s".parse::<SessionId>().unwrap());
    upsert_session(&mut story.add("T", "").by("backend/s").writer, SessionEdit::default()).unwrap();
    park(&mut story.writer, &id, Focus::Task("T".parse().unwrap()));
    assert_flat(&mut story, |story, _| {
        note_activity(&mut story.writer, &id, Doing::Working, None).unwrap();
        note_activity(&mut story.writer, &id, Doing::Idle, None).unwrap();
        park(&mut story.writer, &id, Focus::Mine);
    });
}

#[test]
fn cancelled_waits_on_a_track() {
    let add = |writer: &mut Writer| {
        let wait = AddedWait {
            track_id: "k".parse().ok(),
            ..AddedWait::new(Condition::TrackMemoryStale, writer.caller.party())
        };
        add_wait(writer, WaitRequest { task_id: None, deadline: None, wait }).unwrap().wait_id.to_string()
    };
    let mut story = Story::new(CONFIG);
    add(&mut story.by("ops").writer);
    assert_flat(story.by("backend"), |story, _| {
        let added = Selection::Ids(vec![add(&mut story.writer)]);
        settle_waits(&mut story.writer, added, Settled::Cancelled, None).unwrap();
    });
    let all = list_waits(story.snapshot().view(), &WaitFilter { all: true, ..WaitFilter::default() });
    assert_eq!(all.len(), 1 + 4 * (ENDED_SESSIONS_KEPT + 1), "the closed ones can still be listed");
}

#[test]
fn a_park_has_only_what_it_bears_on_projected_again() {
    let (mut story, id) = (Story::new(CONFIG), "s".parse::<SessionId>().unwrap());
    (0..20).for_each(|number| _ = story.in_review(&format!("T-{number}"), "ops"));
    upsert_session(&mut story.by("backend/s").writer, SessionEdit::default()).unwrap();
    let (mut follower, mut agenda) = (Follower::new(story.connect()), Agenda::default());
    let mut projected = || {
        let changes = follower.poll().unwrap();
        let reads = agenda.update(follower.view(), &changes);
        reads.iter().for_each(|(subject, reads)| follower.watch(subject, reads));
        reads.len()
    };
    assert_eq!(projected(), 21);
    park(&mut story.writer, &id, Focus::Task("T-3".parse().unwrap()));
    assert_eq!(projected(), 2);
    park(&mut story.writer, &id, Focus::Mine);
    assert_eq!(projected(), 2);
    park(&mut story.writer, &id, Focus::Domain("ops".parse().unwrap()));
    assert_eq!(projected(), 21, "each request now has someone to hear it");
}
