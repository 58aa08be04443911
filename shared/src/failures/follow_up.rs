//! The task that a finding calls for. It is only recommended, until someone applies it.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Classifier, FailureClass, Finding, FindingId};
use crate::store::Transaction;
use crate::tasks::{Definition, Task, TaskRecord};
use crate::{Domain, Error, Event, Result, Role, Scope, Stamp, Status, Subject, TaskId, View, Writer, text};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FollowUp {
    /// With none, applying takes the next free number after the failed task's id.
    pub task_id: Option<TaskId>,
    pub route: &'static str,
    pub title: String,
    pub kind: String,
    pub role: Role,
    pub review_domains: Vec<Domain>,
    pub allowed_changes: &'static str,
    pub acceptance_check: &'static str,
    pub forbidden_actions: &'static str,
}

impl Task {
    /// The id that a follow-up of this class has by convention, whoever adds it.
    pub(crate) fn conventional_follow_up(&self, class: FailureClass) -> Option<TaskId> {
        format!("{}-{}", class.template()?.id_prefix, self.id()).parse().ok()
    }

    /// The follow-ups that were applied, each with its finding's id.
    pub(crate) fn applied_follow_ups(&self) -> impl Iterator<Item = (&str, &TaskId)> {
        self.facts.iter().filter_map(|fact| match &fact.event {
            Event::FollowUpCreated { finding, task_id } => Some((finding.as_str(), task_id)),
            _ => None,
        })
    }

    /// The tasks, existing or not, whose state bears on this one's findings and live window.
    pub(crate) fn remedies(&self) -> impl Iterator<Item = TaskId> {
        let failed = self.completed_at.is_none() && self.evidence().any(|evidence| evidence.is_failure());
        let classes = FailureClass::ALL.iter().filter(move |_| failed);
        self.causal_tasks().cloned().chain(classes.filter_map(|&class| self.conventional_follow_up(class)))
    }
}

impl View<'_> {
    /// A follow-up answers for every failure of its class up to the moment when it is delivered.
    pub(super) fn follow_up_covering(&self, task: &Task, class: FailureClass, failure: Stamp) -> Option<TaskId> {
        let id = FindingId { task_id: task.id().clone(), class }.to_string();
        let applied = task.applied_follow_ups().filter(|(finding, _)| *finding == id).map(|(_, id)| id.clone());
        // Classes share prefixes, so that id may have been applied for another.
        let by_hand =
            task.conventional_follow_up(class).filter(|id| task.applied_follow_ups().all(|(_, other)| other != id));
        applied.chain(by_hand).find(|id| {
            self.task(id).is_ok_and(|follow_up| {
                let in_time = !self.is_finished(follow_up) || follow_up.status_since.seq > failure.seq;
                in_time && !follow_up.status.is(Status::CANCELLED)
            })
        })
    }

    pub(super) fn follow_up(&self, task: &Task, class: FailureClass) -> Option<FollowUp> {
        let (template, kinds) = (class.template()?, &self.config.task_kinds);
        let usable = |id: &TaskId| self.world.status_of(id).is_none() && self.config.allows_task_id(id);
        // Classes share prefixes, so one task's second follow-up names its class too.
        let ids = task
            .conventional_follow_up(class)
            .into_iter()
            .flat_map(|id| [Some(id.clone()), format!("{id}-{class}").parse().ok()]);
        let allowed = kinds.allowed.is_empty() || kinds.allowed.iter().any(|kind| kind == template.kind);
        Some(FollowUp {
            task_id: ids.flatten().find(usable),
            route: template.route,
            title: format!("{} for {}", template.title, task.id()),
            kind: if allowed { template.kind.into() } else { kinds.default.clone() },
            role: task.owner.clone(),
            review_domains: self.policy(task).required_domains().cloned().collect(),
            allowed_changes: template.may_change,
            acceptance_check: template.acceptance,
            forbidden_actions: "any live or production action, until this task is reviewed",
        })
    }

    fn open_finding(&self, task: &Task, id: &FindingId) -> Result<Finding> {
        let findings = self.findings_of(task, &Classifier::new(self.config));
        // Open ones come first.
        let Some(finding) = findings.into_iter().find(|finding| finding.finding_id == *id) else {
            return Err(
                Error::not_found(format!("there is no finding {id}")).hint("see `fairway audit failure-routing`")
            );
        };
        let Some(settled_by) = finding.settled_by else { return Ok(finding) };
        Err(match self.follow_up_covering(task, id.class, Stamp::default()) {
            Some(existing) => Error::conflict(format!("{id} has the follow-up {existing} already"))
                .hint(format!("see `fairway task-detail {existing}`")),
            None => {
                Error::refused(format!("{id} is settled: {settled_by}")).hint("see `fairway audit failure-routing`")
            }
        })
    }
}

impl Transaction<'_> {
    /// The first free id after `id` in its series: T-8 after T-7, and DRILL-2 after DRILL.
    fn next_in_series(&mut self, id: &TaskId) -> Result<TaskId> {
        let stem = id.as_str().trim_end_matches(|c: char| c.is_ascii_digit());
        let digits = &id.as_str()[stem.len()..];
        let (dash, width) = (if digits.is_empty() { "-" } else { "" }, digits.len());
        let mut number: u128 = digits.parse::<u64>().map_or(1, u128::from);
        loop {
            number += 1;
            let candidate: TaskId = format!("{stem}{dash}{number:0width$}").parse()?;
            self.load_statuses([&candidate])?;
            if self.view().world.status_of(&candidate).is_none() {
                return Ok(candidate);
            }
        }
    }
}

impl Writer {
    /// Creates the task that an open finding recommends, under `id` if one is given.
    pub fn apply_finding(&mut self, finding_id: &FindingId, id: Option<TaskId>) -> Result<TaskRecord> {
        let source = &finding_id.task_id;
        self.write(|tx| {
            tx.load(Scope::Task(source.clone()))?;
            let task = tx.task(source)?;
            tx.load_subjects(task.conventional_follow_up(finding_id.class).map(Subject::Task).as_ref())?;
            let finding = tx.view().open_finding(&task, finding_id)?;
            let follow_up = finding.recommended_follow_up.ok_or_else(|| {
                Error::refused(format!("{finding_id} has no class, so there is no template for it"))
                    .hint("record the evidence with --failure-class, or add a [[failure_rules]] entry")
            })?;
            let id = id.or(follow_up.task_id).map_or_else(|| tx.next_in_series(source), Ok)?;
            let notes = format!(
                "Follows up {finding_id}: {}.\nEvidence: facts {} in `fairway task-detail {source}`.\nMay change: {}.\nForbidden: {}.",
                finding.reason,
                text::abridged(&finding.fact_ids, 10),
                follow_up.allowed_changes,
                follow_up.forbidden_actions,
            );
            let created = tx.add(Definition {
                kind: follow_up.kind,
                notes: Some(notes),
                priority: task.priority,
                acceptance_checks: vec![follow_up.acceptance_check.into()],
                review_domains: follow_up.review_domains,
                tags: vec!["follow-up".into(), finding_id.class.to_string()],
                ..Definition::new(id.clone(), follow_up.title, follow_up.role, &tx.config)
            });
            let created = created.map_err(|error| error.hint("name the new task with --id"))?;
            tx.record(source, Event::FollowUpCreated { finding: finding_id.to_string(), task_id: id })?;
            Ok(created)
        })
    }
}
