//! Cost follows the question: not history, and not other people's work.

use fairway_append::Writer;
use fairway_bench::stores;
use fairway_bench::stores::{Awkward, PROBE, TRACK};
use fairway_commands::review::route_review;
use fairway_commands::sessions::upsert_session;
use fairway_commands::tasks::{add_task, record_evidence};
use fairway_model::sessions::{Agent, Focus, Park, SessionEdit, Thread};
use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_model::{Caller, Party, Result, Span, Subject, TaskId};
use fairway_queries::{ReadyFilter, read_plan, ready_tasks, scope_of, snapshot_for_why, track_snapshot};
use fairway_rules::coordinator::PlanOptions;
use fairway_rules::reports::Period;
use fairway_rules::review::RouteRequest;
use fairway_rules::tasks::Edit;
use fairway_store::{Follower, Reader, Scope};
use fairway_tests::Sandbox;

/// The last two weeks of a 1x store, with no older history.
fn store(sandbox: Sandbox) -> (Writer, Sandbox) {
    sandbox.configure(stores::CONFIG);
    let mut writer = Writer::create(sandbox.project(), Caller::default()).unwrap();
    stores::present(&mut writer, 0..1).unwrap();
    (writer, sandbox)
}

fn id(typed: &str) -> TaskId {
    typed.parse().unwrap()
}

/// Statements and rows.
fn effort<T>(writer: &mut Writer, work: impl FnOnce(&mut Writer) -> Result<T>) -> (u64, u64) {
    let before = writer.effort();
    work(writer).unwrap();
    (writer.effort().0 - before.0, writer.effort().1 - before.1)
}

#[test]
fn one_task_costs_the_same_however_much_else_is_going_on() {
    let (mut writer, _sandbox) = store(Sandbox::uninitialised());
    let register = |writer: &mut Writer, agents: std::ops::Range<u32>| {
        for id in agents.map(|number| format!("agent-{number}")) {
            let thread = Some(Thread { provider: Agent::Codex, id, cwd: None });
            upsert_session(writer, SessionEdit { role: "backend".parse().ok(), thread, ..SessionEdit::default() })
                .unwrap();
        }
    };
    register(&mut writer, 0..1);
    let efforts = |writer: &mut Writer, task: &str| {
        let edit = Edit { title: Some("New".into()), role: "ui".parse().ok(), ..Edit::default() };
        let request = RouteRequest { reviewer: "ops".parse().ok(), ..RouteRequest::default() };
        [
            effort(writer, |writer| writer.snapshot(Scope::Task(id(PROBE)), None)),
            effort(writer, |writer| snapshot_for_why(writer, &id(PROBE), None)),
            effort(writer, |writer| writer.session_of_process("laptop", 4242)),
            effort(writer, |writer| add_task(writer, id(task), edit)),
            effort(writer, |writer| route_review(writer, &id(task), &request)),
        ]
    };
    let few = efforts(&mut writer, "NEW-1");
    stores::present(&mut writer, 1..4).unwrap();
    Awkward::Parked.add(&mut writer, 200).unwrap();
    register(&mut writer, 1..20);
    assert_eq!(efforts(&mut writer, "NEW-2"), few);
    assert!(few[0].0 <= 8 && few[3].0 <= 9, "each statement is a round trip: {few:?}");
}

#[test]
fn questions_about_open_work_cost_the_same_however_long_the_history() {
    let (mut writer, _sandbox) = store(Sandbox::uninitialised());
    let week = scope_of(Period::ending(writer.now(), Span::hours(7 * 24)));
    let efforts = |writer: &mut Writer| {
        [
            effort(writer, |writer| read_plan(writer, PlanOptions::default(), None)),
            effort(writer, |writer| ready_tasks(writer, &ReadyFilter::default())),
            effort(writer, |writer| track_snapshot(writer, &TRACK.parse()?, None)),
            effort(writer, |writer| writer.snapshot(week.clone(), None)),
        ]
    };
    let short = efforts(&mut writer);
    stores::archive(&mut writer, 0..1).unwrap();
    assert_eq!(efforts(&mut writer), short);
}

/// Rows do not show a scan that the engine makes and filters by itself. The bytes that the process reads do.
#[test]
#[cfg(target_os = "linux")]
fn no_daily_command_scans_the_history() {
    let (mut writer, sandbox) = store(Sandbox::empty());
    let commands = [
        "task-detail PROBE",
        "task-detail MISTYPED",
        "why PROBE",
        "log PROBE",
        "checkpoint record PROBE --summary Going",
        "ready",
        "search probe",
        "tree",
        "list --since 1d",
        "add Captured",
        "coordinator plan",
        "wait list",
        "wakes list",
        "review-waits wake",
        "session status",
        "memory packet --track track-0",
        "delivery report --since 7d",
    ];
    let bytes_read = |command: &&str| -> u64 {
        // A shell's count includes that of the children which it has waited for.
        let counts = sandbox.shell(&format!("fairway {command} > /dev/null 2>&1 || [ $? = 3 ]; cat /proc/$$/io")).ok();
        counts.stdout.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
    };
    stores::archive(&mut writer, 0..1).unwrap();
    drop(writer);
    // The backup takes up what was written here, once.
    let catch_up = || sandbox.ok("checkpoint record PROBE --summary Going");
    catch_up();
    let short = commands.each_ref().map(bytes_read);
    stores::archive(&mut Writer::open(sandbox.project(), Caller::default()).unwrap(), 1..4).unwrap();
    catch_up();
    for (command, short) in commands.iter().zip(short) {
        let long = bytes_read(command);
        assert!(
            long < short * 5 / 4 + 50_000,
            "`{command}` read {short} bytes, and {long} with four times the history"
        );
    }
}

