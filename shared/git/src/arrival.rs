//! How a commit came to be on the trunk, and what came with it.

use std::collections::HashMap;

use crate::moves::Move;
use crate::{Change, Repo, Result};

pub(crate) enum Arrival {
    /// By a merge commit, from the trunk before it.
    Merged(Change),
    /// By a fast-forward to `to`, from trunk commits that lacked it, where those are known.
    Forwarded { from: Vec<String>, to: String },
}

impl Repo {
    /// `commit` is on the trunk.
    pub(crate) fn arrival(&self, commit: &str) -> Result<Arrival> {
        let trunk = self.trunk()?;
        let list = self.objects()?.args(["rev-list", "--ancestry-path", "--topo-order", "--parents"]);
        let list = list.args(trunk.commits()).args(["--not", commit, "--"]);
        let lines = if trunk.commits() == [commit] { Vec::new() } else { list.lines()? };
        let mut later: Vec<Vec<&str>> = lines.iter().map(|line| line.split(' ').collect()).collect();
        later.push(vec![commit]);
        let parents: HashMap<_, _> = later.iter().map(|ids| (ids[0], &ids[1..])).collect();
        let has_it = |id: &str| parents.contains_key(id);

        // Later merges can move the trunk's first-parent line, so it is read from where the trunk first had the commit.
        let moves = self.trunk_moves()?;
        let steps: Vec<&Move> = moves.iter().flatten().filter(|step| has_it(&step.to)).collect();
        let mut commits = later.iter().map(|ids| ids[0]);
        let first = commits.rfind(|&id| steps.iter().any(|step| step.to == id)).unwrap_or(later[0][0]);
        let (mut at, mut merge) = (first, None);
        while let Some(&next) = parents[at].iter().find(|parent| has_it(parent)) {
            if next != parents[at][0] {
                merge = Some(Change::new(parents[at][0], at));
            }
            at = next;
        }
        if let Some(merge) = merge {
            return Ok(Arrival::Merged(merge));
        }
        let before = |moves: &Vec<Move>| {
            let oldest = moves.iter().rposition(|step| has_it(&step.to));
            moves.get(oldest.map_or(0, |place| place + 1)).map(|step| step.to.clone())
        };
        // A push only repeats what the local trunk did, if that had the commit first.
        let how = steps.iter().rev().filter(|step| step.to == first);
        let made_on_trunk = how.clone().any(|step| !step.follows() && !step.brought_one_branch(&trunk.name));
        let alone = !made_on_trunk && how.clone().any(|step| step.brought_one_branch(&trunk.name));
        let to = if alone { first } else { commit };
        Ok(Arrival::Forwarded { from: moves.iter().filter_map(before).collect(), to: to.into() })
    }
}
