//! Advice is safe to follow blindly. After a random history, whoever's turn it is does exactly the step that it is
//! given, in a shell or through the tools. The task must end done or with a person told, and no fact may be false.
//!
//! `FAIRWAY_HISTORIES` sets how many are played: a twentieth of it, since each runs the real binaries.

use std::path::PathBuf;

use fairway_model::{Party, Span};
use fairway_rules::wakes::news_of;
use fairway_store::{Reader, Scope};
use fairway_tests::{Run, Sandbox, repository, require};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::mcp_client::Client;

/// No honest way to the end of a task is as long.
const MOST_STEPS: usize = 30;

/// `ops` is woken through a program, which notes each request. `qa` has to ask for its own.
const CONFIG: &str = r#"
coordinator.notification_ack_timeout = "20m"
roles = [{ name = "backend" }, { name = "ops" }, { name = "qa" }, { name = "spare" }, { name = "coordinator" }]
provider_targets = [
    { domain = "ops", type = "cli", target = "ops", command = ["sh", "-c", "cat >> ../heard"] },
    { domain = "coordinator", type = "cli", target = "lead", command = ["true"] },
]
"#;
const GATES: [&str; 4] = [
    "",
    "gates.require_evidence_before_done = true",
    "gates.require_handoff_before_merge_ready = true",
    "checks = [{ name = 'unit', command = ['true'] }]",
];

/// What sloppy agents do before anyone follows advice. Each may be refused.
const DEEDS: [&str; 24] = [
    "work",
    "work",
    "echo draft > draft.txt",
    "fairway route review T --as backend",
    "fairway route review T --as backend",
    "fairway set-status T review --as backend",
    "fairway set-status T in_progress --as backend",
    "fairway set-status T todo --as backend",
    "fairway record review T --verdict approve --as ops",
    "fairway record review T --verdict approve --as qa",
    "fairway record review T --verdict changes --reason no --as ops",
    "fairway record review T --verdict changes --comment 'work.txt:1: one' --comment two --as qa",
    "fairway comment T why --as ops",
    "fairway record handoff T --to ops --payload look --as backend",
    "fairway check T --as backend -- test -e mended",
    "fairway check T --as backend -- true",
    "fairway monitor start ci --task T --kind ci --as backend",
    "fairway monitor finish ci --result pass",
    "fairway wait add --task T --on reviews-complete --as backend",
    "fairway wait ack --task T --as coordinator",
    "fairway wait block --as qa --timeout 0s",
    "fairway nudge T --as coordinator",
    "fairway wait wake --send",
    "cd ../project; date +%N > other.txt; git add -A; git commit -qm other",
];
/// These need a person, so they are rarer.
const MISHAPS: [&str; 3] = [
    "fairway set-status T blocked --reason key --as backend",
    "fairway wait add --task T --on answer --reason which --as backend",
    "fairway checkpoint record T --state awaiting_input --summary which --as backend",
];
const WORK: &str = "work() { echo more >> work.txt; git add -A; git commit -qm work; }";

#[derive(Debug)]
enum Deed {
    Shell(String),
    Tool(String, Value),
}

/// With no deed, there is nothing that its reader could truthfully do.
#[derive(Debug)]
struct Step {
    first: String,
    deed: Option<Deed>,
}

struct History {
    sandbox: Sandbox,
    rng: Rng,
    has_tools: bool,
    /// The reviewer that never answers.
    silent: &'static str,
    minutes: u32,
    log: Vec<String>,
}

impl History {
    fn new(seed: u64, has_tools: bool, preload: &str) -> Self {
        let (mut sandbox, mut rng) = (Sandbox::empty(), Rng::with_seed(seed));
        let gate = rng.choice(GATES).unwrap();
        sandbox.configure(&format!("{gate}{CONFIG}"));
        let domains = rng.choice(["ops", "ops", "qa", "ops,qa"]).unwrap();
        let start = format!(
            "git init -qb main; fairway init; git add -A; git commit -qm start; git worktree add -qb work ../work
            fairway add T --title Work --role backend --review-domains {domains}; cd ../work; fairway claim T --as backend"
        );
        sandbox.shell(&start).ok();
        sandbox
            .set("LD_PRELOAD", preload)
            .set("FAKETIME", "+0")
            .set("FAKETIME_DONT_FAKE_MONOTONIC", "1")
            .set("NO_FAKE_STAT", "1");
        let silent = rng.choice(["", "", "", "ops", "qa"]).unwrap();
        let log = vec![format!("seed {seed}: reviews by {domains}; {silent:?} is silent; {gate}")];
        Self { sandbox, rng, has_tools, silent, minutes: 0, log }
    }

