//! The life of a task. The odds give the known store's counts of evidence, checkpoints, reviews and the rest.

use fairway_model::{Span, Time};
use serde_json::{Value, json};

use super::script::Script;
use super::{OPEN, PROBE, ago};

const AREAS: &[&str] = &["API", "BILLING", "IAM", "INFRA", "SEARCH", "STORAGE", "WEB"];
const VERBS: &[&str] = &["Add", "Cache", "Harden", "Migrate", "Paginate", "Retire", "Retry", "Split", "Validate"];
const THINGS: &[&str] = &[
    "the invoice export",
    "recovery codes for lost devices",
    "the node provisioning queue",
    "audit events for role changes",
    "the usage meter",
    "the allocation list and its filters",
    "webhook deliveries",
    "the quota check on launch",
];
const CHECKS: &[&str] = &["cargo test --workspace", "make lint", "npx playwright test", "pytest -q tests/contract"];
const PROGRESS: &[&str] = &[
    "The schema change is in, and the handlers are next",
    "Unit tests pass; the contract test still needs a fixture for the empty account",
    "Rebased on main and reran the checks",
    "Found the cause: the retry loop drops the idempotency key",
];
const BLOCKERS: &[&str] = &["Waits for the vendor's sandbox", "Needs a decision on retention", "Staging is frozen"];

/// How far a task has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Todo,
    Working,
    Blocked,
    /// Routed, with no answer.
    Asked,
    ChangesRequested,
    Approved,
    Done,
}

pub struct Task {
    pub id: String,
    pub subject: String,
    /// Where its session can be woken.
    pub thread: Option<String>,
    role: &'static str,
    session: Option<String>,
    domains: Vec<&'static str>,
    status: &'static str,
}

pub fn task_id(number: u32) -> String {
    format!("{}-{number}", AREAS[number as usize % AREAS.len()])
}

impl Task {
    pub fn new(id: String, role: &'static str, domains: &[&'static str]) -> Self {
        Self {
            subject: format!("task:{id}"),
            id,
            role,
            thread: None,
            session: None,
            domains: domains.into(),
            status: "todo",
        }
    }
}

impl Script {
    /// The open work of one unit, and the track that it belongs to.
    pub fn open_work(&mut self, first: u32, unit: u32, now: Time) {
        for place in 0..OPEN {
            let (stage, hours) = match place {
                0..8 => (Stage::Todo, 100),
                8..11 => (Stage::Working, 4),
                11..13 => (Stage::Asked, 8),
                13..15 => (Stage::Asked, 40),
                15 => (Stage::ChangesRequested, 12),
                16 => (Stage::Approved, 12),
                _ => (Stage::Blocked, 200),
            };
            let born = ago(now, Span::hours(hours).millis());
            match (unit, place) {
                (0, 11) => self.live(Task::new(PROBE.into(), "backend", &["ops", "security"]), stage, born, &[]),
                _ => self.life(stage, first + place, born),
            }
        }
        self.clock = ago(now, Span::hours(2).millis());
        let tasks: Vec<_> = (first..first + 10).map(task_id).collect();
        let entry = |section: &str, text: &str| json!({ "section": section, "text": text, "task_ids": [] });
        let entries = [
            entry("blocker", BLOCKERS[0]),
            entry("next_action", "Get the quota check through review"),
            entry("decision", "Meter by the second, and bill by the hour"),
            entry("open_question", "Does a suspended account keep its volumes?"),
        ];
        let profile = json!({ "title": "Metered billing", "current_objective": "Send a first correct invoice" });
        let memory = json!({ "profile": profile, "added_tasks": tasks, "entries": entries });
        self.by("coordinator", None).record(&format!("track:track-{unit}"), "memory", memory);
    }

    pub fn life(&mut self, stage: Stage, number: u32, born: Time) {
        let reviewed = matches!(stage, Stage::Asked | Stage::ChangesRequested | Stage::Approved) || self.chance(50);
        let domains = if self.chance(35) { &["ops", "security"][..] } else { &["ops"] };
        let role = self.pick(&["backend", "backend", "ui", "data"]);
        let task = Task::new(task_id(number), role, if reviewed { domains } else { &[] });
        // The one before is older or as old, and only a task that has not started may depend on open work.
        let depends = number % 100 > 1 && matches!(stage, Stage::Todo | Stage::Done) && self.chance(30);
        let dependencies: Vec<_> = depends.then(|| task_id(number - 1)).into_iter().collect();
        self.live(task, stage, born, &dependencies);
    }

    pub fn live(&mut self, mut task: Task, stage: Stage, born: Time, dependencies: &[String]) {
        self.clock = born;
        self.define(&task, dependencies);
        if stage == Stage::Todo {
            return;
        }
        self.work(&mut task, stage);
        match stage {
            Stage::Todo | Stage::Working => return,
            Stage::Blocked => {
                let reason = self.pick(BLOCKERS);
                self.move_to(&mut task, "blocked", Some(reason));
            }
            Stage::Asked => return self.ask(&mut task),
            Stage::ChangesRequested | Stage::Approved => {
                self.ask(&mut task);
                return self.answer(&task, if stage == Stage::Approved { "approve" } else { "changes" });
            }
            Stage::Done => self.finish(&mut task),
        }
        if let Some(session) = &task.session {
            self.record(&format!("session:{session}"), "session_ended", json!({ "status": "ended", "exit_code": 0 }));
        }
    }

