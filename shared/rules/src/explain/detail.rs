//! Everything about one task.

use fairway_model::git::Sighting;
use fairway_model::review::{Notification, Review};
use fairway_model::tasks::{Checkpoint, Evidence, Handoff, TaskRecord, Transition};
use fairway_model::usage::Usage;
use fairway_model::waits::Handback;
use fairway_model::{Domain, Recorded, TaskId, TrackId, facts_of};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Answer, answers_on};
use crate::advisory::{AdviceRow, advice_on};
use crate::comments::{CommentRow, comment_rows};
use crate::gates::{Gate, cancelled_dependencies, gates_of, merge_readiness};
use crate::review::Policy;
use crate::sessions::{SessionRow, sessions_on};
use crate::waits::{ReviewWait, Wait, review_waits, waits_of};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TaskDetail {
    pub task: TaskRecord,
    /// What keeps it from going on, gravest first.
    pub stopped_by: Vec<String>,
    pub tracks: Vec<TrackId>,
    /// Its own, then those of the tasks above it.
    pub unmet_dependencies: Vec<TaskId>,
    pub open_children: Vec<TaskId>,
    /// Finished, but without their work.
    pub cancelled_dependencies: Vec<TaskId>,
    /// What the author said with the last request that said anything.
    pub note_to_reviewers: Option<String>,
    /// The questions that a person has answered.
    pub answers: Vec<Answer>,
    pub review_policy: Policy,
    pub missing_review_domains: Vec<Domain>,
    pub review_waits: Vec<ReviewWait>,
    /// Open waits of every kind.
    pub waits: Vec<Wait>,
    pub gates: Vec<Gate>,
    pub git: Option<Sighting>,
    pub transitions: Vec<Recorded<Transition>>,
    pub evidence: Vec<Recorded<Evidence>>,
    pub handoffs: Vec<Recorded<Handoff>>,
    pub reviews: Vec<Recorded<Review>>,
    /// By file, then by round.
    pub comments: Vec<CommentRow>,
    /// Wakes are among them, on the `coordinator` domain.
    pub notifications: Vec<Recorded<Notification>>,
    pub checkpoints: Vec<Recorded<Checkpoint>>,
    pub completion_handbacks: Vec<Recorded<Handback>>,
    pub sessions: Vec<SessionRow>,
    pub usage: Vec<Recorded<Usage>>,
    pub advice: Vec<AdviceRow>,
}

pub fn task_detail(view: View<'_>, task: &Task) -> TaskDetail {
    let readiness = merge_readiness(view, task);
    TaskDetail {
        task: task.record.clone(),
        stopped_by: super::what_stops(view, task),
        tracks: view.tracks_of(task),
        unmet_dependencies: view.holds(task).awaited().cloned().collect(),
        open_children: view.open_children(task.id()).into_iter().cloned().collect(),
        cancelled_dependencies: cancelled_dependencies(view, task).cloned().collect(),
        note_to_reviewers: task.note_to_reviewers().map(Into::into),
        answers: answers_on(task),
        review_policy: readiness.review_policy,
        missing_review_domains: readiness.missing_review_domains,
        review_waits: review_waits(view, task),
        waits: waits_of(view, &task.id().into()).into_iter().filter(|wait| !wait.settled).collect(),
        gates: gates_of(view, task),
        git: readiness.git,
        transitions: task.transitions(),
        evidence: task.evidence().map(Recorded::cloned).collect(),
        handoffs: facts_of!(task, Handoff).map(Recorded::cloned).collect(),
        reviews: facts_of!(task, Reviewed).map(Recorded::cloned).collect(),
        comments: comment_rows(task),
        notifications: task.notifications().collect(),
        checkpoints: task.checkpoints().map(Recorded::cloned).collect(),
        completion_handbacks: facts_of!(task, Handback).map(Recorded::cloned).collect(),
        sessions: sessions_on(view, task.id()).collect(),
        usage: facts_of!(task, Usage).map(Recorded::cloned).collect(),
        advice: advice_on(view, task),
    }
}
