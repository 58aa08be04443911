//! Records the tokens that an agent's own records have gained.
//!
//! The counts and the meter are one write, which holds only if nobody has moved the meter since it was read.

use std::path::Path;

use fairway_append::{Transaction, Writer};
use fairway_host::{Launch, TokenRecords};
use fairway_model::sessions::Registration;
use fairway_model::spending::{Meter, ModelCall};
use fairway_model::usage::{Confidence, Usage, UsageSource};
use fairway_model::{Event, Party, Recorded, Result, Seq, SessionId, Span, Subject, TaskId, Time};
use fairway_rules::charging::share_out;
use fairway_state::Presence;
use fairway_store::Reader;

use crate::activity::record_about;
use crate::usage::add_to_the_day;

/// With no call in them, fewer bytes than this are read again and not worth a write.
const WORTH_SKIPPING: u64 = 256 << 10;

/// What a hook knows that the store does not.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hearsay<'a> {
    pub transcript: Option<&'a Path>,
    /// The agent's process is a new one.
    pub is_resumed: bool,
    /// The turn goes on, so what was counted lately can wait.
    pub is_mid_turn: bool,
}

/// A session's thread, with how far it has been counted.
#[derive(Clone)]
pub struct MeteredThread {
    id: SessionId,
    session: Registration,
    /// The meter is the thread's, since a thread can be resumed as another session.
    subject: Subject,
    records: TokenRecords,
    meter: Meter,
    /// The fact that recorded the meter.
    recorded: Option<Seq>,
    /// Nothing else says where the records are, and the watcher will need that if the agent is killed.
    is_first_word: bool,
}

/// Calls that are read and not recorded yet.
pub struct Reading {
    thread: MeteredThread,
    calls: Vec<ModelCall>,
}

/// How long a running turn goes uncounted. Its end shows best what it was for, so a session with no task awaits that longer.
fn pause_of(session: &Registration) -> Span {
    Span::seconds(if session.task_id.is_some() { 120 } else { 600 })
}

/// Whether the session's turn has run for long enough to be counted before its end.
pub fn is_due_mid_turn(presence: &Presence, now: Time) -> bool {
    let turn = presence.activity.as_ref().zip(presence.session.as_ref());
    turn.is_none_or(|(activity, session)| now.since(activity.created_at) >= pause_of(session))
}

/// Records all that the session's records have gained.
pub fn record_tokens(writer: &mut Writer, id: &SessionId, hearsay: Hearsay<'_>) -> Result<()> {
    loop {
        let thread = MeteredThread::of(writer, id, hearsay.transcript)?;
        let thread = thread.filter(|thread| !hearsay.is_mid_turn || thread.next_count() <= Time::system());
        let Some(reading) = thread.and_then(|thread| thread.read(hearsay.is_resumed)) else { return Ok(()) };
        if writer.write(|tx| reading.record(tx))? {
            return Ok(());
        }
    }
}

/// Like [`record_tokens`], for one who has the write lock.
pub(crate) fn record_last_tokens(tx: &mut Transaction<'_>, id: &SessionId) -> Result<()> {
    let reading = MeteredThread::of(tx.reader(), id, None)?.and_then(|thread| thread.read(false));
    reading.map(|reading| reading.record(tx)).transpose().map(drop)
}

impl MeteredThread {
    /// With none, no hook on this machine has said where the session's records are.
    pub fn of(reader: &mut Reader, id: &SessionId, transcript: Option<&Path>) -> Result<Option<Self>> {
        let Some(Presence { session: Some(session), meter, .. }) = reader.presence(&Party::Session(id.clone()))? else {
            return Ok(None);
        };
        let Some((thread, Ok(own))) = session.thread.clone().map(|thread| (thread.clone(), thread.id.parse())) else {
            return Ok(None);
        };
        let launch = Launch::of(thread.provider, &thread.id).ok().flatten().unwrap_or_default();
        let party = Party::Session(own);
        let meter = match party.name() == id.as_str() {
            true => meter,
            false => reader.presence(&party)?.and_then(|presence| presence.meter),
        };
        let since = launch.first_seen.unwrap_or_else(|| Time::system() - reader.now().since(session.started_at));
        let recorded = meter.as_ref().map(|meter| meter.id);
        let mut meter = meter.map_or_else(|| Meter { since, ..Meter::default() }, |meter| meter.fact);
        let known = launch.transcript.or(meter.transcript.clone());
        let is_first_word = known.is_none();
        let Some(transcript) = transcript.map(Into::into).or(known) else { return Ok(None) };
        if is_first_word {
            meter.transcript = Some(transcript.clone());
        }
        let records = TokenRecords { agent: thread.provider, thread: thread.id, transcript };
        Ok(Some(Self {
            id: id.clone(),
            session,
            subject: Subject::Party(party),
            records,
            meter,
            recorded,
            is_first_word,
        }))
    }

