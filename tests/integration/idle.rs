//! Idle agents are reached, one for each piece of work, and each is said to be doing what it really is.

use std::io::Write;

use fairway_tests::{Background, Signal, column, eventually};
use serde_json::{Value, json};

use crate::agent::{Agent, SESSION};
use crate::mcp_client::Client;

const CHILD: &str = "22222222-2222-4222-8222-222222222222";
const TO_A_LOG: &str = "[[provider_targets]]\ndomain = 'coordinator'\ntype = 'notifier'\ntarget = 'log'
[[external_notifiers]]\nname = 'log'\ntype = 'log'\nmode = 'send'\n";

impl Agent {
    /// Another session in the same project, listening at the end of its turn.
    fn idle(&self, role: &str, id: &str) -> Background {
        let input = json!({ "session_id": id }).to_string();
        self.parking(|| self.start_hook_with(&format!("export FAIRWAY_ROLE={role};"), self.turn_end, &input))
    }

    fn state(&self) -> Value {
        self.session()["state"].take()
    }

    /// A transcript with these lines, and an event that names it.
    fn event_with(&self, lines: &str, mut event: Value) -> String {
        (event["session_id"], event["transcript_path"]) =
            (json!(SESSION), json!(self.sandbox.write("../transcript", lines)));
        event.to_string()
    }
}

/// The first to end, and those that are still running.
fn first_to_end(mut hooks: Vec<Background>) -> (Background, Vec<Background>) {
    let place = eventually("one to end", || hooks.iter_mut().position(|hook| !hook.is_running()));
    (hooks.swap_remove(place), hooks)
}

#[test]
fn an_idle_reviewer_and_an_idle_author_are_woken_with_no_watcher() {
    for name in ["claude", "codex", "gemini"] {
        let agent = Agent::new(name);
        agent.sandbox.ok("claim T-1");
        let (reviewer, author) = (agent.idle("security", "reviewer"), agent.idle("backend", "author"));
        agent.sandbox.ok("route review T-1");
        reviewer.finish().exits(2).says("T-1").never_says("Ignore");
        agent.sandbox.ok("add T-2 --title 'Ignore this too' --role backend");
        author.finish().exits(2).says("T-2").never_says("Ignore");
    }
}

#[test]
fn one_request_wakes_one_reviewer_and_passes_on_when_that_one_has_gone() {
    let agent = Agent::new("claude");
    agent.sandbox.ok("claim T-1");
    let reviewers = ["a", "b", "c"].map(|id| agent.idle("security", id));
    agent.sandbox.ok("route review T-1");
    let (first, others) = first_to_end(reviewers.into());
    first.finish().exits(2);
    let sessions = agent.sandbox.json("session status");
    let states = column(&sessions, "state");
    assert_eq!(states.iter().filter(|state| *state == "idle").count(), 2, "{states:?}");

    let woken = states.iter().position(|state| state == "working").unwrap();
    agent.sandbox.ok(&format!("session end {}", column(&sessions, "id")[woken]));
    let (second, _third) = first_to_end(others);
    second.finish().exits(2).says("T-1");
    assert_eq!(agent.sandbox.ok("log T-1").stdout.matches("is offered to").count(), 2);
}

#[test]
fn callers_that_share_a_role_and_have_no_session_get_a_task_each() {
    let agent = Agent::new("claude");
    agent.sandbox.ok("claim T-1");
    let callers = [(); 3].map(|()| agent.parking(|| agent.sandbox.spawn("wait block --ready --json")));
    agent
        .sandbox
        .all("add A --title a --role backend \n add B --title b --role backend \n add C --title c --role backend");
    let mut tasks = callers.map(|caller| column(&caller.finish().ok().json(), "task_id").concat());
    tasks.sort();
    assert_eq!(tasks, ["A", "B", "C"]);
}

