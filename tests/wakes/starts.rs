//! Which agents are started, and when a person is told instead, on the fake clock and with the test as each agent.

mod holds;
mod team;

use std::ops::{Deref, DerefMut};

use fairway_append::Writer;
use fairway_commands::listening::park_as;
use fairway_commands::sessions::{note_activity, upsert_session};
use fairway_commands::tasks::{ClaimRequest, claim_task, record_checkpoint, set_status};
use fairway_commands::waits::{
    Selection, WaitRequest, add_wait, answer_wait, record_monitor_result, settle_waits, start_monitor,
};
use fairway_model::sessions::{Doing, Focus, Park, PidOrigin, SessionEdit, SessionEnd, SessionStatus};
use fairway_model::tasks::{Checkpoint, CheckpointState};
use fairway_model::waits::{AddedWait, Condition, Monitor, MonitorKind, MonitorOutcome, MonitorResult, Settled};
use fairway_model::{Caller, Role, Span};
use fairway_rules::decisions::status::StatusRequest;
use fairway_rules::starts::{Exited, StartQueue};
use fairway_rules::tasks::Edit;
use fairway_rules::waits::WaitFilter;
use fairway_store::Follower;
use fairway_tests::Story;
use fairway_watching::{Recruit, confirm_errand, record_exit, record_start, write_followed};

use crate::assert_has;
use crate::budgets::input;
use crate::timeline::{Timeline, delivered, id};

const TEAM: &str = "
[[roles]]
name = 'backend'
start = { command = ['agent'], max = 2 }
[[roles]]
name = 'ops'
start = { command = ['agent'] }
";

struct Night {
    timeline: Timeline,
    follower: Follower<Writer>,
    queue: StartQueue,
}

impl Night {
    fn new(config: &str) -> Self {
        let timeline = Timeline::new(config);
        let mut writer = timeline.connect();
        writer.caller = Caller { host: "here".into(), ..Caller::default() };
        Self { timeline, follower: Follower::new(writer), queue: StartQueue::default() }
    }

    /// Starts all that it may, each as "T-1 backend author".
    fn starts(&mut self) -> Vec<String> {
        let (mut started, config) = (Vec::new(), self.writer.config());
        let most = |role: &Role| config.start_of(role).map_or(0, |start| start.max as usize);
        loop {
            for subject in self.follower.poll().unwrap().subjects {
                let Some(task) = subject.task_id() else { continue };
                self.follower.project(&subject, |view| self.queue.update(view, task));
            }
            let Some(errand) = self.queue.next(self.follower.view(), most, |_| true).cloned() else { return started };
            write_followed(&mut self.follower, |tx| {
                let errand = confirm_errand(tx, &errand, most(&errand.role)).expect("the queue is up to date");
                let pid_origin =
                    PidOrigin { machine: None, boot: String::new(), namespace: String::new(), started: None };
                record_start(tx, &errand, Recruit { pid: 1, pid_origin, program: "agent" })
            })
            .unwrap();
            started.push(format!("{} {} {}", errand.task, errand.role, errand.duty));
        }
    }

    #[track_caller]
    fn expect(&mut self, starts: &[&str]) -> &mut Self {
        assert_eq!(self.starts(), starts);
        self
    }

    fn wait(&mut self, span: &str) -> &mut Self {
        self.after(span);
        self
    }

    /// Acts as the role's running agent on the task from now on, and gives its session.
    fn be(&mut self, task: &str, role: &str) -> String {
        let snapshot = self.snapshot();
        let mut running = snapshot.view().task(&id(task)).unwrap().running_agents();
        let session = running.find(|run| run.start.role.as_str() == role).unwrap().start.session_id.to_string();
        self.by(&format!("{role}/{session}"));
        session
    }

    /// Gives what its exit came to.
    fn exit(&mut self, task: &str, role: &str, code: i64) -> String {
        let session = self.be(task, role).parse().unwrap();
        let start = self.by("").snapshot().view().task(&id(task)).unwrap().run_of(&session).unwrap().start.id;
        let exit = write_followed(&mut self.follower, |tx| record_exit(tx, &id(task), start, Exited::WithCode(code)));
        exit.unwrap().unwrap().ending.to_string()
    }

    fn write_and_route(&mut self, task: &str) -> &mut Self {
        self.be(task, "backend");
        self.claim(task).route(task);
        assert_eq!(self.exit(task, "backend", 0), "finished");
        self
    }

