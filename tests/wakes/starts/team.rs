//! The agents' timeline is true to what happened.

use fairway_commands::sessions::{end_session, note_activity, upsert_session};
use fairway_model::sessions::{Doing, SessionEdit, SessionEnd, SessionStatus};
use fairway_model::{SessionId, Time};
use fairway_queries::read_team;
use fairway_rules::reports::{Interval, Period, Seat, Stretch, Team, TeamRole};
use fairway_rules::sessions::session_row;
use fairway_state::World;
use fairway_store::Scope;
use fairway_tests::Story;
use fairway_watching::record_end_of_turn;

use super::{Night, TEAM};
use crate::budgets::input;

const BY_HAND: &str = "roles = [{ name = 'backend' }, { name = 'ops' }]\nsessions = { stale_after = '1h' }";

fn team_since(story: &mut Story, since: &str) -> Team {
    let period = Period::new(Story::time(since), story.clock.now()).unwrap();
    let open = story.writer.snapshot(Scope::Open, None).unwrap().world;
    let team = read_team(&mut story.writer, open, period).unwrap().0;
    let head = story.writer.head().unwrap();
    assert_eq!(team, read_team(&mut story.writer, World::at(head), period).unwrap().0);
    team
}

fn between(start: Time, end: Time) -> String {
    format!("{}-{}", start.utc().format("%H:%M"), end.utc().format("%H:%M"))
}

fn times(intervals: &[Interval]) -> Vec<String> {
    intervals.iter().map(|it| between(it.start, it.end)).collect()
}

fn rows(role: &TeamRole) -> Vec<String> {
    let stretch = |Stretch { start, end, state, task_id }: &Stretch| {
        format!("{} {state}{}", between(*start, *end), task_id.as_ref().map_or(String::new(), |id| format!(" {id}")))
    };
    role.agents.iter().map(|seat: &Seat| fairway_model::text::listed(seat.timeline.iter().map(stretch))).collect()
}

fn arrive(story: &mut Story, who: &str, folder: &str) -> SessionId {
    let edit = SessionEdit { worktree_path: Some(folder.into()), pid: Some(1), ..SessionEdit::default() };
    upsert_session(&mut story.by(who).writer, edit).unwrap().id
}

#[test]
fn started_agents_share_their_roles_places_and_each_turn_shows_what_it_left() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops").add("T-2", "ops").add("T-3", "ops").at("09:05");
    night.expect(&["T-1 backend author", "T-2 backend author"]).at("09:20");
    night.be("T-1", "backend");
    night.uses("T-1", input(100));
    night.write_and_route("T-1").expect(&["T-1 ops reviewer", "T-3 backend author"]).at("09:30");
    night.give("T-1", "changes").at("09:40");
    night.write_and_route("T-2").expect(&["T-1 backend author", "T-2 ops reviewer"]).at("09:50");
    night.be("T-1", "backend");
    night.uses("T-1", input(7));
    night.write_and_route("T-1").exit("T-3", "backend", 137);
    night.at("10:00");

    let team = team_since(&mut night, "09:00");
    let [backend, ops] = &team.roles[..] else { panic!("{team:?}") };
    assert_eq!(
        rows(backend),
        [
            "09:05-09:20 working T-1, 09:20-09:50 working T-3, 09:50-10:00 failed T-3",
            "09:05-09:40 working T-2, 09:40-09:50 working T-1, 09:50-10:00 parked T-1",
        ]
    );
    assert_eq!(rows(ops), ["09:20-09:30 working T-1, 09:40-10:00 working T-2"]);
    assert_eq!(Vec::from_iter(backend.agents.iter().map(|seat| seat.usage.total_tokens)), [Some(100), Some(7)]);
    assert_eq!((backend.usage.total_tokens, team.usage.total_tokens), (Some(107), Some(107)));
    assert_eq!(
        (times(&backend.unattended), times(&team.standstills)),
        (vec!["09:00-09:05".into(), "09:50-10:00".into()], vec!["09:00-09:05".into()])
    );
    assert_eq!(Vec::from_iter(ops.queue.iter().map(|it| it.task_id.as_str())), ["T-1"]);

    night.set_status("T-3", "cancelled").at("11:00");
    let team = team_since(&mut night, "10:30");
    assert_eq!(rows(&team.roles[0]), ["10:30-11:00 parked T-2", "10:30-11:00 parked T-1"]);
    assert_eq!(team.usage.total_tokens, None);
}

