//! A task as the fold of its facts. The fold knows no config, so an edited config never rewrites the past.

use fairway_model::tasks::{Checkpoint, Evidence, TaskRecord, Transition};
use fairway_model::{
    Actor, Domain, Event, Fact, Party, Recorded, Role, Seq, SessionId, Stamp, Status, TaskId, TrackId, facts_of,
};
use litemap::LiteMap;

use super::monitors::advance_monitors;
use super::rounds::advance_rounds;
use super::runs::advance_runs;
use super::{AgentRun, MonitorRun, Round};
use crate::Mailbox;

#[derive(Debug, Clone)]
pub struct Task {
    pub record: TaskRecord,
    /// Oldest first.
    pub facts: Vec<Fact>,
    /// Each domain's current round of review. Boxed, because the map makes room for four at once.
    pub rounds: LiteMap<Domain, Box<Round>>,
    pub monitors: Vec<MonitorRun>,
    /// The agents that were started for it, oldest first.
    pub runs: Vec<AgentRun>,
    pub mailbox: Mailbox,
    /// Who holds or last held the task.
    pub author: Option<Actor>,
    pub author_session: Option<SessionId>,
    /// Whether it has ever left `todo` or been routed.
    pub started: bool,
    pub status_since: Stamp,
    /// The last fact that is about the work.
    pub last_activity: Stamp,
    /// The last fact that changed `record`.
    pub revision: Seq,
    /// Tracks that its waits and checkpoints name.
    pub named_tracks: Vec<TrackId>,
}

impl std::ops::Deref for Task {
    type Target = TaskRecord;

    fn deref(&self) -> &TaskRecord {
        &self.record
    }
}

impl Task {
    pub fn begin(fact: Fact) -> Option<Self> {
        let Event::Defined(definition) = &fact.event else { return None };
        let record = TaskRecord {
            definition: definition.clone(),
            status: Status::known(Status::TODO),
            owner: definition.role.clone(),
            claimant: None,
            claimed_at: None,
            branch: None,
            commit_sha: None,
            added_review_domains: Vec::new(),
            created_at: fact.at,
            updated_at: fact.at,
            completed_at: None,
        };
        Some(Self {
            record,
            rounds: LiteMap::new(),
            monitors: Vec::new(),
            runs: Vec::new(),
            mailbox: Mailbox::default(),
            author: None,
            author_session: None,
            started: false,
            status_since: fact.stamp(),
            last_activity: fact.stamp(),
            revision: fact.seq,
            named_tracks: Vec::new(),
            facts: vec![fact],
        })
    }

    /// The task as it stood after fact `seq`.
    pub fn as_of(&self, seq: Seq) -> Option<Self> {
        let mut facts = self.facts.iter().take_while(|fact| fact.seq <= seq).cloned();
        let mut task = Self::begin(facts.next()?)?;
        facts.for_each(|fact| task.apply(fact));
        Some(task)
    }

    pub fn apply(&mut self, fact: Fact) {
        advance_rounds(&mut self.rounds, &self.record.definition, &self.facts, &fact);
        advance_monitors(&mut self.monitors, &fact);
        advance_runs(&mut self.runs, &fact);
        self.mailbox.apply(&fact);
        if self.advance_record(&fact) {
            (self.record.updated_at, self.revision) = (fact.at, fact.seq);
        }
        let track = match &fact.event {
            Event::WaitAdded(wait) => wait.track_id.as_ref(),
            Event::Checkpoint(checkpoint) => checkpoint.owner.as_ref(),
            _ => None,
        };
        self.named_tracks.extend(track.filter(|track| !self.named_tracks.contains(track)).cloned());
        if let Event::LeftTrack { track_id } = &fact.event {
            self.named_tracks.retain(|track| track != track_id);
        }
        if fact.is_about_the_work() {
            self.last_activity = fact.stamp();
        }
        // Doubling would leave many tasks with nearly as much empty room as facts.
        if self.facts.len() == self.facts.capacity() {
            self.facts.reserve_exact(self.facts.len().clamp(1, 2).max(self.facts.len() / 4));
        }
        self.facts.push(fact);
    }

    /// Says whether the record changed.
    fn advance_record(&mut self, fact: &Fact) -> bool {
        // Most facts are of these kinds, and are spared the copy.
        if matches!(fact.event, Event::Checkpoint(_) | Event::Evidence(_) | Event::Usage(_) | Event::Wake(_)) {
            return false;
        }
        let before = self.record.clone();
        let record = &mut self.record;
        if record.owner.is_anyone() {
            record.owner = role_taking_up(fact).unwrap_or(&record.owner).clone();
        }
        match &fact.event {
            Event::Defined(definition) => {
                let is_released = record.status.is(Status::TODO) && definition.role != record.role;
                if is_released || self.author.is_none() && record.owner == record.role {
                    record.owner = definition.role.clone();
                    (self.author, self.author_session) = (None, None);
                }
                record.definition = definition.clone();
            }
            Event::StateImported(state) => {
                record.owner = state.owner.as_ref().unwrap_or(&record.owner).clone();
                record.branch = state.branch.clone().or(record.branch.take());
                record.commit_sha = state.commit_sha.clone();
                record.completed_at = state.completed_at;
                self.move_to(&state.status, fact);
            }
            Event::Claimed(claim) => {
                (self.author, self.author_session) = (Some(fact.actor.clone()), fact.session.clone());
                record.owner = claim.role.clone();
                record.claimed_at = Some(fact.at);
                record.branch = claim.branch.clone().or(record.branch.take());
                self.move_to(&claim.status, fact);
            }
            Event::StatusChanged(transition) => {
                record.commit_sha = transition.commit_sha.clone().or(record.commit_sha.take());
                record.completed_at = transition.finished.then_some(fact.at);
                self.move_to(&transition.to_status, fact);
            }
            Event::DomainsDropped(dropped) => {
                record.added_review_domains.retain(|added| !dropped.domains.contains(added))
            }
            Event::Routed(routing) => {
                self.started = true;
                record.branch = routing.branch.clone().or(record.branch.take());
                record.commit_sha =
                    routing.content.as_ref().map(|content| content.commit.clone()).or(record.commit_sha.take());
                record.added_review_domains.extend(routing.added.iter().cloned());
            }
            _ => {}
        }
        self.record != before
    }

