//! Writers that race on Postgres, against a model: the same writes, one at a time, on SQLite.

use std::collections::BTreeMap;
use std::time::Duration;

use fairway_append::{Record, Writer};
use fairway_commands::sessions::{end_session, upsert_session};
use fairway_commands::tasks::{
    ClaimRequest, StatusRequest, add_task, claim_task, record_handoff, set_status, update_task,
};
use fairway_commands::waits::{WaitRequest, add_wait};
use fairway_model::sessions::{Agent, SessionEdit, SessionEnd, SessionStatus, Thread};
use fairway_model::usage::Usage;
use fairway_model::waits::{AddedWait, Condition};
use fairway_model::{Caller, ErrorKind, Event, ManualClock, Result, Span, Subject, TaskId, Time};
use fairway_rules::tasks::Edit;
use fairway_store::{Heartbeat, Lease, Location, Project};
use fairway_tests::{Distance, Sandbox, Story, Traffic};
use fairway_watching::record_usage;
use serde_json::{Value, json};

use crate::rig::{Rig, on_postgres};

const WRITERS: u64 = 4;
const WRITES_EACH: u64 = 30;
const TASKS: usize = 6;
const CONFIG: &str = "[budget]\nday_tokens = 1000000000\n";

/// Long enough for the writers to decide at the same time.
const ROUND_TRIP: Duration = Duration::from_millis(4);

fn task(number: usize) -> TaskId {
    format!("R-{number}").parse().unwrap()
}

fn open(project: Project) -> Writer {
    let (mut writer, clock) = (Writer::open(project, Caller::default()).unwrap(), ManualClock::default());
    clock.set(Story::time("09:00"));
    writer.set_clock(clock);
    writer
}

fn open_through(sandbox: &Sandbox, distance: &Distance) -> Writer {
    let mut project = sandbox.project();
    project.database = Location::parse(&distance.url, &sandbox.root).unwrap();
    open(project)
}

fn new_task() -> Edit {
    Edit { title: Some("Race".into()), role: "backend".parse().ok(), ..Edit::default() }
}

fn prepare(sandbox: &Sandbox) -> Writer {
    sandbox.configure(CONFIG);
    let mut writer = open(sandbox.project());
    (0..TASKS).for_each(|number| drop(add_task(&mut writer, task(number), new_task()).unwrap()));
    writer
}

/// The write that `seed` stands for, which its facts name as their host. It gives what its caller is told.
fn write(writer: &mut Writer, seed: u64) -> Result<Value> {
    let mut dice = fastrand::Rng::with_seed(seed);
    let (id, other, session) = (task(dice.usize(..TASKS)), task(dice.usize(..TASKS)), format!("s{}", dice.u8(..2)));
    let role = "backend".parse().ok();
    writer.caller = Caller { user: "racer".into(), host: seed.to_string(), role, ..Caller::default() };
    let status = |status: &str| StatusRequest { status: status.into(), reopen: true, ..StatusRequest::default() };
    Ok(match dice.u8(..14) {
        0 => json!(add_task(writer, None, new_task())?),
        1 => json!(add_task(writer, None, Edit { parent_id: Some(Some(id)), ..new_task() })?),
        2 => json!(update_task(writer, &id, Edit { dependencies: Some(vec![other]), ..Edit::default() }, None)?),
        3 => json!(claim_task(writer, ClaimRequest { id: Some(id), ..ClaimRequest::default() })?.0),
        4 => json!(claim_task(writer, ClaimRequest::default())?.0),
        5 => json!(set_status(writer, &id, status("done"))?),
        6 => json!(set_status(writer, &id, status("todo"))?),
        7 => json!(record_handoff(writer, &id, "ops".parse()?, "Over to you".into())?),
        8 => {
            writer.caller.request_id = Some(format!("once-{}", dice.u8(..3)));
            json!(record_handoff(writer, &id, "ops".parse()?, "Once".into())?)
        }
        9 => {
            let wait = AddedWait::new(Condition::CiFinished, writer.caller.party());
            json!(add_wait(writer, WaitRequest { task_id: Some(id), deadline: None, wait })?)
        }
        10 | 11 => {
            let usage = Usage { provider: "codex".into(), input_tokens: Some(dice.u64(1..99)), ..Usage::default() };
            json!(record_usage(writer, &id, usage)?)
        }
        12 => {
            let thread = Some(Thread { provider: Agent::Codex, id: session.clone(), cwd: Some("/".into()) });
            let edit = SessionEdit { id: session.parse().ok(), task_id: Some(id), thread, ..SessionEdit::default() };
            json!(upsert_session(writer, edit)?)
        }
        _ => {
            let end = SessionEnd { status: SessionStatus::Ended, reason: None, exit_code: None };
            json!(end_session(writer, &session.parse()?, end)?)
        }
    })
}