    pub fn define(&mut self, task: &Task, dependencies: &[String]) {
        let (verb, thing) = (self.pick(VERBS), self.pick(THINGS));
        let definition = json!({
            "id": task.id, "title": format!("{verb} {thing}"), "role": task.role, "kind": "task",
            "priority": self.random.u8(1..4),
            "notes": format!("{verb} {thing} without changing the public contract. Keep the old path behind its flag \
                              until the migration has run in staging, and say in the runbook how to go back."),
            "acceptance_checks": ["The contract tests pass", "The runbook names the way back"],
            "dependencies": dependencies, "source_paths": [format!("services/{}/**", task.role)], "target_paths": [],
            "review_domains": task.domains, "tags": [task.role],
        });
        self.by("coordinator", None).record(&task.subject, "defined", definition);
    }

    fn as_author(&mut self, task: &Task) -> &mut Self {
        self.by(task.role, task.session.as_deref())
    }

    pub fn claim(&mut self, task: &mut Task, in_session: bool) {
        task.session = in_session.then(|| format!("agent-{}", task.id));
        self.pause(30).as_author(task);
        if let Some(session) = &task.session {
            let registration = json!({
                "role": task.role, "status": "running", "started_at": self.clock, "task_id": task.id, "provider": "codex",
                "session_backend": "shell", "external_run_id": format!("run-{}", self.random.u32(..)),
                "thread": task.thread.as_ref().map(|id| json!({ "provider": "codex", "id": id })),
            });
            self.record(&format!("session:{session}"), "session_registered", registration);
        }
        let claim = json!({ "role": task.role, "status": "in_progress", "branch": task.id.to_lowercase() });
        task.status = "in_progress";
        self.record(&task.subject, "claimed", claim);
    }

    fn work(&mut self, task: &mut Task, stage: Stage) {
        let in_session = self.chance(68) || !matches!(stage, Stage::Done | Stage::Blocked);
        self.claim(task, in_session);
        let more = u32::from(self.chance(16));
        (0..2 + more).for_each(|_| self.checkpoint(task));
        if self.chance(85) {
            let result = if self.chance(30) { "fail" } else { "pass" };
            self.evidence(task, result);
        }
        (0..2).for_each(|_| self.evidence(task, "pass"));
        if self.chance(5) {
            let id = format!("ci-{}", task.id);
            self.record(&task.subject, "monitor_started", json!({ "monitor_id": id, "kind": "ci" }));
            self.pause(20).record(&task.subject, "monitor_finished", json!({ "monitor_id": id, "result": "pass" }));
        }
        if self.chance(30) {
            let (input, output) = (self.random.u32(20_000..900_000), self.random.u32(1_000..40_000));
            let usage = json!({
                "provider": "codex", "model": "large", "role": task.role, "source": "provider_reported",
                "confidence": "exact", "input_tokens": input, "output_tokens": output,
            });
            self.record(&task.subject, "usage", usage);
        }
    }

    pub fn checkpoint(&mut self, task: &Task) {
        let summary = self.pick(PROGRESS);
        self.pause(20).record(&task.subject, "checkpoint", json!({ "state": "active", "summary": summary }));
    }

    pub fn evidence(&mut self, task: &Task, result: &str) {
        let evidence = json!({
            "command_text": self.pick(CHECKS), "result": result, "duration_seconds": self.random.u32(2..400),
            "artifact_path": format!("artifacts/{}/check.log", task.id),
            "notes": (result == "fail").then_some("assertion failed: expected 200, got 500"),
        });
        self.pause(15).record(&task.subject, "evidence", evidence);
    }

    fn move_to(&mut self, task: &mut Task, status: &'static str, reason: Option<&str>) {
        let transition = json!({
            "from_status": task.status, "to_status": status, "finished": status == "done", "reason": reason,
            "overridden": [],
        });
        task.status = status;
        self.as_author(task).pause(10).record(&task.subject, "status_changed", transition);
    }

    pub fn route(&mut self, task: &mut Task) {
        let asks: Vec<Value> = task.domains.iter().map(|domain| json!({ "domain": domain })).collect();
        self.as_author(task).pause(10).record(&task.subject, "routed", json!({ "asks": asks, "added": [] }));
        if task.status != "review" {
            self.move_to(task, "review", None);
        }
    }

    fn ask(&mut self, task: &mut Task) {
        self.route(task);
        for domain in &task.domains {
            if self.chance(18) {
                let handoff = json!({ "from_role": task.role, "to_role": domain, "payload": "Ready for your review" });
                self.record(&task.subject, "handoff", handoff);
            }
            if self.chance(90) {
                let state = self.pick(&["sent", "notification_delivered", "acknowledged"]);
                let notice = json!({ "domain": domain, "state": state, "provider": "codex", "automatic": false });
                self.pause(5).record(&task.subject, "notified", notice);
            }
        }
    }

    fn answer(&mut self, task: &Task, verdict: &str) {
        for domain in &task.domains {
            let reason = (verdict == "changes").then_some("The rollback leaves rows behind");
            let review = json!({ "domain": domain, "reviewer": domain, "verdict": verdict, "reason": reason });
            self.by(domain, None).pause(180).record(&task.subject, "reviewed", review);
        }
    }

    fn finish(&mut self, task: &mut Task) {
        if !task.domains.is_empty() {
            self.ask(task);
            if self.chance(20) {
                self.answer(task, "changes");
                self.ask(task);
            }
            self.answer(task, "approve");
        }
        self.move_to(task, "done", None);
    }
}
