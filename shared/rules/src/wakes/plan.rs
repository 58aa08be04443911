//! The wakes that are due: news that a party has not been told, with where to tell it.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::config::NotifierType;
use fairway_model::sessions::Park;
use fairway_model::wakes::{NewsKind, Retry, RetryCause, WakeAttempt};
use fairway_model::{NewsKey, Occasion, Party, Recorded, Seq, Subject, Time};
use fairway_state::{Mailbox, Presence, View};

use super::offers::{is_with_another, offeree};
use super::retry::escalates;
use super::{Addressee, Escalation, News, concerns, muted_until, news_among};
use crate::budget::is_over_budget;
use crate::liveness::rest_ends;
use crate::reach::{Address, Reach, Via, addresses_of_person, role_of};
use crate::waits::{Wait, reach_for, signature_of, waits_of};

/// The news of one subject for one party.
#[derive(Debug, Clone, PartialEq)]
pub struct Wake {
    pub subject: Subject,
    pub recipient: Party,
    /// With none, nobody can be reached.
    pub reach: Option<Reach>,
    /// Most urgent first. A request to a reviewer travels alone.
    pub news: Vec<News>,
    pub signature: String,
    /// The last fact that it was planned from.
    pub as_of: Seq,
    /// Until when it is muted.
    pub held_until: Option<Time>,
    /// It could start a turn, and a budget is spent.
    pub is_over_budget: bool,
    /// When its last attempt at this address is to be followed by another.
    pub retry: Option<Retry>,
    pub repeats: Option<Repeat>,
    /// Whose wake a person is being told of, and why.
    pub escalation: Option<(Party, Escalation)>,
}

/// An earlier message that carried the same news, and may have arrived.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repeat {
    pub id: String,
    /// Its watcher stopped while sending it.
    pub interrupted: bool,
}

impl Wake {
    pub fn kind(&self) -> NewsKind {
        self.news[0].kind
    }

    pub fn keys(&self) -> impl Iterator<Item = &NewsKey> {
        self.news.iter().map(|news| &news.key)
    }

    pub fn addressee(&self) -> Addressee<'_> {
        Addressee::new(&self.recipient, self.address().map(|address| address.target.as_str()))
    }

    pub fn address(&self) -> Option<&Address> {
        self.reach.as_ref().map(|reach| &reach.address)
    }
}

/// News that agrees in all of these makes one wake.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Envelope {
    recipient: Party,
    /// Sorted so that a repeat goes before newer news.
    repeats: std::cmp::Reverse<Option<Repeat>>,
    address: Option<Address>,
    request: Option<NewsKey>,
    escalation: Option<(Party, Escalation)>,
}

/// The parks that `news` ends.
pub fn parks_on<'a>(view: View<'a>, news: &News) -> impl Iterator<Item = (&'a Party, Seq)> {
    let concerned = view
        .parks_near(subjects_of(news))
        .filter(move |(party, park)| concerns(view, news, party, park.role.as_ref(), &park.focus, park.id));
    concerned.map(|(party, park)| (party, park.id))
}

/// Whoever must act, and whoever is parked on it. Of those who would hear it as one of several, only one is woken.
fn recipients<'n>(view: View<'n>, news: &'n News) -> BTreeSet<&'n Party> {
    if news.kind == NewsKind::ReviewRequested {
        return offeree(view, news).or(news.actor.as_ref()).into_iter().collect();
    }
    let is_woken = |party: &Party, park: &Recorded<Park>| {
        let answers = || park.role.as_ref().and_then(|role| view.answering_for(role)) == Some(party);
        !matches!(party, Party::User(_))
            && concerns(view, news, party, park.role.as_ref(), &park.focus, park.id)
            && (!news.needs_offer(party, &park.focus)
                || !matches!(party, Party::Session(_))
                || answers() && !is_with_another(view, news, party))
    };
    let parked = view.parks_near(subjects_of(news)).filter(|(party, park)| is_woken(party, park));
    news.actor.iter().chain(parked.map(|(party, _)| party)).collect()
}

