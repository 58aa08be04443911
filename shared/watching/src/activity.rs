//! Recording what an agent is doing.

use fairway_append::{Record, Transaction};
use fairway_model::sessions::Doing;
use fairway_model::wakes::WakeAttempt;
use fairway_model::{Event, Fact, Origin, Party, Result, Seq, SessionId, Subject, Time};
use fairway_rules::decisions::sessions::{change_activity, park_between_turns};
use fairway_rules::wakes::session_woken_by;
use fairway_store::Scope;

/// A fact that is about a session and not by it, so that it does not count as its having done anything.
pub(crate) fn record_about(tx: &mut Transaction<'_>, subject: Subject, event: Event) -> Result<()> {
    let (seq, at, actor) = (tx.next_seq(), tx.now, tx.caller.actor());
    tx.append(Fact { seq, at, origin: Origin::bare(actor), subject, event }).map(drop)
}

pub fn record_activity(tx: &mut Transaction<'_>, id: &SessionId, doing: Doing, resets_at: Option<Time>) -> Result<()> {
    tx.load_subjects([&id.into()])?;
    let facts = change_activity(tx.view(), id, doing, resets_at);
    facts.into_iter().try_for_each(|(subject, event)| record_about(tx, subject, event))
}

/// For a turn whose end no hook reported, and so parked nobody.
pub fn record_end_of_turn(
    tx: &mut Transaction<'_>,
    id: &SessionId,
    (doing, resets_at): (Doing, Option<Time>),
    headless: bool,
) -> Result<()> {
    record_activity(tx, id, doing, resets_at)?;
    tx.load(Scope::of_party(Party::Session(id.clone())))?;
    let park = park_between_turns(tx.view(), id, headless);
    park.into_iter().try_for_each(|park| tx.record(id, Event::Parked(park.into())).map(drop))
}

/// Notes with the session that `wake` went to it, so that the wake can be taken back should its turn fail.
pub(crate) fn note_woken(tx: &mut Transaction<'_>, subject: &Subject, wake: Seq, attempt: &WakeAttempt) -> Result<()> {
    let Some((party, presence)) = session_woken_by(tx.view(), attempt) else { return Ok(()) };
    let (party, activity): (Party, _) = (party.clone(), presence.activity.as_ref());
    // A quick turn can end before its wake is recorded.
    match activity.map(|activity| (activity.id > attempt.as_of && !activity.doing.is_mid_turn(), activity.doing)) {
        Some((false, _)) => tx.record(Subject::Party(party), Event::Woken { subject: subject.clone(), wake }).map(drop),
        Some((true, doing)) if doing.is_failure() => tx.record(subject.clone(), Event::Unheard { wake }).map(drop),
        Some((true, _)) | None => Ok(()),
    }
}
