//! Adding the task that a finding calls for.

use fairway_append::{Record, Transaction, Writer};
use fairway_model::failures::{CreatedFollowUp, FindingId};
use fairway_model::tasks::TaskRecord;
use fairway_model::{Event, Result, Subject, TaskId};
use fairway_rules::decisions::follow_ups::{follow_up_task, template_of};
use fairway_rules::failures::open_finding;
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
        let id = id
            .clone()
            .or(template_of(&finding, finding_id)?.task_id.clone())
            .map_or_else(|| next_in_series(tx, source), Ok)?;
        let definition = follow_up_task(&tx.config, &task, &finding, finding_id, id.clone())?;
        let created = add_new(tx, definition);
        let created = created.map_err(|error| error.hint("name the new task with --id"))?;
        tx.record(
            source,
            Event::FollowUpCreated(CreatedFollowUp { finding: finding_id.to_string(), task_id: id }.into()),
        )?;
        Ok(created)
    })
}
