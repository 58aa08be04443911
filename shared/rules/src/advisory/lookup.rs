//! Looks a citation up: whether it is true now, when that last changed, and what it shows.

use std::collections::HashSet;

use fairway_model::advisory::EvidenceOutcome;
use fairway_model::review::Verdict;
use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_model::{Domain, Event, Fact, Party, Recorded, Seq, SessionId, Subject, TaskId, TrackId, text};
use fairway_state::{Task, View};

use super::citation::same_word;
use super::claims::Claim;
use super::{Citation, FactKind, Target};
use crate::gates::{GateKind, gates_of, merge_readiness};
use crate::live::live_window;
use crate::liveness::memory_stale_at;
use crate::review::policy_of;
use crate::sessions::session_row;
use crate::tasks::is_ready;

/// One `key=value` that can be cited.
struct Attribute {
    key: String,
    value: String,
    since: Seq,
    shows: Vec<Claim>,
}

fn attribute(key: &str, value: impl ToString) -> Attribute {
    Attribute { key: key.into(), value: value.to_string(), since: 0, shows: Vec::new() }
}

/// A citation that holds.
pub(super) struct Found {
    /// In the facts' own spelling, with the id of the fact that it meant.
    pub citation: Citation,
    pub subject: Subject,
    /// The task that it is about. A track has none.
    pub task_id: Option<TaskId>,
    /// The newest fact that changed what it says.
    pub changed: Seq,
    /// A later fact of its kind that says otherwise.
    pub replaced_by: Option<Seq>,
    pub shows: Vec<Claim>,
}

impl Found {
    fn new(target: Target, subject: Subject) -> Self {
        let (citation, task_id) = (Citation { target, values: Vec::new() }, subject.task_id().cloned());
        Self { citation, subject, task_id, changed: 0, replaced_by: None, shows: Vec::new() }
    }
}

type Looked = Result<(Found, Vec<Attribute>), String>;

/// The newest run of each command, newest first.
pub(super) fn latest_runs(task: &Task) -> Vec<Recorded<&Evidence>> {
    let mut seen = HashSet::new();
    task.evidence().rev().filter(|evidence| seen.insert(&evidence.fact.command_text)).collect()
}

pub(super) fn evidence_outcome(task: &Task) -> EvidenceOutcome {
    let results: Vec<_> = latest_runs(task).iter().map(|run| run.result).collect();
    match () {
        () if results.is_empty() => EvidenceOutcome::None,
        () if results.contains(&EvidenceResult::Fail) => EvidenceOutcome::Fail,
        () if results.iter().all(|result| *result == EvidenceResult::Pass) => EvidenceOutcome::Pass,
        () => EvidenceOutcome::Incomplete,
    }
}

fn kind_of(fact: &Fact) -> Option<FactKind> {
    match fact.event {
        Event::Evidence(_) => Some(FactKind::Evidence),
        Event::Reviewed(_) => Some(FactKind::Review),
        Event::Checkpoint(_) => Some(FactKind::Checkpoint),
        Event::Handoff(_) => Some(FactKind::Handoff),
        Event::Notified(_) => Some(FactKind::Notification),
        _ => None,
    }
}

/// For a fact that a later one can overtake: what it is about, and what it says of that.
fn topic_and_state(fact: &Fact) -> Option<((FactKind, &str), &'static str)> {
    let (topic, state) = match &fact.event {
        Event::Evidence(evidence) => (evidence.command_text.as_str(), evidence.result.as_str()),
        Event::Checkpoint(checkpoint) => ("", checkpoint.state.as_str()),
        Event::Notified(notification) => (notification.domain.as_str(), notification.state.as_str()),
        _ => return None,
    };
    Some(((kind_of(fact)?, topic), state))
}

fn replacement(task: &Task, fact: &Fact) -> Option<Seq> {
    let (topic, state) = topic_and_state(fact)?;
    let mut stated = task.facts.iter().rev().filter_map(|later| Some((later.seq, topic_and_state(later)?)));
    let (seq, (_, newest)) = stated.find(|(_, (about, _))| *about == topic)?;
    (newest != state).then_some(seq)
}

