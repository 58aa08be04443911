//! Recording a provider's usage.

use fairway_append::{Record, Writer};
use fairway_model::usage::Usage;
use fairway_model::{Event, Recorded, Result, TaskId, text};
use fairway_rules::usage::check_usage;

pub fn record_usage(writer: &mut Writer, id: &TaskId, usage: Usage) -> Result<Recorded<Usage>> {
    check_usage(&usage)?;
    writer.write(|tx| {
        let owner = tx.task(id)?.owner.clone();
        let usage = Usage {
            provider: usage.provider.trim().into(),
            model: text::given(usage.model).map(|model| model.trim().into()),
            phase: text::given(usage.phase),
            role: usage.role.or(tx.caller.role.clone()).or(Some(owner)),
            session_id: usage.session_id.or(tx.caller.session.clone()),
            ..usage
        };
        tx.note(id, usage, Event::Usage)
    })
}