    fn give(&mut self, task: &str, verdict: &str) -> &mut Self {
        self.review(task, "ops", verdict);
        assert_eq!(self.exit(task, "ops", 0), "finished");
        self
    }

    /// What a person has been told since this was last asked. No other wake may be due.
    #[track_caller]
    fn told(&mut self) -> String {
        self.silence();
        self.after("5s");
        self.silence();
        std::mem::take(&mut self.timeline.printed).join("\n")
    }

    fn acknowledge(&mut self, wait: &str) -> &mut Self {
        settle_waits(&mut self.by("").writer, Selection::Ids(vec![wait.into()]), Settled::Acknowledged, None).unwrap();
        self
    }
}

impl Deref for Night {
    type Target = Timeline;

    fn deref(&self) -> &Timeline {
        &self.timeline
    }
}

impl DerefMut for Night {
    fn deref_mut(&mut self) -> &mut Timeline {
        &mut self.timeline
    }
}

#[test]
fn a_spent_budget_holds_starts_and_leaves_a_running_agent_alone() {
    let mut night = Night::new(&format!("{TEAM}[budget]\ntask_tokens = 100\nday_tokens = 150"));
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).uses("T-1", input(100));
    night.write_and_route("T-1").expect(&[]).add("T-2", "ops");
    night.expect(&["T-2 backend author"]).uses("T-2", input(50));
    night.write_and_route("T-2").expect(&[]).add("T-3", "ops");
    let told = night.expect(&[]).told();
    assert_has(&told, "fairway budget renew --task T-1");
    assert_has(&told, "today has used 150 tokens");
    assert_eq!(night.wait("10m").expect(&[]).told(), "");

    fairway_commands::budget::renew_budget(&mut night.writer, None).unwrap();
    night.expect(&["T-2 ops reviewer", "T-3 backend author"]).give("T-2", "approve");
    night.expect(&["T-2 backend author"]);
    fairway_commands::budget::renew_budget(&mut night.writer, Some(&id("T-1"))).unwrap();
    night.expect(&["T-1 ops reviewer"]);
}

#[test]
fn a_task_goes_from_ready_to_done_with_an_agent_only_while_there_is_something_to_do() {
    let mut night = Night::new(TEAM);
    night.expect(&[]).add("T-1", "ops");
    let author = night.expect(&["T-1 backend author"]).be("T-1", "backend");
    night.write_and_route("T-1").expect(&["T-1 ops reviewer"]).give("T-1", "changes");
    assert_eq!(night.expect(&["T-1 backend author"]).be("T-1", "backend"), author);
    night.write_and_route("T-1").expect(&["T-1 ops reviewer"]).give("T-1", "approve");
    assert_eq!(night.expect(&["T-1 backend author"]).be("T-1", "backend"), author);
    night.set_status("T-1", "done");
    assert_eq!(night.exit("T-1", "backend", 0), "finished");
    assert_eq!(night.wait("48h").expect(&[]).told(), "");
}

#[test]
fn max_counts_an_agent_until_it_exits_and_work_under_way_goes_first() {
    let mut night = Night::new(TEAM);
    (1..=4).for_each(|number| _ = night.add(&format!("T-{number}"), "ops"));
    night.expect(&["T-1 backend author", "T-2 backend author"]);
    night.write_and_route("T-1").expect(&["T-1 ops reviewer", "T-3 backend author"]).give("T-1", "approve");
    night.by("").set_status("T-2", "cancelled");
    night.expect(&[]).follower = Follower::new(night.by("").connect());
    night.queue = StartQueue::default();
    night.expect(&[]).exit("T-2", "backend", 0);
    assert_eq!(night.expect(&["T-1 backend author"]).told(), "");
}

#[test]
fn an_agent_that_keeps_dying_is_taken_over_after_longer_pauses_and_then_goes_to_a_person() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    let mut sessions = Vec::new();
    for (too_soon, rest) in [("1s", "1s"), ("9s", "1s"), ("0s", "0s")] {
        sessions.push(night.expect(&["T-1 backend author"]).be("T-1", "backend"));
        night.claim("T-1");
        assert_eq!(night.exit("T-1", "backend", 137), "died");
        night.wait(too_soon).expect(&[]).wait(rest);
    }
    sessions.dedup();
    assert_eq!(sessions.len(), 3);
    let told = night.told();
    assert_has(&told, "backend was started 3 times, and the last agent died with exit code 137");
    assert_has(&told, "first remove what stops its agent, then: fairway wait ack start:T-1");
    assert_eq!(night.wait("24h").expect(&[]).told(), "");
    night.acknowledge("start:T-1").expect(&["T-1 backend author"]).write_and_route("T-1");
}