#[test]
fn a_follower_pays_only_for_what_a_fact_touches() {
    let (mut writer, sandbox) = store(Sandbox::uninitialised());
    Awkward::Parked.add(&mut writer, 100).unwrap();
    let mut follower = Follower::new(Reader::open(sandbox.project()).unwrap());
    follower.poll().unwrap();
    let before = follower.store.effort();
    assert!(follower.poll().unwrap().subjects.is_empty());
    assert_eq!(follower.store.effort(), (before.0 + 1, before.1 + 1), "a poll at rest reads one row");

    writer.caller.session = "agent-PARKED-7".parse().ok();
    record_evidence(&mut writer, &id("PARKED-7"), Evidence::new("make".into(), EvidenceResult::Pass)).unwrap();
    let changed: Vec<_> = follower.poll().unwrap().subjects.iter().map(Subject::to_string).collect();
    assert_eq!(changed, ["task:PARKED-7", "session:agent-PARKED-7"]);
}

#[test]
fn why_reads_a_short_chain_of_dependencies_and_not_the_other_open_work() {
    let (mut writer, _sandbox) = store(Sandbox::uninitialised());
    for link in 0..10 {
        let dependencies = (link > 0).then(|| vec![id(&format!("LINK-{}", link - 1))]);
        let edit = Edit { title: Some("Link".into()), role: "ui".parse().ok(), dependencies, ..Edit::default() };
        add_task(&mut writer, id(&format!("LINK-{link}")), edit).unwrap();
        let caller = writer.caller.clone();
        let why = fairway_commands::tasks::why_now(&mut writer, &caller, &id(&format!("LINK-{link}")), None).unwrap();
        assert_eq!((why.root_cause, why.chain.len()), (id("LINK-0"), link));
    }
    let few = effort(&mut writer, |writer| snapshot_for_why(writer, &id("LINK-3"), None));
    stores::present(&mut writer, 1..2).unwrap();
    assert_eq!(effort(&mut writer, |writer| snapshot_for_why(writer, &id("LINK-3"), None)), few);
}

#[test]
fn the_limit_on_tasks_holds_and_costs_no_count_at_each_write() {
    let Some(_) = fairway_tests::require("sqlite3") else { return };
    let sandbox = Sandbox::empty();
    sandbox.ok("init");
    sandbox.ok("add T-1 --title One --role ui");
    // Rows stand in for the tasks, and a gap in the log for their facts.
    sandbox
        .shell(
            r#"sqlite3 .fairway/state.db "UPDATE facts SET seq = 2000000, body = json_set(body, '\$.seq', 2000000);
        INSERT INTO subjects SELECT 'task:Z' || value, 0, 0, 'done', 0, NULL FROM generate_series(1000001, 1999996)""#,
        )
        .ok();
    let mut writer = Writer::open(sandbox.project(), Caller::default()).unwrap();
    let add = |writer: &mut Writer, task| {
        add_task(writer, id(task), Edit { title: Some("More".into()), role: "ui".parse().ok(), ..Edit::default() })
    };
    let counted = effort(&mut writer, |writer| add(writer, "T-2"));
    assert!(effort(&mut writer, |writer| add(writer, "T-3")).0 < counted.0);
    add(&mut writer, "T-4").unwrap();
    assert!(add(&mut writer, "T-5").unwrap_err().message.contains("limit of 1000000 tasks"));
}

#[test]
fn one_agents_news_costs_the_same_however_much_others_have_open() {
    let (mut writer, _sandbox) = store(Sandbox::uninitialised());
    writer.caller.role = "scribe".parse().ok();
    let party = Party::Session(upsert_session(&mut writer, SessionEdit::default()).unwrap().id);
    let park = Park { role: writer.caller.role.clone(), ..Park::asked(Focus::Mine, false) };
    let efforts = |writer: &mut Writer| {
        [Scope::of_party(party.clone()), Scope::of_park(party.clone(), &park)]
            .map(|scope| effort(writer, |writer| writer.snapshot(scope, None)))
    };
    let few = efforts(&mut writer);
    stores::present(&mut writer, 1..4).unwrap();
    assert_eq!(efforts(&mut writer), few);
}

#[test]
fn the_limit_on_unfinished_tasks_holds_and_spares_finished_ones() {
    let Some(_) = fairway_tests::require("sqlite3") else { return };
    let sandbox = Sandbox::empty();
    sandbox.all("init\nadd T-1 --title One --role ui");
    sandbox
        .shell(
            r#"sqlite3 .fairway/state.db "UPDATE facts SET seq = 200000, body = json_set(body, '\$.seq', 200000);
        INSERT INTO subjects SELECT 'task:Z' || value, 0, 0, 'todo', 0, NULL FROM generate_series(100001, 199998)""#,
        )
        .ok();
    sandbox.ok("add T-2 --title Last --role ui");
    sandbox.run("add T-3 --title More --role ui").exits(1).says("limit of 100000 unfinished tasks");
    sandbox.write("old.yaml", "- { id: OLD, title: Old, role: ui, status: done }");
    sandbox.run("import old.yaml").exits(1).says("limit of 100000 unfinished tasks");
    sandbox.ok("import old.yaml --state-once");
}

/// A follower keeps every open task with all its facts, and the allocator rounds a task of more than 512 bytes up to 640.
#[test]
fn facts_and_tasks_stay_small() {
    let (fact, task) = (size_of::<fairway_model::Fact>(), size_of::<fairway_state::Task>() + 2 * size_of::<usize>());
    assert!(fact <= 80 && task <= 512, "a fact takes {fact} bytes, and a task {task}; box what is large and rare");
}