/// `Err` says why the citation is not true now.
pub(super) fn look_up(view: View<'_>, citation: &Citation) -> Result<Found, String> {
    let (mut found, attributes) = match &citation.target {
        Target::Subject(Subject::Task(id)) => look_at_task(view, cited_task(view, id)?),
        Target::Subject(Subject::Party(Party::Session(id))) => look_at_session(view, id),
        Target::Subject(Subject::Track(id)) => look_at_track(view, id),
        Target::Subject(other) => Err(format!("{other} cannot be cited")),
        Target::Fact(kind, seq) => {
            let mut held = view.tasks().filter_map(|task| {
                Some((task, &task.facts[task.facts.binary_search_by_key(seq, |fact| fact.seq).ok()?]))
            });
            let (task, fact) =
                held.find(|(_, fact)| kind_of(fact) == Some(*kind)).ok_or(format!("there is no {kind} {seq}"))?;
            look_at_fact(view, *kind, task, fact)
        }
        Target::Newest(kind, id) => look_at_newest(view, *kind, cited_task(view, id)?, citation),
    }?;
    if !citation.values.is_empty() && matches!(citation.target, Target::Subject(_)) {
        found.changed = 0;
    }
    for (key, value) in &citation.values {
        let keys = || format!("its keys are {}", text::listed(attributes.iter().map(|known| &known.key)));
        let known = attributes.iter().find(|known| same_word(&known.key, key)).ok_or_else(keys)?;
        if !same_word(&known.value, value) {
            return Err(format!("{} is {}", known.key, known.value));
        }
        found.citation.values.push((known.key.clone(), known.value.clone()));
        found.changed = found.changed.max(known.since);
        found.shows.extend(known.shows.iter().cloned());
    }
    Ok(found)
}

fn cited_task<'a>(view: View<'a>, id: &TaskId) -> Result<&'a Task, String> {
    view.task(id).map_err(|missing| missing.message)
}

/// The domains that are required, and any other that has given a verdict.
pub(super) fn reviewing_domains(view: View<'_>, task: &Task) -> Vec<Domain> {
    let judged = task.rounds.iter().filter(|(_, round)| round.verdict.is_some()).map(|(domain, _)| domain);
    let mut domains: Vec<_> = policy_of(view, task).required_domains().chain(judged).cloned().collect();
    domains.sort();
    domains.dedup();
    domains
}

/// `review`, and then `review.DOMAIN` for each domain.
fn review_attributes(view: View<'_>, task: &Task) -> Vec<Attribute> {
    let gates = gates_of(view, task);
    let standing = |domain: &Domain| {
        let unmet = gates.iter().any(|gate| gate.kind == GateKind::Review && !gate.ok && gate.name == domain.as_str());
        let round = task.rounds.get(domain);
        let (value, shows) = match round.and_then(|round| round.verdict.as_ref()).map(|review| review.verdict) {
            Some(Verdict::Approve) if unmet => ("outdated", vec![Claim::Verdict]),
            Some(Verdict::Approve) => {
                ("approved", vec![Claim::Verdict, Claim::SomeApproval, Claim::ApprovalBy(domain.clone())])
            }
            Some(Verdict::Changes) => ("changes", vec![Claim::Verdict, Claim::Objection]),
            Some(Verdict::Reject) => ("rejected", vec![Claim::Verdict, Claim::Objection]),
            None => ("pending", Vec::new()),
        };
        Attribute {
            since: round.map_or(0, |round| round.verdict_since),
            shows,
            ..attribute(&format!("review.{domain}"), value)
        }
    };
    let mut each: Vec<_> = reviewing_domains(view, task).iter().map(standing).collect();
    let worst = ["rejected", "changes", "outdated", "pending", "approved"]
        .into_iter()
        .find(|word| each.iter().any(|one| one.value == *word));
    if worst == Some("approved") {
        each.iter_mut().for_each(|one| one.shows.push(Claim::EveryApproval));
    }
    let mut overall = attribute("review", worst.unwrap_or("none"));
    for one in each.iter().filter(|one| Some(one.value.as_str()) == worst) {
        overall.since = overall.since.max(one.since);
        overall.shows.extend(one.shows.iter().cloned());
    }
    each.insert(0, overall);
    each
}

fn task_attributes(view: View<'_>, task: &Task) -> Vec<Attribute> {
    let or_none = |value: Option<String>| value.unwrap_or_else(|| "none".into());
    let outcome = evidence_outcome(task);
    let shows = match outcome {
        EvidenceOutcome::None => Vec::new(),
        EvidenceOutcome::Pass => vec![Claim::Evidence, Claim::SomePass, Claim::EveryPass],
        EvidenceOutcome::Fail => vec![Claim::Evidence, Claim::Failure],
        EvidenceOutcome::Incomplete => vec![Claim::Evidence],
    };
    let mut attributes = vec![
        Attribute { since: task.status_since.seq, ..attribute("status", &task.status) },
        Attribute { shows, ..attribute("evidence", outcome) },
        attribute("owner", &task.owner),
        attribute("role", &task.role),
        attribute("priority", or_none(task.priority.map(|priority| priority.to_string()))),
        attribute("risk_level", or_none(task.risk_level.clone())),
        attribute("parent", or_none(task.parent_id.as_ref().map(ToString::to_string))),
        attribute("ready", is_ready(view, task)),
        attribute("merge_ready", merge_readiness(view, task).ok),
        attribute("live_window", or_none(live_window(view, task).map(|window| window.phase.to_string()))),
    ];
    attributes.extend(review_attributes(view, task));
    attributes
}