#[test]
fn a_reviewer_that_records_nothing_is_asked_again_and_then_goes_to_a_person() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).write_and_route("T-1");
    for _ in 0..3 {
        assert_eq!(night.expect(&["T-1 ops reviewer"]).exit("T-1", "ops", 0), "recorded_nothing");
        night.expect(&[]).wait("10s");
    }
    assert_has(night.expect(&[]).told(), "ops was started 3 times, and the last agent recorded nothing");
}

#[test]
fn an_author_that_only_ever_releases_and_claims_its_task_runs_out_of_turns() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    for _ in 0..10 {
        night.expect(&["T-1 backend author"]).be("T-1", "backend");
        night.claim("T-1").set_status("T-1", "todo");
        assert_eq!(night.exit("T-1", "backend", 0), "unfinished");
    }
    assert_has(night.wait("1h").expect(&[]).told(), "backend was started 10 times");
}

#[test]
fn a_role_whose_agents_die_on_every_task_rests_before_it_spoils_the_backlog() {
    let mut night = Night::new(&TEAM.replace("max = 2", "max = 1"));
    (1..=9).for_each(|number| _ = night.add(&format!("T-{number}"), "ops"));
    for task in ["T-1", "T-2", "T-3"] {
        night.expect(&[&format!("{task} backend author")]).exit(task, "backend", 1);
    }
    night.wait("9s").expect(&[]).wait("1s").expect(&["T-1 backend author"]);
}

#[test]
fn a_usage_limit_rests_the_role_until_it_resets_and_costs_the_task_no_try() {
    let mut night = Night::new(&TEAM.replace("max = 2", "max = 1"));
    night.add("T-1", "ops").add("T-2", "ops");
    let session = night.expect(&["T-1 backend author"]).be("T-1", "backend");
    night.claim("T-1");
    for reset in ["11:00", "12:00", "13:00", "14:00"] {
        let (writer, id) = (&mut night.writer, session.parse().unwrap());
        note_activity(writer, &id, Doing::Working, None).unwrap();
        note_activity(writer, &id, Doing::OutOfUsage, Some(Story::time(reset))).unwrap();
        assert_eq!(night.exit("T-1", "backend", 1), "out_of_usage");
        assert_eq!(night.wait("50m").expect(&[]).told(), "");
        night.at(reset);
        assert_eq!(night.expect(&["T-1 backend author"]).be("T-1", "backend"), session);
    }
}

#[test]
fn a_usage_limit_that_outlasts_the_night_goes_to_a_person_who_can_end_the_rest() {
    let mut night = Night::new(&TEAM.replace("max = 2", "max = 1"));
    night.add("T-1", "ops").add("T-2", "ops");
    let session = night.expect(&["T-1 backend author"]).be("T-1", "backend").parse().unwrap();
    let writer = &mut night.claim("T-1").writer;
    let reset = writer.now() + fairway_model::Span::hours(72);
    note_activity(writer, &session, Doing::OutOfUsage, Some(reset)).unwrap();
    assert_eq!(night.exit("T-1", "backend", 1), "out_of_usage");
    let told = night.expect(&[]).told();
    assert_has(&told, &format!("no agent of backend is started until {reset}"));
    assert_has(&told, "fairway wait ack start:T-1");
    assert_eq!(night.wait("8h").expect(&[]).told(), "");
    night.acknowledge("start:T-1").expect(&["T-1 backend author"]);
}

#[test]
fn only_a_person_lets_stalled_agents_go_on() {
    let mut night = Night::new(&format!("watcher.max_review_rounds = 1\n{TEAM}"));
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).write_and_route("T-1").expect(&["T-1 ops reviewer"]).give("T-1", "changes");
    for agent in ["backend/theirs", "coordinator"] {
        let mut acknowledge = |which| settle_waits(&mut night.by(agent).writer, which, Settled::Acknowledged, None);
        let refusal = acknowledge(Selection::Ids(vec!["start:T-1".into()])).unwrap_err();
        assert_has(refusal.message, "only a person");
        let all = acknowledge(Selection::Matching(WaitFilter::default())).unwrap();
        assert!(all.iter().all(|row| row.wait_id.to_string() != "start:T-1"));
    }
    assert_has(night.expect(&[]).told(), "gone round too often");
}

