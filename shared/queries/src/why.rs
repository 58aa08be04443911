//! Reading a task, and the dependencies that hold it up.

use fairway_model::{Result, Subject, TaskId, Time};
use fairway_rules::explain::first_unmet;
use fairway_state::Snapshot;
use fairway_store::{Reader, Scope};

/// A longer chain of dependencies is read faster with all the open work.
const LINKS_READ_SINGLY: usize = 6;

pub fn snapshot_for_why(reader: &mut Reader, id: &TaskId, at: Option<Time>) -> Result<Snapshot> {
    reader.briefly(|reader| {
        let (mut snapshot, mut chain) = (reader.snapshot(Scope::Task(id.clone()), at)?, vec![id.clone()]);
        while let Some(next) = first_unmet(snapshot.view(), &chain[chain.len() - 1]) {
            chain.push(next);
            let subjects = chain.iter().map(Subject::from).collect();
            if chain.len() > LINKS_READ_SINGLY {
                snapshot = reader.snapshot(Scope::OpenAnd(subjects), at)?;
                break;
            }
            snapshot = reader.snapshot(Scope::Subjects(subjects), at)?;
        }
        Ok(snapshot)
    })
}