/// The live session that is at `target`, where a wake for `recipient` goes.
fn session_at<'a>(view: View<'a>, recipient: &'a Party, target: Option<&str>) -> Option<(&'a Party, &'a Presence)> {
    let answering = role_of(view, recipient, None).and_then(|role| view.answering_for(&role));
    let is_there = |party: &&Party| {
        view.live_session(party).and_then(Address::of_session).is_some_and(|own| Some(own.target.as_str()) == target)
    };
    let party = [recipient].into_iter().chain(answering).find(is_there)?;
    Some((party, view.presence(party)?))
}

/// The session that was given `attempt`, by a push or at its own asking.
pub fn session_woken_by<'a>(view: View<'a>, attempt: &'a WakeAttempt) -> Option<(&'a Party, &'a Presence)> {
    let (recipient, target) = (&attempt.recipient, attempt.target.as_deref());
    let pulled =
        || view.live_session(recipient).filter(|_| target == Some(recipient.name())).and(view.presence(recipient));
    let session = || session_at(view, recipient, target).or_else(|| Some((recipient, pulled()?)));
    attempt.went_out().then(session).flatten()
}

/// Whether the recipient is asking for this news itself, and so should have a moment to get it that way.
pub fn is_being_pulled(view: View<'_>, wake: &Wake) -> bool {
    view.parks_near(wake.news.iter().flat_map(subjects_of)).any(|(party, park)| {
        let same = *party == wake.recipient
            || matches!(&wake.recipient, Party::Role(role) if park.role.as_ref() == Some(role));
        let wants = |news| concerns(view, news, party, park.role.as_ref(), &park.focus, park.id);
        (same || wake.kind() == NewsKind::ReviewRequested)
            && !view.has_passed(park.listening_until)
            && wake.news.iter().any(wants)
    })
}

/// Planning again after they are recorded as sent finds nothing.
pub fn due_wakes(view: View<'_>, subject: &Subject) -> Vec<Wake> {
    plan_wakes(view, subject, |_| true)
}

/// Like [`due_wakes`], for the news that is `wanted`.
pub fn plan_wakes(view: View<'_>, subject: &Subject, wanted: impl Fn(&News) -> bool) -> Vec<Wake> {
    let Some(mailbox) = view.mailbox(subject) else { return Vec::new() };

    let mut envelopes = BTreeMap::new();
    let mut rows = waits_of(view, subject);
    // Nearly every open review has such a request, and it could go to nobody.
    for row in rows.iter_mut().filter(|row| mailbox.offers.is_empty() && is_reviewer_told(view, row) == Some(true)) {
        row.causes.retain(|cause| cause.kind != NewsKind::ReviewRequested);
    }
    for news in news_among(view, subject, rows).into_iter().filter(wanted) {
        let parties = recipients(view, &news);
        let escalations = parties.iter().filter_map(|&party| Some((escalates(view, mailbox, &news, party)?, party)));
        let escalation = escalations.min().and_then(|((due, why), party)| {
            view.has_passed(due).then(|| (&Party::Escalation, Some((party.clone(), why))))
        });
        for (recipient, escalation) in parties.into_iter().map(|party| (party, None)).chain(escalation) {
            let reaches = match recipient {
                Party::Escalation => addresses_of_person(view)
                    .into_iter()
                    .map(|address| Some(Reach { address, stand_in: false }))
                    .collect(),
                _ if mailbox.was_told(recipient, &news.key) => continue,
                _ => vec![reach_for(view, &news.wait, recipient)],
            };
            for reach in reaches {
                let address = reach.as_ref().map(|reach| reach.address.clone());
                let addressee = Addressee::new(recipient, address.as_ref().map(|address| address.target.as_str()));
                if addressee.was_told(mailbox, &news.key) || !can_go(view, &news, recipient, reach.as_ref()) {
                    continue;
                }
                let envelope = Envelope {
                    recipient: recipient.clone(),
                    repeats: std::cmp::Reverse(repeat_of(mailbox, addressee, &news.key)),
                    address,
                    request: (news.kind == NewsKind::ReviewRequested).then(|| news.key.clone()),
                    escalation: escalation.clone(),
                };
                envelopes.entry(envelope).or_insert_with(|| (reach, Vec::with_capacity(1))).1.push(news.clone());
            }
        }
    }
    let seal = |(envelope, (reach, news))| self::seal(view, mailbox, envelope, reach, news);
    envelopes.into_iter().map(seal).collect()
}

