//! The real rules and store, in this process, on a clock that moves only when told to.

use fairway_append::Writer;
use fairway_commands::review::{ReviewRequest, record_notification, record_review, route_review};
use fairway_commands::tasks::{ClaimRequest, StatusRequest, add_task, claim_task, set_status};
use fairway_model::review::Notification;
use fairway_model::{Caller, ManualClock, Span, TaskId, Time};
use fairway_rules::review::RouteRequest;
use fairway_rules::tasks::Edit;
use fairway_rules::waits::{ReviewWait, Wait, WaitFilter, list_waits, review_waits};
use fairway_state::Snapshot;
use fairway_store::Scope;

use crate::Sandbox;

/// The day on which `at("09:00")` falls. It is in the past, so the binaries can read a story with `--at`.
const DAY: &str = "2026-03-02";

pub struct Story {
    pub writer: Writer,
    pub clock: ManualClock,
    pub sandbox: Sandbox,
}

fn id(typed: &str) -> TaskId {
    typed.parse().unwrap()
}

impl Story {
    /// It starts at 09:00.
    pub fn new(config: &str) -> Self {
        let sandbox = Sandbox::uninitialised();
        sandbox.configure(config);
        let caller = Caller { user: "tester".into(), host: "here".into(), ..Caller::default() };
        let (mut writer, clock) = (Writer::create(sandbox.project(), caller).unwrap(), ManualClock::default());
        writer.set_clock(clock.clone());
        let mut story = Self { writer, clock, sandbox };
        story.at("09:00");
        story
    }

    /// `09:31` on the story's day, or a whole time.
    pub fn time(typed: &str) -> Time {
        typed.parse().or_else(|_| format!("{DAY}T{typed}:00Z").parse()).unwrap()
    }

    pub fn at(&mut self, time: &str) -> &mut Self {
        self.clock.set(Self::time(time));
        self
    }

    pub fn after(&mut self, span: &str) -> &mut Self {
        self.clock.set(self.clock.now() + span.parse::<Span>().unwrap());
        self
    }

    /// Who acts from now on: `role`, `role/session`, or nobody in particular for an empty text.
    pub fn by(&mut self, who: &str) -> &mut Self {
        let (role, session) = who.split_once('/').unwrap_or((who, ""));
        (self.writer.caller.role, self.writer.caller.session) = (role.parse().ok(), session.parse().ok());
        self
    }

    /// Another connection on the same clock, as a watcher or a parked agent would have.
    pub fn connect(&self) -> Writer {
        let mut writer = Writer::open(self.sandbox.project(), self.writer.caller.clone()).unwrap();
        writer.set_clock(self.clock.clone());
        writer
    }

    pub fn configure(&mut self, config: &str) -> &mut Self {
        self.sandbox.configure(config);
        self.writer.project.reload().unwrap();
        self
    }

    /// A task of role `backend` that needs the reviews in `domains`, such as `"ops,security"`.
    #[track_caller]
    pub fn add(&mut self, task: &str, domains: &str) -> &mut Self {
        self.add_with(task, domains, Edit::default())
    }

    #[track_caller]
    pub fn add_with(&mut self, task: &str, domains: &str, edit: Edit) -> &mut Self {
        let review_domains = Some(domains.split(',').filter_map(|domain| domain.parse().ok()).collect());
        let (title, role) =
            (edit.title.clone().or(Some(format!("Work on {task}"))), edit.role.clone().or("backend".parse().ok()));
        add_task(&mut self.writer, id(task), Edit { title, role, review_domains, ..edit }).unwrap();
        self
    }

    #[track_caller]
    pub fn claim(&mut self, task: &str) -> &mut Self {
        claim_task(&mut self.writer, ClaimRequest { id: Some(id(task)), ..ClaimRequest::default() }).unwrap();
        self
    }

    #[track_caller]
    pub fn route(&mut self, task: &str) -> &mut Self {
        route_review(&mut self.writer, &id(task), &RouteRequest::default()).unwrap();
        self
    }

    #[track_caller]
    pub fn route_commit(&mut self, task: &str, commit: &str) -> &mut Self {
        let mut request = RouteRequest::default();
        request.revision.commit = Some(commit.into());
        route_review(&mut self.writer, &id(task), &request).unwrap();
        self
    }

    /// Adds, claims and routes.
    #[track_caller]
    pub fn in_review(&mut self, task: &str, domains: &str) -> &mut Self {
        self.add(task, domains).claim(task).route(task)
    }

    #[track_caller]
    pub fn review(&mut self, task: &str, domain: &str, verdict: &str) -> &mut Self {
        let (reviewer, verdict) = (format!("{domain}-reviewer"), verdict.parse().unwrap());
        let caller = self.writer.caller.clone();
        self.by("");
        record_review(
            &mut self.writer,
            &id(task),
            ReviewRequest { reviewer, verdict, domain: domain.parse().ok(), reason: None, commit: None },
        )
        .unwrap();
        self.writer.caller = caller;
        self
    }

    #[track_caller]
    pub fn notify(&mut self, task: &str, domain: &str, state: &str) -> &mut Self {
        let notification = Notification::new(domain.parse().unwrap(), state.parse().unwrap());
        record_notification(
            &mut self.writer,
            &id(task),
            Notification { reason: Some("as the story goes".into()), ..notification },
        )
        .unwrap();
        self
    }

    #[track_caller]
    pub fn set_status(&mut self, task: &str, status: &str) -> &mut Self {
        let request = StatusRequest {
            status: status.into(),
            reason: Some("as the story goes".into()),
            reopen: true,
            ..StatusRequest::default()
        };
        set_status(&mut self.writer, &id(task), request).unwrap();
        self
    }

    /// The whole project, now.
    pub fn snapshot(&mut self) -> Snapshot {
        self.writer.snapshot(Scope::All, None).unwrap()
    }

    /// The row of `task/domain`, read as `review-waits list --task` reads it.
    #[track_caller]
    pub fn review_wait(&mut self, wait_id: &str) -> ReviewWait {
        let task = id(wait_id.split_once('/').unwrap().0);
        let snapshot = self.writer.snapshot(Scope::Task(task.clone()), None).unwrap();
        let rows = review_waits(snapshot.view(), snapshot.view().task(&task).unwrap());
        rows.into_iter()
            .find(|row| row.wait_id.to_string() == wait_id)
            .unwrap_or_else(|| panic!("there is no review wait {wait_id}"))
    }

    /// What `wait list` shows.
    pub fn waits(&mut self) -> Vec<Wait> {
        list_waits(self.writer.snapshot(Scope::Open, None).unwrap().view(), &WaitFilter::default())
    }

    /// Any row, settled or not.
    #[track_caller]
    pub fn wait(&mut self, wait_id: &str) -> Wait {
        let rows = list_waits(self.snapshot().view(), &WaitFilter { all: true, ..WaitFilter::default() });
        rows.into_iter()
            .find(|row| row.wait_id.to_string() == wait_id)
            .unwrap_or_else(|| panic!("there is no wait {wait_id}"))
    }
}
