use fairway_commands::tasks::read_task;
use fairway_model::config::Config;
use fairway_model::text::listed;
use fairway_model::{Event, TaskId, Time};
use fairway_queries::{Progress, progress_of};
use fairway_rules::comments::VerdictRow;
use fairway_rules::explain::{Asker, TaskDetail, task_detail};
use fairway_rules::tasks::priority_label;
use fairway_rules::waits::WaitKind;
use fairway_state::Task;

use crate::context::{Context, Outcome};
use crate::input::At;
use crate::output::Screen;

const FACTS_SHOWN: usize = 30;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway task-detail T-1 --json")]
pub struct Args {
    id: TaskId,
    #[command(flatten)]
    at: At,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        let at = self.at.resolve(&reader);
        let caller = &context.asker(&mut reader)?;
        let snapshot = read_task(&mut reader, caller, &self.id, at)?;
        let task = snapshot.view().task(&self.id)?;
        let mut detail = task_detail(snapshot.view(), task);
        Asker { view: snapshot.view(), caller }.tailor_detail(&mut detail);
        let progress = if at.is_some() || context.json() { None } else { progress_of(&mut reader, &self.id)? };
        context.print(&detail, |screen| {
            definition(screen, &detail, progress, &snapshot.config, snapshot.now);
            standing(screen, &detail, snapshot.now);
            discussion(screen, &detail);
            history(screen, task, snapshot.now);
        })
    }
}

fn definition(screen: &mut Screen, detail: &TaskDetail, progress: Option<Progress>, config: &Config, now: Time) {
    let task = &detail.task;
    screen.heading(format_args!("{}  {}", task.id, task.title));
    screen.field("status", format_args!("{} (updated {})", task.status, task.updated_at.relative_to(now)));
    detail.stopped_by.iter().for_each(|stop| screen.field("stopped by", stop));
    screen.field("role", &task.role);
    screen.optional("held by", task.claimant.as_ref().map(|claimant| format!("{} ({claimant})", task.owner)));
    screen.field("kind", &task.kind);
    screen.optional("priority", task.priority.map(|rank| priority_label(rank, config)));
    screen.optional("risk", task.risk_level.as_ref());
    screen.optional("branch", task.branch.as_ref());
    screen.optional("commit", task.commit_sha.as_ref());
    screen.optional("parent", task.parent_id.as_ref());
    screen.optional("children", progress.map(|progress| format!("{progress}; see `fairway tree {}`", task.id)));
    let dependency = |id| match (detail.unmet_dependencies.contains(id), detail.cancelled_dependencies.contains(id)) {
        (true, _) => format!("{id} (unfinished)"),
        (_, true) => format!("{id} (cancelled)"),
        _ => format!("{id}"),
    };
    screen.optional("depends on", Some(listed(task.dependencies.iter().map(dependency))));
    screen.optional(
        "reviews",
        Some(listed(detail.review_policy.requirements.iter().map(|need| format!("{} ({})", need.domain, need.status)))),
    );
    screen.optional("tracks", Some(listed(&detail.tracks)));
    screen.optional("tags", Some(listed(&task.tags)));
    screen.optional("paths", Some(listed(task.source_paths.iter().chain(&task.target_paths))));
    screen.optional(
        "sessions",
        Some(listed(detail.sessions.iter().map(|session| format!("{} ({})", session.id, session.state)))),
    );
    if let Some(notes) = &task.notes {
        screen.heading("Notes");
        screen.block(notes);
    }
    if !detail.answers.is_empty() {
        screen.heading("Answered by a person");
        detail.answers.iter().for_each(|answer| screen.block(&answer.to_string()));
    }
    if let Some(note) = &detail.note_to_reviewers {
        screen.heading("Note to reviewers");
        screen.block(note);
    }
    if !task.acceptance_checks.is_empty() {
        screen.heading("Acceptance");
        task.acceptance_checks.iter().for_each(|check| screen.line(format_args!("- {check}")));
    }
}

fn standing(screen: &mut Screen, detail: &TaskDetail, now: Time) {
    let others: Vec<_> = detail.waits.iter().filter(|wait| wait.kind != WaitKind::Review).collect();
    if !detail.review_waits.is_empty() || !others.is_empty() {
        screen.heading("Waits");
        detail.review_waits.iter().for_each(|wait| screen.review_wait(wait, now));
        others.iter().for_each(|wait| screen.wait(wait, now));
    }
    if !detail.gates.is_empty() {
        screen.heading("Gates");
        detail
            .gates
            .iter()
            .for_each(|gate| screen.state(&gate.name, if gate.ok { "met" } else { "unmet" }, &gate.detail));
    }
    if !detail.advice.is_empty() {
        screen.heading("Advice, which decides nothing");
        detail.advice.iter().for_each(|advice| screen.line(advice));
    }
}

fn discussion(screen: &mut Screen, detail: &TaskDetail) {
    let reasoned: Vec<_> = detail.reviews.iter().filter(|review| review.reason.is_some()).collect();
    if !reasoned.is_empty() {
        screen.heading("Reviewers' reasons");
        reasoned.iter().for_each(|review| screen.block(&VerdictRow::from(&review.fact).to_string()));
    }
    if !detail.comments.is_empty() {
        screen.heading("Comments");
        detail.comments.iter().for_each(|comment| screen.block(&comment.to_string()));
    }
}

fn history(screen: &mut Screen, task: &Task, now: Time) {
    let facts: Vec<_> = task.facts.iter().filter(|fact| !matches!(fact.event, Event::GitSeen(_))).collect();
    let earlier = facts.len().saturating_sub(FACTS_SHOWN);
    screen.heading("History");
    if earlier > 0 {
        screen.line(format_args!("{earlier} earlier facts: fairway log {}", task.id()));
    }
    let rows = facts[earlier..].iter().map(|fact| {
        [fact.seq.to_string(), fact.at.relative_to(now), fact.party().name().into(), task.summary_of(fact)]
    });
    screen.table(&["id", "when", "who", "what"], rows);
}
