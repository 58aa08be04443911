//! Recording advice, once it has been judged.

use fairway_append::{Record, Writer};
use fairway_model::advisory::Advice;
use fairway_model::{Event, Result, text};
use fairway_queries::prepare_case;
use fairway_rules::advisory::{Case, Submission, Verdict};

/// Judges an answer under the write lock, and records it if it is valid.
pub fn record_advice(writer: &mut Writer, submission: &Submission) -> Result<Verdict> {
    let (id, job) = (&submission.task_id, submission.draft.job);
    writer.write(|tx| {
        let needs = prepare_case(tx.reader, id, job, &submission.draft)?;
        tx.load(needs.scope)?;
        let view = tx.view();
        let verdict = Case { view, task: view.task(id)?, job, members: &needs.members }.judge(submission, true);
        let Some(recommendation) = verdict.recommendation.clone().filter(|_| verdict.ok) else {
            return Ok(verdict);
        };
        let authorized_by = text::given(submission.authorized_by.clone());
        let advice =
            Advice { recommendation, high_risk: verdict.high_risk, authorized_by, cites: verdict.others.clone() };
        let advice_id = Some(tx.record(id, Event::Advice(advice.into()))?);
        Ok(Verdict { recorded: true, advice_id, ..verdict })
    })
}
