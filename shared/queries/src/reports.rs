//! What a report reads.

use fairway_model::Result;
use fairway_rules::reports::{Period, Team, team};
use fairway_state::{Snapshot, World};
use fairway_store::{Reader, Scope};

pub fn scope_of(period: Period) -> Scope {
    Scope::Since(period.since)
}

/// What `world` holds already, such as a follower's open work, is not read again.
pub fn read_team(reader: &mut Reader, mut world: World, period: Period) -> Result<(Team, Snapshot)> {
    reader.consistently(|reader| {
        reader.load_scope(&mut world, &scope_of(period), None)?;
        let snapshot = Snapshot { world, config: reader.config(), now: period.until, cwd: reader.project.cwd.clone() };
        let sessions: Vec<_> = snapshot.view().sessions().map(|(id, ..)| id).collect();
        let histories = reader.session_histories(&sessions, period.since)?;
        Ok((team(snapshot.view(), &histories, period), snapshot))
    })
}
