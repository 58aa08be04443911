//! The task that a finding calls for.

use fairway_model::config::Config;
use fairway_model::failures::FindingId;
use fairway_model::tasks::Definition;
use fairway_model::{Error, Result, TaskId, text};
use fairway_state::Task;

use crate::failures::{Finding, FollowUp};
use crate::tasks::new_definition;

pub fn template_of<'f>(finding: &'f Finding, id: &FindingId) -> Result<&'f FollowUp> {
    finding.recommended_follow_up.as_ref().ok_or_else(|| {
        Error::refused(format!("{id} has no class, so there is no template for it"))
            .hint("record the evidence with --failure-class, or add a [[failure_rules]] entry")
    })
}

pub fn follow_up_task(
    config: &Config,
    source: &Task,
    finding: &Finding,
    of: &FindingId,
    id: TaskId,
) -> Result<Definition> {
    let follow_up = template_of(finding, of)?.clone();
    let notes = format!(
        "Follows up {of}: {}.\nEvidence: facts {} in `fairway task-detail {}`.\nMay change: {}.\nForbidden: {}.",
        finding.reason,
        text::abridged(&finding.fact_ids, 10),
        source.id(),
        follow_up.allowed_changes,
        follow_up.forbidden_actions,
    );
    Ok(Definition {
        kind: follow_up.kind,
        notes: Some(notes),
        priority: source.priority,
        acceptance_checks: vec![follow_up.acceptance_check.into()],
        review_domains: follow_up.review_domains,
        tags: vec!["follow-up".into(), of.class.to_string()],
        ..new_definition(id, follow_up.title, follow_up.role, config)
    })
}