#[test]
fn an_agent_that_someone_started_keeps_its_row_and_is_stuck_until_its_task_is_taken_over() {
    let mut story = Story::new(BY_HAND);
    let first = arrive(story.add("T-1", ""), "backend/first", "/work/a");
    let end = |status| SessionEnd { status, reason: None, exit_code: None };
    end_session(&mut story.at("09:10").writer, &first, end(SessionStatus::Ended)).unwrap();
    let second = arrive(&mut story, "backend/second", "/work/a");
    note_activity(&mut story.claim("T-1").at("09:20").writer, &second, Doing::AtPrompt, None).unwrap();
    note_activity(&mut story.at("09:30").writer, &second, Doing::Working, None).unwrap();
    end_session(&mut story.at("11:00").by("").writer, &second, end(SessionStatus::Failed)).unwrap();
    let past = "09:00-09:10 working, 09:10-09:20 working T-1, 09:20-09:30 at_prompt T-1, 09:30-10:30 working T-1, \
                10:30-11:00 stale T-1";
    assert_eq!(rows(&team_since(story.at("11:15"), "08:00").roles[0]), [format!("{past}, 11:00-11:15 failed T-1")]);

    story.at("11:20").set_status("T-1", "todo");
    let backend = &team_since(story.at("12:00"), "08:00").roles[0];
    assert_eq!(rows(backend), [format!("{past}, 11:00-11:20 failed T-1")]);
    assert_eq!((backend.agents[0].now.is_none(), backend.queue.len()), (true, 1));
    assert_eq!(times(&backend.unattended), ["11:20-12:00"]);
}

#[test]
fn at_any_time_a_row_shows_the_state_that_its_session_had_then() {
    let (mut story, mut random) = (Story::new(BY_HAND), fastrand::Rng::with_seed(7));
    let (id, mut seen) = (arrive(&mut story, "backend/agent", "/work/a"), Vec::new());
    for step in 0..120 {
        let task = format!("T-{step}");
        match random.u8(..8) {
            0 => _ = story.add(&task, ""),
            1 => _ = story.add(&task, "").claim(&task).after("2m").set_status(&task, "done"),
            2 => story.writer.write(|tx| record_end_of_turn(tx, &id, (Doing::Idle, None), false)).unwrap(),
            _ => note_activity(&mut story.writer, &id, *random.choice(Doing::ALL).unwrap(), None).unwrap(),
        }
        let snapshot = story.after(["1m", "20m", "70m"][random.usize(..3)]).snapshot();
        seen.push((snapshot.now, session_row(snapshot.view(), &id).unwrap().state));
        story.after("1s");
    }
    for (since, _) in [seen[0], seen[70], seen[118]] {
        let team = team_since(&mut story, &since.to_string());
        let timeline = &team.roles[0].agents[0].timeline;
        assert!(timeline[0].start == since && timeline.windows(2).all(|pair| pair[0].end == pair[1].start));
        for (time, state) in seen.iter().filter(|(time, _)| *time >= since) {
            assert_eq!(timeline.iter().find(|it| it.end > *time).unwrap().state, *state, "at {time}");
        }
    }
}

#[test]
fn an_agents_long_past_is_not_read() {
    let mut story = Story::new(BY_HAND);
    let id = arrive(&mut story, "backend/agent", "/work/a");
    let mut rows_after_turns = || {
        for doing in [Doing::Working, Doing::Idle].repeat(40) {
            note_activity(&mut story.after("1m").writer, &id, doing, None).unwrap();
        }
        let (before, period) = (story.writer.effort().1, Period::ending(story.clock.now(), "10m".parse().unwrap()));
        let head = story.writer.head().unwrap();
        assert_eq!(
            read_team(&mut story.writer, World::at(head), period).unwrap().0.roles[0].agents[0].timeline.len(),
            10
        );
        story.writer.effort().1 - before
    };
    assert_eq!(rows_after_turns(), rows_after_turns());
}