    fn worktree(&self) -> PathBuf {
        self.sandbox.root.with_file_name("work")
    }

    fn shell(&mut self, role: &str, script: &str) -> Run {
        self.log.push(format!("{role}$ {script}"));
        self.sandbox.shell(&format!("{WORK}; cd ../work; export FAIRWAY_ROLE={role}; {script}"))
    }

    fn tool(&self, role: &str, tool: &str, arguments: Value) -> Value {
        let mut client = Client::start_in(&self.sandbox, &self.worktree(), &format!("mcp --as {role}"));
        let answer = client.text(tool, arguments);
        client.close();
        self.check(!answer.replace("fairway check T", "").contains("fairway "), &format!("sent to a shell: {answer}"));
        serde_json::from_str(&answer).unwrap()
    }

    #[track_caller]
    fn check(&self, holds: bool, claim: &str) {
        assert!(holds, "{claim}\n{}", self.log.join("\n"));
    }

    fn pass_time(&mut self) {
        self.minutes += 21;
        self.sandbox.set("FAKETIME", format!("+{}m", self.minutes));
        self.log.push("21 minutes pass".into());
    }

    fn make_a_past(&mut self) {
        for _ in 0..self.rng.usize(..9) {
            match self.rng.u8(..20) {
                0 | 1 => self.pass_time(),
                2 => _ = self.do_one_of(&MISHAPS),
                _ => _ = self.do_one_of(&DEEDS),
            }
        }
    }

    fn do_one_of(&mut self, deeds: &[&str]) -> Run {
        let deed = self.rng.choice(deeds).unwrap();
        self.shell("", deed)
    }

    fn step_for(&mut self, role: &str) -> Step {
        if self.has_tools {
            let mut step = self.tool(role, "why", json!({ "id": "T" }))["next_step"].take();
            // Reading the comments records nothing, and their listing has the step that follows.
            if step == json!({ "tool": "comment", "arguments": { "id": "T" } }) {
                step = self.tool(role, "comment", step["arguments"].take())["next_step"].take();
            }
            let call = step["tool"].as_str().map(|tool| Deed::Tool(tool.into(), step["arguments"].clone()));
            let deed = call.or(step["shell"].as_str().map(|line| Deed::Shell(line.into())));
            return Step { first: step["do_first"].as_str().unwrap_or_default().into(), deed };
        }
        let ask =
            |command| self.sandbox.run_in(self.worktree(), &format!("{command} T --json --as {role}")).ok().json();
        let why = Some(ask("why")).filter(|why| why["suggested_command"] != "fairway comment T");
        let why = why.unwrap_or_else(|| ask("comment"));
        let first = why["next_step"].as_str().and_then(|step| step.strip_prefix("first ")?.split_once(": "));
        let deed = why["suggested_command"].as_str().map(|line| Deed::Shell(line.into()));
        Step { first: first.map(|(first, _)| first.into()).unwrap_or_default(), deed }
    }

    /// Says whether the step was one to take now, as opposed to a wait or something that no agent can do.
    fn take(&mut self, role: &str, Step { first, deed }: Step) -> bool {
        let is_within_reach = ["commit", "review the work", "choose a role", "mend the cause", "run the check"];
        if !first.is_empty() && !is_within_reach.iter().any(|work| first.contains(work)) {
            return false;
        }
        if first.contains("mend the cause") {
            self.shell(role, "touch mended; work").ok();
        } else if first.contains("commit") {
            self.shell(role, "work").ok();
        }
        let verdict = if self.rng.u8(..5) == 0 { "changes" } else { "approve" };
        let blanks =
            [("VERDICT", verdict), ("ROLE", "spare"), ("COMMAND", "true"), ("RESULT", "pass"), ("TEXT", "said")];
        let fill = |text: String| blanks.iter().fold(text, |text, (blank, word)| text.replace(blank, word));
        match deed {
            None => false,
            Some(Deed::Shell(line)) if line.starts_with("fairway wait block") => {
                self.shell(role, &format!("{line} --timeout 0s"));
                false
            }
            Some(Deed::Shell(line)) => {
                let run = self.shell(role, &fill(line));
                // A check may fail, and `merge-ready` may find more to do. The next step then differs.
                let may_fail = run.line.contains("fairway check") || run.line.contains("fairway merge-ready");
                self.check(run.code == 0 || may_fail, &format!("the step was refused: {run}"));
                true
            }
            Some(Deed::Tool(tool, arguments)) => {
                let mut arguments: Value = serde_json::from_str(&fill(arguments.to_string())).unwrap();
                self.log.push(format!("{role} calls {tool} with {arguments}"));
                if tool == "wait" {
                    arguments["timeout"] = "0s".into();
                }
                let answer = self.tool(role, &tool, arguments);
                self.check(answer.get("error").is_none(), &format!("the step was refused: {answer}"));
                tool != "wait"
            }
        }
    }