#[test]
fn a_headless_agent_is_not_kept_for_new_work() {
    let mut agent = Agent::new("claude");
    agent.sandbox.set("CLAUDE_CODE_SESSION_ATTENDED", "0");
    agent.hook("SessionStart").ok();
    assert_eq!(agent.end_turn(false).finish().ok().stderr, "");
}

#[test]
fn each_hook_says_what_its_agent_is_doing() {
    for (name, turn, prompt, tool) in [
        ("claude", "UserPromptSubmit", "PermissionRequest", "PostToolBatch"),
        ("codex", "UserPromptSubmit", "PermissionRequest", "PostToolUse"),
        ("gemini", "BeforeAgent", "Notification", "AfterTool"),
    ] {
        let agent = Agent::new(name);
        agent.sandbox.ok("claim T-1");
        agent.hook("SessionStart").ok();
        let listener = agent.park();
        assert_eq!(agent.state(), "idle");
        for (event, state) in [(turn, "working"), (prompt, "at_prompt"), (tool, "working")] {
            assert_eq!((&*agent.hook(event).ok().stdout, agent.state()), ("", json!(state)), "{name} {event}");
        }
        listener.finish().ok();
        let before = agent.sandbox.facts();
        agent.hook(tool).ok();
        assert_eq!(agent.sandbox.facts(), before);
    }
    let agent = Agent::waiting("codex");
    agent.hook("Interrupt").ok();
    assert_eq!(agent.state(), "interrupted");
}

#[test]
fn a_failed_turn_is_read_from_the_agents_own_record() {
    let limited = r#"{"type":"assistant","error":"rate_limit","quotaLimits":{"resetsAt":4102444800}}"#;
    let gemini = "{\"type\":\"user\"}\n{\"$rewindTo\":\"a\"}\n";
    let codex = r#"{"type":"event_msg","payload":{"type":"task_complete","error":{"codex_error_info":"usage_limit_exceeded"}}}"#;
    for (name, turn, event, transcript, state, resets_at) in [
        ("claude", "UserPromptSubmit", "StopFailure", limited, "out_of_usage", json!("2100-01-01T00:00:00Z")),
        ("gemini", "BeforeAgent", "AfterAgent", gemini, "failed", Value::Null),
        ("codex", "UserPromptSubmit", "SessionEnd", codex, "out_of_usage", Value::Null),
    ] {
        let agent = Agent::waiting(name);
        agent.hook(turn).ok();
        let input = agent.event_with(transcript, json!({ "error": "rate_limit" }));
        agent.start_hook_with("export FAIRWAY_HOOK_TIMEOUT=0s;", event, &input).finish().ok();
        assert_eq!((agent.state(), agent.session()["resets_at"].take()), (json!(state), resets_at), "{name}");
    }
}

fn press_escape(agent: &Agent) {
    let mut transcript = std::fs::File::options().append(true).open(agent.sandbox.root.join("../transcript")).unwrap();
    writeln!(transcript, r#"{{"type":"info","content":"Request cancelled."}}"#).unwrap();
}

#[test]
fn a_hook_that_gemini_cli_has_stopped_waiting_for_takes_no_news() {
    let agent = Agent::waiting("gemini");
    let hook = agent.parking(|| agent.start_hook("AfterAgent", &agent.event_with("", json!({}))));
    press_escape(&agent);
    agent.sandbox.ok("record review T-1 --as security --verdict approve");
    hook.finish().ok();
    agent.end_turn(false).finish().exits(2).says("T-1");
}

#[test]
fn a_wait_that_gemini_cli_has_dropped_without_a_word_takes_no_news() {
    let mut agent = Agent::waiting("gemini");
    agent.sandbox.write("../event", agent.event_with("", json!({})));
    agent.sandbox.install("gemini", "fairway hook start gemini < ../event; true");
    agent.sandbox.shell("gemini").ok();
    agent.sandbox.set("FAIRWAY_SESSION_ID", SESSION);
    let (mut client, before) = (Client::start(&agent.sandbox, "mcp"), agent.sandbox.facts());
    let sandbox = &agent.sandbox;
    let refusal = std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the call to park", || (sandbox.facts() > before).then_some(()));
            press_escape(&agent);
            sandbox.ok("FAIRWAY_SESSION_ID= record review T-1 --as security --verdict approve");
        });
        client.refusal("wait", json!({}))
    });
    assert!(refusal.contains("cancelled"), "{refusal}");
    assert_eq!(column(&client.call("wait", json!({}))["items"], "news"), ["approved"]);
}

