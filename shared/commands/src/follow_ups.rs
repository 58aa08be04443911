//! Adding the task that a finding calls for.

use fairway_append::{Record, Transaction, Writer};
use fairway_model::failures::FindingId;
use fairway_model::tasks::{Definition, TaskRecord};
use fairway_model::{Error, Event, Result, Subject, TaskId, text};
use fairway_rules::failures::open_finding;
use fairway_rules::tasks::new_definition;
use fairway_store::Scope;

use crate::tasks::add_new;

/// The first free id after `id` in its series: T-8 after T-7, and DRILL-2 after DRILL.
fn next_in_series(tx: &mut Transaction<'_>, id: &TaskId) -> Result<TaskId> {
    let stem = id.as_str().trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &id.as_str()[stem.len()..];
    let (dash, width) = (if digits.is_empty() { "-" } else { "" }, digits.len());
    let mut number: u128 = digits.parse::<u64>().map_or(1, u128::from);
    loop {
        number += 1;
        let candidate: TaskId = format!("{stem}{dash}{number:0width$}").parse()?;
        tx.load_statuses([&candidate])?;
        if tx.view().world.status_of(&candidate).is_none() {
            return Ok(candidate);
        }
    }
}

/// Creates the task that an open finding recommends, under `id` if one is given.
pub fn apply_finding(writer: &mut Writer, finding_id: &FindingId, id: Option<TaskId>) -> Result<TaskRecord> {
    let source = &finding_id.task_id;
    writer.write(|tx| {
            tx.load(Scope::Task(source.clone()))?;
            let task = tx.task(source)?;
            tx.load_subjects(task.conventional_follow_up(finding_id.class).map(Subject::Task).as_ref())?;
            let finding = open_finding(tx.view(), &task, finding_id)?;
            let follow_up = finding.recommended_follow_up.ok_or_else(|| {
                Error::refused(format!("{finding_id} has no class, so there is no template for it"))
                    .hint("record the evidence with --failure-class, or add a [[failure_rules]] entry")
            })?;
            let id = id.or(follow_up.task_id).map_or_else(|| next_in_series(tx, source), Ok)?;
            let notes = format!(
                "Follows up {finding_id}: {}.\nEvidence: facts {} in `fairway task-detail {source}`.\nMay change: {}.\nForbidden: {}.",
                finding.reason,
                text::abridged(&finding.fact_ids, 10),
                follow_up.allowed_changes,
                follow_up.forbidden_actions,
            );
            let created = add_new(tx, Definition {
                kind: follow_up.kind,
                notes: Some(notes),
                priority: task.priority,
                acceptance_checks: vec![follow_up.acceptance_check.into()],
                review_domains: follow_up.review_domains,
                tags: vec!["follow-up".into(), finding_id.class.to_string()],
                ..new_definition(id.clone(), follow_up.title, follow_up.role, &tx.config)
            });
            let created = created.map_err(|error| error.hint("name the new task with --id"))?;
            tx.record(source, Event::FollowUpCreated { finding: finding_id.to_string(), task_id: id })?;
            Ok(created)
        })
}