    /// Says whether the task got done. Otherwise a person has been told, since the last thing that an agent did.
    fn follow_advice(&mut self) -> bool {
        self.log.push("from here on, everyone follows advice".into());
        let past = self.sandbox.facts();
        for _ in 0..MOST_STEPS {
            self.sandbox.run("wait wake --send");
            if self.silent != "qa" {
                self.sandbox.run("wait block --as qa --timeout 0s");
            }
            let why = self.sandbox.run_in(self.worktree(), "why T --json").ok().json();
            if why["finished"] == true {
                self.check_the_record(past, true);
                return true;
            }
            self.log.push(format!("it is {}'s turn: {}", why["actor"], why["reason"]));
            let role = why["actor"].as_str().unwrap();
            let is_an_agent = ["backend", "ops", "qa", "spare", "coordinator"].contains(&role) && role != self.silent;
            let step = is_an_agent.then(|| self.step_for(role));
            if step.is_some_and(|step| self.take(role, step)) {
                continue;
            }
            if self.a_person_knows() {
                self.check_the_record(past, false);
                return false;
            }
            self.pass_time();
        }
        self.log.truncate(36);
        panic!("the advice goes round in circles, or leads nowhere\n{}", self.log.join("\n"));
    }

    /// Of something that is still true.
    fn a_person_knows(&self) -> bool {
        let mut reader = Reader::open(self.sandbox.project()).unwrap();
        let mut snapshot = reader.snapshot(Scope::All, None).unwrap();
        snapshot.now = snapshot.now + Span::seconds(60 * i64::from(self.minutes));
        let (view, task) = (snapshot.view(), "task:T".parse().unwrap());
        let was_told = |key| view.mailbox(&task).unwrap().was_told(&Party::Escalation, key);
        news_of(view, &task).iter().any(|news| was_told(&news.key))
    }

    /// `past` is how many facts there were before anyone followed advice.
    fn check_the_record(&mut self, past: i64, done: bool) {
        let facts = self.sandbox.json("log T");
        let mut delivered = 0;
        for fact in facts.as_array().unwrap() {
            let (kind, data) = (fact["event"]["type"].as_str().unwrap(), &fact["event"]["data"]);
            let is_claim = kind == "notified" && data["automatic"] == false && data["nudge"] != true
                || kind == "monitor_finished"
                || kind == "status_changed" && data["from_status"] == "blocked"
                || kind == "wait_settled" && data["how"] == "answered";
            self.check(!is_claim || fact["seq"].as_i64().unwrap() <= past, &format!("this never happened: {fact}"));
            delivered += usize::from(kind == "notified" && data["target"] == "ops" && data["provider"] == "cli");
        }
        let heard = std::fs::read_to_string(self.sandbox.root.with_file_name("heard")).unwrap_or_default();
        self.check(delivered <= heard.matches("Review request for T").count(), "a request was recorded and never sent");
        let is_merged = self.sandbox.shell("git merge-base --is-ancestor work main").code == 0;
        self.check(!done || is_merged, "it is done, and its work is not on the trunk");
    }
}

fn play(first_seed: u64, has_tools: bool) {
    let Some(_) = require("faketime") else { return };
    let mut faketime = std::process::Command::new(repository().join("tests/faketime"));
    let preload = faketime.args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output().unwrap().stdout;
    let histories = std::env::var("FAIRWAY_HISTORIES").map_or(200, |count| count.parse::<u64>().unwrap()) / 20;
    let ends_done = |seed: &u64| {
        let mut history = History::new(*seed, has_tools, String::from_utf8_lossy(&preload).trim());
        history.make_a_past();
        history.follow_advice()
    };
    let done = (first_seed..first_seed + histories).filter(ends_done).count() as u64;
    assert!(done * 3 >= histories, "only {done} of {histories} got done");
}

#[test]
fn in_a_shell_it_ends_done_or_with_a_person_and_records_nothing_false() {
    play(0, false);
}

#[test]
fn with_only_the_tools_it_ends_done_or_with_a_person_and_records_nothing_false() {
    play(10_000, true);
}
