//! Puts a role's stints into rows. A night has hundreds of sessions, and only a few at a time.

use std::collections::BTreeMap;

use fairway_model::SessionId;

use super::Condition;
use super::stints::Stint;

/// Which stints may follow one another in a row.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Bench<'a> {
    /// The places under the role's `max`.
    Started,
    /// An agent that is still there, after those that it replaced in its worktree.
    Worktree(String),
    Alone(&'a SessionId),
    Gone,
}

/// Each row's stints are in order of time, and do not overlap. `places` is how many agents the watcher may run at once.
pub(super) fn rows_of(mut stints: Vec<Stint<'_>>, places: usize) -> Vec<Vec<Stint<'_>>> {
    stints.sort_by_key(|stint| (stint.start, stint.end.is_none(), stint.end, stint.id));
    let folder = |stint: &Stint<'_>| stint.session.worktree_name().map(String::from);
    let present = stints.iter().filter(|stint| stint.lasts && stint.session.started_for.is_none());
    let mut own_benches = BTreeMap::new();
    for stint in present {
        let bench = folder(stint).map_or(Bench::Alone(stint.id), Bench::Worktree);
        own_benches.extend([(Bench::Alone(stint.id), bench.clone()), (bench.clone(), bench)]);
    }
    let mut benches = BTreeMap::<_, Vec<Vec<Stint<'_>>>>::new();
    for stint in stints {
        let own = own_benches.get(&Bench::Alone(stint.id));
        let bench = match own.or_else(|| own_benches.get(&Bench::Worktree(folder(&stint)?))) {
            _ if stint.session.started_for.is_some() => Bench::Started,
            own => own.cloned().unwrap_or(Bench::Gone),
        };
        let places = if bench == Bench::Started { places } else { usize::MAX };
        seat(benches.entry(bench).or_default(), stint, places);
    }
    benches.into_values().flatten().collect()
}

/// Its own session's row is best, then a row that shows nothing, then a new one. Trouble is the last thing to cover.
fn seat<'a>(rows: &mut Vec<Vec<Stint<'a>>>, stint: Stint<'a>, places: usize) {
    let harm = |row: &Vec<Stint<'_>>| {
        let last = row.last().filter(|last| last.end.is_some_and(|end| end <= stint.start))?;
        Some(match last.lingers_at(stint.start).map(Condition::of) {
            _ if last.id == stint.id => 0,
            None => 1,
            Some(Condition::Working | Condition::Waiting | Condition::Idle) => 3,
            Some(Condition::Stuck) => 4,
        })
    };
    let new_row = (if rows.len() < places { 2 } else { 5 }, rows.len());
    let (_, place) =
        rows.iter().enumerate().filter_map(|(place, row)| Some((harm(row)?, place))).fold(new_row, Ord::min);
    match rows.get_mut(place) {
        Some(row) => {
            row.last_mut().into_iter().for_each(|before| before.give_way(stint.start));
            row.push(stint);
        }
        None => rows.push(vec![stint]),
    }
}