#[test]
fn an_author_whose_ci_runs_keep_failing_runs_out_of_turns() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    for run in 0..20 {
        night.expect(&["T-1 backend author"]).be("T-1", "backend");
        let monitor = Monitor::new(format!("run-{run}").parse().unwrap(), MonitorKind::Ci);
        start_monitor(&mut night.claim("T-1").writer, &id("T-1"), monitor.clone()).unwrap();
        assert_eq!(night.exit("T-1", "backend", 0), "finished");
        let (monitor_id, result) = (monitor.monitor_id, MonitorOutcome::Fail);
        let end = MonitorResult { monitor_id, result, artifact_path: None, duration_seconds: None, notes: None };
        record_monitor_result(&mut night.writer, end).unwrap();
    }
    assert_has(night.expect(&[]).told(), "backend was started 20 times");
    night.acknowledge("start:T-1").expect(&["T-1 backend author"]);
}

#[test]
fn a_role_with_room_for_no_agent_is_one_that_starts_none() {
    let mut night = Night::new(&TEAM.replace("['agent'] }", "['agent'], max = 0 }"));
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).write_and_route("T-1").expect(&[]).wait("2m");
    assert_has(night.told(), "the ops review");
}

#[test]
fn a_review_that_goes_round_too_often_waits_for_a_person() {
    let mut night = Night::new(&format!("watcher.max_review_rounds = 2\n{TEAM}"));
    night.add("T-1", "ops");
    for _ in 0..2 {
        night
            .expect(&["T-1 backend author"])
            .write_and_route("T-1")
            .expect(&["T-1 ops reviewer"])
            .give("T-1", "changes");
    }
    assert_has(night.wait("1h").expect(&[]).told(), "ops has asked for changes 2 times");
    night.acknowledge("start:T-1").expect(&["T-1 backend author"]).write_and_route("T-1");
    night.expect(&["T-1 ops reviewer"]).give("T-1", "changes").expect(&["T-1 backend author"]);
}

#[test]
fn an_author_that_routes_again_after_the_limit_gets_no_reviewer_and_a_person_is_told_once() {
    let mut night = Night::new(&format!("watcher.max_review_rounds = 1\n{TEAM}"));
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).be("T-1", "backend");
    night.claim("T-1").route("T-1");
    assert_has(night.expect(&["T-1 ops reviewer"]).give("T-1", "changes").told(), "gone round too often");
    assert_eq!(night.write_and_route("T-1").expect(&[]).told(), "");
}

#[test]
fn an_author_that_keeps_making_news_for_itself_is_stopped_however_well_its_turns_end() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    for _ in 0..20 {
        night.expect(&["T-1 backend author"]).be("T-1", "backend");
        let writer = &mut night.claim("T-1").writer;
        let wait = AddedWait::new(Condition::Manual, writer.caller.party());
        add_wait(writer, WaitRequest { task_id: Some(id("T-1")), deadline: "1m".parse().ok(), wait }).unwrap();
        assert_eq!(night.exit("T-1", "backend", 0), "finished");
        night.wait("1m");
    }
    assert_has(night.expect(&[]).told(), "backend was started 20 times");
}

#[test]
fn a_question_holds_no_place_and_its_answer_brings_the_author_back() {
    let mut night = Night::new(&TEAM.replace("max = 2", "max = 1"));
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).be("T-1", "backend");
    let writer = &mut night.claim("T-1").writer;
    let wait = AddedWait { reason: Some("Which?".into()), ..AddedWait::new(Condition::Answer, writer.caller.party()) };
    let question = add_wait(writer, WaitRequest { task_id: Some(id("T-1")), deadline: None, wait }).unwrap();
    assert_eq!(night.exit("T-1", "backend", 0), "finished");
    assert_has(night.wait("8h").expect(&[]).told(), "Question: Which?");
    answer_wait(&mut night.writer, &question.wait_id.to_string(), "That one".into()).unwrap();
    night.expect(&["T-1 backend author"]).write_and_route("T-1");
}

