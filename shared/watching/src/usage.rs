//! Recording a provider's usage.

use fairway_append::{Record, Transaction, Writer};
use fairway_model::usage::Usage;
use fairway_model::{Event, Recorded, Result, Subject, TaskId, text};
use fairway_rules::budget::spent_today;
use fairway_rules::usage::check_usage;

use crate::activity::record_about;

pub fn record_usage(writer: &mut Writer, id: &TaskId, usage: Usage) -> Result<Recorded<Usage>> {
    check_usage(&usage)?;
    writer.write(|tx| {
        let usage = usage.clone();
        let owner = tx.task(id)?.owner.clone();
        let usage = Usage {
            provider: usage.provider.trim().into(),
            model: text::given(usage.model).map(|model| model.trim().into()),
            phase: text::given(usage.phase),
            role: usage.role.or(tx.caller.role.clone()).or(Some(owner)),
            session_id: usage.session_id.or(tx.caller.session.clone()),
            ..usage
        };
        let recorded = tx.note(id, usage, Event::Usage)?;
        add_to_the_day(tx, [&recorded.fact]).map(|()| recorded)
    })
}

/// Goes with every record of usage.
pub(crate) fn add_to_the_day<'u>(tx: &mut Transaction<'_>, usages: impl IntoIterator<Item = &'u Usage>) -> Result<()> {
    let spent: Vec<_> = usages.into_iter().filter_map(Usage::spend).collect();
    if spent.is_empty() {
        return Ok(());
    }
    tx.load_subjects([&Subject::Project])?;
    let mut day = spent_today(tx.view());
    spent.into_iter().for_each(|spend| day.spending.add(spend));
    record_about(tx, Subject::Project, Event::DaySpent(day.into()))
}