    fn move_to(&mut self, status: &Status, fact: &Fact) {
        if self.record.status != *status {
            (self.record.status, self.status_since) = (status.clone(), fact.stamp());
        }
        self.started |= !status.is(Status::TODO);
        let released = status.is(Status::TODO) || status.is(Status::BLOCKED) || self.record.completed_at.is_some();
        self.record.claimant = self.author.clone().filter(|_| !released);
    }

    pub fn id(&self) -> &TaskId {
        &self.record.id
    }

    /// The party that verdicts are news to.
    pub fn author_party(&self) -> Party {
        self.author_session.clone().map_or_else(|| Party::Role(self.owner.clone()), Party::Session)
    }

    /// Its status in a sentence, with who cancelled it and why.
    pub fn outcome(&self) -> String {
        match self.cancellation() {
            Some((who, Some(reason))) => {
                format!("it was cancelled by {}: {}", who.name(), fairway_model::text::excerpt(reason, 200))
            }
            _ => format!("it is {}", self.status),
        }
    }

    /// Whether it is blocked on the word of someone other than its owner.
    pub fn is_blocked_by_another(&self) -> bool {
        let mut since = self.facts.iter().rev().take_while(|fact| fact.seq >= self.status_since.seq);
        let blocks = |fact: &Fact| fact.seq == self.status_since.seq || matches!(fact.event, Event::StatusChanged(_));
        self.status.is(Status::BLOCKED) && since.any(|fact| blocks(fact) && fact.role.as_ref() != Some(&self.owner))
    }

    /// Whether someone else cancelled it while it was held, which its holder must be told. No agent is started for that.
    pub fn is_cancelled_under_its_holder(&self) -> bool {
        facts_of!(self, StatusChanged).next_back().is_some_and(|change| change.tells_holder)
            && !self.has_started_author()
    }

    fn has_holder_to_tell(&self) -> bool {
        let last_wake = || self.mailbox.last_wake(&fairway_model::WaitId::Task(self.id().clone()));
        self.is_cancelled_under_its_holder() && last_wake().is_none_or(|wake| wake.seq < self.status_since.seq)
    }

    /// Who cancelled it, and why.
    pub fn cancellation(&self) -> Option<(Party, Option<&str>)> {
        let fact =
            self.facts.iter().rfind(|fact| fact.seq == self.status_since.seq && self.status.is(Status::CANCELLED))?;
        if let Event::StatusChanged(change) = &fact.event {
            Some((fact.party(), change.reason.as_deref()))
        } else {
            None
        }
    }

    /// The change that took it up again, if it was completed once and has not finished since.
    pub fn reopening(&self) -> Option<Recorded<&Transition>> {
        let mut changes = facts_of!(self, StatusChanged).rev().peekable();
        std::iter::from_fn(|| changes.next_if(|change| !change.finished))
            .last()
            .filter(|_| changes.next().is_some_and(|closing| closing.completes()))
    }

    /// Those that `--force` overrode as it closed.
    pub fn overridden_gates(&self) -> &[String] {
        let closing = facts_of!(self, StatusChanged).next_back().filter(|change| change.finished);
        closing.map_or(&[], |change| &change.fact.overridden)
    }

    pub fn evidence(&self) -> impl DoubleEndedIterator<Item = Recorded<&Evidence>> {
        facts_of!(self, Evidence)
    }

    pub fn checkpoints(&self) -> impl DoubleEndedIterator<Item = Recorded<&Checkpoint>> {
        facts_of!(self, Checkpoint)
    }

    /// Whether it can still be news once it is finished: a waiter or next actor has not been told, or something is running.
    pub fn has_loose_ends(&self) -> bool {
        self.mailbox.has_untold_waits()
            || self.has_handback_to_tell()
            || self.has_holder_to_tell()
            || self.monitors.iter().any(|run| run.result.is_none())
            || self.running_agents().next().is_some()
    }
}

/// Whoever starts or routes a task for anyone is its author, claim or no claim. A coordinator does that for others.
fn role_taking_up(fact: &Fact) -> Option<&Role> {
    let takes_up = match &fact.event {
        Event::StatusChanged(change) => change.to_status.is(Status::IN_PROGRESS) || change.to_status.is(Status::REVIEW),
        event => matches!(event, Event::Routed(_)),
    };
    fact.role.as_ref().filter(|role| takes_up && **role != Role::coordinator())
}
