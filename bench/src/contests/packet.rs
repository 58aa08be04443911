//! The review packet in a real repo, beside the git commands that a reviewer would otherwise run.

use crate::figures::Engine;
use crate::goals::{Bound, Goal};
use crate::process::{median, time};
use crate::site::Site;
use crate::{Result, Selection};

const ROUNDS: usize = 15;

/// A repo of 2,000 files, and a task that changes 50 of them.
const FIRST_ROUND: &str = "git init -qb main; printf '.fairway/*\\n' > .gitignore
    for n in $(seq 2000); do seq $n $((n + 200)) > file-$n; done; git add -A; git commit -qm start
    git switch -qc work; fairway add PACKET-1 --title 'Rate-limit logins' --role backend --review-domains ops
    fairway claim PACKET-1 --as backend; sed -i 5s/^/new/ $(seq -f file-%g 50); git commit -qam work
    fairway route review PACKET-1 --as backend";

const SECOND_ROUND: &str = "
    fairway record review PACKET-1 --verdict changes --as ops $(seq -f '--comment file-%g:5:Why?' 20)
    git switch -q main; sed -i 150s/^/trunk/ $(seq -f file-%g 200); git commit -qam trunk
    git rebase -q main work; sed -i 6s/^/again/ $(seq -f file-%g 20); git commit -qam again
    fairway route review PACKET-1 --as backend";

fn typical(mut run: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(median(&(0..ROUNDS).map(|_| run()).collect::<Result<Vec<_>>>()?))
}

pub fn packet(_: &Selection) -> Result<Vec<Goal>> {
    let site = Site::with_history(Engine::Sqlite, 1)?;
    let rounds = [
        ("`packet review` of 50 files", FIRST_ROUND, "diff --stat main...work"),
        ("`packet review` after a rebase, with 20 comments", SECOND_ROUND, "range-diff main work@{2} work"),
    ];
    let measure = |(work, script, git): (&str, &str, &str)| {
        site.sandbox.shell(script).ok();
        let ours = typical(|| site.time("packet review PACKET-1 --as ops"))?;
        let theirs = typical(|| time(site.sandbox.program("git").args(git.split(' ')), 0))?;
        Ok(Goal::new(work, ours, "ms").beside(format!("`git {git}`"), theirs, Bound::None))
    };
    rounds.into_iter().map(measure).collect()
}
