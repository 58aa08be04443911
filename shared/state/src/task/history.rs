//! A task as the fold of its facts. The fold knows no config, so an edited config never rewrites the past.

use fairway_model::git::{Content, Sighting};
use fairway_model::tasks::{Checkpoint, Evidence, TaskRecord};
use fairway_model::{
    Actor, Domain, Event, Fact, Party, Recorded, Seq, SessionId, Stamp, Status, TaskId, TrackId, facts_of,
};
use litemap::LiteMap;

use super::monitors::advance_monitors;
use super::rounds::advance_rounds;
use super::{MonitorRun, Round};
use crate::Mailbox;

#[derive(Debug, Clone)]
pub struct Task {
    pub record: TaskRecord,
    /// Oldest first.
    pub facts: Vec<Fact>,
    /// Each domain's current round of review. Boxed, because the map makes room for four at once.
    pub rounds: LiteMap<Domain, Box<Round>>,
    pub monitors: Vec<MonitorRun>,
    pub mailbox: Mailbox,
    /// Who holds or last held the task.
    pub author: Option<Actor>,
    pub author_session: Option<SessionId>,
    /// Whether it has ever left `todo` or been routed.
    pub started: bool,
    pub status_since: Stamp,
    /// The last fact that someone recorded, as opposed to a wake, a look at git, advice or a count of tokens.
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
        let before = self.record.clone();
        advance_rounds(self, &fact);
        advance_monitors(&mut self.monitors, &fact);
        self.mailbox.apply(&fact);
        self.advance_record(&fact);
        if self.record != before {
            (self.record.updated_at, self.revision) = (fact.at, fact.seq);
        }
        let track = match &fact.event {
            Event::WaitAdded(wait) => wait.track_id.as_ref(),
            Event::Checkpoint(checkpoint) => checkpoint.owner.as_ref(),
            _ => None,
        };
        self.named_tracks.extend(track.filter(|track| !self.named_tracks.contains(track)).cloned());
        let automatic = matches!(&fact.event, Event::Notified(notification) if notification.automatic);
        let about_the_work = !matches!(fact.event, Event::Advice(_) | Event::Usage(_));
        if !automatic
            && about_the_work
            && !matches!(fact.event, Event::Wake(_) | Event::GitSeen(_) | Event::Silenced { .. })
        {
            self.last_activity = fact.stamp();
        }
        // Doubling would leave most tasks with nearly as much empty room as facts.
        if self.facts.len() == self.facts.capacity() {
            self.facts.reserve_exact(4.max(self.facts.len() / 2));
        }
        self.facts.push(fact);
    }

    fn advance_record(&mut self, fact: &Fact) {
        let record = &mut self.record;
        match &fact.event {
            Event::Defined(definition) => {
                if self.author.is_none() && record.owner == record.role {
                    record.owner = definition.role.clone();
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
            Event::DomainsDropped { domains, .. } => {
                record.added_review_domains.retain(|added| !domains.contains(added))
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

    /// Whether `name` is the author's role or the claimant.
    pub fn is_author(&self, name: &str) -> bool {
        let mut names = std::iter::once(self.owner.as_str()).chain(self.author.as_deref());
        names.any(|author| author.eq_ignore_ascii_case(name.trim()))
    }

    pub fn evidence(&self) -> impl DoubleEndedIterator<Item = Recorded<&Evidence>> {
        facts_of!(self, Evidence)
    }

    pub fn checkpoints(&self) -> impl DoubleEndedIterator<Item = Recorded<&Checkpoint>> {
        facts_of!(self, Checkpoint)
    }

    /// What git showed when a command last looked.
    pub fn sighting(&self) -> Option<Recorded<&Sighting>> {
        facts_of!(self, GitSeen).next_back()
    }

    /// What the branch changes. A merged branch changes nothing, and must still get the reviews that its paths need.
    pub fn changed_paths(&self) -> &[String] {
        facts_of!(self, GitSeen)
            .map(|seen| seen.fact.changed_paths.as_slice())
            .rfind(|paths| !paths.is_empty())
            .unwrap_or(&[])
    }

    pub fn routed_content(&self) -> Option<&Content> {
        facts_of!(self, Routed).rev().find_map(|routing| routing.fact.content.as_ref())
    }

    pub fn approved_contents(&self) -> impl Iterator<Item = &Content> {
        self.rounds.values().filter_map(|round| round.approval()?.content.as_ref())
    }

    /// Every commit that was seen or approved, newest first.
    pub fn known_contents(&self) -> impl Iterator<Item = &Content> {
        facts_of!(self, GitSeen).rev().filter_map(|seen| seen.fact.content.as_ref()).chain(self.approved_contents())
    }

    /// Whether it can still be news once it is finished: a waiter or next actor has not been told, or a monitor is running.
    pub fn has_loose_ends(&self) -> bool {
        self.mailbox.has_untold_waits()
            || self.has_handback_to_tell()
            || self.monitors.iter().any(|run| run.result.is_none())
    }
}