    /// When a running turn is worth counting again, by this host's clock.
    pub fn next_count(&self) -> Time {
        self.meter.read_at + pause_of(&self.session)
    }

    /// With none, there is nothing to record.
    pub fn read(mut self, is_resumed: bool) -> Option<Reading> {
        let gain = self.records.read(&mut self.meter);
        // No totals will ever hold the calls of a process that was killed.
        let forgets = is_resumed && !std::mem::take(&mut self.meter.totals.counted).is_empty();
        let is_news = !gain.calls.is_empty() || forgets || self.is_first_word || gain.bytes > WORTH_SKIPPING;
        is_news.then_some(Reading { thread: self, calls: gain.calls })
    }
}

/// Tells when a thread's records have grown, and asks nothing of the database.
pub struct Growth {
    thread: Option<MeteredThread>,
    length: Option<u64>,
}

impl Growth {
    /// Nothing is known of the records yet, so the first look finds that they have grown.
    pub fn of(thread: Option<MeteredThread>) -> Self {
        Self { thread, length: None }
    }

    /// Whether there has been any since the last call.
    pub fn any(&mut self) -> bool {
        let length = self.thread.as_ref().map(|thread| thread.records.length(&thread.meter));
        std::mem::replace(&mut self.length, length) != length
    }
}

impl Reading {
    /// False if another has counted some of it meanwhile, and then nothing is recorded.
    pub fn record(&self, tx: &mut Transaction<'_>) -> Result<bool> {
        let MeteredThread { id, session, subject, records, meter, recorded, .. } = &self.thread;
        tx.load_subjects([subject])?;
        let newest = |party| tx.view().presence(party)?.meter.as_ref().map(|meter: &Recorded<Meter>| meter.id);
        if !matches!(subject, Subject::Party(party) if newest(party) == *recorded) {
            return Ok(false);
        }
        let mut facts = tx.reader().facts_of_session(id, recorded.unwrap_or(0))?;
        // The calls' times are by this host's clock, and the facts' by the database's.
        let ahead = Span::from_millis(Time::system().millis() - tx.reader().now().millis());
        facts.iter_mut().for_each(|fact| fact.at = fact.at + ahead);
        let (mut meter, otherwise) = (meter.clone(), usual_task_of(tx, session)?);
        let mut usages = Vec::new();
        for share in share_out(&self.calls, &facts, &mut meter.charge, otherwise.as_ref()) {
            let usage = Usage {
                provider: records.agent.to_string(),
                model: share.model,
                session_id: Some(id.clone()),
                external_session_id: Some(records.thread.clone()),
                role: Some(session.role.clone()),
                source: UsageSource::ProviderReported,
                confidence: Confidence::Exact,
                started_at: Some(share.first),
                completed_at: Some(share.last),
                ..share.tokens.into()
            };
            let task = share.task_id.as_ref().map_or(Subject::Project, Subject::from);
            record_about(tx, task, Event::Usage(usage.clone().into()))?;
            usages.push(usage);
        }
        add_to_the_day(tx, &usages)?;
        record_about(tx, subject.clone(), Event::Metered(meter.into())).map(|()| true)
    }
}

/// The task that it was started for; else its unfinished one, or that of the agent which started it.
fn usual_task_of(tx: &mut Transaction<'_>, session: &Registration) -> Result<Option<TaskId>> {
    if session.started_for.is_some() {
        return Ok(session.started_for.clone());
    }
    let parent = session.parent.clone().map(|id| tx.reader().presence(&Party::Session(id))).transpose()?.flatten();
    let task = session.task_id.clone().or_else(|| parent?.session?.task_id);
    tx.load_statuses(&task)?;
    Ok(task.filter(|id| tx.view().status_of(id).is_some_and(|status| !tx.config.states.is_terminal(status))))
}