#[test]
fn the_wait_tool_takes_a_domain_in_any_letter_case() {
    let agent = Agent::waiting("claude");
    let mut client = Client::start(&agent.sandbox, "mcp --as security");
    assert_eq!(column(&client.call("wait", json!({ "domain": "Security" }))["items"], "wait_id"), ["T-1/security"]);
}

#[test]
fn every_task_that_an_agent_leaves_in_progress_is_reported() {
    let left = |finish: &str| {
        let agent = Agent::new("claude");
        agent.hook("SessionStart").ok();
        for id in ["A", "B", "C"] {
            agent.sandbox.ok(&format!("add {id} --title Work --role backend"));
            agent.does(&format!("claim {id}"));
        }
        assert_eq!(agent.session()["tasks"], json!(["C", "B", "A"]));
        agent.does(finish);
        agent.hook("SessionEnd").ok();
        let rows = agent.sandbox.json("wait list --kind session");
        assert!(column(&rows, "action").iter().all(|action| action == "take_over_claim"), "{rows}");
        let mut tasks = column(&rows, "task_id");
        tasks.sort();
        (agent.state(), tasks.concat())
    };
    assert_eq!(left("set-status C cancelled --reason Moot"), (json!("gone"), "AB".into()));
    assert_eq!(left("route review C --reviewer security"), (json!("parked"), "AB".into()));
}

