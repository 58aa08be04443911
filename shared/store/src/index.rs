//! The rows that follow from a subject's facts.

use std::collections::BTreeSet;

use fairway_database::{Value, decode, encode, text};
use fairway_model::tasks::TaskRecord;
use fairway_model::{Party, Result, Seq, Subject, TaskId};
use fairway_state::{Presence, Replay, Task, Tie, World};

/// What the tables beside the log hold of one subject, in a form that is cheap to compare.
#[derive(Debug, Clone, PartialEq)]
pub struct Derived {
    live: i64,
    replay_from: Seq,

    /// The last fact that changed the task's record, or the track's memory.
    revision: Seq,
    pub links: BTreeSet<(&'static str, String)>,
}

/// The target of a link that every party follows.
pub(crate) const ANYONE: &str = "anyone";

pub(crate) fn process_name(host: &str, pid: u32) -> String {
    format!("pid:{pid}@{host}")
}

/// The target of the links from a task's unfinished children. It is no subject, so one query can ask for both.
pub(crate) fn below(parent: &TaskId) -> String {
    format!("below:{parent}")
}

type Link = (&'static str, String);

fn link(kind: &'static str, target: impl Into<Subject>) -> Link {
    (kind, target.into().to_string())
}

fn involves(party: Party) -> Link {
    link("involves", Subject::Party(party))
}

fn links_of_task(task: &Task) -> impl Iterator<Item = Link> {
    (task.parent_id.iter().map(|id| link("parent", id)))
        // Apart from `parent`, so that finding what holds a task passes over its finished children.
        .chain(task.held_parent().filter(|_| task.completed_at.is_none()).map(|id| ("holds", below(id))))
        .chain(task.dependencies.iter().map(|id| link("dependency", id)))
        .chain(task.named_tracks.iter().map(|id| ("track", id.to_string())))
        .chain(task.monitors.iter().map(|run| ("monitor", run.monitor.monitor_id.to_string())))
        .chain(task.involved().into_iter().map(involves))
        .chain(task.involves_anyone().then(|| ("involves", ANYONE.into())))
}

fn links_of_party(presence: &Presence) -> impl Iterator<Item = Link> {
    // Numbers are padded so that the newest sorts last. No other target starts with `@`.
    let ties = presence.ties().filter_map(|tie| match tie {
        Tie::About(subject) => Some(link("about", subject)),
        Tie::Left(subject, end) => Some(("left", format!("{subject} {end:019}"))),
        Tie::Answers(role, registered) => Some(("answers", format!("@{role} {registered:019}"))),
        Tie::Listens(_) => None,
    });
    let process = presence.live_session().and_then(|session| session.host.as_deref().zip(session.pid));
    let played = presence.role().filter(|_| presence.ended.is_some());
    ties.chain(process.map(|(host, pid)| ("process", process_name(host, pid))))
        .chain(played.map(|role| link("played", Subject::Party(Party::Role(role.clone())))))
}

impl Derived {
    pub fn of(world: &World, subject: &Subject) -> Option<Self> {
        let (live, replay, revision, mut links): (_, _, _, BTreeSet<_>) = match subject {
            Subject::Task(id) => {
                let task = world.tasks.get(id)?;
                (
                    i64::from(task.has_loose_ends()) * LIVE_WORK,
                    Replay::default(),
                    task.revision,
                    links_of_task(task).collect(),
                )
            }
            Subject::Track(id) => {
                let track = world.tracks.get(id)?;
                let links =
                    track.listed_tasks().map(|id| link("about", id)).chain(track.mailbox.waiters().map(involves));
                let revision = track.refreshed.map_or(0, |refreshed| refreshed.seq);
                (i64::from(track.is_live()) * LIVE_WORK, track.replay(), revision, links.collect())
            }
            Subject::Party(party) => {
                let presence = world.parties.get(party)?;
                let listens = presence.ties().any(|tie| matches!(tie, Tie::Listens(_)));
                let live = if listens { LIVE_EVERYWHERE } else { LIVE_PARTY };
                (i64::from(presence.is_live()) * live, presence.replay(), 0, links_of_party(presence).collect())
            }
            Subject::Project => (LIVE_EVERYWHERE, world.project.replay()?, 0, BTreeSet::new()),
        };
        links.extend(replay.earlier.iter().map(|seq| ("fact", seq.to_string())));
        Some(Self { live, replay_from: replay.from, revision, links })
    }

    pub fn link_rows(&self, subject: &Subject) -> impl Iterator<Item = [Value; 3]> {
        self.links.iter().map(move |(kind, target)| [text(subject), text(kind), text(target)])
    }

    pub fn row(&self, world: &World, subject: &Subject) -> [Value; 6] {
        let task = subject.task_id().and_then(|id| world.tasks.get(id));
        let track = if let Subject::Track(id) = subject { world.tracks.get(id) } else { None };
        let refreshed = track.filter(|track| track.is_active()).and_then(|track| track.refreshed);
        let updated_at = task.map(|task| task.updated_at).or(refreshed.map(|refreshed| refreshed.at));
        [
            text(subject),
            self.live.into(),
            self.replay_from.into(),
            Value::Text(task.map(|task| task.status.to_string())),
            updated_at.unwrap_or_default().millis().into(),
            Value::Text(task.map(|task| encode_task(&task.record))),
        ]
    }
}

/// A task's record is stored as a list of its fields. Its JSON for users is flat, which takes thrice as long to read.
macro_rules! stored_as_list {
    ($($field:ident),+) => {
        fn encode_task(TaskRecord { $($field),+ }: &TaskRecord) -> String {
            encode(&($($field),+))
        }

        pub(crate) fn decode_task(json: &str) -> Result<TaskRecord> {
            decode(json).map(|($($field),+)| TaskRecord { $($field),+ })
        }
    };
}

stored_as_list! {
    definition, status, owner, claimant, claimed_at, branch, commit_sha, added_review_domains, created_at, updated_at,
    completed_at
}

pub(crate) const LIVE_WORK: i64 = 1;

/// Bears on every subject.
pub(crate) const LIVE_EVERYWHERE: i64 = 2;

pub(crate) const LIVE_PARTY: i64 = 3;