/// Has each writer do `work` at once, with its number.
fn race<T: Send>(sandbox: &Sandbox, work: impl Fn(&mut Writer, u64) -> T + Sync) -> (Vec<T>, Traffic) {
    let distance = Distance::to(sandbox.postgres_url().unwrap(), ROUND_TRIP);
    let mut writers: Vec<_> = (0..WRITERS).map(|_| open_through(sandbox, &distance)).collect();
    let results = std::thread::scope(|scope| {
        let work = &work;
        let racing = writers.iter_mut().zip(0..).map(|(writer, number)| scope.spawn(move || work(writer, number)));
        racing.collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    (results, distance.take_traffic())
}

#[test]
fn racing_writers_leave_the_log_and_get_the_answers_that_they_would_one_at_a_time() {
    let races: u64 = std::env::var("FAIRWAY_RACES").map_or(1, |races| races.parse().unwrap());
    for first_seed in (0..races).map(|race| race * WRITERS * WRITES_EACH) {
        let Some(sandbox) = on_postgres(&[]) else { return };
        let mut reader = prepare(&sandbox);
        let prepared = reader.head().unwrap();
        let (told, traffic) = race(&sandbox, |writer, number| {
            let seeds = (0..WRITES_EACH).map(|turn| first_seed + number * WRITES_EACH + turn);
            seeds.map(|seed| (seed, write(writer, seed))).collect::<Vec<_>>()
        });
        let told: BTreeMap<_, _> = told.into_iter().flatten().collect();
        assert!(told.values().all(|told| told.as_ref().err().is_none_or(|error| error.kind != ErrorKind::TryAgain)));

        let log = reader.facts_after(None, prepared, i64::MAX).unwrap();
        let seed_of = |actor: String| actor.rsplit_once('@').unwrap().1.parse().unwrap();
        let mut order: Vec<u64> = log.iter().map(|fact| seed_of(fact.actor.to_string())).collect();
        order.dedup();
        assert!(order.len() > told.len() / 3 && !order.is_sorted(), "too few writes met: {order:?}");
        // Each write under the lock leaves a transaction open at least once.
        assert!(traffic.left_open < order.len(), "the {} writes queued, and did not race: {traffic:?}", order.len());

        let alone = Sandbox::empty();
        alone.ok("init");
        let mut model = prepare(&alone);
        for seed in order {
            assert_eq!(told[&seed], write(&mut model, seed), "write {seed}");
        }
        assert_eq!(log, model.facts_after(None, prepared, i64::MAX).unwrap());
        sandbox.ok("db check");
    }
}

#[test]
fn writers_that_all_change_one_lease_lose_no_update_and_none_starves() {
    const TURNS: usize = 8;
    let Some(sandbox) = on_postgres(&[]) else { return };
    race(&sandbox, |writer, _| {
        for _ in 0..TURNS {
            let counted = writer.write(|tx| {
                let before: Heartbeat = tx.reader.leased("tally")?.unwrap_or_default();
                let value = Heartbeat { remark: before.remark + "|", ..Heartbeat::default() };
                tx.put_lease(&Lease { holder: "tally".into(), expires_at: tx.now, value })
            });
            counted.unwrap();
        }
    });
    let tally: Heartbeat = open(sandbox.project()).leased("tally").unwrap().unwrap();
    assert_eq!(tally.remark.len(), WRITERS as usize * TURNS);
}

fn mute(seconds: i64) -> Event {
    Event::Muted { task_id: None, until: Time::default() + Span::seconds(seconds) }
}

#[test]
fn a_write_is_decided_again_without_the_lock_if_what_it_only_read_has_changed_or_has_appeared() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    let distance = Distance::to(sandbox.postgres_url().unwrap(), Duration::ZERO);
    let (rival, mut writer) = (std::cell::RefCell::new(prepare(&sandbox)), open_through(&sandbox, &distance));
    for (id, facts_after) in [(task(0), 2), (task(TASKS), 1)] {
        let has_raced = std::cell::Cell::new(false);
        let recorded = writer.write(|tx| {
            tx.load_subjects([&Subject::from(&id)])?;
            let facts = tx.view().find_task(&id).map_or(0, |task| task.facts.len());
            if !has_raced.replace(true) {
                let rival = &mut *rival.borrow_mut();
                match facts {
                    0 => drop(add_task(rival, id.clone(), new_task())?),
                    _ => drop(record_handoff(rival, &id, "ops".parse()?, "Meanwhile".into())?),
                }
            }
            tx.record(Subject::Project, mute(facts as i64))
        });
        assert_eq!(rival.borrow_mut().fact(recorded.unwrap()).unwrap().unwrap().event, mute(facts_after));
    }
    assert_eq!(distance.take_traffic().left_open, 0);
}

#[test]
fn a_writer_that_loses_every_race_is_served_under_the_lock() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    let (mut writer, rival) = (open(sandbox.project()), std::cell::RefCell::new(open(sandbox.project())));
    let recorded = writer.write(|tx| {
        let seq = tx.record(Subject::Project, mute(0))?;
        if !tx.reader.parts().0.in_transaction {
            rival.borrow_mut().write(|tx| tx.record(Subject::Project, mute(1)))?;
        }
        Ok(seq)
    });
    assert!(recorded.unwrap() == sandbox.facts() && sandbox.facts() > 2);
    assert_eq!(writer.fact(sandbox.facts()).unwrap().unwrap().event, mute(0));
}

#[test]
fn a_fact_that_is_computed_from_its_own_number_is_right_although_others_take_numbers() {
    let Some(sandbox) = on_postgres(&[]) else { return };
    sandbox.add("T-1");
    let (mut writer, rival) = (open(sandbox.project()), std::cell::RefCell::new(open(sandbox.project())));
    let recorded = writer.write(|tx| {
        let seq = tx.record(Subject::Project, mute(tx.next_seq() % 1000))?;
        if !tx.reader.parts().0.in_transaction {
            record_handoff(&mut rival.borrow_mut(), &"T-1".parse()?, "ops".parse()?, "Elsewhere".into())?;
        }
        Ok(seq)
    });
    let seq = recorded.unwrap();
    assert_eq!(writer.fact(seq).unwrap().unwrap().event, mute(seq));
}
