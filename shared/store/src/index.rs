//! The rows that follow from a subject's facts.

use std::collections::BTreeSet;

use fairway_database::{Value, decode, encode, text};
use fairway_model::tasks::TaskRecord;
use fairway_model::{Result, Seq, Subject, TaskId};
use fairway_state::{Tie, World};

use crate::load::{LIVE_EVERYWHERE, LIVE_PARTY, LIVE_WORK};

/// What the tables beside the log hold of one subject, in a form that is cheap to compare.
#[derive(Debug, Clone, PartialEq)]
pub struct Derived {
    live: i64,
    replay_from: Seq,
    /// The last fact that changed the task's record, or the track's memory.
    revision: Seq,
    pub links: BTreeSet<(&'static str, String)>,
}

pub(crate) fn process_name(host: &str, pid: u32) -> String {
    format!("pid:{pid}@{host}")
}

impl Derived {
    pub fn of(world: &World, subject: &Subject) -> Option<Self> {
        let about = |id: &TaskId| ("about", Subject::from(id).to_string());
        let (live, replay_from, revision, links) = match subject {
            Subject::Task(id) => {
                let task = world.tasks.get(id)?;
                let edge = |kind, id: &TaskId| (kind, Subject::from(id).to_string());
                let links = (task.parent_id.iter().map(|id| edge("parent", id)))
                    .chain(task.dependencies.iter().map(|id| edge("dependency", id)))
                    .chain(task.named_tracks.iter().map(|id| ("track", id.to_string())))
                    .chain(task.monitors.iter().map(|run| ("monitor", run.monitor.monitor_id.to_string())));
                (i64::from(task.has_loose_ends()) * LIVE_WORK, 0, task.revision, links.collect())
            }
            Subject::Track(id) => {
                let track = world.tracks.get(id)?;
                let revision = track.refreshed.map_or(0, |refreshed| refreshed.seq);
                (i64::from(track.is_live()) * LIVE_WORK, 0, revision, track.listed_tasks().map(about).collect())
            }
            Subject::Party(party) => {
                let presence = world.parties.get(party)?;
                let ties = presence.ties();
                let links = ties.iter().filter_map(|tie| match tie {
                    Tie::About(subject) => Some(("about", subject.to_string())),
                    // No other target starts with `@`, and a role's newest session sorts last.
                    Tie::Answers(role, registered) => Some(("answers", format!("@{role} {registered:019}"))),
                    Tie::Listens => None,
                });
                let process = presence.live_session().and_then(|session| session.host.as_deref().zip(session.pid));
                let links = links.chain(process.map(|(host, pid)| ("process", process_name(host, pid))));
                let live = if ties.contains(&Tie::Listens) { LIVE_EVERYWHERE } else { LIVE_PARTY };
                (i64::from(presence.is_live()) * live, presence.replay_from(), 0, links.collect())
            }
            Subject::Project => (LIVE_EVERYWHERE, 0, 0, BTreeSet::new()),
        };
        Some(Self { live, replay_from, revision, links })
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