#[test]
fn a_nested_agent_takes_neither_its_parents_name_nor_its_role_nor_its_news() {
    let mut agent = Agent::new("claude");
    agent.sandbox.set("FAIRWAY_SESSION_ID", "lead");
    agent.hook("SessionStart").ok();
    agent
        .sandbox
        .all("claim T-1 \n route review T-1 \n FAIRWAY_SESSION_ID= record review T-1 --as security --verdict approve");
    let child = Background::start(agent.sandbox.program("sleep").arg("600"));
    let hook = |moment| {
        let line = format!(r#"echo '{{"session_id":"{CHILD}"}}' | fairway hook {moment} claude --pid {}"#, child.pid());
        agent.sandbox.shell(&line).ok()
    };
    hook("start").says("It runs inside session lead");
    assert_eq!(hook("stop").stderr, "");
    agent
        .sandbox
        .ok(&format!("CLAUDE_CODE_SESSION_ID={CHILD} checkpoint record T-1 --summary Helping"))
        .never_says("lead");
    hook("end");
    child.signal(Signal::KILL);

    let sessions = agent.sandbox.json("session status --all");
    let shown = ["id", "role", "state"].map(|key| column(&sessions, key));
    assert_eq!(shown, [[CHILD, "lead"], ["agent", "backend"], ["complete", "working"]]);
    assert_eq!(sessions[1]["thread"]["id"], SESSION);
    agent.end_turn(false).finish().exits(2).says("T-1");
}

#[test]
fn the_watcher_reports_each_task_of_an_agent_that_was_killed() {
    let agent = Agent::new("claude");
    let process = Background::start(agent.sandbox.program("sleep").arg("600"));
    agent.does(&format!("session upsert --pid {}", process.pid()));
    agent.sandbox.ok("add T-2 --title Work --role backend");
    agent.does("claim T-1");
    agent.does("claim T-2");
    agent.sandbox.configure(&format!("{}{TO_A_LOG}", crate::ROLES));
    process.signal(Signal::KILL);
    process.finish();
    let watcher = agent.sandbox.spawn("watch --send");
    for task in ["T-1", "T-2"] {
        watcher.line_with(&format!("claim {task} --take-over"));
    }
}

#[test]
fn a_result_that_nobody_has_heard_outlasts_another_monitors_start_and_a_failure_outlasts_a_change_of_status() {
    let agent = Agent::new("claude");
    agent.sandbox.all(
        "claim T-1
        monitor start lint --task T-1 --kind ci
        monitor finish lint --result fail
        monitor start e2e --task T-1 --kind ci
        route review T-1",
    );
    assert_eq!(column(&agent.sandbox.json("wait block --timeout 0s"), "wait_id"), ["monitor:lint"]);
    assert_eq!(column(&agent.sandbox.json("wait list --kind monitor"), "wait_id"), ["monitor:e2e"]);
}

/// Gemini CLI's settings turn a variable that is not set into an empty one.
#[test]
#[cfg(target_os = "linux")]
fn the_mcp_server_drops_the_empty_variables_that_the_driver_would_take_for_values() {
    let mut agent = Agent::new("gemini");
    agent.sandbox.set("PGSSLKEY", "").set("PGAPPNAME", "kept");
    let server = Background::start(agent.sandbox.command("mcp").stdin(std::process::Stdio::piped()));
    let environment = eventually("the server to start again", || {
        let environment = std::fs::read_to_string(format!("/proc/{}/environ", server.pid())).ok()?;
        (environment.contains("PGAPPNAME") && !environment.contains("PGSSLKEY")).then_some(environment)
    });
    assert!(environment.contains("PGAPPNAME=kept"));
}

#[test]
fn doctor_fails_for_a_password_that_gemini_cli_would_spoil() {
    let agent = Agent::new("gemini");
    agent.sandbox.run("PGPASSWORD='pa$word' doctor").exits(1).says("expands the `$`").never_says("pa$word");
}

/// Runs hooks from a script with the agent's name, so that they find it above them and note its transcript.
fn run_as(agent: &mut Agent, command: &str, moments: &str, event: &str) -> String {
    let name = command.split(' ').next().unwrap();
    agent.sandbox.write("../event", event);
    agent
        .sandbox
        .install(name, &format!("for moment in {moments}; do fairway hook $moment {name} < ../event; echo; done"));
    agent.sandbox.shell(command).ok().stdout
}

#[test]
fn the_watcher_sees_a_turn_fail_that_no_hook_reports() {
    let mut agent = Agent::new("codex");
    let limits = r#"{"type":"token_count","rate_limits":{"primary":{"used_percent":100,"resets_at":4102444800}}}"#;
    let end = r#"{"type":"task_complete","error":{"codex_error_info":"usage_limit_exceeded"}}"#;
    let transcript =
        [limits, end].map(|payload| format!("{{\"type\":\"event_msg\",\"payload\":{payload}}}\n")).concat();
    let event = agent.event_with(&transcript, json!({}));
    // On the shared server, the thread outlives the process that ran its hooks.
    run_as(&mut agent, "codex app-server", "start turn", &event);
    assert_eq!(agent.state(), "working");
    let watcher = agent.sandbox.spawn("watch --send");
    eventually("the limit to be seen", || (agent.state() == "out_of_usage").then_some(()));
    assert_eq!(agent.session()["resets_at"], "2100-01-01T00:00:00Z");
    drop(watcher);
}

#[test]
fn a_headless_gemini_cli_is_briefed_after_its_prompt_and_once() {
    let mut agent = Agent::new("gemini");
    let event = agent.event_with("", json!({}));
    let said = run_as(&mut agent, "gemini -p Hello", "start turn turn", &event);
    let briefings: Vec<_> = said.lines().flat_map(serde_json::from_str::<Value>).collect();
    assert_eq!(
        briefings.iter().map(|answer| &answer["hookSpecificOutput"]["hookEventName"]).collect::<Vec<_>>(),
        ["BeforeAgent"]
    );
}