/// The citation of what these keys are on the task now.
pub(super) fn cite(view: View<'_>, task: &Task, keys: &[&str]) -> String {
    let attributes = task_attributes(view, task).into_iter().filter(|known| keys.contains(&known.key.as_str()));
    let values = attributes.map(|known| (known.key, known.value)).collect();
    Citation { target: Target::Subject(task.id().into()), values }.to_string()
}

fn look_at_task(view: View<'_>, task: &Task) -> Looked {
    let found = Found::new(Target::Subject(task.id().into()), task.id().into());
    Ok((Found { changed: task.revision, ..found }, task_attributes(view, task)))
}

fn look_at_session(view: View<'_>, id: &SessionId) -> Looked {
    let row = session_row(view, id).ok_or(format!("there is no session {id}"))?;
    let task_id = row.registration.task_id.clone().ok_or(format!("session {id} works on no task"))?;
    let attributes = vec![
        attribute("state", row.state),
        attribute("status", row.registration.status),
        attribute("role", &row.registration.role),
        attribute("task", &task_id),
    ];
    let presence = view.presence(&Party::Session(id.clone()));
    let changed = presence.map_or(0, |known| known.ended.as_ref().map_or(known.registered.seq, |end| end.id));
    Ok((Found { task_id: Some(task_id), changed, ..Found::new(Target::Subject(id.into()), id.into()) }, attributes))
}

fn look_at_track(view: View<'_>, id: &TrackId) -> Looked {
    let refreshed = view.track(id).and_then(|track| track.refreshed).ok_or(format!("track {id} has no memory"))?;
    let stale = attribute("stale", view.has_passed(memory_stale_at(view, refreshed.at)));
    let found = Found { changed: refreshed.seq, ..Found::new(Target::Subject(id.into()), id.into()) };
    Ok((found, vec![Attribute { since: refreshed.seq, ..stale }]))
}

fn look_at_newest(view: View<'_>, kind: FactKind, task: &Task, citation: &Citation) -> Looked {
    let wanted = citation.values.iter().find(|(key, _)| same_word(key, "domain")).map(|(_, domain)| domain);
    let is_meant = |fact: &&Fact| {
        let domain = match &fact.event {
            Event::Reviewed(review) => Some(&review.domain),
            Event::Notified(notification) => Some(&notification.domain),
            _ => None,
        };
        kind_of(fact) == Some(kind)
            && wanted.zip(domain).is_none_or(|(wanted, domain)| same_word(wanted, domain.as_str()))
    };
    let newest = task.facts.iter().rfind(is_meant).ok_or(format!("{} has no such {kind}", task.id()))?;
    look_at_fact(view, kind, task, newest)
}

fn look_at_fact(view: View<'_>, kind: FactKind, task: &Task, fact: &Fact) -> Looked {
    let mut found = Found::new(Target::Fact(kind, fact.seq), task.id().into());
    found.replaced_by = replacement(task, fact);
    found.changed = found.replaced_by.unwrap_or(0);
    let mut attributes = vec![attribute("task", task.id())];
    match &fact.event {
        Event::Evidence(evidence) => {
            let passes = evidence.result == EvidenceResult::Pass && found.replaced_by.is_none();
            found.shows.push(Claim::Evidence);
            found.shows.extend((evidence.result == EvidenceResult::Fail).then_some(Claim::Failure));
            found.shows.extend(passes.then_some(Claim::SomePass));
            found.shows.extend((passes && evidence_outcome(task) == EvidenceOutcome::Pass).then_some(Claim::EveryPass));
            attributes.push(attribute("result", evidence.result));
        }
        Event::Reviewed(review) => {
            let round = task.rounds.get(&review.domain);
            let stands = round.is_some_and(|round| round.verdict.is_some() && round.verdict_since <= fact.seq);
            let key = format!("review.{}", review.domain);
            let standing = review_attributes(view, task).into_iter().find(|known| known.key == key);
            let standing = standing.filter(|known| stands && same_word(&known.value, review.verdict.as_str()));
            found.shows = standing.ok_or(format!("that verdict of {} no longer stands", review.domain))?.shows;
            attributes.extend([attribute("domain", &review.domain), attribute("verdict", review.verdict)]);
        }
        Event::Checkpoint(checkpoint) => attributes.push(attribute("state", checkpoint.state)),
        Event::Handoff(handoff) => {
            attributes.extend([attribute("from", &handoff.from_role), attribute("to", &handoff.to_role)])
        }
        Event::Notified(note) => attributes.extend([attribute("domain", &note.domain), attribute("state", note.state)]),
        _ => {}
    }
    Ok((found, attributes))
}