fn seal(view: View<'_>, mailbox: &Mailbox, envelope: Envelope, reach: Option<Reach>, news: Vec<News>) -> Wake {
    let Envelope { recipient, repeats, address, escalation, .. } = envelope;
    let (first, target) = (&news[0], address.map(|address| address.target));
    let last = Addressee::new(&recipient, target.as_deref()).attempts(mailbox, &first.key).next_back();
    // An attempt that lies in the future means that the clock was set back, and its pause with it.
    let retry =
        last.filter(|last| last.target == target && view.has_passed(last.created_at)).and_then(|last| last.retry);
    let session = session_at(view, &recipient, target.as_deref());
    let rest = session.and_then(|(_, presence)| rest_ends(presence)).filter(|&end| !view.has_passed(end));
    // News that is told again makes a new message, or its transport would take it for one that it has sent.
    let retold = mailbox.unheard.map(|fact| first.key.wait.key(Occasion::Recorded { fact }));
    Wake {
        subject: first.wait.subject.clone(),
        signature: signature_of(view, &first.wait, &recipient, news.iter().map(|news| &news.key).chain(&retold)),
        as_of: view.head(),
        held_until: muted_until(view, first.wait.task_id.as_ref()),
        is_over_budget: !is_for_a_person(view, &recipient, reach.as_ref())
            && is_over_budget(view, first.wait.task_id.as_ref()),
        retry: rest.map(|at| Retry { at, cause: RetryCause::RetryAfter }).or(retry),
        repeats: repeats.0,
        escalation,
        recipient,
        reach,
        news,
    }
}

/// A webhook or a log can be read by a program that starts an agent.
fn is_for_a_person(view: View<'_>, recipient: &Party, reach: Option<&Reach>) -> bool {
    let address = reach.map(|reach| &reach.address).filter(|address| address.via == Via::Notifier);
    let kind = address.and_then(|address| view.config.notifier(&address.target)).map(|notifier| notifier.kind);
    *recipient == Party::Escalation
        || kind.is_some_and(|kind| !matches!(kind, NotifierType::Webhook | NotifierType::Log | NotifierType::Noop))
}

/// What one can be parked on to hear of it. A session's news is its task's too.
fn subjects_of(news: &News) -> impl Iterator<Item = Subject> {
    news.wait.task_id.iter().map(Subject::from).chain([news.wait.subject.clone()])
}

/// A request goes to the one who must answer, or nowhere, and only until that one has it.
fn can_go(view: View<'_>, news: &News, recipient: &Party, reach: Option<&Reach>) -> bool {
    let in_person = reach.is_some_and(|reach| !reach.stand_in && reach.address.has_transport());
    news.kind != NewsKind::ReviewRequested
        || in_person && (offeree(view, news) == Some(recipient) || is_reviewer_told(view, &news.wait) == Some(false))
}

/// With none, the row is of no round of review.
fn is_reviewer_told(view: View<'_>, row: &Wait) -> Option<bool> {
    Some(view.find_task(row.task_id.as_ref()?)?.rounds.get(row.domain.as_ref()?)?.is_told)
}

fn repeat_of(mailbox: &Mailbox, addressee: Addressee<'_>, key: &NewsKey) -> Option<Repeat> {
    let mut uncertain = addressee.attempts(mailbox, key).filter_map(|wake| Some((&wake.signature, wake.retry?)));
    let (id, last) = uncertain.next_back()?;
    // A receiver that has seen the id would take this news for a duplicate.
    if mailbox.wakes.iter().any(|wake| wake.went_out() && wake.signature == *id && addressee.is_at(wake)) {
        return None;
    }
    let mut retries = uncertain.filter(|(earlier, _)| *earlier == id).map(|(_, retry)| retry).chain([last]);
    Some(Repeat { id: id.clone(), interrupted: retries.any(|retry| retry.cause == RetryCause::Interrupted) })
}