#[test]
fn an_agent_that_runs_on_and_records_nothing_is_shown_to_a_person_and_not_replaced() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    assert_eq!(night.expect(&["T-1 backend author"]).wait("29m").told(), "");
    assert_has(night.wait("1m").expect(&[]).told(), "its agent is running, and records nothing");
}

#[test]
fn a_task_with_no_role_starts_one_author_and_another_role_if_that_one_fails() {
    let mut night = Night::new(&format!("{TEAM}[[roles]]\nname = 'docs'\nstart.command = ['agent']"));
    night.add_with("T-1", "ops", Edit { role: Some(Role::anyone()), ..Edit::default() });
    night.expect(&["T-1 backend author"]).exit("T-1", "backend", 1);
    night.wait("2s").expect(&["T-1 docs author"]);
}

#[test]
fn a_started_session_claims_its_own_task_and_no_other() {
    let mut night = Night::new(&TEAM.replace("max = 2", "max = 1"));
    night.add("T-2", "ops");
    night.expect(&["T-2 backend author"]).add_with("T-1", "ops", Edit { sequence: Some(Some(1)), ..Edit::default() });
    night.be("T-2", "backend");
    assert_eq!(claim_task(&mut night.writer, ClaimRequest::default()).unwrap().0.id, id("T-2"));
    let other = claim_task(&mut night.writer, ClaimRequest { id: Some(id("T-1")), ..ClaimRequest::default() });
    assert_eq!(other.unwrap_err().message, "this session was started for T-2, and takes no other work");
}

#[test]
fn a_session_that_someone_else_started_keeps_its_task_until_it_is_over() {
    let mut night = Night::new(TEAM);
    upsert_session(&mut night.by("backend/theirs").writer, SessionEdit::default()).unwrap();
    night.in_review("T-1", "ops");
    night.expect(&["T-1 ops reviewer"]).give("T-1", "changes").wait("10m").expect(&[]);
    let end = SessionEnd { status: SessionStatus::Failed, reason: None, exit_code: None };
    fairway_commands::sessions::end_session(&mut night.writer, &"theirs".parse().unwrap(), end).unwrap();
    night.expect(&["T-1 backend author"]).write_and_route("T-1");
}

#[test]
fn a_mute_holds_a_start() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    fairway_commands::mute::mute(&mut night.writer, None, "1h".parse().unwrap()).unwrap();
    night.wait("59m").expect(&[]).wait("1m").expect(&["T-1 backend author"]);
}

#[test]
fn a_person_is_told_once_of_ready_work_for_a_role_with_no_agent() {
    let mut night = Night::new(&format!("{TEAM}[[roles]]\nname = 'design'"));
    night.add_with("T-1", "ops", Edit { role: Some("design".parse().unwrap()), ..Edit::default() });
    assert_eq!(night.expect(&[]).told(), "");
    assert_has(night.wait("1m").told(), "no agent in role design is there to hear of it");
    assert_eq!(night.wait("3h").told(), "");
}

#[test]
fn a_person_is_told_once_of_work_under_way_that_no_agent_has() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops").by("backend").claim("T-1");
    assert_eq!(night.expect(&[]).wait("119m").told(), "");
    assert_has(night.wait("1m").told(), "fairway set-status T-1 todo");
    assert_eq!(night.wait("3h").told(), "");
    night.by("").set_status("T-1", "todo");
    night.expect(&["T-1 backend author"]);
}

#[test]
fn an_agent_that_asks_before_it_claims_is_not_started_again_until_the_answer() {
    let mut night = Night::new(TEAM);
    night.add("T-1", "ops");
    night.expect(&["T-1 backend author"]).be("T-1", "backend");
    let writer = &mut night.writer;
    let wait =
        AddedWait { reason: Some("Which colour?".into()), ..AddedWait::new(Condition::Answer, writer.caller.party()) };
    let asked = add_wait(writer, WaitRequest { task_id: Some(id("T-1")), deadline: None, wait }).unwrap();
    night.exit("T-1", "backend", 0);
    assert_has(night.wait("1m").expect(&[]).told(), "Which colour?");
    answer_wait(&mut night.by("").writer, &asked.wait_id.to_string(), "Blue".into()).unwrap();
    night.expect(&["T-1 backend author"]);
}
